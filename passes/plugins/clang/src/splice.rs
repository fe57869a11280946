//! Puts a function's kernels to use.

use itertools::Itertools;
use kiln_driver::Verdict;
use kiln_llvm::ir::*;

use crate::census::Surveyed;
use crate::optimize::Planned;
use crate::remarks::remark;

/// Splices the kernels into the copy, or erases it if it has neither those nor probes, and says whether it is left.
pub fn splice(
    analyses: Analyses,
    Surveyed { function, survey, .. }: &Surveyed,
    planned: &Planned,
    instruments: bool,
) -> bool {
    let all = survey.regions.iter().filter_map(|(_, it)| Some((it, planned.get(&it.symbol)?)));
    let transformed = all.clone().filter(|it| matches!(it.1.verdict, Verdict::Transform(_))).collect_vec();
    for (raised, planned) in all {
        match &planned.verdict {
            Verdict::LeaveAlone(_)
                if transformed
                    .iter()
                    .any(|it| it.0.overlaps(raised) && (it.0.is_irregular() || !raised.holds(it.0))) => {}
            Verdict::LeaveAlone(why) => remark(*function, raised.location, Err(why)),
            _ => {
                let names = planned.script.transformations().dedup().join(", ");
                remark(
                    *function,
                    raised.location,
                    Ok(&[names].into_iter().chain(planned.caveat()).join("; ")),
                );
            }
        }
    }
    let mut pending = transformed.iter().sorted_by_key(|it| it.0.place).collect_vec();
    while let Some(next) = pending.iter().rposition(|it| !pending.iter().any(|other| other.0.holds(it.0))) {
        let (raised, planned) = pending.remove(next);
        let kernel = function.module().get_function(&raised.symbol).expect("the kernel has been linked");
        raised
            .splice(&planned.region, kernel, &planned.is_wanted, instruments)
            .expect("the builder has a position");
    }
    if transformed.is_empty() && !instruments {
        analyses.erase(survey.copy);
        return false;
    }
    if !transformed.is_empty() {
        survey
            .copy
            .annotate("clay.applied", &transformed.iter().map(|it| it.1.script.to_string()).collect_vec());
    }
    analyses.forget(survey.copy);
    true
}
