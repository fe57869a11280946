//! Ordinary code is transformed, and keeps its bits. `styles/check.h` says how the programs are marked up.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kiln_harness::output_of;

use super::{both_outputs, plain, with_kiln};
use crate::support::{data, tests, tools};

const ALWAYS: &str =
    "-mllvm -kiln-thresholds=false -mllvm -kiln-trace-fallbacks=true -Rpass=kiln -Rpass-missed=kiln";

tests! {
    arrays: check("arrays.c", "-march=native -fopenmp");
    borders: check("borders.c", "-march=native -fopenmp");
    counters: check("counters.c", "-march=native -fopenmp");
    values: check("values.c", "-march=native -fopenmp");
    reductions: check("reductions.c", "-march=native -fopenmp");
    lanes: check("lanes.c", "-march=native -fopenmp");
    lanes_on_the_baseline_processor: check("lanes.c", "-fopenmp");
    classes: check("classes.cpp", "-march=native -fopenmp --driver-mode=g++ -std=c++20");
    indirect: check("indirect.c", "-march=native -fopenmp");
    tables: check("tables.c", "-march=native -fopenmp");
    totals: check("totals.c", "-march=native -fopenmp");
    sums: check("sums.c", "-march=native -fopenmp");
    sums_on_the_baseline_processor: check("sums.c", "-fopenmp");
    scratch: check("scratch.c", "-march=native -fopenmp");
    rows: check("rows.c", "-march=native -fopenmp");
    exits: check("exits.c", "-march=native -fopenmp");
    exits_on_the_baseline_processor: check("exits.c", "-fopenmp");
    wholes: check("wholes.c", "-march=native -fopenmp");
    steps: check("steps.c", "-march=native -fopenmp");
    teams: check("teams.c", "-march=native -fopenmp");
    containers: check("containers.cpp", "-march=native -fopenmp --driver-mode=g++");
    hardened_containers: check("containers.cpp", "-g -D_GLIBCXX_ASSERTIONS -fopenmp --driver-mode=g++");
    refused: check("refused.c", "-march=native -fopenmp");
    with_debug_information: check("values.c", "-g -fno-math-errno -fno-strict-aliasing -fwrapv -fopenmp");
    with_thin_lto: check("counters.c", "-flto=thin -fopenmp");
    with_full_lto: check("arrays.c", "-flto -fopenmp");
}

/// Returns the remarks.
fn build(mut clang: Command, source: &Path, program: &Path) -> Result<String> {
    Ok(both_outputs(clang.arg(source).args(tools().linker().get_args()).arg("-o").arg(program))?.1)
}

fn check(name: &str, flags: &str) -> Result<()> {
    let (source, folder) = (data("styles").join(name), tempfile::tempdir()?);
    let [reference, optimized] = ["reference", "optimized"].map(|name| folder.path().join(name));
    build(plain(flags), &source, &reference)?;
    let remarks = build(with_kiln(&format!("{flags} {ALWAYS}")), &source, &optimized)?;
    assert!(!remarks.contains("warning"), "{remarks}");
    for (index, line) in fs::read_to_string(&source)?.lines().enumerate() {
        let expected = match line.split_once("// ").map(|parts| parts.1) {
            Some("transformed") => "remark: applied",
            Some(comment) if comment.starts_with("left: ") => &comment["left: ".len()..],
            _ => continue,
        };
        let is_it =
            |remark: &str| remark.contains(&format!("{name}:{}:", index + 1)) && remark.contains(expected);
        assert!(remarks.lines().any(is_it), "no `{expected}` for line {}:\n{remarks}", index + 1);
    }
    for (threads, arguments) in [("1", &[][..]), ("3", &[]), ("2", &["degenerate"])] {
        let run = |program: &Path| {
            both_outputs(Command::new(program).args(arguments).env("OMP_NUM_THREADS", threads))
        };
        let (hashes, fallbacks) = run(&optimized)?;
        assert_eq!(hashes, run(&reference)?.0);
        assert_eq!(fallbacks.is_empty(), arguments.is_empty() || name == "refused.c", "{fallbacks}");
    }
    Ok(())
}

#[test]
fn every_trap_keeps_its_checksum() -> Result<()> {
    let (folder, mut count) = (tempfile::tempdir()?, 0);
    for entry in fs::read_dir(data("traps"))? {
        let (trap, program) = (entry?.path(), folder.path().join("trap"));
        for options in ["", ALWAYS].iter().filter(|_| trap.extension().is_some_and(|it| it == "c")) {
            build(with_kiln(&format!("-march=native -ffp-contract=off {options}")), &trap, &program)?;
            output_of(Command::new(&program).env("OMP_NUM_THREADS", "3"))?;
            count += 1;
        }
    }
    assert!(count > 0);
    Ok(())
}
