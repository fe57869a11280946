//! One program with its options, and what has become of it.

use std::collections::BTreeSet;
use std::fmt;
use std::process::ExitStatus;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::isolate;
use crate::model::Model;
use crate::program::{Listing, PRELUDE, Program};

/// This many seeds in a row are built as one file, with the same flags.
pub const BATCH: u64 = 20;
/// One batch in this many has large sizes, and one in that many a second OpenMP runtime.
const LARGE_EVERY: u64 = 8;
const SECOND_RUNTIME_EVERY: u64 = 3;

pub const HANG: &str = "it hangs";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Language {
    Mlir,
    C,
}

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub program: Program,
    /// It takes the place of `program`.
    pub model: Option<Model>,
    pub build: Build,
    pub strategy: &'static str,
    pub author: Author,
    /// The KiB that the caller and each of OpenMP's threads have, if less than usual.
    pub small_stack: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Build {
    pub language: Language,
    pub cpu: &'static str,
    /// clang's `-O`, if the program is to be compiled and run.
    pub level: Option<u8>,
    /// Large programs get the scheduler's scripts as they are.
    pub is_large: bool,
    /// Half of those get what users get: prices, versions and thresholds. The others get the boldest scripts.
    pub thresholds: bool,
    /// Whether GCC's OpenMP runtime is linked ahead of LLVM's, and so answers the `omp_` functions.
    pub has_second_runtime: bool,
    /// Only C has these two.
    pub contracts: bool,
    pub sets_errno: bool,
}

impl Build {
    /// What clang gets for C, with Kiln and without.
    pub fn c_flags(self) -> String {
        let contraction = if self.contracts { "on" } else { "off" };
        let errno = if self.sets_errno { "" } else { " -fno-math-errno" };
        format!("-march={} -ffp-contract={contraction}{errno}", self.cpu)
    }
}

/// Where the scripts come from.
#[derive(Clone, PartialEq)]
pub enum Author {
    /// A region that the scheduler leaves alone gets a random script.
    Scheduler,
    /// The scheduler's scripts, with small sizes and other changes.
    Editor,
    Dice,
    Fixed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What is to be counted about the program.
    pub remarks: BTreeSet<String>,
    pub script: String,
    /// The processor time that Kiln took, its refusals of scripts included.
    pub seconds: f64,
    pub fault: Option<Fault>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    /// Shrinking keeps this the same.
    pub broken_promise: String,
    pub details: String,
}

impl Fault {
    pub fn new(broken_promise: &str, details: impl fmt::Display) -> Fault {
        Fault { broken_promise: broken_promise.to_owned(), details: format!("{details:#}") }
    }

    /// For a process that has ended before its work did.
    pub fn of_ending(crash: &str, status: ExitStatus, details: impl fmt::Display) -> Fault {
        Fault::new(if isolate::has_run_out_of_time(status) { HANG } else { crash }, details)
    }
}

impl Outcome {
    pub fn note(&mut self, remark: &str) {
        self.remarks.insert(remark.to_owned());
    }
}

impl Case {
    /// One batch of MLIR in `native_every` is compiled and run. C always is, and so are large programs.
    pub fn draw(language: Language, seed: u64, native_every: u64) -> Case {
        let (batch, mut random) = (seed / BATCH, Rng::with_seed(seed * 2 + language as u64));
        let mut shared = Rng::with_seed(!batch);
        let (cpu, tries_hard) =
            (["native", "native", "haswell", "x86-64"][shared.usize(..4)], shared.u8(..4) == 0);
        let (is_large, is_c) = (batch % LARGE_EVERY == 1, language == Language::C);
        // Level 0 is much quicker, but hides false promises made to LLVM. The clang plugin does not run there.
        let level = match language {
            Language::Mlir if is_large => Some(if tries_hard { 2 } else { 1 }),
            Language::Mlir => batch.is_multiple_of(native_every).then_some(if tries_hard { 2 } else { 0 }),
            Language::C => Some(if tries_hard { 3 } else { 1 }),
        };
        let build = Build {
            language,
            cpu,
            level,
            is_large,
            thresholds: is_large && batch / LARGE_EVERY % 2 == 1,
            has_second_runtime: level.is_some() && batch % SECOND_RUNTIME_EVERY == 1,
            contracts: is_c && shared.u8(..4) > 0,
            sets_errno: is_c && shared.u8(..5) > 0,
        };
        let strategy = if random.u8(..5) == 0 { "sync-free" } else { "locality" };
        let author = [Author::Scheduler, Author::Editor, Author::Dice][random.usize(..3)].clone();
        let author = if is_large { Author::Scheduler } else { author };
        // clang has one strategy for a whole batch, and only scripts bring in another.
        let strategy = if is_large && is_c { "locality" } else { strategy };
        let mut program = Program::random(is_large, &mut random);
        program.reassociates &= level.is_none();
        // At level 0 every vector has a place of its own in the frame. Only large programs pack whole panels, and one
        // for AVX2 would fit in 64 KiB.
        let small_stack = (level > Some(0)).then_some(if is_large { 32 } else { 64 });
        let has_model = !is_c && !is_large && random.u8(..3) == 0;
        let model = has_model.then(|| Model { seed: random.u64(..), steps: random.usize(2..14) });
        Case { seed, program, model, build, strategy, author, small_stack }
    }

    pub fn listing(&self) -> Listing {
        let name = format!("f{}", self.seed);
        match self.build.language {
            Language::Mlir if let Some(model) = self.model => model.listing(&name),
            Language::Mlir => self.program.mlir(&name),
            Language::C => self.program.c(&name),
        }
    }

    /// A source file, with the fault, the options and the script in its comments.
    pub fn report(&self, fault: &Fault, script: &str) -> String {
        let Build { language, cpu, level, thresholds, has_second_runtime, .. } = self.build;
        let circumstances = [
            level.map(|level| format!(", compiled with -O{level}")),
            (language == Language::C).then(|| format!(" {}", self.build.c_flags())),
            has_second_runtime.then(|| ", linked with libgomp first".to_owned()),
            self.small_stack.map(|size| format!(", on stacks of {size} KiB")),
        ];
        let head = format!(
            "Seed {}: {}\n{}\nkiln opt{} --cpu {cpu} --strategy {}{}\n{script}",
            self.seed,
            fault.broken_promise,
            fault.details.trim_end(),
            if thresholds { "" } else { " --no-thresholds" },
            self.strategy,
            String::from_iter(circumstances.into_iter().flatten())
        );
        let head: String = head.lines().map(|line| format!("// {line}\n")).collect();
        head + if language == Language::C { PRELUDE } else { "" } + &self.listing().text
    }
}
