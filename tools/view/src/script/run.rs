//! Runs a script, and keeps what each of its lines leaves.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_clay::{Diagnostic, Directive, Header, Options, Place, Recorder, Script, Storage, edit};
use kiln_scop::{Dependences, Schedule, Scop};

use crate::Subject;

pub struct Run {
    pub region: usize,
    pub text: String,
    /// The region's part of the text.
    pub script: Option<Script>,
    pub diagnostics: Vec<Diagnostic>,
    /// The source's order, and then one for each directive. Empty if the script cannot be run.
    pub scenes: Vec<Scene>,
    /// The script to start from, where the text has none for the region.
    blank: Script,
}

/// The region after a directive.
pub struct Scene {
    pub directive: Option<Directive>,
    pub scop: Arc<Scop>,
    pub schedule: Schedule,
    pub dependences: Arc<Dependences>,
}

impl Run {
    /// The scene before any script.
    pub fn start(subject: &Subject, region: usize) -> Result<Scene> {
        let scop = Arc::new(subject.regions[region].scop.clone());
        let dependences = Arc::new(dependences(subject, &scop)?);
        Ok(Scene { directive: None, schedule: scop.original.clone(), scop, dependences })
    }

    pub fn of(subject: &Subject, region: usize, start: &Scene, text: &str) -> Result<Run> {
        let own = &subject.regions[region];
        let blank = match own.lesson {
            Some(_) => Script::default(),
            None => Script { header: Some(own.header.clone()), ..Recorder::new(&own.scop).finish() },
        };
        let (text, diagnostics, scenes) = (text.to_owned(), Vec::new(), Vec::new());
        let mut run = Run { region, text, script: None, diagnostics, scenes, blank };
        run.find_script(subject);
        if run.error().is_some() {
            return Ok(run);
        }
        let script = run.script.clone().unwrap_or_default();
        let options = Options { dependences: Some(&start.dependences), ..subject.options(region) };
        let outcome = kiln_clay::run(&start.scop, &script, options).or_else(|error| {
            run.diagnostics.push(error);
            // An illegal script still has a picture, which shows what it breaks.
            kiln_clay::run(&start.scop, &script, Options { skip_check: true, ..options })
        });
        let Ok(outcome) = outcome else { return Ok(run) };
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

    fn find_script(&mut self, subject: &Subject) {
        let scripts = match kiln_clay::parse(&self.text) {
            Ok(scripts) => scripts,
            Err(errors) => return self.diagnostics = errors,
        };
        let stands_alone = subject.regions[self.region].lesson.is_some();
        let regions = if stands_alone { &subject.regions[self.region..][..1] } else { &subject.regions[..] };
        let places = regions
            .iter()
            .map(|it| Place::new(it.header.clone(), &it.scop).with_reach(it.reach))
            .collect_vec();
        let assigned = kiln_clay::assign(&scripts, &places, subject.unit.as_ref());
        let own = assigned.scripts[if stands_alone { 0 } else { self.region }];
        self.script = own.filter(|it| it.header.is_some() || !it.directives.is_empty()).cloned();
        self.diagnostics = [assigned.errors, assigned.warnings].concat();
        if let Some(source) = &subject.unit {
            self.diagnostics.extend(source.passed_over(&scripts));
            self.diagnostics
                .extend(kiln_clay::undefined_functions(&scripts, &[source]).into_iter().map(|it| it.0));
        }
    }

    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|it| !it.is_warning)
    }

    /// The scene after so many directives, or after all.
    pub fn scene(&self, step: Option<usize>) -> Result<&Scene> {
        let last = self.scenes.len().checked_sub(1).context("the script has an error")?;
        Ok(&self.scenes[step.unwrap_or(last).min(last)])
    }

    /// The text with more directives after those of `scene`.
    pub fn extended(&self, scene: &Scene, directives: &[Directive]) -> String {
        match &self.script {
            Some(script) => {
                let after = scene.directive.as_ref().map_or(0, |directive| directive.span.end);
                edit::insert(&self.text, script, after, directives)
            }
            None => self.replaced(&Script { directives: directives.to_vec(), ..self.blank.clone() }),
        }
    }

    /// The text with another script for the region.
    pub fn replaced(&self, script: &Script) -> String {
        let source = self.script.as_ref().and_then(|old| old.header.as_ref()?.source.clone());
        let header = self.blank.header.clone().map(|header| Header { source, ..header });
        let script = Script { header, ..script.clone() };
        edit::replace(&self.text, self.script.as_ref(), &script.to_string())
    }
}

fn dependences(subject: &Subject, scop: &Scop) -> Result<Dependences> {
    let found = match subject.storage {
        Storage::Managed => Dependences::of(scop),
        Storage::Declared => Dependences::in_memory(scop),
    };
    found.context("the dependences cannot be found")
}
