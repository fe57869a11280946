//! Vectors around a whole imperfect nest: each lane runs one iteration of a parallel loop, with all the loops in it.
//! What those pass to each other then stays in registers or a small buffer, where distribution would need a tile.

use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_model::{Atom, Piece, Result};

use super::kernel::{self, Block, Kernel, VECTOR_COUNTS};
use super::nest::Nest;
use super::profile::{Profile, Walk};
use super::{Shaper, cost, inner};

/// The most iterations of inner loops that LLVM unrolls completely.
const UNROLLED: i64 = 27;

impl Shaper<'_> {
    /// Tells whether the nest is better off without distribution, and has then given it its vectors.
    pub(super) fn keep_together(&mut self, nest: &Nest) -> Result<bool> {
        if self.is_left_to_llvm(nest)? {
            return Ok(true);
        }
        let Some(vector) = self.lanes_around(nest)? else { return Ok(false) };
        let lanes = kernel::lanes(&self.machine, &self.profiles(nest)?);
        let reason = format!("{} go through the inner loops together", inner::vectors(vector.size, lanes));
        self.push(Step::Vectorize { at: nest.position(vector.index), lanes: vector.size }, reason)?;
        Ok(true)
    }

    /// Whether the inner loops are so short that LLVM unrolls them, and then vectorizes the loop around them. It keeps
    /// their temporaries in registers throughout.
    fn is_left_to_llvm(&self, nest: &Nest) -> Result<bool> {
        if nest.is_perfect() || !(0..nest.loops()).all(|index| nest.is_parallel(index)) {
            return Ok(false);
        }
        let profiles = self.profiles(nest)?;
        let is_rectangular = |piece: &Piece| {
            let mut bounds = self.region.scop[piece.statement].domain.constraints().chain(&piece.conditions);
            bounds.all(|it| {
                it.expr.terms().iter().filter(|term| !matches!(term.0, Atom::Parameter(_))).count() <= 1
            })
        };
        let unrolls_inside = |index: usize, profile: &Profile| {
            let inner = &profile.loops[index + 1..];
            inner.iter().all(|it| it.extent.known)
                && inner.iter().fold(1, |all, it| it.extent.trips.saturating_mul(all)) <= UNROLLED
                && profile.vectorizes
                && profile
                    .touches
                    .iter()
                    .all(|it| it.walks[index] != Walk::Far || self.region.private_loops(it.site) > 0)
        };
        Ok(nest.pieces.iter().all(is_rectangular)
            && (0..nest.loops()).any(|index| profiles.iter().all(|profile| unrolls_inside(index, profile))))
    }

    /// The loop and its lanes, if that is cheaper than a kernel for each part of the nest.
    fn lanes_around(&self, nest: &Nest) -> Result<Option<Block>> {
        let free = (0..nest.loops()).filter(|&index| nest.is_parallel(index)).collect_vec();
        if nest.is_perfect() || free.is_empty() {
            return Ok(None);
        }
        let profiles = self.profiles(nest)?;
        let lanes = kernel::lanes(&self.machine, &profiles);
        if lanes == 1 || !profiles.iter().all(|profile| profile.vectorizes) {
            return Ok(None);
        }
        let (mut best, mut least) = (None, self.cycles_apart(nest, &profiles)?);
        for (&index, count) in iproduct!(free.iter().rev(), VECTOR_COUNTS) {
            let vector = Block { index, size: count * lanes };
            let cycles = self.cycles_together(nest, &profiles, vector, lanes);
            if cycles < least && profiles.iter().all(|profile| profile.loops[index].dense) {
                (best, least) = (Some(vector), cycles);
            }
        }
        Ok(best)
    }

    fn cycles_apart(&self, nest: &Nest, profiles: &[Profile]) -> Result<f64> {
        let mut cycles = 0.0;
        for cluster in self.clusters(nest)? {
            let parts = if nest.only(&cluster).is_perfect() { vec![cluster] } else { bodies(nest, &cluster) };
            for part in parts {
                cycles += self.plan(&nest.only(&part), 0)?.cycles * profiles[part[0]].instances();
            }
        }
        Ok(cycles)
    }

    fn cycles_together(&self, nest: &Nest, profiles: &[Profile], vector: Block, lanes: i64) -> f64 {
        let each = |body: Vec<usize>| {
            let own = body
                .iter()
                .map(|&piece| self.in_lanes(nest, profiles[piece].clone(), vector.index))
                .collect_vec();
            let (part, count) = (nest.only(&body), own[0].loops.len());
            let reduces = |index: &usize| own.iter().all(|profile| profile.reduces(*index));
            let kernel = Kernel {
                order: (0..count).collect(),
                reductions: (nest.loops()..count).rev().take_while(reduces).count(),
                held: 0,
                vector: Some(vector),
                jam: None,
                lanes,
                cycles: 0.0,
            };
            cost::cycles(&self.machine, &part, &own, &kernel) * own[0].instances()
        };
        bodies(nest, &(0..nest.pieces.len()).collect_vec()).into_iter().map(each).sum()
    }

    /// The temporaries that are private to the loop get buffers with the lanes side by side.
    fn in_lanes(&self, nest: &Nest, mut profile: Profile, index: usize) -> Profile {
        for touch in &mut profile.touches {
            let piece = nest.pieces.iter().find(|piece| piece.statement == touch.site.statement);
            let date = &piece.expect("the profile is of this nest").dimensions[nest.outer + index].expr;
            let is_private = (0..self.region.copied_loops(touch.site)).any(|it| date.uses_iterator(it));
            let is_moved = touch.walks[index] == Walk::Far || self.region.private_loops(touch.site) > 0;
            if is_private && is_moved {
                touch
                    .walks
                    .iter_mut()
                    .filter(|walk| **walk != Walk::Still)
                    .for_each(|walk| *walk = Walk::Near(2));
                touch.walks[index] = Walk::Contiguous;
                (touch.streams, touch.is_at_hand) = (false, true);
            }
        }
        profile
    }
}

/// The runs of pieces that have all their loops in common.
fn bodies(nest: &Nest, pieces: &[usize]) -> Vec<Vec<usize>> {
    pieces.chunk_by(|&left, &right| nest.only(&[left, right]).is_perfect()).map(Vec::from).collect()
}
