//! The cycles that a kernel takes, from its loads, stores, arithmetic, latency and registers.

use itertools::Itertools;
use kiln_target::{Machine, costs};

use super::kernel::{Block, Kernel};
use super::nest::Nest;
use super::profile::{Profile, Touch, Walk};

const UNROLLED_TRIPS: i64 = 4;
/// The most iterations that a tile leaves to the innermost loop, and to the loop that reuses a copy.
const LONGEST_RUN: f64 = 256.0;
const LONGEST_REUSE: f64 = 144.0;
/// Registers for intermediate results.
const SPARE_REGISTERS: f64 = 2.0;
/// The operations and accesses in the largest body, and the price of each copy in code.
const LARGEST_BODY: f64 = 260.0;
const COPY_PRICE: f64 = 0.002;
/// The most loads and stores of single lanes in one body. They take long to compile, and gain little.
const MOST_LANE_ACCESSES: f64 = 256.0;
const LANE_PRICE: f64 = 0.002;
/// How much slower the ragged end of a loop runs; triangles are also shorter than their bounds.
const RAGGED_PRICE: f64 = 16.0;
const SHORT_SIDE: i64 = 64;
/// How much slower a partial block runs than a full one.
const EDGE_PRICE: f64 = 1.3;

/// What one run of the body needs.
#[derive(Default)]
struct Body {
    loads: f64,
    stores: f64,
    operations: f64,
    slow_cycles: f64,
    calls: f64,
    lane_accesses: f64,
    crosses_rows: bool,
    /// Cache lines that come from beyond L1.
    lines: f64,
    jumps: f64,
    streams: f64,
    /// The rows that vectors walk along.
    rows: f64,
    /// Cycles spent once for each run of the innermost loop.
    start: f64,
    /// Registers for the cells that the innermost loop does not move.
    resident: f64,
    /// Registers for the operands that all copies share, and for those that all vectors share.
    shared: [f64; 2],
    /// The cells so far, and whether each is being written.
    touched: Vec<(Cell, bool)>,
}

/// For one instance of each piece; infinite if the kernel does not fit the registers.
pub fn cycles(machine: &Machine, nest: &Nest, profiles: &[Profile], kernel: &Kernel) -> f64 {
    let is_bulk = |it: &&Profile| !profiles.iter().any(|other| it.is_border_of(other));
    let bulk = profiles.iter().filter(is_bulk).collect_vec();
    let profiles = if bulk.is_empty() { profiles.iter().collect() } else { bulk };
    let size = |block: Option<Block>| block.map_or(1.0, |block| block.size as f64);
    let lanes = if kernel.vector.is_some() { kernel.lanes as f64 } else { 1.0 };
    let copies = size(kernel.jam) * size(kernel.vector) / lanes;
    let code: usize = profiles
        .iter()
        .map(|it| it.touches.len() + it.work.simple_operations + it.work.slow_operations)
        .sum();
    if copies > 1.0 && copies * code as f64 > LARGEST_BODY {
        return f64::INFINITY;
    }
    let mut body = Body::default();

    for profile in &profiles {
        body.operations += copies * profile.work.simple_operations as f64;
        body.slow_cycles += copies
            * (profile.work.slow_operations - profile.work.calls) as f64
            * costs::SLOW_CYCLES.max(lanes * costs::SLOW_CYCLES_PER_LANE);
        body.calls += copies * lanes * profile.work.calls as f64;
        let in_memory = profile.touches.iter().filter(|touch| !touch.is_register || profile.is_guarded);
        in_memory.for_each(|touch| body.add(machine, profile, touch, kernel));
    }
    let registers = body.resident + body.shared[0].min(body.shared[1]) + SPARE_REGISTERS;
    if copies > 1.0 && registers > machine.vector_registers as f64 || body.lane_accesses > MOST_LANE_ACCESSES
    {
        return f64::INFINITY;
    }

    let units = [
        body.loads / costs::LOADS_PER_CYCLE,
        body.stores,
        body.operations / costs::OPERATIONS_PER_CYCLE,
        body.slow_cycles,
        body.lines * costs::CYCLES_PER_LINE,
    ];
    let steps = if kernel.unrolls() { size(kernel.jam) } else { 1.0 };
    let busiest = units.into_iter().fold(latency(nest, &profiles, kernel) * steps, f64::max);
    let memory = body.jumps
        + (body.rows - costs::WAYS).max(0.0) * costs::CYCLES_PER_LINE
        + (body.streams - costs::STREAMS.max(lanes + 2.0)).max(0.0);
    let trips =
        |index: usize| (profiles[0].loops[index].trips() as f64 / kernel.block(index) as f64).max(1.0);
    let run =
        kernel.order.iter().rev().take(kernel.reductions.max(1)).map(|&index| trips(index)).product::<f64>();
    let inner = profiles[0].loops[kernel.inner()].extent;
    // LLVM unrolls a short loop of known length.
    let starts = match inner.known && inner.trips <= UNROLLED_TRIPS {
        true => body.start / run.min(LONGEST_RUN),
        false => (costs::LOOP_START + body.start) / run.min(LONGEST_RUN) + 1.0 / trips(kernel.inner()),
    };
    let per_run = busiest
        + costs::OVERLAP_LOSS * units.iter().sum::<f64>()
        + memory
        + starts
        + 0.5
        + body.calls * costs::CALL;
    let waste: f64 = kernel
        .vector
        .iter()
        .chain(&kernel.jam)
        .map(|&block| waste(profiles[0], block, body.lane_accesses > 0.0))
        .product();
    // Where the lanes start or end at different iterations, those that cross rows go one by one.
    let ragged =
        kernel.vector.filter(|it| body.crosses_rows && it.index != kernel.inner()).map_or(0.0, |vector| {
            let ends = profiles[0]
                .slants
                .iter()
                .filter(|it| it.contains(&vector.index) && it.contains(&kernel.inner()));
            RAGGED_PRICE * (ends.count() as i64 * vector.size) as f64 / inner.trips as f64
        });
    let each = per_run * (waste + ragged) / (copies * lanes);
    // Where memory sets the pace, more code buys little.
    let streamed =
        profiles.iter().flat_map(|it| &it.touches).filter(|it| it.streams).unique_by(|it| it.array);
    let waiting = streamed.map(|touch| touch.bytes as f64).sum::<f64>() / costs::STREAMED_BYTES_PER_CYCLE;
    each + (COPY_PRICE * copies + LANE_PRICE * body.lane_accesses) * (each + waiting)
}

