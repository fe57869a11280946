//! Builds scripts for one region, and times two of them against each other in a child process.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Error, Result, bail, ensure};
use itertools::Itertools;
use kiln_clay::{Outcome, Script};
use kiln_driver::{Options, RegionPlan};
use kiln_mlir::isolate::{self, Isolated};
use kiln_runner::{TIMED_OUT, Toolchain, output_of};
use kiln_scop::{Dependences, Phase, guarded};
use tempfile::TempDir;

use super::clock::Clock;
use super::recording;
use crate::job::Job;
use crate::library_calls;

const COMPILE_SECONDS: f64 = 30.0;

pub struct Arena<'a> {
    job: &'a Job,
    /// With the region's own processor.
    pub options: Options,
    pub clock: &'a Clock,
    pub region: &'a Isolated<'a>,
    pub dependences: Dependences,
    /// The parameters in the recorded call.
    pub sizes: Vec<i64>,
    planned: &'a RegionPlan,
    recording: PathBuf,
    replayer: PathBuf,
    tools: Toolchain,
}

/// A legal script, compiled.
pub struct Build {
    pub script: Script,
    folder: TempDir,
}

/// How long a contest lasts.
pub struct Effort {
    pub rounds: usize,
    pub seconds: f64,
    /// It ends once the challenger takes this many times as long.
    pub hopeless: f64,
}

impl<'a> Arena<'a> {
    pub fn new(
        job: &'a Job,
        planned: &'a RegionPlan,
        region: &'a Isolated<'a>,
        folder: &Path,
        clock: &'a Clock,
    ) -> Result<Arena<'a>> {
        let (recording, replayer) = (recording::file(folder, region.number()), folder.join("replay"));
        let words = recording::words(&recording)?;
        let sizes = region.sizes(&words).filter(|_| words.len() == region.word_count());
        let sizes = sizes.context("the program has another region of this name")?;
        let tools = Toolchain::beside_this_program()?;
        let mut clang = tools.linker();
        clang.arg(recording::source(folder, "replay.c", include_str!("replay.c"))?);
        clang.arg(format!("-DKERNEL=\"{}\"", isolate::KERNEL));
        clang.arg(format!("-DPARAMETERS={}", words.iter().map(|_| "uint64_t").format(",")));
        clang.arg(format!("-DARGUMENTS={}", (0..words.len()).map(|it| format!("words[{it}]")).format(",")));
        output_of(clang.args(["-O2", "-rdynamic", "-o"]).arg(&replayer))?;
        let dependences = Dependences::of(&region.lifted.scop)?;
        let options = job.options.for_region(planned);
        Ok(Arena { job, options, clock, region, dependences, sizes, planned, recording, replayer, tools })
    }

    pub fn check(&self, script: &Script) -> Result<Outcome> {
        let (scop, optimizer) = (&self.region.lifted.scop, self.options.optimizer());
        let options = kiln_clay::Options {
            dependences: Some(&self.dependences),
            auto: Some(&optimizer),
            ..Default::default()
        };
        let run =
            || Phase::Script.run(scop, || kiln_clay::run(scop, script, options)).map_err(|it| it.message);
        guarded(run).flatten().map_err(Error::msg)
    }

    /// The version that the recorded call takes with threads. The search is for that call alone.
    pub fn version_of(&self, script: &Script) -> Result<Outcome> {
        let (whole, cores) = (self.check(script)?, self.options.target.machine.cores);
        let number = whole.version_at(
            &self.region.lifted.scop,
            &self.sizes,
            if self.planned.has_threads() { cores } else { 1 },
        )?;
        self.check(&whole.script.alone(number.unwrap_or(usize::MAX)))
    }

    /// A script without directives stands for the original loops.
    pub fn build(&self, outcome: &Outcome) -> Result<Build> {
        let program =
            (!outcome.script.directives.is_empty()).then(|| self.planned.program(outcome, &self.options));
        let (program, folder) = (program.transpose().map_err(Error::msg)?, tempfile::tempdir()?);
        let module = isolate::outline(self.region, program.as_ref(), self.options.target.machine)
            .map_err(Error::msg)?;
        library_calls::define(module.as_operation())?;
        let llvm_ir = self.job.translate_copy(module.as_operation(), &self.options.target, folder.path())?;
        let build = Build {
            script: Script { header: Some(self.region.header.clone()), ..outcome.script.clone() },
            folder,
        };
        let mut clang = self.clock.limited(&self.tools.linker(), COMPILE_SECONDS);
        clang.args(["-O3", "-shared", "-fPIC", "-Wno-override-module"]);
        output_of(clang.arg(llvm_ir).arg("-o").arg(build.library()))?;
        Ok(build)
    }

    /// The seconds of both, round by round. Fails unless their results have the same bits.
    pub fn contest(
        &self,
        [holder, challenger]: [&Build; 2],
        effort: &Effort,
        limit: f64,
    ) -> Result<Vec<[f64; 2]>> {
        let mut replay = self.clock.limited(&Command::new(&self.replayer), limit);
        replay.arg(&self.recording).arg(effort.rounds.to_string());
        replay.args([effort.seconds, effort.hopeless].map(|it| it.to_string()));
        let ran = replay.args([holder.library(), challenger.library()]).output()?;
        match ran.status.code() {
            Some(0) => {}
            Some(TIMED_OUT) => bail!("it takes too long"),
            _ => bail!("it ends with {} {}", ran.status, String::from_utf8_lossy(&ran.stderr).trim()),
        }
        let round = |(old, expected, new, found): (&str, &str, &str, &str)| {
            ensure!(found == expected, "its results have other bits");
            Ok([old.parse()?, new.parse()?])
        };
        String::from_utf8(ran.stdout)?.split_whitespace().tuples().map(round).collect()
    }
}

impl Build {
    fn library(&self) -> PathBuf {
        self.folder.path().join("region.so")
    }
}
