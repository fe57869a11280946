//! What an operation may do if it runs where the source would not run it: in an idle lane, ahead of its condition, or in
//! front of its loop. The list is Kiln's own. MLIR calls a remainder speculatable, and knows no floating-point exceptions.

use crate::ir::{AffineExpr, AffineOperator, Attribute, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// It gives some value, at worst poison.
    None,
    /// It may raise a floating-point exception, unless one factor or term is a quiet NaN. It then gives one.
    Arithmetic,
    /// The same, unless every operand is a quiet NaN.
    Function,
    /// The same, unless every operand is zero. It objects to a NaN too.
    Comparison,
    /// It may trap, unless its second operand is 1.
    Division,
    /// No operands are known to make it harmless.
    Unknown,
}

impl Hazard {
    pub fn of(operation: Operation) -> Hazard {
        let (dialect, name) = operation.name().split_once('.').unwrap_or_default();
        match (dialect, name) {
            _ if is_square_root(operation) => Hazard::Arithmetic,
            ("arith", "divsi" | "divui" | "remsi" | "remui" | "floordivsi" | "ceildivsi" | "ceildivui")
            | ("index", "divs" | "divu" | "rems" | "remu" | "floordivs" | "ceildivs" | "ceildivu") => {
                match operation.operand(1).as_constant() {
                    None | Some(0 | -1) => Hazard::Division,
                    Some(_) => Hazard::None,
                }
            }
            ("arith", "addf" | "subf" | "mulf" | "divf" | "remf" | "extf" | "truncf")
            | ("math", "fma" | "sqrt" | "rsqrt" | "floor" | "ceil" | "trunc" | "round" | "roundeven")
            | ("llvm", "intr.fmuladd") => Hazard::Arithmetic,
            (
                "math",
                "acos" | "acosh" | "asin" | "asinh" | "atan" | "atan2" | "atanh" | "cbrt" | "cos" | "cosh"
                | "erf" | "erfc" | "exp" | "exp2" | "expm1" | "log" | "log10" | "log1p" | "log2" | "powf"
                | "sin" | "sincos" | "sinh" | "tan" | "tanh",
            ) => Hazard::Function,
            (
                "arith",
                "cmpf" | "maximumf" | "minimumf" | "maxnumf" | "minnumf" | "fptosi" | "fptoui" | "sitofp"
                | "uitofp",
            )
            | ("math", "clampf" | "fpowi") => Hazard::Comparison,
            (
                "arith",
                "constant" | "addi" | "subi" | "muli" | "addui_extended" | "mulsi_extended"
                | "mului_extended" | "andi" | "ori" | "xori" | "shli" | "shrsi" | "shrui" | "maxsi" | "maxui"
                | "minsi" | "minui" | "cmpi" | "select" | "extsi" | "extui" | "trunci" | "index_cast"
                | "index_castui" | "bitcast" | "negf",
            )
            | (
                "index",
                "constant" | "bool.constant" | "sizeof" | "add" | "sub" | "mul" | "and" | "or" | "xor"
                | "shl" | "shrs" | "shru" | "maxs" | "maxu" | "mins" | "minu" | "cmp" | "casts" | "castu",
            )
            | (
                "math",
                "absf" | "absi" | "copysign" | "ctlz" | "cttz" | "ctpop" | "isfinite" | "isinf" | "isnan"
                | "isnormal",
            )
            | ("complex", "constant" | "create" | "re" | "im" | "neg" | "conj")
            | ("vector", "broadcast" | "from_elements" | "shuffle" | "bitcast" | "shape_cast")
            | ("ub", "poison")
            | ("llvm", "mlir.constant" | "mlir.undef" | "mlir.poison" | "mlir.zero")
            | ("affine", "linearize_index")
            | (
                "memref",
                "get_global"
                | "cast"
                | "subview"
                | "view"
                | "reinterpret_cast"
                | "collapse_shape"
                | "expand_shape"
                | "transpose"
                | "rank"
                | "extract_strided_metadata"
                | "extract_aligned_pointer_as_index",
            ) => Hazard::None,
            ("memref", "dim") if has_dimension(operation) => Hazard::None,
            ("affine", "delinearize_index") if operation.operands().len() == 1 => Hazard::None,
            ("affine", "apply" | "min" | "max") if !divides_by_a_variable(operation) => Hazard::None,
            _ => Hazard::Unknown,
        }
    }
}

fn has_dimension(question: Operation) -> bool {
    let (ty, dimension) = (question.operand(0).ty(), question.operand(1).as_constant());
    ty.is_memref() && dimension.is_some_and(|it| (0..ty.shape().len() as i64).contains(&it))
}

fn divides_by_a_variable(operation: Operation) -> bool {
    fn divides(expr: &AffineExpr) -> bool {
        let AffineExpr::Binary(operator, left, right) = expr else { return false };
        let is_safe = matches!(operator, AffineOperator::Add | AffineOperator::Mul)
            || matches!(**right, AffineExpr::Constant(1..));
        !is_safe || divides(left) || divides(right)
    }
    let map = operation.attribute("map").and_then(Attribute::as_affine_map);
    map.is_some_and(|map| map.results.iter().any(divides))
}

/// Whether it stands for C's `sqrt`, which notes `errno` if its number is negative.
pub fn is_square_root(operation: Operation) -> bool {
    operation.attribute("kiln.square_root").is_some()
}

/// Whether it stands for a call that must be made wherever the source makes it, with or without a use for its result.
pub fn sets_errno(operation: Operation) -> bool {
    operation.attribute("kiln.sets_errno").is_some()
}

/// Whether it stands for a call whose result may depend on the thread.
pub fn stays_on_thread(operation: Operation) -> bool {
    operation.attribute("kiln.stays_on_thread").is_some()
}

/// How many of its operands the source has. A raised call has more, with which it notes `errno`.
pub fn arity(operation: Operation) -> usize {
    let operands = operation.operands();
    let record = || operands.iter().position(|it| it.ty().to_string() == "!llvm.ptr");
    operation.attribute("kiln.pure").and_then(|_| record()).unwrap_or(operands.len())
}
