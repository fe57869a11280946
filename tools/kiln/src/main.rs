//! The `kiln` command.

mod config;

use std::process::ExitCode;

use clap::Parser;

/// A polyhedral loop optimizer whose every decision is a script that you can read and edit.
#[derive(Parser)]
#[command(name = "kiln", version)]
enum Command {
    Config(config::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Config(arguments) => config::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
