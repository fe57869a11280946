//! Makes a module report to `kiln profile`.

use inkwell::module::Linkage;
use itertools::{Either, Itertools, izip};
use kiln_clay::Source;
use kiln_driver::Options;
use kiln_llvm::ir::*;
use kiln_llvm::raise::{Raised, in_source};
use kiln_llvm::splice::Extent;
use kiln_protocol::profile::{ENTER, Layout, Nest, UNIT, Unit};

use crate::census::Surveyed;
use crate::optimize::Planned;
use crate::runtime;

/// Puts probes around the nests of each function's copy, before any is spliced. A nest of a few iterations would be
/// slowed by them, and counts as a part of what is around it.
pub fn surround(
    analyses: Analyses,
    surveyed: &[Surveyed],
    planned: &Planned,
    source: &Source,
    options: &Options,
) -> Unit {
    let (mut layout, mut nests) = (Layout::default(), Vec::new());
    for Surveyed { name, survey, .. } in surveyed {
        let misses = survey.misses.iter().filter_map(|miss| {
            let nest = Nest::left_alone(in_source(miss.location).as_ref(), name, &miss.reason);
            Some((Extent::of(analyses, miss.nest)?, nest, Either::Left(miss.nest.header())))
        });
        let depth = |own: &Raised| survey.regions.iter().filter(|it| it.1.holds(own)).count();
        let regions = survey.regions.iter().sorted_by_key(|it| depth(&it.1)).filter_map(|(_, raised)| {
            let nest = Nest::of(planned.get(&raised.symbol)?, options);
            let extent = raised.extent();
            (nest.obstacle.is_none() || !raised.is_small()).then_some((extent, nest, Either::Right(raised)))
        });
        let (extents, own, places): (Vec<_>, Vec<_>, Vec<_>) = misses.chain(regions).multiunzip();
        let first = nests.len();
        for (extent, nest, place) in izip!(extents, own, &places) {
            extent.surround(layout.add(nest.sizes.len())).expect("the builder has a position");
            let holder = place.right().filter(|_| nest.obstacle.is_none());
            let is_held = |it: &Either<Block, &Raised>| {
                holder.is_some_and(|own| {
                    it.either(|header| own.blocks.contains(&header), |other| own.holds(other))
                })
            };
            let replaces = places.iter().positions(is_held).map(|it| first + it).collect();
            nests.push(Nest { is_shared: source.shared.contains(name), replaces, ..nest });
        }
    }
    Unit { source: source.path.clone(), nests }
}

pub fn describe(module: &Module, unit: &Unit) {
    let text = module.get_context().const_string(unit.text().as_bytes(), true);
    let global = module.add_global(text.get_type(), None, UNIT);
    global.set_initializer(&text);
    global.set_constant(true);
}

/// Whether the module has probes that still lack their runtime, as one from `mlir-opt` does.
pub fn lacks_runtime(module: &Module) -> bool {
    module.get_function(ENTER).is_some_and(Function::is_defined_elsewhere)
        && module.get_global(UNIT).is_some()
}

pub fn link_runtime(module: &Module) -> Result<(), String> {
    runtime::link(module, runtime::PROBES)?;
    module.get_global(UNIT).expect("the probes use it").set_linkage(Linkage::Private);
    Ok(())
}
