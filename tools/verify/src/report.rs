//! What the checker has found.

use std::fmt;

use kiln_ir::prelude::*;

pub struct Report<'c> {
    /// Of the region.
    pub location: Location<'c>,
    /// The original one.
    pub function: OperationRef<'c>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// The new loops ran, and no call showed a difference.
    Verified(Evidence),
    /// The new loops never ran to a result that could be compared. Says why.
    Unchecked(String),
    Failed(Failure),
}

pub(crate) const FAILS: &str = "the original fails";
pub(crate) const UNDEFINED: &str = "the function has no defined result to compare";

impl Verdict {
    /// Whether the original does something undefined, so that no run of it can be a reference.
    pub fn blames_the_original(&self) -> bool {
        matches!(self, Verdict::Unchecked(why) if why.starts_with(FAILS) || why == UNDEFINED)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The calls whose results were compared.
    pub calls: usize,
    /// Those of them in which the new loops stored something.
    pub reaching_calls: usize,
    /// The largest size in such a call, if the function has sizes.
    pub largest_size: Option<i64>,
    /// How many of the stores in the new loops have run, and how many there are.
    pub stores: (usize, usize),
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// The arguments that show it.
    pub call: String,
    pub cause: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Verified(Evidence { calls, reaching_calls, largest_size, stores: (run, all) }) => {
                let sizes =
                    largest_size.map_or("fixed sizes".to_owned(), |size| format!("sizes up to {size}"));
                write!(
                    out,
                    "verified: the new loops ran in {reaching_calls} of {calls} calls, with {sizes}, "
                )?;
                write!(out, "and reached {run} of their {all} stores")
            }
            Verdict::Unchecked(why) => write!(out, "not verified: {why}"),
            Verdict::Failed(Failure { call, cause }) => write!(out, "the new loops are wrong{call}: {cause}"),
        }
    }
}

pub(crate) fn place(location: Location) -> String {
    location.in_source().map_or("an unknown place".to_owned(), |position| position.to_string())
}
