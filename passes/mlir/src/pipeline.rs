//! The driver's stages on a module: [`decide`] finds and checks a script for each region, and [`Decided::apply`]
//! generates what those scripts say.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_dialect::{ARRAYS, NAME, SCRIPT, SOURCE};
use kiln_driver::{Author, Message, Options, Plan, Severity};
use kiln_protocol::Unit;

use crate::ir::Diagnostic;
use crate::ir::prelude::*;
use crate::lift::Survey;
use crate::lifted::Lifted;
use crate::transaction::Draft;
use crate::{emit, instrument, target};

pub struct Decided<'c> {
    pub plan: Plan,
    survey: Survey<'c>,
}

/// Changes nothing. A module that the clang plugin has raised comes with its `unit`.
pub fn decide<'c>(mut survey: Survey<'c>, unit: Option<&Unit>, options: &Options) -> Decided<'c> {
    let mut candidates = survey.candidates();
    for (candidate, lifted) in candidates.iter_mut().zip(&survey.regions) {
        match unit.and_then(|unit| unit.regions.get(&lifted.function().symbol()?)) {
            Some(circumstances) => candidate.circumstances = circumstances.clone(),
            None => {
                candidate.circumstances.processor = target::other_processor(&options.target, lifted.first())
            }
        }
    }
    let mut plan = kiln_driver::decide(candidates, unit.map(|it| &it.source), options);
    plan.messages.splice(..0, stray_scripts(&mut survey));
    plan.refusals = std::mem::take(&mut survey.refusals);
    Decided { plan, survey }
}

fn stray_scripts<'c>(survey: &mut Survey<'c>) -> Vec<Message> {
    let starts: HashSet<Key<OperationRef>> = survey.regions.iter().map(Lifted::first).map(Key).collect();
    let strays = survey
        .module
        .descendants()
        .into_iter()
        .filter(|it| it.has_attribute(SCRIPT) && !starts.contains(&Key(*it)));
    let error = |stray: OperationRef<'c>| {
        let text = match survey.refusals.iter().find(|it| survey.locations[it.site.host] == stray.location())
        {
            Some(refusal) => format!("this loop cannot take a script: {}", refusal.reason),
            None => format!("`{SCRIPT}` belongs on the first of a region's outermost loops"),
        };
        survey.site(stray.location()).message(Severity::Error, text)
    };
    strays.map(error).collect()
}

impl<'c> Decided<'c> {
    /// Replaces the regions, unless the plan has or gains errors.
    pub fn apply(&mut self, options: &Options) {
        let draft = self.generate(options);
        let refused = options.instruments.then(|| instrument::refused_nests(&self.survey));
        match draft {
            // SAFETY: the survey gives up its operations below.
            Some(draft) => unsafe { draft.commit() },
            None if self.plan.has_errors() => return,
            None => prepare(&self.survey, &self.authors(), options),
        }
        (self.survey.regions, self.survey.refused) = Default::default();
        if let Some(refused) = refused {
            instrument::describe(self.survey.module, refused, &self.plan, options);
        }
    }

    fn authors(&self) -> Vec<Author> {
        self.plan.regions.iter().map(|it| it.author).collect()
    }

    /// Gives each region its script as an attribute. Only a trial shows that [`Decided::apply`] will take it.
    pub fn attach(&mut self, options: &Options) {
        self.generate(options);
        let context = self.survey.module.borrow_context();
        for (lifted, planned) in
            self.survey.regions.iter().zip(&self.plan.regions).filter(|_| !self.plan.has_errors())
        {
            let arrays = lifted.scop.arrays.iter().map(|array| &array.name).join(", ");
            lifted.first().edit().set_attribute(ARRAYS, string_attribute(context, &arrays));
            // A loop over several variables has a name for each.
            for (operation, names) in &lifted.names.iter().chunk_by(|it| lifted.ties.instructions[&it.0]) {
                operation
                    .edit()
                    .set_attribute(NAME, string_attribute(context, &names.map(|it| &it.1).join(", ")));
            }
            for (instruction, label) in &lifted.nest.labels {
                lifted.ties.instructions[instruction]
                    .edit()
                    .set_attribute(SOURCE, string_attribute(context, label));
            }
            lifted.first().edit().set_attribute(SCRIPT, kiln_dialect::to_attribute(context, &planned.script));
        }
    }

    /// A copy of the module with the new loops.
    fn generate(&mut self, options: &Options) -> Option<Draft<'c>> {
        self.survey.module.borrow_context().get_or_load_dialect("clay");
        let authors = self.authors();
        kiln_driver::generate(&mut self.plan, options, |jobs| {
            let draft = Draft::of(self.survey.module);
            let survey = self.survey.in_copy(draft.copy());
            prepare(&survey, &authors, options);
            let jobs = jobs.iter().map(|job| (&survey.regions[job.number], job)).collect_vec();
            emit::replace_all(&jobs, options.instruments)?;
            Ok(draft)
        })
    }

    /// Reports through MLIR, whose tools quote the line of the source or of the script.
    pub(crate) fn report(&self, message: &Message, options: &Options) {
        let (location, text) = match message {
            Message::InProgram { site, text, .. } => (self.survey.locations[site.host], text.clone()),
            Message::InScriptFile(it) => {
                let name = options.file.as_ref().map_or("", |file| &file.name);
                (
                    Location::new(self.survey.module.borrow_context(), name, it.span.line, it.span.column),
                    it.to_string(),
                )
            }
        };
        let severity = match message.severity() {
            Severity::Error => crate::ir::Severity::Error,
            Severity::Warning => crate::ir::Severity::Warning,
            Severity::Remark => crate::ir::Severity::Remark,
        };
        Diagnostic::new(severity, location, text).emit();
    }
}

/// What happens to each region, whether or not it is then replaced.
fn prepare(survey: &Survey, authors: &[Author], options: &Options) {
    survey.regions.iter().zip(authors).filter(|it| *it.1 != Author::Nobody).for_each(|it| take_script(it.0));
    if options.instruments {
        instrument::surround(survey);
    }
}

/// Takes away the attributes that have been carried out.
fn take_script(lifted: &Lifted) {
    _ = lifted.first().edit().remove_attribute(SCRIPT);
    _ = lifted.first().edit().remove_attribute(ARRAYS);
    lifted
        .names
        .iter()
        .for_each(|(step, _)| _ = lifted.ties.instructions[step].edit().remove_attribute(NAME));
}
