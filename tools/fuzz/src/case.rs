//! One program with its options, and the promises that Kiln must keep on it.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, anyhow};
use fastrand::Rng;
use itertools::Itertools;
use kiln_harness::{Call, Kernel, Optimized, Refusal, Sizes, Toolchain, Trial};

use crate::program::{MAX_SIZE, Program};
use crate::script;

pub const THREADED: &str = "got threads";
pub const VECTORIZED: &str = "got vectors";
pub const EDITED: &str = "took an edited script";

/// What Kiln says when it has caught itself out. The loops stay correct, but there is a bug.
const CONFESSIONS: [&str; 3] = ["internal error", "own script was refused", "would not be valid IR"];

#[derive(Clone)]
pub struct Case {
    program: Program,
    options: String,
    /// For the calls, the edits to the script, and how hard clang tries.
    seed: u64,
}

pub enum Verdict {
    /// With what became of the loops.
    Sound(BTreeSet<String>),
    Faulty(Fault),
}

pub struct Fault {
    /// Shrinking keeps this the same.
    broken_promise: &'static str,
    details: String,
}

impl Case {
    pub fn draw(seed: u64) -> Case {
        let mut random = Rng::with_seed(seed);
        let strategy = if random.u8(..5) == 0 { "sync-free" } else { "locality" };
        let cpu = ["native", "native", "haswell", "x86-64"][random.usize(..4)];
        let options = format!("thresholds=false strategy={strategy} cpu={cpu}");
        Case { program: Program::random(&mut random), options, seed }
    }

    /// An error is the fuzzer's own, or the toolchain's.
    pub fn judge(&self, tools: &Toolchain) -> Result<Verdict> {
        let kernel = Kernel::parse("f", &self.program.mlir())?;
        let mut trial = Trial::new(tools, &kernel.text)?;
        trial.clang_level = if self.seed.is_multiple_of(4) { 2 } else { 0 };
        let (reference, calls) = (trial.reference(&kernel)?, self.calls(&kernel)?);
        reference.run(&calls, 1)?;
        let remarks = self.check(&trial, |optimized| trial.compare(&kernel, &reference, optimized, &calls));
        Ok(remarks.map_or_else(Verdict::Faulty, Verdict::Sound))
    }

    fn check(
        &self,
        trial: &Trial,
        compare: impl Fn(&Optimized) -> Result<()>,
    ) -> Result<BTreeSet<String>, Fault> {
        let automatic = trial.optimize(&self.options).map_err(broke("the build fails", ""))?;
        no_confession(&automatic.remarks, "")?;
        let script = trial.script(&self.options).map_err(broke("no script is emitted", ""))?;
        compare(&automatic).map_err(broke("the results differ", &script))?;

        let following =
            |script: &str| anyhow::Ok(format!("{} {}", self.options, trial.script_option(script)?));
        let replayed = following(&script).and_then(|options| trial.transform(&options));
        let (replayed, _) = replayed.map_err(broke("the emitted script is refused", &script))?;
        if replayed != automatic.mlir {
            return Err(broke("the replay differs", &script)(anyhow!("it gives other IR")));
        }

        let mut remarks = describe(&automatic);
        for edited in script::edits(&script, &mut Rng::with_seed(self.seed)) {
            match following(&edited).and_then(|options| trial.optimize(&options)) {
                Ok(optimized) => {
                    compare(&optimized).map_err(broke("the results of an edited script differ", &edited))?;
                    remarks.insert(EDITED.to_owned());
                    break;
                }
                Err(error) if error.is::<Refusal>() => no_confession(&error.to_string(), &edited)?,
                Err(error) => return Err(broke("the build of an edited script fails", &edited)(error)),
            }
        }
        Ok(remarks)
    }

