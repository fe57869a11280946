//! `kiln profile`. `run` starts an instrumented program and `sampler` watches it. `report` sets two runs side by side,
//! for `table`, `page` and `scripts` to write out.

mod advice;
mod page;
mod report;
mod run;
mod sampler;
mod scripts;
mod table;

pub use report::Report;
pub use run::{Loops, Run, Runner};
