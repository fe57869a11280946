//! The user's script: as a file, as a text with a block for each region, and as the schedules that it leads through.

mod block;
pub mod file;
mod neighbours;
mod run;
mod strays;

pub use block::{Block, Blocks};
pub use neighbours::Neighbours;
pub use run::{Run, Scene};
pub use strays::enclose;
