//! Storage for temporaries: expanded until the schedule cannot matter, then cut down to what it needs.

mod contract;
mod expand;

pub use contract::contract;
pub use expand::{Expanded, expand};
