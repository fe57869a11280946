//! The cycles that a microkernel takes, from its loads, stores, arithmetic, latency and registers.

use itertools::Itertools;
use kiln_target::Machine;
use kiln_target::costs::*;

use super::microkernel::{Block, Microkernel};
use super::profile::{AccessPattern, Profile, Stride};
use super::subtree::Subtree;

const UNROLLED_TRIPS: i64 = 4;
/// The most iterations that a tile leaves to the innermost loop, and to the loop that reuses a copy.
const LONGEST_RUN: f64 = 256.0;
const LONGEST_REUSE: f64 = 144.0;
/// Registers for intermediate results.
const SPARE_REGISTERS: f64 = 2.0;
/// The operations and accesses in the largest body.
const LARGEST_BODY: f64 = 260.0;
/// The most loads and stores of single lanes in one body. They take long to compile, and gain little.
const MOST_LANE_ACCESSES: f64 = 256.0;
const SHORT_SIDE: i64 = 64;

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
    transposes: bool,
    /// Cache lines that come from beyond L1.
    lines: f64,
    jumps: f64,
    streams: f64,
    /// The rows that vectors run along.
    rows: f64,
    /// Cycles spent once for each run of the innermost loop.
    start: f64,
    /// Registers for the cells that the innermost loop does not move.
    resident: f64,
    /// Registers for the operands that all copies share, and for those that all vectors share.
    shared: [f64; 2],
    /// The cells so far, and whether each is being written.
    accessed: Vec<(Address, bool)>,
}

/// For one instance of each piece; infinite if the microkernel does not fit the registers.
pub fn cycles(machine: &Machine, nest: &Subtree, profiles: &[Profile], microkernel: &Microkernel) -> f64 {
    let is_bulk = |it: &&Profile| !profiles.iter().any(|other| it.is_border_of(other));
    let bulk = profiles.iter().filter(is_bulk).collect_vec();
    let profiles = if bulk.is_empty() { profiles.iter().collect() } else { bulk };
    let size = |block: Option<Block>| block.map_or(1.0, |block| block.size as f64);
    let lanes = if microkernel.vector.is_some() { microkernel.lanes as f64 } else { 1.0 };
    let copies = size(microkernel.jam) * size(microkernel.vector) / lanes;
    let code: usize = profiles
        .iter()
        .map(|it| {
            it.accesses.len()
                + if it.work.is_compound { 0 } else { it.work.simple_operations + it.work.slow_operations }
        })
        .sum();
    if copies > 1.0 && copies * code as f64 > LARGEST_BODY {
        return f64::INFINITY;
    }
    let mut body = Body::default();

    for profile in &profiles {
        body.operations += copies * profile.work.simple_operations as f64;
        body.slow_cycles += copies
            * (profile.work.slow_operations - profile.work.calls) as f64
            * SLOW_CYCLES.max(lanes * SLOW_CYCLES_PER_LANE);
        body.calls += copies * lanes * profile.work.calls as f64;
        let in_memory = profile.accesses.iter().filter(|access| !access.is_register || profile.is_guarded);
        in_memory.for_each(|access| body.add(machine, profile, access, microkernel));
    }
    let registers = body.resident + body.shared[0].min(body.shared[1]) + SPARE_REGISTERS;
    if copies > 1.0 && registers > machine.vector_registers as f64
        || thrashes(nest, &profiles, microkernel)
        || body.lane_accesses > MOST_LANE_ACCESSES
    {
        return f64::INFINITY;
    }

    let units = [
        body.loads / LOADS_PER_CYCLE,
        body.stores,
        body.operations / OPERATIONS_PER_CYCLE,
        body.slow_cycles,
        body.lines * CYCLES_PER_LINE,
    ];
    let compounds = profiles.iter().filter(|it| it.work.is_compound);
    // Their loops are mostly chains.
    let waiting = compounds.map(|it| LATENCY * it.work.simple_operations as f64 / 4.0).sum::<f64>();
    let steps = if microkernel.unrolls() { size(microkernel.jam) } else { 1.0 };
    let busiest = units.into_iter().fold(latency(nest, &profiles, microkernel) * steps + waiting, f64::max);
    let memory = body.jumps
        + (body.rows - WAYS).max(0.0) * CYCLES_PER_LINE
        + (body.streams - STREAMS.max(lanes + 2.0)).max(0.0);
    let trips =
        |index: usize| (profiles[0].loops[index].trips() as f64 / microkernel.block(index) as f64).max(1.0);
    let running = microkernel.order.iter().rev().take(microkernel.reductions.max(1));
    let run = running.map(|&index| trips(index)).product::<f64>();
    let inner = profiles[0].loops[microkernel.inner()].extent;
    // LLVM unrolls a short loop of known length.
    let starts = match inner.known && inner.trips <= UNROLLED_TRIPS {
        true => body.start / run.min(LONGEST_RUN),
        false => (LOOP_START + body.start) / run.min(LONGEST_RUN) + 1.0 / trips(microkernel.inner()),
    };
    let per_run =
        busiest + OVERLAP_LOSS * units.iter().sum::<f64>() + memory + starts + 0.5 + body.calls * CALL;
    let slow_lanes = if body.lane_accesses > 0.0 || body.transposes { microkernel.lanes } else { 0 };
    let waste: f64 = microkernel
        .vector
        .iter()
        .chain(&microkernel.jam)
        .map(|&block| waste(profiles[0], block, body.lane_accesses > 0.0, slow_lanes))
        .product();
    // Where the lanes start or end at different iterations, those that cross rows go one by one.
    let ragged = microkernel.vector.filter(|it| body.crosses_rows && it.index != microkernel.inner()).map_or(
        0.0,
        |vector| {
            let ends = profiles[0]
                .slants
                .iter()
                .filter(|it| it.contains(&vector.index) && it.contains(&microkernel.inner()));
            RAGGED_PRICE * (ends.count() as i64 * vector.size) as f64 / inner.trips as f64
        },
    );
    let each = per_run * (waste + ragged) / (copies * lanes);
    // Where memory sets the pace, more code buys little.
    let streamed =
        profiles.iter().flat_map(|it| &it.accesses).filter(|it| it.streams).unique_by(|it| it.array);
    let waiting = streamed.map(|access| access.bytes as f64).sum::<f64>() / STREAMED_BYTES_PER_CYCLE;
    each + (COPY_PRICE * copies + LANE_PRICE * body.lane_accesses) * (each + waiting)
}

