//! Schedules in 2d+1 form. Each time dimension is a function of the statement's iterators, so a tile
//! loop is `floor(i / 32)` and no directive has to solve for anything.

use crate::StatementId;
use kiln_math::{Constraint, Expr};
use serde::{Deserialize, Serialize};

/// A union of pieces. Each instance of each statement lies in exactly one, and has a timestamp of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Schedule {
    /// Sorted by position, once normalized.
    pub pieces: Vec<Piece>,
}

/// The timestamps `(b0, t1, b1, ..., tn, bn)` of those instances of a statement that meet `conditions`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Piece {
    pub statement: StatementId,
    /// Constraints on the statement's iterators, from index-set splitting.
    pub conditions: Vec<Constraint>,
    /// The beta vector: one position more than there are dimensions. No piece's is a prefix of another's.
    pub position: Vec<usize>,
    pub dimensions: Vec<Dimension>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dimension {
    /// From the statement's iterators and the parameters.
    pub expr: Expr,
    /// Unique within the piece, and follows the loop wherever it is moved.
    pub name: String,
    pub mark: Mark,
    /// The statement's reads, by number among its accesses, that take their values from a copy. Each iteration
    /// starts by making that copy, in the order of the loops inside.
    pub packed: Vec<usize>,
}

/// How a loop runs. All the pieces in a loop carry the same mark for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mark {
    #[default]
    Sequential,
    Parallel,
    /// The dimension is some `e mod n`, and the loop becomes `n` copies of its body.
    Unrolled(i64),
    /// The dimension is some `e mod n`, and the loop becomes `n` lanes. It holds one piece and nothing else.
    Vector(i64),
}

impl Mark {
    /// The number of copies or lanes, for a loop that leaves no loop in the code.
    pub fn copies(self) -> Option<i64> {
        match self {
            Mark::Unrolled(count) | Mark::Vector(count) => Some(count),
            Mark::Sequential | Mark::Parallel => None,
        }
    }
}

impl Dimension {
    /// Whether it is a loop in the code, and not copies or lanes.
    pub fn is_real(&self) -> bool {
        self.mark.copies().is_none()
    }

    pub fn new(expr: Expr, name: impl Into<String>) -> Dimension {
        Dimension { expr, name: name.into(), mark: Mark::Sequential, packed: Vec::new() }
    }
}

impl Piece {
    /// The piece that runs a whole statement in the order of its own iterators.
    pub fn identity(statement: StatementId, position: Vec<usize>, iterators: &[String]) -> Piece {
        let dimension = |(index, name): (usize, &String)| Dimension::new(Expr::iterator(index), name);
        let dimensions = iterators.iter().enumerate().map(dimension).collect();
        Piece { statement, conditions: Vec::new(), position, dimensions }
    }

    pub fn depth(&self) -> usize {
        self.dimensions.len()
    }

    /// The number of loops around both pieces.
    pub fn shared_loops(&self, other: &Piece) -> usize {
        let same = self.position.iter().zip(&other.position).take_while(|(left, right)| left == right);
        same.count().min(self.depth())
    }

    /// Its innermost dimension, if that is the lanes of a vector.
    pub fn lanes(&self) -> Option<&Dimension> {
        self.dimensions.last().filter(|dimension| matches!(dimension.mark, Mark::Vector(_)))
    }

    /// That one instance lies in this piece, and another, whose iterators start at `offset`, in `other`.
    pub fn conditions_with(&self, other: &Piece, offset: usize) -> Vec<Constraint> {
        let shifted = other.conditions.iter().map(|it| it.map(|expr| expr.offset_iterators(offset)));
        self.conditions.iter().cloned().chain(shifted).collect()
    }

    /// The timestamp of one instance. Timestamps compare lexicographically.
    pub fn timestamp(&self, iterators: &[i64], parameters: &[i64]) -> Vec<i64> {
        let times = self.dimensions.iter().map(|dimension| dimension.expr.evaluate(iterators, parameters));
        itertools::interleave(self.position.iter().map(|&position| position as i64), times).collect()
    }
}

impl Schedule {
    /// The pieces inside the loop at `prefix`, or the piece at that position.
    pub fn under<'a>(&'a self, prefix: &'a [usize]) -> impl Iterator<Item = &'a Piece> + Clone {
        self.pieces.iter().filter(move |piece| piece.position.starts_with(prefix))
    }

    pub fn under_mut<'a>(&'a mut self, prefix: &'a [usize]) -> impl Iterator<Item = &'a mut Piece> {
        self.pieces.iter_mut().filter(move |piece| piece.position.starts_with(prefix))
    }

    pub fn pieces_of(&self, statement: StatementId) -> impl Iterator<Item = &Piece> + Clone {
        self.pieces.iter().filter(move |piece| piece.statement == statement)
    }

    pub fn is_loop(&self, prefix: &[usize]) -> bool {
        !prefix.is_empty() && self.under(prefix).any(|piece| piece.position.len() > prefix.len())
    }

    /// The number of loops and pieces directly inside `prefix`, which may be the root.
    pub fn child_count(&self, prefix: &[usize]) -> usize {
        self.under(prefix)
            .filter_map(|piece| piece.position.get(prefix.len()))
            .max()
            .map_or(0, |last| last + 1)
    }

    /// Sorts the pieces and numbers the children of every loop densely from 0.
    pub fn normalize(&mut self) {
        self.pieces.sort_by(|left, right| left.position.cmp(&right.position));
        let mut previous: Option<(Vec<usize>, Vec<usize>)> = None;
        for piece in &mut self.pieces {
            let mut dense = vec![0; piece.position.len()];
            if let Some((old, new)) = &previous {
                let same = old.iter().zip(&piece.position).take_while(|(left, right)| left == right).count();
                let fork = same.min(old.len() - 1).min(dense.len() - 1);
                dense[..fork].copy_from_slice(&new[..fork]);
                dense[fork] = new[fork] + 1;
            }
            previous = Some((std::mem::replace(&mut piece.position, dense.clone()), dense));
        }
    }
}
