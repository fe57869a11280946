//! Questions to isl about a finished run, with errors that point at a directive.

use kiln_scop::{Dependences, Schedule, Undecided, with_budget};

use crate::interpreter::Interpreter;
use crate::{Diagnostic, limits};

pub fn check_contractions(
    run: &Interpreter,
    dependences: &Dependences,
    schedule: &Schedule,
) -> Result<(), Diagnostic> {
    for array in &run.draft.reshaped {
        if let Some((index, message)) = decide(run, || array.refusal(&run.draft.scop, dependences, schedule))?
        {
            return Err(at(run, index, message));
        }
    }
    Ok(())
}

pub fn decide<T>(
    run: &Interpreter,
    question: impl FnOnce() -> kiln_scop::Result<T>,
) -> Result<T, Diagnostic> {
    with_budget(limits::OPERATIONS, question).map_err(|why| undecided(run, why))
}

pub fn undecided(run: &Interpreter, why: Undecided) -> Diagnostic {
    at(run, run.draft.states.len().saturating_sub(1), format!("the script cannot be proved legal: {why}"))
}

/// An error in the directive that ran as number `index`.
pub fn at(run: &Interpreter, index: usize, message: String) -> Diagnostic {
    let header = run.script.header.as_ref().map(|header| header.span);
    let span =
        run.script.directives.get(index).map(|directive| directive.span).or(header).unwrap_or_default();
    Diagnostic { directive: run.origins.get(index).copied(), ..Diagnostic::error(span, message) }
}
