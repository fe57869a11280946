//! One program with its options, and what has become of it.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::program::{Listing, PRELUDE, Program};

/// This many seeds in a row are built as one file, with the same flags.
pub const BATCH: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Language {
    Mlir,
    C,
}

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub program: Program,
    pub build: Build,
    pub strategy: &'static str,
    pub author: Author,
}

#[derive(Clone, Copy)]
pub struct Build {
    pub language: Language,
    pub cpu: &'static str,
    /// clang's `-O`, if the program is to be compiled and run.
    pub level: Option<u8>,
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
}

impl Outcome {
    pub fn note(&mut self, remark: &str) {
        self.remarks.insert(remark.to_owned());
    }
}

impl Case {
    /// One batch of MLIR in `native_every` is compiled and run. C always is.
    pub fn draw(language: Language, seed: u64, native_every: u64) -> Case {
        let (batch, mut random) = (seed / BATCH, Rng::with_seed(seed * 2 + language as u64));
        let mut shared = Rng::with_seed(!batch);
        let (cpu, tries_hard) =
            (["native", "native", "haswell", "x86-64"][shared.usize(..4)], shared.u8(..4) == 0);
        // Level 0 is much quicker, but hides false promises made to LLVM. The clang plugin does not run there.
        let level = match language {
            Language::Mlir => batch.is_multiple_of(native_every).then_some(if tries_hard { 2 } else { 0 }),
            Language::C => Some(if tries_hard { 3 } else { 1 }),
        };
        let strategy = if random.u8(..5) == 0 { "sync-free" } else { "locality" };
        let author = [Author::Scheduler, Author::Editor, Author::Dice][random.usize(..3)].clone();
        let mut program = Program::random(&mut random);
        program.reassociates &= level.is_none();
        Case { seed, program, build: Build { language, cpu, level }, strategy, author }
    }

    pub fn listing(&self) -> Listing {
        let name = format!("f{}", self.seed);
        match self.build.language {
            Language::Mlir => self.program.mlir(&name),
            Language::C => self.program.c(&name),
        }
    }

    /// A source file, with the fault, the options and the script in its comments.
    pub fn report(&self, fault: &Fault, script: &str) -> String {
        let Build { language, cpu, level } = self.build;
        let level = level.map_or(String::new(), |level| format!(", compiled with -O{level}"));
        let head = format!(
            "Seed {}: {}\n{}\nkiln opt --no-thresholds --cpu {cpu} --strategy {}{level}\n{script}",
            self.seed,
            fault.broken_promise,
            fault.details.trim_end(),
            self.strategy
        );
        let head: String = head.lines().map(|line| format!("// {line}\n")).collect();
        head + if language == Language::C { PRELUDE } else { "" } + &self.listing().text
    }
}
