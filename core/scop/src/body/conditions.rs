//! Puts back under its condition what a compiler has computed ahead of it. clang hands over `x != 0 ? 1 / x : 0` as a
//! division and a selection, and its back end makes a branch of that again. Vectors would divide in every lane.

use kiln_nest::{Operation, Operator};

use super::{Body, Node, NodeKind};

impl Body {
    /// Makes a choice of each selection that is all that needs some division, function or conversion to an integer.
    pub(crate) fn restore_conditions(&mut self) {
        for number in 0..self.nodes.len() {
            let NodeKind::Apply { operation, operands, .. } = &self.nodes[number].kind else { continue };
            let (Operator::Select, &[condition, then, otherwise]) = (operation.operator, &operands[..])
            else {
                continue;
            };
            if !self.nodes[condition.0].ty.is_scalar() {
                continue;
            }
            let without_sides =
                self.needed(|id, node| if id.0 == number { vec![condition] } else { node.kind.operands() });
            let own = || (0..number).filter(|&it| !without_sides[it]);
            let is_worth_it =
                |it: &Node| !it.sets_errno && it.operation().is_some_and(Operation::is_worth_a_condition);
            if !own().any(|it| is_worth_it(&self.nodes[it])) {
                continue;
            }
            for node in own() {
                let node = &mut self.nodes[node];
                node.level = node.level.filter(|_| node.sets_errno);
            }
            self.nodes[number].kind = NodeKind::Choice { condition, then, otherwise };
        }
    }
}
