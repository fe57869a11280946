//! The files that a Fortran source is compiled from. flang writes no list of them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use kiln_command::Compilation;
use regex_lite::Regex;

/// What it includes, and each place where a module that it uses may be.
pub fn dependencies(compilation: &Compilation, source: &Path) -> Result<Vec<PathBuf>> {
    let output = compilation.only(source).without_plugin()?.args(["-E", "-o", "-"]).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let all = |pattern: &str| {
        let pattern = Regex::new(pattern).expect("it is a pattern");
        pattern.captures_iter(&text).map(|it| it[1].to_owned()).unique().collect_vec()
    };
    let words = compilation.arguments.iter().map(|it| it.to_string_lossy()).collect_vec();
    let folders = words.iter().enumerate().filter_map(|(index, word)| {
        let rest = ["-I", "-J", "-module-dir"].iter().find_map(|flag| word.strip_prefix(flag))?;
        Some(if rest.is_empty() { &**words.get(index + 1)? } else { rest })
    });
    let modules = all(r"(?im)^\s*use\b(?:[^!\n]*::)?\s*(\w+)");
    let modules = folders.chain(["."]).cartesian_product(&modules);
    let modules = modules.map(|(folder, name)| Path::new(folder).join(name.to_lowercase() + ".mod"));
    Ok(all(r#"(?m)^#line "(.+)" \d+"#).into_iter().map(PathBuf::from).chain(modules).collect())
}
