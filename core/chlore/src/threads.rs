//! Parallel marks, which are taken off before the search and put on after it.

use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_scop::{Mark, Schedule};

use crate::pieces::Pieces;
use crate::{Recovery, Result};

impl Recovery<'_> {
    pub fn with_threads(&self, from: &Schedule, to: &Schedule) -> Result<Vec<Step>> {
        let route = self.route(sequential(from), sequential(to))?;
        let (marked, wanted) = (parallel_loops(from), parallel_loops(to));
        let clearing = |loops: &[Position]| loops.iter().flat_map(clear).chain(route.clone()).collect_vec();
        let finish = |steps: Vec<Step>, reached: &[Position]| {
            let missing = wanted.iter().filter(|at| !reached.contains(at));
            steps.into_iter().chain(missing.map(|at| Step::Parallelize { at: at.clone() })).collect()
        };
        let stale = marked.iter().filter(|at| !wanted.contains(at)).cloned().collect_vec();
        for cleared in [Vec::new(), stale].iter().filter(|cleared| cleared.len() < marked.len()) {
            let steps = clearing(cleared);
            let reached = self.replay(from, &steps).ok().map(|schedule| parallel_loops(&schedule));
            if let Some(reached) = reached.filter(|reached| reached.iter().all(|at| wanted.contains(at))) {
                return Ok(finish(steps, &reached));
            }
        }
        Ok(finish(clearing(&marked), &[]))
    }
}

/// No directive takes a mark off, so the loop gives way to its own tiles of one iteration.
fn clear(at: &Position) -> [Step; 3] {
    let depth = at.len();
    [
        Step::Stripmine { at: at.clone(), depth, size: 1 },
        Step::Interchange { at: [at, &[0][..]].concat(), depth, other_depth: depth + 1 },
        Step::Linearize { at: at.clone(), depth },
    ]
}

fn sequential(schedule: &Schedule) -> Pieces {
    let mut nest = Pieces::of(schedule);
    for dimension in nest.0.iter_mut().flat_map(|piece| &mut piece.dimensions) {
        dimension.packed.clear();
        if dimension.mark == Mark::Parallel {
            dimension.mark = Mark::Sequential;
        }
    }
    nest
}

fn parallel_loops(schedule: &Schedule) -> Vec<Position> {
    let loops = schedule.pieces.iter().flat_map(|piece| {
        let levels = piece.dimensions.iter().positions(|dimension| dimension.mark == Mark::Parallel);
        levels.map(|level| piece.position[..=level].to_vec())
    });
    loops.unique().collect()
}
