//! Runs `kiln tune` on a kernel, with the benchmark's driver as its program.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use kiln_harness::{Convention, Kernel, Program};

use crate::build::Builder;
use crate::job::Job;

pub struct Tuned {
    pub script: PathBuf,
    pub seconds: f64,
}

impl Builder<'_> {
    pub fn tune(&self, job: &Job, budget: u32, folder: &Path) -> Result<Tuned> {
        ensure!(Kernel::is_c(&job.source), "`--tune` takes only kernels in C");
        let (driver, script) = (folder.join("tuned.driver.c"), folder.join("tuned.clay"));
        Program::write_driver(&job.kernel, Convention::C, &driver)?;
        let mut kiln = self.tools.kiln();
        kiln.arg("tune").arg(&job.source).arg("-o").arg(&script);
        kiln.args(["--budget", &budget.to_string(), "--cpu", &self.machine.cpu]);
        kiln.args(["--", "-ffp-contract=off"]).arg(driver);
        kiln.stdin(Program::input(&[job.kernel.call(&job.sizes)?], Convention::C)?);
        let start = Instant::now();
        let status = kiln.env("OMP_NUM_THREADS", self.machine.threads.to_string()).status()?;
        ensure!(status.success(), "`kiln tune` has ended with {status}");
        Ok(Tuned { script, seconds: start.elapsed().as_secs_f64() })
    }
}
