//! The file and the options that those commands take.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use clap::error::ErrorKind;
use kiln_command::{Compilation, Language, tell};
use kiln_driver::{Options, ScriptFile, Workers};
use kiln_ir::prelude::*;
use kiln_scheduler::Strategy;
use kiln_target::{Machine, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// C, C++ or Fortran, by its extension, or else MLIR as text or bytecode; `-` is the standard input
    pub file: PathBuf,
    /// Scripts for the regions that it names; the other regions are automatic
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(clap::Args)]
pub struct Settings {
    /// `locality` (tiles, threads and vectors) or `sync-free` (outer loops that need no synchronization)
    #[arg(long, default_value = "locality", value_parser = kiln_driver::strategy_named)]
    strategy: Strategy,
    /// The processor to generate code for, by LLVM's name
    #[arg(long, default_value = "native")]
    cpu: String,
    /// The target of an MLIR file, in place of its own or the host's
    #[arg(long)]
    pub triple: Option<String>,
    /// Other figures for the cost model, such as `l1=48K,l2=2M,vector=32,registers=32,cores=16`
    #[arg(long, value_name = "FIGURES", value_parser = |text: &str| Machine::new(16).with(text).map(|_| text.to_owned()))]
    machine: Option<String>,
    /// Optimize only these functions of a C, C++ or Fortran file
    #[arg(long, value_name = "A,B")]
    functions: Option<String>,
    /// Take the new loops and their threads at all sizes, whatever time is predicted
    #[arg(long)]
    no_thresholds: bool,
    /// Take the flags of a C, C++ or Fortran file from this `compile_commands.json`, or from the one in this folder
    #[arg(long, value_name = "PATH", conflicts_with = "cpu")]
    compile_commands: Option<PathBuf>,
    /// Flags for clang or flang, unless the file is MLIR
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Arguments {
    /// How clang is to compile the file, which is its first argument. `None` for MLIR.
    pub fn compilation(&self) -> Result<Option<Compilation>> {
        let settings = &self.settings;
        let Some(language) = Language::of(&self.file) else {
            ensure!(
                settings.flags.is_empty(),
                "flags after `--` are for C, C++ and Fortran, which {} is not",
                self.file.display()
            );
            ensure!(
                settings.functions.is_none(),
                "`--functions` is for C, C++ and Fortran, which {} is not",
                self.file.display()
            );
            ensure!(
                settings.compile_commands.is_none(),
                "`--compile-commands` is for C, C++ and Fortran, which {} is not",
                self.file.display()
            );
            return Ok(None);
        };
        let mut own = vec![self.file.clone().into(), "-O3".into(), "-fopenmp".into()];
        ensure!(settings.triple.is_none(), "`--triple` is for MLIR; give clang `--target`, after `--`");
        let is_target =
            |flag: &OsString| flag == "-target" || flag.to_string_lossy().starts_with("--target=");
        if settings.flags.iter().any(is_target) {
            ensure!(settings.cpu == "native", "with `--target`, give the processor to clang too, after `--`");
        } else {
            settings.target(None)?;
            own.push(
                format!("-m{}={}", if cfg!(target_arch = "x86_64") { "arch" } else { "cpu" }, settings.cpu)
                    .into(),
            );
        }
        let mut compilation = match &settings.compile_commands {
            Some(path) => super::database::compilation(path, &self.file, language)?,
            None => Compilation::new(language, own),
        };
        self.script.iter().for_each(|script| compilation.set("script", script));
        (settings.strategy == Strategy::SyncFree).then(|| compilation.set("strategy", "sync-free"));
        settings.machine.iter().for_each(|machine| compilation.set("machine", machine));
        settings.functions.iter().for_each(|functions| compilation.set("functions", functions));
        settings.no_thresholds.then(|| compilation.set("thresholds", "false"));
        compilation.with(settings.flags.iter().cloned()).map(Some)
    }
}

impl Settings {
    pub fn options(&self, file: Option<ScriptFile>, module: Option<OperationRef>) -> Result<Options> {
        let target =
            self.target(module)?.with_machine(self.machine.as_deref().unwrap_or("")).map_err(Error::msg)?;
        Ok(Options {
            file,
            automatic: true,
            strategy: self.strategy,
            target,
            thresholds: !self.no_thresholds,
            instruments: false,
            workers: Workers::one_per_core(),
        })
    }

    /// The names of processors depend on the module's architecture.
    fn target(&self, module: Option<OperationRef>) -> Result<Target, clap::Error> {
        let target = kiln_mlir::target::named(&self.cpu, module);
        target
            .iter()
            .flat_map(|it| kiln_mlir::target::mismatch(it, &self.cpu))
            .for_each(|why| tell!("warning: {why}"));
        target.map_err(|why| clap::Error::raw(ErrorKind::InvalidValue, why + "\n"))
    }
}

/// Those that the plugin has in this compilation. Each region brings its own processor.
pub fn options_of(compilation: &Compilation, file: Option<ScriptFile>) -> Result<Options> {
    let option = |name: &str, usual: &'static str| {
        compilation.get(name).map_or(usual.into(), |it| it.to_string_lossy())
    };
    Ok(Options {
        file,
        automatic: option("scripted-only", "false") == "false",
        instruments: false,
        strategy: kiln_driver::strategy_named(&option("strategy", "locality")).map_err(Error::msg)?,
        target: kiln_mlir::target::named("native", None)
            .and_then(|it| it.with_machine(&option("machine", "")))
            .map_err(Error::msg)?,
        thresholds: option("thresholds", "true") == "true",
        workers: Workers::one_per_core(),
    })
}