    /// Empty, tiny, large and random sizes, and then arrays that overlap.
    fn calls(&self, kernel: &Kernel) -> Result<Vec<Call>> {
        let mut random = Rng::with_seed(self.seed);
        let call = |[n, m]: [i64; 2]| kernel.call(&Sizes::from([("n".into(), n), ("m".into(), m)]));
        let fixed = [[0, 0], [0, 9], [9, 0], [1, 1], [2, 3], [32, 16], [MAX_SIZE, MAX_SIZE]];
        let drawn = [(); 5].map(|()| [(); 2].map(|()| random.i64(1..=MAX_SIZE)));
        let mut calls: Vec<_> = fixed.into_iter().chain(drawn).map(call).try_collect()?;
        for (host, guest) in random.choose_multiple(kernel.overlappable(), 6) {
            let distance = [0, 1, random.usize(..80)][random.usize(..3)];
            calls.push(call([19, 21])?.overlapping(host, guest, distance));
        }
        calls.iter_mut().step_by(2).for_each(|call| call.guard_the_end = true);
        Ok(calls)
    }

    /// Makes cuts for as long as the same promise stays broken.
    pub fn shrink(mut self, mut fault: Fault, tools: &Toolchain) -> (Case, Fault) {
        // A cut that has failed once mostly fails again, so each search goes on from the last success.
        let (mut next, mut has_shrunk) = (0, false);
        loop {
            let text = self.program.mlir();
            let cuts = self.program.simpler().into_iter().enumerate().skip(next);
            let found = cuts.filter(|(_, program)| program.mlir() != text).find_map(|(at, program)| {
                let case = Case { program, ..self.clone() };
                match case.judge(tools) {
                    Ok(Verdict::Faulty(again)) if again.broken_promise == fault.broken_promise => {
                        Some((at, case, again))
                    }
                    _ => None,
                }
            });
            match found {
                Some(smaller) => ((next, self, fault), has_shrunk) = (smaller, true),
                None if has_shrunk && next > 0 => (next, has_shrunk) = (0, false),
                None => return (self, fault),
            }
        }
    }
}

fn broke(broken_promise: &'static str, script: &str) -> impl FnOnce(anyhow::Error) -> Fault {
    move |error| Fault { broken_promise, details: format!("{error:#}\n{script}") }
}

fn no_confession(messages: &str, script: &str) -> Result<(), Fault> {
    let found =
        CONFESSIONS.iter().find_map(|words| Some((words, messages.lines().find(|l| l.contains(words))?)));
    found.map_or(Ok(()), |(words, line)| Err(broke(words, script)(anyhow!("{line}"))))
}

fn describe(optimized: &Optimized) -> BTreeSet<String> {
    let reasons = optimized.remarks.lines().filter_map(|line| line.split_once("remark: loop left alone"));
    let gains = [
        (optimized.is_transformed(), "were transformed"),
        (optimized.is_threaded(), THREADED),
        (optimized.is_vectorized(), VECTORIZED),
    ];
    let gains = gains.into_iter().filter(|(holds, _)| *holds).map(|(_, gain)| gain.to_owned());
    gains.chain(reasons.map(|(_, why)| format!("had a loop left alone{why}"))).collect()
}

/// A fault and its case print as one MLIR file.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "// Fault: {}", self.broken_promise)?;
        self.details.trim_end().lines().try_for_each(|line| writeln!(out, "//   {line}"))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "// kiln-optimize{{{}}}\n{}", self.options, self.program.mlir())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_constant_is_caught() -> Result<()> {
        let mut cases = (0..).map(Case::draw);
        let case = cases.find(|case| case.program.mlir().matches("0.4900").count() > 2).expect("float sums");
        let kernel = Kernel::parse("f", &case.program.mlir())?;
        let tools = Toolchain::for_tests();
        let (right, wrong) =
            (Trial::new(tools, &kernel.text)?, Trial::new(tools, &kernel.text.replace("0.4900", "0.4901"))?);
        let (reference, calls) = (right.reference(&kernel)?, case.calls(&kernel)?);
        let verdict = case.check(&wrong, |optimized| wrong.compare(&kernel, &reference, optimized, &calls));
        assert_eq!(verdict.err().map(|fault| fault.broken_promise), Some("the results differ"));
        Ok(())
    }
}
