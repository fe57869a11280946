//! Loop nests as unions of relations. Everything here is plain data; isl answers questions about it.

mod budget;
mod dependence;
pub mod legality;
mod schedule;
mod scop;
pub mod sets;
#[cfg(any(test, feature = "sketch"))]
pub mod sketch;

pub use budget::Phase;
pub use dependence::{Dependence, DependenceKind, Dependences, Site, Temporary, Web};
pub use kiln_isl::{Result, Undecided, count_operations, spend, with_budget};
pub use schedule::{Dimension, Mark, Piece, Schedule};
pub use scop::{
    Access, AccessKind, Accumulator, Array, ArrayId, Combination, Lifetime, Origin, Scop, Statement,
    StatementId, Work,
};
