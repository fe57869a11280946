//! Finds the prices at which the cost function comes closest to measured times, and above all to their ratios.

use std::fs;

use anyhow::{Error, Result, ensure};
use itertools::{Itertools, iproduct, izip};
use kiln_clay::Outcome;
use kiln_cost::{CYCLES_PER_SECOND, Demand, Estimator, Resource, Table, Writer};
use kiln_harness::repository;
use kiln_scop::Dependences;
use rayon::prelude::*;

use super::measurements::Measured;
use super::quantile;

/// How much an error in a time counts, beside one in a ratio.
const TIME_WEIGHT: f64 = 0.5;
/// How many times an error counts that makes a script look better than it is.
const OPTIMISM_WEIGHT: f64 = 4.0;
/// What keeps a price near its nominal value, for each measurement.
const RESTRAINT: f64 = 3e-4;
/// Past this, the logarithm of an error counts by its size and not by its square.
const OUTLIER: f64 = 0.25;
/// Shorter calls are mostly the tests in front of them.
const SHORTEST_SECONDS: f64 = 3e-7;
const STEPS: [f64; 10] = [2.0, 1.6, 1.4, 1.3, 1.2, 1.15, 1.1, 1.07, 1.05, 1.03];

/// A kernel at one set of sizes. The first run is that of the original loops.
struct Call {
    seed: u64,
    sizes: Vec<i64>,
    runs: Vec<Run>,
}

struct Run {
    demand: Demand,
    threads: usize,
    seconds: f64,
}

pub fn refit(measured: &[Measured]) -> Result<()> {
    let calls =
        measured.par_iter().map(calls).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();
    ensure!(calls.iter().any(|it| it.runs.len() > 1), "no kernel has a candidate to fit to");
    let (mut prices, mut least) = (Table::NOMINAL, loss(&calls, &Table::NOMINAL));
    for (step, &resource) in iproduct!(STEPS, Resource::ALL) {
        for factor in [step, step.recip()] {
            loop {
                let mut changed = prices;
                changed[resource] *= factor;
                let own = loss(&calls, &changed);
                if own >= least {
                    break;
                }
                (prices, least) = (changed, own);
            }
        }
    }
    report(&calls, &prices);
    let lines = Resource::ALL.iter().map(|&it| format!("    ({it:?}, {:.3}),\n", prices[it])).join("");
    let start = "//! Written by `./x bench --refit`.\n\nuse crate::Resource::{self, *};\n\n";
    let text = format!("{start}pub const PRICES: [(Resource, f64); Resource::ALL.len()] = [\n{lines}];\n");
    Ok(fs::write(repository().join("core/cost/src/fitted.rs"), text)?)
}

fn calls(measured: &Measured) -> Result<Vec<Call>> {
    let Some(model) = &measured.model else { return Ok(Vec::new()) };
    let outcome = |text: &String| {
        let script = kiln_clay::parse(text).map_err(|it| Error::msg(it[0].to_string()))?.remove(0);
        kiln_clay::run(&model.scop, &script, Default::default()).map_err(|it| Error::msg(it.to_string()))
    };
    let outcomes: Vec<_> = measured.scripts.iter().map(outcome).try_collect()?;
    let source = kiln_clay::with_choices_joined(&model.scop)?;
    let original =
        Estimator::new(&source, &Dependences::of(&source)?, &source.original, model.machine, Writer::Source)?;
    let mut others = Vec::new();
    for Outcome { scop, schedule, dependences, .. } in &outcomes {
        let dependences = dependences.as_ref().expect("the script was checked");
        others.push(Estimator::new(scop, dependences, schedule, model.machine, Writer::Kiln)?);
    }
    let calls = measured.calls.iter().filter(|it| it.seconds[0] > SHORTEST_SECONDS).map(|call| {
        let entries = [(&original, &1)].into_iter().chain(iproduct!(&others, &measured.threads));
        let run = |((estimator, &threads), &seconds): ((&Estimator, _), _)| Run {
            demand: estimator.demand(&call.sizes),
            threads,
            seconds,
        };
        Call {
            seed: measured.seed,
            sizes: call.sizes.clone(),
            runs: izip!(entries, &call.seconds).map(run).collect(),
        }
    });
    Ok(calls.filter(|it| it.runs[0].demand.instances > 0.0).collect())
}

impl Run {
    /// The logarithm of the predicted time over the measured one.
    fn error(&self, prices: &Table) -> f64 {
        (self.demand.cycles(prices, self.threads) / CYCLES_PER_SECOND / self.seconds).ln()
    }
}

fn loss(calls: &[Call], prices: &Table) -> f64 {
    let penalty = |error: f64| error.abs().min(OUTLIER) * (2.0 * error.abs() - error.abs().min(OUTLIER));
    let own = |call: &Call| {
        let original = call.runs[0].error(prices);
        let each = call.runs[1..].iter().map(|it| it.error(prices)).map(|error| {
            TIME_WEIGHT * penalty(error)
                + penalty(original - error) * if original > error { OPTIMISM_WEIGHT } else { 1.0 }
        });
        TIME_WEIGHT * penalty(original) + each.sum::<f64>()
    };
    let strayed: f64 = Resource::ALL.iter().map(|&it| (prices[it] / Table::NOMINAL[it]).ln().powi(2)).sum();
    let losses: Vec<f64> = calls.par_iter().map(own).collect();
    losses.iter().sum::<f64>()
        + RESTRAINT * calls.iter().map(|it| it.runs.len()).sum::<usize>() as f64 * strayed
}

/// The spread of the errors, and the runs that look like gains and are losses. Those show what the model lacks.
fn report(calls: &[Call], prices: &Table) {
    let mut errors = Vec::new();
    for call in calls {
        let original = &call.runs[0];
        for (number, run) in call.runs.iter().enumerate().skip(1) {
            let (measured, error) =
                (original.seconds / run.seconds, (original.error(prices) - run.error(prices)).exp());
            errors.push(error);
            if measured < 0.9 && measured * error > 1.25 {
                let side = |it: &Run| {
                    format!("{:.2} ({:?})", it.error(prices).exp(), it.demand.bottleneck(prices, it.threads))
                };
                println!(
                    "seed {} at {:?}, run {number}: {measured:.2}x for {:.2}x; predicted over measured time {} and {}",
                    call.seed,
                    call.sizes,
                    measured * error,
                    side(original),
                    side(run)
                );
            }
        }
    }
    errors.sort_by(f64::total_cmp);
    let shares =
        [0.01, 0.1, 0.5, 0.9, 0.99].map(|it| format!("{}%: {:.2}", 100.0 * it, quantile(&errors, it)));
    println!("predicted over measured gain, of {} runs: {}", errors.len(), shares.join(", "));
}
