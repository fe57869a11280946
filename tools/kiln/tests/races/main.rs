//! `kiln races`.

mod command;
mod random;

use std::fs;
use std::path::Path;
use std::process::Output;

use kiln_harness::{ForTests, Toolchain};
use serde_json::Value;

fn races(name: &str, contents: &str, arguments: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    Toolchain::for_tests()
        .kiln()
        .current_dir(folder.path())
        .args(["races", name])
        .args(arguments)
        .output()
        .unwrap()
}

fn constructs(name: &str, contents: &str) -> Vec<Value> {
    let ran = races(name, contents, &["--json"]);
    let json: Value = serde_json::from_slice(&ran.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&ran.stderr)));
    json["constructs"].as_array().unwrap().clone()
}

fn program(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/races/programs").join(name)).unwrap()
}

/// Compares the verdicts with the comments at the ends of the lines.
fn has_its_verdicts(name: &str) {
    let text = program(name);
    let commented =
        text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once(" // ")?.1)));
    let (expected, found): (Vec<(u64, &str)>, _) = (commented.collect(), constructs(name, &text));
    let is_wrong = |it: &&Value| {
        !expected.contains(&(it["position"]["line"].as_u64().unwrap(), it["verdict"].as_str().unwrap()))
    };
    let wrong: Vec<_> = found.iter().filter(is_wrong).map(Value::to_string).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(found.len(), expected.len());
}

#[test]
fn subscripts() {
    has_its_verdicts("subscripts.c");
}

#[test]
fn clauses() {
    has_its_verdicts("clauses.c");
}

#[test]
fn regions() {
    has_its_verdicts("regions.c");
}

#[test]
fn control_flow() {
    has_its_verdicts("control.c");
}

#[test]
fn classes() {
    has_its_verdicts("classes.cpp");
}

#[test]
fn directives_outside_parallel_constructs() {
    has_its_verdicts("strays.cpp");
}

#[test]
fn mlir() {
    has_its_verdicts("parallel.mlir");
}
