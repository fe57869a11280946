//! Partial results of reductions, in lanes and in threads.

use itertools::{Itertools, izip};
use kiln_codegen::Cell;
use kiln_scop::{Combination, Origin, StatementId};
use melior::dialect::{arith, memref};

use super::Writer;
use super::builder::{Binary, Predicate, reassociation};
use crate::ir::ods;
use crate::ir::prelude::*;

/// What one task has gathered for one cell, and not yet added to it. All are memrefs without dimensions.
#[derive(Clone)]
pub struct Pending<'c> {
    value: Value<'c>,
    indices: Vec<Value<'c>>,
}

/// The operation in `arith`, the kind in `vector`, and the number of the kind for `memref.atomic_rmw`.
fn spellings<'c>(combination: Combination) -> (Binary<'c>, &'static str, i64) {
    match combination {
        Combination::AddFloats => (arith::addf, "add", 0),
        Combination::Add => (arith::addi, "add", 1),
        Combination::And => (arith::andi, "and", 2),
        Combination::Max { is_signed: true } => (arith::maxsi, "maxsi", 6),
        Combination::Max { is_signed: false } => (arith::maxui, "maxui", 7),
        Combination::Min { is_signed: true } => (arith::minsi, "minsi", 10),
        Combination::Min { is_signed: false } => (arith::minui, "minui", 11),
        Combination::Or => (arith::ori, "or", 14),
        Combination::Xor => (arith::xori, "xor", 15),
    }
}

impl<'c> Writer<'_, 'c> {
    fn reduction(&self, statement: StatementId) -> (Combination, Type<'c>) {
        let Origin::Source(number) = self.program.scop[statement].origin else {
            unreachable!("a copy adds nothing")
        };
        let body = &self.lifted.bodies[number];
        let work = self.program.scop[statement].work;
        let accumulator = work.reduction().expect("only a reduction has partial results");
        (accumulator.combination, self.lifted.ty(&body.nodes[body.value.0].ty))
    }

    /// The result of no terms.
    pub(super) fn neutral(&mut self, statement: StatementId) -> Value<'c> {
        let (combination, ty) = self.reduction(statement);
        let lowest = -1_i64 << (ty.bits().expect("it is a number") - 1);
        let value = match combination {
            Combination::AddFloats => float_attribute(ty, -0.0),
            Combination::And | Combination::Min { is_signed: false } => integer_attribute(ty, -1),
            Combination::Max { is_signed: true } => integer_attribute(ty, lowest),
            Combination::Min { is_signed: true } => integer_attribute(ty, !lowest),
            _ => integer_attribute(ty, 0),
        };
        self.builder.constant(value)
    }

    pub(super) fn combine(
        &mut self,
        statement: StatementId,
        mut terms: Value<'c>,
        cell: &Cell,
        mask: Option<Value<'c>>,
    ) {
        let (make, kind, _) = spellings(self.reduction(statement).0);
        if cell.lanes.count == 1 {
            terms = self.builder.fold(terms, kind);
        }
        self.each_lane(cell, mask, None, |writer, address, lane, _| {
            let place = match writer.scope.pending.get(&statement).cloned() {
                Some(pending) => {
                    writer.turn_to(statement, &pending, address);
                    vec![pending.value]
                }
                None => address.to_vec(),
            };
            let (old, term) = (writer.read(&place), writer.builder.lane(terms, lane));
            // The source's sum may wrap, and so may a part of one that does not.
            let new =
                writer.builder.pure(|_, at| with_attributes(make(old, term, at), reassociation(old.ty())));
            writer.write(new, &place);
            None
        });
    }

    /// Starts a task's part in a reduction.
    pub(super) fn open(&mut self, statement: StatementId) {
        let (rank, neutral) = (self.accumulator(statement).ty().shape().len(), self.neutral(statement));
        let origin = self.builder.index(0);
        let mut variable = |initial: Value<'c>| {
            let ty = memref_type(&[], initial.ty());
            let variable = self
                .builder
                .append(|context, at| memref::alloca(context, ty, &[], &[], None, at))
                .result_at(0);
            self.write(initial, &[variable]);
            variable
        };
        let pending =
            Pending { value: variable(neutral), indices: (0..rank).map(|_| variable(origin)).collect() };
        self.scope.pending.insert(statement, pending);
    }

    fn accumulator(&self, statement: StatementId) -> Value<'c> {
        let write = self.program.scop[statement].accesses.iter().find(|access| access.is_write());
        self.scope.memrefs[&write.expect("a statement writes").array]
    }

    /// Hands in what is pending, unless it is for this address too.
    fn turn_to(&mut self, statement: StatementId, pending: &Pending<'c>, address: &[Value<'c>]) {
        if pending.indices.is_empty() {
            return;
        }
        let pairs = izip!(&pending.indices, &address[1..]);
        let same = pairs.clone().map(|(&kept, &index)| {
            let kept = self.read(&[kept]);
            self.builder.compare(Predicate::Eq, kept, index)
        });
        let same = same.collect_vec();
        let same = self.builder.all(same);
        let has_moved = self.builder.narrow(None, same, false);
        self.only_if(Some(has_moved), |writer| {
            writer.hand_in(statement);
            pairs.clone().for_each(|(&kept, &index)| writer.write(index, &[kept]));
        });
    }

    /// Adds what is pending to its cell.
    pub(super) fn hand_in(&mut self, statement: StatementId) {
        let pending = self.scope.pending[&statement].clone();
        let (value, neutral) = (self.read(&[pending.value]), self.neutral(statement));
        let mut address = vec![self.accumulator(statement)];
        address.extend(pending.indices.iter().map(|&kept| self.read(&[kept])));
        self.add_unless_neutral(statement, value, &address);
        self.write(neutral, &[pending.value]);
    }

    /// With no terms there may be no cell either, so nothing is touched.
    pub(super) fn add_unless_neutral(
        &mut self,
        statement: StatementId,
        value: Value<'c>,
        address: &[Value<'c>],
    ) {
        let ((combination, ty), neutral) = (self.reduction(statement), self.neutral(statement));
        let bits = integer_type(ty.borrow_context(), ty.bits().expect("it is a number"));
        let [own, none] = [value, neutral].map(|it| self.builder.cast(arith::bitcast, it, bits));
        let is_empty = self.builder.compare(Predicate::Eq, own, none);
        let has_terms = self.builder.narrow(None, is_empty, false);
        self.only_if(Some(has_terms), |writer| _ = writer.update_atomically(combination, value, address));
    }

    /// Gives what the cell held before.
    pub(super) fn update_atomically(
        &mut self,
        combination: Combination,
        term: Value<'c>,
        address: &[Value<'c>],
    ) -> Value<'c> {
        let kind = integer_attribute(integer_type(self.builder.context, 64), spellings(combination).2);
        let update = |context, at| {
            ods::memref::atomic_rmw(context, term.ty(), term, address[0], &address[1..], kind, at)
        };
        self.builder.append(update).result_at(0)
    }
}
