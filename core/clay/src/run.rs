//! Runs a script on a region.

use kiln_scop::Scop;

use crate::interpreter::Interpreter;
use crate::{Diagnostic, Options, Outcome, Script, regions, verdict};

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
