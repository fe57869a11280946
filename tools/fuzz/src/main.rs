//! Draws programs, checks what Kiln makes of each, and shrinks those on which it is at fault.

mod batch;
mod case;
mod fortran;
mod isolate;
mod model;
mod native;
mod program;
mod script;
mod shrink;
mod tally;
mod transform;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish};
use itertools::Itertools;
use kiln_harness::Toolchain;

use crate::case::{BATCH, Case, Language};
use crate::tally::{Record, Tally};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Source {
    Mlir,
    C,
    /// Its programs are neither shrunk nor logged
    Fortran,
}

/// Compare random programs with their optimized selves
#[derive(Parser)]
struct Arguments {
    /// What the programs are written in
    #[arg(long, value_enum, default_value = "mlir")]
    language: Source,
    /// The first seed. A seed fixes the program, the options and the script
    #[arg(long, default_value = "0")]
    seed: u32,
    /// How many programs to try
    #[arg(long, default_value = "100")]
    count: u32,
    /// Compile and run one batch of MLIR in this many. C is always run, and so are programs with large sizes
    #[arg(long, value_name = "BATCHES", default_value = "4", value_parser = clap::value_parser!(u64).range(1..))]
    native_every: u64,
    /// Note each batch in this file. Of those that it lists, only the faulty programs are tried again
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Print a faulty program as it was drawn
    #[arg(long)]
    no_shrink: bool,
    /// Only print the programs
    #[arg(long)]
    print: bool,
}

fn main() -> Result<ExitCode> {
    let (arguments, tools) = (Arguments::parse(), Toolchain::beside_this_program()?);
    let first = u64::from(arguments.seed);
    let end = first + u64::from(arguments.count);
    let language = match arguments.language {
        Source::Mlir => Language::Mlir,
        Source::C => Language::C,
        Source::Fortran if !arguments.print => return fortran::campaign(first..end, &tools),
        Source::Fortran => {
            print!("{}", (first..end).map(fortran::text).join("\n"));
            return Ok(ExitCode::SUCCESS);
        }
    };
    if arguments.print {
        let text = |seed| Case::draw(language, seed, arguments.native_every).listing().text;
        print!(
            "{}{}",
            if language == Language::C { program::PRELUDE } else { "" },
            (first..end).map(text).join("\n")
        );
        return Ok(ExitCode::SUCCESS);
    }
    let done = arguments.log.as_deref().map(Record::read_all).transpose()?.unwrap_or_default();
    let progress = ProgressBar::new(end - first).with_finish(ProgressFinish::AndClear);
    let mut total = Tally::default();
    for batch in first / BATCH..end.div_ceil(BATCH) {
        let seeds = first.max(batch * BATCH)..end.min((batch + 1) * BATCH);
        progress.set_position(seeds.start - first);
        let earlier = done.iter().rfind(|it| (it.language, &it.seeds) == (language, &seeds));
        let mut tally = earlier.map(|it| it.tally.clone()).unwrap_or_default();
        let due = match earlier {
            Some(_) => std::mem::take(&mut tally.faults).into_keys().collect_vec(),
            None => seeds.clone().collect(),
        };
        if !due.is_empty() {
            tally.add(&fuzz(language, &due, &arguments, &tools, &progress)?);
            let record = Record { language, seeds, tally: tally.clone() };
            arguments.log.iter().try_for_each(|log| record.append_to(log))?;
        }
        total.add(&tally);
    }
    drop(progress);
    print!("{total}");
    Ok(if total.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fuzz(
    language: Language,
    seeds: &[u64],
    arguments: &Arguments,
    tools: &Toolchain,
    progress: &ProgressBar,
) -> Result<Tally> {
    let cases = seeds.iter().map(|&seed| Case::draw(language, seed, arguments.native_every)).collect_vec();
    let mut tally = Tally::default();
    let outcomes = batch::judge(&cases, tools)?;
    for (mut case, mut outcome) in cases.into_iter().zip(outcomes) {
        tally.count(case.seed, &outcome);
        if outcome.fault.is_some() && !arguments.no_shrink {
            (case, outcome) = shrink::shrink(case, outcome, tools)?;
        }
        if let Some(fault) = &outcome.fault {
            progress.suspend(|| println!("{}", case.report(fault, &outcome.script)));
        }
    }
    Ok(tally)
}
