//! The passes as a pipeline names them.

use std::sync::Once;

use crate::ir::{Diagnostic, Pass, PassOption, Registry, Severity};
use crate::{Target, lower};

const CPU: PassOption =
    PassOption { name: "cpu", initial: "native", description: "The processor to generate code for" };

static PASSES: [Pass; 1] = [Pass {
    name: "kiln-lower",
    description: "Lower to the LLVM and OpenMP dialects",
    options: &[CPU],
    pipeline: lower::PIPELINE,
    run: |module, option| match Target::new(&option("cpu").unwrap_or_default()) {
        Ok(target) => lower(module, &target),
        Err(message) => {
            Diagnostic::new(Severity::Error, module.location(), message).emit();
            false
        }
    },
}];

/// Adds the `clay` dialect to `registry`, and makes the passes known to this process.
pub fn register(_registry: Registry) {
    extern "C" fn add_dialects(registry: Registry) {
        registry.add_generated_dialects();
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| PASSES.iter().for_each(|pass| pass.register(add_dialects)));
}
