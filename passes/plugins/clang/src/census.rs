//! Goes through the functions of a module: which are surveyed, and why the others are not.

use std::path::Path;
use std::sync::Arc;

use inkwell::module::Linkage;
use itertools::Itertools;
use kiln_clay::Source;
use kiln_driver::{Circumstances, TOO_SMALL};
use kiln_llvm::ir::*;
use kiln_llvm::raise::{self, Miss, Raised, Survey};
use kiln_protocol::Kernel;
use kiln_scop::Region;
use kiln_target::Processor;

use crate::notices;
use crate::processor::processor;
use crate::remarks::remark;
use crate::settings::Settings;

/// How the symbols of all kernels start, until they are named after their functions.
pub const PREFIX: &str = "__kiln";

/// As in `f.kiln0`, the kernel of the first region of `f`.
pub const MARK: &str = ".kiln";

/// A function whose loops have been looked at.
pub struct Surveyed {
    pub function: Function,
    pub name: String,
    pub survey: Survey,
    processor: Processor,
}

impl Surveyed {
    fn of(analyses: Analyses, function: Function, number: usize, settings: &Settings) -> Surveyed {
        let processor = processor(function, settings.threads);
        let options = raise::Options {
            prefix: format!("{PREFIX}{number}_"),
            thresholds: settings.thresholds,
            threads: processor.threads,
            traces_fallbacks: settings.traces_fallbacks,
        };
        Surveyed {
            function,
            name: function.value().source_name(),
            survey: raise::survey(analyses, function, &options),
            processor,
        }
    }

    /// What one of its kernels, or a function that was made for one, has behind this function's name.
    pub fn suffix(&self, symbol: &str) -> Option<String> {
        Some(format!("{MARK}{}", self.survey.without_prefix(symbol)?))
    }

    pub fn is_small(&self) -> bool {
        self.survey.regions.iter().all(|(_, raised)| raised.is_small())
    }
}

/// One for each region, in the order in which scripts number them.
pub fn kernels<'a>(functions: &[&'a Surveyed]) -> Vec<(&'a Surveyed, Kernel, Circumstances)> {
    let regions = functions.iter().flat_map(|&owner| owner.survey.regions.iter().map(move |it| (owner, it)));
    let regions = regions.sorted_by_key(|(_, (_, raised))| raised.rank).collect_vec();
    let kernel = |&(owner, (region, raised)): &(&'a Surveyed, &(Arc<Region>, Raised))| {
        let gives_way_to =
            |other: &Raised| raised.holds(other) || !other.is_irregular() && other.holds(raised);
        let circumstances = Circumstances {
            processor: Some(owner.processor.clone()),
            is_freestanding: !owner.function.is_hosted(),
            exemption: owner.is_small().then_some(TOO_SMALL).or(raised.exemption).map(String::from),
            objection: raised.objection.clone(),
            holds: regions.iter().positions(|(_, it)| raised.is_irregular() && gives_way_to(&it.1)).collect(),
        };
        let (symbol, function) = (raised.symbol.clone(), owner.name.clone());
        (owner, Kernel { symbol, function, region: region.clone() }, circumstances)
    };
    regions.iter().map(kernel).collect()
}

pub struct Census {
    pub source: Source,
    pub surveyed: Vec<Surveyed>,
    pub misses: Vec<Miss>,
}

impl Census {
    /// Warns of the scripts that it has to pass over.
    pub fn take(module: &Module, analyses: Analyses, settings: &Settings, optimizes: bool) -> Census {
        let source = Source { path: settings.source.display().to_string(), ..Source::default() };
        let mut census = Census { source, surveyed: Vec::new(), misses: Vec::new() };
        let (functions, needs_names) =
            (module.get_functions().collect_vec(), settings.script.is_some() || settings.mlir_file.is_some());
        let defined = functions.iter().filter(|function| needs_names && !function.is_defined_elsewhere());
        census.source.defined = defined.map(|function| function.value().source_name()).collect();

        let mut unread = Vec::from_iter((!settings.comments_are_read).then(|| module.source_file()));
        for (number, &function) in functions.iter().enumerate().filter(|_| optimizes || needs_names) {
            let Some(nest) = raise::first_nest(analyses, function) else {
                if optimizes {
                    census.survey_single_loops(analyses, function, number, settings);
                }
                continue;
            };
            let is_header =
                |file: &String| Path::new(file).file_name() != Path::new(&census.source.path).file_name();
            unread.extend(nest.location().map(Location::file).filter(is_header));
            let name = function.value().source_name();
            let why = match raise::exemption(function) {
                _ if !optimizes => "the compiler does not optimize, as with `-O0`",
                _ if !settings.includes(&name) => "the function is not among `--functions`",
                _ if settings.skips(&name) => "it has no script, and the build has `--scripted-only`",
                Some(why) => {
                    remark(function, nest.location(), Err(why));
                    why
                }
                None => {
                    census.add(Surveyed::of(analyses, function, number, settings), settings);
                    continue;
                }
            };
            census.misses.push(Miss { nest, location: nest.location(), reason: why.to_owned() });
            census.source.skipped.insert(name, why.to_owned());
        }
        unread.iter().unique().for_each(|file| notices::unread_comments(file));
        if let Some(file) = &settings.script {
            let warnings = census.source.passed_over(&file.scripts);
            warnings.iter().for_each(|it| notices::warn_in(file, it.span.start, &it.to_string()));
        }
        census
    }

    /// Nothing is said of a function without a nest, unless it turns out to have a region.
    fn survey_single_loops(
        &mut self,
        analyses: Analyses,
        function: Function,
        number: usize,
        settings: &Settings,
    ) {
        let is_allowed = || {
            let name = function.value().source_name();
            raise::exemption(function).is_none() && settings.includes(&name) && !settings.skips(&name)
        };
        if raise::first_heavy_loop(analyses, function).is_some() && is_allowed() {
            match Surveyed::of(analyses, function, number, settings) {
                surveyed if surveyed.survey.regions.is_empty() => analyses.erase(surveyed.survey.copy),
                surveyed => self.add(surveyed, settings),
            }
        }
    }

    fn add(&mut self, surveyed: Surveyed, settings: &Settings) {
        let Surveyed { function, ref name, ref survey, .. } = surveyed;
        survey.misses.iter().for_each(|miss| remark(function, miss.location, Err(&miss.reason)));
        self.misses.extend(survey.misses.iter().cloned());
        if !survey.regions.is_empty() && (settings.script.is_some() || settings.mlir_file.is_some()) {
            let helpers = inlined(function, survey.copy).into_iter().map(|it| it.value().source_name());
            self.source.inlined.extend(helpers.map(|helper| (helper, name.clone())));
        }
        // Other sources may define it too, and a build may have many programs.
        self.source
            .shared
            .extend((function.get_linkage() != Linkage::External || name == "main").then(|| name.clone()));
        self.source.surveyed.insert(name.clone());
        self.surveyed.push(surveyed);
    }
}

/// The functions that `copy` calls less often than `original` and the others among them do.
fn inlined(original: Function, copy: Function) -> Vec<Function> {
    let calls = |function: Function| function.instructions().filter_map(|it| it.callee()).collect_vec();
    let (mut kept, mut pending, mut found) = (calls(copy), calls(original), Vec::new());
    while let Some(callee) = pending.pop() {
        if let Some(place) = kept.iter().position(|&it| it == callee) {
            kept.swap_remove(place);
        } else if !found.contains(&callee) {
            found.push(callee);
            pending.extend(calls(callee));
        }
    }
    found
}
