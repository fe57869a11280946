//! One loop of a schedule with all that is inside it, and the direction of each dependence there.

use itertools::Itertools;
use kiln_clay::Position;
use kiln_scop::{DependenceKind, Piece, Result, Schedule, legality};

use crate::distance::Signs;
use crate::graph;
use crate::region::{Analysis, Growth};

/// Pairs of instances that the loops around the nest leave unordered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// Indices into the nest's pieces.
    pub source: usize,
    pub target: usize,
    pub target_access: usize,
    pub kind: DependenceKind,
    /// For each loop around both, from the nest's own inwards.
    pub signs: Vec<Signs>,
    /// The temporary that grows if the two ends get loops of their own.
    pub growth: Option<Growth>,
    /// Whether it only links the terms of a reduction that may be reordered.
    pub commutes: bool,
    /// Whether both ends may be lanes of one vector.
    pub fits_lanes: bool,
}

impl Edge {
    pub fn stays_in_iteration(&self) -> bool {
        self.signs.iter().all(|signs| signs.always_zero())
    }
}

/// Loops are numbered from 0, the nest's own.
#[derive(Clone)]
pub struct Subtree {
    /// The number of loops around the nest.
    pub outer: usize,
    /// In the order of the schedule.
    pub pieces: Vec<Piece>,
    pub edges: Vec<Edge>,
}

impl Subtree {
    pub fn at(region: &Analysis, schedule: &Schedule, at: &[usize]) -> Result<Subtree> {
        let mut nest =
            Subtree { outer: at.len() - 1, pieces: schedule.under(at).cloned().collect(), edges: Vec::new() };
        // Tile loops are costly to isl, and tell nothing unless a piece is split along them.
        let is_split = nest.pieces.iter().any(|piece| !piece.conditions.is_empty());
        let pieces_of = |statement| nest.pieces.iter().positions(move |piece| piece.statement == statement);
        let mut edges = Vec::new();
        for dependence in region.binding() {
            'pairs: for (source, target) in
                pieces_of(dependence.source).cartesian_product(pieces_of(dependence.target))
            {
                let (first, second) = (&nest.pieces[source], &nest.pieces[target]);
                let mut pairs = dependence.between(region.scop, first, second);
                if pairs.len() > dependence.constraints.len()
                    && region.distances.answers.is_empty(pairs.clone())?
                {
                    continue;
                }
                let dimensions =
                    first.dimensions.iter().zip(&second.dimensions).take(first.shared_loops(second));
                let distances =
                    dimensions.map(|(from, to)| region.distance(first.statement, &from.expr, &to.expr));
                let distances = distances.collect_vec();
                for distance in distances[..nest.outer].iter().filter(|it| is_split || it.is_affine()) {
                    let Some(tied) = region.distances.tie(pairs, distance)? else { continue 'pairs };
                    pairs = tied;
                }
                let signs =
                    distances[nest.outer..].iter().map(|distance| region.distances.signs(&pairs, distance));
                edges.push(Edge {
                    source,
                    target,
                    target_access: dependence.target_access,
                    kind: dependence.kind,
                    signs: signs.try_collect()?,
                    growth: region.growth(dependence),
                    commutes: dependence.commutes,
                    fits_lanes: legality::fits_lanes(region.scop, dependence),
                });
            }
        }
        nest.edges = edges.into_iter().sorted().dedup().collect();
        Ok(nest)
    }

    /// These pieces, as if they were alone.
    pub fn only(&self, chosen: &[usize]) -> Subtree {
        let index = |piece| chosen.iter().position(|&other| other == piece);
        let edge = |edge: &Edge| {
            Some(Edge { source: index(edge.source)?, target: index(edge.target)?, ..edge.clone() })
        };
        Subtree {
            outer: self.outer,
            pieces: chosen.iter().map(|&piece| self.pieces[piece].clone()).collect(),
            edges: self.edges.iter().filter_map(edge).collect(),
        }
    }

    /// The number of perfectly nested loops.
    pub fn loops(&self) -> usize {
        self.pieces.iter().map(|piece| self.pieces[0].shared_loops(piece)).min().unwrap_or(0) - self.outer
    }

    /// Whether those are all the loops.
    pub fn is_perfect(&self) -> bool {
        let depth = self.outer + self.loops();
        self.pieces.iter().all(|piece| piece.depth() == depth)
    }

    /// The number of outer loops that may be permuted and tiled.
    pub fn band(&self) -> usize {
        let is_forward = |index: usize| self.edges.iter().all(|edge| !edge.signs[index].negative);
        1 + (1..self.loops()).take_while(|&index| is_forward(index)).count()
    }

    /// Whether the loop is parallel wherever it is moved.
    pub fn is_parallel(&self, index: usize) -> bool {
        self.edges.iter().all(|edge| edge.signs[index].always_zero())
    }

    pub fn position(&self, index: usize) -> Position {
        self.pieces[0].position[..self.depth(index)].to_vec()
    }

    /// The depth by which steps know the loop.
    pub fn depth(&self, index: usize) -> usize {
        self.outer + index + 1
    }

    pub fn name(&self, index: usize) -> &str {
        &self.pieces[0].dimensions[self.outer + index].name
    }

    /// The outermost loop of the band that is not parallel.
    pub fn carrier(&self) -> usize {
        (0..self.band()).find(|&index| !self.is_parallel(index)).unwrap_or(0)
    }

    /// Whether the carrier repeats several sweeps, each of which needs neighbouring results of the one before.
    /// They run best one after the other.
    pub fn is_staggered(&self) -> bool {
        let carrier = self.carrier();
        let within_one = |edge: &&Edge| edge.source != edge.target && edge.signs[carrier].zero;
        carrier + 1 < self.loops()
            && self.edges.iter().filter(within_one).any(|edge| !edge.stays_in_iteration())
    }

    /// The sets of pieces that could have loops of their own, in a legal order.
    pub fn components(&self) -> Vec<Vec<usize>> {
        self.components_with([])
    }

    /// The same, if a temporary's producer and consumers stay together.
    pub fn tied_components(&self) -> Vec<Vec<usize>> {
        self.components_tied_by(self.edges.iter().filter(|edge| edge.growth.is_some()))
    }

    /// The same, if both ends of these edges do.
    pub fn components_tied_by<'a>(&self, ties: impl IntoIterator<Item = &'a Edge>) -> Vec<Vec<usize>> {
        self.components_with(ties.into_iter().map(|edge| (edge.target, edge.source)))
    }

    fn components_with(&self, more: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
        let arcs = self.edges.iter().filter(|edge| !edge.commutes).map(|edge| (edge.source, edge.target));
        graph::components(&(0..self.pieces.len()).collect_vec(), arcs.chain(more))
    }
}
