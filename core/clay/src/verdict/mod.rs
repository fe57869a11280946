//! The one legality check, after the last directive, and the explanation when it fails.

mod blame;
mod words;

use std::rc::Rc;

use kiln_model::{Undecided, legality, with_budget};

use crate::run::Interpreter;
use crate::{Diagnostic, Outcome, limits};

pub(crate) fn conclude(mut run: Interpreter) -> Result<Outcome, Diagnostic> {
    let dependences = match run.options.skip_check {
        true => None,
        false => Some(check(&mut run)?),
    };
    let Interpreter { scop, schedule, script, states, warnings, printed, .. } = run;
    let (scop, dependences) = (Rc::unwrap_or_clone(scop), dependences.map(Rc::unwrap_or_clone));
    Ok(Outcome { scop, schedule, dependences, script, states, warnings, printed })
}

fn check(run: &mut Interpreter) -> Result<Rc<kiln_model::Dependences>, Diagnostic> {
    let dependences = run.dependences().map_err(|why| undecided(run, why))?;
    let verdict = with_budget(limits::OPERATIONS, || legality::check(&run.scop, &dependences, &run.schedule));
    let Some(violation) = verdict.map_err(|why| undecided(run, why))? else { return Ok(dependences) };
    Err(with_budget(limits::OPERATIONS, || {
        // Out of budget, the violation is still true of the whole script.
        let last = run.states.len().saturating_sub(1);
        let (index, violation) = blame::find(run, &dependences).ok().flatten().unwrap_or((last, violation));
        let directive =
            run.script.directives.get(index).map_or("this script".to_owned(), |it| format!("`{it}`"));
        let mut error = at(run, index, words::headline(&run.scop, &directive, &violation));
        error.notes.push(words::example(&run.scop, &run.schedule, &violation));
        error
    }))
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
