//! Finds the pointers that are read both just before some loops and in them, as `s->x` is by two inlined helpers in a
//! row. Taken for two arrays, they would fail the test for overlaps in every call.

use itertools::Itertools;

use super::memory::Memory;
use crate::ir::*;

/// Through so many loads and addresses of fields.
const DEPTH: usize = 6;

/// The loads of pointers, and the addresses, at the end of a block with nothing behind them that could write.
pub fn fresh(preheader: Block) -> Vec<Value> {
    let is_load = |it: &Value| it.opcode() == Some(Opcode::Load) && it.plain_alignment().is_some();
    let last = preheader.body().collect_vec().into_iter().rev().filter(|&it| it != preheader.terminator());
    let quiet = last.take_while(|it| is_load(it) || it.has_no_effects() || it.calls("llvm.lifetime.start"));
    quiet
        .filter(|it| it.ty().is_pointer() && (is_load(it) || it.opcode() == Some(Opcode::GetElementPtr)))
        .collect()
}

/// Whether a written array is among two that are known by such a pair.
pub fn splits_an_array(memory: &Memory, preheader: Block) -> bool {
    let fresh = fresh(preheader);
    memory.arrays.iter().cartesian_product(&memory.arrays).any(|(early, late)| {
        (early.is_written || late.is_written)
            && fresh.contains(&early.base)
            && early.base != late.base
            && are_alike([early.base, late.base], DEPTH)
    })
}

fn are_alike([left, right]: [Value; 2], depth: usize) -> bool {
    left == right
        || depth > 0
            && matches!(left.opcode(), Some(Opcode::Load | Opcode::GetElementPtr))
            && right.opcode() == left.opcode()
            && left.is_same_operation(right)
            && left.operands().into_iter().zip(right.operands()).all(|it| are_alike(it.into(), depth - 1))
}
