//! A reduction of known length, with what starts and finishes it, as a layer of a model has them. Vectors and copies go
//! around all three, so a cell is in a register from its first term to its one store.

use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_scop::Result;
use kiln_target::costs::*;
use kiln_target::thresholds;

use super::microkernel::{Block, vectors};
use super::plan;
use super::profile::{AccessPattern, Profile, Stride};
use super::subtree::Subtree;
use super::tiler::Tiler;

/// One for a shared scalar, and one for a product on its way to the sum.
const SPARE_REGISTERS: i64 = 2;
const LARGEST_JAM: i64 = 12;
/// The cells that each packed vector has to serve: at least, and in a tile that could have more.
const FEWEST_USES: f64 = 4.0;
const AMPLE_USES: f64 = 256.0;
/// The cycles to pack one cell whose neighbours in a vector lie apart, and to store one so.
const SCATTERED_PACKING: f64 = 0.7;
const SCATTERED_ACCESS: f64 = 1.5;
/// An operand that is larger comes from memory.
const UNCACHED_BYTES: f64 = 16e6;
/// Tasks that keep threads evenly loaded.
const TASKS: f64 = 32.0;
/// Operations in the copies of all statements.
const LARGEST_CODE: f64 = 1000.0;

struct Layer {
    nest: Subtree,
    profiles: Vec<Profile>,
    /// The piece with the reduction's loops.
    sum: usize,
    lanes: i64,
}

#[derive(Clone, Copy)]
struct Tile {
    vector: Block,
    jam: Option<Block>,
}

