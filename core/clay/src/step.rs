//! The schedule transformations, with their targets resolved to positions.

use kiln_model::Constraint;

/// A beta vector or a prefix of one, in the numbering that the previous step left.
pub type Position = Vec<usize>;

/// One change to a schedule. Depths count from 1, and signs are those of the language: `Shift`, `Skew` and
/// `Reshape` subtract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The child at `p` moves to `order[p]`.
    Reorder {
        at: Position,
        order: Vec<usize>,
    },
    /// Cuts the loops from `depth` inwards just after `at`.
    Split {
        at: Position,
        depth: usize,
    },
    Fuse {
        at: Position,
    },
    Shift {
        at: Position,
        depth: usize,
        parameters: Vec<i64>,
        constant: i64,
    },
    Skew {
        at: Position,
        depth: usize,
        by_depth: usize,
        factor: i64,
    },
    /// `iterator` counts from 1.
    Reshape {
        at: Position,
        depth: usize,
        iterator: usize,
        factor: i64,
    },
    Reverse {
        at: Position,
        depth: usize,
    },
    /// Names travel with their loops.
    Interchange {
        at: Position,
        depth: usize,
        other_depth: usize,
    },
    Grain {
        at: Position,
        depth: usize,
        factor: i64,
    },
    Densify {
        at: Position,
        depth: usize,
    },
    Stripmine {
        at: Position,
        depth: usize,
        size: i64,
    },
    Linearize {
        at: Position,
        depth: usize,
    },
    /// Splits where `time . dates + rest >= 0`; `rest` is over the original iterators and the parameters.
    IndexSetSplit {
        at: Position,
        time: Vec<i64>,
        rest: Constraint,
    },
    Collapse {
        at: Position,
    },
    Embed {
        at: Position,
    },
    Unembed {
        at: Position,
    },
    /// Tiles the loops at `depths` around `at`. The tile loops go, in the order listed, just outside the
    /// outermost of them, and the point loops keep their order. Acts on every piece in that outermost loop.
    Tile {
        at: Position,
        depths: Vec<usize>,
        sizes: Vec<i64>,
    },
    Parallelize {
        at: Position,
    },
    /// The loop's date `t` becomes `floor(t / factor)`, around one unrolled loop `t mod factor` that holds
    /// its former children.
    Unroll {
        at: Position,
        factor: i64,
    },
    /// The loop's date `t` becomes `floor(t / factor)`. Each piece inside gets an unrolled loop
    /// `t mod factor` of its own, outside any other copies and lanes that it has, but inside all real loops.
    UnrollJam {
        at: Position,
        factor: i64,
    },
    /// The loop's date `t` becomes `floor(t / lanes)`. Each piece inside gets an innermost vector loop
    /// `t mod lanes` of its own.
    Vectorize {
        at: Position,
        lanes: i64,
    },
}
