//! What a statement costs.

use kiln_scop::Work;

use super::{Body, Node, NodeId, NodeKind, arity, is_square_root};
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

/// The nodes that each instance needs. Notes of `errno` are rare, and what is invariant counts as one value.
fn source_nodes(body: &Body) -> impl Iterator<Item = &Node> {
    let mut is_needed = vec![false; body.nodes.len()];
    body.roots().for_each(|root| is_needed[root.0] = true);
    for (number, node) in body.nodes.iter().enumerate().rev() {
        let operands: Vec<NodeId> = match &node.kind {
            _ if !is_needed[number] || node.is_invariant => continue,
            NodeKind::Apply { operation, operands, .. } => operands[..arity(*operation)].to_vec(),
            kind => kind.operands(),
        };
        operands.iter().for_each(|operand| is_needed[operand.0] = true);
    }
    body.nodes.iter().zip(is_needed).filter(|it| it.1).map(|it| it.0)
}

pub fn of(body: &Body) -> Work {
    let vectorizable = body.is_harmless() && body.unmodelled_subscripts.is_empty();
    let mut work = Work { widest_bytes: 1, vectorizable, ..Work::default() };
    for node in source_nodes(body) {
        work.widest_bytes = work.widest_bytes.max(node.ty.bytes().unwrap_or(1));
        work.vectorizable &= node.ty.is_scalar();
        match &node.kind {
            NodeKind::Apply { operands, .. } if operands.is_empty() || node.is_invariant => {}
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
