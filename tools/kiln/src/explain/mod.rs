//! `kiln explain`. `facts` gathers what there is to say, which is the JSON; `text` lays it out for reading.

mod facts;
mod text;

use std::process::ExitCode;

use anyhow::Result;

use crate::files;
use crate::job::{self, Job};

/// Show regions, statements, dependences and decisions; with --script, the loops after each directive
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    job: job::Arguments,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

/// An illegal script is shown step by step too, before its error.
pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut job = Job::load(&arguments.job)?;
    let plan = job.plan();
    if !plan.has_errors() || !plan.regions.is_empty() {
        let facts = facts::Explanation::of(&job, &plan);
        let text =
            if arguments.json { serde_json::to_string_pretty(&facts)? + "\n" } else { facts.to_string() };
        files::write(None, &text)?;
    }
    job.report(&plan.messages)?;
    Ok(ExitCode::SUCCESS)
}
