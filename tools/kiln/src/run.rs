//! `kiln run`.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use kiln_command::{Compilation, tell};
use kiln_ir::prelude::*;
use kiln_runner::{Toolchain, output_of};

use crate::c;
use crate::job::{self, Job, place};

/// Without this, the status would be whatever a register happened to hold.
const ZERO_STATUS: &str = "void __real_main(void);\nint __wrap_main(void) { __real_main(); return 0; }\n";

/// Compile a file, run its `main`, and exit with that status
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    job: job::Arguments,
    /// Leave every loop as it is
    #[arg(long, conflicts_with = "script")]
    no_opt: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(compilation) = arguments.job.compilation()? {
        return run_source(compilation, arguments.no_opt);
    }
    let (mut job, folder) = (Job::load(&arguments.job)?, tempfile::tempdir()?);
    main_has_status(&job)?;
    let module = if arguments.no_opt {
        job.unfused.unwrap_or(job.module)
    } else {
        job.optimize().map(|_| job.module)?
    };
    execute(&link_module(&job, module, &[], folder.path())?, &job.name)
}

fn run_source(compilation: Compilation, no_opt: bool) -> Result<ExitCode> {
    let (name, folder) = (compilation.arguments[0].display().to_string(), tempfile::tempdir()?);
    c::check_names(&compilation, c::script_file(&compilation)?.as_ref(), None)?;
    let clang =
        if no_opt { compilation.without_plugin()? } else { c::with_comments(compilation)?.command()? };
    execute(&link_source(clang, folder.path())?, &name)
}

/// Makes a program in `folder` of the job's module, or of a copy of it.
pub fn link_module(job: &Job, module: OperationRef, objects: &[&Path], folder: &Path) -> Result<PathBuf> {
    let (tools, has_status) = (Toolchain::beside_this_program()?, main_has_status(job)?);
    let [object, wrapper, program] = ["program.o", "status.c", "program"].map(|name| folder.join(name));
    tools.compile(&job.translate_copy(module, &job.options.target, folder)?, "-O3", &object)?;
    let mut linker = tools.linker();
    linker.arg(&object).args(objects);
    linker.args(["-Wl,--as-needed", "-lmlir_c_runner_utils", "-lmlir_runner_utils", "-o"]).arg(&program);
    if !has_status {
        std::fs::write(&wrapper, ZERO_STATUS)?;
        linker.arg(&wrapper).arg("-Wl,--wrap=main");
    }
    output_of(&mut linker).with_context(|| format!("cannot link {}", job.name))?;
    Ok(program)
}

pub fn link_source(mut clang: Command, folder: &Path) -> Result<PathBuf> {
    let (program, linker) = (folder.join("program"), Toolchain::beside_this_program()?.linker());
    kiln_command::keep_modules_in(folder, &mut clang);
    c::compile(clang.args(linker.get_args()).arg("-o").arg(&program))?;
    Ok(program)
}

fn execute(program: &Path, name: &str) -> Result<ExitCode> {
    let status = Command::new(program).status().context("cannot start the compiled program")?;
    let code = status.code().unwrap_or_else(|| {
        tell!("{name}: the program ended with {status}");
        128 + status.signal().unwrap_or(0)
    });
    Ok(ExitCode::from(code as u8))
}

fn main_has_status(job: &Job) -> Result<bool> {
    let is_main = |operation: &OperationRef| {
        operation.symbol().as_deref() == Some("main") && !operation.blocks().is_empty()
    };
    let Some(main) = job.module.blocks()[0].operations().into_iter().find(is_main) else {
        bail!("{} has no `@main` to run", job.name);
    };
    match main.attribute("function_type").ok().map(|ty| ty.to_string()).unwrap_or_default().as_str() {
        "() -> i32" | "!llvm.func<i32 ()>" => Ok(true),
        "() -> ()" | "!llvm.func<void ()>" => Ok(false),
        _ => bail!(
            "{}: `@main` must take nothing, and return an `i32` or nothing",
            place(&main.location().in_source(), &job.name)
        ),
    }
}
