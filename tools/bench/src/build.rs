//! Compiles one kernel with Kiln.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use kiln_harness::{Convention, Kernel, Program, Toolchain, output_of};
use serde::Serialize;

use crate::job::Job;
use crate::machine::Machine;

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Rivals {
    /// Nothing, so results go unchecked
    None,
    /// clang alone
    Clang,
    /// clang, gcc, Polly in three settings, and Pluto and OpenBLAS where they are installed
    All,
}

#[derive(Clone, Serialize)]
#[serde(tag = "compiler", rename_all = "snake_case")]
pub enum Compiler {
    Clang {
        flags: String,
    },
    Gcc {
        flags: String,
    },
    Polly {
        flags: String,
    },
    Pluto {
        flags: String,
    },
    /// A yardstick, and no rival: it is written by hand, and rounds differently.
    Openblas,
    Kiln(Optimization),
}

/// One run of `kiln opt`, from MLIR to LLVM IR, or of clang with the plugin, from C to an object file.
#[derive(Clone, Default, Serialize)]
pub struct Optimization {
    pub script_file: Option<String>,
    pub script: String,
    pub optimizer_seconds: f64,
    pub optimizer_megabytes: f64,
    /// How long `kiln tune` took to find the script.
    pub tuning_seconds: Option<f64>,
}

pub struct Contender {
    pub name: String,
    pub compiler: Compiler,
    pub program: Program,
}

pub struct Builder<'a> {
    pub tools: &'a Toolchain,
    pub machine: &'a Machine,
    pub rivals: Rivals,
    pub tuning_budget: Option<u32>,
    pub folder: &'a Path,
}

impl Builder<'_> {
    /// clang comes first, since its results are the reference.
    pub fn contenders(&self, job: &Job) -> Result<Vec<Contender>> {
        let folder = self.folder.join(&job.kernel.name);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let link = |name: &str, compiler, convention| {
            let program =
                Program::link(self.tools, &folder.join(name).with_extension("o"), &job.kernel, convention)?;
            anyhow::Ok(Contender { name: name.to_owned(), compiler, program })
        };

        let mut contenders = self.rivals(job, &folder)?;
        for (index, script) in job.scripts.iter().enumerate() {
            let name = if index == 0 { "kiln".to_owned() } else { format!("kiln-{}", index + 1) };
            let object = folder.join(&name).with_extension("o");
            let (optimization, convention) = if Kernel::is_c(&job.source) {
                (self.optimize_c(&job.source, script.as_deref(), &[], &object)?, Convention::C)
            } else {
                (self.optimize_mlir(&job.source, script.as_deref(), &object)?, Convention::Mlir)
            };
            contenders.push(link(&name, Compiler::Kiln(optimization), convention)?);
        }
        if let Some(budget) = self.tuning_budget {
            let tuned = self.tune(job, budget, &folder)?;
            let optimization = self.optimize_c(
                &job.source,
                Some(&tuned.script),
                &["-fno-discard-value-names"],
                &folder.join("kiln-tuned.o"),
            )?;
            let compiler =
                Compiler::Kiln(Optimization { tuning_seconds: Some(tuned.seconds), ..optimization });
            contenders.push(link("kiln-tuned", compiler, Convention::C)?);
        }
        Ok(contenders)
    }

    fn optimize_mlir(&self, mlir: &Path, script: Option<&Path>, object: &Path) -> Result<Optimization> {
        let emit = |form: &str, output: &Path| {
            let mut kiln = self.tools.kiln();
            kiln.arg("opt").arg(mlir).args(["--cpu", &self.machine.cpu, "--emit", form, "-o"]).arg(output);
            kiln.args(script.into_iter().flat_map(|script| [Path::new("--script"), script]));
            kiln
        };
        let (applied, llvm_ir) = (object.with_extension("clay"), object.with_extension("ll"));
        output_of(&mut emit("script", &applied))?;
        let cost = Optimization::measure(&emit("llvm", &llvm_ir), script)?;
        self.tools.compile(&llvm_ir, &self.machine.flags(), object)?;
        Ok(Optimization { script: fs::read_to_string(applied)?, ..cost })
    }

    fn optimize_c(
        &self,
        c: &Path,
        script: Option<&Path>,
        flags: &[&str],
        object: &Path,
    ) -> Result<Optimization> {
        let emitted = tempfile::tempdir()?;
        let mut clang = self.tools.compiler_with_kiln(c, &self.machine.flags(), object);
        clang.args(flags).arg("-mllvm").arg(format!("-kiln-emit-scripts={}", emitted.path().display()));
        if let Some(script) = script {
            clang.arg("-mllvm").arg(format!("-kiln-script={}", script.display()));
        }
        let cost = Optimization::measure(&clang, script)?;
        // The folder stays empty if no nest was raised.
        let files = fs::read_dir(&emitted)?.map(|entry| fs::read_to_string(entry?.path()));
        let applied: String = files.collect::<Result<_, _>>()?;
        fs::write(object.with_extension("clay"), &applied)?;
        Ok(Optimization { script: applied, ..cost })
    }
}

impl Optimization {
    /// Runs `command`, and fills in all but the script that it applied.
    fn measure(command: &Command, script_file: Option<&Path>) -> Result<Self> {
        // A child of this process would start out with this process's peak memory as its own.
        let (mut time, peak) = (Command::new("time"), tempfile::NamedTempFile::new()?);
        time.args(["--format=%M", "--output"]).arg(peak.path());
        let start = Instant::now();
        output_of(time.arg(command.get_program()).args(command.get_args()))?;
        Ok(Self {
            optimizer_seconds: start.elapsed().as_secs_f64(),
            optimizer_megabytes: fs::read_to_string(peak)?.trim().parse::<f64>()? * 1024.0 / 1e6,
            script_file: script_file.and_then(Path::file_name).map(|name| name.display().to_string()),
            ..Self::default()
        })
    }
}
