//! The recovered steps as text.

use kiln_clay::{Options, Recorder, Script, Storage};
use kiln_scop::{Schedule, Scop};

use crate::{Error, Result, is_same, reason, recover};

/// The script from the region's own schedule to `to`, with names and reasons. Its text has been parsed and run,
/// and the outcome compared. Dependences play no part.
pub fn script(scop: &Scop, to: &Schedule) -> Result<Script> {
    let failure = |cause: &dyn ToString| Error::Unreachable(cause.to_string());
    let mut recorder = Recorder::new(scop);
    for step in recover(scop, &scop.original, to)? {
        let reason = reason(scop, recorder.schedule(), &step);
        recorder.push(step, reason).map_err(|error| failure(&error))?;
    }
    let script = recorder.finish();
    let parsed = kiln_clay::parse(&script.to_string()).map_err(|errors| failure(&errors[0]))?;
    let options = Options { storage: Storage::Declared, skip_check: true, ..Options::default() };
    let outcome = kiln_clay::run(scop, &parsed.into_iter().next().unwrap_or_default(), options);
    let mut goal = to.clone();
    goal.normalize();
    match is_same(&outcome.map_err(|error| failure(&error))?.schedule, &goal) {
        true => Ok(script),
        false => Err(failure(&"the text of the script gives other timestamps")),
    }
}
