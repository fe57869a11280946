//! From a nest to its model. `walk` evaluates it symbolically into a `trace`, `spill` finds the values that must wait in
//! memory, and `assemble` cuts the trace into statements.

mod assemble;
mod skipping;
mod spill;
mod totals;
mod trace;
mod walk;

use kiln_nest::{Nest, Obstacle};

use crate::{Dependences, Region};

type Result<T = ()> = std::result::Result<T, Obstacle>;

pub fn extract(nest: Nest) -> Result<Region> {
    let trace = walk::trace(&nest)?;
    let region = assemble::assemble(nest, trace)?;
    match Dependences::can_be_listed(&region.scop) {
        true => Ok(region),
        false => refuse("too many pairs of its accesses may touch the same cell"),
    }
}

/// For what no single instruction is to blame for.
fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(Obstacle { culprit: None, reason: reason.into() })
}
