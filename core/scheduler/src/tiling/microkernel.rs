//! The innermost loops of a perfect nest, with the roles that they have been given.

use kiln_scop::DependenceKind;

use super::profile::{AccessPattern, Extent, Profile, Stride};
use super::subtree::{Edge, Subtree};

pub const IN_BLOCKS: &str = "pieces of rows are transposed in registers";
/// How often each cell of a copy must be read.
const LEAST_REUSE: i64 = 32;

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
pub struct Microkernel {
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

impl Microkernel {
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

    /// Whether the lanes are neighbouring iterations of the innermost loop.
    pub fn has_inner_lanes(&self) -> bool {
        self.vector.is_some_and(|it| it.index == self.inner())
    }

    /// Whether the lanes hold partial results of one reduction.
    pub fn reduces_lanes(&self) -> bool {
        self.reductions > 0 && self.has_inner_lanes()
    }

    /// Whether the copies are neighbouring iterations of the innermost loop.
    pub fn unrolls(&self) -> bool {
        self.jam.is_some_and(|jam| jam.index == self.inner())
    }

    /// The columns in a block, if the lanes of this access cross rows along which its copies lie side by side.
    pub fn transposes(&self, profile: &Profile, access: &AccessPattern) -> Option<i64> {
        let (vector, jam) = self.vector.zip(self.jam)?;
        let is_block =
            (access.strides[vector.index], access.strides[jam.index]) == (Stride::Far, Stride::Unit);
        (is_block && jam.size.count_ones() == 1 && !profile.is_guarded).then_some(jam.size.min(self.lanes))
    }

    pub fn transposes_any(&self, profiles: &[Profile]) -> bool {
        profiles.iter().any(|it| it.accesses.iter().any(|access| self.transposes(it, access).is_some()))
    }

    /// Whether the vectors of this operand come from a copy, which then serves all the jammed rows.
    pub fn packs_vectors(&self, profile: &Profile, access: &AccessPattern) -> bool {
        let Some((vector, jam)) = self.vector.zip(self.jam) else { return false };
        let (across, along) = (access.strides[vector.index], access.strides[self.inner()]);
        let is_scattered =
            matches!((across, along), (Stride::Near(_) | Stride::Far, _) | (Stride::Unit, Stride::Far));
        self.reductions > 0
            && !self.unrolls()
            && access.may_be_copied
            && is_scattered
            && along != Stride::Zero
            && access.strides[jam.index] == Stride::Zero
            && profile.loops[jam.index].trips() >= LEAST_REUSE
    }

    /// Whether this operand, which all lanes share, would otherwise come from another row in each iteration, or need
    /// the same arithmetic again for each block of vectors.
    pub fn packs_scalars(&self, profile: &Profile, access: &AccessPattern) -> bool {
        let Some((vector, jam)) = self.vector.zip(self.jam) else { return false };
        self.reductions > 0
            && !self.unrolls()
            && access.may_be_copied
            && access.strides[vector.index] == Stride::Zero
            && access.strides[jam.index] != Stride::Zero
            && (access.strides[self.inner()] == Stride::Far || profile.work.prepares(access.site.access))
            && profile.loops[vector.index].trips() >= 4 * vector.size
    }

    pub fn reduction_loops(&self) -> &[usize] {
        &self.order[self.order.len() - self.reductions..]
    }

    /// Whether the copies would wait for each other in a recurrence, unless each lags behind the one before.
    pub fn needs_skew(&self, nest: &Subtree) -> bool {
        let Some(jam) = self.jam else { return false };
        let chains_copies = |edge: &Edge| self.may_tie(edge) && edge.signs[jam.index].positive;
        self.reductions == 0
            && !self.unrolls()
            && self.has_recurrence(nest)
            && nest.band() == nest.loops()
            && nest.edges.iter().any(chains_copies)
    }

    /// Whether one iteration of the innermost loop needs a value from an earlier one.
    pub fn has_recurrence(&self, nest: &Subtree) -> bool {
        self.recurrences(nest).next().is_some()
    }

    pub fn recurrences<'a>(&self, nest: &'a Subtree) -> impl Iterator<Item = &'a Edge> {
        let is_carried = move |edge: &&Edge| edge.signs[self.inner()].positive && self.may_tie_outside(edge);
        nest.edges.iter().filter(|edge| edge.kind == DependenceKind::Flow).filter(is_carried)
    }

    /// Whether both ends may fall into one run of the innermost loop.
    fn may_tie_outside(&self, edge: &Edge) -> bool {
        self.order.iter().rev().skip(1).all(|&index| edge.signs[index].zero || self.block(index) > 1)
    }

    /// Beyond this, row pointers no longer fit the registers, and the ragged ends take over.
    pub fn largest_jam(&self, nest: &Subtree) -> i64 {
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
    pub fn respects(&self, edge: &Edge) -> bool {
        let shares_vector = self.vector.is_some_and(|it| !edge.signs[it.index].always_zero());
        if edge.commutes && edge.source == edge.target && (!shares_vector || self.reduces_lanes()) {
            return true;
        }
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
        !(in_one_copy && moves(self.vector)) || edge.fits_lanes || edge.commutes && self.reduces_lanes()
    }
}

pub fn vectors(size: i64, lanes: i64) -> String {
    match size / lanes {
        1 => format!("one vector of {lanes}"),
        count => format!("{count} vectors of {lanes}"),
    }
}
