include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/DialectBase.td"

def Clay_Dialect : Dialect {
  let name = "clay";
  let cppNamespace = "::clay";
  let summary = "Loop transformations as scripts that a person can read and edit";
  let description = [{
    The dialect has attributes and no operations. `clay.script`, on the first loop of a region, holds the script
    that `kiln-apply` is to carry out. `clay.applied`, on the operation that replaced the region, records it.
    `clay.name`, on a loop or a store, is the string that scripts call it by. `clay.arrays`, beside a
    script, has the names of the arrays.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Clay_Attr<string name, string word> : AttrDef<Clay_Dialect, name> {
  let mnemonic = word;
  let hasCustomAssemblyFormat = 1;
}

def Clay_NameAttr : Clay_Attr<"Name", "name"> {
  let summary = "A variable, an array, a loop (`k`), a statement (`S1`), a piece (`S1:0`) or a loop around one (`S1.k`)";
  let parameters = (ins "mlir::StringAttr":$text);
}

def Clay_ConstraintAttr : Clay_Attr<"Constraint", "constraint"> {
  let summary = "Groups of coefficients, as in `{1, 0 | | -1 | 0}`";
  let parameters = (ins "mlir::ArrayAttr":$groups);
}

def Clay_DirectiveAttr : Clay_Attr<"Directive", "directive"> {
  let summary = "One call, with its reason";
  let description = [{
    An argument is an `i64`, a string, a name, a constraint, or an array of integers and names. The variable and
    the reason are empty where there is none. The call is verified against the signatures of the language.

    ```mlir
    #clay.directive<tile(S1, [i, j], [32, 32])  "a tile of C stays in L1">
    ```
  }];
  let parameters = (ins "mlir::StringAttr":$variable, "mlir::StringAttr":$callee, "mlir::ArrayAttr":$arguments,
                        "mlir::StringAttr":$reason);
  let genVerifyDecl = 1;
}

def Clay_ScriptAttr : Clay_Attr<"Script", "script"> {
  let summary = "The directives for one region, in order";
  let description = [{
    MLIR has no semicolons and drops comments, so what a script file has in comments is in strings here.

    ```mlir
    #clay.script<
      note "S0: B[j][i] = A[i][j]"
      fingerprint "0a1b2c3d"
      tile(S0, [i, j], [32, 32])  "both arrays stay in L1"
      parallelize(S0.i_tile)
    >
    ```
  }];
  let parameters = (ins "mlir::ArrayAttr":$notes, "mlir::StringAttr":$fingerprint, "mlir::ArrayAttr":$directives);
}