/// The same for totals whose terms are taken at once.
pub fn of_totals(profiles: &[Profile], lanes: i64) -> f64 {
    let operations =
        |it: &Profile| (it.work.simple_operations + it.work.slow_operations * SLOW_OPERATION) as f64;
    profiles.iter().map(|it| operations(it) + TOTAL_OPERATIONS).sum::<f64>()
        / OPERATIONS_PER_CYCLE
        / lanes as f64
}

/// Whether copies or lanes follow many rows of several arrays, where one row of each would do. If the rows are a power of
/// two long, they evict each other.
fn thrashes(nest: &Subtree, profiles: &[&Profile], microkernel: &Microkernel) -> bool {
    const SEVERAL: usize = 3;
    let has_too_many = |block: &Block| {
        let crosses = |it: &&AccessPattern| {
            (it.strides[microkernel.inner()], it.strides[block.index]) == (Stride::Unit, Stride::Far)
        };
        let accesses = profiles.iter().flat_map(|it| &it.accesses).filter(crosses);
        let rows = accesses.map(|it| (it.family, Address::of(it, None, 0).row)).unique().counts_by(|it| it.0);
        let unshared = rows.values().filter(|&&it| it == 1).count();
        unshared >= SEVERAL && (unshared as i64 * block.size) as f64 >= WAYS
    };
    let is_free = microkernel.has_inner_lanes() || nest.is_parallel(microkernel.inner());
    is_free
        && microkernel.reductions == 0
        && microkernel.vector.iter().chain(&microkernel.jam).any(has_too_many)
}

/// Tells the cells of one run of the body apart.
#[derive(Clone, Copy, PartialEq)]
struct Address {
    family: usize,
    /// The constants of all subscripts but the last, mixed into one number.
    row: i64,
    column: i64,
}

impl Address {
    fn of(access: &AccessPattern, jam: Option<Block>, copy: i64) -> Address {
        let mut cell = Address { family: access.family, row: 0, column: 0 };
        for (index, subscript) in access.cell.iter().enumerate() {
            cell.row = cell.row.wrapping_mul(1_000_003).wrapping_add(cell.column);
            cell.column =
                subscript.constant_term() + jam.map_or(0, |jam| copy * access.deltas[jam.index][index]);
        }
        cell
    }
}

