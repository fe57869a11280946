//! What kind of call an instruction is.

use crate::ir::*;

pub fn sets_errno(instruction: Value) -> bool {
    instruction.effects() == Some(Effects::Errno)
}

/// Whether it calls the C library's `sqrt`, which sets `errno` only for a negative number.
pub fn is_square_root(call: Value) -> bool {
    let is_it =
        |callee: Function| matches!(&*callee.name(), "sqrt" | "sqrtf") && callee.is_defined_elsewhere();
    call.callee().is_some_and(is_it)
}

/// Whether it repairs a complex product whose parts are both NaN.
pub fn repairs_product(call: Value) -> bool {
    call.opcode() == Some(Opcode::Call)
        && call.callee().is_some_and(|it| matches!(&*it.name(), "__mulsc3" | "__muldc3"))
}

/// For an instruction that takes one part of such a call's result, the call.
pub fn repair_behind(part: Value) -> Option<Value> {
    let is_part = matches!(part.opcode(), Some(Opcode::ExtractValue | Opcode::ExtractElement));
    is_part.then(|| part.operand(0)).filter(|&it| repairs_product(it))
}

/// Whether the kernel hands this operand to the function that stands for `instruction`. Constants stay with the
/// instruction, which may need them to be so.
pub fn is_passed(instruction: Value, operand: Value) -> bool {
    let is_callee = instruction.callee().is_some_and(|callee| callee.value() == operand);
    !is_callee && operand.as_integer().is_none() && operand.as_float().is_none()
}

pub fn lifetime_markers(blocks: &[Block]) -> Vec<Value> {
    blocks.iter().flat_map(|block| block.body()).filter(|it| it.calls("llvm.lifetime.")).collect()
}
