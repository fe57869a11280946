//! Raises loop nests from LLVM IR to affine MLIR, and splices the optimized code back. It links no MLIR.
//!
//! `prepare` makes a tidy copy of a function, and `regions` picks runs of loops in it. For each, `shape` recovers the
//! nesting, `symbolic` the bounds and addresses, `trace` the computation and `memory` the arrays. `guard` collects
//! what was assumed on the way, `text` writes the MLIR, and `splice` puts the guard and the call into the copy.

mod errno;
mod folding;
mod guard;
mod limits;
mod memory;
mod names;
mod obstacle;
mod prepare;
mod ranges;
mod regions;
mod shape;
mod speculation;
mod splice;
mod symbolic;
mod text;
mod trace;

pub use prepare::{exemption, first_nest, is_hosted};
pub use regions::{Miss, Options, Region, Survey, survey};
