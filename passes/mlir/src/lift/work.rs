//! What a statement costs.

use kiln_model::{Access, Work};

use super::{Body, NodeKind};
use crate::ir::Operation;

/// Divisions, library functions, and whatever Kiln has never heard of.
pub fn is_slow(operation: Operation) -> bool {
    match operation.name().split_once('.') {
        Some(("arith" | "index", name)) => name.contains("div") || name.starts_with("rem"),
        Some(("math", name)) => {
            !matches!(name, "absf" | "absi" | "copysign" | "fma" | "floor" | "ceil" | "trunc")
        }
        Some(("llvm", "intr.fmuladd")) => false,
        Some(("complex", name)) => !matches!(name, "create" | "re" | "im" | "add" | "sub" | "neg" | "conj"),
        _ => true,
    }
}

pub fn of(body: &Body, accesses: &[Access]) -> Work {
    let vectorizable =
        !accesses.iter().any(|access| access.conditional) && body.unmodelled_subscripts.is_empty();
    let mut work = Work { widest_bytes: 1, vectorizable, ..Work::default() };
    for node in &body.nodes {
        work.widest_bytes = work.widest_bytes.max(node.ty.bytes().unwrap_or(1));
        work.vectorizable &= node.ty.is_scalar();
        match &node.kind {
            NodeKind::Apply { operands, .. } if operands.is_empty() => {}
            NodeKind::Apply { operation, .. } => {
                work.vectorizable &= operation.is_elementwise();
                *if is_slow(*operation) { &mut work.slow_operations } else { &mut work.simple_operations } +=
                    1;
            }
            NodeKind::Choice { .. } => work.simple_operations += 1,
            NodeKind::Load { unmodelled_subscripts, .. } => {
                work.vectorizable &= unmodelled_subscripts.is_empty()
            }
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => {}
        }
    }
    work
}
