//! A file's flags from a build's `compile_commands.json`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kiln_command::{Compilation, Language};
use serde::Deserialize;

use crate::files;

/// Flags about outputs, without and with a value.
const DROPPED: [&[&str]; 2] = [&["-c", "-MD", "-MMD", "-MP", "--"], &["-o", "-MF", "-MT", "-MQ"]];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// `database` is the file or its folder. The first entry for `source` counts.
pub fn compilation(database: &Path, source: &Path, language: Language) -> Result<Compilation> {
    let path = if database.is_dir() { database.join("compile_commands.json") } else { database.to_owned() };
    let entries: Vec<Entry> = serde_json::from_slice(&files::read(&path)?)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let is_source =
        |folder: &Path, file: &Path| same_file::is_same_file(folder.join(file), source).unwrap_or(false);
    let entry = entries.into_iter().find(|it| is_source(&it.directory, &it.file));
    let Entry { directory, arguments, command, .. } =
        entry.with_context(|| format!("{} has no entry for {}", path.display(), source.display()))?;
    let words = arguments.or_else(|| shlex::split(&command?));
    let words =
        words.with_context(|| format!("{} has no valid command for {}", path.display(), source.display()))?;

    let folder = OsString::from_iter(["-working-directory=".as_ref(), directory.as_os_str()]);
    let mut flags = vec![std::path::absolute(source)?.into(), folder];
    // The compiler may be several words, as in `ccache kiln cc`.
    let mut words = words.into_iter().skip_while(|it| !it.starts_with(['-', '@']));
    while let Some(word) = words.next() {
        if DROPPED[1].contains(&&*word) {
            words.next();
        } else if !DROPPED[0].contains(&&*word) && !is_source(&directory, word.as_ref()) {
            flags.push(word.into());
        }
    }
    // Nothing is to be written for the build.
    let mut compilation = Compilation::parse(language, flags)?;
    ["emit-scripts", "instrument"].into_iter().for_each(|option| compilation.unset(option));
    compilation.get("script").map(|it| directory.join(it)).inspect(|it| compilation.set("script", it));
    Ok(compilation)
}
