//! Shapes the loops that one thread runs: down to perfect nests, and each of those into a kernel.

use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_scop::Result;

use super::kernel::{IN_BLOCKS, Kernel, vectors};
use super::nest::Nest;
use super::shaper::Shaper;
use super::sizes::{Reuse, Sizes};
use crate::affine::pivot;

impl Shaper<'_> {
    pub(super) fn shape_for_one_thread(&mut self, at: &[usize]) -> Result<()> {
        if self.is_settled(at) {
            return self.each_child(at, Shaper::shape_for_one_thread);
        }
        let nest = self.nest(at)?;
        if self.keep_together(&nest)? {
            return Ok(());
        }
        let clusters = self.tied_groups(&nest)?.map_or_else(|| self.clusters(&nest), Ok)?;
        if self.confine_temporaries(&nest, &clusters, Shaper::shape_for_one_thread)? {
            return Ok(());
        }
        if clusters.len() > 1 {
            self.distribute(&nest, &clusters)?;
            return self.each_sibling(at, clusters.len(), Shaper::shape_for_one_thread);
        }
        if self.split_at_diagonal(&nest)? {
            return self.shape_for_one_thread(at);
        }
        if !nest.is_perfect() || nest.is_staggered() {
            return self.descend(&nest);
        }
        let nests = self.split_at_pivot(&nest, nest.loops() - 1, false)?;
        if nests > 1 {
            return self.each_sibling(at, nests, Shaper::shape_for_one_thread);
        }
        self.tile_product(&nest, &self.plan(&nest, 0)?)
    }

    /// Leaves the carrier outermost and as it is: inside it, the cycle may fall apart.
    fn descend(&mut self, nest: &Nest) -> Result<()> {
        let index = nest.carrier();
        let order = (0..=index).sorted_by_key(|&other| other != index).collect_vec();
        self.permute(&nest.position(0), &order, "the loop that carries the cycle goes outside")?;
        self.each_child(&nest.position(0), Shaper::shape_for_one_thread)
    }

    /// A product that has just got its own loops can have tiles in those that it did not share.
    fn tile_product(&mut self, nest: &Nest, kernel: &Kernel) -> Result<()> {
        let profile = self.profile(&nest.pieces[0], nest.outer)?;
        let sizes = Sizes::new(&self.machine, &profile, kernel, nest.band());
        let is_new = |&index: &usize| profile.loops[index].tile.is_none() && sizes.is_tiled(index);
        let tiled = (0..nest.band()).filter(is_new).collect_vec();
        if Reuse::of(&profile, kernel) != Reuse::Product
            || kernel.jam.is_none()
            || kernel.unrolls()
            || tiled.is_empty()
        {
            return self.apply(nest, kernel);
        }
        let (at, order) =
            self.insert_tiles(nest, &tiled, &sizes.sizes, "operands are reused from the caches")?;
        let order =
            order.into_iter().take(tiled.len()).chain(kernel.order.iter().map(|&index| point(&tiled, index)));
        self.permute(&nest.position(0), &order.collect_vec(), &inner_reason(nest, kernel))?;
        self.block(nest, kernel, &at)
    }

    pub(super) fn apply(&mut self, nest: &Nest, kernel: &Kernel) -> Result<()> {
        // LLVM vectorizes such a loop well enough, and the script stays short.
        let is_simple = kernel.order.is_sorted()
            && kernel.jam.is_none()
            && kernel.vector.is_some_and(|it| it.index == kernel.inner());
        if is_simple && self.is_minor(nest) {
            return Ok(());
        }
        self.permute(&nest.position(0), &kernel.order, &inner_reason(nest, kernel))?;
        self.block(nest, kernel, &nest.position(0))
    }

    /// Jams and vectorizes the loops from `at` inwards, which are in the kernel's order.
    fn block(&mut self, nest: &Nest, kernel: &Kernel, at: &[usize]) -> Result<()> {
        let position = |index: usize| -> Position {
            let inside = kernel.order.iter().take_while(|&&other| other != index).map(|_| 0);
            at.iter().copied().chain(inside).collect()
        };
        if kernel.vector.is_some_and(|vector| vector.index == kernel.inner()) {
            self.straighten(nest, &position(kernel.inner()))?;
        }
        if let Some(jam) = kernel.jam {
            if kernel.needs_skew(nest) {
                let (at, by_depth) = (position(kernel.inner()), position(jam.index).len());
                let step = Step::Skew { depth: at.len(), at, by_depth, factor: -1 };
                self.push(
                    step,
                    format!(
                        "each {} lags behind the one before, and need not wait for it",
                        nest.name(jam.index)
                    ),
                )?;
            }
            let reason = match kernel.vector {
                _ if kernel.unrolls() => IN_BLOCKS.to_owned(),
                Some(vector) if kernel.reductions > 0 => {
                    format!("{} x {} accumulators in registers", jam.size, vector.size / kernel.lanes)
                }
                _ if kernel.has_recurrence(nest) => {
                    format!("{} independent chains hide the latency", jam.size)
                }
                _ => format!("{} iterations share their loads and stores", jam.size),
            };
            let (at, factor) = (position(jam.index), jam.size);
            self.push(
                if kernel.unrolls() { Step::Unroll { at, factor } } else { Step::UnrollJam { at, factor } },
                reason,
            )?;
        }
        let Some(vector) = kernel.vector else { return Ok(()) };
        let reason = vectors(vector.size, kernel.lanes);
        let reason = if kernel.folds() { format!("partial results in {reason}") } else { reason };
        self.push(Step::Vectorize { at: position(vector.index), lanes: vector.size }, reason)?;
        self.pack(nest, kernel, &position(vector.index))
    }

    /// Undoes a loop's skew by the loops around the nest, which only the tiles needed. Its vectors then start at
    /// the same cells in every sweep, and are aligned if the rows are.
    fn straighten(&mut self, nest: &Nest, at: &[usize]) -> Result<()> {
        const REASON: &str = "vectors start at multiples of their length";
        let (depth, count) = (at.len(), self.steps.len());
        let dates = |shaper: &Self| {
            shaper.schedule.under(at).next().map(|it| it.dimensions.clone()).unwrap_or_default()
        };
        for (outer, around) in dates(self).iter().enumerate().take(nest.outer).rev() {
            let own = &dates(self)[depth - 1].expr;
            let Some(iterator) = pivot(&around.expr).filter(|_| around.expr.is_affine()) else { continue };
            let factor = own.iterator_coefficient(iterator);
            if factor != 0 && around.expr.iterator_coefficient(iterator) == 1 && pivot(own) != Some(iterator)
            {
                self.push(Step::Skew { at: at.to_vec(), depth, by_depth: outer + 1, factor }, REASON)?;
            }
        }
        let constant = dates(self)[depth - 1].expr.constant_term();
        if self.steps.len() > count && constant != 0 {
            self.push(Step::Shift { at: at.to_vec(), depth, parameters: Vec::new(), constant }, REASON)?;
        }
        Ok(())
    }
}

/// The number of a loop, after tile loops have gone in before the outermost of `tiled`.
fn point(tiled: &[usize], index: usize) -> usize {
    if tiled.iter().any(|&other| other <= index) { index + tiled.len() } else { index }
}

fn inner_reason(nest: &Nest, kernel: &Kernel) -> String {
    let name = nest.name(kernel.inner());
    match kernel.reductions {
        0 => format!("{name} innermost walks along rows"),
        _ => format!("{name} innermost keeps results in registers"),
    }
}
