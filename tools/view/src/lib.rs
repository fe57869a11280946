//! `kiln view`. The page draws what it is told and reports what the pointer did; all that is known of loops is here.
//!
//! A request brings the whole script. `script` runs it, `sample` lists the instances at small sizes, and `picture`,
//! `gesture`, `memory` and `mural` answer from those two. What needs a compiler goes to a `worker`. `docs/viewer.md`
//! has the requests.

mod api;
mod gesture;
mod memory;
mod mural;
mod picture;
mod profile;
mod sample;
mod script;
mod server;
mod subject;
mod tutorial;
mod worker;

pub use api::Session;
pub use profile::Profile;
pub use script::file::ScriptFile;
pub use server::Server;
pub use subject::{Listing, ShownRegion, Subject};
pub use tutorial::tutorial;
pub use worker::{Reply, Task, Timing, Worker};

/// What isl may spend on one question of the viewer's own.
const OPERATIONS: u64 = 5_000_000;

#[cfg(test)]
mod tests;
