//! Finds each region's script, and checks it. The IR is only read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::{Itertools, izip};
use kiln_clay::{Header, Outcome, Recorder, Script};
use kiln_dialect::SCRIPT;
use kiln_scheduler::Optimizer;

use super::{Author, Message, Options, Plan, Region, Verdict, automatic};
use crate::Workers;
use crate::fault::guarded;
use crate::ir::Operation;
use crate::lift::{self, Function, Sources};

const SKIPS: &str = "a condition on data skips whole loops, which new loops would have to run through";

/// Uses threads if the module's context does.
pub fn decide(module: Operation, sources: Sources, options: &Options) -> Plan {
    decide_with(Workers::of(module.context()), module, sources, options)
}

/// The plan keeps `workers` for generating its loops.
pub fn decide_with(workers: Workers, module: Operation, mut sources: Sources, options: &Options) -> Plan {
    let functions = lift::survey(module, &mut sources);
    let headers = headers(&functions);
    let (regions, refusals): (Vec<_>, Vec<_>) =
        functions.into_iter().map(|it| (it.regions, it.refusals)).unzip();
    let regions = regions.into_iter().flatten().collect_vec();
    let refusals = refusals.into_iter().flatten().chain(lift::foreign_nests(module)).collect();
    let mut plan = Plan { refusals, sources, workers, ..Plan::default() };

    let starts: HashSet<Operation> = regions.iter().map(|region| region.operations[0]).collect();
    for stray in module.walk().into_iter().filter(|it| it.attribute(SCRIPT).is_some() && !starts.contains(it))
    {
        let message = match plan.refusals.iter().find(|refusal| refusal.location == stray.location()) {
            Some(refusal) => format!("this loop cannot take a script: {}", refusal.reason),
            None => format!("`{SCRIPT}` belongs on the first of a region's outermost loops"),
        };
        plan.messages.push(Message::error(stray.location(), message));
    }
    let from_file = match scripts_in_file(options, &headers) {
        Ok(scripts) => scripts,
        Err(errors) => {
            plan.messages.extend(errors.into_iter().map(Message::InScriptFile));
            return plan;
        }
    };
    for (lifted, header, from_file) in izip!(regions, headers, from_file) {
        let first = lifted.operations[0];
        let (author, script) =
            match (from_file, first.attribute(SCRIPT).and_then(kiln_dialect::from_attribute)) {
                (Some(script), _) => (Author::File, script),
                (None, Some(script)) => (Author::Attribute, script),
                (None, None) if options.automatic => (Author::Scheduler, Script::default()),
                (None, None) => (Author::Nobody, Script::default()),
            };
        let script = Script { header: script.header.or(Some(header)), ..script };
        let (location, objection, scop) = (first.location(), lifted.objection(), lifted.scop);
        let mut region = Region {
            location,
            scop,
            script,
            author,
            verdict: Verdict::Reject,
            shortfall: None,
            is_loose: false,
            ambition: None,
        };
        match author {
            _ if let Some(why) = objection => {
                let is_asked_for = author == Author::File && !region.script.directives.is_empty();
                let text = format!("the script is not carried out: {why}");
                plan.messages.extend(is_asked_for.then(|| Message::warning(location, text)));
                region.leave_alone(why);
            }
            Author::File | Author::Attribute => check(&mut region, options, &mut plan.messages),
            Author::Scheduler if lifted.may_skip_most => region.leave_alone(SKIPS.into()),
            Author::Scheduler => {}
            Author::Nobody => region.leave_alone("it has no script".into()),
        }
        plan.regions.push(region);
    }
    let is_open = |it: &&mut Region| it.author == Author::Scheduler && matches!(it.verdict, Verdict::Reject);
    automatic::schedule(plan.regions.iter_mut().filter(is_open).collect(), options.for_scheduler(), workers);
    plan
}

/// What the region's script does, legal or not.
pub fn rehearse(region: &Region, options: &Options) -> Option<Outcome> {
    let optimizer = optimizer(options);
    let options = kiln_clay::Options { skip_check: true, auto: Some(&optimizer), ..Default::default() };
    guarded(|| kiln_clay::run(&region.scop, &region.script, options)).ok()?.ok()
}

/// Functions of one name, in different inner modules, share one count.
pub(crate) fn headers(functions: &[Function]) -> Vec<Header> {
    let (mut headers, mut counts) = (Vec::new(), HashMap::new());
    for function in functions {
        for region in &function.regions {
            let index = counts.entry(&function.name).and_modify(|count| *count += 1).or_insert(0);
            let comment = region.operations[0].location().position().and_then(|position| {
                Some(format!("{}:{}", Path::new(&position.file).file_name()?.display(), position.line))
            });
            headers.push(Header { comment, ..Header::new(&function.name, *index) });
        }
    }
    headers
}

fn scripts_in_file(
    options: &Options,
    headers: &[Header],
) -> Result<Vec<Option<Script>>, Vec<kiln_clay::Diagnostic>> {
    let mut scripts = options.file.as_ref().map_or(Ok(Vec::new()), |file| kiln_clay::parse(&file.text))?;
    if let Some(here) = options.file.as_ref().and_then(|file| file.functions.as_ref()) {
        scripts.retain(|script| script.header.as_ref().is_none_or(|header| here.contains(&header.function)));
    }
    Ok(kiln_clay::assign(&scripts, headers)?.into_iter().map(Option::<&Script>::cloned).collect())
}

fn optimizer(options: &Options) -> Optimizer {
    Optimizer { options: options.for_scheduler() }
}

fn check(region: &mut Region, options: &Options, messages: &mut Vec<Message>) {
    let (optimizer, skip_check) = (optimizer(options), region.script.directives.is_empty());
    let options = kiln_clay::Options { auto: Some(&optimizer), skip_check, ..Default::default() };
    match guarded(|| kiln_clay::run(&region.scop, &region.script, options)) {
        Ok(Ok(outcome)) => {
            messages.extend(outcome.warnings.iter().map(|warning| Message::about(region, warning.clone())));
            messages.extend(outcome.printed.iter().map(|line| Message::remark(region.location, line)));
            region.transform(outcome);
        }
        Ok(Err(error)) => messages.push(Message::about(region, error)),
        Err(fault) => messages.push(Message::error(region.location, fault)),
    }
}

impl Region {
    pub(super) fn transform(&mut self, outcome: Outcome) {
        let old = std::mem::replace(&mut self.script, outcome.script.clone());
        self.script.header = old.header;
        // Fresh notes would lose the scalars' names, which printed IR no longer has, or why a region is left alone.
        let knows_more = self.author == Author::Attribute || old.directives.is_empty();
        if knows_more && old.fingerprint == self.script.fingerprint {
            self.script.notes = old.notes;
        }
        self.verdict = match self.script.directives.is_empty() {
            true => Verdict::LeaveAlone("its script has no directives".into()),
            false => Verdict::Transform(Box::new(outcome)),
        };
    }

    /// Gives the region a script without directives, which leaves it alone on replay too.
    pub(super) fn leave_alone(&mut self, why: String) {
        self.script = Script { header: self.script.header.take(), ..Recorder::new(&self.scop).finish() };
        self.script.notes.push(format!("left alone: {why}"));
        self.shortfall = None;
        self.verdict = Verdict::LeaveAlone(why);
    }
}
