//! The script file. Only the blocks of tuned regions change in it, and what else is saved to it meanwhile stays.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kiln_clay::{Diagnostic, Header, Place, Script, Source};
use kiln_driver::Plan;

use crate::files;
use crate::job::Job;
use crate::reported::{self, Reported};

pub struct Output {
    path: PathBuf,
    folder: PathBuf,
    /// As it was at the start.
    found: String,
    places: Vec<Place>,
    source: Option<Source>,
}

impl Output {
    pub fn open(path: &Path, job: &Job, plan: &Plan) -> Result<Output> {
        let folder = std::path::absolute(path)?.parent().and_then(|it| it.canonicalize().ok());
        let folder =
            folder.with_context(|| format!("cannot write {}: there is no such folder", path.display()))?;
        let places = plan.regions.iter().filter_map(|it| {
            Some(Place::new(it.script.header.clone()?, &it.region.scop).with_reach(it.region.nest.reach))
        });
        let source = job.unit.as_ref().map(|unit| unit.source.clone());
        let mut output =
            Output { path: path.to_owned(), folder, found: String::new(), places: places.collect(), source };
        output.found = output.text()?;
        let scripts = output.parse(&output.found)?;
        let assigned = kiln_clay::assign(&scripts, &output.places, output.source.as_ref());
        let passed_over = output.source.iter().flat_map(|source| source.passed_over(&scripts));
        // They are no obstacle to tuning the regions that are there.
        let mistakes = assigned.errors.into_iter().map(|it| Diagnostic { is_warning: true, ..it });
        output.report(&output.found, mistakes.chain(assigned.warnings).chain(passed_over));
        Ok(output)
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// As it is now.
    pub fn text(&self) -> Result<String> {
        let bytes = if self.path.is_file() { files::read(&self.path)? } else { Vec::new() };
        String::from_utf8(bytes).with_context(|| format!("{} is not UTF-8", self.name()))
    }

    pub fn script_for(&self, header: &Header) -> Result<Option<Script>> {
        self.find(&self.found, header)
    }

    /// Writes the file with this script. One that `was_stored` gets back the very text that it had.
    pub fn keep(&mut self, script: &Script, was_stored: bool) -> Result<()> {
        let header = script.header.clone().expect("a build has a header");
        let stored = self.script_for(&header)?.filter(|_| was_stored);
        let text = self.text()?;
        let old = self.find(&text, &header)?;
        let shared = self.source.as_ref().filter(|source| source.shared.contains(&header.function));
        let header = Some(Header { source: shared.map(|source| source.seen_from(&self.folder)), ..header });
        let block = match stored.and_then(|it| kiln_clay::edit::block(&self.found, &it)) {
            Some(range) => self.found[range].to_owned(),
            None => Script { header, ..script.clone() }.to_string(),
        };
        let new = kiln_clay::edit::replace(&text, old.as_ref(), &block);
        if new == text { Ok(()) } else { files::write(Some(&self.path), &new) }
    }

    /// The region's own block. That of another source's function of the same name is not to be replaced.
    fn find(&self, text: &str, header: &Header) -> Result<Option<Script>> {
        let scripts = self.parse(text)?;
        let is_it = |it: &Place| (&it.header.function, it.header.index) == (&header.function, header.index);
        let place = self.places.iter().position(is_it).expect("the region is among those of the plan");
        let is_own = |own: &Header| self.source.as_ref().is_none_or(|source| !source.disowns(own, &scripts));
        let assigned = kiln_clay::assign(&scripts, &self.places, self.source.as_ref()).scripts[place];
        Ok(assigned.filter(|script| script.header.as_ref().is_some_and(is_own)).cloned())
    }

    fn parse(&self, text: &str) -> Result<Vec<Script>> {
        let scripts = match kiln_clay::parse(text) {
            Ok(scripts) => scripts,
            Err(errors) => {
                self.report(text, errors);
                bail!(Reported)
            }
        };
        ensure!(
            scripts.iter().all(|it| it.header.is_some() || it.directives.is_empty()),
            "{} has directives outside a `scop` block; put them in one, or name another file",
            self.name()
        );
        Ok(scripts)
    }

    fn report(&self, text: &str, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|it| reported::in_script(&it, &self.name(), text));
    }
}
