//! C and C++. `raised` gets a source's loops from the clang plugin, `comments` ties its Clay comments to them, and
//! `spelling` looks for the functions that the options name.

mod comments;
mod raised;
mod spelling;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Error, Result, ensure};
use kiln_command::Compilation;
use kiln_driver::ScriptFile;
use kiln_ir::new_context;
use kiln_mlir::lift::Survey;
pub use raised::Raised;
pub use spelling::check_names;

use self::comments::Comments;
use crate::reported::{self, Reported};

/// Tells the plugin of the scripts in the sources' comments.
pub fn with_comments(mut compilation: Compilation) -> Result<Compilation> {
    let mut scripts = BTreeMap::new();
    let mut compiling = compilation.clone();
    if compilation.preprocesses() && compilation.sources().len() == 1 {
        compiling.arguments.retain(|it| it != "-E");
    }
    for source in compilation.commented_sources() {
        let context = new_context(kiln_mlir::register);
        let mut comments = Comments::of(&compilation, &source)?;
        match Raised::of(&compiling, &source, &context)? {
            Some(raised) => {
                let file = script_file(&compilation)?;
                let Some(text) = comments.scripts(&raised, raised.survey(), file.as_ref())? else { continue };
                // The plugin will not read the file.
                warn_of_passed_over(file.as_ref(), &raised);
                scripts.insert(raised.name, text);
            }
            None if compilation.has("-E") && !["-M", "-MM"].iter().any(|it| compilation.has(it)) => {
                comments.ignore_all("it passes through `-E` only for one source, and without `-P`");
            }
            None => {}
        }
    }
    compilation.set("comments", serde_json::to_string(&scripts)?);
    Ok(compilation)
}

/// The scripts that the plugin would use for a source, and whether it would ignore any, of which it has warned.
pub fn scripts(
    compilation: &Compilation,
    source: &Path,
    raised: &Raised,
    survey: Survey,
) -> Result<(Option<ScriptFile>, bool)> {
    let (file, mut comments) = (script_file(compilation)?, Comments::of(compilation, source)?);
    let text = comments.scripts(raised, survey, file.as_ref())?;
    let is_ignoring = warn_of_passed_over(file.as_ref(), raised) || comments.is_ignoring;
    Ok((text.map(|text| ScriptFile::new(raised.name.clone(), text)).or(file), is_ignoring))
}

/// Says whether there were any such scripts. A syntax error is for the plan to report.
fn warn_of_passed_over(file: Option<&ScriptFile>, raised: &Raised) -> bool {
    let Some(file) = file else { return false };
    let warnings = raised.unit.source.passed_over(&kiln_clay::parse(&file.text).unwrap_or_default());
    warnings.iter().for_each(|warning| reported::in_script(warning, &file.name, &file.text));
    !warnings.is_empty()
}

/// Runs clang, which speaks for itself.
pub fn compile(clang: &mut Command) -> Result<()> {
    let status = clang.status().with_context(|| format!("cannot start {}", clang.get_program().display()))?;
    ensure!(status.success(), Reported);
    Ok(())
}

pub fn script_file(compilation: &Compilation) -> Result<Option<ScriptFile>> {
    compilation.get("script").map(|path| ScriptFile::read(path.as_ref())).transpose().map_err(Error::msg)
}
