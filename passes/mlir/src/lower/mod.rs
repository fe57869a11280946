//! Down to the LLVM and OpenMP dialects, with upstream's conversions.

mod math;
mod memory;
mod sharing;

use itertools::Itertools;
use kiln_target::Target;
use melior::ir::attribute::{ArrayAttribute, DenseI32ArrayAttribute};

pub(crate) use self::math::is_approximated;
use crate::emit::RARE;
use crate::independence;
use crate::ir::prelude::*;
use crate::ir::{Diagnostic, Severity};
use crate::lift::advice_for;
use crate::transaction::Draft;

/// None of these contracts or reassociates floating-point arithmetic. Vectors of a math function become calls of
/// the same scalar function, one per lane. Affine loops go first, because the other passes fold as they go, and
/// upstream folds remainders wrongly in a loop that has a step and starts below zero.
macro_rules! pipeline {
    () => {
        "\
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
    reconcile-unrealized-casts"
    };
}
pub(crate) use pipeline;

const MANY_VECTORS: usize = 8;

/// Makes `module` ready for the stock `mlir-translate`, or reports errors and changes nothing.
pub fn lower(module: OperationRef, target: &Target) -> bool {
    // Upstream's conversions would stumble over them.
    let is_early = |it: &OperationRef| {
        advice_for(*it).is_some()
            && (it.name_str().starts_with("linalg.") || it.name_str().starts_with("tensor."))
    };
    if let Some(early) = module.descendants().into_iter().find(is_early) {
        return refuse(early);
    }
    let draft = Draft::of(module);
    // SAFETY: nothing refers into the draft yet.
    unsafe {
        sharing::outline(draft.module());
        memory::plan(draft.module());
        math::approximate(draft.module());
    }
    draft.module().descendants().into_iter().for_each(remove_scripts);
    if !independence::carry_through(draft.module(), || draft.module().run_passes(pipeline!())) {
        return false;
    }
    independence::mark_arguments(draft.module());
    let operations = draft.module().descendants();
    let is_lowered = |operation: &OperationRef| {
        let name = operation.name_str();
        name == "builtin.module" || name.starts_with("llvm.") || name.starts_with("omp.")
    };
    // A cast is left only next to some other operation that was not converted, which is the one to blame.
    let left = operations.iter().filter(|operation| !is_lowered(operation));
    if let Some(left) =
        left.min_by_key(|operation| operation.name_str() == "builtin.unrealized_conversion_cast")
    {
        return refuse(*left);
    }
    for &function in operations.iter().filter(|operation| operation.name_str() == "llvm.func") {
        let target = crate::target::at(target, function);
        let is_open = !function.blocks().is_empty() && !function.has_attribute("target_cpu");
        if is_open && !target.processor.name.is_empty() {
            aim(function, &target);
        }
    }
    for &branch in operations.iter().filter(|it| it.name_str() == "llvm.cond_br") {
        if branch.location().as_name().is_some_and(|it| it == RARE) {
            weigh(branch, [1, 1 << 20]);
        } else if tests_a_register_tile(branch) {
            // LLVM guesses 32 trips for every loop. It then spills a tile's registers for the sake of the code around it.
            weigh(branch, [2000, 1]);
        }
    }
    if !module.has_attribute("llvm.target_triple") {
        draft.module().edit().set_attribute(
            "llvm.target_triple",
            string_attribute(module.borrow_context(), &target.processor.triple),
        );
    }
    // SAFETY: `operations` are the draft's.
    unsafe { draft.commit() };
    true
}

fn refuse(operation: OperationRef) -> bool {
    let advice = advice_for(operation).unwrap_or("convert it to loops, memrefs and arithmetic first");
    Diagnostic::new(
        Severity::Error,
        operation.location(),
        format!("cannot lower `{}`; {advice}", operation.name_str()),
    )
    .emit();
    false
}

fn remove_scripts(operation: OperationRef) {
    for (name, _) in operation.named_attributes().iter().filter(|(name, _)| name.starts_with("clay.")) {
        _ = operation.edit().remove_attribute(name);
    }
}

/// Whether this is the test at the head of a loop that carries many vectors.
fn tests_a_register_tile(branch: OperationRef) -> bool {
    let carried = || branch.block().into_iter().flat_map(|block| block.arguments());
    carried().filter(|it| it.ty().is_vector()).count() >= MANY_VECTORS
}

fn weigh(branch: OperationRef, weights: [i32; 2]) {
    let weights = DenseI32ArrayAttribute::new(branch.borrow_context(), &weights);
    branch.edit().set_attribute("branch_weights", weights.into());
}

/// OpenMP bodies that are outlined from `function` inherit these attributes.
fn aim(function: OperationRef, target: &Target) {
    let context = function.borrow_context();
    let string = |text: &str| string_attribute(context, text);
    function.edit().set_attribute("target_cpu", string(&target.processor.name));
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
    let features = parse_attribute(context, &format!("#llvm.target_features<[{features}]>"));
    function.edit().set_attribute("target_features", features);

    // Without these, LLVM halves 512-bit vectors on processors that are tuned to avoid them.
    let bits = (target.machine.vector_bytes * 8).to_string();
    let mut passthrough =
        function.attribute("passthrough").ok().and_then(Attribute::as_array).unwrap_or_default();
    for key in ["prefer-vector-width", "min-legal-vector-width"] {
        passthrough.push(ArrayAttribute::new(context, &[string(key), string(&bits)]).into());
    }
    function.edit().set_attribute("passthrough", ArrayAttribute::new(context, &passthrough).into());
}
