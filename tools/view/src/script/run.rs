//! Runs a script, and keeps what each of its lines leaves.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_clay::{Diagnostic, Directive, Options, When};
use kiln_math::Formula;
use kiln_scop::{Dependences, Schedule, Scop};
use serde::Serialize;

use super::Block;
use crate::Subject;

pub struct Run {
    pub block: Block,
    /// What the region's own directives have led to.
    pub diagnostics: Vec<Diagnostic>,
    /// The source's order, and then one for each directive. Empty if the script cannot be run.
    pub scenes: Vec<Scene>,
    /// Those of the versions, if it has any.
    conditions: Vec<When>,
}

/// The region after a directive.
pub struct Scene {
    pub directive: Option<Directive>,
    pub scop: Arc<Scop>,
    pub schedule: Schedule,
    pub dependences: Arc<Dependences>,
}

#[derive(Serialize)]
pub struct Version {
    pub condition: String,
    pub last_step: usize,
    /// Whether it is the one that runs at the given sizes, on this machine.
    pub applies: bool,
}

impl Run {
    /// The scene before any script.
    pub fn start(subject: &Subject, region: usize) -> Result<Scene> {
        let scop = Arc::new(subject.regions[region].scop.clone());
        let dependences = Arc::new(dependences(subject, &scop)?);
        Ok(Scene { directive: None, schedule: scop.original.clone(), scop, dependences })
    }

    pub fn of(subject: &Subject, region: usize, start: &Scene, text: &str) -> Result<Run> {
        let block = Block::of(subject, region, text);
        let mut run = Run { block, diagnostics: Vec::new(), scenes: Vec::new(), conditions: Vec::new() };
        if !run.block.all.is_understood {
            return Ok(run);
        }
        let script = run.block.script().cloned().unwrap_or_default();
        let options = Options { dependences: Some(&start.dependences), ..subject.options(region) };
        let outcome = kiln_clay::run(&start.scop, &script, options).or_else(|error| {
            run.diagnostics.push(error);
            // An illegal script still has a picture, which shows what it breaks.
            kiln_clay::run(&start.scop, &script, Options { skip_check: true, ..options })
        });
        let Ok(outcome) = outcome else { return Ok(run) };
        run.conditions = outcome.versions().filter_map(|it| it.when.clone()).collect();
        run.diagnostics.extend(outcome.warnings);

        let (mut scop, mut known) = (start.scop.clone(), start.dependences.clone());
        let scene = |directive, schedule, scop: &Arc<Scop>, dependences: &Arc<Dependences>| Scene {
            directive,
            schedule,
            scop: scop.clone(),
            dependences: dependences.clone(),
        };
        run.scenes.push(scene(None, start.schedule.clone(), &scop, &known));
        for written in &script.directives {
            // One `auto` leaves many states.
            let mut own = outcome.script.directives.iter().zip(&outcome.states).rev();
            let Some((_, state)) = own.find(|(ran, _)| ran.span == written.span) else { continue };
            if state.scop != scop {
                (scop, known) = (state.scop.clone(), Arc::new(dependences(subject, &state.scop)?));
            }
            run.scenes.push(scene(Some(written.clone()), state.schedule.clone(), &scop, &known));
        }
        Ok(run)
    }

    pub fn error(&self) -> Option<&Diagnostic> {
        self.block.all.diagnostics.iter().chain(&self.diagnostics).find(|it| !it.is_warning)
    }

    /// The scenes up to that after so many directives, or after all.
    pub fn scenes_to(&self, step: Option<usize>) -> &[Scene] {
        &self.scenes[..step.unwrap_or(usize::MAX).saturating_add(1).min(self.scenes.len())]
    }

    pub fn scene(&self, step: Option<usize>) -> Result<&Scene> {
        self.scenes_to(step).last().context("the script has an error")
    }

    /// The directives that make a scene of the original loops, without the condition of their version.
    pub fn leading_to(&self, step: Option<usize>) -> Vec<Directive> {
        let directives = self.scenes_to(step).iter().filter_map(|it| it.directive.clone()).collect_vec();
        directives.rsplit(Directive::starts_version).next().unwrap_or_default().to_vec()
    }

    pub fn versions(&self, sizes: &[i64]) -> Vec<Version> {
        let threads = Formula::constant(std::thread::available_parallelism().map_or(1, usize::from) as i64);
        let holds =
            |it: &When| it.formula(&self.scenes[0].scop, &threads).is_ok_and(|it| it.evaluate(sizes) != 0);
        let chosen = self.conditions.iter().position(holds);
        let directives = self.scenes.iter().filter_map(|it| it.directive.as_ref());
        let starts = directives.enumerate().filter(|it| it.1.starts_version()).collect_vec();
        let version = |(number, (_, start)): (usize, &(usize, &Directive))| Version {
            condition: start.to_string(),
            last_step: starts.get(number + 1).map_or(self.scenes.len() - 1, |next| next.0),
            applies: chosen == Some(number),
        };
        starts.iter().enumerate().map(version).collect()
    }
}

fn dependences(subject: &Subject, scop: &Scop) -> Result<Dependences> {
    let found = if subject.is_openscop { Dependences::in_memory(scop) } else { Dependences::of(scop) };
    found.context("the dependences cannot be found")
}
