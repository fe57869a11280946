//! Tile sizes, from the role that each loop has in the microkernel of the heaviest piece.

use itertools::Itertools;
use kiln_target::{Machine, thresholds};

use super::microkernel::Microkernel;
use super::profile::{Profile, Stride};

/// Bytes of a row that the innermost loop runs along: enough for the prefetchers to pay off.
const LONG_ROW: i64 = 4096;
/// Bytes of a row that register blocks step along.
const PANEL_ROW: i64 = 2048;
/// Cells of such a row that repay a copy of the other operand.
const PREPARED_ROW: i64 = 512;
const PANEL_HEIGHT: i64 = 192;
/// Packed vectors are copied again for each tile of the jammed loop, which costs more than to stream that many bytes of
/// the jammed rows from the cache behind a small L2.
const PACKED_TILE_BYTES: f64 = 1_048_576.0;
const SHALLOWEST_PANEL: i64 = 8;
/// For loops that only repeat a product.
const BATCH: i64 = 4;
/// The time steps in a tile of a stencil, and its rows.
const SWEEPS: i64 = 16;
const SWEPT_ROWS: i64 = 32;
/// The sides of a transposed tile.
const SQUARE: i64 = 64;
/// The cells of a row that one thread takes, where threads share the rows out lengthwise.
const SHARED_ROW: i64 = 512;
/// Tasks that keep threads evenly loaded, and what one of several loops of unknown length is trusted to give.
const TASKS_PER_CORE: i64 = 4;
const TRUSTED_TASKS: i64 = 6;

/// What tiles can do for a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// Results accumulate in registers, and every operand serves many of them.
    Product,
    /// The same cells are swept again and again.
    Sweeps,
    /// Only the rest of a cache line is used later.
    Lines,
    None,
}

impl Reuse {
    pub fn of(profile: &Profile, microkernel: &Microkernel) -> Reuse {
        let crosses_rows = |strides: &[Stride]| {
            strides[microkernel.inner()] == Stride::Far && strides.contains(&Stride::Unit)
        };
        match profile.streams() {
            false if microkernel.reductions > 0 && microkernel.held == 0 => Reuse::Product,
            false => Reuse::Sweeps,
            true if profile.accesses.iter().any(|access| access.streams && crosses_rows(&access.strides)) => {
                Reuse::Lines
            }
            true => Reuse::None,
        }
    }
}

/// What is to stay in L2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    /// All that one iteration of the microkernel's outermost loop accesses, for the next.
    Operands,
    /// What a whole tile writes, for the next piece.
    Results,
}

/// A size for each loop, a multiple of its block. One that is no less than the loop's trips means no tiles.
#[derive(Clone)]
pub struct Sizes<'a> {
    profile: &'a Profile,
    microkernel: &'a Microkernel,
    pub sizes: Vec<i64>,
}

