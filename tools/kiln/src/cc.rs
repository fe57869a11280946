//! `kiln cc`, `kiln c++` and `kiln fc`. The launcher comes here only if a source may have scripts in its comments.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use kiln_command::{Compilation, Language};

use crate::c;

#[derive(clap::Args)]
#[group(skip)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// The compiler's, and among them --script FILE, --emit-scripts FOLDER, --functions A,B, --strategy S,
    /// --machine FIGURES, --threads on|off, --scripted-only, --instrument and --no-thresholds
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(language: Language, arguments: Arguments) -> Result<ExitCode> {
    let compilation = Compilation::parse(language, arguments.arguments)?;
    c::with_comments(compilation)?.run()
}
