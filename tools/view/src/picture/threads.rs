//! Which loops are parallel, and which could be.

use itertools::Itertools;
use kiln_scop::{Dimension, Mark, Piece, Schedule, legality, sets, with_budget};
use serde::Serialize;

use crate::OPERATIONS;
use crate::script::Scene;

/// A loop that has threads or lanes.
#[derive(Serialize)]
pub struct Marked {
    at: Vec<usize>,
    name: String,
    is_vector: bool,
    statements: Vec<usize>,
}

pub fn marked(schedule: &Schedule) -> Vec<Marked> {
    let loops = schedule
        .pieces
        .iter()
        .flat_map(|piece| piece.dimensions.iter().zip(1..).map(|(it, depth)| (it, &piece.position[..depth])));
    let marked =
        loops.filter(|it| matches!(it.0.mark, Mark::Parallel | Mark::Vector(_))).unique_by(|it| it.1);
    let describe = |(dimension, at): (&Dimension, &[usize])| Marked {
        at: at.to_vec(),
        name: dimension.name.trim_end_matches("_lane").to_owned(),
        is_vector: dimension.mark != Mark::Parallel,
        statements: schedule.under(at).map(|it| it.statement.0).unique().collect(),
    };
    marked.map(describe).collect()
}

/// Whether the engine would accept the loop at `at` as the only parallel one, as far as its own statements go.
pub fn could_be_parallel(scene: &Scene, at: &[usize]) -> bool {
    // What is left of a loop that is unrolled in full carries nothing, but has nothing to share either.
    let runs_once = |piece: &Piece| {
        let is_fixed = |case: &Vec<_>| {
            let ends = with_budget(OPERATIONS, || sets::extremes(case, &piece.dimensions[at.len() - 1].expr));
            matches!(ends, Ok((Some(first), Some(last))) if first == last)
        };
        scene.scop[piece.statement].domain.cases.iter().all(is_fixed)
    };
    if scene.schedule.under(at).all(runs_once) {
        return false;
    }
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
