//! Realistic random kernels: to see how often Kiln loses to clang, and to fit the prices of the cost function.

mod fit;
mod kernel;
mod measurements;
mod survey;
mod template;
mod timing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use kiln_harness::{Toolchain, output_of};

use self::kernel::{FIRST_HELD_OUT, Kernel};
use self::timing::Threads;
use crate::machine::Machine;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "The corpus of random kernels")]
pub struct Arguments {
    /// Time so many beside clang, in place of the named kernels
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["kernels", "suite", "refit"])]
    corpus: Option<u64>,
    /// The first one's seed
    #[arg(long, value_name = "SEED", default_value_t = FIRST_HELD_OUT, requires = "corpus")]
    seed: u64,
    /// Also time the build of Kiln in this folder
    #[arg(long, value_name = "FOLDER", requires = "corpus")]
    baseline: Option<PathBuf>,
    /// Time the candidates of so many, and write the prices that fit them best into core/cost
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["kernels", "suite"], value_parser = clap::value_parser!(u64).range(1..=FIRST_HELD_OUT))]
    refit: Option<u64>,
    /// Keep those times in this file, and take from it the ones that it has
    #[arg(long, value_name = "FILE", requires = "refit")]
    times: Option<PathBuf>,
}

/// Where kernels are built and run.
struct Site<'a> {
    tools: &'a Toolchain,
    machine: &'a Machine,
    folder: &'a Path,
    threads: Threads,
}

impl Arguments {
    /// `None` unless the corpus is asked for. Else tells whether all results had clang's bits.
    pub fn run(&self, tools: &Toolchain, machine: &Machine, folder: &Path) -> Result<Option<bool>> {
        let site = || {
            let runtime = Path::new(tools.llvm("clang").get_program()).with_file_name("../lib/libomp.so");
            anyhow::Ok(Site { tools, machine, folder, threads: Threads::load(&runtime)? })
        };
        if let Some(count) = self.refit {
            return fit::refit(&measurements::gather(&site()?, count, self.times.as_deref())?)
                .map(|()| Some(true));
        }
        let survey =
            |count: u64| survey::run(&site()?, self.seed..self.seed + count, self.baseline.as_deref());
        self.corpus.map(survey).transpose()
    }
}

impl Site<'_> {
    fn source(&self, kernel: &Kernel) -> Result<PathBuf> {
        let path = self.folder.join(format!("{}.c", kernel.seed));
        fs::write(&path, &kernel.source)?;
        Ok(path)
    }

    /// As users build: with clang's default contraction.
    fn flags(&self) -> Vec<String> {
        self.machine.flags().split_whitespace().chain(["-fopenmp", "-fPIC", "-w"]).map(String::from).collect()
    }

    /// A shared library. `compiler` is clang, or some `kiln cc`.
    fn build(&self, mut compiler: Command, source: &Path, name: &str) -> Result<PathBuf> {
        let library = source.with_extension(format!("{name}.so"));
        output_of(compiler.args(self.flags()).arg(source).args(["-shared", "-lm", "-o"]).arg(&library))?;
        Ok(library)
    }
}

fn kiln_cc(tools: &Toolchain) -> Command {
    let mut kiln = tools.kiln();
    kiln.arg("cc");
    kiln
}

/// The value at this share of the way through.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
