//! What a statement costs.

use itertools::Itertools;
use kiln_model::Work;

use super::{Body, NodeKind, is_square_root};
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

fn is_call(operation: Operation) -> bool {
    let name = operation.name();
    let is_library = name.starts_with("math.")
        && !name.ends_with("sqrt")
        && !name.contains("round")
        && !name.starts_with("math.ct");
    is_slow(operation)
        && !is_square_root(operation)
        && (is_library || matches!(name, "func.call" | "arith.remf"))
}

pub fn of(body: &Body) -> Work {
    let vectorizable = body.is_harmless() && body.unmodelled_subscripts.is_empty();
    let mut work = Work { widest_bytes: 1, vectorizable, ..Work::default() };
    let places_for_errno =
        body.operations().filter(|&it| is_square_root(it)).map(|it| it.operand(1)).collect_vec();
    for node in &body.nodes {
        if matches!(node.kind, NodeKind::Outside(value) if places_for_errno.contains(&value)) {
            continue;
        }
        work.widest_bytes = work.widest_bytes.max(node.ty.bytes().unwrap_or(1));
        work.vectorizable &= node.ty.is_scalar();
        match &node.kind {
            NodeKind::Apply { operands, .. } if operands.is_empty() => {}
            NodeKind::Apply { operation, .. } => {
                work.vectorizable &= operation.is_elementwise() || is_square_root(*operation);
                work.calls += usize::from(is_call(*operation));
                *if is_slow(*operation) { &mut work.slow_operations } else { &mut work.simple_operations } +=
                    1;
            }
            NodeKind::Choice { .. } => work.simple_operations += 1,
            NodeKind::Load { access, unmodelled_subscripts } => {
                work.vectorizable &= unmodelled_subscripts.is_empty();
                if *access < u64::BITS as usize && body.preparation(*access).is_some() {
                    work.prepared_reads |= 1 << access;
                }
            }
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => {}
        }
    }
    work
}
