//! What the tests, the fuzzer and the benchmark need besides the runner. None of it is shipped.

pub mod fortran;
pub mod models;
mod suite;
mod trial;
mod workspace;

pub use kiln_runner::*;
pub use suite::{Suite, benchmark_kernels, files_with};
pub use trial::{Optimized, Refusal, Trial};
pub use workspace::{ForTests, repository};
