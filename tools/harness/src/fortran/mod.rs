//! Kernels in Fortran. Each file is a module `kernel` for `driver.f90`, with a twin on explicit-shape arrays.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::{output_of, repository};

/// A module with `fill`, `note` and `digest`.
pub const CELLS: &str = include_str!("cells.f90");

pub fn kernels() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(repository().join("tools/bench/kernels/fortran"))?;
    Ok(entries.map_ok(|it| it.path()).collect::<Result<Vec<_>, _>>()?.into_iter().sorted().collect())
}

pub struct Program {
    pub path: PathBuf,
    /// What the compiler has said.
    pub remarks: String,
}

pub struct Call {
    /// `None` for that of the benchmark.
    pub size: Option<u32>,
    pub is_twin: bool,
    /// For how long to repeat it.
    pub seconds: f64,
    pub threads: usize,
}

pub struct Outcome {
    pub digest: u64,
    pub seconds: f64,
    pub complaints: String,
}

impl Program {
    /// `compiler` has its flags, and works in `folder`. `sources` may use `cells`.
    pub fn of(compiler: &mut Command, sources: &[&Path], folder: &Path) -> Result<Program> {
        fs::create_dir_all(folder)?;
        let (all, path) = (folder.join("cells.f90"), folder.join("program"));
        fs::write(&all, CELLS)?;
        let built = compiler.current_dir(folder).arg(all).args(sources).arg("-o").arg(&path).output()?;
        let remarks = String::from_utf8_lossy(&built.stderr).into_owned();
        ensure!(built.status.success(), "{} fails:\n{remarks}", compiler.get_program().display());
        Ok(Program { path, remarks })
    }

    pub fn of_kernel(compiler: &mut Command, kernel: &Path, folder: &Path) -> Result<Program> {
        fs::create_dir_all(folder)?;
        let driver = folder.join("driver.f90");
        fs::write(&driver, include_str!("driver.f90"))?;
        Program::of(compiler, &[kernel, &driver], folder)
    }

    /// With a stack that holds automatic arrays of the benchmark's sizes.
    pub fn command(&self, threads: usize) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -s "$(ulimit -Hs)" && exec "$@""#, "sh"]).arg(&self.path);
        shell.env("OMP_NUM_THREADS", threads.to_string());
        shell
    }

    pub fn run(&self, call: &Call) -> Result<Outcome> {
        let words = format!("{} {} {}", call.size.map_or(-1, i64::from), call.is_twin, call.seconds);
        let ran = self.command(call.threads).arg(words).output()?;
        let [printed, complaints] =
            [ran.stdout, ran.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        ensure!(ran.status.success(), "{} ends with {}: {complaints}", self.path.display(), ran.status);
        let (digest, seconds) =
            printed.split_whitespace().collect_tuple().context("it prints two numbers")?;
        Ok(Outcome { digest: digest.parse()?, seconds: seconds.parse()?, complaints })
    }
}

/// The flags with which a program finds the OpenMP runtime beside `flang`.
pub fn with_threads(flang: &Command) -> [String; 2] {
    let libraries = Path::new(flang.get_program()).with_file_name("../lib");
    ["-fopenmp".to_owned(), format!("-Wl,-rpath,{}", libraries.display())]
}

pub fn has_gfortran() -> bool {
    output_of(Command::new("gfortran").arg("--version")).is_ok()
}
