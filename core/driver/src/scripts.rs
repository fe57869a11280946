//! Finds the scripts that users have given, and checks them.

use std::collections::HashMap;
use std::path::Path;

use itertools::{Itertools, izip};
use kiln_clay::{Assignment, Diagnostic, Header, Outcome, Place, Script, Source};
use kiln_scop::guarded;

use crate::{Author, Candidate, Message, Options, Plan, RegionPlan, Severity, Verdict};

const SKIPS: &str = "a condition on data skips whole loops, which new loops would have to run through";

/// Functions of one name, such as overloads, share one count.
pub fn headers(candidates: &[Candidate]) -> Vec<Header> {
    let mut counts = HashMap::new();
    let header = |it: &Candidate| {
        let index = counts.entry(it.function.clone()).and_modify(|count| *count += 1).or_insert(0);
        let comment = it.site.location.as_ref().and_then(|location| {
            Some(format!("{}:{}", Path::new(&*location.file).file_name()?.display(), location.line))
        });
        Header { comment, ..Header::new(&it.function, *index) }
    };
    candidates.iter().map(header).collect()
}

/// Enters each region with its script from the file, or else from the IR.
pub(crate) fn assign(
    plan: &mut Plan,
    candidates: Vec<Candidate>,
    source: Option<&Source>,
    options: &Options,
) {
    let headers = headers(&candidates);
    let from_file = match in_file(options, source, &headers, &candidates, &mut plan.notices) {
        Ok(scripts) => scripts,
        Err(errors) => return plan.messages.extend(errors.into_iter().map(Message::InScriptFile)),
    };
    for (Candidate { region, site, script, circumstances, directives, .. }, header, from_file) in
        izip!(candidates, headers, from_file)
    {
        let (author, script) = match (from_file, script) {
            (Some(script), _) => (Author::File, script),
            (None, Some(script)) => (Author::Attribute, script),
            (None, None) if options.automatic => (Author::Scheduler, Script::default()),
            (None, None) => (Author::Nobody, Script::default()),
        };
        let header = match script.header {
            Some(Header { comment, span, .. }) => Header { comment, span, ..header },
            None => header,
        };
        let own = circumstances.processor.clone().map(|it| options.target.changed_to(it));
        plan.regions.push(RegionPlan {
            region,
            site,
            directives,
            circumstances,
            target: own.unwrap_or_else(|| options.target.clone()),
            script: Script { header: Some(header), ..script },
            author,
            verdict: Verdict::Reject,
            shortfall: None,
            is_loose: false,
            is_wanted: kiln_math::Formula::TRUE,
            level: None,
        });
    }
}

/// The script of each region. The warnings go to `notices`.
fn in_file(
    options: &Options,
    source: Option<&Source>,
    headers: &[Header],
    candidates: &[Candidate],
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<Script>>, Vec<Diagnostic>> {
    let Some(file) = &options.file else { return Ok(vec![None; candidates.len()]) };
    let all = kiln_clay::parse(&file.text)?;
    let places = izip!(headers, candidates)
        .map(|(header, it)| Place::new(header.clone(), &it.region.scop).with_reach(it.region.nest.reach));
    let Assignment { scripts, errors, warnings } = kiln_clay::assign(&all, &places.collect_vec(), source);
    notices.extend(warnings);
    match errors.is_empty() {
        true => Ok(scripts.into_iter().map(Option::<&Script>::cloned).collect()),
        false => Err(errors),
    }
}

/// Settles the regions that are not worth a script, or may not have one.
pub(crate) fn set_aside(plan: &mut Plan) {
    let is_scripted =
        plan.regions.iter().map(|it| matches!(it.author, Author::File | Author::Attribute)).collect_vec();
    for region in &mut plan.regions {
        let why = match (region.circumstances.objection.clone(), region.author) {
            (Some(why), author) => {
                let is_asked_for = author == Author::File && !region.script.directives.is_empty();
                let spans = region.script.header.iter().map(|it| it.span).filter(|it| it.line > 0);
                let span = spans.chain(region.script.directives.iter().map(|it| it.span)).next();
                plan.notices
                    .extend(span.filter(|_| is_asked_for).map(|it| Diagnostic::not_applied(it, &why)));
                why
            }
            (_, Author::Scheduler) if let Some(why) = &region.circumstances.exemption => why.clone(),
            (_, Author::Scheduler) if region.circumstances.holds.iter().any(|&it| is_scripted[it]) => {
                "a region in these loops has a script".into()
            }
            (_, Author::Scheduler) if region.region.may_skip_most => SKIPS.into(),
            (_, Author::Nobody) => "it has no script".into(),
            _ => continue,
        };
        region.leave_alone(why);
    }
}

/// Runs the users' scripts, and refuses those that would change a result.
pub(crate) fn check(plan: &mut Plan, options: &Options) {
    let Plan { regions, messages, .. } = plan;
    for region in regions.iter_mut().filter(|it| it.is_open() && it.author != Author::Scheduler) {
        match run(region, options, region.script.directives.is_empty()) {
            Ok(Ok(outcome)) => {
                messages
                    .extend(outcome.warnings.iter().map(|warning| Message::about(region, warning.clone())));
                messages
                    .extend(outcome.printed.iter().map(|line| region.site.message(Severity::Remark, line)));
                region.transform(outcome);
            }
            Ok(Err(error)) => messages.push(Message::about(region, error)),
            Err(fault) => messages.push(region.site.message(Severity::Error, fault)),
        }
    }
}

/// What the region's script does, legal or not.
pub fn rehearse(region: &RegionPlan, options: &Options) -> Option<Outcome> {
    run(region, options, true).ok()?.ok()
}

fn run(
    region: &RegionPlan,
    options: &Options,
    skip_check: bool,
) -> Result<Result<Outcome, Diagnostic>, String> {
    let optimizer = options.for_region(region).optimizer();
    let options = kiln_clay::Options { auto: Some(&optimizer), skip_check, ..Default::default() };
    guarded(|| kiln_clay::run(&region.region.scop, &region.script, options))
}
