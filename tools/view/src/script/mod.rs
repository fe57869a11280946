//! The user's script: as a file, as text that gestures add to, and as the schedules that it leads through.

pub mod file;
mod run;
pub mod text;

pub use run::{Run, Scene};
