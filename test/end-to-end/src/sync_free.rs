//! `strategy=sync-free` on the seven primitive affine transformations of space partitioning.

use anyhow::Result;
use kiln_harness::{Kernel, Trial};

use crate::support::{awkward_calls, data, directives, kiln_opt, tests, tools};

/// `loops` is the number of parallel loops that the example's statements end up in.
fn check(example: &str, directive: &str, loops: usize) -> Result<()> {
    let path = data(&format!("sync-free/{example}.mlir"));
    let script = kiln_opt(&path, &["--emit=script", "--strategy=sync-free"])?;
    let directives = directives(&script);
    assert!(directives.contains(&directive), "{script}");
    assert_eq!(directives.iter().filter(|&&name| name == "parallelize").count(), loops, "{script}");

    let kernel = Kernel::read(&path)?;
    let trial = Trial::new(tools(), &kernel.text)?;
    let optimized = trial.optimize("strategy=sync-free thresholds=false")?;
    assert!(optimized.is_threaded(), "{script}");
    assert!(!shares_work_inside_a_loop(&optimized.mlir), "{}", optimized.mlir);
    trial.compare(&kernel, &trial.reference(&kernel)?, &optimized, &awkward_calls(&kernel)?)
}

/// Threads that share out an inner loop meet once in each iteration of the loop around it.
fn shares_work_inside_a_loop(mlir: &str) -> bool {
    let mut open_loops = Vec::new();
    mlir.lines().any(|line| {
        let indent = line.len() - line.trim_start().len();
        open_loops.retain(|&outer| outer < indent);
        if line.contains("scf.for ") || line.contains("affine.for ") {
            open_loops.push(indent);
        }
        !open_loops.is_empty()
            && ["omp.parallel", "omp.wsloop", "omp.barrier"].iter().any(|op| line.contains(op))
    })
}

tests! {
    fusion: check("fusion", "fuse", 1);
    fission: check("fission", "split", 2);
    reindexing: check("reindexing", "shift", 1);
    scaling: check("scaling", "grain", 1);
    reversal: check("reversal", "reverse", 1);
    permutation: check("permutation", "interchange", 1);
    skewing: check("skewing", "skew", 1);
}
