//! Folds many terms into a float at once, with the bits that one after the other would give.
//!
//! Each term is tried against the total as it stands at the start. A maximum that no term changes stays as it is. A sum
//! that keeps its exponent rounds each term to its own last place, whatever it holds by then. So each term adds a fixed
//! number to the sum's bits, and those are integers that may come in any order. Only a tie depends on the sum, as it goes
//! to the even neighbour. Where there is a tie or another exponent, the terms are taken one by one after all.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::{Finish, Instance, Lanes, Variable};
use kiln_math::{Condition, Expr, Formula};
use kiln_scop::bounds::Bounds;
use kiln_scop::{Access, Body, NodeId};
use kiln_target::thresholds::TOTAL_LANES;
use melior::dialect::arith;

use super::Writer;
use super::builder::{Binary, Builder, Predicate, lanes_of, widen};
use crate::ir::prelude::*;

/// Neighbouring terms, from the one that the dimension `position` names on.
struct Terms<'a> {
    body: &'a Body,
    /// The node that has the total so far.
    total: NodeId,
    is_sum: bool,
    position: usize,
    instance: Instance,
    lanes: Lanes,
    accesses: Vec<Access>,
}

/// The bits of a type of floats.
#[derive(Clone, Copy)]
struct Format<'c> {
    float: Type<'c>,
    integer: Type<'c>,
    fraction: u32,
    exponent: u32,
}

impl<'c> Format<'c> {
    fn of(float: Type<'c>) -> Format<'c> {
        let bits = float.bits().expect("it is a number");
        let fraction = if bits == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
        Format {
            float,
            integer: integer_type(float.borrow_context(), bits),
            fraction,
            exponent: bits - fraction - 1,
        }
    }

    /// The bits of two to this power.
    fn power(self, exponent: i64) -> i64 {
        (self.largest_exponent() + exponent) << self.fraction
    }

    fn largest_exponent(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn bits(self, builder: &mut Builder<'c>, number: Value<'c>) -> Value<'c> {
        builder.cast(arith::bitcast, number, widen(self.integer, lanes_of(number)))
    }

    fn number(self, builder: &mut Builder<'c>, bits: Value<'c>) -> Value<'c> {
        builder.cast(arith::bitcast, bits, widen(self.float, lanes_of(bits)))
    }

    /// Whether no term takes such a sum past the largest float, and none needs the slow arithmetic of subnormals.
    fn is_moderate(self, builder: &mut Builder<'c>, bits: Value<'c>) -> Value<'c> {
        let limit = self.power(self.largest_exponent() - i64::from(self.fraction) - 3);
        let magnitude = self.magnitude(builder, bits);
        let is_plain = [(Predicate::Eq, 0), (Predicate::Sge, 1 << self.fraction)];
        let is_plain = is_plain.map(|(predicate, number)| builder.is(magnitude, predicate, number));
        let both = [builder.any(is_plain), builder.is(magnitude, Predicate::Slt, limit)];
        builder.all(both)
    }

    fn magnitude(self, builder: &mut Builder<'c>, bits: Value<'c>) -> Value<'c> {
        builder.with(arith::andi, bits, i64::MAX >> (63 - self.fraction - self.exponent))
    }
}

/// How far each term may move a total, in its last places. All together then use half of the way to the next power of
/// two at most, on either side.
struct Room<'c> {
    /// The bits that terms are tried against, in lanes: those of the total, made even and odd.
    starts: [Value<'c>; 2],
    down: Value<'c>,
    /// The first of `starts`, less `down`. A result has to lie fewer than `width` places above that, a power of two.
    least: Value<'c>,
    width: Value<'c>,
    /// Whether no term may move it at all, as it is zero or no sum.
    is_shut: Value<'c>,
}

impl<'c> Room<'c> {
    fn of(builder: &mut Builder<'c>, terms: &Terms, bits: Value<'c>, format: Format<'c>) -> Room<'c> {
        let magnitude = format.magnitude(builder, bits);
        let is_shut =
            if terms.is_sum { builder.is(magnitude, Predicate::Eq, 0) } else { builder.truth(true) };
        let (shares, fraction) =
            (2 * TOTAL_LANES, builder.with(arith::andi, bits, (1 << format.fraction) - 1));
        let open = [
            builder.with(arith::andi, bits, -2),
            builder.with(arith::ori, bits, 1),
            builder.with(arith::divui, fraction, shares),
            builder.integer_like(bits, (1 << format.fraction) / shares),
        ];
        let shut = [bits, bits, builder.integer_like(bits, 0), builder.integer_like(bits, 1)];
        let [even, odd, down, width] = std::array::from_fn(|it| {
            if terms.is_sum { builder.select(is_shut, shut[it], open[it]) } else { shut[it] }
        });
        let least = builder.binary(arith::subi, even, down);
        let [even, odd, least] = [even, odd, least].map(|it| builder.spread(it, terms.lanes.count));
        Room { starts: [even, odd], down, least, width, is_shut }
    }

    /// Whether terms would fit that are several times those which give these bits.
    fn is_ample_for(&self, builder: &mut Builder<'c>, new: Value<'c>) -> Value<'c> {
        const SPARE: i64 = 4;
        let change = builder.binary(arith::subi, new, self.starts[0]);
        let (larger, down) =
            (builder.with(arith::muli, change, SPARE), builder.broadcast(self.down, new.ty()));
        let steps = builder.binary(arith::addi, larger, down);
        self.holds(builder, steps)
    }

