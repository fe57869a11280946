//! What `kiln profile` has measured of each region: from its JSON, or from the notes in the script that it writes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_clay::Script;
use serde::Deserialize;

use crate::{ShownRegion, Subject};

const NOTE: &str = "profile: ";

/// The file of `kiln profile --json`.
pub struct Profile {
    pub(crate) path: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Report {
    nests: Vec<Nest>,
}

#[derive(Deserialize)]
pub(crate) struct Nest {
    file: PathBuf,
    line: usize,
    function: String,
    pub share: f64,
    sizes: Vec<Size>,
    obstacle: Option<String>,
}

#[derive(Deserialize)]
struct Size {
    name: String,
    value: i64,
}

impl Profile {
    pub fn open(path: &Path) -> Result<Profile> {
        let profile = Profile { path: path.to_owned() };
        profile.read().map(|_| profile)
    }

    pub(crate) fn read(&self) -> Result<Report> {
        let name = self.path.display();
        let text =
            fs::read_to_string(&self.path).with_context(|| format!("cannot read the profile {name}"))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{name} is not what `kiln profile --json` prints"))
    }
}

impl Report {
    /// By its line, or by its place in its function once an edit has moved the lines.
    pub fn nest_of(&self, subject: &Subject, region: &ShownRegion) -> Option<&Nest> {
        let file = Path::new(region.included.as_ref().map_or(&subject.name, |it| &it.name)).file_name();
        let function = &region.header.function;
        let nests = self.nests.iter().filter(|it| it.function == *function && it.file.file_name() == file);
        let nests = nests.sorted_by_key(|it| it.line).collect_vec();
        let lines = subject.regions.iter().filter(|it| it.header.function == *function).map(|it| it.line);
        let lines = lines.sorted().collect_vec();
        let at = |line: Option<usize>| nests.iter().copied().find(|it| Some(it.line) == line);
        let transformed = nests.iter().copied().filter(|it| it.obstacle.is_none()).collect_vec();
        let has_moved = lines.iter().any(|&line| at(line).is_none());
        match [&nests, &transformed].into_iter().find(|it| has_moved && it.len() == lines.len()) {
            Some(in_order) => Some(in_order[lines.iter().position(|&it| it == region.line)?]),
            None => at(region.line),
        }
    }
}

impl Nest {
    /// Those that took the most time, if the run has seen them all.
    pub fn sizes(&self, region: &ShownRegion) -> Option<Vec<i64>> {
        let value = |name: &String| Some(self.sizes.iter().find(|it| it.name == *name)?.value);
        region.scop.parameters.iter().map(value).collect()
    }
}

/// The line `# profile: 12.5% of the run, ...` of a block.
pub fn note(script: &Script) -> Option<&String> {
    script.notes.iter().find(|it| it.starts_with(NOTE))
}

pub fn noted_share(script: &Script) -> Option<f64> {
    let percent: f64 = note(script)?[NOTE.len()..].split_once('%')?.0.parse().ok()?;
    Some(percent / 100.0)
}
