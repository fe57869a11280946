//! The benchmark command itself.

use std::fs;

use anyhow::Result;
use kiln_harness::{output_of, repository};
use serde_json::Value;

use crate::support::tools;

#[test]
fn reports_every_program() -> Result<()> {
    let json = tempfile::NamedTempFile::new()?;
    let mut bench = tools().built("kiln-bench");
    bench.args(["mvt", "--size", "n=40", "--rounds", "2", "--show-scripts", "--json"]).arg(json.path());
    let table = output_of(&mut bench)?;
    assert!(table.contains("scop @mvt") && table.contains("| mvt "), "{table}");

    let report: Value = serde_json::from_slice(&fs::read(json)?)?;
    let programs = report["kernels"][0]["programs"].as_array().expect("a list");
    let names: Vec<_> = programs.iter().map(|program| &program["name"]).collect();
    assert_eq!(names, ["clang", "polly", "polly-parallel", "polly-tuned", "kiln"]);
    assert_eq!(programs[4]["bits"], "same");
    assert_eq!(programs[4]["seconds"].as_array().map(Vec::len), Some(2));
    assert!(programs[4]["optimizer_megabytes"].as_f64() > Some(1.0));
    Ok(())
}

#[test]
fn fails_on_a_difference_in_rounding() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let kernel = folder.path().join("gemm.mlir");
    let original = repository().join("tools/bench/kernels/gemm.mlir");
    fs::copy(&original, &kernel)?;
    let c = fs::read_to_string(original.with_extension("c"))?;
    fs::write(kernel.with_extension("c"), c.replace("A[i][k] * B[k][j]", "(A[i][k] * B[k][j])"))?;

    let mut bench = tools().built("kiln-bench");
    let output = bench.arg(&kernel).args(["--quick", "--rivals", "clang", "--rounds", "1"]).output()?;
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stdout)?.contains(" NO "));
    assert!(String::from_utf8(output.stderr)?.contains("of C is"));
    Ok(())
}
