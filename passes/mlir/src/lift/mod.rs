//! From loops in the IR to the model.
//!
//! `regions` picks runs of loops. `walk` evaluates one symbolically into a `trace`, `spill` finds the values that
//! must wait in memory, and `assemble` cuts the trace into statements.

mod accumulator;
mod assemble;
mod conditions;
mod hazard;
mod lifted;
mod limits;
mod names;
mod preparation;
mod regions;
mod skipping;
mod spill;
mod text;
mod trace;
mod walk;
mod work;

pub use hazard::{Hazard, arity, is_square_root, sets_errno, stays_on_thread};
pub use lifted::{Body, HostArray, Lifted, Memory, Node, NodeId, NodeKind};
pub use names::Sources;
pub(crate) use regions::foreign_nests;
pub use regions::{Function, Refusal, functions, raised_from, survey, survey_function};
pub(crate) use work::is_slow;
