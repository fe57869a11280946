//! The Clay script language.

mod step;

pub use step::{Position, Step};
