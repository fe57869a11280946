//! Kiln's side of LLVM IR. It links no MLIR.
//!
//! [`raise`] finds the regions of a function, and `splice` puts their optimized code back. Both stand on [`ir`].

pub mod ir;
pub mod raise;
pub mod splice;
