//! `kiln view`. The page draws what it is told and reports what the pointer did; all that is known of loops is here.
//!
//! A request brings the whole script. `script` runs it, `sample` lists the instances at small sizes, and `picture`,
//! `gesture`, `memory` and `mural` answer from those two. `docs/viewer.md` has the requests.

mod api;
mod gesture;
mod memory;
mod mural;
mod picture;
mod sample;
mod script;
mod server;
mod subject;
mod tutorial;

pub use api::Session;
pub use script::file::ScriptFile;
pub use server::Server;
pub use subject::{Compiler, ShownRegion, Subject, Timing};
pub use tutorial::tutorial;

/// What isl may spend on one question of the viewer's own.
const OPERATIONS: u64 = 5_000_000;

#[cfg(test)]
mod tests;
