//! `kiln races`: reads a file for `kiln_races`, and turns its reports into output and a status.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kiln_command::{Compilation, Language};
use kiln_races::c::Program;
use kiln_races::report::{Report, Verdict};
use kiln_races::{mlir, text};
use serde::Deserialize;

use crate::files;
use crate::job::{self, Job};
use crate::reported::Reported;

/// 1 and 2 are errors, as for the other commands.
const RACE: u8 = 3;
const UNKNOWN: u8 = 4;

/// Check OpenMP loops, affine.parallel and scf.parallel for data races
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Exit status: 0 if all is race-free, 3 if there is a race, or else 4 if something is unknown."
)]
pub struct Arguments {
    /// C or C++, by its extension, or else MLIR as text or bytecode; `-` is the standard input
    file: PathBuf,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// Flags for clang, if the file is C or C++
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let reports = match Language::of(&arguments.file) {
        Some(Language::Fortran) => {
            anyhow::bail!("`kiln races` checks C, C++ and MLIR, and {} is Fortran", arguments.file.display())
        }
        Some(language) => kiln_races::c::check(&outline(language, arguments)?),
        None => check_mlir(arguments)?,
    };
    let text = match arguments.json {
        true => serde_json::to_string_pretty(&serde_json::json!({ "constructs": reports }))? + "\n",
        false => text::Reports(&reports).to_string(),
    };
    files::write(None, &text)?;
    let any = |test: fn(&Verdict) -> bool| reports.iter().any(|Report { verdict, .. }| test(verdict));
    Ok(match () {
        () if any(|it| matches!(it, Verdict::Race(_))) => RACE.into(),
        () if any(|it| matches!(it, Verdict::Unknown { .. })) => UNKNOWN.into(),
        () => ExitCode::SUCCESS,
    })
}

fn check_mlir(arguments: &Arguments) -> Result<Vec<Report>> {
    #[derive(Parser)]
    struct Input {
        #[command(flatten)]
        job: job::Arguments,
    }
    let words = ["kiln".into(), arguments.file.clone().into(), "--".into()]
        .into_iter()
        .chain(arguments.flags.clone());
    let job = Job::load(&Input::try_parse_from(words)?.job)?;
    Ok(mlir::check(job.module, &job.name))
}

fn outline(language: Language, arguments: &Arguments) -> Result<Program> {
    let plugin = OsString::from_iter(["-fplugin=".into(), kiln_command::plugin("outline")?.into_os_string()]);
    // After the user's flags: with `-fno-openmp` or `-fopenmp=libgomp`, clang would skip the pragmas.
    let own = ["-fopenmp=libomp".into(), "-fsyntax-only".into(), "-Qunused-arguments".into(), plugin];
    let file = [arguments.file.clone().into()];
    let compilation = Compilation::new(language, [&file, &arguments.flags[..], &own].concat());
    ensure!(
        compilation.sources().len() <= 1,
        "`kiln races` takes one source; use `-include` to add another to it"
    );
    let mut clang = compilation.without_plugin()?;
    let ran = clang
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {}", clang.get_program().display()))?;
    ensure!(ran.status.success(), Reported);
    let mut json = serde_json::Deserializer::from_slice(&ran.stdout);
    // The plugin limits the nesting.
    json.disable_recursion_limit();
    Program::deserialize(&mut json)
        .with_context(|| format!("with these flags, clang does not parse {}", arguments.file.display()))
}
