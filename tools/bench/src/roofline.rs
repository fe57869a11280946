//! The least time that the machine allows a kernel: its arithmetic at the peak rate, or its arrays read once.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use kiln_harness::{Convention, Kernel, Program, Toolchain, repository};
use serde::Serialize;

use crate::job::Job;
use crate::machine::Machine;

const DOUBLE_BYTES: f64 = 8.0;

#[derive(Clone, Copy, Serialize)]
pub struct Roofline {
    /// On doubles, for each second.
    pub operations: f64,
    pub bytes: f64,
}

impl Roofline {
    pub fn measure(tools: &Toolchain, machine: &Machine, folder: &Path) -> Result<Roofline> {
        let probe = |name: &str| {
            let source = repository().join("tools/bench/kernels/limits").join(name).with_extension("c");
            let (kernel, object) = (Kernel::read(&source)?, folder.join(name).with_extension("o"));
            let bits = machine.vector_bits;
            let flags = format!(
                "{} -fopenmp -mprefer-vector-width={bits} -DWIDEST_BYTES={}",
                machine.flags(),
                bits / 8
            );
            tools.compile(&source, &flags, &object)?;
            let mut call = kernel.call(kernel.large())?;
            call.repeat_for = Duration::from_millis(400);
            let (operations, (bytes, _)) = (kernel.operations(kernel.large())?, call.bytes());
            let outcomes =
                Program::link(tools, &object, &kernel, Convention::C)?.run(&[call], machine.threads)?;
            anyhow::Ok(operations.map_or(bytes as f64, |count| count as f64) / outcomes[0].time.as_secs_f64())
        };
        let rates =
            probe("peak").and_then(|operations| Ok(Roofline { operations, bytes: probe("bandwidth")? }));
        rates.context("cannot measure the machine's limits")
    }

    /// The higher of each rate.
    pub fn best(self, other: Roofline) -> Roofline {
        Roofline { operations: self.operations.max(other.operations), bytes: self.bytes.max(other.bytes) }
    }

    pub fn seconds(self, demand: Demand) -> f64 {
        f64::max(demand.operations / self.operations, demand.bytes / self.bytes)
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Demand {
    /// One on a `float` or an `int` counts half, as twice as many fit a vector.
    operations: f64,
    bytes: f64,
}

impl Demand {
    /// `None` for a kernel that does not state its operations.
    pub fn of(job: &Job) -> Result<Option<Demand>> {
        let (bytes, cell) = job.kernel.call(&job.sizes)?.bytes();
        let weight = (cell as f64 / DOUBLE_BYTES).max(0.5);
        Ok(job
            .kernel
            .operations(&job.sizes)?
            .map(|count| Demand { operations: count as f64 * weight, bytes: bytes as f64 }))
    }
}
