//! The bins in which one task counts its part of a histogram.

use kiln_codegen::{Finish, Histogram};

use super::Writer;
use crate::ir::prelude::*;

impl<'c> Writer<'_, 'c> {
    /// Writes `work` with the bins in the place of their targets.
    pub(super) fn count_apart(&mut self, histograms: &[Histogram], work: &dyn Fn(&mut Self)) {
        let Some((histogram, others)) = histograms.split_first() else { return work(self) };
        let (bins, target) = (self.scope.memrefs[&histogram.bins], self.scope.memrefs[&histogram.target]);
        self.each_bin(histogram, &[], &|writer, place| {
            let neutral = writer.neutral(histogram.statement);
            writer.write(neutral, &[&[bins], place].concat());
        });
        self.scope.memrefs.insert(histogram.target, bins);
        self.count_apart(others, work);
        self.scope.memrefs.insert(histogram.target, target);
        self.each_bin(histogram, &[], &|writer, place| {
            let count = writer.read(&[&[bins], place].concat());
            writer.add_unless_neutral(histogram.statement, count, &[&[target], place].concat());
        });
    }

    fn each_bin(
        &mut self,
        histogram: &Histogram,
        outer: &[Value<'c>],
        visit: &dyn Fn(&mut Self, &[Value<'c>]),
    ) {
        let extents = &self.buffer(histogram.bins).expect("bins are a buffer").extents;
        let Some(extent) = extents.get(outer.len()) else { return visit(self, outer) };
        let bounds = [self.builder.index(0), self.formula(extent), self.builder.index(1)];
        self.counted(bounds, &[], Finish::Anything, |writer, index, _| {
            writer.each_bin(histogram, &[outer, &[index]].concat(), visit);
            Vec::new()
        });
    }
}
