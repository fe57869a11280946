//! Storage for packed copies, and for temporaries: expanded until the schedule cannot matter, then cut down to what it needs.

mod allowance;
mod bins;
mod contract;
mod copy_out;
mod expand;
mod pack;

pub use allowance::{PLAIN_BYTES, allowance};
pub use bins::{are_few, bins};
pub use contract::contract;
pub use expand::{Expanded, expand};
pub use pack::pack;
