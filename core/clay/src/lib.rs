//! The Clay script language.

pub mod limits;
mod step;

pub use step::{Position, Step, StepError};
