//! Turns an affine schedule into a fast one: tiles, threads, unrolled copies and vectors.
//! `docs/scheduler.md` has the cost model.

mod accumulators;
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

use itertools::Itertools;
use kiln_clay::Step;
use kiln_scop::{Result, Schedule};
use profile::Profile;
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
    let visit = match options.strategy {
        Strategy::Locality => Tiler::tile_for_threads,
        Strategy::SyncFree => Tiler::mark_outer_parallel_loops,
    };
    run(Tiler::new(region, options.machine, schedule), at, visit)
}

/// The same for a region that is one layer of a model. Any other gets no steps.
pub fn tile_layer(region: &Analysis, options: &Options) -> Result<Vec<(Step, String)>> {
    let mut tiler = Tiler::new(region, options.machine, &region.scop.original);
    if options.strategy == Strategy::Locality && tiler.schedule.child_count(&[]) == 1 {
        tiler.each_child(&[], Tiler::keep_in_accumulators)?;
    }
    Ok(tiler.steps)
}

/// The same for modest sizes, at which the usual tiles are too few for the threads.
pub fn tile_finely(
    region: &Analysis,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    run(
        Tiler::new(region, options.machine, schedule).for_cells(profile::MODEST_CELLS),
        at,
        Tiler::tile_for_threads,
    )
}

/// The same for arrays that stay in the cache as they are: registers and vectors, without tiles, copies or threads.
pub fn tile_registers(
    region: &Analysis,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    run(
        Tiler::new(region, options.machine, schedule).for_cells(profile::SMALL_CELLS),
        at,
        Tiler::tile_for_one_thread,
    )
}

/// The same, with the outermost loop left where it is. That suits a batch of problems.
pub fn tile_inside(
    region: &Analysis,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    run(Tiler::new(region, options.machine, schedule), at, Tiler::tile_inside)
}

/// The same for threads alone, around inner loops that stay as they are.
pub fn thread(
    region: &Analysis,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<(Vec<(Step, String)>, Schedule)> {
    run(Tiler::new(region, options.machine, schedule), at, Tiler::share_outer_loop)
}

/// Whether some statement comes back to the cells of all its arrays in long loops, as a product or a time loop does.
pub fn has_reuse(region: &Analysis, options: &Options) -> Result<bool> {
    let tiler = Tiler::new(region, options.machine, &region.scop.original);
    let reuses = |it: &Profile| {
        !it.streams() && it.accesses.iter().any(|it| !region.scop[it.array].extents.is_empty())
    };
    let profiles = region.scop.original.pieces.iter().map(|it| tiler.profile(it, 0));
    profiles.process_results(|mut all| all.any(|it| reuses(&it)))
}

fn run<'a>(
    mut tiler: Tiler<'a>,
    at: &[usize],
    visit: tiler::Visit<Tiler<'a>>,
) -> Result<(Vec<(Step, String)>, Schedule)> {
    let before = tiler.schedule.clone();
    match at {
        [] => tiler.each_child(at, visit)?,
        _ => tiler.each_sibling(at, 1, visit)?,
    }
    Ok(if tiler.gains_little(at) { (Vec::new(), before) } else { (tiler.steps, tiler.schedule) })
}
