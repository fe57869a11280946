//! Loop nests as unions of relations. Everything here is plain data; isl answers questions about it.

mod budget;
mod condition;
mod dependence;
mod expr;
pub mod legality;
pub mod openscop;
mod schedule;
mod scop;
pub mod sets;
#[cfg(any(test, feature = "sketch"))]
pub mod sketch;

pub use budget::Phase;
pub use condition::{Condition, Constraint};
pub use dependence::{Dependence, DependenceKind, Dependences, Site, Temporary, Web};
pub use expr::{Atom, Expr, Names};
pub use kiln_isl::{Result, Undecided, count_operations, spend, with_budget};
pub use schedule::{Dimension, Mark, Piece, Schedule};
pub use scop::{
    Access, AccessKind, Accumulator, Array, ArrayId, Combination, Lifetime, Origin, Scop, Statement,
    StatementId, Work,
};
