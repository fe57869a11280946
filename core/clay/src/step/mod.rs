//! The schedule transformations, with their targets resolved to positions.

mod dimensions;
mod error;
mod pack;
mod pieces;
mod target;
mod tiles;
mod tree;
mod validity;

use kiln_math::Constraint;
use kiln_scop::{Schedule, Scop};

use error::Result;
pub use error::StepError;
pub(crate) use error::require;
pub(crate) use target::{counted, show_position};
pub(crate) use validity::check_distinct_timestamps;

/// A beta vector or a prefix of one, in the numbering that the previous step left.
pub type Position = Vec<usize>;

/// One change to a schedule. Depths count from 1, and signs are those of the language: `Shift`, `Skew` and
/// `Reshape` subtract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The child at `p` moves to `order[p]`.
    Reorder { at: Position, order: Vec<usize> },
    /// Cuts the loops from `depth` inwards just after `at`.
    Split { at: Position, depth: usize },
    /// Joins the loop with the next.
    Fuse { at: Position },
    /// Subtracts a constant and multiples of the parameters.
    Shift { at: Position, depth: usize, parameters: Vec<i64>, constant: i64 },
    /// Subtracts a multiple of another dimension.
    Skew { at: Position, depth: usize, by_depth: usize, factor: i64 },
    /// `iterator` counts from 1.
    Reshape { at: Position, depth: usize, iterator: usize, factor: i64 },
    /// Negates the dimension.
    Reverse { at: Position, depth: usize },
    /// Names and marks travel with their loops.
    Interchange { at: Position, depth: usize, other_depth: usize },
    /// Multiplies the dimension.
    Grain { at: Position, depth: usize, factor: i64 },
    /// Divides the dimension by all that its terms have in common.
    Densify { at: Position, depth: usize },
    /// Acts on every piece in the loop at `depth`.
    Stripmine { at: Position, depth: usize, size: i64 },
    /// Removes a tile loop.
    Linearize { at: Position, depth: usize },
    /// Splits where `time . dimensions + rest >= 0`; `rest` is over the original iterators and the parameters.
    IndexSetSplit { at: Position, time: Vec<i64>, rest: Constraint },
    /// Joins the two halves of an index-set split.
    Collapse { at: Position },
    /// Puts a loop of one iteration around a statement.
    Embed { at: Position },
    /// Removes such a loop.
    Unembed { at: Position },
    /// Tiles the loops at `depths` around `at`. The tile loops go, in the order listed, just outside the
    /// outermost of them, and the point loops keep their order. Acts on every piece in that outermost loop,
    /// so each of them must be deep enough.
    Tile { at: Position, depths: Vec<usize>, sizes: Vec<i64> },
    /// Marks the loop for threads.
    Parallelize { at: Position },
    /// The loop's dimension `t` becomes `floor(t / factor)`, around one unrolled loop `t mod factor` that holds
    /// its former children.
    Unroll { at: Position, factor: i64 },
    /// The loop's dimension `t` becomes `floor(t / factor)`. Each piece inside gets an unrolled loop
    /// `t mod factor` of its own, outside any other copies and lanes that it has, but inside all real loops.
    UnrollJam { at: Position, factor: i64 },
    /// The loop's dimension `t` becomes `floor(t / lanes)`. Each piece inside gets an innermost vector loop
    /// `t mod lanes` of its own.
    Vectorize { at: Position, lanes: i64 },
    /// Each iteration of the loop first copies what it reads of the array. `read` picks one read, counted from 1
    /// through the loop's statements in the order of the source.
    Pack { at: Position, array: String, read: Option<usize> },
}

impl Step {
    /// Changes a normalized schedule into another, or leaves it untouched. Dependences play no part.
    pub fn apply(&self, scop: &Scop, schedule: &mut Schedule) -> Result {
        let mut changed = schedule.clone();
        self.change(scop, &mut changed)?;
        changed.normalize();
        validity::check(scop, &changed)?;
        *schedule = changed;
        Ok(())
    }

    /// The loop or piece that the step is aimed at.
    pub fn at(&self) -> &[usize] {
        match self {
            Step::Reorder { at, .. }
            | Step::Split { at, .. }
            | Step::Fuse { at }
            | Step::Shift { at, .. }
            | Step::Skew { at, .. }
            | Step::Reshape { at, .. }
            | Step::Reverse { at, .. }
            | Step::Interchange { at, .. }
            | Step::Grain { at, .. }
            | Step::Densify { at, .. }
            | Step::Stripmine { at, .. }
            | Step::Linearize { at, .. }
            | Step::IndexSetSplit { at, .. }
            | Step::Collapse { at }
            | Step::Embed { at }
            | Step::Unembed { at }
            | Step::Tile { at, .. }
            | Step::Parallelize { at }
            | Step::Unroll { at, .. }
            | Step::UnrollJam { at, .. }
            | Step::Pack { at, .. }
            | Step::Vectorize { at, .. } => at,
        }
    }

    fn change(&self, scop: &Scop, schedule: &mut Schedule) -> Result {
        let target = target::Target::find(scop, schedule, self.at())?;
        match *self {
            Step::Reorder { ref order, .. } => target.reorder(order),
            Step::Split { depth, .. } => target.split(depth),
            Step::Fuse { .. } => target.fuse(),
            Step::Shift { depth, ref parameters, constant, .. } => target.shift(depth, parameters, constant),
            Step::Skew { depth, by_depth, factor, .. } => target.skew(depth, by_depth, factor),
            Step::Reshape { depth, iterator, factor, .. } => target.reshape(depth, iterator, factor),
            Step::Reverse { depth, .. } => target.scale(depth, -1),
            Step::Interchange { depth, other_depth, .. } => target.interchange(depth, other_depth),
            Step::Grain { depth, factor, .. } => target.grain(depth, factor),
            Step::Densify { depth, .. } => target.densify(depth),
            Step::Stripmine { depth, size, .. } => target.stripmine(depth, size),
            Step::Linearize { depth, .. } => target.linearize(depth),
            Step::IndexSetSplit { ref time, ref rest, .. } => target.index_set_split(time, rest),
            Step::Collapse { .. } => target.collapse(),
            Step::Embed { .. } => target.embed(),
            Step::Unembed { .. } => target.unembed(),
            Step::Tile { ref depths, ref sizes, .. } => target.tile(depths, sizes),
            Step::Parallelize { .. } => target.parallelize(),
            Step::Unroll { factor, .. } => target.unroll(factor),
            Step::UnrollJam { factor, .. } => target.unroll_jam(factor),
            Step::Vectorize { lanes, .. } => target.vectorize(lanes),
            Step::Pack { ref array, read, .. } => target.pack(array, read),
        }
    }
}
