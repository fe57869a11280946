//! Loads and stores: of one cell, of neighbours as a vector, or lane by lane.

use kiln_codegen::{Cell, Finish, Lanes, Variable};
use kiln_math::{Expr, Formula};
use kiln_scop::{Access, ArrayId};
use melior::dialect::{arith, memref};
use melior::ir::attribute::{BoolAttribute, IntegerAttribute};

use super::Writer;
use super::builder::widen;
use crate::ir::ods::{self, vector};
use crate::ir::prelude::*;

/// No schedule has so many dimensions.
const FIRST_FROM_DATA: usize = 1 << 16;

/// The order in which the lanes of a cell lie side by side in memory.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
    /// Forward, with this many cells from one to the next. A masked access to all that span takes just the lanes.
    Spaced(i64),
}

impl<'c> Writer<'_, 'c> {
    /// A mask is a vector, or one truth value for all lanes. A cell that all lanes share is read if any needs it.
    pub(super) fn load(&mut self, cell: &Cell, mask: Option<Value<'c>>) -> Value<'c> {
        let element = self.scope.memrefs[&cell.array].ty().element();
        let Some(direction) = self.direction(cell) else {
            let nothing = self.filler(widen(element, cell.lanes.count));
            if let Some(mask) = mask.filter(|it| it.ty().is_vector() && self.is_gathered(cell)) {
                return self.gather(cell, mask, nothing);
            }
            return self
                .each_lane(cell, mask, Some(nothing), |writer, address, lane, gathered| {
                    let value = writer.read(address);
                    gathered.map(|gathered| writer.builder.insert(value, gathered, lane))
                })
                .expect("a value is carried through");
        };
        let spacing = if let Direction::Spaced(spacing) = direction { spacing } else { 1 };
        let ty = vector_type(cell.lanes.count * spacing, element);
        let (address, mask) = self.all_lanes(cell, mask, direction);
        let (base, indices) = (address[0], &address[1..]);
        let load = match mask.map(|mask| (mask, self.filler(ty))) {
            Some((mask, idle)) => self
                .builder
                .append(|context, at| vector::maskedload(context, ty, base, indices, mask, idle, at)),
            None => self.builder.append(|context, at| vector::load(context, ty, base, indices, at)),
        };
        let loaded = load.result_at(0);
        match direction {
            Direction::Spaced(spacing) => {
                self.builder.shuffle([loaded; 2], (0..cell.lanes.count).map(|lane| lane * spacing))
            }
            _ => self.turn(loaded, cell, direction),
        }
    }

    /// Idle lanes read the cell of a busy one, which spares each lane a branch.
    fn gather(&mut self, cell: &Cell, mask: Value<'c>, nothing: Value<'c>) -> Value<'c> {
        let is_needed = self.builder.in_any_lane(mask);
        self.branch(is_needed, &[nothing.ty()], |writer, is_needed| {
            if !is_needed {
                return vec![nothing];
            }
            let busy = writer.builder.first_lane(mask);
            let subscripts = cell.subscripts.iter().map(|subscript| {
                let gathered =
                    writer.scope.gathered.iter().find(|it| *subscript == Expr::iterator(it.0)).map(|it| it.1);
                let own = gathered.unwrap_or_else(|| writer.in_lanes(subscript, cell.lanes));
                if !own.ty().is_vector() {
                    return own;
                }
                let stand_in = writer.builder.lane(own, busy);
                let stand_in = writer.builder.broadcast(stand_in, own.ty());
                writer.builder.select(mask, own, stand_in)
            });
            let subscripts: Vec<Value> = subscripts.collect();
            let read = (0..cell.lanes.count).fold(nothing, |so_far, lane| {
                let lane = writer.builder.index(lane);
                let own = subscripts.iter().map(|&it| writer.builder.lane(it, lane)).collect();
                let address = writer.address(cell.array, own);
                let value = writer.read(&address);
                writer.builder.insert(value, so_far, lane)
            });
            vec![writer.builder.select(mask, read, nothing)]
        })[0]
    }

    pub(super) fn store(&mut self, value: Value<'c>, cell: &Cell, mask: Option<Value<'c>>) {
        let Some(direction) = self.direction(cell) else {
            self.each_lane(cell, mask, None, |writer, address, lane, _| {
                let value = writer.builder.lane(value, lane);
                writer.write(value, address);
                None
            });
            return;
        };
        let value = self.turn(value, cell, direction);
        let (address, mask) = self.all_lanes(cell, mask, direction);
        let (base, indices) = (address[0], &address[1..]);
        match mask {
            Some(mask) => self
                .builder
                .append(|context, at| vector::maskedstore(context, base, indices, mask, value, at)),
            None => {
                let value = self.kept_whole(value);
                self.builder.append(|context, at| vector::store(context, value, base, indices, at))
            }
        };
    }

    /// Where one side of a selection is the cell's old value, LLVM would store the other under a mask. That takes
    /// AMD's cores a dozen cycles, unless they have AVX-512.
    fn kept_whole(&mut self, value: Value<'c>) -> Value<'c> {
        let is = |it: Value<'c>, name| it.defining_operation().filter(|it| it.name_str() == name);
        let selection = is(value, "arith.select")
            .filter(|it| it.operands().any(|side| is(side, "vector.load").is_some()));
        if selection.is_some() && !self.machine.has_cheap_masks { self.builder.fence(value) } else { value }
    }

    pub(super) fn prefetch(&mut self, cell: &Cell) {
        let address = self.lane_address(cell, 0);
        self.builder.append(|context, at| {
            let [is_write, is_data] = [false, true].map(|it| BoolAttribute::new(context, it).into());
            let locality = IntegerAttribute::new(integer_type(context, 32), 3);
            ods::memref::prefetch(context, address[0], &address[1..], is_write, locality, is_data, at)
        });
    }

    pub(super) fn read(&mut self, address: &[Value<'c>]) -> Value<'c> {
        self.builder.append(|_, at| memref::load(address[0], &address[1..], at)).result_at(0)
    }

    pub(super) fn write(&mut self, value: Value<'c>, address: &[Value<'c>]) {
        self.builder.append(|_, at| memref::store(value, address[0], &address[1..], at));
    }

    /// The memref, and then the indices into it.
    pub(super) fn address(&mut self, array: ArrayId, subscripts: Vec<Value<'c>>) -> Vec<Value<'c>> {
        let origin: &[Formula] = self.buffer(array).map_or(&[], |buffer| &buffer.origin);
        let mut address = [vec![self.scope.memrefs[&array]], subscripts].concat();
        for (index, first) in address[1..].iter_mut().zip(origin) {
            let first = self.formula(first);
            *index = self.builder.subtract(*index, first);
        }
        if let Some(offsets) = self.offsets_of_rows(array) {
            // The first stride is 1. Idle lanes and prefetches may name a row that there is no entry for.
            let (zero, mut entry) = (self.builder.index(0), vec![offsets]);
            for (dimension, row) in (0..).zip(&mut address[1..=offsets.ty().shape().len()]) {
                let dimension = self.builder.index(dimension);
                let size = self.builder.binary(memref::dim, offsets, dimension);
                let last = self.builder.offset(size, -1);
                entry.push(self.builder.binary(arith::minui, std::mem::replace(row, zero), last));
            }
            address[1] = self.builder.pure(|_, at| memref::load(entry[0], &entry[1..], at));
        }
        address
    }

    /// The cell of an access whose other subscripts have these values. Each becomes a dimension of its own.
    pub(super) fn cell_with(&mut self, access: &Access, unmodelled: &[Value<'c>], lanes: Lanes) -> Cell {
        self.scope.gathered.clear();
        let mut values = (FIRST_FROM_DATA..).zip(unmodelled);
        let subscripts = access.subscripts.iter().map(|known| {
            known.clone().unwrap_or_else(|| {
                let (dimension, &value) =
                    values.next().expect("each subscript that is not modelled has a value");
                self.scope.variables.insert(Variable::Dimension(dimension), value);
                self.scope.gathered.extend(value.ty().is_vector().then_some((dimension, value)));
                Expr::iterator(dimension)
            })
        });
        let subscripts: Vec<Expr> = subscripts.collect();
        let varies =
            !self.scope.gathered.is_empty() || subscripts.iter().any(|it| it.uses_iterator(lanes.variable));
        Cell {
            array: access.array,
            subscripts,
            lanes: Lanes { count: if varies { lanes.count } else { 1 }, ..lanes },
        }
    }

    fn is_gathered(&self, cell: &Cell) -> bool {
        self.scope.gathered.iter().any(|it| cell.subscripts.contains(&Expr::iterator(it.0)))
    }

    /// Gives the subscripts that differ from lane to lane their values in one.
    fn turn_to_lane(&mut self, cell: &Cell, lane: Value<'c>) {
        for (dimension, values) in
            if self.is_gathered(cell) { self.scope.gathered.clone() } else { Vec::new() }
        {
            let own = self.builder.lane(values, lane);
            self.scope.variables.insert(Variable::Dimension(dimension), own);
        }
    }

    fn direction(&self, cell: &Cell) -> Option<Direction> {
        let ty = self.scope.memrefs[&cell.array].ty();
        // A vector packs its lanes bit against bit, where an array pads each to a size of its own.
        let is_packed =
            ty.element().bits().map(|bits| bits as usize) == ty.element().bytes().map(|it| it * 8);
        let strides = ty.strides_and_offset().filter(|_| !self.is_gathered(cell))?.0;
        let step = |(subscript, stride): (&Expr, &Option<i64>)| match cell.lanes.stride(subscript)? {
            0 => Some(0),
            rows => rows.checked_mul((*stride)?),
        };
        let step: i64 = cell.subscripts.iter().zip(&strides).map(step).sum::<Option<_>>()?;
        match Some(step).filter(|_| is_packed && strides.last() == Some(&Some(1)))? {
            1 => Some(Direction::Forward),
            -1 => Some(Direction::Backward),
            2.. if step <= self.machine.widest_spacing() => Some(Direction::Spaced(step)),
            _ => None,
        }
    }

    fn lane_address(&mut self, cell: &Cell, lane: i64) -> Vec<Value<'c>> {
        let subscripts = cell.subscripts.iter().map(|it| self.expr(&cell.lanes.pick(lane, it))).collect();
        self.address(cell.array, subscripts)
    }

    /// Hands `visit` the address and the number of each lane in the mask, and a value that it may carry along.
    /// Masked lanes get a loop, since a branch for each would make edges most of the code.
    pub(super) fn each_lane(
        &mut self,
        cell: &Cell,
        mask: Option<Value<'c>>,
        carried: Option<Value<'c>>,
        mut visit: impl FnMut(&mut Self, &[Value<'c>], Value<'c>, Option<Value<'c>>) -> Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let Some(mask) = mask else {
            return (0..cell.lanes.count).fold(carried, |carried, lane| {
                let number = self.builder.index(lane);
                self.turn_to_lane(cell, number);
                let address = self.lane_address(cell, lane);
                visit(self, &address, number, carried)
            });
        };
        let mut where_it_runs =
            |writer: &mut Self, runs: Value<'c>, lane: Value<'c>, carried: Option<Value<'c>>| {
                let types = types_of(carried.as_slice());
                writer.branch(runs, &types, |writer, taken| {
                    if !taken {
                        return Vec::from_iter(carried);
                    }
                    writer.turn_to_lane(cell, lane);
                    let subscripts = cell.subscripts.iter().map(|subscript| writer.expr(subscript)).collect();
                    let address = writer.address(cell.array, subscripts);
                    Vec::from_iter(visit(writer, &address, lane, carried))
                })
            };
        let bounds = [0, cell.lanes.count, 1].map(|bound| self.builder.index(bound));
        if cell.lanes.count == 1 {
            let runs = self.builder.in_any_lane(mask);
            return where_it_runs(self, runs, bounds[0], carried).pop();
        }
        let mut finals = self.counted(bounds, carried.as_slice(), Finish::Edge, |writer, lane, carried| {
            writer.scope.variables.insert(Variable::Dimension(cell.lanes.variable), lane);
            let runs = writer.builder.lane(mask, lane);
            where_it_runs(writer, runs, lane, carried.first().copied())
        });
        finals.pop()
    }

    /// The lowest address, and the mask in the order of memory.
    fn all_lanes(
        &mut self,
        cell: &Cell,
        mask: Option<Value<'c>>,
        direction: Direction,
    ) -> (Vec<Value<'c>>, Option<Value<'c>>) {
        let lowest = if direction == Direction::Backward { cell.lanes.count - 1 } else { 0 };
        let mask =
            mask.or_else(|| matches!(direction, Direction::Spaced(_)).then(|| self.builder.truth(true)));
        let mask = mask.map(|mask| self.turn(mask, cell, direction));
        (self.lane_address(cell, lowest), mask)
    }

    /// From the order of lanes to the order of memory, with zeros in any gaps.
    fn turn(&mut self, value: Value<'c>, cell: &Cell, direction: Direction) -> Value<'c> {
        let (count, value) = (cell.lanes.count, self.builder.spread(value, cell.lanes.count));
        match direction {
            Direction::Forward => value,
            Direction::Backward => self.builder.shuffle([value; 2], (0..count).rev()),
            Direction::Spaced(spacing) => {
                let gaps = self.builder.zero(value.ty());
                let order =
                    (0..count * spacing).map(|at| if at % spacing == 0 { at / spacing } else { count });
                self.builder.shuffle([value, gaps], order)
            }
        }
    }
}
