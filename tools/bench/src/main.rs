//! Times Kiln beside other compilers, and compares their results bit for bit.

mod build;
mod chart;
mod corpus;
mod fortran;
mod job;
mod machine;
mod models;
mod race;
mod report;
mod rivals;
mod roofline;
mod tuning;

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kiln_harness::{Suite, Toolchain};

use crate::build::{Builder, Rivals};
use crate::job::{Job, Rounding};
use crate::machine::Machine;
use crate::report::Report;
use crate::roofline::{Demand, Roofline};

/// The machine's limits are measured again and again, so that they get a quiet moment as the kernels do.
const KERNELS_PER_PROBE: usize = 4;

/// Time Kiln beside other compilers, and compare their results bit for bit
#[derive(Parser)]
struct Arguments {
    /// A kernel's name, MLIR file or C file, and a script to use in place of the automatic one. Name a kernel
    /// several times to compare scripts [default: every kernel]
    #[arg(value_name = "KERNEL[=SCRIPT]")]
    kernels: Vec<String>,
    /// Measure one group of kernels
    #[arg(long, value_parser = job::suite_parser(), conflicts_with = "kernels")]
    suite: Option<Suite>,
    /// Use small sizes
    #[arg(long)]
    quick: bool,
    /// Change one size
    #[arg(long = "size", value_name = "NAME=N", value_parser = job::parse_size)]
    sizes: Vec<(String, i64)>,
    /// Make no size larger than this
    #[arg(long, value_name = "N")]
    at_most: Option<u32>,
    /// Move each size to the nearest number of this kind
    #[arg(long, value_enum)]
    round: Option<Rounding>,
    /// What to run beside Kiln
    #[arg(long, value_enum, default_value_t = Rivals::All)]
    rivals: Rivals,
    /// How often the programs take turns
    #[arg(long, default_value = "3")]
    rounds: NonZero<usize>,
    /// [default: every core]
    #[arg(long)]
    threads: Option<NonZero<usize>>,
    /// Compile for an older processor than this one, such as `znver3` for AVX2
    #[arg(long, default_value = "native")]
    cpu: String,
    /// Give `kiln tune` so many seconds for each kernel, and time its script beside the automatic one
    #[arg(long, value_name = "SECONDS")]
    tune: Option<u32>,
    /// Print each script that Kiln applied
    #[arg(long)]
    show_scripts: bool,
    /// Write every measurement to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the speed-ups in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Keep the scripts, LLVM IR, objects and programs in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    whole: models::Arguments,
    /// Time these kernels in Fortran, or all, beside flang and gfortran
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with_all = ["kernels", "suite", "models"])]
    fortran: Option<Vec<String>>,
    #[command(flatten)]
    random: corpus::Arguments,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let mut jobs = Job::list(&arguments.kernels, arguments.suite, arguments.quick, &arguments.sizes)?;
    for size in jobs.iter_mut().flat_map(|job| job.sizes.values_mut()) {
        *size = arguments.at_most.map_or(*size, |most| i64::from(most).min(*size));
        *size = arguments.round.map_or(*size, |kind| kind.nearest(*size));
    }
    let tools = Toolchain::beside_this_program()?;
    let machine = Machine::host(&tools, &arguments.cpu, arguments.threads)?;
    let scratch = tempfile::tempdir()?;
    let folder = arguments.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    if let Some(has_same_bits) = arguments.random.run(&tools, &machine, folder)? {
        return Ok(if has_same_bits { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (rounds, is_quick) = (arguments.rounds.get(), arguments.quick);
    let site = models::Site { tools: &tools, machine: &machine, folder, rounds, is_quick };
    if arguments.whole.models.is_some() {
        return arguments.whole.run(&site).map(|()| ExitCode::SUCCESS);
    } else if let Some(names) = &arguments.fortran {
        return fortran::run(names, &site).map(|()| ExitCode::SUCCESS);
    }
    let builder = Builder {
        tools: &tools,
        machine: &machine,
        rivals: arguments.rivals,
        tuning_budget: arguments.tune,
        folder,
    };

    let progress = ProgressBar::new((jobs.len() * (1 + rounds)) as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {elapsed:>3} {msg}")?)
        .with_finish(ProgressFinish::AndClear);
    let mut report = Report::new(machine.clone());
    for (number, job) in jobs.iter().enumerate() {
        if arguments.rivals == Rivals::All && number % KERNELS_PER_PROBE == 0 {
            report.note_limits(Roofline::measure(&tools, &machine, folder)?);
        }
        let name = &job.kernel.name;
        progress.set_message(format!("{name}: compiling"));
        let measured = builder.contenders(job).and_then(|contenders| {
            progress.inc(1);
            race::run(job, contenders, rounds, machine.threads, &progress)
        });
        match measured {
            Ok(results) => report.add(job, results, Demand::of(job)?),
            Err(error) => report.failures.push(format!("{name}: {error:#}")),
        }
    }
    drop(progress);

    if arguments.show_scripts {
        print!("{}", report.scripts());
    }
    print!("{report}");
    if let Some(path) = &arguments.json {
        fs::write(path, report.json()?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if let Some(path) = &arguments.chart {
        fs::write(path, chart::draw(&report.speedups())?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    report.failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
