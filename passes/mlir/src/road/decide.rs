//! Finds each region's script, and checks it. The IR is only read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::{Itertools, izip};
use kiln_clay::{Assignment, Diagnostic, Header, Outcome, Place, Recorder, Script};
use kiln_dialect::SCRIPT;
use kiln_protocol::{TOO_SMALL, Unit};
use kiln_scheduler::Optimizer;

use super::{Author, Message, Options, Plan, Region, Verdict, automatic};
use crate::Workers;
use crate::fault::guarded;
use crate::ir::Operation;
use crate::lift::{self, Function, Lifted, Sources};

const SKIPS: &str = "a condition on data skips whole loops, which new loops would have to run through";

/// Uses threads if the module's context does.
pub fn decide(module: Operation, sources: Sources, options: &Options) -> Plan {
    decide_with(Workers::of(module.context()), module, sources, None, options)
}

/// The plan keeps `workers` for generating its loops. A module that the clang plugin has raised comes with its `unit`.
pub fn decide_with(
    workers: Workers,
    module: Operation,
    mut sources: Sources,
    unit: Option<&Unit>,
    options: &Options,
) -> Plan {
    let functions = lift::survey(module, &mut sources);
    let headers = headers(&functions);
    let raised = |function: &Function| unit?.regions.get(&function.operation.symbol()?);
    let raised = functions.iter().flat_map(|it| vec![raised(it); it.regions.len()]).collect_vec();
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
    let from_file = match scripts_in_file(options, unit, &headers, &regions, &mut plan.notices) {
        Ok(scripts) => scripts,
        Err(errors) => {
            plan.messages.extend(errors.into_iter().map(Message::InScriptFile));
            return plan;
        }
    };
    for (lifted, header, from_file, raised) in izip!(regions, headers, from_file, raised) {
        let first = lifted.operations[0];
        let (author, script) =
            match (from_file, first.attribute(SCRIPT).and_then(kiln_dialect::from_attribute)) {
                _ if unit.is_some() && raised.is_none() => (Author::Nobody, Script::default()),
                (Some(script), _) => (Author::File, script),
                (None, Some(script)) => (Author::Attribute, script),
                (None, None) if options.automatic => (Author::Scheduler, Script::default()),
                (None, None) => (Author::Nobody, Script::default()),
            };
        let header = match script.header {
            Some(Header { comment, span, .. }) => Header { comment, span, ..header },
            None => header,
        };
        let script = Script { header: Some(header), ..script };
        let (location, objection, scop) = (first.location(), lifted.objection(), lifted.scop);
        let mut region = Region {
            location,
            scop,
            target: raised
                .map_or_else(|| options.target.at(first), |it| options.target.changed_to(&it.processor)),
            script,
            author,
            verdict: Verdict::Reject,
            shortfall: None,
            is_loose: false,
            level: None,
        };
        match author {
            _ if let Some(why) = objection => {
                let is_asked_for = author == Author::File && !region.script.directives.is_empty();
                let spans = region.script.header.iter().map(|it| it.span).filter(|it| it.line > 0);
                let span = spans.chain(region.script.directives.iter().map(|it| it.span)).next();
                plan.notices
                    .extend(span.filter(|_| is_asked_for).map(|it| Diagnostic::not_applied(it, &why)));
                region.leave_alone(why);
            }
            Author::File | Author::Attribute => check(&mut region, options, &mut plan.messages),
            Author::Scheduler if raised.is_some_and(|it| it.is_small) => region.leave_alone(TOO_SMALL.into()),
            Author::Scheduler if lifted.may_skip_most => region.leave_alone(SKIPS.into()),
            Author::Scheduler => {}
            Author::Nobody => region.leave_alone("it has no script".into()),
        }
        plan.regions.push(region);
    }
    let is_open = |it: &&mut Region| it.author == Author::Scheduler && matches!(it.verdict, Verdict::Reject);
    automatic::schedule(plan.regions.iter_mut().filter(is_open).collect(), options, workers);
    plan
}

/// What the region's script does, legal or not.
pub fn rehearse(region: &Region, options: &Options) -> Option<Outcome> {
    let optimizer = optimizer(region, options);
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

/// The script of each region. The warnings go to `notices`.
fn scripts_in_file(
    options: &Options,
    unit: Option<&Unit>,
    headers: &[Header],
    regions: &[Lifted],
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<Script>>, Vec<Diagnostic>> {
    let Some(file) = &options.file else { return Ok(vec![None; regions.len()]) };
    let all = kiln_clay::parse(&file.text)?;
    let places =
        izip!(headers, regions).map(|(header, it)| Place::new(header.clone(), &it.scop)).collect_vec();
    let Assignment { scripts, errors, warnings } =
        kiln_clay::assign(&all, &places, unit.map(|it| &it.source));
    notices.extend(warnings);
    match errors.is_empty() {
        true => Ok(scripts.into_iter().map(Option::<&Script>::cloned).collect()),
        false => Err(errors),
    }
}

fn optimizer(region: &Region, options: &Options) -> Optimizer {
    Optimizer { options: options.for_region(region).for_scheduler() }
}

fn check(region: &mut Region, options: &Options, messages: &mut Vec<Message>) {
    let (optimizer, skip_check) = (optimizer(region, options), region.script.directives.is_empty());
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
