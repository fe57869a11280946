//! A schedule whose pieces keep their numbers while they move.

use std::ops::{Index, IndexMut};

use itertools::Itertools;
use kiln_math::{Constraint, Expr};
use kiln_scop::{Dimension, Piece, Schedule, StatementId};

/// Two nests with the same pieces list them in the same order.
#[derive(Clone, Debug)]
pub struct Pieces(pub Vec<Piece>);

/// What tells a piece from the others, wherever it runs.
pub fn identity(piece: &Piece) -> (StatementId, Vec<Constraint>) {
    (piece.statement, piece.conditions.iter().map(Constraint::tightened).sorted().collect())
}

impl Pieces {
    pub fn of(schedule: &Schedule) -> Pieces {
        Pieces(schedule.pieces.iter().cloned().sorted_by_cached_key(identity).collect())
    }

    pub fn schedule(&self) -> Schedule {
        let pieces = self.0.iter().cloned().sorted_by(|left, right| left.position.cmp(&right.position));
        Schedule { pieces: pieces.collect() }
    }

    pub fn under(&self, prefix: &[usize]) -> Vec<usize> {
        self.0.iter().positions(|piece| piece.position.starts_with(prefix)).collect()
    }

    /// Numbers the children of every loop densely from 0.
    pub fn renumber(&mut self) {
        renumber(self.0.iter_mut().map(|piece| &mut piece.position));
    }

    /// Cuts the loops from `level` inwards, so that the loop or piece at `at` has them to itself.
    pub fn isolate(&mut self, at: &[usize], level: usize) {
        for piece in self.0.iter_mut().filter(|piece| piece.position.starts_with(&at[..level])) {
            let is_inside = piece.position.starts_with(at);
            let is_after = !is_inside && piece.position[..] > *at;
            piece.position[level] += usize::from(is_inside) + 2 * usize::from(is_after);
        }
        self.renumber();
    }

    /// Wraps a piece in an innermost loop of its own.
    pub fn embed(&mut self, piece: usize, expr: Expr) {
        self[piece].dimensions.push(Dimension::new(expr, ""));
        self[piece].position.push(0);
    }

    /// Takes from each piece the loop at its level. What that loop held of them takes its place.
    pub fn dissolve(&mut self, levels: impl IntoIterator<Item = (usize, usize)>) {
        let spacing = self.0.len() + 1;
        self.0.iter_mut().flat_map(|piece| &mut piece.position).for_each(|position| *position *= spacing);
        for (piece, level) in levels {
            let Piece { position, dimensions, .. } = &mut self[piece];
            position[level] += 1 + position.remove(level + 1) / spacing;
            dimensions.remove(level);
        }
        self.renumber();
    }

    /// Fuses the loops at `level` of pieces that have them to themselves.
    pub fn fuse(&mut self, pieces: &[usize], level: usize) {
        let children = pieces.iter().map(|&piece| self[piece].position[..level + 2].to_vec());
        let children = children.sorted().dedup().collect_vec();
        for &piece in pieces {
            let position = &mut self[piece].position;
            position[level + 1] = children.partition_point(|child| child[..] < position[..level + 2]);
            position[..=level].copy_from_slice(&children[0][..=level]);
        }
        self.renumber();
    }
}

pub fn renumber<'a>(positions: impl Iterator<Item = &'a mut Vec<usize>>) {
    let (mut old, mut dense) = (Vec::new(), Vec::new());
    for position in positions.sorted() {
        let fork = old.iter().zip(position.iter()).take_while(|(left, right)| left == right).count();
        dense.truncate(fork + 1);
        dense.last_mut().into_iter().for_each(|last| *last += 1);
        dense.resize(position.len(), 0);
        old = std::mem::replace(position, dense.clone());
    }
}

impl Index<usize> for Pieces {
    type Output = Piece;

    fn index(&self, piece: usize) -> &Piece {
        &self.0[piece]
    }
}

impl IndexMut<usize> for Pieces {
    fn index_mut(&mut self, piece: usize) -> &mut Piece {
        &mut self.0[piece]
    }
}
