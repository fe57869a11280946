//! The script file. Only the blocks of tuned regions change in it.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail, ensure};
use kiln_clay::{Header, Script};
use kiln_mlir::road::ScriptFile;

use crate::files;
use crate::reported::Reported;

pub struct Output {
    path: PathBuf,
    /// As it was at the start.
    found: String,
    text: String,
}

impl Output {
    pub fn open(path: &Path) -> Result<Output> {
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        ensure!(folder.is_dir(), "cannot write {}: there is no such folder", path.display());
        let text =
            if path.exists() { ScriptFile::read(path).map_err(Error::msg)?.text } else { String::new() };
        let output = Output { path: path.to_owned(), found: text.clone(), text };
        match kiln_clay::parse(&output.text) {
            Ok(scripts) if scripts.iter().any(|it| it.header.is_none() && !it.directives.is_empty()) => {
                bail!(
                    "{} has directives outside a `scop` block; put them in one, or name another file",
                    output.name()
                )
            }
            Ok(_) => Ok(output),
            Err(errors) => {
                errors.iter().for_each(|error| eprint!("{}", error.render(&output.name(), &output.text)));
                bail!(Reported)
            }
        }
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn script_for(&self, header: &Header) -> Option<Script> {
        find(&self.text, header)
    }

    /// Writes the file with this script. One that `was_stored` gets back the very text that it had.
    pub fn keep(&mut self, script: &Script, was_stored: bool) -> Result<()> {
        let header = script.header.as_ref().expect("a build has a header");
        let stored = find(&self.found, header).filter(|_| was_stored);
        let block = stored.and_then(|it| kiln_clay::edit::block(&self.found, &it));
        let block = block.map_or_else(|| script.to_string(), |range| self.found[range].to_owned());
        let text = kiln_clay::edit::replace(&self.text, self.script_for(header).as_ref(), &block);
        if text != self.text {
            files::write(Some(&self.path), &text)?;
            self.text = text;
        }
        Ok(())
    }
}

fn find(text: &str, header: &Header) -> Option<Script> {
    let is_it = |own: &Header| (&own.function, own.index) == (&header.function, header.index);
    kiln_clay::parse(text).ok()?.into_iter().find(|script| script.header.as_ref().is_some_and(is_it))
}