impl Body {
    fn add(
        &mut self,
        machine: &Machine,
        profile: &Profile,
        access: &AccessPattern,
        microkernel: &Microkernel,
    ) {
        let stride = |block: Option<Block>| block.map_or(Stride::Zero, |block| access.strides[block.index]);
        let (mut across, mut down, along) =
            (stride(microkernel.vector), stride(microkernel.jam), access.strides[microkernel.inner()]);
        // Each copy and lane has a partial result of its own.
        let is_partial = microkernel.reduces_lanes() && access.is_write;
        if is_partial {
            (across, down) = (Stride::Unit, Stride::Far);
        }
        let lanes = microkernel.lanes as f64;
        let vectors = microkernel
            .vector
            .filter(|_| across != Stride::Zero)
            .map_or(1.0, |block| block.size as f64 / lanes);
        // The accesses and operations for one register, and the rows that it comes from.
        let (accesses, operations, rows) = match across {
            Stride::Zero => (1.0, 0.0, 1.0),
            Stride::Unit => (VECTOR_ACCESS, 0.0, 1.0),
            Stride::Near(cells) if cells <= machine.widest_spacing() => {
                (cells as f64 * VECTOR_ACCESS, cells as f64, 1.0)
            }
            Stride::Near(_) => (lanes, lanes * LANE_OPERATIONS, 1.0),
            Stride::Far => match microkernel.transposes(profile, access).filter(|_| !access.is_indirect) {
                Some(columns) => {
                    let pieces = lanes / columns as f64;
                    (pieces * VECTOR_ACCESS, f64::from(columns.ilog2()) + pieces - 1.0, lanes * vectors)
                }
                None => (lanes, lanes * LANE_OPERATIONS, lanes * vectors),
            },
        };
        let jam = microkernel.jam.filter(|_| down != Stride::Zero);
        if let Some(jam) = microkernel.jam.filter(|_| microkernel.packs_vectors(profile, access)) {
            let uses = (profile.loops[jam.index].trips() as f64).min(LONGEST_REUSE) / jam.size as f64;
            self.operations += vectors * (accesses + operations + PACKED_STORE) / uses;
            self.loads += vectors;
            self.shared[0] += vectors;
            return;
        }
        self.transposes |= microkernel.transposes(profile, access).is_some();
        self.crosses_rows |= across == Stride::Far && along != Stride::Zero;
        for copy in 0..jam.map_or(1, |jam| jam.size) {
            let cell = Address::of(access, jam, copy);
            let before = self.accessed.iter().rfind(|it| it.0 == cell).map(|it| it.1);
            if before.is_some_and(|written| written || !access.is_write) {
                continue;
            }
            let is_new_row =
                !self.accessed.iter().any(|(it, _)| (it.family, it.row) == (cell.family, cell.row));
            self.accessed.push((cell, access.is_write));
            if operations >= lanes {
                // Under a condition on data, each lane would be a branch.
                self.lane_accesses += if profile.is_guarded { f64::INFINITY } else { vectors * accesses };
            }
            if along == Stride::Zero && !profile.is_guarded {
                self.start += vectors
                    * if is_partial { REDUCE_LANES } else { accesses + operations / OPERATIONS_PER_CYCLE };
                self.resident += if before.is_none() || is_partial { vectors } else { 0.0 };
                continue;
            }
            *(if access.is_write { &mut self.stores } else { &mut self.loads }) += vectors * accesses;
            self.operations += vectors * operations;
            match (across, down) {
                (Stride::Zero, Stride::Zero) => {}
                (_, Stride::Zero) => self.shared[0] += vectors,
                (Stride::Zero, _) => self.shared[1] += 1.0,
                _ => {}
            }
            let slides =
                along == Stride::Unit && microkernel.vector.is_some_and(|it| it.index != microkernel.inner());
            let takes_lines = across == Stride::Unit && !slides && (is_new_row || access.is_write);
            if (takes_lines || microkernel.transposes(profile, access).is_some()) && !access.is_at_hand {
                self.lines += vectors;
            }
            if microkernel.reductions == 0 && (across, along) == (Stride::Unit, Stride::Unit) && is_new_row {
                self.rows += 1.0;
            }
            match along {
                Stride::Far if access.is_write && !access.streams => {
                    self.jumps += rows.max(vectors) * STORED_JUMP
                }
                Stride::Far if access.is_write => self.jumps += rows * MEMORY_JUMP,
                _ if !is_new_row => {}
                Stride::Far => self.jumps += rows * if access.streams { MEMORY_JUMP } else { CACHED_JUMP },
                _ if access.streams => {
                    self.streams += rows * if access.is_write { 2.0 } else { 1.0 };
                    self.start += rows * MEMORY_JUMP;
                }
                _ => {}
            }
        }
    }
}

/// The least time between two iterations of the innermost loop.
fn latency(nest: &Subtree, profiles: &[&Profile], microkernel: &Microkernel) -> f64 {
    if !microkernel.has_recurrence(nest) {
        return 0.0;
    }
    if microkernel.reductions > 0 {
        let is_masked = microkernel.vector.is_some() && profiles.iter().any(|profile| profile.is_guarded);
        return LATENCY + if is_masked { STORE_STALL } else { 0.0 };
    }
    // Half of the simple operations are taken to lie on the chain, which also passes through memory.
    let chain = |profile: &&Profile| {
        LATENCY * profile.work.simple_operations.div_ceil(2) as f64
            + SLOW_LATENCY * (profile.work.slow_operations - profile.work.calls) as f64
    };
    let stalls = match microkernel.vector {
        Some(vector) if microkernel.recurrences(nest).any(|edge| edge.signs[vector.index].positive) => {
            STORE_STALL * (vector.size / microkernel.lanes) as f64
        }
        _ => 0.0,
    };
    LATENCY + stalls + profiles.iter().map(chain).fold(0.0, f64::max)
}

/// The time of all blocks of a loop, over that of as many iterations in full blocks. A loop that is shorter than
/// `slow_lanes` fills no register, and takes its lanes one by one.
fn waste(profile: &Profile, block: Block, has_slow_edges: bool, slow_lanes: i64) -> f64 {
    let of_exactly = |trips: i64| {
        let price = if trips < block.size.min(slow_lanes) { LANE_EDGE_PRICE } else { EDGE_PRICE };
        let partial = if trips % block.size == 0 { 0.0 } else { price };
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
