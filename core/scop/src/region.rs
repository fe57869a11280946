//! A nest with its model, and what ties the one to the other.

use kiln_nest::{InstructionId, Nest, SourceLocation, Type, ValueId};

use crate::{Body, Scop};

pub struct Region {
    /// Why it does not take in the next loop, if one follows.
    pub ending: Option<String>,
    pub nest: Nest,
    pub scop: Scop,
    /// What does not depend on the loops (constants, sizes, views, allocations), at any depth, in order.
    /// They move in front of the generated code, so their results count as defined outside.
    pub hoisted: Vec<InstructionId>,
    /// The value of each parameter.
    pub parameters: Vec<ValueId>,
    /// Values that the model has no need of, as long as the source's sums with them do not wrap: `n` in a loop from `n`
    /// to `n + 9` in steps of 3.
    pub cancelled: Vec<ValueId>,
    /// Whether a condition on data stands around most of the iterations.
    pub may_skip_most: bool,
    /// Whether an ordered total computes costly terms itself. Only an irregular region gives them a statement of their own.
    pub has_costly_total: bool,
    /// By `ArrayId`.
    pub storage: Vec<Storage>,
    /// By `Origin::Source` number.
    pub bodies: Vec<Body>,
    /// Where each statement is in the source, by the same number.
    pub locations: Vec<Option<SourceLocation>>,
    /// The nest's results, each with the expression that gives it at the end.
    pub results: Vec<(ValueId, Body)>,
    /// What scripts call the loops, and those stores that have a name.
    pub names: Vec<(InstructionId, String)>,
}

impl Region {
    /// [`Body::is_speculable`] of each statement.
    pub fn speculable(&self) -> Vec<bool> {
        self.bodies.iter().map(Body::is_speculable).collect()
    }
}

#[derive(Clone)]
pub struct Storage {
    pub element: Type,
    pub memory: Memory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// One of the nest's arrays, from outside it or hoisted out of it.
    Given(ValueId),
    /// A scalar with `Lifetime::Outside` that stands for one of the nest's results. It needs a cell for the region's
    /// duration.
    Result,
    /// An array with `Lifetime::Local`.
    None,
}
