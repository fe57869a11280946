//! `kiln clay`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use kiln_clay::{Diagnostic, Options, Place, Script, Storage};
use kiln_command::{refuse_to_overwrite, tell};
use kiln_driver::Optimizer;
use kiln_openscop::{self as openscop, Section};
use kiln_scheduler::Strategy;
use kiln_target::Machine;

use super::{Text, header};
use crate::{files, reported};

/// What `auto` plans for, since a file names no processor.
const VECTOR_BYTES: usize = 32;

/// Apply a script to OpenScop, and print OpenScop
#[derive(clap::Args)]
pub struct Arguments {
    /// OpenScop; `-` is the standard input
    file: PathBuf,
    /// The script to run, in place of the file's <clay> extensions
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Do not check the result against the dependences
    #[arg(long)]
    no_check: bool,
    /// Where to write the result, in place of the standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(output) = &arguments.output {
        refuse_to_overwrite(output, arguments.script.iter().chain([&arguments.file]))?;
    }
    let input = Text::read(&arguments.file)?;
    let mut regions = input.regions()?;
    let blocks = match &arguments.script {
        Some(path) => transform(arguments, &regions, 0, &Text::read(path)?),
        None => {
            let own_script = |(index, region): (usize, &mut Section)| {
                let script =
                    Text { name: input.name.clone(), contents: region.take_script().unwrap_or_default() };
                transform(arguments, std::slice::from_ref(region), index, &script)
            };
            all(regions.iter_mut().enumerate().map(own_script))
        }
    };
    let Some(blocks) = blocks else { return Ok(ExitCode::FAILURE) };
    files::write(arguments.output.as_deref(), &blocks)?;
    Ok(ExitCode::SUCCESS)
}

/// Goes on after a failure, so that one run reports the errors of every SCoP.
fn all(blocks: impl Iterator<Item = Option<String>>) -> Option<String> {
    Some(blocks.collect_vec().into_iter().collect::<Option<Vec<_>>>()?.join("\n"))
}

/// The new text of the regions, which are numbered from `first`. `None` once the errors have been printed.
fn transform(arguments: &Arguments, regions: &[Section], first: usize, text: &Text) -> Option<String> {
    let report = |diagnostics: &[Diagnostic]| {
        diagnostics.iter().for_each(|diagnostic| reported::in_script(diagnostic, &text.name, &text.contents));
    };
    let mut scripts = kiln_clay::parse(&text.contents).map_err(|errors| report(&errors)).ok()?;
    // A script that was emitted for a function fits that function's export.
    if let ([script], [_]) = (&mut scripts[..], regions) {
        script.header.take_if(|written| written.function != header(first).function);
    }
    let places = (first..).zip(regions).map(|(index, it)| Place::new(header(index), it.scop())).collect_vec();
    let assigned = kiln_clay::assign(&scripts, &places, None);
    report(&assigned.warnings);
    if !assigned.errors.is_empty() {
        report(&assigned.errors);
        return None;
    }
    let machine = Machine::new(VECTOR_BYTES);
    let optimizer = Optimizer { options: kiln_scheduler::Options { strategy: Strategy::Locality, machine } };
    let apply = |(region, script): (&Section, Option<&Script>)| {
        let Some(script) = script.filter(|script| !script.directives.is_empty()) else {
            return Some(region.write(region.scop(), &region.scop().original));
        };
        let (storage, skip_check) = (Storage::Declared, arguments.no_check);
        let options = Options { storage, skip_check, auto: Some(&optimizer), ..Options::default() };
        let outcome =
            kiln_clay::run(region.scop(), script, options).map_err(|error| report(&[error])).ok()?;
        outcome.printed.iter().for_each(|line| tell!("{line}"));
        report(&outcome.warnings);
        for statement in openscop::unlisted_parallel_loops(&outcome.schedule) {
            let name = &outcome.scop[statement].name;
            tell!(
                "{}: warning: a parallel loop around {name} is sequential in the output: OpenScop cannot tell it from \
                 a loop around another piece of the same statement",
                text.name
            );
        }
        Some(region.write(&outcome.scop, &outcome.schedule))
    };
    all(regions.iter().zip(assigned.scripts).map(apply))
}
