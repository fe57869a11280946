//! Writes down steps as a script that a person can read.

use kiln_scop::{Schedule, Scop};

use crate::call::Variables;
use crate::{Directive, Script, Step, StepError, regions, spell};

/// Applies steps to a region's original schedule, and records each as a directive that uses stable names.
#[derive(Clone)]
pub struct Recorder<'a> {
    scop: &'a Scop,
    schedule: Schedule,
    directives: Vec<Directive>,
    /// If the last directive makes loops parallel: the schedule before it, and the depth of the outermost.
    threads: Option<(Schedule, usize)>,
}

impl<'a> Recorder<'a> {
    pub fn new(scop: &'a Scop) -> Recorder<'a> {
        Recorder::resume(scop, scop.original.clone())
    }

    /// For steps that follow a script, which has left `schedule`.
    pub fn resume(scop: &'a Scop, schedule: Schedule) -> Recorder<'a> {
        Recorder { scop, schedule, directives: Vec::new(), threads: None }
    }

    /// An empty reason is left out, and so is a step that changes nothing. Nested parallel loops share one
    /// directive. After an error nothing has changed.
    pub fn push(&mut self, step: Step, reason: impl Into<String>) -> Result<(), StepError> {
        let (mut directive, after) = spell::spell(self.scop, &self.schedule, &Variables::new(), &step)?;
        if after == self.schedule {
            return Ok(());
        }
        let is_for_threads = matches!(step, Step::Parallelize { .. });
        let earlier = self.threads.as_ref().filter(|_| is_for_threads);
        let both = earlier
            .and_then(|(before, depth)| spell::spell_threads(self.scop, before, *depth, step.at(), &after));
        match both.zip(self.directives.last_mut()) {
            Some((both, last)) => last.arguments = both.arguments,
            None => {
                directive.reason = Some(reason.into()).filter(|reason| !reason.is_empty());
                self.directives.push(directive);
                self.threads = is_for_threads.then(|| (self.schedule.clone(), step.at().len()));
            }
        }
        self.schedule = after;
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
