//! Vectors around a whole imperfect nest: each lane runs one iteration of a parallel loop, with all the loops in it.
//! What those pass to each other then stays in registers or a small buffer, where distribution would need a tile.

use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_math::Atom;
use kiln_scop::{Piece, Result};
use kiln_target::costs::BUFFER_PRICE;

use super::microkernel::{Block, IN_BLOCKS, Microkernel, vectors};
use super::profile::{Profile, Stride};
use super::subtree::Subtree;
use super::tiler::Tiler;
use super::{cost, plan};

/// The most iterations of inner loops that LLVM unrolls completely.
const UNROLLED: i64 = 27;

/// The columns that an inner loop may take at a time.
const BLOCK_WIDTHS: [i64; 2] = [4, 8];

struct Around {
    vector: Block,
    /// Of one register.
    lanes: i64,
    /// The innermost loops that are unrolled, each by a piece in it, and how often.
    unrolled: Vec<(usize, i64)>,
}

impl Tiler<'_> {
    /// Tells whether the nest is better off without distribution, and has then given it its vectors.
    pub(super) fn keep_together(&mut self, nest: &Subtree) -> Result<bool> {
        if self.is_left_to_llvm(nest)? {
            return Ok(true);
        }
        let Some(Around { vector, lanes, unrolled }) = self.lanes_around(nest)? else { return Ok(false) };
        for (piece, factor) in unrolled {
            let at = nest.pieces[piece].position[..nest.pieces[piece].depth()].to_vec();
            self.push(Step::Unroll { at, factor }, IN_BLOCKS)?;
        }
        let reason = format!("all the inner loops run in {}", vectors(vector.size, lanes));
        self.push(Step::Vectorize { at: nest.position(vector.index), lanes: vector.size }, reason)?;
        Ok(true)
    }

    /// The sets of pieces that temporaries tie, if there are several and one of them is best kept together.
    pub(super) fn tied_groups(&self, nest: &Subtree) -> Result<Option<Vec<Vec<usize>>>> {
        let groups = nest.tied_components();
        for group in groups.iter().filter(|_| groups.len() > 1).map(|group| nest.only(group)) {
            if self.is_left_to_llvm(&group)? || self.lanes_around(&group)?.is_some() {
                return Ok(Some(groups));
            }
        }
        Ok(None)
    }

    /// Whether the inner loops are so short that LLVM unrolls them, and then vectorizes the loop around them. It keeps
    /// their temporaries in registers throughout.
    fn is_left_to_llvm(&self, nest: &Subtree) -> Result<bool> {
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
                    .accesses
                    .iter()
                    .all(|it| it.strides[index] != Stride::Far || self.region.private_loops(it.site) > 0)
        };
        Ok(nest.pieces.iter().all(is_rectangular)
            && (0..nest.loops()).any(|index| profiles.iter().all(|profile| unrolls_inside(index, profile))))
    }

    /// The loop and its lanes, if that is cheaper than a microkernel for each part of the nest.
    fn lanes_around(&self, nest: &Subtree) -> Result<Option<Around>> {
        let free = (0..nest.loops()).filter(|&index| nest.is_parallel(index)).collect_vec();
        if nest.is_perfect() || free.is_empty() {
            return Ok(None);
        }
        let profiles = self.profiles(nest)?;
        let lanes = plan::lanes(&self.machine, &profiles);
        if lanes == 1 || !profiles.iter().all(|profile| profile.vectorizes) {
            return Ok(None);
        }
        let (mut best, mut least) = (None, BUFFER_PRICE * self.cycles_apart(nest, &profiles)?);
        for (&index, size) in iproduct!(free.iter().rev(), plan::vector_sizes(lanes)) {
            let vector = Block { index, size };
            if profiles.iter().all(|profile| profile.loops[index].dense && vector.suits(profile, lanes)) {
                let (cycles, around) = self.together(nest, &profiles, vector, lanes.min(size));
                if cycles < least {
                    (best, least) = (Some(around), cycles);
                }
            }
        }
        Ok(best)
    }

    fn cycles_apart(&self, nest: &Subtree, profiles: &[Profile]) -> Result<f64> {
        let mut cycles = 0.0;
        for cluster in self.clusters(nest)? {
            let parts = if nest.only(&cluster).is_perfect() { vec![cluster] } else { bodies(nest, &cluster) };
            for part in parts {
                cycles += self.plan(&nest.only(&part), 0)?.cycles * profiles[part[0]].instances();
            }
        }
        Ok(cycles)
    }

    /// With its cycles.
    fn together(&self, nest: &Subtree, profiles: &[Profile], vector: Block, lanes: i64) -> (f64, Around) {
        let (mut cycles, mut unrolled) = (0.0, Vec::new());
        for body in bodies(nest, &(0..nest.pieces.len()).collect_vec()) {
            let own = body
                .iter()
                .map(|&piece| self.in_lanes(nest, profiles[piece].clone(), vector.index))
                .collect_vec();
            let (part, count) = (nest.only(&body), own[0].loops.len());
            let reduces = |index: &usize| own.iter().all(|profile| profile.reduces(*index));
            let microkernel = Microkernel {
                order: (0..count).collect(),
                reductions: (nest.loops()..count).rev().take_while(reduces).count(),
                held: 0,
                vector: Some(vector),
                jam: None,
                lanes,
                cycles: 0.0,
            };
            let may_unroll =
                count > nest.loops() && own.iter().all(|it| it.jams && it.loops[count - 1].dense);
            let in_blocks = BLOCK_WIDTHS.map(|size| Microkernel {
                jam: Some(Block { index: count - 1, size }),
                ..microkernel.clone()
            });
            let in_blocks = in_blocks.into_iter().filter(|it| may_unroll && it.transposes_any(&own));
            let priced = [microkernel]
                .into_iter()
                .chain(in_blocks)
                .map(|it| (cost::cycles(&self.machine, &part, &own, &it), it.jam));
            let (each, jam) = priced.min_by(|left, right| left.0.total_cmp(&right.0)).expect("one is plain");
            cycles += each * own[0].instances();
            unrolled.extend(jam.map(|jam| (body[0], jam.size)));
        }
        (cycles, Around { vector, lanes, unrolled })
    }

    /// The temporaries that are private to the loop get buffers with the lanes side by side.
    fn in_lanes(&self, nest: &Subtree, mut profile: Profile, index: usize) -> Profile {
        for access in &mut profile.accesses {
            let piece = nest.pieces.iter().find(|piece| piece.statement == access.site.statement);
            let dimension = &piece.expect("the profile is of this nest").dimensions[nest.outer + index].expr;
            let is_private = (0..self.region.copied_loops(access.site)).any(|it| dimension.uses_iterator(it));
            let is_moved = access.strides[index] == Stride::Far || self.region.private_loops(access.site) > 0;
            if is_private && is_moved {
                access.set_strides(Stride::Near(2));
                access.strides[index] = Stride::Unit;
                (access.streams, access.is_at_hand) = (false, true);
            }
        }
        profile
    }
}

/// The runs of pieces that have all their loops in common.
fn bodies(nest: &Subtree, pieces: &[usize]) -> Vec<Vec<usize>> {
    pieces.chunk_by(|&left, &right| nest.only(&[left, right]).is_perfect()).map(Vec::from).collect()
}
