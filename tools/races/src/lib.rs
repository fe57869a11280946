//! Finds data races in parallel loops, or proves that there are none.
//!
//! A front end runs a program on symbols, and leaves a [`Trace`]: each access to memory, with the condition under
//! which it happens and the parallel constructs around it. What the front end cannot follow becomes an *opaque*
//! variable. [`Findings::add`] then asks two questions of each pair of accesses:
//!
//! - *May* they touch one cell at one time, with any values for the opaque variables? If no pair may, there is no race.
//! - *Must* they, for some inputs, whatever those values are? Then there is one, and the solution is its witness.
//!
//! Between the two lies "unknown". `c` is the front end for C and C++, which clang outlines for it through
//! `outline-plugin`, and `mlir` that for MLIR.

pub mod c;
mod concurrency;
mod findings;
mod formula;
pub mod mlir;
mod overlap;
pub mod report;
mod rewrite;
mod solve;
mod terms;
pub mod text;
mod trace;

pub use findings::Findings;
pub use formula::Formula;
pub use terms::{Terms, Time};
pub use trace::{Access, Frame, Lanes, Lock, Object, ObjectId, Origin, Share, Team, Trace};
