//! The tests for overlaps that the kernel cannot make, and the inspectors that they wait for.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_math::{Formula, Operator};
use kiln_nest::Footprint;
use kiln_scop::{ArrayId, Assumption};

use super::numbers::Numbers;
use super::{Integer, calls, inspector};
use crate::ir::*;
use crate::raise::Raised;
use crate::raise::memory::Array;
use crate::raise::ranges::Range;

/// A stretch of memory that is not a row.
pub struct Span {
    /// Of the array that it is, or whose pointers it holds.
    id: ArrayId,
    base: Value,
    family: Option<usize>,
    /// The addresses of its first byte and of its last.
    pub ends: [Integer; 2],
    pub is_written: bool,
    /// Whether the kernel leaves its tests to the guard.
    is_left_out: bool,
}

impl Span {
    fn may_clash_with(&self, other: &Span) -> bool {
        let are_objects = self.base != other.base
            && [self, other].iter().all(|it| it.base.global_type().or(it.base.variable_type()).is_some());
        (self.is_written || other.is_written)
            && (self.is_left_out || other.is_left_out)
            && (self.family.is_none() || self.family != other.family)
            && !are_objects
    }
}

impl Raised {
    /// Gives the spans that rows have to be apart from. `ids` are those of the arrays.
    pub(super) fn inspect(&self, numbers: &mut Numbers, ids: &[ArrayId]) -> Built<Vec<Span>> {
        let arrays = &self.memory.arrays;
        let is_left_out = |number: usize| {
            arrays[number].footprint != Footprint::Known || self.inspection.read.contains(&number)
        };
        let has_tests = (0..arrays.len())
            .any(|it| arrays[it].table.is_some() || is_left_out(it) && !arrays[it].is_untouched);
        let stretches = (0..arrays.len())
            .filter(|_| has_tests)
            .filter_map(|it| Some((it, self.stretch(&arrays[it])?)))
            .collect_vec();
        let bases = stretches.iter().map(|it| arrays[it.0].base).unique().collect_vec();
        let pointers: Vec<_> = bases.iter().map(|&it| numbers.invariant(it)).try_collect()?;
        let addresses: HashMap<Value, Integer> =
            bases.into_iter().zip(calls::addresses(numbers.builder, &pointers)?).collect();

        let mut spans: Vec<Span> = Vec::new();
        for is_early in [true, false] {
            if !is_early {
                numbers.require(Assumption::NoOverflow, &Formula::TRUE)?;
                self.inspection
                    .inspectors
                    .iter()
                    .try_for_each(|it| inspector::inspect(it, &self.dataflow, numbers))?;
            }
            for (number, bytes) in stretches.iter().filter(|it| arrays[it.0].inspected.is_empty() == is_early)
            {
                let Array { base, family, is_written, ref table, .. } = arrays[*number];
                let mut end = |it: &Formula| {
                    numbers.formula(it).and_then(|it| numbers.builder.build_int_add(addresses[&base], it, ""))
                };
                let (ends, is_written) =
                    ([end(&bytes.least)?, end(&bytes.greatest)?], is_written && table.is_none());
                let span = Span {
                    id: ids[*number],
                    base,
                    family,
                    ends,
                    is_written,
                    is_left_out: is_left_out(*number) || table.is_some(),
                };
                for other in spans.iter().filter(|it| it.may_clash_with(&span)) {
                    let before = numbers.apply(Operator::Less, span.ends[1], other.ends[0])?;
                    let behind = numbers.apply(Operator::Less, other.ends[1], span.ends[0])?;
                    numbers.require_value(
                        Assumption::Apart(other.id, span.id),
                        numbers.builder.build_or(before, behind, "")?,
                    )?;
                }
                spans.push(span);
            }
        }
        Ok(spans)
    }

    /// The bytes of an array, or of its table. `None` if no store can reach them.
    fn stretch(&self, array: &Array) -> Option<Range> {
        let Some(table) = &array.table else {
            return (!array.is_untouched).then(|| array.stretch(&self.exit.function().module()));
        };
        let (own, rows) = (&self.parameters.rows.tables[table.number], &table.rows[0]);
        let start = Formula::from(&self.parameters.base(&own.start).filter(|_| table.may_change)?.1);
        let [least, last] = [&rows.least, &rows.greatest]
            .map(|it| start.clone() + it.clone() * Formula::constant(own.stride));
        Some(Range { least, greatest: last.plus(7) })
    }
}
