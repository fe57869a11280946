//! What a statement costs.

use kiln_nest::Cost;

use super::{Body, Node, NodeKind};
use crate::Work;

/// The nodes that each instance needs. Notes of `errno` are rare, and what is invariant counts as one value.
fn source_nodes(body: &Body) -> impl Iterator<Item = &Node> {
    let is_needed = body.needed(|_, node| match &node.kind {
        _ if node.is_invariant => Vec::new(),
        NodeKind::Apply { operation, operands, .. } => operation.own(operands).to_vec(),
        kind => kind.operands(),
    });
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
                work.vectorizable &= operation.has_lanes;
                work.calls += usize::from(operation.cost == Cost::Call);
                *if operation.cost > Cost::Simple {
                    &mut work.slow_operations
                } else {
                    &mut work.simple_operations
                } += 1;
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
