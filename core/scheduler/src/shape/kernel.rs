//! Chooses the innermost loop of a perfect nest, its vector loop, and the loop to unroll and jam.

use itertools::{Itertools, iproduct};
use kiln_scop::DependenceKind;
use kiln_target::Machine;

use super::cost;
use super::nest::{Edge, Nest};
use super::pack::packs_vectors;
use super::profile::{Extent, Profile, Touch, Walk};

const JAM_FACTORS: [i64; 6] = [2, 3, 4, 6, 8, 12];
const VECTOR_COUNTS: [i64; 5] = [1, 2, 3, 4, 8];
/// Only this many of the innermost loops are tried in each role.
const CANDIDATE_LOOPS: usize = 8;
/// A plan must beat the loops as they are by this factor.
const LEAST_GAIN: f64 = 1.1;
/// By how much LLVM's own vectors beat Kiln's on arrays of bytes.
const NARROW_GAIN: f64 = 4.0;

/// A loop whose iterations are taken several at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub index: usize,
    pub size: i64,
}

impl Block {
    /// Only a loop that is known to be no longer gets part of a register.
    pub fn suits(self, profile: &Profile, lanes: i64) -> bool {
        let Extent { trips, known } = profile.loops[self.index].extent;
        self.size >= lanes || known && trips <= self.size
    }
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// The nest's loops, outermost first.
    pub order: Vec<usize>,
    /// How many of the last loops keep updating the same cells.
    pub reductions: usize,
    /// How many of the first loops stay where they are, since other pieces share them.
    pub held: usize,
    pub vector: Option<Block>,
    pub jam: Option<Block>,
    /// The lanes of one register.
    pub lanes: i64,
    /// For one instance of each piece.
    pub cycles: f64,
}

impl Kernel {
    pub fn inner(&self) -> usize {
        self.order[self.order.len() - 1]
    }

    /// How many iterations of the loop are taken at a time.
    pub fn block(&self, index: usize) -> i64 {
        self.vector
            .iter()
            .chain(&self.jam)
            .filter(|block| block.index == index)
            .map(|block| block.size)
            .product()
    }

    /// Whether the lanes hold partial results of one reduction.
    pub fn folds(&self) -> bool {
        self.reductions > 0 && self.vector.is_some_and(|vector| vector.index == self.inner())
    }

    /// Whether the copies are neighbouring iterations of the innermost loop.
    pub fn unrolls(&self) -> bool {
        self.jam.is_some_and(|jam| jam.index == self.inner())
    }

    /// The columns in a block, if the lanes of this touch cross rows along which its copies lie side by side.
    pub fn transposes(&self, profile: &Profile, touch: &Touch) -> Option<i64> {
        let (vector, jam) = self.vector.zip(self.jam)?;
        let is_block = (touch.walks[vector.index], touch.walks[jam.index]) == (Walk::Far, Walk::Contiguous);
        (is_block && jam.size.count_ones() == 1 && !profile.is_guarded).then_some(jam.size.min(self.lanes))
    }

    pub fn transposes_any(&self, profiles: &[Profile]) -> bool {
        profiles.iter().any(|it| it.touches.iter().any(|touch| self.transposes(it, touch).is_some()))
    }

    pub fn reduction_loops(&self) -> &[usize] {
        &self.order[self.order.len() - self.reductions..]
    }

    /// Whether the copies would wait for each other in a recurrence, unless each lags behind the one before.
    pub fn needs_skew(&self, nest: &Nest) -> bool {
        let Some(jam) = self.jam else { return false };
        let chains_copies = |edge: &Edge| self.may_tie(edge) && edge.signs[jam.index].positive;
        self.reductions == 0
            && !self.unrolls()
            && self.has_recurrence(nest)
            && nest.band() == nest.loops()
            && nest.edges.iter().any(chains_copies)
    }

    /// Whether one iteration of the innermost loop needs a value from an earlier one.
    pub fn has_recurrence(&self, nest: &Nest) -> bool {
        self.recurrences(nest).next().is_some()
    }

    pub fn recurrences<'a>(&self, nest: &'a Nest) -> impl Iterator<Item = &'a Edge> {
        let is_carried = move |edge: &&Edge| edge.signs[self.inner()].positive && self.may_tie_outside(edge);
        nest.edges.iter().filter(|edge| edge.kind == DependenceKind::Flow).filter(is_carried)
    }

    /// Whether both ends may fall into one run of the innermost loop.
    fn may_tie_outside(&self, edge: &Edge) -> bool {
        self.order.iter().rev().skip(1).all(|&index| edge.signs[index].zero || self.block(index) > 1)
    }

    /// Beyond this, row pointers no longer fit the registers, and the ragged ends take over.
    fn largest_jam(&self, nest: &Nest) -> i64 {
        match self.vector {
            Some(_) if self.reductions > 0 => 12,
            _ if self.needs_skew(nest) => 6,
            _ => 8,
        }
    }

    /// Whether both ends may fall into one run of the body.
    fn may_tie(&self, edge: &Edge) -> bool {
        self.order.iter().all(|&index| edge.signs[index].zero || self.block(index) > 1)
    }

    /// A sufficient test, from the directions alone.
    fn respects(&self, edge: &Edge) -> bool {
        for &index in &self.order {
            if edge.signs[index].negative {
                return false;
            }
            if !edge.signs[index].zero && self.block(index) == 1 {
                return true;
            }
        }
        let moves = |block: Option<Block>| block.is_some_and(|block| edge.signs[block.index].positive);
        if self.unrolls() && !moves(self.vector) {
            return true;
        }
        if edge.source != edge.target {
            // Each piece runs all of its copies and lanes before the next one starts.
            return edge.source < edge.target || !(moves(self.vector) || moves(self.jam));
        }
        let in_one_copy = self.jam.is_none_or(|jam| edge.signs[jam.index].zero);
        !(in_one_copy && moves(self.vector)) || edge.fits_lanes || edge.commutes && self.folds()
    }
}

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
    let packs = profiles.iter().any(|it| it.touches.iter().any(|touch| packs_vectors(&best, it, touch)));
    let is_narrow = lanes < machine.lanes(1) && profiles.iter().all(walks_along_bytes);
    let plain = match is_narrow && !packs && nest.edges.iter().all(|edge| by_llvm.respects(edge)) {
        true => Kernel { cycles: plain.cycles.min(priced(by_llvm).cycles / NARROW_GAIN), ..plain },
        false => plain,
    };
    if best.cycles * LEAST_GAIN < plain.cycles { best } else { plain }
}
