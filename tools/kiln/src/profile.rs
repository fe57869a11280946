//! `kiln profile`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use kiln_command::{refuse_to_overwrite, tell};
use kiln_profile::{Loops, Report, Runner};

use crate::files;

/// Run a program twice, with its original loops and with the new ones, and report nest by nest
///
/// The program must have been built with `kiln cc --instrument`. What it prints goes to the standard error.
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Also write a page with bars and the source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the scripts of the regions that have gained, for `--script` and `--scripted-only`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let outputs = || arguments.html.iter().chain(&arguments.output);
    let words: Vec<PathBuf> = arguments.command.iter().map(PathBuf::from).collect();
    outputs().try_for_each(|it| refuse_to_overwrite(it, &words))?;
    // An interrupt ends the program, and what has been measured is still worth showing.
    ctrlc::set_handler(|| {})?;

    let (name, mut runner) = (words[0].display(), Runner::new(&arguments.command)?);
    tell!("kiln profile: run 1 of 2, with the original loops");
    let before = runner.run(Loops::Original)?;
    let after = (before.status.success() && !before.is_empty()).then(|| {
        tell!("kiln profile: run 2 of 2, with the new loops");
        runner.run(Loops::New)
    });
    let after = after.transpose()?;
    let status = after.as_ref().unwrap_or(&before).status;
    if before.is_empty() {
        let ending = if status.success() { String::new() } else { format!("ended with {status}, and ") };
        bail!(
            "{name} {ending}has reported no nest: it has reached none, or was not built with `kiln cc --instrument`"
        );
    }

    let report = Report::of(&before, after.as_ref());
    files::write(
        None,
        &if arguments.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.table() },
    )?;
    outputs().try_for_each(|it| refuse_to_overwrite(it, report.sources()))?;
    arguments.html.iter().try_for_each(|path| files::write(Some(path), &report.page(&name.to_string())))?;
    if !status.success() {
        let loops = if after.is_some() { "new" } else { "original" };
        let kept = arguments.output.as_ref().map(|it| format!(", and {} is not written", it.display()));
        bail!(
            "{name} ended with {status} in the run with the {loops} loops; the figures are partial{}",
            kept.unwrap_or_default()
        );
    }
    if let Some(path) = &arguments.output {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        files::write(Some(&path), &report.scripts(&folder.canonicalize().unwrap_or(folder.into())))?;
    }
    Ok(ExitCode::SUCCESS)
}
