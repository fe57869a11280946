//! From loops in MLIR to nests. `survey` offers a module's functions to the search for regions, and `translate` turns
//! each run of loops that the search asks for into a nest.

mod loops;
mod memory;
mod names;
mod reduction;
mod survey;
mod translate;

pub(crate) use loops::integers;
pub use names::{Sources, label};
pub use survey::{Survey, advice_for, functions, survey};
