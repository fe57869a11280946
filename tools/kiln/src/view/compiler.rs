//! The automatic script of a region, and the time that a script takes.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use kiln_clay::{Header, Script};
use kiln_driver::{Options, Plan, ScriptFile, Verdict};
use kiln_ir::Module;
use kiln_ir::prelude::*;
use kiln_mlir::Lifted;
use kiln_mlir::lift::{self};
use kiln_runner::{Convention, Kernel, Outcome, Program, Sizes, Toolchain};
use kiln_view::Timing;

use super::caller::{self, CALLEE};
use crate::job::Job;
use crate::library_calls;

const REPEAT_FOR: Duration = Duration::from_millis(250);
const ROUNDS: usize = 2;
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Build {
    /// By region: its model.
    regions: Vec<Lifted<'static>>,
    headers: Vec<Header>,
    options: Vec<Options>,
    job: Job,
}

impl Build {
    pub fn new(job: Job, plan: &Plan) -> Build {
        let headers = plan.regions.iter().filter_map(|region| region.script.header.clone()).collect();
        let options = plan.regions.iter().map(|region| job.options.for_region(region)).collect();
        Build { regions: job.survey.regions.clone(), headers, options, job }
    }

    /// A copy of the module with this script for the region, or else the automatic one, and none for the others.
    fn transformed(&mut self, region: usize, script: Option<&Script>) -> Result<(Module<'static>, Plan)> {
        let (none, module) = (Script::default(), self.job.module.clone_module());
        let scripts = self.headers.iter().enumerate().filter_map(|(number, header)| {
            let script = if number == region { script? } else { &none };
            Some(Script { header: Some(header.clone()), ..script.clone() })
        });
        let text = Some(scripts.format("\n").to_string()).filter(|text| !text.is_empty());
        self.job.options.file = text.map(|text| ScriptFile::new("the script".to_owned(), text));
        self.job.options.automatic = true;
        // A script in the IR would come before the scheduler's.
        module
            .as_operation()
            .descendants()
            .into_iter()
            .for_each(|operation| _ = operation.edit().remove_attribute(kiln_dialect::SCRIPT));
        let plan = self.job.plan_for(self.job.survey.in_copy(&module));
        let mut errors = plan.messages.iter().filter(|message| message.is_error());
        match errors.next() {
            Some(error) => bail!("{}", error.text()),
            None => Ok((module, plan)),
        }
    }

    /// The region's function alone, behind `caller`.
    fn program(&self, copy: Module, region: usize, caller: &Kernel, folder: &Path) -> Result<Program> {
        let (tools, module) = (Toolchain::beside_this_program()?, copy.as_operation());
        let name = |function: &OperationRef| function.symbol();
        // Those that Kiln has generated stay.
        let written: HashSet<_> = lift::functions(self.job.module).iter().map(name).collect();
        for function in lift::functions(module).into_iter().filter(|it| !it.blocks().is_empty()) {
            if name(&function) == name(&self.regions[region].function()) {
                function.edit().set_attribute("sym_name", string_attribute(module.borrow_context(), CALLEE));
            } else if written.contains(&name(&function)) {
                // SAFETY: `copy` is this function's own.
                drop(unsafe { function.detach() });
            }
        }
        library_calls::define(module)?;
        fs::create_dir(folder)?;
        let [object, source, llvm_ir, outer] =
            ["own.o", "caller.mlir", "caller.ll", "caller.o"].map(|it| folder.join(it));
        tools.compile(
            &self.job.translate_copy(module, &self.options[region].target, folder)?,
            "-O3",
            &object,
        )?;
        fs::write(&source, &caller.text)?;
        tools.lower_plainly(&source, &llvm_ir)?;
        tools.compile(&llvm_ir, "-O1", &outer)?;
        Program::link_with(&tools, &outer, caller, Convention::Mlir, &[&object.to_string_lossy()])
    }

    /// The script that a build would choose.
    pub fn automatic(&mut self, region: usize) -> Result<Script> {
        let (_, mut plan) = self.transformed(region, None)?;
        let region = plan.regions.swap_remove(region);
        match region.verdict {
            Verdict::LeaveAlone(why) => bail!("the optimizer leaves these loops alone: {why}"),
            _ => Ok(region.script),
        }
    }

    /// Runs the region's function with and without the script.
    pub fn time(&mut self, region: usize, script: &Script, sizes: &[i64]) -> Result<Timing> {
        let (function, lifted) = (self.regions[region].function(), &self.regions[region]);
        library_calls::refuse_unknown(function)?;
        let (text, mut notes) = caller::write(function, lifted, sizes)?;
        let (caller, folder) = (Kernel::parse("the function", &text)?, tempfile::tempdir()?);
        let (scripted, plan) = self.transformed(region, Some(script))?;
        let (planned, threads) = (&plan.regions[region], std::thread::available_parallelism()?.get());
        let threads = if planned.has_threads() { threads } else { 1 };
        let why_not = match &planned.verdict {
            Verdict::LeaveAlone(why) => Some(format!("The region is left alone: {why}.")),
            _ if !planned.region.scop.context.holds(&[], sizes) => {
                Some("A script does not apply at these sizes.".to_owned())
            }
            _ if planned.is_wanted.evaluate(&[sizes, &[threads as i64]].concat()) == 0 => {
                Some("At these sizes, the test in front of the new loops takes the original ones.".to_owned())
            }
            _ => None,
        };
        notes.extend(why_not.clone());
        let programs = [
            self.program(self.job.module.clone_module(), region, &caller, &folder.path().join("original"))?,
            self.program(scripted, region, &caller, &folder.path().join("scripted"))?,
        ];
        let mut call = caller.call(&Sizes::new())?;
        call.repeat_for = REPEAT_FOR;
        let mut best: [Option<Outcome>; 2] = [None, None];
        for side in (0..2).cycle().take(2 * ROUNDS) {
            let outcome = programs[side].run_within(TIME_LIMIT, &call, threads)?;
            let outcome = outcome.context("one run takes more than 30 s; choose smaller sizes")?;
            best[side] = best[side].take().into_iter().chain([outcome]).min_by_key(|it| it.time);
        }
        let [original, scripted] = best.map(|it| it.expect("each side has run"));
        if let Some(array) = original.degenerate_array() {
            notes.push(format!("These random inputs lead to NaN, infinities or subnormals in {array}, which may distort the times."));
        }
        Ok(Timing {
            original_seconds: original.time.as_secs_f64(),
            scripted_seconds: scripted.time.as_secs_f64(),
            threads,
            runs_new_loops: why_not.is_none(),
            difference: scripted.difference_from(&original),
            notes,
        })
    }
}
