//! The `kiln` program. Loading MLIR takes longer than compiling a small file, so `kiln cc` goes straight to clang, and
//! all that needs MLIR goes to `kiln-tools`.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use kiln_command::{Compilation, Language};

fn successor() -> Result<Command> {
    let language = match env::args_os().nth(1) {
        Some(name) if name == "cc" => Some(Language::C),
        Some(name) if name == "c++" => Some(Language::Cxx),
        _ => None,
    };
    let compilation = language.map(|it| Compilation::parse(it, env::args_os().skip(2))).transpose()?;
    if let Some(compilation) = compilation.filter(|it| it.commented_sources().is_empty()) {
        return compilation.command();
    }
    let mut tools = Command::new(kiln_command::part("kiln-tools")?);
    tools.arg0("kiln").args(env::args_os().skip(1));
    Ok(tools)
}

fn main() -> ExitCode {
    let error = successor().map_or_else(|error| error, |mut next| kiln_command::hand_over(&mut next));
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
