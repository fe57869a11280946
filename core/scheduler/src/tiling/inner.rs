//! Takes the loops that one thread runs down to perfect nests, and makes each of those a microkernel.

use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_scop::Result;

use super::microkernel::{IN_BLOCKS, Microkernel, vectors};
use super::sizes::{Reuse, Sizes};
use super::subtree::Subtree;
use super::tiler::Tiler;
use crate::affine::pivot;

impl Tiler<'_> {
    pub(super) fn tile_for_one_thread(&mut self, at: &[usize]) -> Result<()> {
        if self.is_settled(at) {
            return self.each_child(at, Tiler::tile_for_one_thread);
        }
        let nest = self.nest(at)?;
        if self.is_border(at) || self.keep_together(&nest)? {
            return Ok(());
        }
        let clusters = self.tied_groups(&nest)?.map_or_else(|| self.clusters(&nest), Ok)?;
        if self.confine_temporaries(&nest, &clusters, Tiler::tile_for_one_thread)? {
            return Ok(());
        }
        if clusters.len() > 1 {
            self.distribute(&nest, &clusters)?;
            return self.each_sibling(at, clusters.len(), Tiler::tile_for_one_thread);
        }
        if self.split_at_diagonal(&nest)? {
            return self.tile_for_one_thread(at);
        }
        if !nest.is_perfect() || nest.is_staggered() {
            return self.descend(&nest);
        }
        let nests = self.split_at_pivot(&nest, nest.loops() - 1, false)?;
        if nests > 1 {
            return self.each_sibling(at, nests, Tiler::tile_for_one_thread);
        }
        self.tile_product(&nest, &self.plan(&nest, 0)?)
    }

    /// Leaves the carrier outermost and as it is: inside it, the cycle may fall apart.
    fn descend(&mut self, nest: &Subtree) -> Result<()> {
        let index = nest.carrier();
        let order = (0..=index).sorted_by_key(|&other| other != index).collect_vec();
        self.permute(&nest.position(0), &order, "the loop that carries the cycle goes outside")?;
        self.each_child(&nest.position(0), Tiler::tile_for_one_thread)
    }

    /// A product that has just got its own loops can have tiles in those that it did not share.
    fn tile_product(&mut self, nest: &Subtree, microkernel: &Microkernel) -> Result<()> {
        let profile = self.profile(&nest.pieces[0], nest.outer)?;
        let sizes = Sizes::new(&self.machine, &profile, microkernel, nest.band());
        let is_new = |&index: &usize| profile.loops[index].tile.is_none() && sizes.is_tiled(index);
        let tiled = (0..nest.band()).filter(is_new).collect_vec();
        if Reuse::of(&profile, microkernel) != Reuse::Product
            || microkernel.jam.is_none()
            || microkernel.unrolls()
            || tiled.is_empty()
            || self.is_in_cache()
        {
            return self.apply(nest, microkernel);
        }
        let (at, order) =
            self.insert_tiles(nest, &tiled, &sizes.sizes, "operands are reused from the caches")?;
        let order = order
            .into_iter()
            .take(tiled.len())
            .chain(microkernel.order.iter().map(|&index| point(&tiled, index)));
        self.permute(&nest.position(0), &order.collect_vec(), &inner_reason(nest, microkernel))?;
        self.block(nest, microkernel, &at)
    }

    pub(super) fn apply(&mut self, nest: &Subtree, microkernel: &Microkernel) -> Result<()> {
        // LLVM vectorizes such a loop well enough, and the script stays short.
        let is_simple =
            microkernel.order.is_sorted() && microkernel.jam.is_none() && microkernel.has_inner_lanes();
        if is_simple && self.is_minor(nest) {
            return Ok(());
        }
        self.permute(&nest.position(0), &microkernel.order, &inner_reason(nest, microkernel))?;
        self.block(nest, microkernel, &nest.position(0))
    }

    /// Jams and vectorizes the loops from `at` inwards, which are in the microkernel's order.
    fn block(&mut self, nest: &Subtree, microkernel: &Microkernel, at: &[usize]) -> Result<()> {
        let position = |index: usize| -> Position {
            let inside = microkernel.order.iter().take_while(|&&other| other != index).map(|_| 0);
            at.iter().copied().chain(inside).collect()
        };
        if microkernel.has_inner_lanes() {
            self.straighten(nest, &position(microkernel.inner()))?;
        }
        if let Some(jam) = microkernel.jam {
            if microkernel.needs_skew(nest) {
                let (at, by_depth) = (position(microkernel.inner()), position(jam.index).len());
                let step = Step::Skew { depth: at.len(), at, by_depth, factor: -1 };
                self.push(
                    step,
                    format!(
                        "each {} lags behind the one before, and need not wait for it",
                        nest.name(jam.index)
                    ),
                )?;
            }
            let reason = match microkernel.vector {
                _ if microkernel.unrolls() => IN_BLOCKS.to_owned(),
                Some(vector) if microkernel.reductions > 0 => {
                    format!("{} x {} accumulators in registers", jam.size, vector.size / microkernel.lanes)
                }
                _ if microkernel.has_recurrence(nest) => {
                    format!("{} independent chains hide the latency", jam.size)
                }
                _ => format!("{} iterations share their loads and stores", jam.size),
            };
            let (at, factor) = (position(jam.index), jam.size);
            self.push(
                if microkernel.unrolls() {
                    Step::Unroll { at, factor }
                } else {
                    Step::UnrollJam { at, factor }
                },
                reason,
            )?;
        }
        let Some(vector) = microkernel.vector else { return Ok(()) };
        let reason = vectors(vector.size, microkernel.lanes);
        let reason = match self.region.scop[nest.pieces[0].statement].total() {
            _ if !microkernel.reduces_lanes() => reason,
            Some(_) => "the total takes its terms at once, where that rounds alike".to_owned(),
            None => format!("partial results in {reason}"),
        };
        self.push(Step::Vectorize { at: position(vector.index), lanes: vector.size }, reason)?;
        if self.is_in_cache() { Ok(()) } else { self.pack(nest, microkernel, &position(vector.index)) }
    }

    /// Undoes a loop's skew by the loops around the nest, which only the tiles needed. Its vectors then start at
    /// the same cells in every sweep, and are aligned if the rows are.
    fn straighten(&mut self, nest: &Subtree, at: &[usize]) -> Result<()> {
        const REASON: &str = "vectors start at multiples of their length";
        let (depth, count) = (at.len(), self.steps.len());
        let dimensions = |tiler: &Self| {
            tiler.schedule.under(at).next().map(|it| it.dimensions.clone()).unwrap_or_default()
        };
        for (outer, around) in dimensions(self).iter().enumerate().take(nest.outer).rev() {
            let own = &dimensions(self)[depth - 1].expr;
            let Some(iterator) = pivot(&around.expr).filter(|_| around.expr.is_affine()) else { continue };
            let factor = own.iterator_coefficient(iterator);
            if factor != 0 && around.expr.iterator_coefficient(iterator) == 1 && pivot(own) != Some(iterator)
            {
                self.push(Step::Skew { at: at.to_vec(), depth, by_depth: outer + 1, factor }, REASON)?;
            }
        }
        let constant = dimensions(self)[depth - 1].expr.constant_term();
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

fn inner_reason(nest: &Subtree, microkernel: &Microkernel) -> String {
    let name = nest.name(microkernel.inner());
    match microkernel.reductions {
        0 => format!("{name} innermost walks along rows"),
        _ => format!("{name} innermost keeps results in registers"),
    }
}
