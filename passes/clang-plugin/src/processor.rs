//! What the new loops of a function may use.

use kiln_llvm::Function;
use kiln_protocol::Processor;

pub fn processor(function: Function) -> Processor {
    let (module, features) = (function.module(), function.setting("target-features").unwrap_or_default());
    let is_in_threads = function.value().name().contains(".omp_outlined");
    Processor {
        triple: module.triple(),
        name: function.setting("target-cpu").unwrap_or("generic".to_owned()),
        features: features.split(',').filter(|feature| !feature.is_empty()).map(String::from).collect(),
        vector_bits: function.setting("prefer-vector-width").and_then(|bits| bits.parse().ok()),
        threads: module.has_flag("openmp") && !module.has_flag("openmp-device") && !is_in_threads,
    }
}
