//! `kiln opt --verify`.

mod native;

use std::collections::HashSet;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_command::tell;
use kiln_dialect::FUSED;
use kiln_driver::{Plan, ScriptFile};
use kiln_ir::prelude::*;
use kiln_mlir::lift::functions;
use kiln_verify::{Options, Report, Verdict};

use self::native::Finding;
use crate::job::{Job, place};
use crate::reported::Reported;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Interpret the original and the new loops at small sizes, and fail if they differ
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "lenient")]
    verify: Option<Mode>,
    /// How many scalar operations the checker may spend on one call
    #[arg(long, value_name = "STEPS", requires = "verify", default_value_t = Options::STEPS)]
    verify_steps: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// A region that cannot be checked is a warning
    Lenient,
    /// A region that cannot be checked is an error
    Strict,
}

/// The original functions that fusion has changed, and no script.
fn only_fused<'c>(
    original: OperationRef<'c>,
    new: OperationRef<'c>,
    reports: &[Report<'c>],
) -> Vec<OperationRef<'c>> {
    let fused = |module: OperationRef<'c>| functions(module).into_iter().filter(|it| it.has_attribute(FUSED));
    let names: HashSet<_> = fused(new).filter_map(|it| it.symbol()).collect();
    let is_changed =
        |it: &OperationRef| !it.has_attribute(FUSED) && it.symbol().is_some_and(|it| names.contains(&it));
    functions(original)
        .into_iter()
        .filter(|own| is_changed(own) && reports.iter().all(|it| it.function != *own))
        .collect()
}

impl Arguments {
    pub fn is_wanted(&self) -> bool {
        self.verify.is_some()
    }

    /// Transforms the job's module, and checks the result if that is wanted.
    pub fn optimize(&self, job: &mut Job) -> Result<Plan> {
        let Some(mode) = self.verify else { return job.optimize() };
        let copy = job.module.clone_module();
        let (original, survey) = (job.unfused.unwrap_or(copy.as_operation()), job.survey.in_copy(&copy));
        let plan = job.optimize()?;
        let is_as_asked = !job.is_ignoring && plan.notices.is_empty();
        ensure!(
            is_as_asked || mode == Mode::Lenient,
            "`--verify=strict` cannot vouch for {}: not every script or function is taken as it is named",
            job.name
        );
        let mut reports = self.check(job, original, job.module);
        let versions = plan.regions.iter().map(|it| it.script.versions().len()).max().unwrap_or(0);
        let count = if job.options.thresholds || versions > 1 { versions } else { 0 };
        let eager = (0..count).map(|_| copy.as_operation().clone_module()).collect_vec();
        for (version, eager) in eager.iter().enumerate() {
            // At small sizes the output takes the original loops, so each version is generated once more, for all sizes.
            let (file, target) = (
                Some(ScriptFile::new(
                    job.name.clone(),
                    plan.regions.iter().map(|it| it.script.alone(version)).join("\n"),
                )),
                job.options.target.clone(),
            );
            let own = kiln_driver::Options { file, target, thresholds: false, ..job.options };
            let usual = std::mem::replace(&mut job.options, own);
            job.report(job.plan_for(survey.in_copy(eager)).messages.iter().filter(|it| it.is_error()))?;
            job.options = usual;
            let has_failed = |report: &Report| matches!(report.verdict, Verdict::Failed(_));
            let own = self.check(job, original, eager.as_operation());
            if version == 0 && (!reports.iter().any(has_failed) || own.iter().any(has_failed)) {
                reports.clear();
            }
            reports.extend(own);
        }
        for function in only_fused(original, job.module, &reports) {
            let verdict = Verdict::Unchecked(
                "its operators have been fused, and it has no new loops to interpret".to_owned(),
            );
            reports.push(Report { location: function.location(), function, verdict });
        }
        if reports.is_empty() {
            tell!("{}: remark: nothing to verify, as no loop was transformed", job.name);
        }
        let mut has_passed = true;
        let is_unchecked = |it: &&Report| {
            matches!(it.verdict, Verdict::Unchecked(_))
                && !it.verdict.blames_the_original()
                && job.misses.is_none()
        };
        for function in
            reports.iter().filter(is_unchecked).map(|it| it.function).unique_by(|&it| Key(it)).collect_vec()
        {
            let Ok(finding) = native::compare(job, function) else { continue };
            reports.retain(|it| it.function != function || matches!(it.verdict, Verdict::Failed(_)));
            has_passed &= matches!(finding, Finding::Same(..));
            let at = place(&function.location().in_source(), &job.name);
            match finding {
                Finding::Same(cells, false) => tell!(
                    "{at}: remark: verified: compiled and run, the function gives the same bits in all {cells} cells"
                ),
                Finding::Same(cells, true) => tell!(
                    "{at}: remark: verified: compiled and run, the function gives nearly the same numbers in all {cells} cells, as its fast-math flags allow"
                ),
                Finding::Differs(how) => tell!("{at}: error: the new loops are wrong: {how}"),
            }
        }
        // A model has dozens of regions, and one reason for all of them.
        reports.dedup_by(|later, earlier| later.function == earlier.function && matches!((&later.verdict, &earlier.verdict), (Verdict::Unchecked(one), Verdict::Unchecked(other)) if one == other));
        for Report { location, verdict, .. } in reports {
            let severity = match verdict {
                Verdict::Verified(_) => "remark",
                Verdict::Unchecked(_) if mode == Mode::Lenient => "warning",
                _ => "error",
            };
            has_passed &= severity != "error";
            tell!("{}: {severity}: {verdict}", place(&location.in_source(), &job.name));
        }
        ensure!(has_passed, Reported);
        Ok(plan)
    }

    fn check<'c>(
        &self,
        job: &Job,
        original: OperationRef<'c>,
        transformed: OperationRef<'c>,
    ) -> Vec<Report<'c>> {
        kiln_verify::verify(original, transformed, Options { steps: self.verify_steps, source: job.text() })
    }
}
