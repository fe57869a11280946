//! Chooses a schedule and writes it as a script.

mod affine;
mod borders;
mod choice;
mod decision;
mod distance;
mod graph;
mod region;
mod tiling;

pub use choice::{Outlook, candidates, choose, typical_sizes};
pub use decision::{Decision, FallbackLevel, Steps, complete, schedule, steps};
use kiln_target::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub strategy: Strategy,
    pub machine: Machine,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Tiles, threads and vectors.
    #[default]
    Locality,
    /// Classic space partitioning: the most outer loops that need no synchronization.
    SyncFree,
}
