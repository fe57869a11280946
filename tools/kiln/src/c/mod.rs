//! C and C++. `raised` gets a source's loops from the clang plugin, and `comments` ties its Clay comments to them.

mod comments;
mod raised;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Error, Result, ensure};
use itertools::Itertools;
use kiln_command::Compilation;
use kiln_ir::OwnedContext;
use kiln_mlir::road::ScriptFile;
pub use raised::Raised;

use crate::reported::Reported;

/// Tells the plugin of the scripts in the sources' comments.
pub fn with_comments(mut compilation: Compilation) -> Result<Compilation> {
    let mut scripts = BTreeMap::new();
    for source in compilation.commented_sources() {
        let context = OwnedContext::new(kiln_mlir::register);
        let Some(raised) = Raised::of(&compilation, source, *context)? else { continue };
        if let Some(text) = from_comments(&compilation, source, &raised)? {
            scripts.insert(raised.unit, text);
        }
    }
    if !scripts.is_empty() {
        compilation.set("comments", serde_json::to_string(&scripts)?);
    }
    Ok(compilation)
}

/// The scripts that the plugin would use for a source.
pub fn scripts(compilation: &Compilation, source: usize, raised: &Raised) -> Result<Option<ScriptFile>> {
    if let Some(text) = from_comments(compilation, source, raised)? {
        let mut file = ScriptFile::read(compilation.arguments[source].as_ref()).map_err(Error::msg)?;
        file.text = text;
        return Ok(Some(file));
    }
    Ok(script_file(compilation)?.map(|mut file| {
        file.text = without_other_units(&file.text, raised);
        file
    }))
}

/// Runs clang, which speaks for itself.
pub fn compile(clang: &mut Command) -> Result<()> {
    let status = clang.status().with_context(|| format!("cannot start {}", clang.get_program().display()))?;
    ensure!(status.success(), Reported);
    Ok(())
}

fn script_file(compilation: &Compilation) -> Result<Option<ScriptFile>> {
    compilation.get("script").map(|path| ScriptFile::read(path.as_ref())).transpose().map_err(Error::msg)
}

/// A script file that has anything for the source comes before its comments.
fn from_comments(compilation: &Compilation, source: usize, raised: &Raised) -> Result<Option<String>> {
    let in_file = script_file(compilation)?.and_then(|file| kiln_clay::parse(&file.text).ok());
    let is_for_here = |script: &kiln_clay::Script| match &script.header {
        Some(header) => raised.has(&header.function),
        None => !script.directives.is_empty(),
    };
    match in_file.iter().flatten().any(is_for_here) {
        true => Ok(None),
        false => comments::scripts(Path::new(&compilation.arguments[source]), raised),
    }
}

/// What remains keeps its lines.
fn without_other_units(text: &str, raised: &Raised) -> String {
    let scripts = kiln_clay::parse(text).unwrap_or_default();
    let headers = scripts.iter().filter_map(|script| script.header.as_ref());
    let starts = headers.map(|header| (header.span.start, raised.has(&header.function)));
    let parts = [(0, true)].into_iter().chain(starts).chain([(text.len(), true)]).tuple_windows();
    parts
        .map(|((start, is_kept), (end, _))| match is_kept {
            true => text[start..end].to_owned(),
            false => blank(&text[start..end]),
        })
        .collect()
}

fn blank(text: &str) -> String {
    text.replace(|letter| !matches!(letter, '\n' | '\r'), " ")
}
