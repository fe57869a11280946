//! Draws affine programs, runs each with and without Kiln, and shrinks those on which Kiln is at fault.

mod case;
mod program;
mod script;

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish};
use kiln_harness::Toolchain;

use crate::case::{Case, Verdict};

/// Compare random affine programs with their optimized selves, bit for bit
#[derive(Parser)]
struct Arguments {
    /// The first seed. A seed fixes the program, the options and the script
    #[arg(long, default_value = "0")]
    seed: u32,
    /// How many programs to try
    #[arg(long, default_value = "100")]
    count: u32,
    /// Print a faulty program as it was drawn
    #[arg(long)]
    no_shrink: bool,
}

/// How many programs each remark was made about.
#[derive(Default, Debug)]
struct Tally {
    remarks: BTreeMap<String, usize>,
    faults: usize,
}

fn main() -> Result<ExitCode> {
    let Arguments { seed, count, no_shrink } = Arguments::parse();
    let seeds = u64::from(seed)..u64::from(seed) + u64::from(count);
    let Tally { remarks, faults } = fuzz(&Toolchain::beside_this_program()?, seeds, !no_shrink)?;
    remarks.iter().for_each(|(remark, programs)| println!("{programs:6} {remark}"));
    println!("{faults} faults in {count} programs");
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fuzz(tools: &Toolchain, seeds: Range<u64>, shrinks: bool) -> Result<Tally> {
    let progress = ProgressBar::new(seeds.end - seeds.start).with_finish(ProgressFinish::AndClear);
    let mut tally = Tally::default();
    for seed in seeds {
        let case = Case::draw(seed);
        match case.judge(tools).with_context(|| format!("seed {seed} cannot be judged:\n{case}"))? {
            Verdict::Sound(remarks) => {
                remarks.into_iter().for_each(|remark| *tally.remarks.entry(remark).or_default() += 1);
            }
            Verdict::Faulty(fault) => {
                tally.faults += 1;
                let (case, fault) = if shrinks { case.shrink(fault, tools) } else { (case, fault) };
                progress.suspend(|| println!("// Seed {seed}\n{fault}{case}"));
            }
        }
        progress.inc(1);
    }
    Ok(tally)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_keeps_its_bits() {
        let tally = fuzz(Toolchain::for_tests(), 0..4, false).unwrap();
        assert_eq!(tally.faults, 0);
        for wanted in [case::THREADED, case::VECTORIZED, case::EDITED] {
            assert!(tally.remarks.contains_key(wanted), "none {wanted}: {tally:?}");
        }
    }
}
