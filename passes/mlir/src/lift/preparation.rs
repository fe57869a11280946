//! Arithmetic that needs just one read and values from outside the region, such as `alpha * A[i][k]`. Where that
//! read is packed, the copy takes the result, and the loops inside are spared the work.

use itertools::Itertools;

use super::{Body, NodeId, NodeKind};

impl Body {
    /// The last value of such arithmetic on this read, if there is any. It has the type of the read, and nothing
    /// else needs the read or the values on the way.
    pub fn preparation(&self, access: usize) -> Option<NodeId> {
        let is_read = |kind: &NodeKind| matches!(kind, NodeKind::Load { access: it, .. } if *it == access);
        let read = NodeId(self.nodes.iter().positions(|node| is_read(&node.kind)).exactly_one().ok()?);
        let chain = std::iter::successors(Some(read), |&node| self.only_use(node)).skip(1);
        chain.filter(|node| self.nodes[node.0].ty == self.nodes[read.0].ty).last()
    }

    /// The one operation that uses `node`, if it is harmless, and its other operands are from outside.
    fn only_use(&self, node: NodeId) -> Option<NodeId> {
        let guards = self.guards.iter().map(|guard| &guard.0);
        if guards.chain([&self.value]).chain(&self.unmodelled_subscripts).contains(&node) {
            return None;
        }
        let uses = |kind: &NodeKind| match kind {
            NodeKind::Load { unmodelled_subscripts: operands, .. } | NodeKind::Apply { operands, .. } => {
                operands.contains(&node)
            }
            NodeKind::Choice { condition, then, otherwise } => [condition, then, otherwise].contains(&&node),
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => false,
        };
        let user = self.nodes.iter().positions(|other| uses(&other.kind)).exactly_one().ok()?;
        let NodeKind::Apply { operation, operands, .. } = &self.nodes[user].kind else { return None };
        let is_at_hand = |it: &NodeId| *it == node || matches!(self.nodes[it.0].kind, NodeKind::Outside(_));
        (operation.is_speculatable() && operands.iter().all(is_at_hand)).then_some(NodeId(user))
    }
}
