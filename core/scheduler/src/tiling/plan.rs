//! Chooses the innermost loop of a perfect nest, its vector loop, and the loop to unroll and jam.

use std::cell::OnceCell;

use itertools::{Itertools, iproduct};
use kiln_target::Machine;
use kiln_target::thresholds::TOTAL_LANES;

use super::cost;
use super::microkernel::{Block, Microkernel};
use super::profile::{Profile, Stride};
use super::subtree::Subtree;

const JAM_FACTORS: [i64; 6] = [2, 3, 4, 6, 8, 12];
const VECTOR_COUNTS: [i64; 5] = [1, 2, 3, 4, 8];
/// Only this many of the innermost loops are tried in each role.
const CANDIDATE_LOOPS: usize = 8;
/// A plan must beat the loops as they are by this factor.
const LEAST_GAIN: f64 = 1.1;
/// By how much LLVM's own vectors beat Kiln's on arrays of bytes.
const NARROW_GAIN: f64 = 4.0;

/// LLVM gives such a loop more lanes than its widest value allows, and has idioms for sums of bytes.
fn runs_along_bytes(profile: &Profile) -> bool {
    let mut strides =
        profile.accesses.iter().filter_map(|access| Some((*access.strides.last()?, access.bytes)));
    let is_plain = profile.vectorizes && profile.work.slow_operations == 0;
    is_plain && strides.all(|(stride, bytes)| stride == Stride::Zero || bytes == 1 && stride != Stride::Far)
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
pub fn plan(machine: &Machine, nest: &Subtree, profiles: &[Profile], held: usize) -> Microkernel {
    let count = nest.loops();
    let lanes = lanes(machine, profiles);
    let reduces = |index: usize| profiles.iter().all(|profile| profile.reduces(index));
    let commutes = profiles.iter().all(|profile| profile.work.accumulator.is_some());
    let has_compound = profiles.iter().any(|profile| profile.work.is_compound);
    let counted = |mut microkernel: Microkernel| {
        microkernel.reductions = microkernel
            .order
            .iter()
            .rev()
            .take_while(|&&index| {
                index >= held
                    && reduces(index)
                    && (microkernel.block(index) == 1
                        || (commutes || microkernel.unrolls()) && index == microkernel.inner())
            })
            .count();
        microkernel
    };
    let priced = |microkernel: Microkernel| Microkernel {
        cycles: cost::cycles(machine, nest, profiles, &microkernel),
        ..microkernel
    };
    let plain = Microkernel {
        order: (0..count).collect(),
        reductions: 0,
        held,
        vector: None,
        jam: None,
        lanes,
        cycles: 0.0,
    };
    if lanes > 1
        && profiles.iter().all(|it| it.is_lone_total)
        && nest.edges.iter().all(|it| it.source == it.target)
    {
        let (vector, cycles) =
            (Some(Block { index: count - 1, size: TOTAL_LANES }), cost::of_totals(profiles, lanes));
        return Microkernel { vector, reductions: count - held.min(count - 1), cycles, ..plain };
    }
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

    let sharing = vec![OnceCell::new(); count];
    let (mut best, most) = (plain.clone(), profiles.iter().map(Profile::instances).fold(0.0, f64::max));
    for (inner, &vector, &jam) in iproduct!(loops.clone().rev(), &vectors, &jams) {
        let is = |block: Option<Block>, index| block.is_some_and(|block| block.index == index);
        if profiles[0].loops[inner].trips() == 1
            || jam.is_some_and(|it| it.index == inner || commutes && reduces(it.index)) && vector.is_none()
            || jam.is_some_and(|jam| is(vector, jam.index))
        {
            continue;
        }
        // Several vectors at a time pay only as accumulators.
        if vector.is_some_and(|vector| {
            let is_along = vector.index == inner && !(commutes && reduces(inner));
            match has_compound {
                true => vector.size > 4 * lanes,
                false => vector.size > lanes && (is_along || jam.is_some() && vector.size > 4 * lanes),
            }
        }) {
            continue;
        }
        // A panel of vectors that serves all the jammed rows stays in the cache while those go by.
        let has_panel = vector.zip(jam).filter(|_| !is(jam, inner)).is_some_and(|(vector, jam)| {
            let mut accesses = profiles.iter().flat_map(|profile| &profile.accesses);
            accesses
                .any(|it| it.strides[jam.index] == Stride::Zero && it.strides[vector.index] != Stride::Zero)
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
        let microkernel = counted(Microkernel { order, vector, jam, lanes, ..plain.clone() });
        let is_useful = |jam: Block| {
            let shares = || {
                *sharing[jam.index]
                    .get_or_init(|| profiles.iter().any(|it| it.shares(jam.index) && !it.is_guarded))
            };
            // Lanes along the rows themselves would need no shuffles.
            let mut strides =
                profiles.iter().flat_map(|it| &it.accesses).map(|access| access.strides[jam.index]);
            let has_plain_vectors =
                nest.is_parallel(jam.index) && strides.all(|stride| stride != Stride::Far);
            microkernel.transposes_any(profiles) && !has_plain_vectors
                || !microkernel.unrolls() && (microkernel.has_recurrence(nest) || shares())
        };
        // Vectors that lag by one lane would wait for each other's stores.
        let stalls = vector.is_some() && microkernel.needs_skew(nest);
        let holds_something = || {
            profiles.iter().any(|it| {
                it.loops[inner].trips() > 1
                    && it.accesses.iter().any(|it| it.strides[inner] == Stride::Zero)
                    && it.instances() == most
            })
        };
        let is_too_wide = vector.is_some_and(|it| it.size > lanes)
            && !microkernel.has_recurrence(nest)
            && !has_compound
            && !holds_something();
        if !stalls
            && !is_too_wide
            && jam.is_none_or(is_useful)
            && nest.edges.iter().all(|edge| microkernel.respects(edge))
        {
            let microkernel = priced(microkernel);
            if microkernel.cycles < best.cycles
                && jam.is_none_or(|jam| jam.size <= microkernel.largest_jam(nest))
            {
                best = microkernel;
            }
        }
    }
    let by_llvm =
        counted(Microkernel { vector: Some(Block { index: count - 1, size: lanes }), ..plain.clone() });
    let packs = profiles.iter().any(|it| it.accesses.iter().any(|access| best.packs_vectors(it, access)));
    let is_narrow = lanes < machine.lanes(1) && profiles.iter().all(runs_along_bytes);
    let plain = match is_narrow && !packs && nest.edges.iter().all(|edge| by_llvm.respects(edge)) {
        true => Microkernel { cycles: plain.cycles.min(priced(by_llvm).cycles / NARROW_GAIN), ..plain },
        false => plain,
    };
    if best.cycles * LEAST_GAIN < plain.cycles { best } else { plain }
}
