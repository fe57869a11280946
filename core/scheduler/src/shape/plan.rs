//! Chooses the innermost loop of a perfect nest, its vector loop, and the loop to unroll and jam.

use itertools::{Itertools, iproduct};
use kiln_target::Machine;

use super::cost;
use super::kernel::{Block, Kernel};
use super::nest::Nest;
use super::profile::{Profile, Walk};

const JAM_FACTORS: [i64; 6] = [2, 3, 4, 6, 8, 12];
const VECTOR_COUNTS: [i64; 5] = [1, 2, 3, 4, 8];
/// Only this many of the innermost loops are tried in each role.
const CANDIDATE_LOOPS: usize = 8;
/// A plan must beat the loops as they are by this factor.
const LEAST_GAIN: f64 = 1.1;
/// By how much LLVM's own vectors beat Kiln's on arrays of bytes.
const NARROW_GAIN: f64 = 4.0;

/// LLVM gives such a loop more lanes than its widest value allows, and has idioms for sums of bytes.
fn walks_along_bytes(profile: &Profile) -> bool {
    let mut walks = profile.touches.iter().filter_map(|touch| Some((*touch.walks.last()?, touch.bytes)));
    let is_plain = profile.vectorizes && profile.work.slow_operations == 0;
    is_plain && walks.all(|(walk, bytes)| walk == Walk::Still || bytes == 1 && walk != Walk::Far)
}

/// The lanes of one register.
pub fn lanes(machine: &Machine, profiles: &[Profile]) -> i64 {
    machine.lanes(profiles.iter().map(|profile| profile.work.widest_bytes).max().unwrap_or(1))
}

/// The lanes that a loop may get.
pub fn vector_sizes(lanes: i64) -> Vec<i64> {
    let whole = VECTOR_COUNTS.map(|vectors| vectors * lanes);
    whole
        .into_iter()
        .filter(|_| lanes > 1)
        .chain([lanes / 2, lanes / 4].into_iter().filter(|&it| it >= 4))
        .collect()
}

