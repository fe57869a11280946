//! Loads and stores: of one cell, of neighbours as a vector, or lane by lane.

use itertools::Itertools;
use kiln_loops::{Cell, Formula};
use kiln_model::{ArrayId, Condition, Expr};

use super::Writer;
use crate::ir::{Type, Value};

/// The order in which the lanes of a cell lie side by side in memory.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

impl Writer<'_> {
    pub(super) fn load(&mut self, cell: &Cell, mask: &Condition) -> Value {
        let element = self.scope.memrefs[&cell.array].ty().element();
        let Some(direction) = self.direction(cell) else {
            let lanes = (0..cell.lanes.count).map(|lane| {
                let (address, runs) = self.one_lane(cell, mask, lane);
                let Some(runs) = runs else { return self.read(&address) };
                let side = |writer: &mut Self, taken: bool| {
                    vec![if taken { writer.read(&address) } else { writer.builder.zero(element) }]
                };
                self.branch(runs, &[element], side)[0]
            });
            let lanes = lanes.collect_vec();
            return if lanes.len() == 1 { lanes[0] } else { self.builder.assemble(&lanes) };
        };
        let ty = Type::vector(cell.lanes.count, element);
        let (mut operands, mask) = self.all_lanes(cell, mask, direction);
        operands.extend(mask.into_iter().flat_map(|mask| [mask, self.builder.zero(ty)]));
        let name = if mask.is_some() { "vector.maskedload" } else { "vector.load" };
        let loaded = self.builder.create(name, &operands, &[ty], &[], &[]).result(0);
        self.turn(loaded, cell, direction)
    }

    pub(super) fn store(&mut self, value: Value, cell: &Cell, mask: &Condition) {
        let Some(direction) = self.direction(cell) else {
            for lane in 0..cell.lanes.count {
                let (address, runs) = self.one_lane(cell, mask, lane);
                let value = if cell.lanes.count == 1 { value } else { self.builder.lane(value, lane) };
                self.only_if(runs, |writer| writer.write(value, &address));
            }
            return;
        };
        let value = self.turn(value, cell, direction);
        let (name, operands) = match self.all_lanes(cell, mask, direction) {
            (address, Some(mask)) => ("vector.maskedstore", [address, vec![mask, value]].concat()),
            (address, None) => ("vector.store", [vec![value], address].concat()),
        };
        self.builder.create(name, &operands, &[], &[], &[]);
    }

    pub(super) fn read(&mut self, address: &[Value]) -> Value {
        self.builder.create("memref.load", address, &[address[0].ty().element()], &[], &[]).result(0)
    }

    pub(super) fn write(&mut self, value: Value, address: &[Value]) {
        self.builder.create("memref.store", &[&[value], address].concat(), &[], &[], &[]);
    }

    /// The memref, and then the indices into it.
    pub(super) fn address(&mut self, array: ArrayId, subscripts: Vec<Value>) -> Vec<Value> {
        let origin: &[Formula] = self.buffer(array).map_or(&[], |buffer| &buffer.origin);
        let mut address = [vec![self.scope.memrefs[&array]], subscripts].concat();
        for (index, first) in address[1..].iter_mut().zip(origin) {
            let first = self.formula(first);
            *index = self.builder.subtract(*index, first);
        }
        address
    }

    fn direction(&self, cell: &Cell) -> Option<Direction> {
        let ty = self.scope.memrefs[&cell.array].ty();
        // A vector packs its lanes bit against bit, where an array pads each to a size of its own.
        let is_packed =
            ty.element().bits().map(|bits| bits as usize) == ty.element().bytes().map(|it| it * 8);
        let (last, others) = cell.subscripts.split_last()?;
        let is_in_one_row = others.iter().all(|subscript| cell.lanes.stride(subscript) == Some(0));
        let is_contiguous = ty.strides_and_offset()?.0.last() == Some(&Some(1));
        match cell.lanes.stride(last).filter(|_| is_packed && is_in_one_row && is_contiguous)? {
            1 => Some(Direction::Forward),
            -1 => Some(Direction::Backward),
            _ => None,
        }
    }

    fn lane_address(&mut self, cell: &Cell, lane: i64) -> Vec<Value> {
        let subscripts = cell.subscripts.iter().map(|it| self.expr(&cell.lanes.pick(lane, it))).collect();
        self.address(cell.array, subscripts)
    }

    fn one_lane(&mut self, cell: &Cell, mask: &Condition, lane: i64) -> (Vec<Value>, Option<Value>) {
        let mask = mask.map(|expr: &Expr| cell.lanes.pick(lane, expr));
        (self.lane_address(cell, lane), self.mask(&mask, cell.lanes))
    }

    /// The lowest address, and the mask in the order of memory.
    fn all_lanes(
        &mut self,
        cell: &Cell,
        mask: &Condition,
        direction: Direction,
    ) -> (Vec<Value>, Option<Value>) {
        let lowest = if direction == Direction::Forward { 0 } else { cell.lanes.count - 1 };
        let mask = self.mask(mask, cell.lanes).map(|mask| self.turn(mask, cell, direction));
        (self.lane_address(cell, lowest), mask)
    }

    /// From the order of lanes to the order of memory, or back.
    fn turn(&mut self, value: Value, cell: &Cell, direction: Direction) -> Value {
        match direction == Direction::Backward && value.ty().is_vector() {
            true => self.builder.reverse(value),
            false => self.builder.spread(value, cell.lanes.count),
        }
    }
}
