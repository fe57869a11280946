//! Which loops could be parallel.

use kiln_scop::{Mark, Schedule, legality, with_budget};

use crate::OPERATIONS;
use crate::script::Scene;

/// Whether the engine would accept the loop at `at` as the only parallel one, as far as its own statements go.
pub fn could_be_parallel(scene: &Scene, at: &[usize]) -> bool {
    let mut inside = Schedule { pieces: scene.schedule.under(at).cloned().collect() };
    for (dimension, depth) in inside.pieces.iter_mut().flat_map(|it| it.dimensions.iter_mut().zip(1..)) {
        if depth == at.len() {
            dimension.mark = Mark::Parallel;
        } else if dimension.mark == Mark::Parallel {
            dimension.mark = Mark::Sequential;
        }
    }
    let binding = scene.dependences.iter().filter(|it| !it.removable);
    matches!(with_budget(OPERATIONS, || legality::check_each(&scene.scop, binding, &inside)), Ok(None))
}
