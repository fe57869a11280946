//! Goes through tables of pointers: for the width of their rows, and to tell the kernel where each row starts.

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use itertools::Itertools;
use kiln_math::{Expr, Formula, Operator};
use kiln_protocol::rows::{ARE_APART, IS_ROW, IS_WRITTEN, RELEASE, SPAN_WORDS, TAKE};
use kiln_scop::Assumption;

use super::control::{Extremes, Variable};
use super::numbers::Numbers;
use super::overlap::Span;
use super::{Basic, Integer, Pointer, probes};
use crate::ir::*;
use crate::raise::memory::{Array, Table};

/// A block of the heap. It has the offsets of each table's rows, in elements from its own start, and then the spans.
pub struct Rows {
    block: Integer,
    /// For each table, the address of its offsets.
    pub offsets: Vec<Pointer>,
}

impl Numbers<'_> {
    /// Reads the pointer to a row.
    pub fn row(&mut self, table: usize, subscripts: &[Expr]) -> Built<Pointer> {
        let (builder, mut row) = (self.builder, None);
        let ty = builder.context().ptr_type(AddressSpace::default());
        for (level, subscript) in self.parameters.rows.levels(table).into_iter().zip(subscripts) {
            let start = match row {
                Some(outer) => builder.advance(outer, self.formula(&(&level.start).into())?)?,
                None => self.value(&level.start, ty.into())?.into_pointer_value(),
            };
            let entry =
                builder.advance(start, self.formula(&Formula::Affine(subscript.clone() * level.stride))?)?;
            row = Some(builder.build_load(ty, entry, "")?.into_pointer_value());
        }
        Ok(row.expect("a row has a table"))
    }

    /// The address of the row whose subscripts are the iterators.
    fn row_at_hand(&mut self, table: usize) -> Built<Integer> {
        let subscripts = (0..self.parameters.rows.levels(table).len()).map(Expr::iterator).collect_vec();
        let row = self.row(table, &subscripts)?;
        self.builder.build_ptr_to_int(row, self.builder.context().i64_type(), "")
    }

    pub(super) fn width(&mut self, rows: [usize; 2]) -> Built<Integer> {
        let (entries, widths) = (
            &self.memory.measured[&rows[0]],
            Extremes::new(self.builder, self.builder.context().i64_type())?,
        );
        let [start, end] = rows.map(|it| self.parameters.rows.all[it].table);
        self.prepare(&entries.is_reached)?;
        entries.rows.iter().try_for_each(|it| self.formula(&it.width()).map(drop))?;
        self.require(Assumption::NoOverflow, &Formula::TRUE)?;
        self.count_through(&entries.rows, &mut |numbers| {
            let is_reached = numbers.formula(&entries.is_reached)?;
            numbers.branch(is_reached, |numbers, is_reached| {
                if !is_reached {
                    return Ok(());
                }
                let width = numbers.builder.build_int_sub(
                    numbers.row_at_hand(end)?,
                    numbers.row_at_hand(start)?,
                    "",
                )?;
                widths.include(numbers, width)
            })
        })?;
        let [least, greatest] = widths.get(self)?;
        let are_equal = self.apply(Operator::Equal, least, greatest)?;
        self.require_value(Assumption::EqualRows, are_equal).map(|()| least)
    }
}

/// The sizes and the strides of the offsets of an array's rows.
pub fn shape(array: &Array, table: &Table) -> [Vec<Formula>; 2] {
    let sizes = array.dimensions[..table.rows.len()].iter().map(|it| it.size.clone()).collect_vec();
    let strides = (1..=sizes.len()).map(|next| product(sizes[next..].iter().cloned())).collect();
    [sizes, strides]
}

fn product(factors: impl Iterator<Item = Formula>) -> Formula {
    factors.fold(Formula::constant(1), |all, it| all * it)
}

/// An address is made from an integer, so that LLVM does not take it to stay within the block.
fn pointer(builder: &Builder, address: Integer) -> Built<Pointer> {
    builder.build_int_to_ptr(address, builder.context().ptr_type(AddressSpace::default()), "")
}

