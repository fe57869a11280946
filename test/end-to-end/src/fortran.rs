//! Fortran keeps the bits that plain flang gives it.

use std::process::Command;

use anyhow::Result;
use kiln_harness::fortran::{self, Call, Program};

use crate::support::{data, tools};

const FLAGS: [&str; 3] = ["-O3", "-march=native", "-ffp-contract=off"];

fn flang() -> Command {
    let mut flang = tools().llvm("flang");
    flang.args(FLAGS);
    flang
}

fn kiln() -> Command {
    let mut kiln = tools().kiln();
    kiln.arg("fc").args(FLAGS).args(fortran::with_threads(&flang()));
    kiln.args(["--no-thresholds", "-Rpass=kiln", "-mllvm", "-kiln-trace-fallbacks=true"]);
    kiln
}

#[test]
fn each_kernel_runs_new_loops_with_the_same_bits() -> Result<()> {
    for kernel in fortran::kernels()? {
        let (folder, name) = (tempfile::tempdir()?, kernel.file_name().unwrap().display().to_string());
        let old = Program::of_kernel(&mut flang(), &kernel, &folder.path().join("old"))?;
        let new = Program::of_kernel(&mut kiln(), &kernel, &folder.path().join("new"))?;
        assert!(
            new.remarks.lines().filter(|it| it.contains(&name) && it.contains("applied")).count() >= 2,
            "{name}"
        );
        for (size, is_twin, threads) in itertools::iproduct!([0, 1, 7, 37], [false, true], [1, 3]) {
            let call = Call { size: Some(size), is_twin, seconds: 0.0, threads };
            let found = new.run(&call)?;
            assert_eq!(found.digest, old.run(&call)?.digest, "{name} at {size}");
            assert!(size < 37 || found.complaints.is_empty(), "{name}: {}", found.complaints);
        }
    }
    Ok(())
}

#[test]
fn whole_arrays_and_masked_statements_become_plain_loops() -> Result<()> {
    let (folder, source) = (tempfile::tempdir()?, data("fortran/assignments.f90"));
    let old = Program::of(&mut flang(), &[&source], &folder.path().join("old"))?.command(1).output()?;
    let new = Program::of(&mut kiln(), &[&source], &folder.path().join("new"))?;
    // A time loop, which no call of the runtime interrupts; `where`; `forall`, and the same with a mask.
    for line in [14, 54, 67, 68] {
        let at = format!("assignments.f90:{line}:");
        assert!(
            new.remarks.lines().any(|it| it.contains(&at) && it.contains("applied")),
            "{line}: {}",
            new.remarks
        );
    }
    for threads in [1, 3] {
        let found = new.command(threads).output()?;
        assert!(old.status.success() && found.status.success());
        assert_eq!(String::from_utf8(found.stdout)?, String::from_utf8_lossy(&old.stdout));
    }
    Ok(())
}

#[test]
fn a_reduced_expression_needs_no_temporary() -> Result<()> {
    let (folder, source) = (tempfile::tempdir()?, data("fortran/reductions.f90"));
    let old = Program::of(&mut flang(), &[&source], &folder.path().join("old"))?.command(1).output()?;
    let scripts = folder.path().join("scripts");
    let new =
        Program::of(kiln().arg("--emit-scripts").arg(&scripts), &[&source], &folder.path().join("new"))?;
    let text = std::fs::read_to_string(std::fs::read_dir(scripts)?.next().unwrap()?.path())?;
    for name in ["change", "shortest", "distance"] {
        let block = text.split("scop ").find(|it| it.contains(&format!("kernels::{name}"))).unwrap();
        assert!(block.contains("vectorize") && !block.contains("temporary"), "{block}");
    }
    let found = new.command(3).output()?;
    assert!(old.status.success() && found.status.success());
    assert_eq!(String::from_utf8(found.stdout)?, String::from_utf8_lossy(&old.stdout));
    Ok(())
}

#[test]
fn awkward_arrays_behave_as_with_plain_flang() -> Result<()> {
    let (folder, source) = (tempfile::tempdir()?, data("fortran/traps.f90"));
    let old = Program::of(&mut flang(), &[&source], &folder.path().join("old"))?.command(1).output()?;
    let new = Program::of(&mut kiln(), &[&source], &folder.path().join("new"))?;
    for line in [14, 26, 45, 56] {
        assert!(
            new.remarks.contains(&format!("traps.f90:{line}:5: remark: applied")),
            "{line}: {}",
            new.remarks
        );
    }
    for threads in [1, 3] {
        let found = new.command(threads).output()?;
        assert!(old.status.success() && found.status.success());
        assert_eq!(found.stdout, old.stdout);
        let [old, found] = [&old.stderr, &found.stderr].map(|it| String::from_utf8_lossy(it));
        for flag in ["INVALID", "DIVBYZERO", "OVERFLOW"] {
            assert!(old.contains(flag) || !found.contains(flag), "{found}");
        }
        assert!(
            ["kernels::turn", "kernels::move", "kernels::folded"].iter().all(|it| found.contains(it)),
            "{found}"
        );
    }
    Ok(())
}

#[test]
fn a_quotient_stays_under_its_condition() -> Result<()> {
    let (folder, source) = (tempfile::tempdir()?, data("fortran/means.f90"));
    let found = Program::of(&mut kiln(), &[&source], folder.path())?.command(1).output()?;
    assert_eq!(String::from_utf8(found.stdout)?, "FFF  1.0\nFFF  1.1\n");
    Ok(())
}
