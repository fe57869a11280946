//! A build compiles one source at a time, and takes an unknown function for another source's. The other commands see
//! all their sources, and can tell a misspelt name.

use anyhow::Result;
use itertools::Itertools;
use kiln_clay::Source;
use kiln_command::{Compilation, tell};
use kiln_driver::ScriptFile;
use kiln_ir::new_context;

use super::Raised;
use crate::reported;

/// Warns of each function in `file` or in `--functions` that no source defines. Says whether one may be misspelt.
/// `first` saves looking at the first source again.
pub fn check_names(
    compilation: &Compilation,
    file: Option<&ScriptFile>,
    first: Option<&Source>,
) -> Result<bool> {
    let list = compilation.get("functions").map(|list| list.to_string_lossy());
    if file.is_none() && list.is_none() {
        return Ok(false);
    }
    let mut sources = Vec::from_iter(first.cloned());
    for path in compilation.sources().iter().skip(sources.len()) {
        let context = new_context(kiln_mlir::register);
        sources.extend(Raised::of(compilation, path, &context)?.map(|raised| raised.unit.source));
    }
    let mut is_doubtful = false;
    for name in list.iter().flat_map(|list| kiln_protocol::listed_functions(list)) {
        let defined = sources.iter().flat_map(|source| &source.defined);
        if !defined.clone().any(|it| it == name) {
            let advice = kiln_clay::closest(name, defined).map(|it| format!("; did you mean `{it}`?"));
            tell!(
                "warning: `--functions` names `{name}`, which is not defined here{}",
                advice.unwrap_or_default()
            );
            is_doubtful = true;
        }
    }
    if let Some(file) = file {
        let scripts = kiln_clay::parse(&file.text).unwrap_or_default();
        for (warning, may_be_meant) in kiln_clay::undefined_functions(&scripts, &sources.iter().collect_vec())
        {
            reported::in_script(&warning, &file.name, &file.text);
            is_doubtful |= may_be_meant;
        }
    }
    Ok(is_doubtful)
}
