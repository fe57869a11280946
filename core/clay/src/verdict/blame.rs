//! Finds the directive at fault. A script may pass through illegal states, so that is the first one after which
//! some dependence is broken and never mended.

use kiln_scop::legality::{Violation, check_each};
use kiln_scop::{Dependence, Dependences, Result, Schedule, Scop};

use crate::interpreter::Interpreter;

/// Those of `dependences` that the schedule breaks.
pub(super) fn broken<'a>(
    scop: &Scop,
    dependences: impl IntoIterator<Item = &'a Dependence>,
    schedule: &Schedule,
) -> Result<Vec<&'a Dependence>> {
    let mut found = Vec::new();
    for dependence in dependences.into_iter().filter(|dependence| !dependence.removable) {
        found.extend(check_each(scop, [dependence], schedule)?.map(|_| dependence));
    }
    Ok(found)
}

/// The index of the directive, and an example from the final schedule.
pub(super) fn find(
    run: &Interpreter,
    dependences: &Dependences,
    schedule: &Schedule,
) -> Result<Option<(usize, Violation)>> {
    let mut lasting = broken(&run.draft.scop, dependences.iter(), schedule)?;
    let mut index = run.draft.states.len().saturating_sub(1);
    while index > run.draft.settled {
        let earlier =
            broken(&run.draft.scop, lasting.iter().copied(), &run.draft.states[index - 1].schedule)?;
        if earlier.is_empty() {
            break;
        }
        (lasting, index) = (earlier, index - 1);
    }
    // A value that is read too early is the easiest kind to grasp.
    lasting.sort_by_key(|dependence| dependence.kind);
    Ok(check_each(&run.draft.scop, lasting, schedule)?.map(|violation| (index, violation)))
}
