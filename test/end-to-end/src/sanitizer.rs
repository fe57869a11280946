//! Generated code under AddressSanitizer. It watches Kiln's own buffers; the driver's guard pages watch the arrays.
//!
//! The clang plugin leaves sanitized functions alone, so the checks go into the LLVM IR afterwards.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use kiln_harness::{Call, Convention, Kernel, Program, Suite, output_of, repository};

use crate::support::{kiln_opt, tools};

/// GCC's runtime, which comes with `g++`, serves LLVM's checks too.
const RUNTIME: [&str; 3] = ["-Wl,--whole-archive", "-l:libasan.a", "-Wl,--no-whole-archive"];

fn llvm_ir(source: &Path) -> Result<String> {
    let flags: &[&str] = if Kernel::is_c(source) { &["--", "-O1", "-fPIC"] } else { &[] };
    kiln_opt(source, &[&["--emit=llvm", "--no-thresholds"], flags].concat())
}

/// Fails with the sanitizer's report, if there is one.
fn run(source: &Path, llvm_ir: &str) -> Result<()> {
    let (kernel, folder) = (Kernel::read(source)?, tempfile::tempdir()?);
    let [plain, checked, object] = ["plain.ll", "checked.bc", "kernel.o"].map(|it| folder.path().join(it));
    fs::write(&plain, llvm_ir)?;
    let mut opt = tools().llvm("opt");
    opt.args(["-passes=forceattrs,asan", "-force-attribute=sanitize_address"]);
    output_of(opt.arg(&plain).arg("-o").arg(&checked))?;
    tools().compile(&checked, "-O0 -march=native", &object)?;
    let convention = if Kernel::is_c(source) { Convention::C } else { Convention::Mlir };
    let program = Program::link_with(tools(), &object, &kernel, convention, &RUNTIME)?;
    let (_, report) = program.run_and_listen(&calls(&kernel)?, 3)?;
    ensure!(report.is_empty(), "{}: {report}", source.display());
    Ok(())
}

/// Each with its arrays against the guard page behind them, and then against the one before.
fn calls(kernel: &Kernel) -> Result<Vec<Call>> {
    const SIZES: [i64; 6] = [1, 3, 8, 13, 17, 33];
    let (names, mut calls) = (kernel.size_names(), Vec::new());
    for turn in 0..2 * SIZES.len() {
        let is_uniform = turn < SIZES.len() && names.len() < 5;
        let sizes = SIZES.into_iter().cycle().skip(turn).step_by(if is_uniform { SIZES.len() } else { 1 });
        let call = kernel.call(&names.iter().map(|&name| name.to_owned()).zip(sizes).collect())?;
        calls.extend([call.clone(), call]);
    }
    calls.iter_mut().step_by(2).for_each(|call| call.guard_the_end = true);
    Ok(calls)
}

fn is_clean(suite: Suite) -> Result<()> {
    suite.files()?.iter().try_for_each(|source| run(source, &llvm_ir(source)?))
}

#[test]
fn the_kernels_in_mlir_are_clean() -> Result<()> {
    is_clean(Suite::Mlir)
}

#[test]
#[ignore = "takes a minute"]
fn the_kernels_in_c_are_clean() -> Result<()> {
    is_clean(Suite::Polybench).and_then(|()| is_clean(Suite::Applications))
}

#[test]
fn a_buffer_that_is_too_small_is_caught() -> Result<()> {
    let source = repository().join("tools/bench/kernels/gemm.mlir");
    let stingy = "define ptr @stingy(i64 %bytes) {
        %memory = call ptr @malloc(i64 %bytes)
        %end = getelementptr i8, ptr %memory, i64 256
        %rest = sub i64 %bytes, 256
        call void @__asan_poison_memory_region(ptr %end, i64 %rest)
        ret ptr %memory
    }
    declare void @__asan_poison_memory_region(ptr, i64)";
    let planted = llvm_ir(&source)?.replace("call ptr @malloc(", "call ptr @stingy(") + stingy;
    let report = format!("{:#}", run(&source, &planted).expect_err("the packed copy overruns its block"));
    assert!(report.contains("use-after-poison"), "{report}");
    Ok(())
}
