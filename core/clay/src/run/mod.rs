//! Runs a script on a region.

pub(crate) mod call;
mod interpreter;
mod lower;
mod queries;

use std::sync::Arc;

use kiln_scop::{Dependences, Schedule, Scop};

pub(crate) use interpreter::Interpreter;

use crate::{Diagnostic, Script, Step, regions, verdict};

/// The optimizer behind the `auto` directive.
pub trait Auto {
    /// Steps, each with its reason, that optimize what lies at `at` (`[]` is the whole region), starting from
    /// `schedule`. Gives no steps to leave it alone; an error is a sentence that says why it cannot go on.
    fn complete(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
        at: &[usize],
    ) -> Result<Vec<(Step, String)>, String>;
}

/// The default is for real IR: Kiln chooses the storage, checks legality, and has no optimizer for `auto`.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub storage: Storage,
    pub skip_check: bool,
    pub auto: Option<&'a dyn Auto>,
    /// Those of the region as it is given, which saves finding them again.
    pub dependences: Option<&'a Dependences>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Kiln generates the code. Temporaries do not constrain the schedule, and no directive changes a result.
    #[default]
    Managed,
    /// OpenScop. Arrays stay as declared, and data directives rewrite accesses as they are told to.
    Declared,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// The region after the data directives. Arrays and statements keep their numbers and new ones come last,
    /// except that under [`Storage::Declared`] a statement that `block` absorbs is removed.
    pub scop: Scop,
    pub schedule: Schedule,
    /// Those of `scop`, under [`Storage::Managed`] and unless the check was skipped.
    pub dependences: Option<Dependences>,
    /// The script with `auto` spelled out. It gives this same outcome.
    pub script: Script,
    /// The state after each directive of `script`.
    pub states: Vec<State>,
    pub warnings: Vec<Diagnostic>,
    /// One line for each call of `print`.
    pub printed: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub scop: Arc<Scop>,
    pub schedule: Schedule,
}

/// Runs every directive, and then checks the result against the dependences.
pub fn run(scop: &Scop, script: &Script, options: Options) -> Result<Outcome, Diagnostic> {
    let has_changed = script.fingerprint.as_ref().is_some_and(|old| *old != regions::fingerprint(scop));
    let change = "the region has changed since this script was emitted";
    let outcome = Interpreter::run(scop, script, options).and_then(verdict::conclude);
    if !has_changed {
        return outcome;
    }
    let mut outcome = outcome.map_err(|error| error.with_note(change))?;
    let first = script.directives.first().map(|directive| directive.span);
    let span = script.header.as_ref().map(|header| header.span).or(first).unwrap_or_default();
    let advice = format!("review the script, then set its fingerprint to {}", regions::fingerprint(scop));
    outcome.warnings.insert(0, Diagnostic::warning(span, change).with_help(advice));
    Ok(outcome)
}