    /// `steps` are the places above the least, in lanes.
    fn holds(&self, builder: &mut Builder<'c>, steps: Value<'c>) -> Value<'c> {
        let all = builder.fold(steps, "or");
        builder.compare(Predicate::Ult, all, self.width)
    }
}

impl<'c> Builder<'c> {
    fn integer_like(&mut self, model: Value<'c>, number: i64) -> Value<'c> {
        let number = self.constant(integer_attribute(model.ty().element(), number));
        self.broadcast(number, model.ty())
    }

    fn with(&mut self, make: Binary<'c>, left: Value<'c>, right: i64) -> Value<'c> {
        let right = self.integer_like(left, right);
        self.binary(make, left, right)
    }

    fn is(&mut self, left: Value<'c>, predicate: Predicate, right: i64) -> Value<'c> {
        let right = self.integer_like(left, right);
        self.compare(predicate, left, right)
    }
}

impl<'a, 'c> Writer<'a, 'c> {
    pub(super) fn total(&mut self, instance: &Instance, lanes: Lanes, accesses: &[Access], mask: &Condition) {
        let native = self.machine.lanes(self.program.scop[instance.statement].work.widest_bytes);
        let [one, vector] = [1, native].map(|count| self.terms(instance, Lanes { count, ..lanes }, accesses));
        let mut bounds = Bounds::on(lanes.variable, mask.constraints());
        bounds.lower.push(Expr::constant(0));
        bounds.upper.push(Expr::constant(lanes.count - 1));
        let [first, end] = [bounds.first(), bounds.last().plus(1)].map(|it| self.formula(&it));
        let write = accesses.iter().find(|it| it.is_write()).expect("a statement writes");
        let cell = self.cell_with(write, &[], Lanes::NONE);
        let start = self.load(&cell, None);

        let (mut done, mut so_far) = (first, start);
        if native > 1 && lanes.count >= 2 * native {
            (done, so_far) = self.try_at_once(&vector, [first, end], start);
        }
        let step = self.formula(&Formula::constant(1));
        let last = self.counted([done, end, step], &[so_far], Finish::Blocked, |writer, at, so_far| {
            writer.scope.variables.insert(Variable::Dimension(one.position), at);
            vec![writer.fold_into(&one, so_far[0], &mut HashMap::new())]
        });
        self.store(last[0], &cell, None);
    }

    fn terms(&self, instance: &Instance, lanes: Lanes, accesses: &[Access]) -> Terms<'a> {
        let (position, statement) = (lanes.variable + 1, &self.program.scop[instance.statement]);
        let lane = Expr::iterator(position) + Expr::iterator(lanes.variable) * i64::from(lanes.count > 1);
        let (mut instance, mut accesses) = (instance.clone(), accesses.to_vec());
        let subscripts = accesses.iter_mut().flat_map(|it| &mut it.subscripts).flatten();
        subscripts
            .chain(&mut instance.iterators)
            .for_each(|it| *it = it.replace_iterator(lanes.variable, &lane));
        let (body, own) = self.body(instance.statement).zip(statement.work.total).expect("it is a total");
        let total = body.load_of(own.read).expect("the model says so");
        Terms { body, total, is_sum: own.is_sum, position, instance, lanes, accesses }
    }