impl<'a> Sizes<'a> {
    /// Loops from `tileable` on keep their whole length.
    pub fn new(
        machine: &Machine,
        profile: &'a Profile,
        microkernel: &'a Microkernel,
        tileable: usize,
    ) -> Sizes<'a> {
        let reuse = Reuse::of(profile, microkernel);
        let bytes = profile.accesses.iter().map(|it| it.bytes).max().unwrap_or(1).max(1);
        let is_vector = |index| microkernel.vector.is_some_and(|block| block.index == index);
        let is_contiguous = |index| profile.accesses.iter().any(|it| it.strides[index] == Stride::Unit);
        let reductions = microkernel.reduction_loops();
        let wanted = |index: usize| match reuse {
            _ if index >= tileable => i64::MAX,
            Reuse::Product if reductions[0] == index => panel_depth(machine, profile, microkernel, bytes),
            Reuse::Product if reductions.contains(&index) => i64::MAX,
            Reuse::Product if is_vector(index) && profile.work.prepared_reads != 0 => {
                PREPARED_ROW.max(PANEL_ROW / bytes)
            }
            Reuse::Product if is_vector(index) => PANEL_ROW / bytes,
            Reuse::Product if microkernel.block(index) > 1 => PANEL_HEIGHT,
            Reuse::Product if microkernel.vector.is_none() => SQUARE,
            Reuse::Product => BATCH,
            Reuse::Sweeps if index == microkernel.inner() || is_vector(index) => LONG_ROW / bytes,
            Reuse::Sweeps if index == microkernel.order[0] => SWEEPS,
            Reuse::Sweeps => SWEPT_ROWS,
            Reuse::Lines if index == microkernel.inner() || is_contiguous(index) => SQUARE,
            Reuse::Lines | Reuse::None => i64::MAX,
        };
        let mut sizes = Sizes { profile, microkernel, sizes: Vec::new() };
        sizes.sizes = (0..profile.loops.len()).map(|index| sizes.rounded(index, wanted(index))).collect();
        if matches!(reuse, Reuse::Product | Reuse::Sweeps) {
            let outer = (0..tileable.min(profile.loops.len())).filter(|index| !reductions.contains(index));
            sizes.fit(machine, &outer.collect_vec(), Kept::Operands);
        }
        sizes
    }

    /// Shrinks the tiles of these loops, apart from the innermost, until a tile fits in L2 with room to spare.
    pub fn fit(&mut self, machine: &Machine, loops: &[usize], kept: Kept) {
        let room = (machine.l2_bytes as f64 * 0.6).max(if self.packs() { PACKED_TILE_BYTES } else { 0.0 });
        while self.footprint(kept) > room {
            let helps = |&index: &usize| {
                let mut smaller = self.clone();
                smaller.halve(index);
                smaller.footprint(kept) < 0.9 * self.footprint(kept)
            };
            let outer = loops
                .iter()
                .copied()
                .filter(|&index| index != self.microkernel.inner() && self.blocks(index) > 1);
            let outer = outer.filter(|&index| !self.repays_copy(index) || self.sizes[index] >= PANEL_HEIGHT);
            let Some(index) = outer.filter(helps).rev().max_by_key(|&index| self.sizes[index]) else { break };
            self.halve(index);
        }
    }

    pub fn is_tiled(&self, index: usize) -> bool {
        self.sizes[index] < self.profile.loops[index].trips()
    }

    /// Makes sure that a loop has tiles, of at most `size` iterations where its block allows.
    pub fn limit(&mut self, index: usize, size: i64) {
        let half = self.profile.loops[index].trips() / 2;
        self.sizes[index] = self.sizes[index].min(self.rounded(index, size.min(half)));
    }

    /// Gives a loop tiles of just this size, whatever its block.
    pub fn fix(&mut self, index: usize, size: i64) {
        self.sizes[index] = size.min(self.profile.loops[index].trips());
    }

    /// Shrinks the tiles of these loops, outermost first, until threads have enough of them.
    pub fn share_out(&mut self, machine: &Machine, parallel: &[usize]) {
        let wanted = TASKS_PER_CORE * machine.cores as i64;
        let trusted = if parallel.len() == 1 { wanted } else { TRUSTED_TASKS.max(wanted.isqrt() + 1) };
        let order = |&&index: &&usize| (index == self.microkernel.inner(), self.repays_copy(index));
        for &index in parallel.iter().sorted_by_key(order).collect_vec() {
            let least = if index == self.microkernel.inner() { SHARED_ROW } else { 1 };
            while parallel.iter().fold(1, |all, &it| self.tasks(it, trusted).saturating_mul(all)) < wanted
                && (self.tasks(index, trusted) < trusted || self.profile.loops[index].extent.known)
                && self.blocks(index) > 1
                && self.sizes[index] > least
                && self.instances() >= 2.0 * thresholds::TASK_INSTANCES
            {
                self.halve(index);
            }
        }
    }

    fn packs(&self) -> bool {
        self.profile.accesses.iter().any(|access| self.microkernel.packs_vectors(self.profile, access))
    }

    /// Whether each tile of the loop packs the same vectors again.
    fn repays_copy(&self, index: usize) -> bool {
        self.packs() && self.microkernel.jam.is_some_and(|jam| jam.index == index)
    }

    fn tasks(&self, index: usize, trusted: i64) -> i64 {
        let details = &self.profile.loops[index];
        let tasks = (details.trips() + self.sizes[index] - 1) / self.sizes[index];
        if details.extent.known { tasks } else { tasks.min(trusted) }
    }

    fn instances(&self) -> f64 {
        self.sizes.iter().map(|&size| size as f64).product()
    }

    fn blocks(&self, index: usize) -> i64 {
        self.sizes[index] / self.microkernel.block(index)
    }

    fn halve(&mut self, index: usize) {
        let (blocks, block) = (self.blocks(index), self.microkernel.block(index));
        self.sizes[index] = self.rounded(index, self.sizes[index] / 2).min((blocks - 1) * block);
    }

    fn rounded(&self, index: usize, size: i64) -> i64 {
        let (details, block) = (&self.profile.loops[index], self.microkernel.block(index));
        let trips = details.trips();
        if size >= trips {
            return trips;
        }
        // Where the length is known, tiles are made equally long.
        let even = if details.extent.known { trips / (trips / size.max(1)) } else { size };
        ((even + block - 1) / block).max(1) * block
    }

    fn footprint(&self, kept: Kept) -> f64 {
        let (mut sizes, first) = (self.sizes.clone(), self.microkernel.order[0]);
        if kept == Kept::Operands {
            sizes[first] = self.microkernel.block(first);
        }
        let accesses = self.profile.accesses.iter().filter(|it| it.is_write || kept == Kept::Operands);
        accesses.unique_by(|it| (it.array, &it.deltas)).map(|it| it.footprint(&sizes)).sum()
    }
}

/// The iterations of the outermost reduction loop whose vector operands fill L1 twice: L2 keeps up with the rest.
fn panel_depth(machine: &Machine, profile: &Profile, microkernel: &Microkernel, bytes: i64) -> i64 {
    let row = microkernel.vector.map_or(1, |block| block.size) * bytes;
    let rest: i64 = microkernel.reduction_loops()[1..]
        .iter()
        .fold(1, |all, &it| profile.loops[it].trips().saturating_mul(all));
    let depth = (2 * machine.l1_bytes as i64 / row).min(LONG_ROW / bytes);
    // Each tile loads and stores its accumulators again, so a loop that is not much longer stays whole.
    let trips = profile.loops[microkernel.reduction_loops()[0]].trips();
    if trips.saturating_mul(rest) <= 3 * depth { trips } else { (depth / rest).max(SHALLOWEST_PANEL) }
}
