//! Whole models. Before loops are lifted, each block of a function is read as a graph of operators, which
//! `kiln_graph` fuses, and is written back.

mod arguments;
mod constants;
mod read;
mod views;
mod write;

use std::collections::HashSet;

use itertools::Itertools;
use kiln_dialect::FUSED;
use kiln_driver::Options;

pub(crate) use self::read::written;
use crate::ir::prelude::*;
use crate::lift::functions;
use crate::lifted::raised_from;
use crate::transaction::Draft;

/// Fusion changes a function's regions, so scripts tell the two forms apart by this ending of its name.
const ENDING: &str = ".fused";

/// What scripts call a function.
pub(crate) fn name_in_scripts(function: OperationRef) -> String {
    let name = raised_from(function).or(function.symbol()).unwrap_or_default();
    if function.has_attribute(FUSED) { name + ENDING } else { name }
}

/// Fuses the operators of each function, unless a script is for its loops as they stand. Tells whether any has changed.
///
/// # Safety
/// If so, no reference into the body of `module` may be used again.
pub unsafe fn fuse(module: OperationRef, options: &Options) -> bool {
    let scripts = options.file.iter().flat_map(|it| kiln_clay::parse(&it.text).unwrap_or_default());
    let named: HashSet<Option<String>> = scripts.map(|it| Some(it.header?.function)).collect();
    let is_wanted = |function: &OperationRef| {
        let name = name_in_scripts(*function);
        let has_script = |it: &OperationRef| it.named_attributes().iter().any(|it| it.0.starts_with("clay."));
        let is_free = options.automatic && !named.contains(&None) && !named.contains(&Some(name.clone()));
        (is_free || named.contains(&Some(name + ENDING)))
            && raised_from(*function).is_none()
            && !function.descendants().iter().any(has_script)
    };
    module.borrow_context().get_or_load_dialect("clay");
    let mut wanted = functions(module).iter().positions(is_wanted).collect_vec();
    // A fault in Kiln costs the fusion of one function, and not the build.
    while !wanted.is_empty() {
        let draft = Draft::of(module);
        let (all, count) = (functions(draft.module()), wanted.len());
        let (mut globals, mut has_changed) = (constants::Globals::default(), false);
        wanted.retain(|&number| {
            let outcome = kiln_scop::guarded(|| rewrite(all[number], &mut globals));
            has_changed |= outcome == Ok(true);
            // Without a loop there would be no region, and so no script to tell of the fusion.
            let has_loops = || all[number].descendants().iter().any(|it| it.name_str() == "affine.for");
            outcome.is_ok_and(|it| !it || has_loops() && all[number].check().is_ok())
        });
        if wanted.len() == count {
            if has_changed {
                // SAFETY: the caller's promise, and the draft's operations are not used again.
                unsafe {
                    globals.erase_unused(draft.module());
                    draft.commit();
                }
            }
            return has_changed;
        }
    }
    false
}

fn rewrite<'c>(function: OperationRef<'c>, globals: &mut constants::Globals<'c>) -> bool {
    let mut has_changed = arguments::make_contiguous(function, globals);
    let mut pending = function.blocks();
    while let Some(block) = pending.pop() {
        let mut reading = read::Reading::of(block, function, globals);
        if reading.graph.fuse() | reading.has_glue {
            // SAFETY: the blocks that are pending lie outside it.
            unsafe { write::write(reading, globals) };
            has_changed = true;
        }
        let holds_models = |it: &OperationRef| {
            matches!(it.name_str(), "scf.for" | "scf.while" | "scf.if" | "scf.execute_region")
                && !it.has_attribute(FUSED)
        };
        let depth = block.parent_operation().into_iter().flat_map(|it| it.ancestors()).count();
        if depth < kiln_nest::limits::NESTING {
            pending.extend(block.operations().into_iter().filter(holds_models).flat_map(|it| it.blocks()));
        }
    }
    if has_changed {
        function.edit().set_attribute(FUSED, Attribute::unit(function.borrow_context()));
    }
    has_changed
}
