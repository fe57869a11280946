//! Guesses where LLVM may inline a function. In doubt it says yes.

use std::collections::HashSet;

use crate::ir::*;

/// A function with more instructions is not inlined for its size.
const MOST_INSTRUCTIONS: usize = 400;

/// Whether its size plays no part.
fn is_sure(function: Function) -> bool {
    function.value().is_internal() && function.call_sites().count() == 1 || function.has("alwaysinline")
}

/// Whether some caller may take it in, or may not, depending on its size.
pub fn is_open(analyses: Analyses, function: Function) -> bool {
    !is_sure(function)
        && function.instructions().nth(MOST_INSTRUCTIONS).is_none()
        && function.call_sites().any(|call| analyses.may_inline(call))
}

/// Whether no function is inlined for its size as long as this block of it is alive. Only what has a price counts.
pub fn is_bulky(block: Block) -> bool {
    let is_priced = |it: &Value| it.ty().float_bits().is_some() || it.opcode() == Some(Opcode::Store);
    block.body().filter(is_priced).nth(MOST_INSTRUCTIONS).is_some()
}

/// The function, and all that some code of it may end up in.
pub fn hosts(function: Function, is_bulky: bool) -> HashSet<Function> {
    let (mut all, mut pending) = (HashSet::new(), vec![function]);
    while let Some(next) = pending.pop() {
        if all.insert(next) {
            // The last call of an internal function is inlined at any size, and others may be found dead.
            let may_move = !is_bulky || next.value().is_internal() || is_sure(next);
            let calls = next.call_sites().filter(|&it| may_move || it.must_be_inlined());
            pending.extend(calls.filter_map(Value::block).map(|it| it.function()));
        }
    }
    all
}
