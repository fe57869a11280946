//! Building and running kernels with LLVM's tools.
//!
//! A [`Kernel`] is an MLIR or C function that states the shapes of its arrays. It yields a [`Call`] for any sizes.
//! The [`Toolchain`] compiles it, with or without Kiln, and a [`Program`] runs calls in a process of its own
//! and hands back every byte of every array.

mod call;
mod kernel;
mod program;
mod prototype;
mod signature;
mod toolchain;

pub use call::{Call, Outcome};
pub use kernel::{Kernel, Sizes};
pub use program::{Convention, Program};
pub use signature::Element;
pub use toolchain::{TIMED_OUT, Toolchain, output_of, within};
