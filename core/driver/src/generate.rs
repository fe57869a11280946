//! From checked scripts to programs, which the host writes out: all of them or none.

use std::collections::HashMap;

use itertools::{Either, Itertools};
use kiln_clay::Outcome;
use kiln_codegen::Program;
use kiln_math::{Expr, Formula};
use kiln_scop::{Dependences, Mark, Phase, Schedule, Scop, guarded, with_budget};

use crate::{Author, Options, Plan, RegionPlan, Severity, Verdict};

/// What isl may spend on generating a user's script, which has no plainer one behind it.
const SCRIPTED_OPERATIONS: u64 = 50_000_000;

/// A region for the host to replace.
pub struct Job<'a> {
    /// Its place in the plan.
    pub number: usize,
    pub planned: &'a RegionPlan,
    /// One for each version that has new loops. At least one.
    pub programs: Vec<&'a Program>,
}

/// A job's number, and why its loops cannot be had.
pub type Failure = (usize, String);

/// Plans the loops of each transformed region, and gives what `emit` makes of them. Where either fails, the scheduler
/// offers a plainer script and `emit` starts anew; for a user's script that is an error. `None` if the plan has errors,
/// or if there is nothing to emit.
pub fn generate<T>(
    plan: &mut Plan,
    options: &Options,
    mut emit: impl FnMut(&[Job]) -> Result<T, Vec<Failure>>,
) -> Option<T> {
    let mut programs: HashMap<Brief, Result<Program, String>> = HashMap::new();
    while !plan.has_errors() {
        let briefs = plan.regions.iter().map(|it| Brief::all(it, options)).enumerate();
        let briefs = briefs.filter(|it| !it.1.is_empty()).collect_vec();
        let new = briefs.iter().flat_map(|it| &it.1).filter(|brief| !programs.contains_key(brief)).cloned();
        programs.extend(options.workers.finish(new, Brief::plan));

        let (jobs, mut failures): (Vec<Job>, Vec<Failure>) =
            briefs.iter().partition_map(|&(number, ref own)| {
                match own.iter().map(|it| programs[it].as_ref()).collect() {
                    Ok(programs) => Either::Left(Job { number, planned: &plan.regions[number], programs }),
                    Err(why) => Either::Right((number, String::clone(why))),
                }
            });
        if failures.is_empty() {
            let summary = |job: &Job| {
                let is_wanted = Formula::any(job.programs.iter().map(|it| it.is_chosen.clone()));
                (job.number, job.programs.iter().any(|it| it.is_loose), is_wanted)
            };
            let summaries = jobs.iter().map(summary).collect_vec();
            match (!jobs.is_empty()).then(|| emit(&jobs))? {
                Ok(emitted) => {
                    for (number, is_loose, is_wanted) in summaries {
                        (plan.regions[number].is_loose, plan.regions[number].is_wanted) =
                            (is_loose, is_wanted);
                    }
                    return Some(emitted);
                }
                Err(found) => failures = found,
            }
        }
        for (number, why) in failures {
            let region = &mut plan.regions[number];
            if region.author == Author::Scheduler {
                region.settle_for_less(why, options);
            } else {
                let text = format!("cannot generate the script's loops: {why}");
                plan.messages.push(region.site.message(Severity::Error, text));
                region.verdict = Verdict::Reject;
            }
        }
    }
    None
}

impl RegionPlan {
    /// The loops for a checked script other than its own, which has no versions.
    pub fn program(&self, outcome: &Outcome, options: &Options) -> Result<Program, String> {
        Brief::new(self, outcome, options, Phase::Generation.operations(&outcome.scop)).plan()
    }
}

/// All that a region's program depends on, so that regions which are alike share one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Brief {
    scop: Scop,
    schedule: Schedule,
    dependences: Dependences,
    options: kiln_codegen::Options,
    /// `None` unless it is one of a script's versions.
    is_chosen: Option<Result<Formula, String>>,
    is_freestanding: bool,
    budget: u64,
}

impl Brief {
    fn all(planned: &RegionPlan, options: &Options) -> Vec<Brief> {
        let Verdict::Transform(outcome) = &planned.verdict else { return Vec::new() };
        let budget = match planned.author {
            Author::Scheduler => Phase::Generation.operations(&planned.region.scop),
            _ => SCRIPTED_OPERATIONS,
        };
        let scop = &planned.region.scop;
        let threads =
            if planned.has_threads() { Expr::parameter(scop.parameters.len()) } else { Expr::constant(1) };
        let condition = |it: &Outcome| {
            let formula = with_budget(budget, || {
                it.when.as_ref().map(|it| it.formula(scop, &Formula::Affine(threads.clone())))
            });
            formula.map(|it| it.map_err(|why| why.to_string()))
        };
        let last = outcome.versions().positions(|it| !it.is_original()).last();
        let mut passed = Vec::new();
        let briefs = outcome.versions().enumerate().filter_map(|(number, version)| {
            let is_chosen = condition(version).map(|own| {
                let own = if Some(number) == last && !options.thresholds { Formula::TRUE } else { own? };
                let is_chosen = Formula::all(passed.iter().cloned().chain([own.clone()]));
                passed.push(own.negated());
                Ok(is_chosen)
            });
            (!version.is_original())
                .then(|| Brief { is_chosen, ..Brief::new(planned, version, options, budget) })
        });
        briefs.collect()
    }

    fn new(planned: &RegionPlan, outcome: &Outcome, options: &Options, budget: u64) -> Brief {
        let (RegionPlan { region, target, .. }, mut schedule) = (planned, outcome.schedule.clone());
        if !planned.has_threads() {
            let loops = schedule.pieces.iter_mut().flat_map(|piece| &mut piece.dimensions);
            loops.filter(|it| it.mark == Mark::Parallel).for_each(|it| it.mark = Mark::Sequential);
        }
        Brief {
            scop: outcome.scop.clone(),
            schedule,
            dependences: outcome.dependences.clone().expect("the script was checked"),
            options: kiln_codegen::Options {
                machine: target.machine,
                thresholds: options.thresholds,
                speculable: region.speculable(),
            },
            is_chosen: None,
            is_freestanding: planned.circumstances.is_freestanding,
            budget,
        }
    }

    fn plan(&self) -> Result<Program, String> {
        let plan = || kiln_codegen::plan(&self.scop, &self.schedule, &self.dependences, &self.options);
        let program = guarded(|| with_budget(self.budget, plan))?.map_err(|why| why.to_string())?;
        let program = self.is_chosen.clone().transpose()?.into_iter().fold(program, Program::only_where);
        match !self.is_freestanding || program.fits_on_the_stack() {
            true => Ok(program),
            false => Err("the buffers need `malloc`, which freestanding code does not have".to_owned()),
        }
    }
}
