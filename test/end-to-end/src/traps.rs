//! Programs that careless loop optimizers get wrong. Each `main` returns 0 only if its checksum is right.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use kiln_harness::{Trial, output_of};

use crate::support::{data, tools};

#[test]
fn every_checksum_holds_and_half_the_kernels_change() -> Result<()> {
    let traps = kiln_harness::files_with("mlir", &data("traps"))?;
    for options in ["", "thresholds=false", "thresholds=false strategy=sync-free"] {
        let mut transformed = 0;
        for trap in &traps {
            let trial = Trial::new(tools(), &fs::read_to_string(trap)?)?;
            let optimized = trial.optimize(options)?;
            let program = optimized.object.with_extension("");
            output_of(
                tools().linker().arg(&optimized.object).args(["-lmlir_c_runner_utils", "-o"]).arg(&program),
            )?;
            output_of(Command::new(&program).env("OMP_NUM_THREADS", "3"))
                .with_context(|| format!("{} with `{options}`", trap.display()))?;

            // The loops that fill the arrays and sum them do not count.
            let kernel = optimized.mlir.split("func.func ").find(|text| text.starts_with("@kernel"));
            let kernel = kernel.context("the trap has no @kernel")?;
            transformed += usize::from(kernel.contains("omp.") || kernel.contains("vector."));
        }
        // Most traps are too small to repay a change.
        let least = if options.is_empty() { 1 } else { traps.len().div_ceil(2).max(1) };
        assert!(transformed >= least, "only {transformed} changed with `{options}`");
    }
    Ok(())
}

#[test]
fn kiln_run_prints_the_unoptimized_checksum() -> Result<()> {
    for trap in kiln_harness::files_with("mlir", &data("traps"))? {
        let run = |flags: &[&str]| output_of(tools().kiln().arg("run").arg(&trap).args(flags));
        let checksum: i64 = run(&["--no-opt"])?.trim().parse()?;
        assert_eq!(run(&[])?.trim().parse::<i64>()?, checksum, "{}", trap.display());
    }
    Ok(())
}
