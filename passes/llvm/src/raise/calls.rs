//! What kind of call an instruction is.

use crate::ir::*;

pub fn sets_errno(instruction: Value) -> bool {
    let is_library = |call: Value| is_complex_function(call) && !call.calls("__");
    instruction.effects() == Some(Effects::Errno) || complex_call_behind(instruction).is_some_and(is_library)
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

/// Whether it computes from the parts of complex numbers alone. LLVM knows nothing of such a function's effects.
pub fn is_complex_function(call: Value) -> bool {
    const NAMES: [&str; 14] = [
        "__divdc3", "__divsc3", "cabs", "carg", "ccos", "ccosh", "cexp", "clog", "cpow", "csin", "csinh",
        "csqrt", "ctan", "ctanh",
    ];
    let is_known = |it: Function| it.is_defined_elsewhere() && NAMES.contains(&&*it.name());
    let takes_parts = || call.operands().iter().rev().skip(1).all(|it| it.ty().float_bits().is_some());
    // Only its parts make the call, and so each has to be taken wherever the source makes it.
    let is_taken_apart = || {
        let users = call.users();
        !users.is_empty() && users.iter().all(|&it| is_part(it) && it.block() == call.block())
    };
    repairs_product(call)
        || call.opcode() == Some(Opcode::Call)
            && call.callee().is_some_and(is_known)
            && takes_parts()
            && (call.ty().float_bits().is_some() || is_taken_apart())
}

fn is_part(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::ExtractValue | Opcode::ExtractElement))
}

/// For the result of such a function, or for one part of it if it is a pair, the call.
pub fn complex_call_behind(number: Value) -> Option<Value> {
    let call = if is_part(number) { number.operand(0) } else { number };
    (number.ty().float_bits().is_some() && is_complex_function(call)).then_some(call)
}

/// The function that gives this number.
pub fn callee_behind(number: Value) -> Option<Function> {
    complex_call_behind(number).unwrap_or(number).callee()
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