/// Tells the cells of one run of the body apart.
#[derive(Clone, Copy, PartialEq)]
struct Cell {
    family: usize,
    /// The constants of all subscripts but the last, mixed into one number.
    row: i64,
    column: i64,
}

impl Cell {
    fn of(touch: &Touch, jam: Option<Block>, copy: i64) -> Cell {
        let mut cell = Cell { family: touch.family, row: 0, column: 0 };
        for (index, subscript) in touch.cell.iter().enumerate() {
            cell.row = cell.row.wrapping_mul(1_000_003).wrapping_add(cell.column);
            cell.column =
                subscript.constant_term() + jam.map_or(0, |jam| copy * touch.strides[jam.index][index]);
        }
        cell
    }
}

impl Body {
    fn add(&mut self, machine: &Machine, profile: &Profile, touch: &Touch, kernel: &Kernel) {
        let walk = |block: Option<Block>| block.map_or(Walk::Still, |block| touch.walks[block.index]);
        let (mut across, mut down, along) =
            (walk(kernel.vector), walk(kernel.jam), touch.walks[kernel.inner()]);
        // Each copy and lane has a partial result of its own.
        let is_partial = kernel.folds() && touch.is_write;
        if is_partial {
            (across, down) = (Walk::Contiguous, Walk::Far);
        }
        let lanes = kernel.lanes as f64;
        let vectors =
            kernel.vector.filter(|_| across != Walk::Still).map_or(1.0, |block| block.size as f64 / lanes);
        // The accesses and operations for one register, and the rows that it comes from.
        let (accesses, operations, rows) = match across {
            Walk::Still => (1.0, 0.0, 1.0),
            Walk::Contiguous => (costs::VECTOR_ACCESS, 0.0, 1.0),
            Walk::Near(cells) if cells <= machine.widest_spacing() => {
                (cells as f64 * costs::VECTOR_ACCESS, cells as f64, 1.0)
            }
            Walk::Near(_) => (lanes, lanes * costs::LANE_OPERATIONS, 1.0),
            Walk::Far => match kernel.transposes(profile, touch) {
                Some(columns) => {
                    let pieces = lanes / columns as f64;
                    (
                        pieces * costs::VECTOR_ACCESS,
                        f64::from(columns.ilog2()) + pieces - 1.0,
                        lanes * vectors,
                    )
                }
                None => (lanes, lanes * costs::LANE_OPERATIONS, lanes * vectors),
            },
        };
        let jam = kernel.jam.filter(|_| down != Walk::Still);
        if let Some(jam) = kernel.jam.filter(|_| kernel.packs_vectors(profile, touch)) {
            let uses = (profile.loops[jam.index].trips() as f64).min(LONGEST_REUSE) / jam.size as f64;
            self.operations += vectors * (accesses + operations + costs::PACKED_STORE) / uses;
            self.loads += vectors;
            self.shared[0] += vectors;
            return;
        }
        self.crosses_rows |= across == Walk::Far && along != Walk::Still;
        for copy in 0..jam.map_or(1, |jam| jam.size) {
            let cell = Cell::of(touch, jam, copy);
            let before = self.touched.iter().rfind(|it| it.0 == cell).map(|it| it.1);
            if before.is_some_and(|written| written || !touch.is_write) {
                continue;
            }
            let is_new_row =
                !self.touched.iter().any(|(it, _)| (it.family, it.row) == (cell.family, cell.row));
            self.touched.push((cell, touch.is_write));
            if operations >= lanes {
                // Under a condition on data, each lane would be a branch.
                self.lane_accesses += if profile.is_guarded { f64::INFINITY } else { vectors * accesses };
            }
            if along == Walk::Still && !profile.is_guarded {
                self.start += vectors
                    * if is_partial {
                        costs::FOLD
                    } else {
                        accesses + operations / costs::OPERATIONS_PER_CYCLE
                    };
                self.resident += if before.is_none() || is_partial { vectors } else { 0.0 };
                continue;
            }
            *(if touch.is_write { &mut self.stores } else { &mut self.loads }) += vectors * accesses;
            self.operations += vectors * operations;
            match (across, down) {
                (Walk::Still, Walk::Still) => {}
                (_, Walk::Still) => self.shared[0] += vectors,
                (Walk::Still, _) => self.shared[1] += 1.0,
                _ => {}
            }
            let slides =
                along == Walk::Contiguous && kernel.vector.is_some_and(|it| it.index != kernel.inner());
            let takes_lines = across == Walk::Contiguous && !slides && (is_new_row || touch.is_write);
            if (takes_lines || kernel.transposes(profile, touch).is_some()) && !touch.is_at_hand {
                self.lines += vectors;
            }
            if kernel.reductions == 0 && (across, along) == (Walk::Contiguous, Walk::Contiguous) && is_new_row
            {
                self.rows += 1.0;
            }
            match along {
                Walk::Far if touch.is_write && !touch.streams => {
                    self.jumps += rows.max(vectors) * costs::STORED_JUMP
                }
                Walk::Far if touch.is_write => self.jumps += rows * costs::MEMORY_JUMP,
                _ if !is_new_row => {}
                Walk::Far => {
                    self.jumps += rows * if touch.streams { costs::MEMORY_JUMP } else { costs::CACHED_JUMP }
                }
                _ if touch.streams => {
                    self.streams += rows * if touch.is_write { 2.0 } else { 1.0 };
                    self.start += rows * costs::MEMORY_JUMP;
                }
                _ => {}
            }
        }
    }
}

