//! Loads whose address depends on an affine choice, as at a clamped or a periodic border. Each becomes a branch,
//! with a plain address on either side.

use super::walk::Walker;
use super::{Action, Branch, Definition, NodeId, Place};
use crate::ir::*;
use crate::raise::obstacle::Result;
use crate::raise::symbolic::Choice;

impl Walker<'_> {
    /// `None` if no more than `room` choices lead to an address that Kiln can follow.
    pub(super) fn load_by_cases(&mut self, load: Value, room: usize) -> Option<NodeId> {
        let Err(obstacle) = self.evaluator.form(load.operand(0)) else {
            let access = self.access(load, load.operand(0), load).ok()?;
            return Some(self.define(load, Definition::Load(access)));
        };
        let room = room.checked_sub(1)?;
        let Choice { value, test, needs, sides } = self.evaluator.choice(obstacle.culprit?, &self.joins)?;
        self.is_safe_to_test(&test, &needs).then_some(())?;
        let mut walk = |side: usize| -> Result<_> {
            let test = if side == 0 { test.clone() } else { test.negated() };
            let place = Place { domain: self.narrowed(load, &test.condition())?, ..*self.place };
            self.nested(place, |walker| {
                walker.evaluator.scope.assume(value, sides[side].clone());
                Ok(walker.load_by_cases(load, room))
            })
        };
        let ((then, left), (otherwise, right)) = (walk(0).ok()?, walk(1).ok()?);
        let loaded = [left?, right?];
        let condition = self.typed(self.truth_type(), load, Definition::Holds(test, needs));
        let result = self.node(load, Definition::Handed(vec![condition, loaded[0], loaded[1]]));
        let branch = Branch { condition, sides: [then, otherwise], results: vec![(result, loaded)] };
        self.act(Action::Branch(Box::new(branch)));
        Some(result)
    }
}
