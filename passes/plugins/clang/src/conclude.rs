//! Puts a function's kernels to use.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_llvm::ir::*;
use kiln_protocol::Kernel;

use crate::pass::{Candidate, remark};

/// Splices the kernels into the copy, or erases it if it has none, and says whether it is left.
pub fn conclude(analyses: Analyses, candidate: &Candidate, kernels: &HashMap<String, Kernel>) -> bool {
    let Candidate { function, survey, .. } = candidate;
    let decided = survey
        .regions
        .iter()
        .filter_map(|region| Some((region, kernels.get(region.symbol())?)))
        .collect_vec();
    for (region, kernel) in &decided {
        remark(*function, region.location, kernel.outcome.as_deref().map_err(String::as_str));
    }
    let transformed = decided.into_iter().filter(|(_, kernel)| kernel.outcome.is_ok()).collect_vec();
    for (region, kernel) in transformed.iter().rev() {
        let code = function.module().get_function(&kernel.symbol).expect("the kernel has been linked");
        region.splice(code).expect("the builder has a position");
    }
    if transformed.is_empty() {
        analyses.erase(survey.copy);
        return false;
    }
    survey
        .copy
        .annotate("clay.applied", &transformed.iter().map(|(_, kernel)| kernel.script.clone()).collect_vec());
    analyses.forget(survey.copy);
    true
}
