//! The user's script: as a file, and as the schedules that it leads through.

pub mod file;
mod run;

pub use run::{Run, Scene};
