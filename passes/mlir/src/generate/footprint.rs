//! Where the cells of a memref lie, at run time.

use itertools::Itertools;

use super::builder::{Builder, Comparison};
use crate::ir::{Type, Value};

/// The lowest address, and the one after the highest.
pub fn footprint(builder: &mut Builder, memref: Value) -> [Value; 2] {
    let layout = Layout::of(builder, memref);
    let zero = builder.index(0);
    let (mut low, mut high) = (layout.offset, builder.offset(layout.offset, 1));
    for &(size, stride) in &layout.dimensions {
        let last = builder.offset(size, -1);
        let span = builder.multiply(last, stride);
        let [down, up] = ["arith.minsi", "arith.maxsi"].map(|name| builder.binary(name, span, zero));
        (low, high) = (builder.add(low, down), builder.add(high, up));
    }
    let base = builder.pure("memref.extract_aligned_pointer_as_index", &[memref], zero.ty(), &[]);
    let element_bytes = memref.ty().element().bytes().expect("lifted elements have a size") as i64;
    let address = |cell: Value| {
        let distance = builder.scale(cell, element_bytes);
        builder.add(base, distance)
    };
    [low, high].map(address)
}

pub struct Layout {
    pub offset: Value,
    /// Sizes and strides.
    pub dimensions: Vec<(Value, Value)>,
}

impl Layout {
    pub fn of(builder: &mut Builder, memref: Value) -> Layout {
        let (ty, rank) = (memref.ty(), memref.ty().shape().len());
        let mut types = vec![Type::memref_with(&[], ty.element(), None, ty.memory_space())];
        types.resize(2 + 2 * rank, Type::index(ty.context()));
        let results =
            builder.create("memref.extract_strided_metadata", &[memref], &types, &[], &[]).results();
        let dimensions = (0..rank).map(|dimension| (results[2 + dimension], results[2 + rank + dimension]));
        Layout { offset: results[1], dimensions: dimensions.collect() }
    }

    pub(super) fn runs_forward(&self, builder: &mut Builder) -> Vec<Value> {
        let zero = builder.index(0);
        self.dimensions.iter().map(|it| builder.compare(Comparison::GreaterOrEqual, it.1, zero)).collect()
    }

    /// That each stride steps over all that the strides no longer than it can reach.
    pub(super) fn is_injective(&self, builder: &mut Builder) -> Vec<Value> {
        let (zero, one) = (builder.index(0), builder.index(1));
        let magnitude = |&(_, stride): &(Value, Value)| {
            let negated = builder.scale(stride, -1);
            builder.binary("arith.maxsi", stride, negated)
        };
        let steps = self.dimensions.iter().map(magnitude).collect_vec();
        let test = |own: usize| {
            let mut reach = zero;
            for other in (0..steps.len()).filter(|&other| other != own) {
                let last = builder.offset(self.dimensions[other].0, -1);
                let span = builder.multiply(last, steps[other]);
                let is_finer = builder.compare(Comparison::LessOrEqual, steps[other], steps[own]);
                let counted = builder.select(is_finer, span, zero);
                reach = builder.add(reach, counted);
            }
            let never_steps = builder.compare(Comparison::LessOrEqual, self.dimensions[own].0, one);
            let clears = builder.compare(Comparison::Less, reach, steps[own]);
            builder.any([never_steps, clears])
        };
        (0..steps.len()).map(test).collect()
    }
}
