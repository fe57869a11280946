//! One script file may serve a whole build. This tells which of its blocks concern one source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Header, Script};

/// How many functions a warning lists.
const LISTED: usize = 5;

/// A translation unit, with the names of its functions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// Absolute.
    pub path: String,
    pub defined: BTreeSet<String>,
    /// Those that another source of the build may define too.
    pub shared: BTreeSet<String>,
    /// Those that have been searched for regions.
    pub surveyed: BTreeSet<String>,
    /// Those whose nests have not, each with the reason.
    pub skipped: BTreeMap<String, String>,
    /// Pairs of a helper and a function with a region, into whose loops it has been inlined.
    pub inlined: BTreeSet<(String, String)>,
}

/// What a block says of the source that it is for, from the strongest claim to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Here,
    Unsaid,
    /// The comment on its header names another source, which may only have been renamed.
    PerhapsElsewhere,
    Elsewhere,
}

impl Source {
    /// Whether a block of `all` says that it is for another source.
    pub fn disowns(&self, header: &Header, all: &[Script]) -> bool {
        self.origin(header, all) > Origin::Unsaid
    }

    /// The path from an absolute folder, which stays the same when the whole project moves.
    pub fn seen_from(&self, folder: &Path) -> String {
        pathdiff::diff_paths(&self.path, folder).map_or(self.path.clone(), |it| it.display().to_string())
    }

    /// A warning for each block that is meant for this source, and whose function has not been surveyed.
    pub fn passed_over(&self, scripts: &[Script]) -> Vec<Diagnostic> {
        let warning = |script: &Script| {
            let first = script.directives.first()?;
            let Some(header) = &script.header else {
                let why = self.skipped.values().next().filter(|_| self.surveyed.is_empty())?;
                return Some(Diagnostic::not_applied(first.span, why));
            };
            let function = Some(&header.function).filter(|it| !self.surveyed.contains(*it))?;
            let warning = |why: &str| Some(Diagnostic::not_applied(header.span, why));
            match (self.skipped.get(function), self.origin(header, scripts)) {
                (_, Origin::PerhapsElsewhere | Origin::Elsewhere) => None,
                (Some(why), _) => warning(why),
                _ if self.defined.contains(function) => warning(&format!("`{function}` has no loop nest")),
                (_, Origin::Here) if header.source.is_some() => {
                    warning(&format!("its source has no function `{function}`"))
                        .map(|it| it.or_meant(function, &self.defined))
                }
                _ => None,
            }
        };
        scripts.iter().filter_map(warning).chain(self.bypassed(scripts)).collect()
    }

    /// A helper's script does not reach the copy of its loops in a caller that is left to the scheduler.
    fn bypassed(&self, scripts: &[Script]) -> impl Iterator<Item = Diagnostic> {
        let blocks = move |function: &str| {
            let blocks =
                scripts.iter().filter_map(|it| Some((it.header.as_ref()?, it.directives.is_empty())));
            blocks.filter(|it| it.0.function == function && !self.disowns(it.0, scripts)).collect_vec()
        };
        self.inlined.iter().filter_map(move |(helper, caller)| {
            let (header, _) =
                blocks(helper).into_iter().find(|it| !it.1).filter(|_| blocks(caller).is_empty())?;
            let message =
                format!("this script is not applied in `{caller}`, whose loops have `{helper}` inlined");
            let advice = format!("with `scop @\"{caller}\" 0 {{}}`, it keeps its loops and its calls");
            Some(Diagnostic::warning(header.span, message).with_help(advice))
        })
    }

    pub(crate) fn origin(&self, header: &Header, all: &[Script]) -> Origin {
        if let Some(source) = &header.source {
            let Some(fit) = self.fit(source) else { return Origin::Elsewhere };
            // `a/util.c` ends in `util.c` too.
            let namesakes = all.iter().flat_map(|it| &it.header).filter(|it| it.function == header.function);
            let best = namesakes.filter_map(|it| self.fit(it.source.as_ref()?)).max();
            return if best <= Some(fit) { Origin::Here } else { Origin::Elsewhere };
        }
        match header.file().map(Path::new) {
            Some(file) if file.file_name() == Path::new(&self.path).file_name() => Origin::Here,
            Some(file) if !is_header(file) => Origin::PerhapsElsewhere,
            _ => Origin::Unsaid,
        }
    }

    /// How many names `source` has, if the path ends in them. The folder that it starts from may have moved.
    fn fit(&self, source: &str) -> Option<usize> {
        let names = Path::new(source).components().filter(|it| matches!(it, Component::Normal(_)));
        Path::new(&self.path).ends_with(names.clone().collect::<PathBuf>()).then(|| names.count())
    }
}

pub(crate) fn is_header(file: &Path) -> bool {
    let is_source = |extension: &str| ["c", "cc", "cp", "cpp", "cxx", "c++"].contains(&extension);
    !file.extension().is_some_and(|it| is_source(&it.to_string_lossy().to_lowercase()))
}

/// For a command that sees all the sources: the blocks whose function none of them defines. Each warning comes with
/// whether its blocks may have been meant for them. Those that name their source are left to [`Source::passed_over`].
pub fn undefined_functions(scripts: &[Script], sources: &[&Source]) -> Vec<(Diagnostic, bool)> {
    let headers = scripts.iter().flat_map(|script| &script.header).collect_vec();
    let defined: BTreeSet<_> = sources.iter().flat_map(|source| &source.defined).collect();
    let unscripted = &defined - &headers.iter().map(|header| &header.function).collect();
    let (mut warnings, mut others, mut is_doubtful) = (Vec::new(), Vec::new(), false);
    for header in headers.iter().filter(|header| !defined.contains(&header.function)) {
        let origin = sources.iter().map(|it| it.origin(header, scripts)).min().unwrap_or(Origin::Unsaid);
        let why = format!("there is no function `{}`", header.function);
        let warning = Diagnostic::not_applied(header.span, why).or_meant(&header.function, &unscripted);
        match origin {
            Origin::Here if header.source.is_some() => {}
            Origin::Here => warnings.push((warning, true)),
            Origin::Unsaid if !warning.notes.is_empty() => warnings.push((warning, true)),
            _ => {
                is_doubtful |= origin == Origin::Unsaid;
                others.push(*header);
            }
        }
    }
    if let Some(first) = others.first() {
        let names = others.iter().map(|it| format!("`{}`", it.function)).unique().collect_vec();
        let more = names.len().checked_sub(LISTED).filter(|&it| it > 0).map(|it| format!(" and {it} more"));
        let listed = names.iter().take(LISTED).join(", ") + &more.unwrap_or_default();
        let message = format!("the scripts for {listed} are not applied: no such function is defined here");
        let lacks_script = sources.iter().flat_map(|it| &it.surveyed).any(|name| unscripted.contains(&name));
        warnings.push((Diagnostic::warning(first.span, message), is_doubtful && lacks_script));
    }
    warnings
}
