//! Neural networks, each as linalg on tensors and as ONNX, and programs that run them.

mod graph;
mod layers;
mod program;
mod zoo;

pub use graph::Model;
pub use program::{Lowering, Outcome};
pub use zoo::{Scale, all, transformer};
