//! The one legality check, after the last directive, and the explanation when it fails.

mod blame;
mod mend;
mod words;

use std::sync::Arc;

use kiln_scop::legality::{self, Violation};
use kiln_scop::{Dependences, Schedule, Undecided, with_budget};

use crate::run::Interpreter;
use crate::{Diagnostic, Outcome, limits};

pub(crate) fn conclude(mut run: Interpreter) -> Result<Outcome, Diagnostic> {
    let mut schedule = run.blocks.expand(&run.schedule);
    let mut dependences = None;
    if !run.options.skip_check {
        let found = run.dependences().map_err(|why| undecided(&run, why))?;
        if let Some(violation) = decide(&run, || legality::check(&run.scop, &found, &schedule))? {
            return Err(explain(&run, &found, &schedule, violation));
        }
        check_contractions(&run, &found, &schedule)?;
        dependences = run.is_managed().then(|| Arc::unwrap_or_clone(found));
    }

    let mut scop = (*run.scop).clone();
    for stand_in in &run.stand_ins {
        decide(&run, || stand_in.complete(&mut scop, &mut schedule))?;
    }
    if dependences.is_some() && !run.stand_ins.is_empty() {
        dependences = Some(decide(&run, || Dependences::of(&scop))?);
    }
    if !run.is_managed() && !run.blocks.is_empty() {
        schedule = run.schedule;
        run.blocks.merge(&mut scop, &mut schedule);
    }
    let Interpreter { script, states, warnings, printed, .. } = run;
    Ok(Outcome { scop, schedule, dependences, script, states, warnings, printed })
}

fn check_contractions(
    run: &Interpreter,
    dependences: &Dependences,
    schedule: &Schedule,
) -> Result<(), Diagnostic> {
    for array in &run.reshaped {
        if let Some((index, message)) = decide(run, || array.refusal(&run.scop, dependences, schedule))? {
            return Err(at(run, index, message));
        }
    }
    Ok(())
}

fn explain(
    run: &Interpreter,
    dependences: &Dependences,
    schedule: &Schedule,
    violation: Violation,
) -> Diagnostic {
    // Out of budget, the violation is still true of the whole script.
    let blamed = with_budget(limits::OPERATIONS, || blame::find(run, dependences, schedule));
    let (index, violation) = blamed.ok().flatten().unwrap_or((run.states.len().saturating_sub(1), violation));
    let directive = run.script.directives.get(index).map_or("this script".to_owned(), |it| format!("`{it}`"));
    let error = at(run, index, words::headline(&run.scop, &directive, &violation))
        .with_note(words::example(&run.scop, schedule, &violation));
    match with_budget(limits::MENDING_OPERATIONS, || mend::find(run, dependences, index)) {
        Ok(Some(repair)) => error.with_help(words::advice(&directive, &repair)),
        _ => error,
    }
}

fn decide<T>(run: &Interpreter, question: impl FnOnce() -> kiln_scop::Result<T>) -> Result<T, Diagnostic> {
    with_budget(limits::OPERATIONS, question).map_err(|why| undecided(run, why))
}

fn undecided(run: &Interpreter, why: Undecided) -> Diagnostic {
    at(run, run.states.len().saturating_sub(1), format!("the script cannot be proved legal: {why}"))
}

/// An error in the directive that ran as number `index`.
fn at(run: &Interpreter, index: usize, message: String) -> Diagnostic {
    let header = run.script.header.as_ref().map(|header| header.span);
    let span =
        run.script.directives.get(index).map(|directive| directive.span).or(header).unwrap_or_default();
    Diagnostic { directive: run.origins.get(index).copied(), ..Diagnostic::error(span, message) }
}
