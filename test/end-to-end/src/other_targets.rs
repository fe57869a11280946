//! Code for AArch64, under an emulator and on one thread, gives the bits that the stock lowering does on the host.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kiln_harness::models::{self, Lowering, Outcome, Scale};
use kiln_harness::{Convention, Kernel, Program, Trial, benchmark_kernels, output_of};

use crate::support::{awkward_calls, data, kiln_opt, tools};

const TRIPLE: &str = "aarch64-linux-gnu";

/// The emulator, set to run the program of a module and a driver.
fn emulated(module: &Path, driver: &Path, flags: &[&str]) -> Result<Command> {
    let [llvm_ir, program] = ["ll", "arm"].map(|it| driver.with_extension(it));
    let text = kiln_opt(module, &[&["--emit=llvm", "--triple", TRIPLE], flags].concat())?;
    assert!(text.contains(&format!("target triple = \"{TRIPLE}\"")) && !text.contains("target-cpu"));
    fs::write(&llvm_ir, text)?;
    let mut clang = tools().llvm("clang");
    clang.arg(format!("--target={TRIPLE}")).args([
        "-O1",
        "-w",
        "-ffp-contract=off",
        "-static",
        "-fuse-ld=lld",
    ]);
    clang.args([&llvm_ir, driver, &data("other-targets/one-thread.c")]).args([
        "-lm",
        "-Wl,--unresolved-symbols=ignore-all",
        "-o",
    ]);
    output_of(clang.arg(&program))?;
    let mut emulator = Command::new("qemu-aarch64");
    emulator.arg(program);
    Ok(emulator)
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it needs Debian's cross tools")]
fn the_benchmarks_kernels_keep_their_bits() -> Result<()> {
    for path in benchmark_kernels()? {
        let (kernel, folder) = (Kernel::read(&path)?, tempfile::tempdir()?);
        let (driver, calls) = (
            folder.path().join("driver.c"),
            awkward_calls(&kernel)?.into_iter().step_by(5).collect::<Vec<_>>(),
        );
        Program::write_driver(&kernel, Convention::Mlir, &driver)?;
        let expected = Trial::new(tools(), &kernel.text)?.reference(&kernel)?.run(&calls, 1)?;
        let found =
            Program::run_by(emulated(&path, &driver, &["--no-thresholds"])?, Convention::Mlir, &calls, 1)?.0;
        for ((call, found), expected) in calls.iter().zip(found).zip(&expected) {
            assert_eq!(found.difference_from(expected), None, "{}", call.label);
        }
    }
    Ok(())
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it needs Debian's cross tools")]
fn a_model_keeps_its_bits() -> Result<()> {
    let (model, folder) =
        (models::all(Scale { is_quick: true, is_fast_math: false }).remove(0), tempfile::tempdir()?);
    let expected =
        Outcome::of(&mut Command::new(model.build(tools(), Lowering::Stock, "native", folder.path())?))?;
    let driver = folder.path().join("driver.c");
    fs::write(&driver, model.driver())?;
    let found = Outcome::of(&mut emulated(&model.bufferize(tools(), true, folder.path())?, &driver, &[])?)?;
    assert_eq!(found.digest, expected.digest);
    Ok(())
}
