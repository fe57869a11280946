//! Fortran's descriptors, whose strides are in bytes. New loops are for the usual ones: neighbouring cells in the first
//! dimension, and whole cells in the others.

use std::iter::successors;

use itertools::Itertools;
use kiln_math::{Expr, Formula, Polynomial};

use super::{Evaluator, Form, Needs, Parameter, Parameters};
use crate::ir::*;

/// From the start of a descriptor to the size of a cell, to its first lower bound and stride, and from there to the next ones.
const CELL_BYTES: i64 = 8;
const FIRST_LOWER_BOUND: i64 = 24;
const FIRST_STRIDE: i64 = 40;
const DIMENSION_BYTES: i64 = 24;

/// One that the region's accesses go through.
#[derive(Clone, Copy, PartialEq)]
pub struct Descriptor {
    root: Value,
    offset: i64,
    cell_bytes: i64,
}

#[derive(Clone, Copy)]
pub struct Stride {
    pub cell_bytes: i64,
    pub is_first: bool,
}

/// Whether this many bytes lead from a field of the first dimension to the same of some dimension.
fn is_dimension(distance: i64) -> bool {
    (0..MOST_RANK as i64 * DIMENSION_BYTES).contains(&distance) && distance % DIMENSION_BYTES == 0
}

impl Parameters {
    pub fn find_descriptors(&mut self, blocks: &[Block], module: &Module) {
        for access in blocks.iter().flat_map(|it| it.body()) {
            let (pointer, moved) = match access.opcode() {
                Some(Opcode::Load) => (access.operand(0), access),
                Some(Opcode::Store) => (access.operand(1), access.operand(0)),
                _ => continue,
            };
            let steps =
                successors(Some(pointer), |it| it.indexed_type().map(|_| it.operand(0))).collect_vec();
            let base = Some(steps[steps.len() - 1])
                .filter(|it| it.opcode() == Some(Opcode::Load) && steps.len() > 1);
            let Some((root, offset)) = base.and_then(|it| self.place_read_by(it, module)) else { continue };
            // The bytes come first, and then the steps into a cell of a derived type.
            let cell =
                steps.iter().rev().filter_map(|it| it.indexed_type()).find(|it| it.integer_bits() != Some(8));
            let own = Descriptor { root, offset, cell_bytes: module.bytes(cell.unwrap_or(moved.ty())) };
            if own.cell_bytes > 0 && !self.descriptors.contains(&own) {
                self.descriptors.push(own);
            }
        }
    }

    fn place_read_by(&mut self, load: Value, module: &Module) -> Option<(Value, i64)> {
        let (root, offset) = module.address_of(load.operand(0));
        Some((self.invariant(root)?, offset))
    }

    /// The descriptor that a load reads a word of, and how far into it.
    fn field_read_by(&mut self, load: Value, module: &Module) -> Option<(Descriptor, i64)> {
        let is_word = load.opcode() == Some(Opcode::Load) && load.ty().integer_bits() == Some(64);
        let (root, offset) =
            (is_word && !self.descriptors.is_empty()).then(|| self.place_read_by(load, module))??;
        let before = self.descriptors.iter().filter(|it| it.root == root && it.offset <= offset);
        before.max_by_key(|it| (it.offset, it.cell_bytes)).map(|&it| (it, offset - it.offset))
    }

    /// The parameters that are lower bounds in a descriptor.
    pub fn lower_bounds(&mut self, module: &Module) -> Vec<Value> {
        let values =
            self.all.iter().filter_map(|it| if let Parameter::Value(it) = it { Some(*it) } else { None });
        let mut values = values.collect_vec();
        values.retain(|&it| {
            self.field_read_by(it, module).is_some_and(|it| is_dimension(it.1 - FIRST_LOWER_BOUND))
        });
        values
    }

    fn stride_read_by(&mut self, load: Value, module: &Module) -> Option<Stride> {
        let (Descriptor { cell_bytes, .. }, field) = self.field_read_by(load, module)?;
        // The size of a cell is what the first stride is taken to be.
        let distance = if field == CELL_BYTES { 0 } else { field - FIRST_STRIDE };
        is_dimension(distance).then_some(Stride { cell_bytes, is_first: distance == 0 })
    }
}

impl Evaluator {
    /// `None` unless the invariant is a stride. The guard tests what is assumed, so a wrong guess costs only speed.
    pub(super) fn stride(&mut self, invariant: Value) -> Option<Form> {
        let stride = self.parameters.stride_read_by(invariant, &self.module)?;
        let number = self.parameters.number(Parameter::Value(invariant));
        self.parameters.strides.insert(number, stride);
        let cells = match stride.is_first {
            true => Expr::constant(1),
            false => self
                .parameters
                .computed(Formula::Affine(Expr::parameter(number).floor_div(stride.cell_bytes))),
        };
        let (assumed, own) = (Polynomial::from(&cells) * stride.cell_bytes, Polynomial::parameter(number));
        let needs = [assumed.clone() - own.clone(), own - assumed.clone()];
        Some(Form::exact(assumed).needing(needs.into_iter().take(if stride.is_first { 2 } else { 1 })))
    }

    /// flang has two versions of an inner loop, under a test of strides. Gives its outcome, and what that needs.
    pub fn test_of_strides(&mut self, condition: Value) -> Option<(bool, Needs)> {
        let (mut pending, mut outcome, mut needs) = (vec![condition], true, Vec::new());
        while let Some(own) = pending.pop().filter(|_| !self.parameters.descriptors.is_empty()) {
            if own.opcode() == Some(Opcode::And) && pending.len() + needs.len() < crate::raise::limits::CHAIN
            {
                pending.extend(own.operands());
                continue;
            }
            (own.predicate() == Some(IntPredicate::EQ)).then_some(())?;
            let (stride, wanted) = (self.signed(own.operand(0)).ok()?, self.signed(own.operand(1)).ok()?);
            outcome &= stride.polynomial.as_constant()? == wanted.polynomial.as_constant()?;
            needs.extend(stride.needs.into_iter().chain(wanted.needs));
        }
        (!needs.is_empty()).then_some((outcome, needs))
    }
}
