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
    let mut transformed = Vec::new();
    for (raised, planned) in survey.regions.iter().filter_map(|(_, it)| Some((it, planned.get(&it.symbol)?)))
    {
        if let Verdict::LeaveAlone(why) = &planned.verdict {
            remark(*function, raised.location, Err(why));
            continue;
        }
        let names = planned.script.transformations().dedup().join(", ");
        remark(*function, raised.location, Ok(&[names].into_iter().chain(planned.caveat()).join("; ")));
        transformed.push((raised, planned));
    }
    for (raised, planned) in transformed.iter().rev() {
        let kernel = function.module().get_function(&raised.symbol).expect("the kernel has been linked");
        raised.splice(&planned.region, kernel, instruments).expect("the builder has a position");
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
