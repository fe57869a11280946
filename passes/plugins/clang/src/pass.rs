//! Raises the nests of a module, has them optimized, and swaps in the functions that have gained.

use std::collections::HashSet;

use inkwell::module::Linkage;
use itertools::Itertools;
use kiln_driver::TOO_SMALL;
use kiln_llvm::ir::*;
use kiln_protocol::profile::UNIT;

use crate::census::{Census, MARK, PREFIX};
use crate::optimize::optimize;
use crate::remarks::{forget_remarks, remark};
use crate::settings::Settings;
use crate::splice::splice;
use crate::{emit, instrument, runtime};

fn is_own(function: &Function) -> bool {
    let name = function.name();
    name.starts_with(PREFIX) || name.split(MARK).nth(1).is_some_and(|it| it.starts_with(char::is_numeric))
}

/// Comes after LLVM's own passes. Says whether the module has changed.
pub fn finish(module: &Module, analyses: Analyses) -> bool {
    if !kiln_llvm::splice::stubs::resolve(module, analyses) {
        return false;
    }
    // The original loops have moved too, and must not lose by that.
    let kernels = module.get_functions().filter(|it| is_own(it) && !it.is_defined_elsewhere()).collect_vec();
    let callers = kernels.iter().flat_map(|it| it.call_sites()).filter_map(|it| Some(it.block()?.function()));
    callers.chain(kernels.iter().copied()).unique().for_each(|it| analyses.align_short_loops(it));
    true
}

/// Says whether the module has changed.
pub fn run(module: &Module, analyses: Analyses, optimizes: bool) -> Result<bool, String> {
    let Some(settings) = Settings::read(module)? else { return Ok(false) };
    let before: HashSet<Function> = module.get_functions().collect();
    if instrument::lacks_runtime(module) {
        return instrument::link_runtime(module).map(|()| true);
    }
    // The plugin is loaded twice, or compiles its own output.
    if before.iter().any(is_own) || module.get_global(UNIT).is_some() {
        return Ok(false);
    }
    forget_remarks();
    let Census { source, surveyed, misses } = Census::take(module, analyses, &settings, optimizes);

    // Overloads share their regions' numbers, so they stay together.
    let large: HashSet<&str> = surveyed.iter().filter(|it| !it.is_small()).map(|it| &*it.name).collect();
    let (wanted, small): (Vec<_>, Vec<_>) = surveyed.iter().partition(|it| {
        settings.mlir_file.is_some() || settings.has_script_for(&it.name) || large.contains(&*it.name)
    });
    for it in small {
        it.survey.regions.iter().for_each(|(_, raised)| remark(it.function, raised.location, Err(TOO_SMALL)));
    }

    let planned = match &settings.mlir_file {
        Some(path) => emit::mlir(module, path, &source, &wanted, &misses, optimizes).map(|()| None),
        None => optimize(module, &source, &wanted, &settings),
    };
    let written = match &planned {
        Ok(Some(planned)) => emit::scripts(module, &source, &wanted, planned, &settings),
        Ok(None) => Ok(()),
        Err(why) => Err(why.clone()),
    };
    let planned = planned.ok().flatten();
    let options = settings.options().ok().filter(|it| it.instruments && planned.is_some());
    let planned = planned.unwrap_or_default();
    let unit = options.map(|options| instrument::surround(analyses, &surveyed, &planned, &source, &options));
    // A region may refer to another function, so none is replaced before all are spliced.
    let changed = surveyed.iter().filter(|it| splice(analyses, it, &planned, unit.is_some())).collect_vec();
    for helper in module.get_functions().filter(|it| it.name().starts_with(PREFIX)) {
        let name = changed.iter().find_map(|it| Some(it.function.name() + &it.suffix(&helper.name())?));
        name.inspect(|name| helper.as_global_value().set_name(name));
    }
    changed.iter().for_each(|it| analyses.replace(it.function, it.survey.copy));
    if !changed.is_empty() {
        kiln_llvm::splice::keep_blocks_apart(module);
    }
    runtime::complete_guards(module)?;
    if let Some(unit) = unit.filter(|it| !it.nests.is_empty()) {
        instrument::describe(module, &unit);
        instrument::link_runtime(module)?;
    }

    // Templates and inlined helpers give equal loops many times over. A debugger or a profile has to tell them apart.
    if !settings.instruments && !settings.records && module.get_flag("Dwarf Version").is_none() {
        let is_hidden = |it: &Function| it.name().contains(MARK) && it.get_linkage() == Linkage::Internal;
        analyses.merge_equals(module.get_functions().filter(|it| is_own(it) && is_hidden(it)).collect());
    }

    // What only the copies called must not show in the output.
    let is_leftover =
        |it: &Function| !before.contains(it) && it.is_defined_elsewhere() && it.value().users().is_empty();
    module
        .get_functions()
        .filter(is_leftover)
        .collect_vec()
        .into_iter()
        .for_each(|function| analyses.erase(function));
    written.map(|()| !changed.is_empty())
}
