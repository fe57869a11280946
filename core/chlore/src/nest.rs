//! A schedule whose pieces keep their numbers while they move.

use std::ops::{Index, IndexMut};

use itertools::Itertools;
use kiln_model::{Constraint, Dimension, Expr, Piece, Schedule, StatementId};

/// Two nests with the same pieces list them in the same order.
#[derive(Clone, Debug)]
pub struct Nest(pub Vec<Piece>);

/// What tells a piece from the others, wherever it runs.
pub fn identity(piece: &Piece) -> (StatementId, Vec<Constraint>) {
    (piece.statement, piece.conditions.iter().map(Constraint::tightened).sorted().collect())
}

impl Nest {
    pub fn of(schedule: &Schedule) -> Nest {
        Nest(schedule.pieces.iter().cloned().sorted_by_cached_key(identity).collect())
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

    /// Cuts the loops from row `row` inwards, so that the loop or piece at `at` has them to itself.
    pub fn isolate(&mut self, at: &[usize], row: usize) {
        for piece in self.0.iter_mut().filter(|piece| piece.position.starts_with(&at[..row])) {
            let is_inside = piece.position.starts_with(at);
            let is_after = !is_inside && piece.position[..] > *at;
            piece.position[row] += usize::from(is_inside) + 2 * usize::from(is_after);
        }
        self.renumber();
    }

    /// Wraps a piece in an innermost loop of its own.
    pub fn embed(&mut self, piece: usize, date: Expr) {
        self[piece].dimensions.push(Dimension::new(date, ""));
        self[piece].position.push(0);
    }

    /// Takes away a loop from pieces that fill the loop around it. Its children take its place.
    pub fn dissolve(&mut self, pieces: &[usize], row: usize) {
        let past_any_child = self.0.len();
        for &piece in pieces {
            let Piece { position, dimensions, .. } = &mut self[piece];
            position[row] = position[row] * past_any_child + position.remove(row + 1);
            dimensions.remove(row);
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

impl Index<usize> for Nest {
    type Output = Piece;

    fn index(&self, piece: usize) -> &Piece {
        &self.0[piece]
    }
}

impl IndexMut<usize> for Nest {
    fn index_mut(&mut self, piece: usize) -> &mut Piece {
        &mut self.0[piece]
    }
}
