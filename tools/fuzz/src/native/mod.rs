//! Calls a compiled program with and without Kiln, in a process of its own, and compares all that it leaves behind.

mod calls;
mod library;
mod memory;
mod process;

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use calls::Call;
use fastrand::Rng;
use itertools::Itertools;
use library::Library;
use memory::{Contents, Floats, Memory};
use process::Effects;

use crate::case::{Case, Fault, Outcome};
use crate::isolate;
use crate::program::{Listing, Operand};

const THREADS: [i32; 3] = [1, 2, 7];
const FLOATS: [Floats; 4] = [Floats::Signed, Floats::Positive, Floats::Sparse, Floats::Spiked];
const USUAL_STACK: usize = 8 << 20;

/// Shared libraries of the same programs.
pub struct Builds<'a> {
    pub plain: PathBuf,
    pub optimized: PathBuf,
    /// Builds them without Kiln at another `-O`, which few batches need.
    pub second_opinion: &'a (dyn Fn() -> Result<PathBuf> + Sync),
    /// GCC's OpenMP runtime, if `optimized` was linked with it ahead of LLVM's.
    pub second_runtime: Option<PathBuf>,
}

pub fn compare(case: &Case, listing: &Listing, builds: &Builds, outcome: &mut Outcome) -> Result<()> {
    let mut diary = tempfile::tempfile()?;
    let stack = listing.stack_bytes + case.small_stack.map_or(USUAL_STACK, |size| size << 10);
    // Drawing needs more stack than the calls get.
    let mut random = Rng::with_seed(case.seed);
    let contents = FLOATS.map(|floats| Contents::random(&listing.arrays, floats, &mut random));
    let calls = match case.build.is_large {
        true => calls::large(&case.program, listing.max_size, &mut random),
        false => calls::small(listing, &mut random),
    };
    let attempt = || {
        // SAFETY: the process has one thread so far.
        unsafe {
            // With more threads than idle cores, one that spins at a barrier holds up the one it waits for.
            std::env::set_var("OMP_WAIT_POLICY", "passive");
            // libomp would wipe the exception flags at the end of a team of one.
            std::env::set_var("KMP_INHERIT_FP_CONTROL", "false");
            std::env::set_var("OMP_STACKSIZE", format!("{stack}B"));
        }
        let judge = Judge::load(case, listing, builds, &diary);
        let verdict = judge
            .and_then(|judge| process::on_a_stack_of(stack, || judge.all_calls(calls, random, &contents))?);
        verdict.map_err(|why| format!("{why:#}"))
    };
    match isolate::in_child(attempt)? {
        Ok(verdict) => {
            let verdict = verdict.map_err(anyhow::Error::msg)?;
            outcome.remarks.extend(verdict.remarks);
            outcome.fault = verdict.fault;
        }
        Err(status) => {
            diary.rewind()?;
            let calls = std::io::read_to_string(diary)?;
            let last = calls.lines().last().unwrap_or_default();
            outcome.fault = Some(Fault::of_ending(&format!("the program ends with {status}"), status, last));
        }
    }
    Ok(())
}

struct Judge<'a> {
    case: &'a Case,
    listing: &'a Listing,
    builds: &'a Builds<'a>,
    plain: Library,
    optimized: Library,
    /// LLVM's OpenMP runtime, which runs the teams.
    runtime: Library,
    /// Gets a line before each call, for the report of a crash.
    diary: &'a File,
}

