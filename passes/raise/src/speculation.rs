//! What the guard may compute although the source might never get to it.

use kiln_llvm::Opcode::*;
use kiln_llvm::Value;

const INTRINSICS: [&str; 11] =
    ["abs", "bswap", "ctlz", "ctpop", "cttz", "fabs", "smax", "smin", "threadlocal", "umax", "umin"];

/// LLVM would also allow arithmetic that raises floating-point exceptions, and any function that says so of itself.
pub fn is_harmless(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor
            | LLVMICmp | LLVMSelect | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMBitCast | LLVMPtrToInt
            | LLVMIntToPtr | LLVMGetElementPtr | LLVMExtractValue | LLVMFNeg,
        ) => true,
        Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) => {
            instruction.operand(1).as_integer().is_some_and(|divisor| !matches!(divisor, 0 | -1))
        }
        // Only LLVM knows which cells exist.
        Some(LLVMLoad) => instruction.has_no_effects(),
        _ => instruction.callee().is_some_and(|callee| {
            let name = callee.value().name();
            name.strip_prefix("llvm.")
                .and_then(|it| it.split('.').next())
                .is_some_and(|it| INTRINSICS.contains(&it))
        }),
    }
}
