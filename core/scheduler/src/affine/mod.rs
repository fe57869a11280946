//! Finds an affine schedule in the manner of Pluto: a tree of permutable bands, each hyperplane the solution of an
//! integer program. `docs/scheduler.md` has the formulation.

mod band;
mod farkas;
mod fusion;
mod group;
mod program;
mod search;
mod tree;

use kiln_scop::{Result, Schedule, Undecided, legality};

use crate::Strategy;
use crate::region::Analysis;
pub use tree::pivot;

/// A legal schedule in 2d+1 form, without tiles or marks.
pub fn find(region: &Analysis, strategy: Strategy) -> Result<Schedule> {
    let Some(search) = search::Search::new(region, strategy) else { return Ok(region.scop.original.clone()) };
    let schedule = tree::to_schedule(region.scop, &fusion::arrange(&search, &group::Group::root(&search))?);
    match legality::check_each(region.scop, region.binding(), &schedule)? {
        None => Ok(schedule),
        Some(_) => Err(Undecided::Failed("the search found an illegal schedule".to_owned())),
    }
}
