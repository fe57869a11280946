//! The `kiln` program. Loading MLIR takes longer than compiling a small file, so `kiln cc` goes straight to clang, and
//! all that needs MLIR goes to `kiln-tools`.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use kiln_command::{Compilation, Language, tell};

fn launch() -> Result<ExitCode> {
    let language = match env::args_os().nth(1) {
        Some(name) if name == "cc" => Some(Language::C),
        Some(name) if name == "c++" => Some(Language::Cxx),
        Some(name) if name == "fc" => Some(Language::Fortran),
        _ => None,
    };
    let compilation = language.map(|it| Compilation::parse(it, env::args_os().skip(2))).transpose()?;
    compilation.iter().try_for_each(Compilation::protect_inputs)?;
    if let Some(compilation) = compilation.as_ref().filter(|it| it.commented_sources().is_empty()) {
        return compilation.run();
    }
    let mut tools = Command::new(kiln_command::part("kiln-tools")?);
    tools.arg0("kiln").args(env::args_os().skip(1));
    compilation.iter().try_for_each(|it| it.feed(&mut tools))?;
    Err(kiln_command::hand_over(&mut tools))
}

fn main() -> ExitCode {
    launch().unwrap_or_else(|error| {
        tell!("error: {error:#}");
        ExitCode::FAILURE
    })
}
