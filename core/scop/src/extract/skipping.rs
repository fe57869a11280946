//! Finds regions that skip most of their work where a condition on data fails, as with a mask or a sparse matrix.
//! The model has that condition on each statement, so new loops would test it in every iteration.

use std::collections::HashSet;

use kiln_nest::{Action, Affine, Block, InstructionId, Loop, Nest};

/// What a loop with unknown bounds is taken to run.
const UNKNOWN_TRIPS: f64 = 1000.0;
/// Vectors and threads can make up for about so many times the iterations.
const TOLERATED: f64 = 16.0;

/// `on_data` are the branches that the model does not know the outcome of.
pub fn may_skip_most(nest: &Nest, on_data: &HashSet<InstructionId>) -> bool {
    let total = |side| iterations(nest, &nest.body, on_data, side);
    !on_data.is_empty() && total(f64::max) > TOLERATED * total(f64::min)
}

/// A rough count, if each condition on data takes the side that `side` picks. A short innermost loop is as good as unrolled.
fn iterations(
    nest: &Nest,
    instructions: &[InstructionId],
    on_data: &HashSet<InstructionId>,
    side: fn(f64, f64) -> f64,
) -> f64 {
    let inside = |block: &Block| iterations(nest, &block.instructions, on_data, side);
    let each = instructions.iter().map(|instruction| match &nest[*instruction].action {
        Action::Loop(it) => match inside(&it.body) {
            0.0 if trips(it) <= TOLERATED => 1.0,
            inner => trips(it) * (1.0 + inner),
        },
        Action::Branch(it) if on_data.contains(instruction) => {
            side(inside(&it.sides[0]), inside(&it.sides[1]))
        }
        other => other.blocks().iter().map(inside).fold(0.0, f64::max),
    });
    each.sum()
}

fn trips(it: &Loop) -> f64 {
    match (&it.lower.results[..], &it.upper.results[..]) {
        (&[Affine::Constant(lower)], &[Affine::Constant(upper)]) => (upper as f64 - lower as f64).max(0.0),
        _ => UNKNOWN_TRIPS,
    }
}
