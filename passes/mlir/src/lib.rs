//! MLIR's side: lifts loops into nests, writes the driver's programs out, and lowers them.

mod emit;
mod graph;
mod independence;
mod instrument;
pub mod isolate;
pub mod lift;
mod lifted;
mod lower;
pub mod operations;
mod passes;
mod pipeline;
mod provenance;
mod raised;
pub mod serve;
pub mod target;
mod transaction;

pub use graph::fuse;
use kiln_ir as ir;
pub use lifted::{Lifted, Twins, raised_from};
pub use lower::lower;
pub use passes::register;
pub use pipeline::{Decided, decide};
