//! Loop nests as unions of relations. Everything here is plain data; isl answers questions about it.

mod assumption;
mod body;
pub mod bounds;
mod budget;
mod dependence;
mod extract;
mod fault;
mod in_place;
pub mod legality;
mod region;
mod schedule;
mod scop;
mod search;
pub mod sets;
#[cfg(any(test, feature = "sketch"))]
pub mod sketch;

pub use assumption::Assumption;
pub use body::dataflow::{Term, TermKind};
pub use body::{Body, Compound, Node, NodeId, NodeKind};
pub use budget::Phase;
pub use dependence::{Dependence, DependenceKind, Dependences, Temporary, Web};
pub use extract::extract;
pub use fault::guarded;
pub use kiln_isl::{Result, Undecided, count_operations, spend, with_budget};
pub use kiln_nest::Reach;
pub use region::{Memory, Region, Storage};
pub use schedule::{Dimension, Mark, Piece, Schedule};
pub use scop::{
    Access, AccessKind, Accumulator, Array, ArrayId, Combination, Inspection, Lifetime, Origin, Scop, Site,
    Statement, StatementId, Total, Work,
};
pub use search::{Found, Host, find_regions, model};
