//! Builds the program with calls around its regions, and runs it once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_mlir::isolate;
use kiln_mlir::lift::Survey;
use kiln_runner::{TIMED_OUT, Toolchain};

use super::clock::Clock;
use crate::job::{self, Job};
use crate::{c, run};

const SHOWN_LINES: usize = 10;

/// Leaves the recordings in `folder`. Gives the seconds of each region that has one, by its number.
pub fn make(
    arguments: &job::Arguments,
    job: &Job,
    program_arguments: &[OsString],
    folder: &Path,
    clock: &Clock,
) -> Result<HashMap<i64, f64>> {
    let recorder = folder.join("record.o");
    Toolchain::beside_this_program()?.compile(
        &source(folder, "record.c", include_str!("record.c"))?,
        "-O2",
        &recorder,
    )?;
    let program = match arguments.compilation()? {
        Some(mut compilation) => {
            compilation.set("record", "true");
            // Ahead of the flags, which may have `-x` and libraries.
            compilation.arguments.insert(1, recorder.into());
            run::link_source(c::with_comments(compilation)?.command()?, folder)?
        }
        None => {
            let copy = job.module.clone_module();
            let survey = job.survey.in_copy(&copy);
            let (module, isolated) = (copy.as_operation(), isolate::regions(survey.clone()));
            isolate::record(module, &isolated);
            let regions = isolated.into_iter().map(|it| it.lifted).collect();
            job.report(
                job.plan_for(Survey { regions, ..survey }).messages.iter().filter(|it| it.is_error()),
            )?;
            run::link_module(job, module, &[&recorder], folder)?
        }
    };
    let mut command = clock.limited(&Command::new(program), f64::INFINITY);
    command
        .args(program_arguments)
        .env("KILN_RECORDINGS", folder)
        .stdin(Stdio::inherit())
        .stdout(Stdio::null());
    let ran = command.output().context("cannot start the program")?;
    ensure!(!clock.is_interrupted(), "interrupted before anything was measured");
    let complaint = String::from_utf8_lossy(&ran.stderr);
    let last_words = complaint.lines().tail(SHOWN_LINES).map(|line| format!("\n{line}")).join("");
    match ran.status.code() {
        Some(0) => {}
        Some(TIMED_OUT) => {
            bail!("the program has not ended within the budget; raise --budget, or give it less work")
        }
        _ => bail!(
            "the program has ended with {}, so its inputs may not be the real ones{last_words}",
            ran.status
        ),
    }
    let times =
        fs::read_to_string(folder.join("times")).context("the program has ended without a call of `exit`")?;
    let pairs = times.split_whitespace().filter_map(|word| word.parse::<i64>().ok()).tuples();
    let recorded = pairs.filter(|(number, _)| file(folder, *number).exists());
    Ok(recorded
        .map(|(number, nanoseconds)| (number, nanoseconds.max(1) as f64 / 1e9))
        .into_grouping_map()
        .sum())
}

pub fn file(folder: &Path, region: i64) -> PathBuf {
    folder.join(region.to_string())
}

/// The inputs that are no arrays, and the descriptors of those that are.
pub fn words(recording: &Path) -> Result<Vec<i64>> {
    let mut file = fs::File::open(recording)?;
    let mut next = || {
        let mut bytes = [0; 8];
        std::io::Read::read_exact(&mut file, &mut bytes).map(|()| i64::from_ne_bytes(bytes))
    };
    Ok((0..next()?).map(|_| next()).try_collect()?)
}

/// Writes one of the two C files, with the header that it includes.
pub fn source(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    fs::write(folder.join("recording.h"), include_str!("recording.h"))?;
    fs::write(folder.join(name), text)?;
    Ok(folder.join(name))
}