impl<'a> Judge<'a> {
    fn load(case: &'a Case, listing: &'a Listing, builds: &'a Builds, diary: &'a File) -> Result<Judge<'a>> {
        // By its path and first, since LLVM's folder has a link of the same name to LLVM's runtime.
        builds.second_runtime.as_deref().map(Library::load).transpose()?;
        let (plain, optimized) = (Library::load(&builds.plain)?, Library::load(&builds.optimized)?);
        let runtime =
            Library::load(Path::new("libomp.so.5")).or_else(|_| Library::load(Path::new("libomp.so")))?;
        let is_split = optimized.address("omp_get_thread_num")? != runtime.address("omp_get_thread_num")?;
        ensure!(
            is_split == builds.second_runtime.is_some(),
            "`omp_get_thread_num` is from the wrong runtime"
        );
        Ok(Judge { case, listing, builds, plain, optimized, runtime, diary })
    }

    fn all_calls(&self, calls: Vec<Call>, mut random: Rng, contents: &[Contents]) -> Result<Outcome> {
        let (Judge { case, listing, .. }, mut outcome) = (self, Outcome::default());
        let [mut expected, mut found] = [(); 2].map(|()| Memory::new(&listing.arrays, !case.build.is_large));
        for (turn, mut call) in (random.usize(..FLOATS.len())..).zip(calls) {
            call.errno = [0, libc::EAGAIN][random.usize(..2)];
            let (floats, contents) = (FLOATS[turn % FLOATS.len()], &contents[turn % FLOATS.len()]);
            let run = |library: Library, manner: &str, memory: &mut Memory| {
                let words = format!("{manner}, with {floats:?} floats: {call:?}");
                { self.diary }.write_all(format!("{words}\n").as_bytes())?;
                memory.fill(contents);
                anyhow::Ok((library.call(listing, case.build, &call, memory)?, words))
            };
            let (mut plain, _) = run(self.plain, "without Kiln", &mut expected)?;
            for threads in THREADS {
                self.runtime.set_threads(threads)?;
                let fallbacks = self.optimized.fallbacks();
                let (effects, words) = run(self.optimized, &format!("on {threads} threads"), &mut found)?;
                let difference = found.difference_from(&expected, &listing.arrays);
                // The plain compiler may run an operation ahead of its condition too, or drop one.
                if effects.exceptions.iter().any(|it| !plain.exceptions.contains(it)) {
                    let other = Library::load(&(self.builds.second_opinion)()?)?;
                    plain
                        .exceptions
                        .extend(run(other, "without Kiln, at another -O", &mut found)?.0.exceptions);
                }
                let difference = difference.map(|it| ("the results differ", it));
                if let Some((promise, how)) = difference.or_else(|| self.objection(&effects, &plain, threads))
                {
                    outcome.fault = Some(Fault::new(promise, format!("{how}\n{words}")));
                    return Ok(outcome);
                }
                if fallbacks.is_some()
                    && self.optimized.fallbacks() == fallbacks
                    && call.sizes.iter().all(|&it| it > 1)
                {
                    outcome.note("had a native call without a fallback");
                }
            }
            self.count(&call, &plain, &mut outcome);
        }
        outcome.note("kept their bits natively on 1, 2 and 7 threads");
        Ok(outcome)
    }

    /// The promise that a call has broken outside its arrays, and how.
    fn objection(&self, found: &Effects, plain: &Effects, threads: i32) -> Option<(&'static str, String)> {
        let unforced = found.exceptions.iter().filter(|it| !plain.exceptions.contains(it)).join(", ");
        // Tiles for each thread, a few copies of the arrays, and the runtime's own.
        let arrays: usize = self.listing.arrays.iter().map(Operand::bytes).sum();
        let allowance = (threads as usize) * (2 << 20) + 4 * arrays + (2 << 20);
        if !unforced.is_empty() {
            Some(("it raises a floating-point exception", unforced))
        } else if self.case.build.sets_errno && found.errno != plain.errno {
            Some(("errno differs", format!("it is {}, not {}", found.errno, plain.errno)))
        } else if found.peak_bytes > plain.peak_bytes + allowance {
            let [found, plain, arrays] =
                [found.peak_bytes, plain.peak_bytes, arrays].map(|bytes| bytes >> 10);
            Some(("it takes too much memory", format!("{found} KiB and not {plain}, for arrays of {arrays}")))
        } else {
            None
        }
    }

    /// Notes what a call that went well has put to the test.
    fn count(&self, call: &Call, plain: &Effects, outcome: &mut Outcome) {
        let Case { build, small_stack, .. } = *self.case;
        let remarks = [
            (build.sets_errno && plain.errno != call.errno, "set errno as the plain build does"),
            (build.contracts, "ran with contraction"),
            (build.has_second_runtime, "ran beside a second OpenMP runtime"),
            (small_stack.is_some(), "ran on small stacks"),
            (call.sizes.iter().any(|&size| size > 512), "ran at a size over 512, within their memory"),
        ];
        remarks.iter().filter(|it| it.0).for_each(|it| outcome.note(it.1));
    }
}