    /// The position up to which it has got, and the total there.
    fn try_at_once(
        &mut self,
        terms: &Terms,
        [first, end]: [Value<'c>; 2],
        start: Value<'c>,
    ) -> (Value<'c>, Value<'c>) {
        let (format, builder) = (Format::of(start.ty()), &mut self.builder);
        let (count, step) = (builder.subtract(end, first), builder.index(terms.lanes.count));
        let vectors = builder.divide(count, step);
        let whole = builder.multiply(vectors, step);
        let (end, bits) = (builder.add(first, whole), format.bits(builder, start));
        let mut is_worthwhile = vec![builder.is(vectors, Predicate::Sgt, 1)];
        is_worthwhile.extend(terms.is_sum.then(|| format.is_moderate(builder, bits)));
        let is_worthwhile = builder.all(is_worthwhile);
        let types = [first.ty(), start.ty()];
        let outcome = self.branch(is_worthwhile, &types, |writer, taken| {
            if !taken {
                return vec![first, start];
            }
            // Where the first terms fail, as in a sum with both signs, the others are spared.
            let room = Room::of(&mut writer.builder, terms, bits, format);
            let [new] = writer.tried(terms, first, [room.starts[0]], format);
            let is_promising = room.is_ample_for(&mut writer.builder, new);
            writer.branch(is_promising, &types, |writer, taken| {
                if !taken {
                    return vec![first, start];
                }
                let (has_worked, steps) = writer.take_at_once(terms, [first, end, step], &room, format);
                let builder = &mut writer.builder;
                let count = builder.cast(arith::index_cast, whole, format.integer);
                let lowered = builder.binary(arith::muli, count, room.down);
                let change = builder.binary(arith::subi, steps, lowered);
                let new = builder.binary(arith::addi, bits, change);
                let new = format.number(builder, new);
                [(end, first), (new, start)].map(|(new, old)| builder.select(has_worked, new, old)).into()
            })
        });
        (outcome[0], outcome[1])
    }

    /// Whether all terms have room and none meets a tie; and by how many places they lie above the least, in all.
    fn take_at_once(
        &mut self,
        terms: &Terms,
        bounds: [Value<'c>; 3],
        room: &Room<'c>,
        format: Format<'c>,
    ) -> (Value<'c>, Value<'c>) {
        let initial = [0, 0, 1].map(|it| self.builder.integer_like(room.least, it));
        let found = self.counted(bounds, &initial, Finish::Blocked, |writer, at, so_far| {
            let ([new, other], builder) = (writer.tried(terms, at, room.starts, format), &mut writer.builder);
            let steps = builder.binary(arith::subi, new, room.least);
            // A tie makes both even.
            let parity = builder.binary(arith::xori, new, other);
            let own: [(Binary, Value); 3] =
                [(arith::addi, steps), (arith::ori, steps), (arith::andi, parity)];
            so_far.iter().zip(own).map(|(&all, (make, own))| builder.binary(make, all, own)).collect()
        });
        let builder = &mut self.builder;
        let (mut steps, mut has_worked) =
            (builder.integer_like(room.down, 0), vec![room.holds(builder, found[1])]);
        if terms.is_sum {
            steps = builder.fold(found[0], "add");
            let parity = builder.fold(found[2], "and");
            let has_no_tie = [room.is_shut, builder.is(parity, Predicate::Ne, 0)];
            has_worked.push(builder.any(has_no_tie));
        }
        (builder.all(has_worked), steps)
    }

    /// The bits that the terms from `at` on would each make of these totals.
    fn tried<const N: usize>(
        &mut self,
        terms: &Terms,
        at: Value<'c>,
        totals: [Value<'c>; N],
        format: Format<'c>,
    ) -> [Value<'c>; N] {
        self.scope.variables.insert(Variable::Dimension(terms.position), at);
        let mut known = HashMap::new();
        let operands = terms.body.nodes[terms.body.value.0].kind.operands();
        let free = operands.into_iter().filter(|&it| terms.is_sum && it != terms.total).collect_vec();
        let place = (&terms.instance, terms.lanes, &terms.accesses[..]);
        let values = free.iter().map(|&it| self.value_of(it, place, &mut known)).collect_vec();
        if let [left, right] = values[..] {
            known.insert(free[0], unless_huge(&mut self.builder, [left, right], format));
        }
        totals.map(|bits| {
            let total = format.number(&mut self.builder, bits);
            let new = self.fold_into(terms, total, &mut known.clone());
            format.bits(&mut self.builder, new)
        })
    }

    fn fold_into(
        &mut self,
        terms: &Terms,
        total: Value<'c>,
        known: &mut HashMap<NodeId, Value<'c>>,
    ) -> Value<'c> {
        known.insert(terms.total, total);
        self.value_of(terms.body.value, (&terms.instance, terms.lanes, &terms.accesses), known)
    }
}

/// The first of two factors, or a NaN where their product might overflow. Fused with the true sum, it might not have.
fn unless_huge<'c>(builder: &mut Builder<'c>, factors: [Value<'c>; 2], format: Format<'c>) -> Value<'c> {
    let bits = factors.map(|it| format.bits(builder, it));
    let is_huge = bits.map(|it| {
        let magnitude = format.magnitude(builder, it);
        builder.is(magnitude, Predicate::Sgt, format.power(format.largest_exponent() / 2 - 4))
    });
    let is_huge = builder.any(is_huge);
    let ones = builder.cast(arith::extsi, is_huge, bits[0].ty());
    let safe = builder.binary(arith::ori, bits[0], ones);
    format.number(builder, safe)
}
