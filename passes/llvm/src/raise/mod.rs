//! Raises loop nests from LLVM IR to affine MLIR.
//!
//! `prepare` makes a tidy copy of a function, and `regions` picks runs of loops in it. For each, `structuring` recovers
//! the nesting, `symbolic` the bounds and addresses, `dataflow` the computation and `memory` the arrays. `guard`
//! collects what was assumed on the way, and `text` writes the MLIR.

pub(crate) mod calls;
pub(crate) mod dataflow;
pub(crate) mod errno;
mod folding;
pub(crate) mod guard;
mod limits;
pub(crate) mod memory;
mod names;
mod obstacle;
mod prepare;
pub(crate) mod ranges;
mod region;
mod regions;
mod samples;
mod speculation;
mod structuring;
pub(crate) mod symbolic;
pub(crate) mod text;

pub use prepare::{exemption, first_nest};
pub use region::Region;
pub use regions::{Miss, Options, Survey, survey};
