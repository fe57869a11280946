//! Writes a compound statement as the source has it, for one instance or for one in each lane. Where the lanes go
//! different ways, all ways are taken under masks. No code runs unless some lane needs it.

mod control;

use std::collections::{HashMap, HashSet};

use itertools::{Itertools, izip};
use kiln_codegen::Lanes;
use kiln_nest::{
    Action, Affine, AffineOperator, Block, Detail, Element, Hazard, InstructionId, Map, Operation, Operator,
    ValueId,
};
use kiln_scop::{Access, Body, Compound};
use melior::dialect::arith;

use super::Writer;
use super::builder::{Binary, Model, widen};
use super::idle::Mask;
use crate::ir::prelude::*;

struct Run<'a, 'c> {
    compound: &'a Compound,
    accesses: &'a [Access],
    /// The same as the model first had them, with the source's subscripts.
    original: &'a [Access],
    lanes: Lanes,
    varying: HashSet<ValueId>,
    /// The conditions around the place that all lanes share, if LLVM is to be kept from computing ahead of them.
    wary: Option<Mask<'c>>,
    values: HashMap<ValueId, Value<'c>>,
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn compound(
        &mut self,
        body: &Body,
        compound: &Compound,
        inputs: &[Value<'c>],
        accesses: &[Access],
        lanes: Lanes,
        mask: Mask<'c>,
    ) {
        let lifted = self.lifted;
        let number = lifted.bodies.iter().position(|it| std::ptr::eq(it, body)).expect("it is the region's");
        let values: HashMap<ValueId, Value> =
            izip!(compound.inputs.clone(), inputs.iter().copied()).collect();
        let mut varying =
            values.iter().filter(|it| lanes.count > 1 && it.1.ty().is_vector()).map(|it| *it.0).collect();
        kiln_nest::complete_varying(&mut varying, &lifted.nest, compound.instruction, |load| {
            let mut subscripts = accesses[compound.accesses[&load]].subscripts.iter().flatten();
            lanes.count > 1 && subscripts.any(|it| it.uses_iterator(lanes.variable))
        });
        let original = &lifted.scop.statements[number].accesses;
        let wary = compound.operations.iter().any(Operation::is_worth_a_condition).then(Mask::default);
        let mut run = Run { compound, accesses, original, lanes, varying, wary, values };
        let mask = if lanes.count > 1 { mask } else { Mask::default() };
        let is_needed = mask.value(&mut self.builder).map(|it| self.builder.in_any_lane(it));
        self.only_if(is_needed, |writer| {
            writer.step(&mut run, compound.instruction, &mask);
            for &(value, access) in &compound.outputs {
                writer.put(run.values[&value], &accesses[access], &[], lanes, &mask);
            }
        });
    }

    fn operand(&mut self, run: &Run<'_, 'c>, value: ValueId) -> Value<'c> {
        run.values.get(&value).copied().unwrap_or_else(|| self.outside(value))
    }

