//! The `kiln` command, to which `launcher.rs` hands over.

mod c;
mod cc;
mod config;
mod explain;
mod files;
mod job;
mod library_calls;
mod openscop;
mod opt;
mod profile;
mod races;
mod reported;
mod run;
mod tune;
mod verify;
mod view;

use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use kiln_command::{Language, tell};

/// MLIR recurses over long expressions as well as over brackets. Only what is used is ever mapped.
const STACK_BYTES: usize = 256 << 20;

/// A polyhedral loop optimizer whose schedules are scripts that you can read and edit.
#[derive(Parser)]
#[command(name = "kiln", version)]
enum Command {
    Opt(opt::Arguments),
    Run(run::Arguments),
    Explain(explain::Arguments),
    View(view::Arguments),
    Profile(profile::Arguments),
    Tune(tune::Arguments),
    Races(races::Arguments),
    /// clang with the plugin loaded, for use as CC
    Cc(cc::Arguments),
    /// clang++ with the plugin loaded, for use as CXX
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    /// flang with the plugin loaded, for use as FC
    Fc(cc::Arguments),
    Clay(openscop::clay::Arguments),
    Chlore(openscop::chlore::Arguments),
    Config(config::Arguments),
}

fn dispatch() -> Result<ExitCode> {
    let command = match Command::try_parse() {
        Err(help) if !help.use_stderr() => {
            files::printed(help.print())?;
            return Ok(ExitCode::SUCCESS);
        }
        parsed => parsed?,
    };
    match command {
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::View(arguments) => view::run(arguments),
        Command::Profile(arguments) => profile::run(&arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Races(arguments) => races::run(&arguments),
        Command::Cc(arguments) => cc::run(Language::C, arguments),
        Command::Cxx(arguments) => cc::run(Language::Cxx, arguments),
        Command::Fc(arguments) => cc::run(Language::Fortran, arguments),
        Command::Clay(arguments) => openscop::clay::run(&arguments),
        Command::Chlore(arguments) => openscop::chlore::run(&arguments),
        Command::Config(arguments) => config::run(&arguments, Command::command()),
    }
}

fn main() -> ExitCode {
    let worker =
        thread::Builder::new().stack_size(STACK_BYTES).spawn(dispatch).expect("a thread should start");
    worker.join().unwrap_or(Ok(ExitCode::FAILURE)).unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            usage.exit();
        } else if !error.is::<reported::Reported>() {
            tell!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}
