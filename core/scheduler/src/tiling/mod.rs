//! Turns an affine schedule into a fast one: tiles, threads, unrolled copies and vectors.
//! `docs/scheduler.md` has the cost model.

mod around;
mod cost;
mod diagonal;
mod diamond;
mod distribute;
mod inner;
mod microkernel;
mod outer;
mod pack;
mod pivot;
mod plan;
mod profile;
mod sizes;
mod subtree;
mod temporaries;
mod tiler;

use kiln_clay::Step;
use kiln_scop::{Result, Schedule};
use tiler::Tiler;

use crate::region::Analysis;
use crate::{Options, Strategy};

/// Steps that tile and vectorize what lies at `at`, each with its reason, and the schedule that they lead to.
pub fn tile(
    region: &Analysis,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    let mut tiler = Tiler::new(region, options.machine, schedule);
    let visit = match options.strategy {
        Strategy::Locality => Tiler::tile_for_threads,
        Strategy::SyncFree => Tiler::mark_outer_parallel_loops,
    };
    match at {
        [] => tiler.each_child(at, visit)?,
        _ => tiler.each_sibling(at, 1, visit)?,
    }
    Ok(if tiler.gains_little(at) { (Vec::new(), schedule.clone()) } else { (tiler.steps, tiler.schedule) })
}
