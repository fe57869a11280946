//! Finds regions that skip most of their work where a condition on data fails, as with a mask or a sparse matrix.
//! The model has that condition on each statement, so new loops would test it in every iteration.

use std::collections::HashSet;

use crate::ir::{AffineExpr, Block, Operation};

/// What a loop with unknown bounds is taken to run.
const UNKNOWN_TRIPS: f64 = 1000.0;
/// Vectors and threads can make up for about so many times the iterations.
const TOLERATED: f64 = 16.0;

/// `on_data` are the conditions in `span` that the model does not know the outcome of.
pub fn may_skip_most(span: &[Operation], on_data: &HashSet<Operation>) -> bool {
    let total = |side| span.iter().map(|&it| iterations(it, on_data, side)).sum::<f64>();
    !on_data.is_empty() && total(f64::max) > TOLERATED * total(f64::min)
}

/// A rough count, if each condition on data takes the side that `side` picks.
fn iterations(operation: Operation, on_data: &HashSet<Operation>, side: fn(f64, f64) -> f64) -> f64 {
    let inside = |block: &Block| block.operations().into_iter().map(|it| iterations(it, on_data, side)).sum();
    let blocks = operation.blocks();
    let [first, second]: [f64; 2] = [0, 1].map(|index| blocks.get(index).map_or(0.0, inside));
    match operation.name() {
        "affine.for" | "affine.parallel" => trips(operation) * (1.0 + first),
        _ if on_data.contains(&operation) => side(first, second),
        _ => first.max(second),
    }
}

fn trips(operation: Operation) -> f64 {
    let constant = |name| match operation.attribute(name)?.as_affine_map()?.results[..] {
        [AffineExpr::Constant(value)] => Some(value as f64),
        _ => None,
    };
    let bounds = constant("lowerBoundMap").zip(constant("upperBoundMap"));
    bounds.map_or(UNKNOWN_TRIPS, |(lower, upper)| (upper - lower).max(0.0))
}
