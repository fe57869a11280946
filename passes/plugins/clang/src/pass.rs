//! Raises the nests of a module, has them optimized, and swaps in the functions that have gained.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_driver::TOO_SMALL;
use kiln_llvm::ir::*;

use crate::census::{Census, PREFIX};
use crate::emit;
use crate::optimize::optimize;
use crate::remarks::remark;
use crate::settings::Settings;
use crate::splice::splice;

/// Says whether the module has changed.
pub fn run(module: &Module, analyses: Analyses, optimizes: bool) -> Result<bool, String> {
    let Some(settings) = Settings::read(module)? else { return Ok(false) };
    let before: HashSet<Function> = module.get_functions().collect();
    // The plugin is loaded twice, or compiles its own output.
    if before.iter().any(|function| function.name().starts_with(PREFIX)) {
        return Ok(false);
    }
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
    let planned = planned.ok().flatten().unwrap_or_default();
    // A region may refer to another function, so none is replaced before all are spliced.
    let changed = surveyed.iter().filter(|it| splice(analyses, it, &planned)).collect_vec();
    changed.iter().for_each(|it| analyses.replace(it.function, it.survey.copy));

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
