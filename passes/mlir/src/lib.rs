//! Lifts, generates and lowers MLIR.

mod fault;
pub mod generate;
pub mod isolate;
pub mod lift;
mod lower;
mod passes;
pub mod road;
mod serve;
mod target;
mod transaction;
mod workers;

pub use fault::guarded;
pub use kiln_ir as ir;
pub use lower::lower;
pub use passes::register;
pub use serve::serve;
pub use target::Target;
pub use workers::Workers;
