//! The one road from loops to new loops: [`decide`] finds and checks a script for each region, and [`apply`]
//! generates what those scripts say.

mod apply;
mod automatic;
mod decide;
mod message;
mod script_file;

pub use apply::{apply, attach};
pub(crate) use decide::headers;
pub use decide::{decide, decide_with, rehearse};
use kiln_clay::{Outcome, Script};
use kiln_scheduler::{FallbackLevel, Strategy};
use kiln_scop::Scop;
pub use message::Message;
pub use script_file::ScriptFile;

use crate::ir::Location;
use crate::lift::{Refusal, Sources};
use crate::{Target, Workers, generate};

pub struct Options {
    /// Its scripts come before those in the IR.
    pub file: Option<ScriptFile>,
    /// Whether a region without a script goes to the scheduler.
    pub automatic: bool,
    pub strategy: Strategy,
    pub target: Target,
    /// Whether small sizes take the original loops, and small loops stay on one thread.
    pub thresholds: bool,
}

impl Options {
    /// Those that hold for one region of a plan.
    pub fn for_region(&self, region: &Region) -> Options {
        Options { file: None, target: region.target.clone(), ..*self }
    }

    pub(crate) fn for_generator(&self) -> generate::Options {
        generate::Options {
            vector_bytes: self.target.vector_bytes(),
            has_cheap_masks: self.target.cpu.has("avx512bw"),
            has_lane_shifts: self.target.cpu.has("avx2") || !self.target.cpu.triple.starts_with("x86"),
            threads: self.target.threads,
            thresholds: self.thresholds,
        }
    }

    pub fn for_scheduler(&self) -> kiln_scheduler::Options {
        kiln_scheduler::Options { strategy: self.strategy, machine: self.target.machine }
    }
}

/// What is to happen to a module.
#[derive(Default)]
pub struct Plan {
    /// In the order of the text. Empty if the script file cannot be matched to them.
    pub regions: Vec<Region>,
    /// The loops that are in no region.
    pub refusals: Vec<Refusal>,
    /// Errors, warnings, and what scripts print.
    pub messages: Vec<Message>,
    /// Warnings of blocks in the script file that are not applied where they say.
    pub notices: Vec<kiln_clay::Diagnostic>,
    sources: Sources,
    workers: Workers,
}

pub struct Region {
    pub location: Location,
    pub scop: Scop,
    pub target: Target,
    /// With a header, and with `auto` spelled out unless the script is rejected.
    pub script: Script,
    pub author: Author,
    pub verdict: Verdict,
    /// How and why the scheduler's script is plainer than it might be.
    pub shortfall: Option<String>,
    /// Whether its loops were generated with idle iterations.
    pub is_loose: bool,
    /// That of the scheduler's latest script.
    level: Option<FallbackLevel>,
}

/// Where a region's script comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    File,
    Attribute,
    Scheduler,
    Nobody,
}

pub enum Verdict {
    Transform(Box<Outcome>),
    /// Says why. The script has no directives.
    LeaveAlone(String),
    /// The plan's messages say why.
    Reject,
}

impl Plan {
    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(Message::is_error)
    }
}

pub fn strategy_named(name: &str) -> Result<Strategy, String> {
    match name {
        "locality" => Ok(Strategy::Locality),
        "sync-free" => Ok(Strategy::SyncFree),
        _ => Err(format!("unknown strategy `{name}`; the strategies are `locality` and `sync-free`")),
    }
}
