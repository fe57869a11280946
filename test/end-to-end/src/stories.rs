//! The examples of `docs/stories.md`.

use std::fs;

use anyhow::Result;
use kiln_harness::{Kernel, Optimized, Trial, repository};

use crate::support::{awkward_calls, tools};

const POLYNOMIAL: &str = "examples/polynomial/polynomial.mlir";
const BEAMFORMING: &str = "tools/bench/kernels/beamforming.mlir";

fn example(name: &str) -> Result<String> {
    Ok(fs::read_to_string(repository().join("examples").join(name))?)
}

/// Applies the script, and checks that it gives threads and the same bits.
fn apply(kernel: &str, script: &str) -> Result<Optimized> {
    let kernel = Kernel::read(&repository().join(kernel))?;
    let trial = Trial::new(tools(), &kernel.text)?;
    let optimized = trial.optimize(&format!("thresholds=false {}", trial.script_option(script)?))?;
    assert!(optimized.is_threaded());
    trial.compare(&kernel, &trial.reference(&kernel)?, &optimized, &awkward_calls(&kernel)?)?;
    Ok(optimized)
}

#[test]
fn polynomial_multiplication() -> Result<()> {
    apply(POLYNOMIAL, &example("polynomial/skewed.clay")?)?;
    apply(POLYNOMIAL, &example("polynomial/folded.clay")?).map(drop)
}

#[test]
fn polynomial_multiplication_needs_both_the_skew_and_the_reversal() -> Result<()> {
    let folded = example("polynomial/folded.clay")?;
    for script in ["parallelize([0]);", &folded.replace("reverse(", "# reverse(")] {
        let refusal = format!("{:#}", apply(POLYNOMIAL, script).err().expect("a refusal"));
        assert!(refusal.contains("S0[i=") && refusal.contains("Z["), "{refusal}");
    }
    Ok(())
}

#[test]
fn beamforming() -> Result<()> {
    let [pluto, corrected, by_hand] = ["distributed", "corrected", "direct"].map(|name| {
        let optimized = apply(BEAMFORMING, &example(&format!("beamforming/{name}.clay"))?)?;
        anyhow::Ok(optimized.llvm_ir)
    });
    let (pluto, corrected, by_hand) = (pluto?, corrected?, by_hand?);
    assert!(corrected == by_hand, "both ways should lead to the same code");
    assert!(corrected != pluto);
    Ok(())
}
