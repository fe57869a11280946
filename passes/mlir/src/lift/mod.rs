//! From loops in the IR to the model.

mod lifted;

pub use lifted::{Body, HostArray, Lifted, Memory, Node, NodeId, NodeKind};
