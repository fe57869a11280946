//! Fortran. A batch of procedures is compiled by flang with and without Kiln, and both programs are run.

mod procedure;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use itertools::Itertools;
use kiln_harness::{Toolchain, fortran, output_of};
use kiln_runner::within;

use crate::case::BATCH;

const THREADS: [usize; 2] = [1, 3];
const SECONDS: f64 = 300.0;

/// The programs of a batch have one type of element, and the same flags.
fn element(seed: u64) -> &'static str {
    ["real(8)", "real(4)", "real(8)", "complex(8)", "real(8)"][(seed / BATCH % 5) as usize]
}

pub fn text(seed: u64) -> String {
    procedure::module(seed, element(seed))
}

pub fn campaign(seeds: Range<u64>, tools: &Toolchain) -> Result<ExitCode> {
    let (mut transformed, mut faults) = (0, 0);
    for (_, batch) in &seeds.clone().chunk_by(|it| it / BATCH) {
        let findings = judge(&batch.collect_vec(), tools)?;
        for (&seed, fault) in &findings.faults {
            println!("! Seed {seed}: {}\n{}", fault.replace('\n', "\n! "), text(seed));
        }
        transformed += findings.transformed.len();
        faults += findings.faults.len();
    }
    println!("{transformed:>6} were transformed\n{faults} faults in {} programs", seeds.count());
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Default)]
struct Findings {
    transformed: HashSet<u64>,
    faults: BTreeMap<u64, String>,
}

/// What cannot be pinned on one program of a batch is looked for in each alone.
fn judge(seeds: &[u64], tools: &Toolchain) -> Result<Findings> {
    let folder = tempfile::tempdir()?;
    let expected = reference(seeds, tools, folder.path())?;
    let mut all = Findings::default();
    match (compare(seeds, &expected, tools, folder.path()), seeds) {
        (Ok(findings), _) => all = findings,
        (Err(why), &[seed]) => _ = all.faults.insert(seed, format!("{why:#}")),
        (Err(_), _) => {
            for &seed in seeds {
                let own = judge(&[seed], tools)?;
                all.transformed.extend(own.transformed);
                all.faults.extend(own.faults);
            }
        }
    }
    Ok(all)
}

/// Under contraction, which is flang's default, results would depend on LLVM's choices.
fn compile(compiler: &mut Command, seeds: &[u64], folder: &Path) -> Result<String> {
    let level = if (seeds[0] / BATCH).is_multiple_of(4) { "-O2" } else { "-O3" };
    compiler.args([level, "-march=native", "-ffp-contract=off", "-c", "kernels.f90"]);
    let ran = within(SECONDS, compiler).current_dir(folder).output()?;
    let remarks = String::from_utf8_lossy(&ran.stderr).into_owned();
    anyhow::ensure!(
        ran.status.success() && !remarks.contains("internal error"),
        "the compiler fails:\n{remarks}"
    );
    Ok(remarks)
}

fn link(tools: &Toolchain, folder: &Path) -> Result<()> {
    let mut flang = tools.llvm("flang");
    let threads = fortran::with_threads(&flang);
    output_of(flang.current_dir(folder).args(threads).args([
        "cells.o",
        "driver.o",
        "kernels.o",
        "-o",
        "program",
    ]))
    .map(drop)
}

fn run(folder: &Path, threads: usize) -> Result<String> {
    let mut program = within(SECONDS, &Command::new(folder.join("program")));
    output_of(program.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive"))
}

/// Writes the sources, and gives what the plain program prints.
fn reference(seeds: &[u64], tools: &Toolchain, folder: &Path) -> Result<String> {
    let each = |own: &dyn Fn(u64) -> String| seeds.iter().copied().map(own).join("");
    let files = [
        ("cells.f90", fortran::CELLS.to_owned()),
        ("driver.F90", include_str!("driver.F90").to_owned()),
        ("kernels.f90", each(&text)),
        ("modules.inc", each(&|it| format!("use m{it}\n"))),
        ("calls.inc", each(&|it| format!("call try({}, call_{it})\n", it % BATCH))),
    ];
    files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    compile(&mut tools.llvm("flang"), seeds, folder)?;
    let element = format!("-DELEMENT={}", element(seeds[0]));
    output_of(tools.llvm("flang").current_dir(folder).args([
        "-O1",
        "-c",
        "cells.f90",
        "driver.F90",
        &element,
    ]))?;
    link(tools, folder)?;
    run(folder, 1)
}

fn compare(seeds: &[u64], expected: &str, tools: &Toolchain, folder: &Path) -> Result<Findings> {
    let (mut kiln, mut findings) = (tools.kiln(), Findings::default());
    let names = seeds.iter().map(|it| format!("m{it}::kernel_{it}")).join(",");
    let remarks = compile(
        kiln.args(["fc", "--threads=on", "--no-thresholds", "-Rpass=kiln", "--functions", &names]),
        seeds,
        folder,
    )?;
    let owners =
        seeds.iter().flat_map(|&seed| std::iter::repeat_n(seed, text(seed).lines().count())).collect_vec();
    let lines = remarks
        .lines()
        .filter_map(|it| it.split("kernels.f90:").nth(1)?.split(':').next()?.parse::<usize>().ok());
    findings.transformed.extend(lines.filter_map(|it| owners.get(it.checked_sub(1)?)));
    link(tools, folder)?;
    for threads in THREADS {
        let found = run(folder, threads)?;
        anyhow::ensure!(found.lines().count() == expected.lines().count(), "the program ends early");
        for (old, new) in expected.lines().zip(found.lines()) {
            let [old, new] = [old, new].map(|it| it.split(';').collect_vec());
            let (number, call) = old[0].split_once(' ').expect("the driver prints both");
            let fault = match () {
                () if old[1] != new[1] => "the results differ",
                () if old[2].chars().zip(new[2].chars()).any(|it| it == ('F', 'T')) => "a new flag is raised",
                () => continue,
            };
            let seed = seeds[0] / BATCH * BATCH + number.parse::<u64>()?;
            findings.faults.entry(seed).or_insert(format!("{fault} {call}, on {threads} threads"));
        }
    }
    Ok(findings)
}
