//! Keeps idle lanes from trapping, and from raising floating-point exceptions.
//!
//! A masked load puts a quiet NaN in them, which arithmetic passes on in silence. So most operations need nothing
//! more: it is enough to track where each value is known to be NaN. The others get harmless operands.

use itertools::Itertools;
use kiln_codegen::Lanes;
use kiln_math::Condition;
use kiln_nest::{Hazard, Operator};
use melior::dialect::arith;

use super::Writer;
use super::builder::{Builder, Model, Predicate, lanes_of, widen};
use super::disguise::is_real;
use crate::ir::prelude::*;

/// The narrowest vector register. LLVM fills up a shorter vector with whatever is at hand.
const LEAST_VECTOR_BYTES: i64 = 16;

/// The lanes in which the source would get to some place.
#[derive(Clone, Default)]
pub struct Mask<'c> {
    /// Truth values that all hold there, each a vector or one for all lanes.
    tests: Vec<Value<'c>>,
    /// Whether data decides too. The other lanes may then hold anything, signalling NaNs included.
    is_on_data: bool,
}

impl<'c> Mask<'c> {
    /// `None` for all lanes.
    pub fn value(&self, builder: &mut Builder<'c>) -> Option<Value<'c>> {
        (!self.tests.is_empty()).then(|| builder.all(self.tests.clone()))
    }

    pub fn is_whole(&self) -> bool {
        self.tests.is_empty()
    }

    /// Those in which a truth value holds that data has given.
    pub fn on_data(lanes: Value<'c>) -> Mask<'c> {
        Mask { tests: vec![lanes], is_on_data: true }
    }

    /// Those of its lanes in which `condition` is as `expected`.
    pub fn narrowed(&self, builder: &mut Builder<'c>, condition: Value<'c>, expected: bool) -> Mask<'c> {
        let wider = self.value(builder);
        Mask { tests: vec![builder.narrow(wider, condition, expected)], is_on_data: true }
    }

    /// The same for an operation with this many lanes. One that serves all lanes runs if any needs it.
    fn for_lanes(&self, builder: &mut Builder<'c>, count: i64) -> Mask<'c> {
        let (vectors, mut tests): (Vec<_>, Vec<_>) = self.tests.iter().partition(|it| it.ty().is_vector());
        if count > 1 || vectors.is_empty() {
            return self.clone();
        }
        let each = builder.all(vectors);
        tests.push(builder.in_any_lane(each));
        Mask { tests, ..*self }
    }
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn lanes_where(&mut self, condition: &Condition, lanes: Lanes) -> Mask<'c> {
        let tests = match &condition.cases[..] {
            [case] => case.iter().map(|it| self.test(it, lanes)).collect(),
            _ => Vec::from_iter(self.mask(condition, lanes)),
        };
        Mask { tests, is_on_data: false }
    }

    /// What a masked load gives in its idle lanes.
    pub(super) fn filler(&mut self, ty: Type<'c>) -> Value<'c> {
        if !is_real(ty) {
            return self.builder.zero(ty);
        }
        let nan = self.builder.constant(float_attribute(ty.element(), f64::NAN));
        self.builder.broadcast(nan, ty)
    }

    /// Takes note of a value that has its [`Writer::filler`] outside `mask`.
    pub(super) fn filled(&mut self, value: Value<'c>, mask: &Mask<'c>) -> Value<'c> {
        if mask.tests.is_empty() || !is_real(value.ty()) {
            return value;
        }
        let (fenced, tests) =
            (self.builder.fence(value), mask.for_lanes(&mut self.builder, lanes_of(value)).tests);
        self.nan_unless.insert(Key(fenced), tests);
        fenced
    }

    /// What `model` gives in the lanes of `mask`, with no harm done in the others. The operands have `lanes` or none.
    pub(super) fn apply(
        &mut self,
        model: Model<'_, 'c>,
        operands: &[Value<'c>],
        lanes: i64,
        mask: &Mask<'c>,
    ) -> Vec<Value<'c>> {
        let hazard = model.operation.hazard;
        let count = if operands.iter().any(|operand| operand.ty().is_vector()) { lanes } else { 1 };
        let (mut operands, nan_unless) = self.disarm(model, operands, count, mask);
        // As in `if (n > 0) mean = sum / n`, which LLVM would compute ahead of the loop around it.
        let is_quotient = model.operation.operator == Operator::DivF && count == 1;
        if is_quotient && self.scope.is_under_test && !is_made_by(operands[1], "arith.constant") {
            operands[1] = self.builder.pin(operands[1]);
        }
        let types =
            model.source.map_or(vec![model.ty], |it| it.all_results().into_iter().map(Value::ty).collect());
        if model.operation.is_rare() && count > 1 {
            return vec![self.call_for_each_lane(model, &operands, count)];
        } else if model.operation.operator == Operator::ShiftLeft
            && operands[1].ty().is_vector()
            && !self.machine.has_lane_shifts
        {
            return vec![self.shift_left(model, &operands, count)];
        }
        let results = self.in_whole_registers(hazard, &operands, count, |builder, operands, count| {
            builder
                .like(model, operands, &types.iter().map(|&ty| widen(ty, count)).collect_vec())
                .all_results()
        });
        if !nan_unless.is_empty() {
            self.nan_unless.insert(Key(results[0]), nan_unless);
        }
        results
    }

    /// Without an instruction for it, LLVM multiplies by a power of two that it converts from a float. That is invalid from
    /// 2³¹ on, so no count gets past 15.
    fn shift_left(&mut self, model: Model<'_, 'c>, operands: &[Value<'c>], count: i64) -> Value<'c> {
        let builder = &mut self.builder;
        let (value, by) = (builder.spread(operands[0], count), operands[1]);
        let ty = value.ty();
        let Some(bits @ 9..=32) = ty.element().bits() else {
            return builder.like(model, &[value, by], &[ty]).all_results()[0];
        };
        let [fifteen, sixteen] = [15, 16].map(|number| {
            let number = builder.constant(integer_attribute(ty.element(), number));
            builder.broadcast(number, ty)
        });
        let low = builder.binary(arith::andi, by, fifteen);
        let near = builder.binary(arith::shli, value, low);
        if bits <= 16 {
            return near;
        }
        let far = builder.binary(arith::shli, near, sixteen);
        let is_far = builder.compare(Predicate::Sgt, by, fifteen);
        builder.select(is_far, far, near)
    }

    /// Harmless operands, and the tests that the result is NaN without.
    pub(super) fn disarm(
        &mut self,
        model: Model<'_, 'c>,
        operands: &[Value<'c>],
        count: i64,
        mask: &Mask<'c>,
    ) -> (Vec<Value<'c>>, Vec<Value<'c>>) {
        let hazard = model.operation.hazard;
        let mut operands =
            if hazard == Hazard::None { operands.to_vec() } else { self.settle_choices(operands) };
        if matches!(model.operation.operator, Operator::NegateF | Operator::AbsF) {
            let tests = self.nan_unless.get(&Key(operands[0])).cloned().unwrap_or_default();
            return (operands, tests);
        } else if mask.tests.is_empty() || matches!(hazard, Hazard::None | Hazard::Unknown) {
            return (operands, Vec::new());
        }
        let mask = mask.for_lanes(&mut self.builder, count);
        let is_variable = |&at: &usize| !is_made_by(operands[at], "arith.constant");
        let variables = (0..model.operation.own(&operands).len()).filter(is_variable).collect_vec();
        let covers = |writer: &Self, values: &[Value]| {
            let known =
                values.iter().filter_map(|value| writer.nan_unless.get(&Key(*value))).flatten().collect_vec();
            mask.tests.iter().all(|test| known.contains(&test))
        };
        match hazard {
            Hazard::Division => {
                let ty = operands[1].ty().element();
                let one = self.builder.constant(integer_attribute(ty, 1));
                operands[1] = self.unless_idle(operands[1], one, count, &mask);
            }
            Hazard::Comparison => {
                for at in variables {
                    let zero = self.builder.zero(operands[at].ty().element());
                    operands[at] = self.unless_idle(operands[at], zero, count, &mask);
                }
            }
            Hazard::Arithmetic | Hazard::Function => {
                if hazard == Hazard::Function || mask.is_on_data {
                    for &at in &variables {
                        if !covers(self, &operands[at..=at]) {
                            operands[at] = self.quieted(operands[at], count, &mask);
                        }
                    }
                }
                // A product is computed before the third operand is added to it. One of constants must stay so, as
                // LLVM rounds it first.
                let first =
                    if variables == [2] { 2..3 } else { 0..model.operation.own(&operands).len().min(2) };
                if !covers(self, &operands[first.clone()]) {
                    let at = first.min_by_key(|&at| !operands[at].ty().is_vector()).expect("it has operands");
                    operands[at] = self.quieted(operands[at], count, &mask);
                }
            }
            Hazard::None | Hazard::Unknown => {
                unreachable!("the one needs nothing, and the other is in a branch")
            }
        }
        (operands, if hazard == Hazard::Arithmetic { mask.tests } else { Vec::new() })
    }

    /// LLVM would turn `1 / (x > 0 ? x : 1)` into `x > 0 ? 1 / x : 1`, and then compute both sides. It does so where one
    /// side becomes a constant.
    fn settle_choices(&mut self, operands: &[Value<'c>]) -> Vec<Value<'c>> {
        let may_fold =
            operands.iter().all(|&it| is_made_by(it, "arith.select") || is_made_by(it, "arith.constant"));
        let settle = |&operand: &Value<'c>| match operand
            .defining_operation()
            .filter(|it| it.name_str() == "arith.select")
        {
            Some(_) if operand.ty().is_vector() => self.builder.fence(operand),
            Some(choice) if may_fold && is_real(operand.ty()) => {
                let [then, otherwise] = [1, 2].map(|at| match choice.operand_at(at) {
                    side if is_made_by(side, "arith.constant") => self.builder.disguise(side),
                    side => side,
                });
                self.builder.select(choice.operand_at(0), then, otherwise)
            }
            _ => operand,
        };
        operands.iter().map(settle).collect()
    }

    /// The same value behind a fence, known to be NaN where it was.
    pub(super) fn fence_in_place(&mut self, value: Value<'c>) -> Value<'c> {
        let fenced = self.builder.fence(value);
        if let Some(tests) = self.nan_unless.get(&Key(value)).cloned() {
            self.nan_unless.insert(Key(fenced), tests);
        }
        fenced
    }

    fn quieted(&mut self, value: Value<'c>, count: i64, mask: &Mask<'c>) -> Value<'c> {
        let nan = self.filler(value.ty().element());
        let quiet = self.unless_idle(value, nan, count, mask);
        self.nan_unless.insert(Key(quiet), mask.tests.clone());
        quiet
    }

    fn unless_idle(
        &mut self,
        value: Value<'c>,
        harmless: Value<'c>,
        count: i64,
        mask: &Mask<'c>,
    ) -> Value<'c> {
        let is_busy = mask.value(&mut self.builder).expect("some lane may be idle");
        let value = self.builder.spread(value, count);
        let harmless = if is_busy.ty().is_vector() { harmless } else { self.builder.disguise(harmless) };
        let harmless = self.builder.broadcast(harmless, value.ty());
        let chosen = self.builder.select(is_busy, value, harmless);
        self.builder.fence(chosen)
    }

    /// Has `make` work on as many lanes as the processor will, with copies of the first in those that are added.
    pub(super) fn in_whole_registers(
        &mut self,
        hazard: Hazard,
        operands: &[Value<'c>],
        count: i64,
        make: impl FnOnce(&mut Builder<'c>, &[Value<'c>], i64) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let operands = operands.iter().map(|&operand| self.builder.spread(operand, count)).collect_vec();
        let bytes =
            operands.iter().filter(|&&it| is_real(it.ty())).filter_map(|it| it.ty().element().bytes()).max();
        let whole = bytes.map_or(count, |bytes| {
            ((count as u64).next_power_of_two() as i64).max(LEAST_VECTOR_BYTES / bytes as i64)
        });
        if count == 1 || whole == count || !matches!(hazard, Hazard::Arithmetic | Hazard::Comparison) {
            return make(&mut self.builder, &operands, count);
        }
        let padded = operands.into_iter().map(|operand| {
            self.padded.get(&Key(operand)).copied().filter(|&it| lanes_of(it) == whole).unwrap_or_else(|| {
                let lanes = (0..whole).map(|lane| if lane < count { lane } else { 0 });
                let padded = self.builder.shuffle([operand; 2], lanes);
                self.builder.fence(padded)
            })
        });
        let padded = padded.collect_vec();
        let results = make(&mut self.builder, &padded, whole).into_iter().map(|result| {
            let result = self.builder.fence(result);
            let own = self.builder.shuffle([result; 2], 0..count);
            self.padded.insert(Key(own), result);
            own
        });
        results.collect()
    }
}

fn is_made_by(value: Value, name: &str) -> bool {
    value.defining_operation().is_some_and(|operation| operation.name_str() == name)
}
