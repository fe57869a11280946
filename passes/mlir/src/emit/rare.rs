//! Results that seldom need a repair, as complex products that give NaN. Vectors pay one test for it.

use itertools::Itertools;
use kiln_codegen::{Finish, Lanes};

use super::Writer;
use super::builder::{Model, widen};
use super::idle::Mask;
use crate::ir::prelude::*;

/// The name in the location of such a branch, which outlasts the lowering.
pub const RARE: &str = "kiln.rare";

impl<'c> Writer<'_, 'c> {
    /// `usual`, but what `repaired` gives in those lanes of `mask` in which `condition` holds.
    pub(super) fn repair(
        &mut self,
        usual: Value<'c>,
        condition: Value<'c>,
        mask: &Mask<'c>,
        lanes: Lanes,
        mut repaired: impl FnMut(&mut Self, Mask<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let mask = mask.narrowed(&mut self.builder, condition, true);
        let needy = mask.value(&mut self.builder).expect("it has been narrowed");
        let (is_needed, usual) = (self.builder.in_any_lane(needy), self.align(vec![usual, needy], lanes)[0]);
        let result = self.branch(is_needed, &[usual.ty()], |writer, is_needed| {
            if !is_needed {
                return vec![usual];
            }
            let own = repaired(writer, mask.clone());
            let operands = writer.align(vec![needy, own, usual], lanes);
            vec![writer.builder.select(operands[0], operands[1], operands[2])]
        })[0];
        let branch = result.defining_operation().expect("it is the branch's result");
        branch.edit().set_location(Location::name(self.builder.context, RARE, self.builder.location));
        result
    }

    pub(super) fn call_for_each_lane(
        &mut self,
        call: Model<'_, 'c>,
        operands: &[Value<'c>],
        count: i64,
    ) -> Value<'c> {
        let (bounds, nothing) =
            ([0, count, 1].map(|it| self.builder.index(it)), self.builder.zero(widen(call.ty, count)));
        self.counted(bounds, &[nothing], Finish::Edge, |writer, lane, so_far| {
            let own = operands.iter().map(|&it| writer.builder.lane(it, lane)).collect_vec();
            let result = writer.builder.like(call, &own, &[call.ty]).result_at(0);
            vec![writer.builder.insert(result, so_far[0], lane)]
        })[0]
    }
}
