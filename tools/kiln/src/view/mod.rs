//! `kiln view`. The viewer knows the model alone; this gives it a file's regions, and what needs their IR.

mod caller;
mod compiler;
mod fortran;
mod lines;
mod subject;
mod worker;

use std::env;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use anyhow::Result;
use kiln_command::{refuse_to_overwrite, tell};
use kiln_view::{Profile, ScriptFile, Server, Session, Worker};

use crate::{files, job};

/// See the loops in a browser, drag them into shape, and get the script; without a file, a tutorial
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// MLIR, C, C++, Fortran or OpenScop
    file: Option<PathBuf>,
    /// The script to start from and to save to; it need not exist yet
    #[arg(long, value_name = "FILE", requires = "file")]
    script: Option<PathBuf>,
    /// What `kiln profile --json` has printed, for the order of the regions and their sizes
    #[arg(long, value_name = "FILE", requires = "file")]
    profile: Option<PathBuf>,
    /// The port on 127.0.0.1, in place of any that is free
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Print the address, but start no browser
    #[arg(long)]
    no_open: bool,
    /// Do one task for a server, with this file for the input
    #[arg(long, hide = true)]
    worker: Option<PathBuf>,
    #[command(flatten)]
    settings: job::Settings,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { file, script, profile, port, no_open, worker, settings } = arguments;
    let Some(named) = file else {
        let tutorial = kiln_view::tutorial(settings.options(None, None)?.optimizer());
        return serve(Session::new(tutorial), "Tutorial", port, no_open);
    };
    if let Some(file) = worker {
        return worker::run(&named, job::Arguments { file, script: None, settings }, script);
    }
    let protect = |inputs: &[PathBuf]| script.iter().try_for_each(|it| refuse_to_overwrite(it, inputs));
    protect(&[named.clone()].into_iter().chain(profile.clone()).collect::<Vec<_>>())?;
    let copy = copy_of_stream(&named)?;
    let file = copy
        .as_ref()
        .map_or(named.clone(), |it| format!("/proc/{}/fd/{}", process::id(), it.as_raw_fd()).into());
    let own = ["view".into(), "--worker".into(), file.clone().into()];
    let worker = Worker {
        program: env::current_exe()?,
        arguments: own.into_iter().chain(env::args_os().skip(2)).collect(),
    };

    let (subject, _) = subject::read(&named, &job::Arguments { file, script: None, settings })?;
    protect(&subject.inputs)?;
    let mut session = Session::new(subject);
    session.file = script.as_deref().map(ScriptFile::open).transpose()?;
    session.profile = profile.as_deref().map(Profile::open).transpose()?;
    session.worker = Some(worker);
    serve(session, &named.display().to_string(), port, no_open)
}

/// A pipe can be read only once, and each worker reads the input.
fn copy_of_stream(path: &Path) -> Result<Option<File>> {
    if path != "-" && path.metadata().ok().is_none_or(|it| it.is_file() && !path.starts_with("/dev")) {
        return Ok(None);
    }
    let mut copy = tempfile::tempfile()?;
    copy.write_all(&files::read(path)?)?;
    Ok(Some(copy))
}

fn serve(session: Session, name: &str, port: u16, no_open: bool) -> Result<ExitCode> {
    let server = Server::bind(port)?;
    let address = server.address();
    server.serve(session, || {
        files::write(None, &format!("{address}\n"))?;
        tell!("Kiln is showing {name}. Ctrl-C ends it.");
        if !no_open && let Err(why) = open::that_detached(&address) {
            tell!("warning: no browser has started ({why}); open the address yourself");
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
