//! Raises the nests of a module, has them optimized, and swaps in the functions that have gained.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use kiln_llvm::{Analyses, Function, Location, Module};
use kiln_protocol::{Kernel, Processor, Request, Script};
use kiln_raise::{Miss, Region, Survey};

use crate::conclude::conclude;
use crate::engine;
use crate::link::link;
use crate::processor::processor;
use crate::settings::{self, Settings};

/// How the symbols of all kernels start.
const PREFIX: &str = "__kiln";

pub struct Candidate {
    pub function: Function,
    pub name: String,
    pub survey: Survey,
    pub processor: Processor,
}

/// Says whether the module has changed.
pub fn run(module: Module, analyses: Analyses) -> Result<bool, String> {
    let Some(settings) = Settings::read(module)? else { return Ok(false) };
    let before = module.functions();
    // The plugin is loaded twice, or compiles its own output.
    if before.iter().any(|function| function.value().name().starts_with(PREFIX)) {
        return Ok(false);
    }
    let mut misses = Vec::new();
    let candidates = before
        .iter()
        .enumerate()
        .filter_map(|(number, &it)| candidate(analyses, it, number, &settings, &mut misses));
    let candidates = candidates.collect_vec();
    let (wanted, small): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| {
        settings.has_script_for(&candidate.name) || !candidate.survey.regions.iter().all(Region::is_small)
    });
    for candidate in small {
        for region in &candidate.survey.regions {
            remark(candidate.function, region.location, Err("it has too few iterations"));
        }
    }

    let kernels = match &settings.mlir_file {
        Some(path) => {
            settings::write(path, &(mlir(&wanted) + &footer(module, &misses))).map(|()| HashMap::new())
        }
        None => optimize(module, &wanted, &settings),
    };
    let written = kernels
        .as_ref()
        .map_err(String::clone)
        .and_then(|kernels| write_scripts(module, &wanted, kernels, &settings));
    let kernels = kernels.unwrap_or_default();
    // A region may refer to another candidate, so none is replaced before all are spliced.
    let changed = candidates.iter().filter(|candidate| conclude(analyses, candidate, &kernels)).collect_vec();
    changed.iter().for_each(|candidate| analyses.replace(candidate.function, candidate.survey.copy));

    // What only the copies called must not show in the output.
    let before: HashSet<Function> = before.into_iter().collect();
    let is_leftover =
        |it: &Function| !before.contains(it) && it.is_defined_elsewhere() && it.value().uses().is_empty();
    module.functions().into_iter().filter(is_leftover).for_each(|function| analyses.erase(function));
    written.map(|()| !changed.is_empty())
}

fn candidate(
    analyses: Analyses,
    function: Function,
    number: usize,
    settings: &Settings,
    misses: &mut Vec<Miss>,
) -> Option<Candidate> {
    let nest = kiln_raise::first_nest(analyses, function)?;
    let name = Some(function.value().source_name()).filter(|name| settings.includes(name))?;
    if let Some(why) = kiln_raise::exemption(function) {
        remark(function, nest.location(), Err(why));
        misses.push(Miss { location: nest.location(), reason: why.to_owned() });
        return None;
    }
    let options = kiln_raise::Options {
        prefix: format!("{PREFIX}{number}_"),
        thresholds: settings.thresholds,
        traces_fallbacks: settings.traces_fallbacks,
    };
    let mut survey = kiln_raise::survey(analyses, function, &options);
    survey.misses.iter().for_each(|miss| remark(function, miss.location, Err(&miss.reason)));
    misses.append(&mut survey.misses);
    Some(Candidate { function, name, survey, processor: processor(function) })
}

pub fn remark(function: Function, location: Option<Location>, outcome: Result<&str, &str>) {
    let Some(entry) = function.blocks().next().filter(|_| function.module().wants_remarks()) else { return };
    let message = outcome
        .map_or_else(|why| format!("loop left alone: {why}"), |directives| format!("applied {directives}"));
    entry.remark(location, outcome.is_ok(), &message);
}

fn mlir(candidates: &[&Candidate]) -> String {
    candidates.iter().flat_map(|candidate| &candidate.survey.regions).map(Region::mlir).collect()
}

/// A comment, from which `kiln explain` learns of the nests that are not in the MLIR.
fn footer(module: Module, misses: &[Miss]) -> String {
    let row = |miss: &Miss| match miss.location.map(Location::in_caller) {
        Some(it) => (it.file(), it.line(), it.column(), miss.reason.clone()),
        None => (module.source_file(), 0, 0, miss.reason.clone()),
    };
    let misses = misses.iter().map(row).unique().collect_vec();
    format!("// {}\n", serde_json::json!({ "unit": module.source_file(), "misses": misses }))
}

/// Links the kernels into the module, and says what became of each.
fn optimize(
    module: Module,
    wanted: &[&Candidate],
    settings: &Settings,
) -> Result<HashMap<String, Kernel>, String> {
    let mut kernels = HashMap::new();
    for processor in wanted.iter().map(|candidate| &candidate.processor).unique() {
        let group =
            wanted.iter().copied().filter(|candidate| candidate.processor == *processor).collect_vec();
        let functions = group.iter().map(|candidate| candidate.name.clone()).collect();
        let request = Request {
            mlir: mlir(&group),
            processor: processor.clone(),
            script: settings.script.as_ref().map(|it| Script {
                file: it.name.clone(),
                text: it.text.clone(),
                functions,
            }),
            machine: settings.machine.clone(),
            strategy: settings.strategy.clone(),
            thresholds: settings.thresholds,
            records: settings.records,
            line_tables: module.has_flag("Dwarf Version"),
        };
        let (response, code) = engine::ask(&request, module)?;
        for message in &response.messages {
            match message.offset.zip(settings.script.as_ref()) {
                Some((offset, it)) => {
                    module.report_in(message.is_error, &it.name, &it.text, offset, &message.text)
                }
                None => module.report(message.is_error, &format!("kiln: {}", message.text)),
            }
        }
        if let Some(code) = code {
            link(module, code, &group)?;
        }
        kernels.extend(response.kernels.into_iter().map(|kernel| (kernel.symbol.clone(), kernel)));
    }
    Ok(kernels)
}

/// Sources of one name, in different folders, get different files.
fn write_scripts(
    module: Module,
    wanted: &[&Candidate],
    kernels: &HashMap<String, Kernel>,
    settings: &Settings,
) -> Result<(), String> {
    let Some(folder) = settings.scripts_folder.as_ref().filter(|_| !kernels.is_empty()) else {
        return Ok(());
    };
    let regions = wanted.iter().flat_map(|candidate| &candidate.survey.regions);
    let scripts = regions.filter_map(|region| kernels.get(region.symbol())).map(|kernel| &kernel.script);
    let source = module.source_file();
    let name = Path::new(&source).file_name().unwrap_or_default().display();
    let path = folder.join(format!("{name}.{:08x}.clay", crc32fast::hash(source.as_bytes())));
    settings::write(&path, &scripts.filter(|script| !script.is_empty()).join("\n"))
}
