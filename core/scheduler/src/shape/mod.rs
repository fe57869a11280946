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
mod shaper;
mod sizes;
mod subtree;
mod temporaries;

use kiln_clay::Step;
use kiln_scop::{Result, Schedule};
use shaper::Shaper;

use crate::region::Region;
use crate::{Options, Strategy};

/// Steps that shape what lies at `at`, each with its reason, and the schedule that they lead to.
pub fn shape(
    region: &Region,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    let mut shaper = Shaper::new(region, options.machine, schedule);
    let visit = match options.strategy {
        Strategy::Locality => Shaper::shape_for_threads,
        Strategy::SyncFree => Shaper::mark_outer_parallel_loops,
    };
    match at {
        [] => shaper.each_child(at, visit)?,
        _ => shaper.each_sibling(at, 1, visit)?,
    }
    Ok(if shaper.gains_little(at) { (Vec::new(), schedule.clone()) } else { (shaper.steps, shaper.schedule) })
}
