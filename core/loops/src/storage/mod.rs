//! Storage for packed copies, and for temporaries: expanded until the schedule cannot matter, then cut down to what it needs.

mod contract;
mod expand;
mod pack;

pub use contract::contract;
pub use expand::{Expanded, expand};
pub use pack::pack;
