//! Arithmetic that needs just one read and values from outside the region, such as `alpha * A[i][k]`. Where that
//! read is packed, the copy takes the result, and the loops inside are spared the work.

use itertools::Itertools;
use kiln_nest::Hazard;

use super::{Body, Node, NodeId, NodeKind};

impl Body {
    /// The last value of such arithmetic on this read, if there is any. It has the type of the read, and nothing
    /// else needs the read or the values on the way.
    pub fn preparation(&self, access: usize) -> Option<NodeId> {
        let is_read = |kind: &NodeKind| matches!(kind, NodeKind::Load { access: it, .. } if *it == access);
        self.compound().is_none().then_some(())?;
        let read = NodeId(self.nodes.iter().positions(|node| is_read(&node.kind)).exactly_one().ok()?);
        let chain = std::iter::successors(Some(read), |&node| self.only_use(node)).skip(1);
        chain.filter(|node| self.nodes[node.0].ty == self.nodes[read.0].ty).last()
    }

    /// The one operation that uses `node`, if it is harmless wherever that is read, and its other operands are invariant.
    fn only_use(&self, node: NodeId) -> Option<NodeId> {
        if self.roots().contains(&node) {
            return None;
        }
        let uses = |other: &Node| other.kind.operands().contains(&node);
        let user = self.nodes.iter().positions(uses).exactly_one().ok()?;
        let NodeKind::Apply { operation, operands, .. } = &self.nodes[user].kind else { return None };
        let is_at_hand = |it: &NodeId| *it == node || self.nodes[it.0].is_invariant;
        let is_harmless = match operation.hazard {
            Hazard::Unknown => false,
            Hazard::None if operands.iter().all(|it| *it == node || self.nodes[it.0].level == Some(0)) => {
                true
            }
            _ => self.nodes[user].level == Some(0),
        };
        (is_harmless && !self.nodes[user].sets_errno && operands.iter().all(is_at_hand))
            .then_some(NodeId(user))
    }
}
