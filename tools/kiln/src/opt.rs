//! `kiln opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use itertools::Itertools;
use kiln_command::refuse_to_overwrite;
use kiln_driver::{Model, RegionPlan, Verdict};
use kiln_ir::new_context;
use kiln_openscop as openscop;

use crate::c::Raised;
use crate::job::{self, Job};
use crate::{c, files, verify};

/// Optimize the loops of a file
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    job: job::Arguments,
    /// What to write
    #[arg(long, value_enum, default_value = "mlir")]
    emit: Form,
    /// Where to write it, in place of the standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Make the program report to `kiln profile`. `kiln cc` must then compile its LLVM IR
    #[arg(long, conflicts_with = "verify")]
    instrument: bool,
    #[command(flatten)]
    verify: verify::Arguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// The script of each region, which `--script` replays
    Script,
    /// The module with its new loops
    Mlir,
    /// LLVM IR, for `clang -fopenmp`
    Llvm,
    /// Each region as it is in the source, or as its script leaves it if you gave it one
    Openscop,
    /// The loops of each region as Kiln has read them. The notation may change
    Nest,
    /// Each region's statements and machine as JSON, for `./x bench --refit`. The notation may change
    Model,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let protect =
        |inputs: &[PathBuf]| arguments.output.iter().try_for_each(|it| refuse_to_overwrite(it, inputs));
    if let Some(mut compilation) = arguments.job.compilation()?.filter(|_| arguments.emit == Form::Llvm) {
        if arguments.verify.is_wanted() {
            let mut job = Job::load(&arguments.job)?;
            protect(&job.inputs)?;
            arguments.verify.optimize(&mut job)?;
        } else {
            let context = new_context(kiln_mlir::register);
            let raised = Raised::of(&compilation, &arguments.job.file, &context)?;
            let (source, headers) = raised.map(|it| (it.unit.source, it.headers)).unzip();
            protect(&[compilation.inputs(), headers.unwrap_or_default()].concat())?;
            c::check_names(&compilation, c::script_file(&compilation)?.as_ref(), source.as_ref())?;
        }
        if arguments.instrument {
            compilation.set("instrument", "true");
        }
        let folder = tempfile::tempdir()?;
        let llvm_ir = folder.path().join("program.ll");
        c::compile(c::with_comments(compilation)?.command()?.args(["-S", "-emit-llvm", "-o"]).arg(&llvm_ir))?;
        files::write(arguments.output.as_deref(), &std::fs::read_to_string(llvm_ir)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut job = Job::load(&arguments.job)?;
    protect(&job.inputs)?;
    job.options.instruments = arguments.instrument;
    job.options.automatic &= !matches!(arguments.emit, Form::Openscop | Form::Nest | Form::Model);
    let plan = arguments.verify.optimize(&mut job)?;
    let text = match arguments.emit {
        Form::Script => plan.regions.iter().map(|region| &region.script).join("\n"),
        Form::Nest => plan.regions.iter().map(|it| &it.region.nest).join("\n"),
        Form::Model => serde_json::to_string(&plan.regions.iter().map(Model::new).collect_vec())?,
        Form::Mlir => job.module.to_string(),
        Form::Llvm => {
            let folder = tempfile::tempdir()?;
            std::fs::read_to_string(job.translate(folder.path())?)?
        }
        Form::Openscop => plan.regions.iter().map(export).collect::<Result<_>>()?,
    };
    files::write(arguments.output.as_deref(), &text)?;
    Ok(ExitCode::SUCCESS)
}

fn export(region: &RegionPlan) -> Result<String> {
    let Verdict::Transform(outcome) = &region.verdict else {
        return Ok(openscop::export(&region.region.scop, &region.region.scop.original));
    };
    let header = region.script.header.as_ref().expect("a region's script has a header");
    if let Some(other) =
        region.script.directives.iter().find(|it| it.starts_version() || it.name == "interior")
    {
        bail!("OpenScop cannot hold the `{}` in the script for `{header}`", other.name);
    }
    Ok(openscop::export(&outcome.scop, &outcome.schedule))
}
