//! Raises loop nests from LLVM IR into nests.
//!
//! `prepare` makes a tidy copy of a function, and `survey` offers its loops to the search for regions. For each run, `structuring` recovers
//! the nesting, `symbolic` the bounds and addresses, `dataflow` the computation and `memory` the arrays. `guard`
//! collects what was assumed on the way, `inspection` what only the data can tell, and `translate` writes the nest.

mod affine;
pub(crate) mod calls;
mod checks;
pub(crate) mod dataflow;
pub(crate) mod errno;
pub(crate) mod flow;
mod folding;
pub(crate) mod guard;
pub(crate) mod inspection;
mod limits;
pub(crate) mod memory;
mod names;
mod obstacle;
mod prepare;
mod raised;
pub(crate) mod ranges;
mod samples;
mod speculation;
mod structuring;
mod survey;
pub(crate) mod symbolic;
mod tiling;
pub(crate) mod translate;
mod twins;

pub use prepare::{exemption, first_heavy_loop, first_nest};
pub use raised::{Raised, Rank};
pub use survey::{Miss, Options, Survey, survey};
pub use translate::in_source;
