//! Raises the nests of a module, has them optimized, and swaps in the functions that have gained.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_clay::Source;
use kiln_llvm::ir::*;
use kiln_llvm::raise::{Region, Survey};
use kiln_protocol::{Kernel, Processor, Raised, Request, Script, TOO_SMALL, Unit};

use crate::census::Census;
use crate::conclude::conclude;
use crate::link::link;
use crate::settings::Settings;
use crate::{emit, engine, notices};

/// How the symbols of all kernels start.
pub const PREFIX: &str = "__kiln";

pub struct Candidate {
    pub function: Function,
    pub name: String,
    pub survey: Survey,
    pub processor: Processor,
}

impl Candidate {
    fn is_small(&self) -> bool {
        self.survey.regions.iter().all(Region::is_small)
    }
}

/// Says whether the module has changed.
pub fn run(module: &Module, analyses: Analyses, optimizes: bool) -> Result<bool, String> {
    let Some(settings) = Settings::read(module)? else { return Ok(false) };
    let before: HashSet<Function> = module.get_functions().collect();
    // The plugin is loaded twice, or compiles its own output.
    if before.iter().any(|function| function.name().starts_with(PREFIX)) {
        return Ok(false);
    }
    let Census { source, candidates, misses } = Census::take(module, analyses, &settings, optimizes);

    // Overloads share their regions' numbers, so they stay together.
    let large: HashSet<&str> = candidates.iter().filter(|it| !it.is_small()).map(|it| &*it.name).collect();
    let (wanted, small): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| {
        settings.mlir_file.is_some()
            || settings.has_script_for(&candidate.name)
            || large.contains(&*candidate.name)
    });
    for candidate in small {
        for region in &candidate.survey.regions {
            remark(candidate.function, region.location, Err(TOO_SMALL));
        }
    }

    let kernels = match &settings.mlir_file {
        Some(path) => {
            emit::mlir(module, path, &mlir(&wanted), unit(source.clone(), &wanted), &misses, optimizes)
                .map(|()| None)
        }
        None => optimize(module, &source, &wanted, &settings),
    };
    let written = match &kernels {
        Ok(Some(kernels)) => emit::scripts(module, &source, &wanted, kernels, &settings),
        Ok(None) => Ok(()),
        Err(why) => Err(why.clone()),
    };
    let kernels = kernels.ok().flatten().unwrap_or_default();
    // A region may refer to another candidate, so none is replaced before all are spliced.
    let changed = candidates.iter().filter(|candidate| conclude(analyses, candidate, &kernels)).collect_vec();
    changed.iter().for_each(|candidate| analyses.replace(candidate.function, candidate.survey.copy));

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

pub fn remark(function: Function, location: Option<Location>, outcome: Result<&str, &str>) {
    let Some(entry) = function.get_basic_block_iter().next().filter(|_| function.module().wants_remarks())
    else {
        return;
    };
    let message = outcome
        .map_or_else(|why| format!("loop left alone: {why}"), |directives| format!("applied {directives}"));
    entry.remark(location, outcome.is_ok(), &message);
}

fn mlir(candidates: &[&Candidate]) -> String {
    candidates.iter().flat_map(|candidate| &candidate.survey.regions).map(Region::mlir).collect()
}

fn unit(source: Source, candidates: &[&Candidate]) -> Unit {
    let regions = candidates.iter().flat_map(|candidate| {
        let raised = Raised { processor: candidate.processor.clone(), is_small: candidate.is_small() };
        candidate.survey.regions.iter().map(move |region| (region.symbol().to_owned(), raised.clone()))
    });
    Unit { source, regions: regions.collect() }
}

/// Links the kernels into the module, and says what became of each. `None` after an error, which has been reported.
fn optimize(
    module: &Module,
    source: &Source,
    wanted: &[&Candidate],
    settings: &Settings,
) -> Result<Option<HashMap<String, Kernel>>, String> {
    let (mut kernels, mut said) = (HashMap::new(), HashSet::new());
    let is_unnamed = settings.script.iter().flat_map(|it| &it.scripts).any(|it| it.header.is_none());
    for processor in wanted.iter().map(|candidate| &candidate.processor).unique() {
        let group =
            wanted.iter().copied().filter(|candidate| candidate.processor == *processor).collect_vec();
        let surveyed = group.iter().map(|candidate| candidate.name.clone()).collect();
        let source = Source { path: source.path.clone(), surveyed, ..Source::default() };
        // What decides where a script goes does not depend on the processors.
        let counted = wanted.iter().copied().filter(|it| is_unnamed || source.surveyed.contains(&it.name));
        let request = Request {
            mlir: mlir(&counted.collect_vec()),
            unit: unit(source, &group),
            processor: processor.clone(),
            script: settings
                .script
                .as_ref()
                .map(|it| Script { file: it.name.clone(), text: it.text.clone() }),
            machine: settings.machine.clone(),
            strategy: settings.strategy.clone(),
            thresholds: settings.thresholds,
            records: settings.records,
            line_tables: module.get_flag("Dwarf Version").is_some(),
        };
        let (response, code) = engine::ask(&request, module)?;
        for notice in response.notices.iter().filter(|&it| said.insert(it.clone())) {
            let file = settings.script.as_ref().expect("a notice is about the script");
            notices::warn_in(file, notice.offset.unwrap_or_default(), &notice.text);
        }
        for message in response.messages.iter().filter(|&it| said.insert(it.clone())) {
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
    Ok(said.iter().all(|message| !message.is_error).then_some(kernels))
}
