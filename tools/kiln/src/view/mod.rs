//! `kiln view`. The viewer knows the model alone; this gives it a file's regions, and what needs their IR.

mod caller;
mod compiler;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use kiln_clay::Storage;
use kiln_command::{refuse_to_overwrite, tell};
use kiln_driver::Optimizer;
use kiln_view::{ScriptFile, Server, Session, ShownRegion, Subject};

use self::compiler::Build;
use crate::job::{self, Job};
use crate::{files, openscop};

/// See the loops in a browser, drag them into shape, and get the script; without a file, a tutorial
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// MLIR, C, C++ or OpenScop
    file: Option<PathBuf>,
    /// The script to start from and to save to; it need not exist yet
    #[arg(long, value_name = "FILE", requires = "file")]
    script: Option<PathBuf>,
    /// The port on 127.0.0.1, in place of any that is free
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Print the address, but start no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    settings: job::Settings,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { file, script, port, no_open, settings } = arguments;
    let protect = |inputs: &[PathBuf]| script.iter().try_for_each(|it| refuse_to_overwrite(it, inputs));
    let optimizer = || anyhow::Ok(settings.options(None, None)?.optimizer());
    protect(file.as_slice())?;
    let mut subject = match file {
        None => kiln_view::tutorial(optimizer()?),
        Some(file) if is_openscop(&file)? => from_openscop(&file, optimizer()?)?,
        Some(file) => {
            let job = Job::load(&job::Arguments { file, script: None, settings })?;
            protect(&job.inputs)?;
            from_code(job)?
        }
    };
    subject.file = script.as_deref().map(ScriptFile::open).transpose()?;
    let server = Server::bind(port)?;
    files::write(None, &format!("{}\n", server.address()))?;
    tell!("Kiln is showing {}. Ctrl-C ends it.", subject.name);
    if !no_open && let Err(why) = open::that_detached(server.address()) {
        tell!("warning: no browser has started ({why}); open the address yourself");
    }
    server.serve(Session::new(subject))?;
    Ok(ExitCode::SUCCESS)
}

/// The format has no extension of its own.
fn is_openscop(path: &Path) -> Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let contents = files::read(path)?;
    let mut lines = contents.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    Ok(first.is_some_and(|line| line.starts_with(b"<OpenScop>")))
}

fn from_openscop(path: &Path, optimizer: Optimizer) -> Result<Subject<'static>> {
    let mut blocks = openscop::Text::read(path)?.regions()?;
    let mut scripts = Vec::new();
    for (index, block) in blocks.iter_mut().enumerate() {
        let script = block.take_script().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        scripts.extend(script.map(|text| format!("scop @openscop {index} {{\n{text}\n}}\n")));
    }
    let regions = blocks.iter().enumerate();
    Ok(Subject {
        name: path.display().to_string(),
        source: String::new(),
        regions: regions
            .map(|(index, it)| {
                ShownRegion::new(openscop::header(index), it.scop().clone(), vec![], optimizer)
            })
            .collect(),
        omissions: Vec::new(),
        script: scripts.join("\n"),
        file: None,
        storage: Storage::Declared,
        unit: None,
        compiler: None,
    })
}

fn from_code(mut job: Job) -> Result<Subject<'static>> {
    job.options.automatic = false;
    let plan = job.decide(job.survey.clone()).plan;
    if plan.regions.is_empty() {
        job.report(&plan.messages)?;
    }
    let refusals = plan.refusals.iter().chain(job.misses.iter().flatten());
    let omissions = refusals.map(|it| format!("{}: {}", job::place(&it.site.location, &job.name), it.reason));
    let omissions = omissions.collect_vec();
    let rule = job
        .misses
        .as_ref()
        .map(|_| "in C and C++, it takes nests at least two deep, and the loops next to them");
    let reasons = omissions.iter().map(String::as_str).chain(rule).map(|line| format!("\n{line}")).join("");
    anyhow::ensure!(!plan.regions.is_empty(), "{} has no loops that Kiln can model{reasons}", job.name);

    let source = match job.misses {
        Some(_) => String::from_utf8_lossy(&files::read(job.name.as_ref())?).into_owned(),
        None => job.text().to_owned(),
    };
    let scripts = plan.regions.iter().map(|region| &region.script);
    let script = scripts.filter(|it| !it.directives.is_empty()).join("\n");
    let headers = plan.regions.iter().filter_map(|region| region.script.header.clone()).collect_vec();
    let (name, unit) = (job.name.clone(), job.unit.as_ref().map(|unit| unit.source.clone()));
    let options = plan.regions.iter().map(|region| job.options.for_region(region)).collect();
    let build = Build::new(job, headers, options);
    Ok(Subject {
        name,
        source,
        regions: build.regions(),
        omissions,
        script,
        file: None,
        storage: Storage::Managed,
        unit,
        compiler: Some(Box::new(build)),
    })
}
