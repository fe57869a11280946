//! What the cost function expects of a region, for people to read.

use kiln_clay::Outcome;
use kiln_cost::{CYCLES_PER_SECOND, Estimator, Table, Writer};
use kiln_scop::{Dependences, Phase, Result, Schedule, Scop, guarded};
use serde::Serialize;

use crate::{RegionPlan, Verdict};

#[derive(Serialize)]
pub struct Prediction {
    /// One for each parameter.
    pub sizes: Vec<i64>,
    pub threads: usize,
    pub original: Estimate,
    /// `None` if the original loops run.
    pub new: Option<Estimate>,
}

#[derive(Serialize)]
pub struct Estimate {
    pub seconds: f64,
    pub bottleneck: &'static str,
}

impl RegionPlan {
    /// At typical sizes, on one thread and on all. Empty if that is over the budget.
    pub fn predictions(&self) -> Vec<Prediction> {
        let scop = &self.region.scop;
        let predict = || Phase::Script.run(scop, || self.predict(scop));
        guarded(predict).ok().and_then(Result::ok).unwrap_or_default()
    }

    fn predict(&self, scop: &Scop) -> Result<Vec<Prediction>> {
        let (machine, dependences) = (self.target.machine, Dependences::of(scop)?);
        let Some(sizes) = kiln_scheduler::typical_sizes(scop)? else { return Ok(Vec::new()) };
        let estimate = |scop, dependences, schedule: &Schedule, writer, threads| {
            let demand = Estimator::new(scop, dependences, schedule, machine, writer)?.demand(&sizes);
            let (cycles, unit) =
                (demand.cycles(&Table::FITTED, threads), demand.bottleneck(&Table::FITTED, threads));
            Result::Ok(Estimate { seconds: cycles / CYCLES_PER_SECOND, bottleneck: unit.describe() })
        };
        let mut predictions = Vec::new();
        for threads in
            [1].into_iter().chain((self.has_threads() && machine.cores > 1).then_some(machine.cores))
        {
            let new = self.version_at(&sizes, threads)?.map(|it| {
                estimate(
                    &it.scop,
                    it.dependences.as_ref().unwrap_or(&dependences),
                    &it.schedule,
                    Writer::Kiln,
                    threads,
                )
            });
            let original = estimate(scop, &dependences, &scop.original, Writer::Source, 1)?;
            predictions.push(Prediction { sizes: sizes.clone(), threads, original, new: new.transpose()? });
        }
        Ok(predictions)
    }

    fn version_at(&self, sizes: &[i64], threads: usize) -> Result<Option<&Outcome>> {
        let Verdict::Transform(outcome) = &self.verdict else { return Ok(None) };
        let number = outcome.version_at(&self.region.scop, sizes, threads)?;
        Ok(number.and_then(|it| outcome.versions().nth(it)).filter(|it| !it.is_original()))
    }
}
