//! The benchmark's kernels: their bits, and their scripts.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use kiln_harness::{Convention, Kernel, Program, Trial, benchmark_kernels, output_of, repository};

use crate::support::{awkward_calls, directives, kiln_opt, overlapping_calls, tests, tools};

/// Scripts depend on the processor.
const FIXED_CPU: [&str; 2] = ["--cpu", "skylake-avx512"];

fn path(name: &str) -> PathBuf {
    repository().join(format!("tools/bench/kernels/{name}.mlir"))
}

fn keeps_its_bits(name: &str) -> Result<()> {
    let kernel = Kernel::read(&path(name))?;
    let trial = Trial::new(tools(), &kernel.text)?;
    let reference = trial.reference(&kernel)?;
    let calls = [awkward_calls(&kernel)?, overlapping_calls(&kernel)?].concat();
    for options in ["thresholds=false", "thresholds=false cpu=haswell", ""] {
        let optimized = trial.optimize(options)?;
        assert!(optimized.is_transformed(), "with `{options}`");
        trial.compare(&kernel, &reference, &optimized, &calls)?;
    }
    Ok(())
}

tests! {
    two_mm: keeps_its_bits("2mm");
    atax: keeps_its_bits("atax");
    beamforming: keeps_its_bits("beamforming");
    convolution: keeps_its_bits("convolution");
    covariance: keeps_its_bits("covariance");
    gemm: keeps_its_bits("gemm");
    jacobi_2d: keeps_its_bits("jacobi-2d");
    lu: keeps_its_bits("lu");
    mvt: keeps_its_bits("mvt");
    seidel_2d: keeps_its_bits("seidel-2d");
    syrk: keeps_its_bits("syrk");
    trmm: keeps_its_bits("trmm");
}

#[test]
fn the_stock_tools_make_a_threaded_vectorized_program() -> Result<()> {
    let kernel = Kernel::read(&path("gemm"))?;
    let folder = tempfile::tempdir()?;
    let [lowered, llvm_ir, object] = ["gemm.mlir", "gemm.ll", "gemm.o"].map(|name| folder.path().join(name));
    output_of(tools().mlir_opt(&path("gemm"), "kiln-optimize,kiln-lower")?.arg("-o").arg(&lowered))?;
    tools().translate(&lowered, &llvm_ir)?;
    // With no -ffp-contract=off, as a user would compile it.
    output_of(tools().llvm("clang").args(["-O3", "-fopenmp", "-c"]).arg(&llvm_ir).arg("-o").arg(&object))?;
    let llvm_ir = fs::read_to_string(llvm_ir)?;
    assert!(llvm_ir.contains("@__kmpc_fork_call") && llvm_ir.contains("fmul <"));
    assert!(llvm_ir.contains(r#"!"branch_weights", i32 2000, i32 1"#), "the register tile has no weights");

    let calls = [kernel.call(kernel.quick())?];
    let expected = Trial::new(tools(), &kernel.text)?.reference(&kernel)?.run(&calls, 1)?;
    let found = Program::link(tools(), &object, &kernel, Convention::Mlir)?.run(&calls, 4)?;
    assert_eq!(found[0].difference_from(&expected[0]), None);
    Ok(())
}

#[test]
fn replaying_a_script_gives_the_same_bytes() -> Result<()> {
    let script = tempfile::NamedTempFile::new()?;
    let script = script.path().to_str().expect("a plain name");
    for kernel in benchmark_kernels()? {
        kiln_opt(&kernel, &["--emit=script", "-o", script])?;
        assert!(!directives(&fs::read_to_string(script)?).is_empty(), "{}", kernel.display());
        for form in ["--emit=mlir", "--emit=llvm"] {
            let (automatic, replayed) =
                (kiln_opt(&kernel, &[form])?, kiln_opt(&kernel, &[form, "--script", script])?);
            let first_change = automatic.lines().zip(replayed.lines()).find(|(a, b)| a != b);
            assert!(automatic == replayed, "{} {form}: {first_change:?}", kernel.display());
        }
    }
    Ok(())
}

#[test]
fn each_version_of_gemm_is_short() -> Result<()> {
    for cpu in ["native", "skylake-avx512", "haswell"] {
        let script = kiln_opt(&path("gemm"), &["--emit=script", "--cpu", cpu])?;
        let lengths =
            directives(&script).split(|it| *it == "when").skip(1).map(<[_]>::len).collect::<Vec<_>>();
        assert!(
            (1..=3).contains(&lengths.len()) && lengths.iter().all(|it| (1..=10).contains(it)),
            "{script}"
        );
    }
    Ok(())
}

#[test]
fn scripts_are_as_recorded() -> Result<()> {
    for kernel in benchmark_kernels()? {
        let mut kiln = tools().kiln();
        // A script quotes its source's path.
        kiln.current_dir(kernel.parent().expect("a folder"));
        kiln.arg("opt").arg(kernel.file_name().expect("a file")).arg("--emit=script").args(FIXED_CPU);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true, snapshot_path => "../scripts" }, {
            insta::assert_snapshot!(Kernel::read(&kernel)?.name, output_of(&mut kiln)?);
            anyhow::Ok(())
        })?;
    }
    Ok(())
}
