//! C's `sqrt`, on all lanes at once. The source's call is left to note `errno`, in the rare lanes that are negative.

use itertools::Itertools;
use kiln_codegen::{Finish, Lanes, Variable};
use kiln_math::Expr;
use kiln_nest::Hazard;
use melior::dialect::arith;

use super::Writer;
use super::builder::{Model, Predicate, lanes_of, widen};
use super::idle::Mask;
use crate::ir::ods;
use crate::ir::prelude::*;

impl<'c> Writer<'_, 'c> {
    /// `record` and the source's `iterators` are the further operands of `call`.
    pub(super) fn square_root(
        &mut self,
        call: Model<'_, 'c>,
        [number, record]: [Value<'c>; 2],
        iterators: &[Expr],
        lanes: Lanes,
        mask: &Mask<'c>,
    ) -> Value<'c> {
        let is_negative = self.is_negative(number);
        let busy = mask.value(&mut self.builder);
        let fails = self.builder.narrow(busy, is_negative, true);
        let some_fails = self.builder.in_any_lane(fails);
        if self.builder.is_new(some_fails) || !iterators.is_empty() {
            self.only_if(Some(some_fails), |writer| {
                match iterators.iter().any(|it| it.uses_iterator(lanes.variable)) {
                    true => writer.note_each_lane(call, record, iterators, lanes, fails),
                    false => writer.note(call, record, iterators),
                }
            });
        }
        let count = lanes_of(number);
        let (operands, nan_unless) = self.disarm(call, &[number], count, mask);
        let root = self.in_whole_registers(Hazard::Arithmetic, &operands, count, |builder, operands, _| {
            vec![builder.pure(|context, at| ods::math::sqrt(context, operands[0], at))]
        })[0];
        self.nan_unless.insert(Key(root), nan_unless);
        root
    }

    /// From the bits, since a comparison of vectors raises an exception for a NaN. The negative numbers lie between
    /// the bits of -0 and those of minus infinity.
    fn is_negative(&mut self, number: Value<'c>) -> Value<'c> {
        let (count, bits) = (lanes_of(number), number.ty().element().bits().expect("it is a number"));
        let ty = integer_type(self.builder.context, bits);
        let infinity =
            if bits == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() as i64 };
        let zero = -1_i64 << (bits - 1);
        let [zero, infinity] = [zero, zero | infinity].map(|it| {
            let limit = self.builder.constant(integer_attribute(ty, it));
            self.builder.spread(limit, count)
        });
        let own = self.builder.cast(arith::bitcast, number, widen(ty, count));
        let above = self.builder.compare(Predicate::Sgt, own, zero);
        let below = self.builder.compare(Predicate::Sle, own, infinity);
        self.builder.all([above, below])
    }

    fn note_each_lane(
        &mut self,
        call: Model<'_, 'c>,
        record: Value<'c>,
        iterators: &[Expr],
        lanes: Lanes,
        fails: Value<'c>,
    ) {
        let bounds = [0, lanes.count, 1].map(|bound| self.builder.index(bound));
        self.counted(bounds, &[], Finish::Edge, |writer, lane, _| {
            writer.scope.variables.insert(Variable::Dimension(lanes.variable), lane);
            let fails = writer.builder.lane(fails, lane);
            writer.only_if(Some(fails), |writer| writer.note(call, record, iterators));
            Vec::new()
        });
    }

    fn note(&mut self, call: Model<'_, 'c>, record: Value<'c>, iterators: &[Expr]) {
        let ty = call.ty;
        let negative = self.builder.constant(float_attribute(ty, -1.0));
        let iterators = iterators.iter().map(|it| self.expr(it)).collect_vec();
        self.builder.like(call, &[&[negative, record], &iterators[..]].concat(), &[ty]);
    }
}
