//! Down to the LLVM and OpenMP dialects, with upstream's conversions.

use itertools::Itertools;
use kiln_target::Target;

use crate::ir::{Attribute, Diagnostic, Operation, Severity};
use crate::transaction::Draft;

/// None of these contracts or reassociates floating-point arithmetic. Vectors of a math function become calls of
/// the same scalar function, one per lane. Affine loops go first, because the other passes fold as they go, and
/// upstream folds remainders wrongly in a loop that has a step and starts below zero.
pub(crate) const PIPELINE: &str = "\
    lower-affine,\
    convert-vector-to-scf,\
    expand-strided-metadata,\
    lower-affine,\
    convert-complex-to-standard,\
    convert-math-to-funcs,\
    convert-math-to-llvm,\
    convert-math-to-libm,\
    convert-vector-to-llvm,\
    convert-scf-to-cf,\
    finalize-memref-to-llvm,\
    convert-complex-to-llvm,\
    convert-func-to-llvm,\
    convert-arith-to-llvm,\
    convert-index-to-llvm,\
    convert-ub-to-llvm,\
    convert-cf-to-llvm,\
    convert-openmp-to-llvm,\
    reconcile-unrealized-casts";

const MANY_VECTORS: usize = 8;

/// Makes `module` ready for the stock `mlir-translate`, or reports errors and changes nothing.
pub fn lower(module: Operation, target: &Target) -> bool {
    let draft = Draft::of(module);
    for operation in draft.module.walk() {
        for (name, _) in operation.attributes().iter().filter(|(name, _)| name.starts_with("clay.")) {
            operation.remove_attribute(name);
        }
    }
    if !draft.module.run_passes(PIPELINE) {
        return false;
    }
    let operations = draft.module.walk();
    let is_lowered = |operation: &Operation| {
        let name = operation.name();
        name == "builtin.module" || name.starts_with("llvm.") || name.starts_with("omp.")
    };
    // A cast is left only next to some other operation that was not converted, which is the one to blame.
    let left = operations.iter().filter(|operation| !is_lowered(operation));
    if let Some(left) = left.min_by_key(|operation| operation.name() == "builtin.unrealized_conversion_cast")
    {
        let message =
            format!("cannot lower `{}`; convert it to loops, memrefs and arithmetic first", left.name());
        Diagnostic::new(Severity::Error, left.location(), message).emit();
        return false;
    }
    for &function in operations.iter().filter(|operation| operation.name() == "llvm.func") {
        let target = crate::target::at(target, function);
        let is_open = !function.blocks().is_empty() && function.attribute("target_cpu").is_none();
        if is_open && !target.processor.name.is_empty() {
            aim(function, &target);
        }
    }
    operations.iter().copied().filter(|&it| tests_a_register_tile(it)).for_each(expect_many_trips);
    if module.attribute("llvm.target_triple").is_none() {
        draft.module.set_attribute(
            "llvm.target_triple",
            Attribute::string(module.context(), &target.processor.triple),
        );
    }
    draft.commit();
    true
}

/// Whether this is the test at the head of a loop that carries many vectors.
fn tests_a_register_tile(branch: Operation) -> bool {
    let carried = || branch.block().into_iter().flat_map(|block| block.arguments());
    branch.name() == "llvm.cond_br" && carried().filter(|it| it.ty().is_vector()).count() >= MANY_VECTORS
}

/// LLVM guesses 32 trips for every loop. It then spills a tile's registers for the sake of the code around its loop.
fn expect_many_trips(branch: Operation) {
    let weights = Attribute::parse(branch.context(), "array<i32: 2000, 1>");
    branch.set_attribute("branch_weights", weights.expect("the weights are well formed"));
}

/// OpenMP bodies that are outlined from `function` inherit these attributes.
fn aim(function: Operation, target: &Target) {
    let context = function.context();
    let string = |text: &str| Attribute::string(context, text);
    function.set_attribute("target_cpu", string(&target.processor.name));
    // LLVM would turn jammed scalar loads into gathers, which are slower than the loads.
    let tuning: &[&str] =
        if target.processor.has("avx2") { &["+prefer-no-gather", "+prefer-no-scatter"] } else { &[] };
    let features = target
        .processor
        .features
        .iter()
        .map(String::as_str)
        .chain(tuning.iter().copied())
        .map(|feature| format!("\"{feature}\""))
        .join(", ");
    let features = Attribute::parse(context, &format!("#llvm.target_features<[{features}]>"));
    function.set_attribute("target_features", features.expect("LLVM's feature names are plain words"));

    // Without these, LLVM halves 512-bit vectors on processors that are tuned to avoid them.
    let bits = (target.machine.vector_bytes * 8).to_string();
    let mut passthrough = function.attribute("passthrough").and_then(Attribute::as_array).unwrap_or_default();
    for key in ["prefer-vector-width", "min-legal-vector-width"] {
        passthrough.push(Attribute::array(context, &[string(key), string(&bits)]));
    }
    function.set_attribute("passthrough", Attribute::array(context, &passthrough));
}
