//! Finds each region's script: by its header, its fingerprint and its source.
//!
//! Blocks take their turn by how surely they are for this source. Within a turn, fingerprints come before numbers. A
//! block that may be for this source and goes anywhere but where it says, or nowhere, is reported.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use kiln_scop::{Reach, Scop};

use crate::source::{Origin, is_header};
use crate::{Diagnostic, Header, Script, Source, regions};

/// A region, as scripts know it.
#[derive(Clone)]
pub struct Place {
    pub header: Header,
    fingerprint: String,
    is_irregular: bool,
}

impl Place {
    pub fn new(header: Header, scop: &Scop) -> Place {
        Place { header, fingerprint: regions::fingerprint(scop), is_irregular: false }
    }

    pub fn with_reach(self, reach: Reach) -> Place {
        Place { is_irregular: reach == Reach::Irregular, ..self }
    }

    /// Whether the script was emitted for loops like these.
    fn is_in(&self, script: &Script) -> bool {
        script.fingerprint.as_ref() == Some(&self.fingerprint)
    }
}

#[derive(Debug, PartialEq)]
pub struct Assignment<'a> {
    /// One for each region.
    pub scripts: Vec<Option<&'a Script>>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    script: &'a Script,
    header: &'a Header,
    origin: Origin,
}

/// With a `source`, the scripts may serve a whole build, and only those for its surveyed functions count. A script
/// without a header fits only where there is one region, or one affine region.
pub fn assign<'a>(scripts: &'a [Script], places: &[Place], source: Option<&Source>) -> Assignment<'a> {
    let mut result =
        Assignment { scripts: vec![None; places.len()], errors: Vec::new(), warnings: Vec::new() };
    let mut functions: BTreeMap<&str, Vec<Block>> = BTreeMap::new();
    let only = places.iter().positions(|it| !it.is_irregular || places.len() == 1).exactly_one().ok();
    for script in scripts {
        match (&script.header, script.directives.first()) {
            (Some(header), _) if source.is_some_and(|it| !it.surveyed.contains(&header.function)) => {}
            (Some(header), _) => {
                let origin = source.map_or(Origin::Unsaid, |it| it.origin(header, scripts));
                functions.entry(&header.function).or_default().push(Block { script, header, origin });
            }
            _ if let Some(only) = only => result.scripts[only] = Some(script),
            (None, Some(first)) => {
                let message = format!(
                    "a script without a `scop` header needs exactly one region, not {}",
                    places.len()
                );
                result.errors.push(Diagnostic::error(first.span, message).with_note(listing(places)));
            }
            (None, None) => {}
        }
    }
    let regions = (0..places.len()).into_group_map_by(|&index| places[index].header.function.as_str());
    for (function, blocks) in functions {
        result.function(&blocks, places, regions.get(function).map_or(&[], Vec::as_slice));
    }
    result.errors.sort_by_key(|it| it.span.start);
    result.warnings.sort_by_key(|it| it.span.start);
    result
}

impl<'a> Assignment<'a> {
    /// `own` are the regions of the function that `blocks` name.
    fn function(&mut self, blocks: &[Block<'a>], places: &[Place], own: &[usize]) {
        let by_number =
            |header: &Header| own.iter().copied().find(|&it| places[it].header.index == header.index);
        let mut left = Vec::new();
        for origin in blocks.iter().map(|block| block.origin).sorted().dedup() {
            let turn = blocks.iter().copied().filter(|block| block.origin == origin).collect_vec();
            let mut taken = BTreeMap::new();
            let found = turn.iter().map(|&block| (block, by_fingerprint(block, &turn, places, own)));
            for (block, twin) in found.sorted_by_key(|(_, twin)| twin.is_none()) {
                let numbered = by_number(block.header).filter(|_| origin != Origin::Elsewhere);
                match twin.or(numbered) {
                    Some(region) if self.scripts[region].is_none() => {
                        self.scripts[region] = Some(block.script);
                        taken.insert(region, twin.is_some());
                        self.warnings.extend(surprise(block, &places[region]));
                    }
                    // An inline function is emitted once for each source that uses it.
                    Some(region)
                        if self.scripts[region].is_some_and(|it| it.words() == block.script.words()) => {}
                    Some(region)
                        if origin <= Origin::Unsaid && taken.get(&region) == Some(&twin.is_some()) =>
                    {
                        self.errors.push(Diagnostic::second_script(block.header, block.header.span));
                    }
                    _ => left.push(block),
                }
            }
        }
        let is_complete = own.iter().all(|&region| self.scripts[region].is_some());
        let is_shared = !blocks.iter().map(|block| block.header.index).all_unique();
        for Block { script, header, origin } in left {
            let is_missing = by_number(header).is_none();
            let why = match &header.source {
                Some(source) if origin == Origin::Elsewhere => format!("it is for other loops, in {source}"),
                _ if is_missing => format!("there is no region `{header}`"),
                _ => format!("another one fits `{header}`"),
            };
            if is_missing && origin <= Origin::Unsaid && (!is_shared || header.source.is_some()) {
                let error = Diagnostic::error(header.span, why).with_note(listing(places));
                let others = places.iter().map(|it| &it.header.function).filter(|_| own.is_empty());
                self.errors.push(error.or_meant(&header.function, others));
            } else if !script.directives.is_empty() && (origin <= Origin::Unsaid || !is_complete) {
                self.warnings.push(Diagnostic::not_applied(header.span, why));
            }
        }
    }
}

/// Regions keep their order when their numbers shift, so blocks and regions of one fingerprint pair off if they can.
fn by_fingerprint(block: Block, turn: &[Block], places: &[Place], own: &[usize]) -> Option<usize> {
    let twins = own.iter().copied().filter(|&region| places[region].is_in(block.script)).collect_vec();
    let alike = turn.iter().filter(|it| it.script.fingerprint == block.script.fingerprint);
    let numbers = alike.map(|it| it.header.index).sorted().dedup().collect_vec();
    match numbers.len() == twins.len() {
        true => Some(twins[numbers.binary_search(&block.header.index).ok()?]),
        false => twins.into_iter().find(|&region| places[region].header.index == block.header.index),
    }
}

fn surprise(Block { script, header, origin }: Block, place: &Place) -> Option<Diagnostic> {
    let is_included = header.file().is_some_and(|file| is_header(Path::new(file)));
    let (what, advice) = match &header.source {
        _ if script.directives.is_empty() => return None,
        Some(source) if origin == Origin::Elsewhere && !is_included => {
            (format!("is for {source}, and is applied to the same loops here"), "set its `source file`")
        }
        _ if header.index != place.header.index => {
            (format!("is applied to `{}`, which has its fingerprint", place.header), "set its number")
        }
        _ => return None,
    };
    let warning = Diagnostic::warning(header.span, format!("this script {what}"));
    Some(warning.with_help(format!("if that is right, {advice}")))
}

fn listing(places: &[Place]) -> String {
    match places {
        [] => "there are no regions".to_owned(),
        _ => format!("the regions are {}", places.iter().map(|it| format!("`{}`", it.header)).format(", ")),
    }
}