impl Tiler<'_> {
    /// Does nothing unless the nest is such a one, and suits vectors.
    pub(super) fn keep_in_accumulators(&mut self, at: &[usize]) -> Result<()> {
        let Some(layer) = self.layer(at)? else { return Ok(()) };
        let loops = 0..layer.nest.loops();
        let sizes = (1..=8).map(|it| it * layer.lanes).collect_vec();
        let vectors = iproduct!(loops.clone().rev(), sizes).map(|(index, size)| Block { index, size });
        let jams = iproduct!(loops.rev(), 2..=LARGEST_JAM).map(|(index, size)| Some(Block { index, size }));
        let tiles =
            iproduct!(vectors, [None].into_iter().chain(jams)).map(|(vector, jam)| Tile { vector, jam });
        let priced = tiles.filter_map(|it| Some((self.cycles_in(&layer, it)?, it)));
        match priced.min_by(|left, right| left.0.total_cmp(&right.0)) {
            Some((_, tile)) => self.arrange(&layer, tile),
            None => Ok(()),
        }
    }

    fn layer(&self, at: &[usize]) -> Result<Option<Layer>> {
        let nest = self.nest(at)?;
        let (outer, deeper) =
            (nest.loops(), nest.pieces.iter().positions(|it| it.depth() > nest.outer + nest.loops()));
        let Some(sum) = deeper.exactly_one().ok().filter(|_| (0..outer).all(|it| nest.is_parallel(it)))
        else {
            return Ok(None);
        };
        let profiles = self.profiles(&nest)?;
        let own = &profiles[sum];
        let is_plain = |it: &Profile| {
            it.vectorizes && it.jams && !it.is_guarded && it.slants.iter().all(|it| it.len() < 2)
        };
        let is_layer = profiles.iter().all(is_plain)
            && own.accesses.iter().all(|it| !it.is_indirect && (!it.is_write || self.is_scalar(it)))
            && own.loops[outer..].iter().all(|it| it.extent.known);
        let lanes = plan::lanes(&self.machine, &profiles);
        Ok((is_layer && lanes > 1).then_some(Layer { nest, profiles, sum, lanes }))
    }

    fn is_scalar(&self, access: &AccessPattern) -> bool {
        self.region.scop[access.array].extents.is_empty()
    }

    fn operands<'p>(&self, profile: &'p Profile) -> Vec<&'p AccessPattern> {
        profile.accesses.iter().filter(|it| !self.is_scalar(it)).collect()
    }

    /// The operand whose vectors serve many cells, if the others have a scalar for each.
    fn panel<'p>(&self, layer: &'p Layer, tile: Tile) -> Option<&'p AccessPattern> {
        let operands = self.operands(&layer.profiles[layer.sum]);
        let own =
            operands.iter().filter(|it| it.strides[tile.vector.index] != Stride::Zero).exactly_one().ok()?;
        (operands.len() > 1 && tile.jam.is_some_and(|jam| own.strides[jam.index] == Stride::Zero))
            .then_some(own)
    }

    /// For one term of one cell. `None` if the tile will not do.
    fn cycles_in(&self, layer: &Layer, tile @ Tile { vector, jam }: Tile) -> Option<f64> {
        let (own, outer) = (&layer.profiles[layer.sum], layer.nest.loops());
        let (across, down) = ((vector.size / layer.lanes) as f64, jam.map_or(1.0, |it| it.size as f64));
        let (terms, panel) =
            (own.loops[outer..].iter().map(|it| it.trips() as f64).product::<f64>(), self.panel(layer, tile));
        let operations =
            |it: &Profile| (it.work.simple_operations + it.work.slow_operations * SLOW_OPERATION) as f64;
        let fits = across * (down + 1.0) + SPARE_REGISTERS as f64 <= self.machine.vector_registers as f64
            && across * down * layer.profiles.iter().map(operations).sum::<f64>() <= LARGEST_CODE
            && own.loops[vector.index].extent.known
            && [vector].iter().chain(&jam).all(|it| own.loops[it.index].trips() >= it.size)
            && jam.is_none_or(|it| it.index != vector.index)
            && (panel.is_none()
                || terms * (vector.size * own.work.widest_bytes as i64) as f64
                    <= self.machine.l2_bytes as f64);
        fits.then_some(())?;

        let (mut loads, mut once) = (0.0, 0.0);
        for access in self.operands(own) {
            let copies =
                if jam.is_none_or(|it| access.strides[it.index] == Stride::Zero) { 1.0 } else { down };
            let slides = access.deltas[outer..].iter().any(|it| it.last() != Some(&0));
            match (access.strides[vector.index], panel) {
                (Stride::Zero, _) => loads += copies,
                // Neighbouring vectors of a window share their loads better in other ways.
                (Stride::Unit, None) if slides && access.deltas[vector.index].last() != Some(&0) => {
                    return None;
                }
                // No prefetcher follows a column through memory.
                (Stride::Unit, None)
                    if access.strides.last() == Some(&Stride::Far) && is_uncached(own, access) =>
                {
                    return None;
                }
                (Stride::Unit, _) => loads += copies * across * if slides { VECTOR_ACCESS } else { 1.0 },
                (_, Some(_)) if access.may_be_copied && uses(layer, access) >= FEWEST_USES => {
                    loads += across;
                    once += SCATTERED_PACKING * terms / uses(layer, access);
                }
                _ => return None,
            }
        }
        for end in layer.profiles.iter().filter(|it| it.loops.len() == outer) {
            let is_scattered =
                |it: &&&AccessPattern| !matches!(it.strides[vector.index], Stride::Zero | Stride::Unit);
            once += SCATTERED_ACCESS * self.operands(end).iter().filter(is_scattered).count() as f64;
        }
        // A product and its sum go to units of their own, or are one instruction.
        let arithmetic = across * down * (operations(own) / 2.0).max(1.0) / OPERATIONS_PER_CYCLE;
        let units = [arithmetic, loads / LOADS_PER_CYCLE];
        let step = units.into_iter().fold(LATENCY, f64::max) + OVERLAP_LOSS * (units[1] + 1.0);
        let waste = |block: &Block| {
            let extent = own.loops[block.index].extent;
            let edge = if extent.known && extent.trips % block.size == 0 { 0.0 } else { 2.0 * EDGE_PRICE };
            let trips = if extent.known { extent.trips } else { 8 * 24 };
            ((trips / block.size) as f64 + edge) / (trips as f64 / block.size as f64)
        };
        let waste: f64 = [vector].iter().chain(&jam).map(waste).product();
        Some(
            (waste * (step + LOOP_START / terms) / (vector.size as f64 * down) + once / terms)
                * (1.0 + COPY_PRICE * across * down),
        )
    }

    fn arrange(&mut self, layer: &Layer, tile @ Tile { vector, jam }: Tile) -> Result<()> {
        let (nest, own, panel) = (&layer.nest, &layer.profiles[layer.sum], self.panel(layer, tile));
        // A panel stays in the cache while the cells that it serves go by.
        let is_served = |index: usize| panel.is_some_and(|it| it.strides[index] == Stride::Zero);
        let order = (0..nest.loops())
            .sorted_by_key(|&it| (is_served(it), panel.is_some() && it == vector.index))
            .collect_vec();
        let place = |index: usize| order.iter().position(|&it| it == index).expect("it has each loop");
        let rows = order.iter().copied().filter(|&it| is_served(it)).collect_vec();
        let strip = self.strip(layer, tile, &rows);
        self.permute(&nest.position(0), &order, "a panel serves all its cells while it is in the cache")?;
        let mut trips = order
            .iter()
            .map(|&it| own.loops[it])
            .map(|it| if it.extent.known { it.trips() as f64 } else { 1.0 })
            .collect_vec();
        let first = place(vector.index);
        if let Some((index, size)) = strip {
            let (at, depths) =
                (nest.position(first), (first..=place(index)).map(|it| nest.depth(it)).collect_vec());
            self.push(
                Step::Tile { at: at.clone(), depths: vec![nest.depth(place(index))], sizes: vec![size] },
                "a strip of cells stays in L2 for all panels",
            )?;
            let moved = (0..depths.len()).map(|it| (it + depths.len() - 1) % depths.len()).collect_vec();
            self.permute(&at, &moved, "tile loops go outside")?;
            trips.insert(first, (trips[place(index)] / size as f64).max(1.0));
        }
        let shift = |place: usize| place + usize::from(strip.is_some() && place >= first);
        let position = |place: usize| [nest.position(0), vec![0; place]].concat();
        if let Some(jam) = jam {
            let reason = format!("{} x {} accumulators in registers", jam.size, vector.size / layer.lanes);
            self.push(Step::UnrollJam { at: position(shift(place(jam.index))), factor: jam.size }, reason)?;
            trips[shift(place(jam.index))] /= jam.size as f64;
        }
        let at = position(shift(first));
        trips[shift(first)] /= vector.size as f64;
        let reason = format!("from the first term to the store in {}", vectors(vector.size, layer.lanes));
        self.push(Step::Vectorize { at: at.clone(), lanes: vector.size }, reason)?;
        if let Some(panel) = panel.filter(|it| self.is_worth_packing(layer, tile, it)) {
            let array = self.region.scop[panel.array].name.clone();
            let sites = nest.pieces.iter().flat_map(|it| self.region.scop.sites(it.statement));
            let reads = sites.filter(|it| it.of(self.region.scop).array == panel.array).collect_vec();
            let read =
                reads.iter().position(|&it| it == panel.site).map(|it| it + 1).filter(|_| reads.len() > 1);
            self.push(Step::Pack { at, array, read }, "whole vectors, one after the other")?;
        }
        if own.instances() < thresholds::THREADED_INSTANCES {
            return Ok(());
        }
        let shared = if panel.is_some() { &trips[..=shift(first)] } else { &trips[..] };
        let outside = shared.iter().scan(1.0, |all, it| Some(std::mem::replace(all, *all * it)));
        self.parallelize(&nest.position(0), outside.take_while(|&it| it < TASKS).count())
    }

    fn is_worth_packing(&self, layer: &Layer, Tile { vector, .. }: Tile, panel: &AccessPattern) -> bool {
        let row = self.region.scop[panel.array].extents.last().copied().flatten();
        let jumps = panel.strides.last() == Some(&Stride::Far) && row.is_none_or(|it| it > 4 * vector.size);
        panel.strides[vector.index] != Stride::Unit
            || panel.may_be_copied && jumps && uses(layer, panel) >= 8.0 * FEWEST_USES
    }

    /// The one of `rows` to tile, with the size, if their operands and results would not stay in L2.
    fn strip(&self, layer: &Layer, tile: Tile, rows: &[usize]) -> Option<(usize, i64)> {
        let (own, &index) = (&layer.profiles[layer.sum], rows.first()?);
        let block = tile.jam.filter(|it| it.index == index).map_or(1, |it| it.size);
        let bytes = |size: i64| {
            let each = layer.profiles.iter().flat_map(|profile| {
                let trips = |it: usize| match () {
                    () if it == index => size,
                    () if it < layer.nest.loops() && it != tile.vector.index && !rows.contains(&it) => 1,
                    () => profile.loops[it].trips(),
                };
                let trips = (0..profile.loops.len()).map(trips).collect_vec();
                let moving =
                    self.operands(profile).into_iter().filter(|it| it.strides[index] != Stride::Zero);
                moving.map(move |it| it.footprint(&trips))
            });
            each.sum::<f64>()
        };
        let others = rows[1..].iter().map(|&it| own.loops[it].trips() as f64).product::<f64>();
        let is_too_large = |size: i64| {
            bytes(size) > self.machine.l2_bytes as f64 / 2.0 && size as f64 * others >= 2.0 * AMPLE_USES
        };
        let (trips, mut size) = (own.loops[index].trips(), own.loops[index].trips());
        while size > block && is_too_large(size) {
            size = (size + 1) / 2;
        }
        (size < trips).then(|| (index, (size + block - 1) / block * block))
    }
}

fn is_uncached(profile: &Profile, operand: &AccessPattern) -> bool {
    let trips = profile.loops.iter().map(|it| it.trips()).collect_vec();
    operand.streams && operand.footprint(&trips) > UNCACHED_BYTES
}

/// How many cells each value of an operand serves.
fn uses(layer: &Layer, operand: &AccessPattern) -> f64 {
    let loops = layer.profiles[layer.sum].loops.iter().zip(&operand.strides).take(layer.nest.loops());
    loops.filter(|it| *it.1 == Stride::Zero).map(|it| it.0.trips() as f64).product()
}
