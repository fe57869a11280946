//! A thin safe wrapper over isl: sets of integer points, and loops that scan them.
//!
//! isl signals failure with a null pointer and passes it through later calls. So here, too, operations always
//! return a [`Set`], and only looking inside one can fail.

mod ast;
mod context;
mod ffi;
mod ilp;
mod matrix;
mod set;

pub use ast::{Ast, LoopTree};
pub use context::{Result, Undecided, count_operations, spend, with_budget};
pub use set::{Polyhedron, Quotient, Row, Set};
