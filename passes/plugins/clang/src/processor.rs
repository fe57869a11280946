//! What the new loops of a function may use.

use kiln_llvm::ir::*;
use kiln_target::Processor;

/// How the names of libomp's functions start that divide work among the threads of a team, or hold them together.
const WORKSHARING: [&str; 9] = [
    "__kmpc_barrier",
    "__kmpc_critical",
    "__kmpc_dispatch_",
    "__kmpc_dist_",
    "__kmpc_for_static_",
    "__kmpc_masked",
    "__kmpc_master",
    "__kmpc_ordered",
    "__kmpc_single",
];

/// `threads` is the user's word on them, if any.
pub fn processor(function: Function, threads: Option<bool>) -> Processor {
    let (module, features) = (function.module(), function.setting("target-features").unwrap_or_default());
    let has_runtime =
        threads.unwrap_or(module.get_flag("openmp").is_some()) && module.get_flag("openmp-device").is_none();
    Processor {
        triple: module.triple(),
        name: function.setting("target-cpu").unwrap_or("generic".to_owned()),
        features: features.split(',').filter(|feature| !feature.is_empty()).map(String::from).collect(),
        vector_bits: function.setting("prefer-vector-width").and_then(|bits| bits.parse().ok()),
        threads: has_runtime && function.is_hosted() && !is_for_a_team(function),
    }
}

/// Whether it is the body of one of the user's constructs, or has one that binds to its caller's team.
fn is_for_a_team(function: Function) -> bool {
    function.name().contains(".omp_")
        || function.instructions().any(|it| WORKSHARING.iter().any(|start| it.calls(start)))
}
