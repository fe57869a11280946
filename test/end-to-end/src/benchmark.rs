//! The benchmark command itself.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use itertools::Itertools;
use kiln_harness::{output_of, repository};
use serde_json::Value;

use crate::support::{directives, tools};

#[test]
fn reports_every_program() -> Result<()> {
    let (json, folder) = (tempfile::NamedTempFile::new()?, tempfile::tempdir()?);
    // It hands the marked source back unchanged.
    let (polycc, chart) = (folder.path().join("polycc"), folder.path().join("chart.svg"));
    fs::write(&polycc, "#!/bin/sh\ngrep -q 'pragma scop' \"$1\" && cp \"$1\" \"$5\"\n")?;
    fs::set_permissions(&polycc, PermissionsExt::from_mode(0o755))?;
    let mut bench = tools().built("kiln-bench");
    bench.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH")?));
    bench.args(["mvt", "--size", "n=40", "--rounds", "2", "--show-scripts", "--json"]).arg(json.path());
    bench.arg("--chart").arg(&chart);
    let table = output_of(&mut bench)?;
    assert!(table.contains("scop @mvt") && table.contains("| mvt ") && table.contains("% |"), "{table}");
    assert!(fs::read_to_string(chart)?.contains("mvt"));

    let report: Value = serde_json::from_slice(&fs::read(json)?)?;
    let programs = report["kernels"][0]["programs"].as_array().expect("a list");
    let names: Vec<_> = programs.iter().map(|program| &program["name"]).collect();
    assert_eq!(names, ["clang", "gcc", "polly", "polly-parallel", "polly-tuned", "pluto", "kiln"]);
    assert_eq!(programs[6]["bits"], "same");
    assert_eq!(programs[6]["seconds"].as_array().map(Vec::len), Some(2));
    assert!(programs[6]["optimizer_megabytes"].as_f64() > Some(1.0));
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

#[test]
fn a_kernel_in_c_goes_through_the_clang_plugin() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (json, edited) = (folder.path().join("report.json"), folder.path().join("serial.clay"));
    let kiln_in = |request: &str| {
        let mut bench = tools().built("kiln-bench");
        bench.args([request, "--size", "samples=999", "--rivals", "clang", "--rounds", "1", "--json"]);
        output_of(bench.arg(&json).arg("--keep").arg(folder.path()))?;
        anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(&json)?)?["kernels"][0]["programs"][1].take())
    };
    let automatic = kiln_in("fir")?;
    assert_eq!(automatic["bits"], "same");
    assert!(automatic["optimizer_seconds"].as_f64() > Some(0.0));
    assert!(automatic["optimizer_megabytes"].as_f64() > Some(1.0));

    let script = fs::read_to_string(folder.path().join("fir/kiln.clay"))?;
    let mut serial = directives(&script);
    assert!(serial.contains(&"parallelize") && automatic["script"] == script, "{script}");
    serial.retain(|&directive| directive != "parallelize");
    fs::write(&edited, script.lines().filter(|line| !line.contains("parallelize(")).join("\n"))?;
    let scripted = kiln_in(&format!("fir={}", edited.display()))?;
    assert_eq!(directives(scripted["script"].as_str().expect("a text")), serial);
    Ok(())
}

#[test]
fn random_kernels_keep_their_bits() -> Result<()> {
    let table = output_of(tools().built("kiln-bench").args(["--corpus", "3", "--seed", "100000"]))?;
    assert!(table.contains(" of 3") && !table.contains("other bits"), "{table}");
    Ok(())
}
