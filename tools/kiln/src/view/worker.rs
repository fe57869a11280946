//! One task of the viewer's server, in a process of its own.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use kiln_view::{Reply, Task};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::subject;
use crate::job::{self, Job};
use crate::reported::Reported;
use crate::{c, files};

pub fn run(named: &Path, arguments: job::Arguments, script: Option<PathBuf>) -> Result<ExitCode> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let (task, folder) = (serde_json::from_str(&line)?, tempfile::tempdir()?);
    let scratch = folder.path().to_owned();
    let _ = tempfile::env::override_temp_dir(&scratch);
    thread::spawn(move || {
        // Nobody waits for the answer any more. The group that this process leads has its compilers and programs.
        let _ = io::stdin().read_to_end(&mut Vec::new());
        let _ = fs::remove_dir_all(scratch);
        killpg(Pid::this(), Signal::SIGTERM)
    });
    let done = match task {
        Task::Build => build(&job::Arguments { script, ..arguments }, folder.path()).map(|()| Value::Null),
        task => answer(named, &arguments, task),
    };
    let reply: Reply<Value> = done.map_err(|why| (!why.is::<Reported>()).then(|| format!("{why:#}")));
    files::write(None, &serde_json::to_string(&reply)?)?;
    Ok(ExitCode::SUCCESS)
}

fn answer(named: &Path, arguments: &job::Arguments, task: Task) -> Result<Value> {
    let (subject, build) = subject::read(named, arguments)?;
    let build = |region: usize, digest: String| {
        let is_same = subject.regions.get(region).is_some_and(|it| it.digest() == digest);
        ensure!(is_same, "{} has changed meanwhile; ask again", subject.name);
        build.context("these loops have no code")
    };
    Ok(match task {
        Task::Automatic { region, digest } => json!(build(region, digest)?.automatic(region)?.to_string()),
        Task::Time { region, digest, script, sizes } => {
            let script = kiln_clay::parse(&script).map_err(|mut errors| errors.remove(0))?.remove(0);
            json!(build(region, digest)?.time(region, &script, &sizes)?)
        }
        Task::Read | Task::Build => json!(subject),
    })
}

/// As `kiln cc`, `kiln fc` or `kiln opt` would, short of machine code.
fn build(arguments: &job::Arguments, folder: &Path) -> Result<()> {
    let Some(compilation) = arguments.compilation()? else {
        return Job::load(arguments)?.optimize().map(drop);
    };
    let mut compiler = c::with_comments(compilation)?.command()?;
    kiln_command::keep_modules_in(folder, &mut compiler);
    c::compile(compiler.args(["-w", "-S", "-emit-llvm", "-o"]).arg(folder.join("unused.ll")))
}
