//! The files that a Fortran source is compiled from. flang writes no list of them.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use kiln_command::Compilation;
use regex_lite::Regex;

/// Each place where a file that it includes, or a module that it uses, may be.
pub fn dependencies(compilation: &Compilation, source: &Path) -> Vec<PathBuf> {
    let words = compilation.arguments.iter().map(|it| it.to_string_lossy()).collect_vec();
    let given = words.iter().enumerate().filter_map(|(index, word)| {
        let rest = ["-I", "-J", "-module-dir"].iter().find_map(|flag| word.strip_prefix(flag))?;
        Some(Path::new(if rest.is_empty() { &**words.get(index + 1)? } else { rest }))
    });
    let folders = given.chain([Path::new(".")]).collect_vec();
    let [includes, uses] =
        [r#"(?im)^[ \t#]*include\s*["'<]([^"'>\n]+)"#, r"(?im)^\s*use\b(?:[^!\n]*::)?\s*(\w+)"]
            .map(|it| Regex::new(it).expect("it is a pattern"));

    let (mut found, mut pending, mut seen) = (Vec::new(), vec![source.to_owned()], Vec::new());
    while let Some(file) = pending.pop() {
        let Some(real) = file.canonicalize().ok().filter(|it| it.is_file() && !seen.contains(it)) else {
            continue;
        };
        let text = String::from_utf8_lossy(&fs::read(&real).unwrap_or_default()).into_owned();
        seen.push(real);
        for folder in file.parent().iter().chain(&folders) {
            let included = includes.captures_iter(&text).map(|it| folder.join(&it[1])).collect_vec();
            found.extend(uses.captures_iter(&text).map(|it| folder.join(it[1].to_lowercase() + ".mod")));
            found.extend(included.clone());
            pending.extend(included);
        }
    }
    found.into_iter().unique().collect()
}
