//! Building and running kernels, for the command, the benchmark, the end-to-end tests and the fuzzer.
//!
//! A [`Kernel`] is an MLIR or C function that states the shapes of its arrays. It yields a [`Call`] for any sizes.
//! The [`Toolchain`] compiles it, with or without Kiln, and a [`Program`] runs calls in a process of its own
//! and hands back every byte of every array. A [`Trial`] compares the two builds.

mod call;
mod kernel;
mod program;
mod prototype;
mod signature;
mod suite;
mod toolchain;
mod trial;

use std::path::{Path, PathBuf};

pub use call::{Call, Outcome};
pub use kernel::{Kernel, Sizes};
pub use program::{Convention, Program};
pub use signature::Element;
pub use suite::Suite;
pub use toolchain::{TIMED_OUT, Toolchain, output_of, within};
pub use trial::{Optimized, Refusal, Trial};

/// The top of the source tree that this was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in tools/harness")
}

/// Each benchmark kernel that is written in MLIR. Its C twin lies beside it.
pub fn benchmark_kernels() -> anyhow::Result<Vec<PathBuf>> {
    Kernel::files_in(&repository().join("tools/bench/kernels"))
}