    fn type_in(&self, run: &Run<'_, 'c>, value: ValueId) -> Type<'c> {
        let ty = self.lifted.ty(&self.lifted.nest[value].ty);
        if run.varying.contains(&value) { widen(ty, run.lanes.count) } else { ty }
    }

    /// Each value with as many lanes as its target has.
    fn fitted(&mut self, run: &Run<'_, 'c>, targets: &[ValueId], values: &[Value<'c>]) -> Vec<Value<'c>> {
        let lanes = |target| if run.varying.contains(target) { run.lanes.count } else { 1 };
        izip!(targets, values).map(|(target, &value)| self.builder.spread(value, lanes(target))).collect()
    }

    /// Gives what the block yields.
    fn steps(&mut self, run: &mut Run<'_, 'c>, block: &Block, mask: &Mask<'c>) -> Vec<Value<'c>> {
        block.instructions.iter().for_each(|&it| self.step(run, it, mask));
        block.yields.iter().map(|&it| self.operand(run, it)).collect()
    }

    fn step(&mut self, run: &mut Run<'_, 'c>, id: InstructionId, mask: &Mask<'c>) {
        let (lifted, outer) = (self.lifted, self.builder.location);
        let action = &lifted.nest[id].action;
        if let Some(at) = &lifted.nest[id].location {
            self.builder.location = Location::new(self.builder.context, &at.file, at.line, at.column);
        }
        let results = action.results();
        // Some lane is busy, so what all lanes share needs no mask.
        let all = Mask::default();
        let own = if results.iter().any(|it| run.varying.contains(it)) { mask } else { &all };
        let values = match action {
            Action::Apply { operation, operands, .. } => {
                let (source, ty) =
                    (lifted.ties.instructions.get(&id).copied(), lifted.ty(&lifted.nest[results[0]].ty));
                let (model, operands) = (
                    Model { operation, source, ty },
                    operands.iter().map(|&it| self.operand(run, it)).collect_vec(),
                );
                let is_delicate = operation.is_worth_a_condition() || operation.hazard == Hazard::Comparison;
                let own = run.wary.as_ref().filter(|_| is_delicate && own.is_whole()).unwrap_or(own);
                match &operation.detail {
                    Detail::Literal(literal) => vec![self.builder.literal(*literal, ty)],
                    _ if operation.is_square_root() && operands.len() == 2 => {
                        vec![self.square_root(model, [operands[0], operands[1]], &[], run.lanes, own)]
                    }
                    _ => self.apply(model, &operands, run.lanes.count, own),
                }
            }
            Action::Index { map, extreme, .. } => {
                vec![self.extreme(run, map, extreme.unwrap_or(Operator::MaxS))]
            }
            Action::Load { element, .. } => {
                let (access, unmodelled) = self.subscripts(run, id, element);
                vec![self.fetch(&run.accesses[access], &unmodelled, run.lanes, own)]
            }
            Action::Store { element, value, .. } => {
                let ((access, unmodelled), value) =
                    (self.subscripts(run, id, element), self.operand(run, *value));
                self.put(value, &run.accesses[access], &unmodelled, run.lanes, mask);
                Vec::new()
            }
            Action::Loop(it) => self.counted_loop(run, it, mask),
            Action::While(it) => self.while_loop(run, it, mask),
            Action::Branch(it) => self.either_way(run, it, mask),
            Action::Allocate { .. } | Action::Obstacle(_) => unreachable!("the model has refused it"),
        };
        let values = self.fitted(run, &results, &values);
        run.values.extend(izip!(results, values));
        self.builder.location = outer;
    }

    /// The access by number, and the values of the subscripts that it does not have.
    fn subscripts(
        &mut self,
        run: &Run<'_, 'c>,
        id: InstructionId,
        element: &Element,
    ) -> (usize, Vec<Value<'c>>) {
        let (access, map) = (run.compound.accesses[&id], &element.subscripts);
        let unmodelled = izip!(&map.results, &run.original[access].subscripts).filter(|it| it.1.is_none());
        (access, unmodelled.map(|it| self.affine(run, it.0, map)).collect())
    }

    /// `extreme` is `MinS` or `MaxS`.
    fn extreme(&mut self, run: &Run<'_, 'c>, map: &Map, extreme: Operator) -> Value<'c> {
        let make = if extreme == Operator::MinS { arith::minsi } else { arith::maxsi };
        let all = map.results.iter().map(|it| self.affine(run, it, map)).collect_vec();
        all[1..].iter().fold(all[0], |best, &it| self.on_indices(run, make, best, it))
    }

    fn affine(&mut self, run: &Run<'_, 'c>, expr: &Affine, map: &Map) -> Value<'c> {
        let (operator, left, right) = match expr {
            Affine::Operand(number) => return self.operand(run, map.operands[*number]),
            Affine::Constant(constant) => return self.builder.index(*constant),
            Affine::Binary(operator, left, right) => {
                (operator, self.affine(run, left, map), self.affine(run, right, map))
            }
        };
        let mut apply = |make, left, right| self.on_indices(run, make, left, right);
        match operator {
            AffineOperator::Add => apply(arith::addi, left, right),
            AffineOperator::Mul => apply(arith::muli, left, right),
            AffineOperator::FloorDiv => apply(arith::floordivsi, left, right),
            AffineOperator::CeilDiv => apply(arith::ceildivsi, left, right),
            AffineOperator::Mod => {
                let quotient = apply(arith::floordivsi, left, right);
                let multiple = apply(arith::muli, quotient, right);
                apply(arith::subi, left, multiple)
            }
        }
    }

    fn on_indices(
        &mut self,
        run: &Run<'_, 'c>,
        make: Binary<'c>,
        left: Value<'c>,
        right: Value<'c>,
    ) -> Value<'c> {
        let operands = self.align(vec![left, right], run.lanes);
        self.builder.binary(make, operands[0], operands[1])
    }
}
