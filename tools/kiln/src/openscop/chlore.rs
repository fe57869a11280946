//! `kiln chlore`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use kiln_command::refuse_to_overwrite;

use super::{Text, header};
use crate::files;

/// Print the script that turns one schedule into another
#[derive(clap::Args)]
pub struct Arguments {
    /// OpenScop with the schedule to start from; `-` is the standard input
    from: PathBuf,
    /// OpenScop for the same program, with the schedule to reach
    to: PathBuf,
    /// Where to write the script, in place of the standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    arguments.output.iter().try_for_each(|it| refuse_to_overwrite(it, [&arguments.from, &arguments.to]))?;
    let (from, to) = (Text::read(&arguments.from)?, Text::read(&arguments.to)?);
    let (starts, goals) = (from.regions()?, to.regions()?);
    let count = starts.len();
    ensure!(
        count == goals.len(),
        "the files differ in their number of SCoPs: {count} in {}, {} in {}",
        from.name,
        goals.len(),
        to.name
    );
    let mut scripts = Vec::new();
    for (index, (start, goal)) in starts.iter().zip(&goals).enumerate() {
        let schedule = goal.schedule_for(start.scop()).map_err(|error| to.locate(error))?;
        let script = kiln_chlore::script(start.scop(), &schedule);
        let mut script = script.with_context(|| format!("{}:{}", to.name, goal.line()))?;
        script.header = (count > 1).then(|| header(index));
        scripts.push(script.to_string());
    }
    files::write(arguments.output.as_deref(), &scripts.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
