//! What the guard may compute although the source might never get to it.

use crate::ir::Opcode::*;
use crate::ir::*;

const INTRINSICS: [&str; 11] =
    ["abs", "bswap", "ctlz", "ctpop", "cttz", "fabs", "smax", "smin", "threadlocal", "umax", "umin"];

/// LLVM would also allow arithmetic that raises floating-point exceptions, and any function that says so of itself.
pub fn is_harmless(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(
            Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | ICmp | Select | Trunc | ZExt | SExt
            | BitCast | PtrToInt | IntToPtr | GetElementPtr | ExtractValue | ExtractElement | FNeg,
        ) => true,
        Some(SDiv | UDiv | SRem | URem) => {
            instruction.operand(1).as_integer().is_some_and(|divisor| !matches!(divisor, 0 | -1))
        }
        // Only LLVM knows which cells exist.
        Some(Load) => {
            instruction.has_no_effects()
                || instruction.module().is_some_and(|it| it.reads_sure_descriptor(instruction))
        }
        _ => instruction.callee().is_some_and(|callee| {
            let name = callee.name();
            name.strip_prefix("llvm.")
                .and_then(|it| it.split('.').next())
                .is_some_and(|it| INTRINSICS.contains(&it))
        }),
    }
}
