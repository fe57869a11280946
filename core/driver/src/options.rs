//! What the user has asked for.

use kiln_scheduler::Strategy;
use kiln_target::Target;

use crate::{RegionPlan, ScriptFile, Workers};

pub struct Options {
    /// Its scripts come before those in the IR.
    pub file: Option<ScriptFile>,
    /// Whether a region without a script goes to the scheduler.
    pub automatic: bool,
    pub strategy: Strategy,
    /// For the regions that bring no processor of their own.
    pub target: Target,
    /// Whether small sizes take the original loops, and small loops stay on one thread.
    pub thresholds: bool,
    /// Whether the program is to report to `kiln profile`.
    pub instruments: bool,
    pub workers: Workers,
}

impl Options {
    pub fn new(target: Target) -> Options {
        let (strategy, workers) = Default::default();
        Options {
            file: None,
            automatic: true,
            strategy,
            target,
            thresholds: true,
            instruments: false,
            workers,
        }
    }

    /// Those that hold for one region of a plan.
    pub fn for_region(&self, region: &RegionPlan) -> Options {
        Options { file: None, target: region.target.clone(), ..*self }
    }
}

pub fn strategy_named(name: &str) -> Result<Strategy, String> {
    match name {
        "locality" => Ok(Strategy::Locality),
        "sync-free" => Ok(Strategy::SyncFree),
        _ => Err(format!("unknown strategy `{name}`; the strategies are `locality` and `sync-free`")),
    }
}