/// The cheapest legal plan. `profiles` has one entry for each piece of the nest, which is perfect.
pub fn plan(machine: &Machine, nest: &Nest, profiles: &[Profile], held: usize) -> Kernel {
    let count = nest.loops();
    let lanes = lanes(machine, profiles);
    let reduces = |index: usize| profiles.iter().all(|profile| profile.reduces(index));
    let commutes = profiles.iter().all(|profile| profile.work.accumulator.is_some());
    let counted = |mut kernel: Kernel| {
        kernel.reductions = kernel
            .order
            .iter()
            .rev()
            .take_while(|&&index| {
                index >= held
                    && reduces(index)
                    && (kernel.block(index) == 1 || (commutes || kernel.unrolls()) && index == kernel.inner())
            })
            .count();
        kernel
    };
    let priced = |kernel: Kernel| Kernel { cycles: cost::cycles(machine, nest, profiles, &kernel), ..kernel };
    let plain = Kernel {
        order: (0..count).collect(),
        reductions: 0,
        held,
        vector: None,
        jam: None,
        lanes,
        cycles: 0.0,
    };
    let plain = priced(counted(plain));

    let loops = count.saturating_sub(CANDIDATE_LOOPS).max(held)..count;
    let blocks = |sizes: Vec<i64>, allowed: fn(&Profile) -> bool| {
        let can_block =
            |&index: &usize| profiles.iter().all(|profile| allowed(profile) && profile.loops[index].dense);
        let some = iproduct!(loops.clone().rev().filter(can_block), sizes)
            .map(|(index, size)| Some(Block { index, size }));
        [None].into_iter().chain(some).collect_vec()
    };
    let (mut vectors, jams) =
        (blocks(vector_sizes(lanes), |it| it.vectorizes), blocks(JAM_FACTORS.into(), |it| it.jams));
    vectors.retain(|vector| vector.is_none_or(|vector| vector.suits(&profiles[0], lanes)));

    let (mut best, most) = (plain.clone(), profiles.iter().map(Profile::instances).fold(0.0, f64::max));
    for (inner, &vector, &jam) in iproduct!(loops.clone().rev(), &vectors, &jams) {
        let is = |block: Option<Block>, index| block.is_some_and(|block| block.index == index);
        if profiles[0].loops[inner].trips() == 1
            || is(jam, inner) && vector.is_none()
            || jam.is_some_and(|jam| is(vector, jam.index))
        {
            continue;
        }
        // Several vectors at a time pay only as accumulators.
        if vector.is_some_and(|vector| {
            let is_along = vector.index == inner && !(commutes && reduces(inner));
            vector.size > lanes && (is_along || jam.is_some() && vector.size > 4 * lanes)
        }) {
            continue;
        }
        // A panel of vectors that serves all the jammed rows stays in the cache while those go by.
        let has_panel = vector.zip(jam).filter(|_| !is(jam, inner)).is_some_and(|(vector, jam)| {
            let mut touches = profiles.iter().flat_map(|profile| &profile.touches);
            touches.any(|it| it.walks[jam.index] == Walk::Still && it.walks[vector.index] != Walk::Still)
        });
        let rank = |&index: &usize| match () {
            _ if index < held => 0,
            _ if index == inner => 4,
            _ if is(jam, index) => 1 + usize::from(has_panel),
            _ if is(vector, index) => 2 - usize::from(has_panel),
            _ if reduces(inner) && reduces(index) => 3,
            _ => 0,
        };
        let (order, lanes) =
            ((0..count).sorted_by_key(rank).collect(), vector.map_or(lanes, |it| it.size.min(lanes)));
        let kernel = counted(Kernel { order, vector, jam, lanes, ..plain.clone() });
        let is_useful = |jam: Block| {
            let shares = || profiles.iter().any(|it| it.shares(jam.index) && !it.is_guarded);
            // Lanes along the rows themselves would need no shuffles.
            let mut walks = profiles.iter().flat_map(|it| &it.touches).map(|touch| touch.walks[jam.index]);
            let has_plain_vectors = nest.is_parallel(jam.index) && walks.all(|walk| walk != Walk::Far);
            kernel.transposes_any(profiles) && !has_plain_vectors
                || !kernel.unrolls() && (kernel.has_recurrence(nest) || shares())
        };
        // Vectors that lag by one lane would wait for each other's stores.
        let stalls = vector.is_some() && kernel.needs_skew(nest);
        let holds_something = || {
            profiles.iter().any(|it| {
                it.loops[inner].trips() > 1
                    && it.touches.iter().any(|it| it.walks[inner] == Walk::Still)
                    && it.instances() == most
            })
        };
        let is_too_wide =
            vector.is_some_and(|it| it.size > lanes) && !kernel.has_recurrence(nest) && !holds_something();
        if !stalls
            && !is_too_wide
            && jam.is_none_or(is_useful)
            && nest.edges.iter().all(|edge| kernel.respects(edge))
        {
            let kernel = priced(kernel);
            if kernel.cycles < best.cycles && jam.is_none_or(|jam| jam.size <= kernel.largest_jam(nest)) {
                best = kernel;
            }
        }
    }
    let by_llvm = counted(Kernel { vector: Some(Block { index: count - 1, size: lanes }), ..plain.clone() });
    let packs = profiles.iter().any(|it| it.touches.iter().any(|touch| best.packs_vectors(it, touch)));
    let is_narrow = lanes < machine.lanes(1) && profiles.iter().all(walks_along_bytes);
    let plain = match is_narrow && !packs && nest.edges.iter().all(|edge| by_llvm.respects(edge)) {
        true => Kernel { cycles: plain.cycles.min(priced(by_llvm).cycles / NARROW_GAIN), ..plain },
        false => plain,
    };
    if best.cycles * LEAST_GAIN < plain.cycles { best } else { plain }
}