impl Rows {
    /// Falls back unless the rows are apart from one another and from `others`. No later test may, but through `release`.
    pub fn find(numbers: &mut Numbers, others: &[Span]) -> Built<Rows> {
        let (builder, memory) = (numbers.builder, numbers.memory);
        let tables = memory.arrays.iter().filter_map(|it| Some((it, it.table.as_ref()?))).collect_vec();
        let (mut starts, mut spans) = (vec![Formula::constant(0)], Formula::constant(others.len() as i64));
        for (array, table) in &tables {
            starts.push(starts[starts.len() - 1].clone() + product(shape(array, table)[0].iter().cloned()));
            spans =
                spans + product(table.rows.iter().map(|it| Formula::max([it.width(), Formula::constant(0)])));
            for stretch in &table.stretches {
                [&stretch.is_reached, &stretch.bytes.least, &stretch.bytes.greatest]
                    .into_iter()
                    .try_for_each(|it| numbers.prepare(it))?;
            }
        }
        // The sort needs as much room again.
        let words = starts[tables.len()].clone() + spans * Formula::constant(2 * SPAN_WORDS);
        let bytes = numbers.formula(&(words * Formula::constant(8)))?;
        numbers.require(Assumption::NoOverflow, &Formula::TRUE)?;
        let block = probes::call(builder, TAKE, &[bytes], true)?.expect("it gives a word");
        let is_had = builder.build_int_compare(IntPredicate::NE, block, numbers.constant(0), "")?;
        numbers.require_value(Assumption::Memory, is_had)?;

        let mut offsets = Vec::new();
        for start in starts {
            let start = numbers.aside(|it| it.formula(&(start * Formula::constant(8))))?;
            offsets.push(builder.advance(pointer(builder, block)?, start)?);
        }
        let first = offsets.pop().expect("the spans follow the offsets");
        let (rows, next) = (Rows { block, offsets }, Variable::with(builder, first)?);
        others.iter().try_for_each(|it| {
            append(numbers, next, it.ends, numbers.constant(IS_WRITTEN * i64::from(it.is_written)))
        })?;
        let are_aligned = Variable::with(builder, builder.context().bool_type().const_all_ones())?;
        for (&(array, table), &offsets) in tables.iter().zip(&rows.offsets) {
            let mut visit =
                |numbers: &mut Numbers| rows.visit(numbers, (array, table), offsets, next, are_aligned);
            numbers.aside(|it| it.count_through(&table.rows, &mut visit))?;
        }
        let word = |it: Pointer| builder.build_ptr_to_int(it, block.get_type(), "");
        let ends = [word(first)?, word(next.get(builder)?.into_pointer_value())?];
        let answer = probes::call(builder, ARE_APART, &ends, true)?.expect("it gives a word");
        let are_apart = builder.build_int_compare(IntPredicate::NE, answer, numbers.constant(0), "")?;
        let are_apart = builder.build_and(are_apart, are_aligned.integer(builder)?, "")?;
        numbers.branch(are_apart, |_, are_apart| if are_apart { Ok(()) } else { rows.release(builder) })?;
        numbers.require_value(Assumption::PointedRowsApart, are_apart).map(|()| rows)
    }

    /// Notes the offset and the span of the row whose subscripts are the iterators.
    fn visit(
        &self,
        numbers: &mut Numbers,
        (array, table): (&Array, &Table),
        offsets: Pointer,
        next: Variable,
        are_aligned: Variable,
    ) -> Built {
        let (builder, stretches) = (numbers.builder, &table.stretches);
        let bytes = builder.block().function().module().bytes(array.element);
        let [_, strides] = shape(array, table);
        let steps = itertools::izip!(0.., &table.rows, &array.dimensions, &strides).map(
            |(depth, range, own, stride)| {
                (Formula::Affine(Expr::iterator(depth)) + own.least.clone().minus(range.least.clone()))
                    * stride.clone()
            },
        );
        let number = steps.fold(Formula::constant(0), |all, it| all + it);
        let entry = builder.advance(offsets, numbers.formula(&(number * Formula::constant(8)))?)?;
        let is_reached = numbers.formula(&Formula::any(stretches.iter().map(|it| it.is_reached.clone())))?;
        numbers.branch(is_reached, |numbers, is_reached| {
            if !is_reached {
                return builder.build_store(entry, numbers.constant(0)).map(drop);
            }
            let row = numbers.row_at_hand(table.number)?;
            let distance = builder.build_int_sub(row, self.block, "")?;
            builder
                .build_store(entry, numbers.apply(Operator::Divide, distance, numbers.constant(bytes))?)?;
            let rest = builder.build_and(distance, numbers.constant(bytes - 1), "")?;
            let is_aligned = numbers.apply(Operator::Equal, rest, numbers.constant(0))?;
            are_aligned.set(builder, builder.build_and(are_aligned.integer(builder)?, is_aligned, "")?)?;
            if array.is_untouched {
                return Ok(());
            }
            let or_else = |is_reached: &Formula, own: &Formula, other: i64| {
                is_reached.clone().select(own.clone(), Formula::constant(other))
            };
            let least = Formula::min(
                stretches.iter().map(|it| or_else(&it.is_reached, &it.bytes.least, i64::MAX / 4)),
            );
            let greatest = Formula::max(
                stretches.iter().map(|it| or_else(&it.is_reached, &it.bytes.greatest, i64::MIN / 4)),
            );
            let ends = [
                builder.build_int_add(row, numbers.formula(&least)?, "")?,
                builder.build_int_add(row, numbers.formula(&greatest)?, "")?,
            ];
            let is_written =
                Formula::any(stretches.iter().filter(|it| it.is_written).map(|it| it.is_reached.clone()));
            let kind =
                numbers.formula(&or_else(&is_written, &Formula::constant(IS_ROW | IS_WRITTEN), IS_ROW))?;
            append(numbers, next, ends, kind)
        })
    }

    /// What the offsets count from, so many bytes on.
    pub fn start(&self, builder: &Builder, bytes: Integer) -> Built<Basic> {
        pointer(builder, builder.build_int_add(self.block, bytes, "")?).map(Basic::from)
    }

    /// Lets LLVM take the reads of offsets out of the kernel's inner loops.
    pub fn promise_no_alias(&self, kernel: Function, arguments: &[Basic]) {
        for number in arguments.iter().positions(|&it| self.offsets.iter().any(|&own| it == own)) {
            kernel.add_attribute(AttributeLoc::Param(number as u32), kernel.module().attribute("noalias", 0));
        }
    }

    pub fn release(&self, builder: &Builder) -> Built {
        probes::call(builder, RELEASE, &[self.block], false).map(drop)
    }
}

fn append(numbers: &Numbers, next: Variable, [first, last]: [Integer; 2], kind: Integer) -> Built {
    let (builder, mut place) = (numbers.builder, next.get(numbers.builder)?.into_pointer_value());
    for word in [first, last, kind] {
        builder.build_store(place, word)?;
        place = builder.advance(place, numbers.constant(8))?;
    }
    next.set(builder, place)
}
