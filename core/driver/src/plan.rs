//! What a host hands in, and what is to become of it.

use std::sync::Arc;

use kiln_clay::{Diagnostic, Outcome, Recorder, Script};
use kiln_math::Formula;
use kiln_scheduler::FallbackLevel;
use kiln_scop::{Body, Region};
use kiln_target::{Processor, Target};

use crate::{Message, Site};

pub const TOO_SMALL: &str = "it has too few iterations";

pub struct Candidate {
    pub region: Arc<Region>,
    /// The name that scripts know its function by.
    pub function: String,
    pub site: Site,
    /// The one in the IR.
    pub script: Option<Script>,
    /// Where its directives stand, if the host knows.
    pub directives: Vec<Site>,
    pub circumstances: Circumstances,
}

/// What a host knows of a region's surroundings.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Circumstances {
    /// If it is not that of the options.
    pub processor: Option<Processor>,
    /// Whether there is no `malloc` to call.
    pub is_freestanding: bool,
    /// Why only a script of the user's is to transform it.
    pub exemption: Option<String>,
    /// Why it must stay as it is, whatever its script.
    pub objection: Option<String>,
    /// The regions that lie in its original loops, by their numbers among all candidates.
    pub holds: Vec<usize>,
}

/// A loop that is in no region.
#[derive(Clone)]
pub struct Refusal {
    pub site: Site,
    pub reason: String,
}

#[derive(Default)]
pub struct Plan {
    /// In the order of the candidates. Empty if the script file cannot be matched to them.
    pub regions: Vec<RegionPlan>,
    pub refusals: Vec<Refusal>,
    /// Errors, warnings, and what scripts print.
    pub messages: Vec<Message>,
    /// Warnings of blocks in the script file that are not applied where they say.
    pub notices: Vec<Diagnostic>,
}

pub struct RegionPlan {
    /// See [`Candidate::directives`].
    pub(crate) directives: Vec<Site>,
    pub region: Arc<Region>,
    pub site: Site,
    pub circumstances: Circumstances,
    pub target: Target,
    /// With a header, and with `auto` spelled out unless the script is rejected.
    pub script: Script,
    pub author: Author,
    pub verdict: Verdict,
    /// How and why the scheduler's script is plainer than it might be.
    pub shortfall: Option<String>,
    /// Whether its loops were generated with idle iterations.
    pub is_loose: bool,
    /// Of the parameters and then the number of threads, whether any of its new loops may run.
    pub is_wanted: Formula,
    /// That of the scheduler's latest script.
    pub(crate) level: Option<FallbackLevel>,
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
    /// No script has passed. In a finished plan, the messages say why.
    Reject,
}

impl Plan {
    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(Message::is_error)
    }
}

impl RegionPlan {
    /// Whether its parallel loops get any.
    pub fn has_threads(&self) -> bool {
        let mut calls = self.region.bodies.iter().flat_map(Body::operations).filter_map(|it| it.call());
        self.target.processor.threads && !calls.any(|it| it.stays_on_thread)
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.verdict, Verdict::Reject)
    }

    pub(crate) fn transform(&mut self, outcome: Outcome) {
        let old = std::mem::replace(&mut self.script, outcome.script.clone());
        self.script.header = old.header;
        // Fresh notes would lose the scalars' names, which printed IR no longer has, or why a region is left alone.
        let knows_more = self.author == Author::Attribute || old.directives.is_empty();
        if knows_more && old.fingerprint == self.script.fingerprint {
            self.script.notes = old.notes;
        }
        self.verdict = match self.script.transformations().next().is_none() {
            true => Verdict::LeaveAlone("its script has no directives".into()),
            false => Verdict::Transform(Box::new(outcome)),
        };
    }

    /// Gives the region a script without directives, which leaves it alone on replay too.
    pub(crate) fn leave_alone(&mut self, why: String) {
        self.script =
            Script { header: self.script.header.take(), ..Recorder::new(&self.region.scop).finish() };
        self.script.notes.push(format!("left alone: {why}"));
        self.shortfall = None;
        self.verdict = Verdict::LeaveAlone(why);
    }
}
