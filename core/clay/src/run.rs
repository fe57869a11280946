//! Runs a script on a region.

use kiln_scop::Scop;

use crate::interpreter::Interpreter;
use crate::{Diagnostic, Directive, Options, Outcome, Script, limits, regions, verdict};

/// Runs every directive, and checks what each version leaves against the dependences.
pub fn run(scop: &Scop, script: &Script, options: Options) -> Result<Outcome, Diagnostic> {
    let has_changed = script.fingerprint.as_ref().is_some_and(|old| *old != regions::fingerprint(scop));
    let change = "the region has changed since this script was emitted";
    let outcome = run_versions(scop, script, options);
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

fn run_versions(scop: &Scop, script: &Script, options: Options) -> Result<Outcome, Diagnostic> {
    let versions = script.versions();
    if let Some(error) = script.verify().into_iter().chain(misplaced(&versions)).next() {
        return Err(error);
    }
    let (mut earlier, mut start) = (Vec::new(), 0);
    for version in versions {
        let numbered = |it: Diagnostic| Diagnostic { directive: it.directive.map(|it| it + start), ..it };
        let mut outcome =
            Interpreter::run(scop, script, version, options).and_then(verdict::conclude).map_err(numbered)?;
        outcome.warnings = outcome.warnings.into_iter().map(numbered).collect();
        earlier.push(outcome);
        start += version.len();
    }
    let mut whole = earlier.pop().expect("a script has a version");
    for outcome in earlier.iter().rev() {
        whole.script.directives.splice(..0, outcome.script.directives.clone());
        whole.states.splice(..0, outcome.states.clone());
        whole.warnings.splice(..0, outcome.warnings.clone());
        whole.printed.splice(..0, outcome.printed.clone());
    }
    Ok(Outcome { earlier, ..whole })
}

/// The first version that cannot stand where it does.
fn misplaced(versions: &[&[Directive]]) -> Option<Diagnostic> {
    (1..versions.len()).find_map(|number| {
        let before = &versions[number - 1][0];
        let message = match () {
            () if !before.starts_version() => "a script with versions starts with `when`".to_owned(),
            () if before.name == "otherwise" => "no version can follow `otherwise`".to_owned(),
            () if number >= limits::VERSIONS => {
                format!("the script goes beyond the limit of {} versions", limits::VERSIONS)
            }
            () => return None,
        };
        let index = versions[..number].iter().map(|it| it.len()).sum();
        Some(Diagnostic::error(versions[number][0].span, message).in_directive(index))
    })
}
