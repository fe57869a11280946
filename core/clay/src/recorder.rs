//! Writes down steps as a script that a person can read.

use kiln_model::{Schedule, Scop};

use crate::run::call::Variables;
use crate::{Directive, Script, Step, StepError, regions, spell};

/// Applies steps to a region's original schedule, and records each as a directive that uses stable names.
#[derive(Clone)]
pub struct Recorder<'a> {
    scop: &'a Scop,
    schedule: Schedule,
    directives: Vec<Directive>,
}

impl<'a> Recorder<'a> {
    pub fn new(scop: &'a Scop) -> Recorder<'a> {
        Recorder { scop, schedule: scop.original.clone(), directives: Vec::new() }
    }

    /// An empty reason is left out, and so is a step that changes nothing. After an error nothing has changed.
    pub fn push(&mut self, step: Step, reason: impl Into<String>) -> Result<(), StepError> {
        let (mut directive, after) = spell::spell(self.scop, &self.schedule, &Variables::new(), &step)?;
        if after != self.schedule {
            directive.reason = Some(reason.into()).filter(|reason| !reason.is_empty());
            self.directives.push(directive);
            self.schedule = after;
        }
        Ok(())
    }

    /// The schedule after the steps so far.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// The script, with the region's statements and fingerprint above it, but no header.
    pub fn finish(self) -> Script {
        Script { directives: self.directives, ..regions::blank_script(self.scop) }
    }
}
