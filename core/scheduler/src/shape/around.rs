//! Vectors around a whole imperfect nest: each lane runs one iteration of a parallel loop, with all the loops in it.
//! What those pass to each other then stays in registers or a small buffer, where distribution would need a tile.

use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_model::Result;

use super::kernel::{self, Block, Kernel, VECTOR_COUNTS};
use super::nest::Nest;
use super::profile::{Profile, Walk};
use super::{Shaper, cost, inner};

impl Shaper<'_> {
    /// The loop and its lanes, if that is cheaper than a kernel for each part of the nest.
    pub(super) fn lanes_around(&self, nest: &Nest) -> Result<Option<Block>> {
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

    pub(super) fn vectorize_around(&mut self, nest: &Nest, vector: Block) -> Result<()> {
        let lanes = kernel::lanes(&self.machine, &self.profiles(nest)?);
        let reason = format!("{} go through the inner loops together", inner::vectors(vector.size, lanes));
        self.push(Step::Vectorize { at: nest.position(vector.index), lanes: vector.size }, reason)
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
                    .for_each(|walk| *walk = Walk::Near);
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
