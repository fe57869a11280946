//! Where the cells of a memref lie, at run time.

use std::iter::repeat;

use itertools::Itertools;
use melior::dialect::arith;

use super::builder::{Builder, Predicate};
use crate::ir::ods;
use crate::ir::prelude::*;

/// The lowest address, and the one after the highest, of the cells whose subscripts are not below `starts`.
pub fn footprint<'c>(builder: &mut Builder<'c>, memref: Value<'c>, starts: &[Value<'c>]) -> [Value<'c>; 2] {
    let layout = Layout::of(builder, memref);
    let zero = builder.index(0);
    let (mut low, mut high) = (layout.offset, builder.offset(layout.offset, 1));
    for (&(size, stride), &start) in layout.dimensions.iter().zip(starts.iter().chain(repeat(&zero))) {
        let last = builder.offset(size, -1);
        let [from, to] = [start, last].map(|it| builder.multiply(it, stride));
        let [down, up] = [arith::minsi, arith::maxsi].map(|make| builder.binary(make, to, from));
        (low, high) = (builder.add(low, down), builder.add(high, up));
    }
    let base = builder.base_address(memref);
    let address = |cell: Value<'c>| {
        let distance = builder.scale(cell, element_bytes(memref));
        builder.add(base, distance)
    };
    [low, high].map(address)
}

/// Whether equal subscripts give the same address. The two have one rank, and cells of one size.
pub fn are_same<'c>(builder: &mut Builder<'c>, memrefs: [Value<'c>; 2]) -> Value<'c> {
    let [left, right] = memrefs.map(|memref| {
        let (layout, base) = (Layout::of(builder, memref), builder.base_address(memref));
        let distance = builder.scale(layout.offset, element_bytes(memref));
        layout.dimensions.iter().map(|it| it.1).chain([builder.add(base, distance)]).collect_vec()
    });
    let tests =
        left.into_iter().zip(right).map(|it| builder.compare(Predicate::Eq, it.0, it.1)).collect_vec();
    builder.all(tests)
}

fn element_bytes(memref: Value) -> i64 {
    memref.ty().element().bytes().expect("lifted elements have a size") as i64
}

pub struct Layout<'c> {
    pub offset: Value<'c>,
    /// Sizes and strides.
    pub dimensions: Vec<(Value<'c>, Value<'c>)>,
}

impl<'c> Layout<'c> {
    pub fn of(builder: &mut Builder<'c>, memref: Value<'c>) -> Layout<'c> {
        let rank = memref.ty().shape().len();
        let results = builder
            .append(|context, at| ods::memref::extract_strided_metadata(context, memref, at))
            .all_results();
        let dimensions = (0..rank).map(|dimension| (results[2 + dimension], results[2 + rank + dimension]));
        Layout { offset: results[1], dimensions: dimensions.collect() }
    }

    pub(super) fn runs_forward(&self, builder: &mut Builder<'c>) -> Vec<Value<'c>> {
        let zero = builder.index(0);
        self.dimensions.iter().map(|it| builder.compare(Predicate::Sge, it.1, zero)).collect()
    }

    /// That each stride steps over all that the strides no longer than it can reach.
    pub(super) fn is_injective(&self, builder: &mut Builder<'c>) -> Vec<Value<'c>> {
        let (zero, one) = (builder.index(0), builder.index(1));
        let magnitude = |&(_, stride): &(Value<'c>, Value<'c>)| {
            let negated = builder.scale(stride, -1);
            builder.binary(arith::maxsi, stride, negated)
        };
        let steps = self.dimensions.iter().map(magnitude).collect_vec();
        let test = |own: usize| {
            let mut reach = zero;
            for other in (0..steps.len()).filter(|&other| other != own) {
                let last = builder.offset(self.dimensions[other].0, -1);
                let span = builder.multiply(last, steps[other]);
                let is_finer = builder.compare(Predicate::Sle, steps[other], steps[own]);
                let counted = builder.select(is_finer, span, zero);
                reach = builder.add(reach, counted);
            }
            let never_steps = builder.compare(Predicate::Sle, self.dimensions[own].0, one);
            let clears = builder.compare(Predicate::Slt, reach, steps[own]);
            builder.any([never_steps, clears])
        };
        (0..steps.len()).map(test).collect()
    }
}
