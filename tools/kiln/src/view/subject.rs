//! Reads the input, and describes its regions to the viewer.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_command::Language;
use kiln_driver::{Optimizer, RegionPlan};
use kiln_view::{Listing, ShownRegion, Subject};

use super::compiler::Build;
use super::{fortran, lines};
use crate::job::{self, Job};
use crate::{files, openscop};

/// `named` is what the user calls the input. OpenScop has nothing to build.
pub fn read(named: &Path, arguments: &job::Arguments) -> Result<(Subject, Option<Build>)> {
    let (mut subject, build) = match is_openscop(&arguments.file)? {
        true => (from_openscop(&arguments.file, arguments.settings.options(None, None)?.optimizer())?, None),
        false => from_code(arguments).map(|(subject, build)| (subject, Some(build)))?,
    };
    subject.name = named.display().to_string();
    // The copy of a stream never changes.
    subject.inputs.retain(|_| arguments.file == named);
    Ok((subject, build))
}

/// The format has no extension of its own.
fn is_openscop(path: &Path) -> Result<bool> {
    if !path.is_file() || Language::of(path).is_some() {
        return Ok(false);
    }
    let contents = files::read(path)?;
    Ok(contents.split(|byte| b"\r\n".contains(byte)).any(|line| line.trim_ascii().starts_with(b"<OpenScop>")))
}

fn from_openscop(path: &Path, optimizer: Optimizer) -> Result<Subject> {
    let mut blocks = openscop::Text::read(path)?.regions()?;
    let mut scripts = Vec::new();
    for (index, block) in blocks.iter_mut().enumerate() {
        let script = block.take_script().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        scripts.extend(script.map(|text| format!("scop @openscop {index} {{\n{text}\n}}\n")));
    }
    let regions = blocks.iter().enumerate();
    Ok(Subject {
        regions: regions
            .map(|(index, it)| ShownRegion::new(openscop::header(index), it.scop().clone(), optimizer))
            .collect(),
        script: scripts.join("\n"),
        is_openscop: true,
        inputs: vec![path.to_owned()],
        ..Subject::default()
    })
}

fn from_code(arguments: &job::Arguments) -> Result<(Subject, Build)> {
    let mut job = Job::load(arguments)?;
    job.options.automatic = false;
    let plan = job.decide(job.survey.clone()).plan;
    if plan.regions.is_empty() {
        job.report(&plan.messages)?;
    }
    let refusals = plan.refusals.iter().chain(job.misses.iter().flatten());
    let omissions = refusals.map(|it| format!("{}: {}", job::place(&it.site.location, &job.name), it.reason));
    let omissions = omissions.collect_vec();
    let language = Language::of(&arguments.file);
    let rule = language
        .map(|_| "in C, C++ and Fortran, it takes nests at least two deep, and the loops next to them");
    let reasons = omissions.iter().map(String::as_str).chain(rule).map(|line| format!("\n{line}")).join("");
    ensure!(!plan.regions.is_empty(), "{} has no loops that Kiln can model{reasons}", job.name);

    let source = if language.is_some() { text_of(&arguments.file)? } else { job.text().to_owned() };
    let mut inputs = job.inputs.clone();
    if let Some(compilation) = arguments.compilation()?.filter(|it| it.language == Language::Fortran) {
        inputs.extend(fortran::dependencies(&compilation, &arguments.file));
    }
    let scripts = plan.regions.iter().map(|region| &region.script);
    let subject = Subject {
        regions: plan.regions.iter().map(|it| shown(&job, it, &source, language)).collect(),
        source,
        omissions,
        script: scripts.filter(|it| !it.directives.is_empty()).join("\n"),
        unit: job.unit.as_ref().map(|unit| unit.source.clone()),
        inputs,
        ..Subject::default()
    };
    Ok((subject, Build::new(job, &plan)))
}

fn shown(job: &Job, planned: &RegionPlan, source: &str, language: Option<Language>) -> ShownRegion {
    let header = planned.script.header.clone().expect("a region's script has a header");
    let optimizer = job.options.for_region(planned).optimizer();
    let mut shown = ShownRegion {
        is_irregular: planned.region.nest.reach == kiln_scop::Reach::Irregular,
        has_threads: planned.has_threads(),
        objection: planned.circumstances.objection.clone(),
        ..ShownRegion::new(header, planned.region.scop.clone(), optimizer)
    };
    shown.lines = vec![None; planned.region.locations.len()];
    let Some(start) = &planned.site.location else { return shown };
    let file = Path::new(&*start.file);
    if file.file_name() != Path::new(&job.name).file_name() {
        let mut known =
            job.inputs.iter().map(|it| it.as_path()).filter(|it| it.ends_with(file)).chain([file]);
        let Some(text) = known.find_map(|it| text_of(it).ok().filter(|_| language.is_some())) else {
            return shown;
        };
        shown.included = Some(Listing { name: start.file.to_string(), text });
    }
    let text = shown.included.as_ref().map_or(source, |it| &it.text);
    shown.extents = lines::extents(&planned.region, start);
    (shown.line, shown.lines) = (Some(start.line), lines::of(&planned.region, start, text, language));
    shown
}

fn text_of(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&files::read(path)?).into_owned())
}
