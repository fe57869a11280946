//! The one legality check, after the last directive, and the explanation when it fails.

mod blame;
mod mend;
mod questions;
mod words;

use std::sync::Arc;

use kiln_math::Formula;
use kiln_scop::legality::{self, Violation};
use kiln_scop::{Dependences, Schedule, Scop, with_budget};
use questions::{at, check_contractions, decide, undecided};

use crate::data::Draft;
use crate::interpreter::Interpreter;
use crate::{Diagnostic, Script, State, When, limits};

/// Of a script with versions, the region, the schedule and the dependences are the last version's.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The region after the data directives. Arrays and statements keep their numbers and new ones come last,
    /// except after `interior`, and that under `Storage::Declared` a statement that `block` absorbs is removed.
    pub scop: Scop,
    pub schedule: Schedule,
    /// Those of `scop`, under `Storage::Managed` and unless the check was skipped.
    pub dependences: Option<Dependences>,
    /// The script with `auto` spelled out. It gives this same outcome.
    pub script: Script,
    /// The state after each directive of `script`.
    pub states: Vec<State>,
    pub warnings: Vec<Diagnostic>,
    /// One line for each call of `print`.
    pub printed: Vec<String>,
    /// `None` if the script has no versions.
    pub when: Option<When>,
    /// Those of the versions before the last, each as if it were alone.
    pub earlier: Vec<Outcome>,
}

impl Outcome {
    pub fn versions(&self) -> impl Iterator<Item = &Outcome> {
        self.earlier.iter().chain([self])
    }

    /// The number of the version that runs, if any does. `scop` is the region as it was given.
    pub fn version_at(&self, scop: &Scop, sizes: &[i64], threads: usize) -> kiln_scop::Result<Option<usize>> {
        for (number, version) in self.versions().enumerate() {
            let holds = version.when.as_ref().map(|it| it.formula(scop, &Formula::constant(threads as i64)));
            if holds.transpose()?.is_none_or(|it| it.evaluate(sizes) != 0) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// Whether this version has no directives, and so stands for the original loops.
    pub fn is_original(&self) -> bool {
        self.script.directives.last().is_none_or(crate::Directive::starts_version)
    }
}

pub(crate) fn conclude(mut run: Interpreter) -> Result<Outcome, Diagnostic> {
    let mut schedule = run.draft.blocks.expand(&run.draft.schedule);
    let mut dependences = None;
    if !run.draft.options.skip_check {
        let found = run.draft.dependences().map_err(|why| undecided(&run, why))?;
        if let Some(violation) = decide(&run, || legality::check(&run.draft.scop, &found, &schedule))? {
            return Err(explain(&run, &found, &schedule, violation));
        }
        check_contractions(&run, &found, &schedule)?;
        dependences = run.draft.is_managed().then(|| Arc::unwrap_or_clone(found));
    }

    let mut scop = (*run.draft.scop).clone();
    for stand_in in &run.draft.stand_ins {
        decide(&run, || stand_in.complete(&mut scop, &mut schedule))?;
    }
    if dependences.is_some() && !run.draft.stand_ins.is_empty() {
        dependences = Some(decide(&run, || Dependences::of(&scop))?);
    }
    if !run.draft.is_managed() && !run.draft.blocks.is_empty() {
        schedule = run.draft.schedule.clone();
        run.draft.blocks.merge(&mut scop, &mut schedule);
    }
    let Interpreter { script, printed, when, draft: Draft { states, warnings, .. }, .. } = run;
    Ok(Outcome { scop, schedule, dependences, script, states, warnings, printed, when, earlier: Vec::new() })
}

fn explain(
    run: &Interpreter,
    dependences: &Dependences,
    schedule: &Schedule,
    violation: Violation,
) -> Diagnostic {
    // Out of budget, the violation is still true of the whole script.
    let blamed = with_budget(limits::OPERATIONS, || blame::find(run, dependences, schedule));
    let (index, violation) =
        blamed.ok().flatten().unwrap_or((run.draft.states.len().saturating_sub(1), violation));
    let directive = run.script.directives.get(index).map_or("this script".to_owned(), |it| format!("`{it}`"));
    let error = at(run, index, words::headline(&run.draft.scop, &directive, &violation))
        .with_note(words::example(&run.draft.scop, schedule, &violation));
    match with_budget(limits::MENDING_OPERATIONS, || mend::find(run, dependences, index)) {
        Ok(Some(repair)) => error.with_help(words::advice(&directive, &repair)),
        _ => error,
    }
}
