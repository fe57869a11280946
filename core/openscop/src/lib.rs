//! OpenScop, the text format that Clan, Clay, Pluto and CLooG share.
//!
//! A file holds relations, while the model holds functions: reading solves each relation for its outputs.

mod compare;
mod cuts;
mod limits;
mod lower;
mod nesting;
mod parallel;
mod parse;
mod relation;
mod solve;
mod spelling;
mod statement;
mod write;

use kiln_scop::{Schedule, Scop, with_budget};

pub use parallel::unlisted_parallel_loops;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] at the line, with the formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $line:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error { line: $line, message: format!($($message)+) });
        }
    };
}
use require;

impl Error {
    fn at(line: usize, message: impl ToString) -> Error {
        Error { line, message: message.to_string() }
    }
}

/// One `<OpenScop>` block.
#[derive(Debug)]
pub struct Section {
    scop: Scop,
    block: parse::Block,
}

/// The regions of a file, of which there is at least one.
pub fn read(text: &str) -> Result<Vec<Section>> {
    let limit = limits::MEBIBYTES;
    require!(text.len() <= limit << 20, 1, "the file is longer than the limit of {limit} MiB");
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let region = |block| Ok(Section { scop: lower::scop(&block, None)?, block });
    with_budget(limits::ISL_OPERATIONS, || parse::blocks(&text)?.into_iter().map(region).collect())
}

/// One `<OpenScop>` block. Blocks may follow each other in a file.
pub fn export(scop: &Scop, schedule: &Schedule) -> String {
    write::block(scop, schedule, None)
}

impl Section {
    /// The array that the file numbers `n` is `ArrayId(n - 1)`.
    pub fn scop(&self) -> &Scop {
        &self.scop
    }

    /// Where the region starts.
    pub fn line(&self) -> usize {
        self.block.line
    }

    /// Removes the `<clay>` extensions. Their text comes on the same lines as in the file.
    pub fn take_script(&mut self) -> Option<String> {
        let mut script: Option<String> = None;
        for extension in self.block.extensions.extract_if(.., |extension| extension.name == "clay") {
            let script = script.get_or_insert_default();
            *script += &"\n".repeat((extension.line - 1).saturating_sub(script.matches('\n').count()));
            *script += &extension.text;
        }
        script
    }

    /// Like [`export`] for what has become of this region, keeping its language and its extensions.
    pub fn write(&self, scop: &Scop, schedule: &Schedule) -> String {
        write::block(scop, schedule, Some(self))
    }

    /// This region's schedule over the statements of `other`, which must be the same program.
    pub fn schedule_for(&self, other: &Scop) -> Result<Schedule> {
        compare::counts(&self.block, other)?;
        with_budget(limits::ISL_OPERATIONS, || {
            let scop = lower::scop(&self.block, Some(other))?;
            compare::programs(&self.block, &scop, other)?;
            Ok(scop.original)
        })
    }
}
