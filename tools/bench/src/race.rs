//! Runs one kernel's programs in turn, so that a busy moment of the machine falls on all of them.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use kiln_harness::Outcome;
use serde::Serialize;

use crate::build::{Compiler, Contender};
use crate::job::Job;

/// A kernel shorter than this is repeated within its turn.
const TURN: Duration = Duration::from_millis(200);

/// Ample time for a program to read its inputs and write its results.
const EXCHANGE_SECONDS: f64 = 2.0;
const LONGEST_TURN_SECONDS: f64 = 600.0;

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bits {
    Unchecked,
    Same,
    Different(String),
}

#[derive(Clone, Serialize)]
pub struct Timing {
    pub name: String,
    #[serde(flatten)]
    pub compiler: Compiler,
    /// The fastest run of each turn.
    pub seconds: Vec<f64>,
    /// Whether it was stopped, so that it would have taken longer than `seconds` says.
    pub was_stopped: bool,
    /// Against clang's, after every turn.
    pub bits: Bits,
}

impl Timing {
    pub fn fastest(&self) -> f64 {
        self.seconds.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn is_rival(&self) -> bool {
        !matches!(self.compiler, Compiler::Kiln(_) | Compiler::Openblas)
    }

    /// Whether this is a long-running rival that noise alone cannot have put so far behind another.
    fn is_beaten(&self, all: &[Self]) -> bool {
        let far_ahead = |other: &Self| other.is_rival() && 2.0 * other.fastest() < self.fastest();
        self.is_rival() && !self.seconds.is_empty() && self.fastest() > 1.0 && all.iter().any(far_ahead)
    }
}

pub fn run(
    job: &Job,
    contenders: Vec<Contender>,
    rounds: usize,
    threads: usize,
    progress: &ProgressBar,
) -> Result<Vec<Timing>> {
    let mut call = job.kernel.call(&job.sizes)?;
    call.repeat_for = TURN;
    let (programs, mut timings): (Vec<_>, Vec<_>) = (contenders.into_iter())
        .map(|Contender { name, compiler, program }| {
            (program, Timing { name, compiler, seconds: vec![], was_stopped: false, bits: Bits::Unchecked })
        })
        .unzip();

    let mut reference: Option<Outcome> = None;
    for round in 1..=rounds {
        for (index, program) in programs.iter().enumerate() {
            if timings[index].is_beaten(&timings) {
                continue;
            }
            let best =
                timings.iter().filter(|it| it.is_rival()).map(Timing::fastest).fold(f64::INFINITY, f64::min);
            let timing = &mut timings[index];
            progress.set_message(format!("{}: {}, round {round} of {rounds}", job.kernel.name, timing.name));
            let is_hopeless_past = if timing.is_rival() && best > 1.0 { 2.0 * best } else { f64::INFINITY };
            let limit =
                Duration::from_secs_f64((is_hopeless_past + EXCHANGE_SECONDS).min(LONGEST_TURN_SECONDS));
            let Some(outcome) =
                program.run_within(limit, &call, threads).with_context(|| timing.name.clone())?
            else {
                ensure!(is_hopeless_past.is_finite(), "{} does not end", timing.name);
                timing.was_stopped = timing.seconds.is_empty();
                timing.seconds.push(is_hopeless_past.next_up());
                continue;
            };
            timing.seconds.push(outcome.time.as_secs_f64());
            match &reference {
                _ if matches!(timing.compiler, Compiler::Openblas) => {}
                Some(_) if matches!(timing.bits, Bits::Different(_)) => {}
                Some(expected) => {
                    timing.bits = outcome.difference_from(expected).map_or(Bits::Same, Bits::Different)
                }
                None if matches!(timing.compiler, Compiler::Clang { .. }) => {
                    if let Some(array) = outcome.degenerate_array() {
                        bail!("`{array}` ends with a NaN, an infinity or a subnormal, which distorts times");
                    }
                    (reference, timing.bits) = (Some(outcome), Bits::Same);
                }
                None => {}
            }
        }
        progress.inc(1);
    }
    Ok(timings)
}
