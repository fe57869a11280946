//! Runs the driver on the raised regions. MLIR is loaded only if one of them is to be transformed.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_clay::Source;
use kiln_driver::{Candidate, Failure, Job, Message, Plan, RegionPlan, Site};
use kiln_llvm::ir::*;
use kiln_protocol::{Backend, Compilation, Kernel};

use crate::census::Surveyed;
use crate::link::link;
use crate::settings::Settings;
use crate::{backend, census, notices};

/// What has become of each region, by the symbol of its kernel.
pub type Planned = HashMap<String, RegionPlan>;

/// Links the new kernels into the module. `None` after an error, which has been reported.
pub fn optimize(
    module: &Module,
    source: &Source,
    wanted: &[&Surveyed],
    settings: &Settings,
) -> Result<Option<Planned>, String> {
    if wanted.is_empty() {
        return Ok(Some(Planned::new()));
    }
    let options = settings.options()?;
    let (mut kernels, mut candidates) = (Vec::new(), Vec::new());
    for (owner, kernel, circumstances) in census::kernels(wanted) {
        let (region, function) = (kernel.region.clone(), kernel.function.clone());
        let site = Site { location: region.nest[region.nest.body[0]].location.clone(), host: 0 };
        candidates.push(Candidate {
            region,
            function,
            site,
            script: None,
            directives: Vec::new(),
            circumstances,
        });
        kernels.push((owner, kernel));
    }

    let mut plan = kiln_driver::decide(candidates, Some(source), &options);
    let compiled = kiln_driver::generate(&mut plan, &options, |jobs| match backend::load() {
        Ok(backend) => compile(backend, module, jobs, &kernels, settings).map(Ok),
        Err(why) => Ok(Err(why)),
    });
    report(module, &plan, settings);
    for (code, owners) in compiled.transpose()?.into_iter().flatten() {
        link(module, code, &owners)?;
    }
    Ok((!plan.has_errors()).then(|| kernels.into_iter().map(|it| it.1.symbol).zip(plan.regions).collect()))
}

/// A module for each processor, with the functions that its kernels are for.
fn compile<'a>(
    backend: &Backend,
    module: &Module,
    jobs: &[Job],
    kernels: &[(&'a Surveyed, Kernel)],
    settings: &Settings,
) -> Result<Vec<(Module, Vec<&'a Surveyed>)>, Vec<Failure>> {
    let each = jobs.iter().map(|job| &job.planned.target).unique().map(|target| {
        let own = jobs.iter().filter(|job| job.planned.target == *target);
        let (owners, jobs): (Vec<_>, Vec<_>) =
            own.map(|job| (kernels[job.number].0, (&kernels[job.number].1, job))).unzip();
        let line_tables = module.get_flag("Dwarf Version").is_some();
        let compilation = Compilation {
            jobs: &jobs,
            records: settings.records,
            instruments: settings.instruments,
            line_tables,
        };
        // SAFETY: the context is the compiler's, and the module that comes back has no other owner.
        Ok((
            unsafe {
                Module::new((backend.compile)(&compilation, module.get_context().raw().cast())?.cast())
            },
            owners,
        ))
    });
    each.collect()
}

fn report(module: &Module, plan: &Plan, settings: &Settings) {
    let file = || settings.script.as_ref().expect("there is a script to speak of");
    plan.notices.iter().for_each(|it| notices::warn_in(file(), it.span.start, &it.to_string()));
    for message in &plan.messages {
        match message {
            Message::InScriptFile(it) => module.report_in(
                message.is_error(),
                &file().name,
                &file().text,
                it.span.start,
                &it.to_string(),
            ),
            Message::InProgram { site, text, .. } => {
                let place = site.location.as_ref().map_or(String::new(), |location| format!("{location}: "));
                module.report(message.is_error(), &format!("kiln: {place}{text}"))
            }
        }
    }
}
