//! Kernels in Fortran, beside flang, gfortran and their own twins on explicit-shape arrays.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use comfy_table::{Table, presets};
use itertools::Itertools;
use kiln_harness::fortran::{self, Call, Program};

use crate::models::Site;

/// For each program in each round.
const SECONDS: f64 = 0.3;
const QUICK_SIZE: u32 = 100;

fn name_of(kernel: &Path) -> String {
    kernel.file_stem().unwrap_or_default().display().to_string()
}

pub fn run(wanted: &[String], site: &Site) -> Result<()> {
    let mut kernels = fortran::kernels()?;
    let names = kernels.iter().map(|it| name_of(it)).collect_vec();
    for name in wanted {
        ensure!(names.contains(name), "there is no kernel `{name}` in Fortran, but {}", names.join(", "));
    }
    kernels.retain(|it| wanted.is_empty() || wanted.contains(&name_of(it)));
    let (mut table, mut logarithms) = (Table::new(), 0.0);
    let header = ["Kernel", "flang, ms", "gfortran, ms", "Kiln, ms", "Its twin, ms", "Speed-up"];
    table.load_preset(presets::ASCII_MARKDOWN).set_header(header);
    for kernel in &kernels {
        let best = measure(kernel, site)?;
        let speedup = best[0].min(best[1]) / best[2];
        logarithms += speedup.ln();
        let times = best
            .map(|it| if it.is_finite() { format!("{:.1}", it * 1e3) } else { "not installed".to_owned() });
        table.add_row([&[name_of(kernel)][..], &times, &[format!("{speedup:.2}x")]].concat());
    }
    let mean = (logarithms / kernels.len() as f64).exp();
    println!("{table}\nThreads: {}. Geometric mean over the faster rival: {mean:.2}x", site.machine.threads);
    Ok(())
}

/// The least seconds of flang, gfortran, Kiln, and Kiln on the twin.
fn measure(kernel: &Path, site: &Site) -> Result<[f64; 4]> {
    let build = |compiler: &mut Command, folder: &str| {
        compiler.args(["-O3", "-ffp-contract=off", &format!("-march={}", site.machine.cpu)]);
        Program::of_kernel(compiler, kernel, &site.folder.join(name_of(kernel)).join(folder))
    };
    let flang = build(&mut site.tools.llvm("flang"), "flang")?;
    let gfortran =
        fortran::has_gfortran().then(|| build(&mut Command::new("gfortran"), "gfortran")).transpose()?;
    let kiln =
        build(site.tools.kiln().arg("fc").args(fortran::with_threads(&site.tools.llvm("flang"))), "kiln")?;
    let turns =
        [(Some(&flang), false), (gfortran.as_ref(), false), (Some(&kiln), false), (Some(&kiln), true)];
    let (mut best, mut expected) = ([f64::INFINITY; 4], None);
    for (_, (number, (program, is_twin))) in (0..site.rounds).cartesian_product(turns.into_iter().enumerate())
    {
        let Some(program) = program else { continue };
        let size = site.is_quick.then_some(QUICK_SIZE);
        let outcome =
            program.run(&Call { size, is_twin, seconds: SECONDS, threads: site.machine.threads })?;
        // gfortran has its own order for the terms of an intrinsic.
        let is_same = number == 1 || *expected.get_or_insert(outcome.digest) == outcome.digest;
        ensure!(is_same, "{}: the bits are not flang's", name_of(kernel));
        best[number] = best[number].min(outcome.seconds);
    }
    Ok(best)
}
