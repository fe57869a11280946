//! Puts back under its condition what a compiler has computed ahead of it. clang hands over `x != 0 ? 1 / x : 0` as a
//! division and a selection, and its back end makes a branch of that again. Vectors would divide in every lane.

use super::work::is_slow;
use super::{Body, Hazard, Node, NodeId, NodeKind};

impl Body {
    /// Makes a choice of each selection that is all that needs some division, function or conversion to an integer.
    pub(super) fn restore_conditions(&mut self) {
        for number in 0..self.nodes.len() {
            let NodeKind::Apply { operation, ref operands, .. } = self.nodes[number].kind else { continue };
            let ("arith.select", &[condition, then, otherwise]) = (operation.name(), &operands[..]) else {
                continue;
            };
            if !self.nodes[condition.0].ty.is_scalar() {
                continue;
            }
            let without_sides = self.needed_without_the_sides_of(NodeId(number));
            let own = || (0..number).filter(|&it| !without_sides[it]);
            if !own().any(|it| is_worth_a_condition(&self.nodes[it])) {
                continue;
            }
            for node in own() {
                let node = &mut self.nodes[node];
                node.level = node.level.filter(|_| node.sets_errno);
            }
            self.nodes[number].kind = NodeKind::Choice { condition, then, otherwise };
        }
    }

    /// For each node, whether the statement needs it otherwise than for the sides of this selection.
    fn needed_without_the_sides_of(&self, selection: NodeId) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        self.roots().for_each(|root| is_needed[root.0] = true);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let count = if number == selection.0 { 1 } else { usize::MAX };
            if is_needed[number] {
                node.kind.operands().iter().take(count).for_each(|operand| is_needed[operand.0] = true);
            }
        }
        is_needed
    }
}

/// Cheaper arithmetic is what plain vectors compute in every lane too.
fn is_worth_a_condition(node: &Node) -> bool {
    let NodeKind::Apply { operation, .. } = node.kind else { return false };
    let may_raise =
        matches!(Hazard::of(operation), Hazard::Arithmetic | Hazard::Function) && is_slow(operation);
    !node.sets_errno && (may_raise || operation.name().starts_with("arith.fpto"))
}