/// The least time between two iterations of the innermost loop.
fn latency(nest: &Nest, profiles: &[&Profile], kernel: &Kernel) -> f64 {
    if !kernel.has_recurrence(nest) {
        return 0.0;
    }
    if kernel.reductions > 0 {
        let is_masked = kernel.vector.is_some() && profiles.iter().any(|profile| profile.is_guarded);
        return costs::LATENCY + if is_masked { costs::STORE_STALL } else { 0.0 };
    }
    // Half of the simple operations are taken to lie on the chain, which also passes through memory.
    let chain = |profile: &&Profile| {
        costs::LATENCY * profile.work.simple_operations.div_ceil(2) as f64
            + costs::SLOW_LATENCY * (profile.work.slow_operations - profile.work.calls) as f64
    };
    let stalls = match kernel.vector {
        Some(vector) if kernel.recurrences(nest).any(|edge| edge.signs[vector.index].positive) => {
            costs::STORE_STALL * (vector.size / kernel.lanes) as f64
        }
        _ => 0.0,
    };
    costs::LATENCY + stalls + profiles.iter().map(chain).fold(0.0, f64::max)
}

/// The time of all blocks of a loop, over that of as many iterations in full blocks.
fn waste(profile: &Profile, block: Block, has_slow_edges: bool) -> f64 {
    let of_exactly = |trips: i64| {
        let partial = if trips % block.size == 0 { 0.0 } else { EDGE_PRICE };
        ((trips / block.size) as f64 + partial) * block.size as f64 / trips as f64
    };
    let details = &profile.loops[block.index];
    let trips = details.extent.trips;
    // Of unknown sizes, powers of two and their multiples are the likeliest.
    // The sides of an array with many dimensions vary widely, and short ones lose the most.
    let likely = if has_slow_edges && trips <= SHORT_SIDE { trips as f64 / 2.0 } else { trips as f64 };
    let unknown = 1.0 + block.size as f64 / likely * if block.size.count_ones() == 1 { 0.5 } else { 0.75 };
    let whole = if details.extent.known { of_exactly(trips) } else { unknown };
    whole * details.tile.filter(|&tile| tile < trips).map_or(1.0, of_exactly)
}
