//! A loop that ends on data, or a condition on data around loops, which stays whole inside one statement.

use std::collections::HashMap;

use kiln_nest::{Action, Affine, Block, InstructionId, Nest, Operation, ValueId};

/// What a loop is taken to run where data or a size decides. Too few only keep small calls off threads.
const UNKNOWN_TRIPS: u32 = 16;
const MOST_PERCENT: u32 = 1 << 20;

#[derive(Clone)]
pub struct Compound {
    pub instruction: InstructionId,
    /// What it uses of the values that the region computes outside it.
    pub inputs: Vec<ValueId>,
    /// For each load and store in it, the statement's access by number.
    pub accesses: HashMap<InstructionId, usize>,
    /// Its results, each with the access that writes it to a scalar.
    pub outputs: Vec<(ValueId, usize)>,
    pub operations: Vec<Operation>,
}

impl Compound {
    /// Each instruction in the order of the text, with about how often it runs in 100 instances.
    pub fn frequencies(&self, nest: &Nest) -> Vec<(InstructionId, u32)> {
        let (mut found, mut pending) = (Vec::new(), vec![(self.instruction, 100_u32)]);
        while let Some((instruction, percent)) = pending.pop() {
            found.push((instruction, percent));
            let action = &nest[instruction].action;
            let is_idle = |block: &Block| block.instructions.is_empty();
            let inside = match action {
                Action::Loop(it) => match (&it.lower.results[..], &it.upper.results[..]) {
                    (&[Affine::Constant(lower)], &[Affine::Constant(upper)]) => percent
                        .saturating_mul((upper.saturating_sub(lower) / it.step).clamp(1, 1 << 10) as u32),
                    _ => percent * UNKNOWN_TRIPS,
                },
                Action::While(_) => percent * UNKNOWN_TRIPS,
                // Such a branch is mostly the test of a loop.
                _ if action.blocks().iter().any(is_idle) => percent - percent / 8,
                _ => percent.div_ceil(2),
            };
            let children = action.blocks().iter().flat_map(|block| &block.instructions);
            pending.extend(children.rev().map(|&it| (it, inside.min(MOST_PERCENT))));
        }
        found
    }
}
