//! Finds the statements that fold terms into a float, in an order that they have to keep.

use itertools::Itertools;
use kiln_nest::{Cost, Hazard, Operator, Type};

use super::{Body, Node, NodeId, NodeKind};
use crate::{Access, Total};

/// The write is the last access.
pub fn find(body: &Body, accesses: &[Access]) -> Option<Total> {
    let (write, root) = (accesses.last()?, &body.nodes[body.value.0]);
    let read = accesses.iter().position(|it| it.array == write.array)?;
    // A term is evaluated against a stale total, and perhaps twice.
    let is_repeatable = |node: &Node| {
        node.operation().is_none_or(|it| {
            it.cost < Cost::Call && !it.sets_errno() && (node.level.is_some() || it.hazard == Hazard::None)
        })
    };
    let is_float = matches!(root.ty, Type::Float(_)) && matches!(root.ty.bits(), Some(32 | 64));
    (is_float && body.is_speculable() && body.nodes.iter().all(is_repeatable)).then_some(())?;

    let (start, mut follows) = (body.load_of(read)?, Vec::<bool>::new());
    for (id, node) in body.nodes.iter().enumerate() {
        follows.push(id == start.0 || node.kind.operands().iter().any(|it| follows[it.0]));
    }
    let chain = body.nodes.iter().zip(&follows).filter(|it| *it.1).map(|it| it.0).skip(1).collect_vec();
    let is_sum = chain.len() == 1 && adds_to(root, start);
    // LLVM has made a selection of a branch, and may compute its sides under the condition again.
    let is_compared = body.needed(|_, node| match (node.kind.operands(), &node.kind) {
        (operands, NodeKind::Choice { .. }) => compared(&operands, &follows),
        (operands, _) if node.operation().is_some_and(|it| it.operator == Operator::Select) => {
            compared(&operands, &follows)
        }
        (operands, _) => operands,
    });
    let is_harmless = |(node, is_compared): (&Node, bool)| {
        is_compared || node.operation().is_none_or(|it| it.hazard == Hazard::None)
    };
    (is_sum || body.nodes.iter().zip(is_compared).all(is_harmless)).then_some(())?;
    let total = Total { read, is_sum };
    (follows[body.value.0] && total.fits(accesses) && (is_sum || chain.into_iter().all(chooses)))
        .then_some(total)
}

impl Body {
    /// The one node that has the value of this read.
    pub fn load_of(&self, read: usize) -> Option<NodeId> {
        let loads = |it: &Node| matches!(it.kind, NodeKind::Load { access, .. } if access == read);
        self.nodes.iter().positions(loads).exactly_one().ok().map(NodeId)
    }
}

/// Those operands of a choice that are needed whatever the total is. `follows` says which nodes depend on that.
fn compared(operands: &[NodeId], follows: &[bool]) -> Vec<NodeId> {
    let is_needed = |(place, id): &(usize, &NodeId)| *place == 0 || follows[id.0] || !follows[operands[0].0];
    operands.iter().enumerate().filter(is_needed).map(|it| *it.1).collect()
}

fn adds_to(node: &Node, total: NodeId) -> bool {
    let NodeKind::Apply { operation, operands, .. } = &node.kind else { return false };
    matches!(
        (operation.operator, operands.iter().positions(|&it| it == total).exactly_one()),
        (Operator::AddF, Ok(_)) | (Operator::SubF, Ok(0)) | (Operator::MulAdd | Operator::Fma, Ok(2))
    )
}

fn chooses(node: &Node) -> bool {
    use Operator::*;
    matches!(node.kind, NodeKind::Choice { .. })
        || node.operation().is_some_and(|it| {
            matches!(
                it.operator,
                CompareF | Select | And | Or | Xor | Maximum | Minimum | MaxNumber | MinNumber
            )
        })
}
