//! The same bytes on every run, and no part of them after a run that is killed.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use itertools::Itertools;
use kiln_harness::{output_of, repository};

use crate::support::tools;

fn kernel(name: &str) -> PathBuf {
    repository().join("tools/bench/kernels").join(name)
}

#[test]
fn mlir_threading_changes_no_byte() -> Result<()> {
    let module = |name| anyhow::Ok(format!("module {{\n{}}}\n", fs::read_to_string(kernel(name))?));
    let modules: String =
        ["2mm.mlir", "atax.mlir", "gemm.mlir", "mvt.mlir"].map(module).into_iter().try_collect()?;
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, modules)?;
    // Nested, the pass itself runs on several threads at once.
    for passes in ["kiln-optimize,kiln-lower", "builtin.module(kiln-optimize)"] {
        let run = |flag| output_of(tools().mlir_opt(input.path(), passes)?.args(flag));
        let alone = run(Some("--mlir-disable-threading"))?;
        assert!(alone.contains("omp.parallel"), "{passes}");
        assert!(run(None)? == alone && run(None)? == alone, "{passes}");
    }
    Ok(())
}

#[test]
fn clang_makes_the_same_object_every_time() -> Result<()> {
    let object = tempfile::NamedTempFile::new()?;
    for source in ["polybench/correlation.c", "applications/nbody.c"] {
        let compile = || {
            output_of(&mut tools().compiler_with_kiln(&kernel(source), "-O1 -g", object.path()))?;
            anyhow::Ok(fs::read(object.path())?)
        };
        let first = compile()?;
        assert!(first.windows(6).any(|name| name == b".kiln0"), "{source}");
        assert!(compile()? == first, "{source}");
    }
    Ok(())
}

/// Runs the command once, and then again so that it is killed in the middle of writing its one file in `folder`.
fn is_killed_without_a_trace(command: &mut Command, folder: &Path) -> Result<()> {
    const FILE_TOO_LARGE: i32 = 25;
    let contents = || -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let paths: Vec<_> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
        paths.into_iter().map(|path| Ok((path.clone(), fs::read(path)?))).collect()
    };
    output_of(command)?;
    let [(path, whole)] = &contents()?[..] else { panic!("there should be one file") };
    assert!(whole.len() > 512);
    fs::write(path, "old")?;

    // A process gets a fatal signal when a file passes one block of 512 bytes.
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -c 0; ulimit -f 1; exec \"$0\" \"$@\""]);
    let output = limited.arg(command.get_program()).args(command.get_args()).output()?;
    let says_so = String::from_utf8_lossy(&output.stderr).contains("File size limit exceeded");
    assert!(output.status.signal() == Some(FILE_TOO_LARGE) || says_so, "{output:?}");
    assert_eq!(contents()?, [(path.clone(), b"old".to_vec())]);
    Ok(())
}

#[test]
fn a_killed_kiln_leaves_the_old_output() -> Result<()> {
    let (folder, mut kiln) = (tempfile::tempdir()?, tools().kiln());
    kiln.arg("opt").arg(kernel("mvt.mlir")).arg("-o").arg(folder.path().join("out.mlir"));
    is_killed_without_a_trace(&mut kiln, folder.path())
}

#[test]
fn a_killed_clang_leaves_the_old_scripts() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let flags = format!(
        "-O1 -fno-integrated-cc1 -fno-crash-diagnostics -mllvm -kiln-emit-scripts={}",
        folder.path().display()
    );
    let mut clang = tools().compiler_with_kiln(&kernel("2mm.c"), &flags, Path::new("/dev/null"));
    is_killed_without_a_trace(&mut clang, folder.path())
}
