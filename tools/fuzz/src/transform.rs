//! Runs Kiln in this process, and has the checker judge what it generates.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use kiln_driver::{Message, Options, Plan, RegionPlan, ScriptFile, Verdict};
use kiln_ir::Module;
use kiln_ir::prelude::*;
use kiln_mlir::Decided;
use kiln_mlir::lift::Sources;

use crate::case::{Author, Case, Fault, Outcome};
use crate::{isolate, script};

/// What Kiln says when it has caught itself out. The loops stay correct, but there is a bug.
const CONFESSIONS: [&str; 3] = ["internal error", "own script was refused", "would not be valid IR"];
/// What the checker may spend on one call.
const STEPS: u64 = 1 << 22;
/// One automatic script in this many is replayed.
const REPLAY_EVERY: u64 = 4;

/// Returns a transformed copy of `original`, which was parsed from `source`. The script goes to `notes` before it is
/// applied, for the report of a crash or a hang.
pub fn checked<'c>(
    case: &Case,
    original: OperationRef<'c>,
    source: &str,
    notes: &Path,
    outcome: &mut Outcome,
) -> Result<Module<'c>, Fault> {
    let (copy, start) = (original.clone_module(), isolate::processor_seconds());
    let module = copy.as_operation();
    let kiln = Kiln { case, source, notes };
    let plan = kiln.transform(module, outcome)?;
    outcome.seconds = isolate::processor_seconds() - start;
    plan.omissions().iter().map(Message::text).try_for_each(no_confession)?;
    if plan.regions.iter().any(|region| region.is_loose) {
        outcome.note("got loose bounds");
    }
    let is_irregular = |it: &RegionPlan| it.region.nest.reach == kiln_scop::Reach::Irregular;
    if plan.regions.iter().any(|it| is_irregular(it) && matches!(it.verdict, Verdict::Transform(_))) {
        outcome.note("had an irregular region transformed");
    }
    for operation in module.descendants() {
        match operation.name_str() {
            "func.func" if operation.has_attribute("clay.fused") => {
                ["had their operators fused", "were transformed"].into_iter().for_each(|it| outcome.note(it))
            }
            "omp.parallel" => outcome.note("got threads"),
            "vector.maskedstore" | "vector.maskedload" => outcome.note("got masked vectors"),
            "scf.if" if operation.has_attribute("clay.applied") => outcome.note("were transformed"),
            _ => {}
        }
    }
    let is_automatic = plan.regions.iter().all(|it| it.author == kiln_driver::Author::Scheduler);
    if is_automatic && case.seed.is_multiple_of(REPLAY_EVERY) {
        let replayed = original.clone_module();
        let options = kiln.options(Some(&outcome.script), false);
        kiln.decide(replayed.as_operation(), &options).apply(&options);
        if replayed.as_operation().to_string() != module.to_string() {
            return Err(Fault::new("the replay differs", "the emitted script gives other IR"));
        }
        outcome.note("had their script replayed");
    }
    // The checker has too few steps for tiles of full size.
    if case.build.is_large {
        return Ok(copy);
    }

    let reports = kiln_verify::verify(original, module, kiln_verify::Options { steps: STEPS, source });
    for report in &reports {
        match &report.verdict {
            kiln_verify::Verdict::Verified(_) => outcome.note("had new loops verified by the checker"),
            // A random script may well pull statements apart, or carry a condition on data inwards.
            kiln_verify::Verdict::Unchecked(why) if is_automatic && why.starts_with(kiln_verify::IDLE) => {
                return Err(Fault::new("it idles", why));
            }
            kiln_verify::Verdict::Unchecked(_) => {
                outcome.note("had new loops that the checker did not reach")
            }
            failed => return Err(Fault::new("the checker objects", failed)),
        }
    }
    Ok(copy)
}

struct Kiln<'a> {
    case: &'a Case,
    source: &'a str,
    notes: &'a Path,
}

impl Kiln<'_> {
    fn options(&self, script: Option<&str>, automatic: bool) -> Options {
        let file = script.map(|text| ScriptFile::new(String::new(), text.to_owned()));
        let strategy = kiln_driver::strategy_named(self.case.strategy).expect("the strategy exists");
        let target = kiln_mlir::target::named(self.case.build.cpu, None).expect("LLVM knows the processor");
        Options { file, automatic, strategy, thresholds: self.case.build.thresholds, ..Options::new(target) }
    }

    fn decide<'c>(&self, module: OperationRef<'c>, options: &Options) -> Decided<'c> {
        let mut sources = Sources::default();
        sources.add(SOURCE_NAME, self.source.as_bytes());
        // SAFETY: nothing refers into the module, as a second decision drops the first and leaves it as it is.
        unsafe { kiln_mlir::fuse(module, options) };
        kiln_mlir::decide(kiln_mlir::lift::survey(module, &mut sources), None, options)
    }

    fn transform(&self, module: OperationRef, outcome: &mut Outcome) -> Result<Plan, Fault> {
        let author = &self.case.author;
        let fixed = if let Author::Fixed(script) = author { Some(script.as_str()) } else { None };
        let mut options = self.options(fixed, matches!(author, Author::Scheduler | Author::Editor));
        let mut decided = self.decide(module, &options);
        let plan = &decided.plan;
        plan.omissions().iter().map(Message::text).try_for_each(no_confession)?;
        let is_transformed = |region: &RegionPlan| matches!(region.verdict, Verdict::Transform(_));
        let is_kept = |region: &RegionPlan| {
            *author == Author::Scheduler && (is_transformed(region) || self.case.build.is_large)
        };
        let (mut random, mut scripts) = (Rng::with_seed(self.case.seed), Vec::new());
        for region in plan.regions.iter().filter(|_| fixed.is_none()) {
            if is_kept(region) {
                if is_transformed(region) {
                    outcome.note("took an automatic script");
                }
                scripts.push(region.script.to_string());
                continue;
            }
            let (script, refusals) = script::draw(region, &mut random);
            if script.lines().count() > 2 {
                outcome.note(if region.script.directives.is_empty() {
                    "took a random script"
                } else {
                    "took an edited script"
                });
            }
            if !refusals.is_empty() {
                outcome.note("had a wrong or illegal script refused");
            }
            refusals.iter().try_for_each(|refusal| no_confession(refusal))?;
            scripts.push(script);
        }
        outcome.script = fixed.map_or(scripts.join(""), String::from);
        fs::write(self.notes, &outcome.script).expect("the folder can be written");
        if fixed.is_none() && !plan.regions.iter().all(is_kept) {
            options = self.options(Some(&outcome.script), false);
            decided = self.decide(module, &options);
        }
        decided.apply(&options);
        let plan = decided.plan;
        let errors = plan.messages.iter().filter(|it| it.is_error()).map(Message::text).join("\n");
        no_confession(&errors)?;
        if !errors.is_empty() {
            outcome.note("had a legal script that is past the generator's limits");
            outcome.script.clear();
        } else if options.automatic {
            // A region whose loops could not be generated has lost its directives.
            outcome.script = plan.regions.iter().map(|region| &region.script).join("");
        }
        Ok(plan)
    }
}

/// The file that a program is said to come from.
pub const SOURCE_NAME: &str = "program";

pub fn no_confession(messages: &str) -> Result<(), Fault> {
    let found =
        CONFESSIONS.iter().find_map(|words| Some((words, messages.lines().find(|l| l.contains(words))?)));
    found.map_or(Ok(()), |(words, line)| Err(Fault::new(words, line)))
}
