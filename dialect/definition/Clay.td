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
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const override;
    void printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const override;
  }];
}

// It holds its text as Clay's printer gives it, so equal scripts are one attribute.
class Clay_Attr<string name, string word> : AttrDef<Clay_Dialect, name> {
  let attrName = "clay." # word;
  let parameters = (ins StringRefParameter<>:$text);
}

def Clay_ScriptAttr : Clay_Attr<"Script", "script"> {
  let summary = "The directives for one region, in order";
  let description = [{
    MLIR has no semicolons and drops comments, so what a script file has in comments is in strings here. Each call is
    verified against the signatures of the language.

    ```mlir
    #clay.script<
      note "S0: B[j][i] = A[i][j]"
      fingerprint "0a1b2c3d"
      tile(S0, [i, j], [32, 32])  "both arrays stay in L1"
      parallelize(S0.i_tile)
    >
    ```
  }];
}

def Clay_PartAttr : Clay_Attr<"Part", "part"> {
  let summary = "A part of a script on its own";
  let description = [{
    ```mlir
    #clay.directive<tile(S1, [i, j], [32, 32])  "a tile of C stays in L1">
    #clay.name<S1:0.k>
    #clay.constraint<{1, 0 | | -1 | 0}>
    ```
  }];
}
