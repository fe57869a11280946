//! `kiln tune`. `recording` runs the program once, `candidates` proposes scripts, `arena` builds and times them on the
//! recorded inputs, `search` decides between them, and `output` keeps the winners.

mod arena;
mod candidates;
mod clock;
mod output;
mod recording;
mod search;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_command::refuse_to_overwrite;
use kiln_driver::{ScriptFile, Verdict};
use kiln_ir::prelude::*;
use kiln_mlir::isolate;

use self::arena::Arena;
use self::clock::Clock;
use self::output::Output;
use crate::c;
use crate::job::{self, Job};

/// A region with less of the time in all regions is left to automatic mode.
const LEAST_SHARE: f64 = 0.05;

/// Search for faster scripts than the automatic ones, on the inputs of one run of the program
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// C, C++ or Fortran, by its extension, or else MLIR. It has a `main`, or the flags name a file that has
    file: PathBuf,
    /// The time for everything, the run of the program included
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// The script file. What it holds already is replaced only by something faster
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// An argument for the program; give one for each
    #[arg(long = "arg", value_name = "WORD", allow_hyphen_values = true)]
    program_arguments: Vec<OsString>,
    #[command(flatten)]
    settings: job::Settings,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { file, budget, output, program_arguments, settings } = arguments;
    let clock = Clock::start(budget)?;
    let arguments = job::Arguments { file, script: None, settings };
    let (job, folder) = (Job::load(&arguments)?, tempfile::tempdir()?);
    refuse_to_overwrite(&output, &job.inputs)?;
    let copy = job.module.clone_module();
    let regions = isolate::regions(job.survey.in_copy(&copy));
    ensure!(!regions.is_empty(), "{} has no loops that Kiln can model; `kiln explain` says why", job.name);

    let plan = job.plan_for(job.survey.in_copy(&job.module.clone_module()));
    job.report(plan.messages.iter().filter(|it| it.is_error()))?;

    let mut output = Output::open(&output, &job, &plan)?;
    if let Some((mut compilation, unit)) = arguments.compilation()?.zip(job.unit.as_ref()) {
        let file = ScriptFile::new(output.name(), output.text()?);
        // It has had its warnings.
        compilation.unset("functions");
        c::check_names(&compilation, Some(&file).filter(|it| !it.text.is_empty()), Some(&unit.source))?;
    }

    clock.show("running the program");
    let times = recording::make(&arguments, &job, &program_arguments, folder.path(), &clock)?;
    let reached =
        regions.iter().enumerate().filter_map(|(place, it)| Some((place, *times.get(&it.number())?)));
    let reached = reached.sorted_by(|left, right| right.1.total_cmp(&left.1)).collect_vec();
    ensure!(
        !reached.is_empty(),
        "the program has not reached any optimized region of {} with enough work to tune; `kiln explain` lists the regions",
        job.name
    );
    let total: f64 = reached.iter().map(|it| it.1).sum();
    let hot = reached.iter().enumerate().filter(|(rank, it)| *rank == 0 || it.1 >= LEAST_SHARE * total);
    let hot = hot.map(|it| *it.1).collect_vec();
    for (rank, &(place, seconds)) in hot.iter().enumerate().take_while(|_| !clock.is_interrupted()) {
        let share = seconds / hot[rank..].iter().map(|it| it.1).sum::<f64>();
        let header = &regions[place].header;
        clock.say(&format!(
            "{header}: {seconds:.3} s, {:.0}% of the time in regions",
            100.0 * seconds / total
        ));
        let planned = &plan.regions[place];
        if let Verdict::LeaveAlone(why) = &planned.verdict {
            clock.say(&format!("  left alone: {why}"));
            continue;
        }
        let searched = Arena::new(&job, planned, &regions[place], folder.path(), &clock)
            .and_then(|arena| search::run(&arena, planned, &mut output, clock.after_share(share)));
        match searched {
            // The child processes were cut short, which is no fault of the region's.
            Err(_) if clock.is_interrupted() => clock.say("  interrupted before anything was measured"),
            Err(_) if clock.is_over() => {
                ensure!(rank > 0, "the budget has run out before `{header}` was measured; raise --budget");
                clock.say("  no time is left for it");
            }
            other => other?,
        }
    }
    Ok(if clock.is_interrupted() { ExitCode::from(130) } else { ExitCode::SUCCESS })
}
