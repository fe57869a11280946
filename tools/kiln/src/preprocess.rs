//! `kiln cc -E`. Caches and distributed builds go by its output alone, so that has to hold the scripts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use kiln_protocol::preprocessed::Enclosure;
use kiln_protocol::source_path;

use crate::{Compilation, Language, hand_over};

impl Compilation {
    /// Whether the output is a source that can be compiled, with line markers.
    pub fn preprocesses(&self) -> bool {
        self.language != Language::Fortran
            && self.has("-E")
            && !["-P", "-M", "-MM", "-dM"].into_iter().any(|it| self.has(it))
    }

    /// Runs clang in place of this process, unless something has to follow its output.
    pub fn run(&self) -> Result<ExitCode> {
        let mut markers = Vec::new();
        if self.preprocesses() {
            markers.extend(self.markers_for_ccache()?);
            markers.extend(self.enclosure()?.iter().flat_map(|it| it.line().into_bytes()));
        }
        if markers.is_empty() {
            return Err(hand_over(&mut self.command()?));
        }
        if !self.command()?.status().context("cannot start clang")?.success() {
            return Ok(ExitCode::FAILURE);
        }
        match self.value_of("-o").filter(|path| path.as_os_str() != "-") {
            Some(path) => File::options().append(true).open(path)?.write_all(&markers)?,
            None => io::stdout().write_all(&markers)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn enclosure(&self) -> Result<Option<Enclosure>> {
        let [source] = &self.sources()[..] else { return Ok(None) };
        let comments = self.get("comments").map(|it| serde_json::from_slice(it.as_encoded_bytes()));
        let mut comments: BTreeMap<String, String> = comments.transpose()?.unwrap_or_default();
        let (name, text) = match (comments.pop_first(), self.get("script")) {
            (Some(found), _) => found,
            (None, Some(name)) => {
                let file = kiln_driver::ScriptFile::read(name.as_ref()).map_err(anyhow::Error::msg)?;
                (file.name, kiln_clay::with_line_feeds(&file.text))
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Enclosure { source: source_path(source).display().to_string(), name, text }))
    }

    /// The source, if it is the only one and has its scripts inside.
    pub(crate) fn source_with_enclosure(&self) -> Option<PathBuf> {
        let [source] = <[PathBuf; 1]>::try_from(self.sources()).ok()?;
        let is_preprocessed = source.extension().is_some_and(|it| it == "i" || it == "ii");
        (is_preprocessed && Enclosure::find(&fs::read(&source).ok()?).is_some()).then_some(source)
    }
}
