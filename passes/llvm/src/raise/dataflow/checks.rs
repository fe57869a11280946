//! Branches whose other side only throws or aborts. The guard makes sure that none would be taken.

use super::walk::Walker;
use super::{Action, Check};
use crate::ir::*;

impl Walker<'_> {
    pub(super) fn check(&mut self, branch: Value, holds: bool) {
        let (condition, mut needs, mut others) =
            (branch.condition().expect("it has two sides"), Vec::new(), Vec::new());
        let check = if let Ok(test) = self.evaluator.test(condition, false, &mut needs) {
            Check::Affine(if holds { test } else { test.negated() }, needs)
        } else if let Ok(margins) = self.evaluator.margins(condition, holds, &mut others) {
            Check::Margins(margins, others)
        } else {
            Check::Data(self.data(condition), holds)
        };
        self.act(Action::Check(branch, check));
    }
}
