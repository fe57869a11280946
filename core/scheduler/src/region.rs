//! A region as the scheduler sees it: which temporaries may grow, and which dependences are then left.

use std::collections::BTreeSet;

use kiln_model::{
    ArrayId, Dependence, DependenceKind, Dependences, Expr, Lifetime, Result, Scop, Site, StatementId,
};

use crate::distance::Distances;

pub struct Region<'a> {
    pub scop: &'a Scop,
    pub dependences: &'a Dependences,
    pub distances: Distances,
    /// The temporaries whose removable dependences are ignored.
    expanded: BTreeSet<ArrayId>,
}

impl<'a> Region<'a> {
    /// Scalars are always free to grow. An array is, where that makes a loop of the source parallel.
    pub fn new(scop: &'a Scop, dependences: &'a Dependences) -> Result<Region<'a>> {
        let arrays = dependences.temporaries().iter().map(|temporary| temporary.array);
        let (expanded, others): (BTreeSet<_>, _) = arrays.partition(|&array| scop[array].extents.is_empty());
        let mut region = Region { scop, dependences, distances: Distances::default(), expanded };
        if !others.is_empty() {
            let mut sequential = BTreeSet::new();
            for dependence in dependences.iter().filter(|dependence| !dependence.removable) {
                sequential.extend(region.carrying_loop(dependence)?);
            }
            for dependence in dependences.iter().filter(|it| it.removable && others.contains(&it.array)) {
                if region.carrying_loop(dependence)?.is_some_and(|at| !sequential.contains(&at)) {
                    region.expanded.insert(dependence.array);
                }
            }
        }
        Ok(region)
    }

    /// The position of the outermost loop of the source that orders some of the pairs.
    fn carrying_loop(&self, dependence: &Dependence) -> Result<Option<&'a [usize]>> {
        let piece = |statement| self.scop.original.pieces_of(statement).next();
        let Some((source, target)) = piece(dependence.source).zip(piece(dependence.target)) else {
            return Ok(None);
        };
        for level in 0..source.shared_loops(target) {
            let dates = (&source.dimensions[level].expr, &target.dimensions[level].expr);
            let distance = self.distance(dependence.source, dates.0, dates.1);
            if self.distances.signs(&dependence.constraints, &distance)?.positive {
                return Ok(Some(&source.position[..=level]));
            }
        }
        Ok(None)
    }

    /// The target's date less the source's, over the source's iterators and then the target's.
    pub fn distance(&self, source: StatementId, source_date: &Expr, target_date: &Expr) -> Expr {
        target_date.offset_iterators(self.scop[source].depth()) - source_date.clone()
    }

    /// The dependences that the schedule is to respect.
    pub fn binding(&self) -> impl Iterator<Item = &'a Dependence> {
        self.dependences.iter().filter(|it| !(it.removable && self.expanded.contains(&it.array)))
    }

    /// How many of the outer source loops give each iteration its own copy of the array at `site`.
    pub fn private_loops(&self, site: Site) -> usize {
        let array = site.of(self.scop).array;
        match self.scop[array].lifetime {
            _ if self.expanded.contains(&array) => self.copied_loops(site),
            Lifetime::Local { depth } => depth,
            Lifetime::Outside | Lifetime::Scratch => 0,
        }
    }

    /// How many of them could.
    pub fn copied_loops(&self, site: Site) -> usize {
        let mut webs = self.dependences.temporaries().iter().flat_map(|temporary| &temporary.webs);
        webs.find(|web| web.sites.contains(&site)).map_or(0, |web| web.depth)
    }

    /// The subscripts of an access, after those that choose a temporary's copy.
    pub fn cell(&self, site: Site) -> Vec<Option<Expr>> {
        let copy = (0..self.private_loops(site)).map(|index| Some(Expr::iterator(index)));
        copy.chain(site.of(self.scop).subscripts.iter().cloned()).collect()
    }

    pub fn sites(&self, statement: StatementId) -> impl Iterator<Item = Site> + use<> {
        (0..self.scop[statement].accesses.len()).map(move |access| Site { statement, access })
    }

    /// The temporary that would have to grow if the two ends were put into different loops.
    pub fn growth(&self, dependence: &Dependence) -> Option<Growth> {
        let loops =
            self.private_loops(Site { statement: dependence.source, access: dependence.source_access });
        let rank = self.scop[dependence.array].extents.len();
        (dependence.kind == DependenceKind::Flow && loops > 0).then_some(Growth { loops, rank })
    }

    /// Whether the temporary has no more dimensions than the program's own arrays, if `shared` loops stay shared.
    pub fn affords(&self, growth: Growth, shared: usize) -> bool {
        let largest = self.scop.arrays.iter().map(|array| array.extents.len()).max().unwrap_or(0);
        growth.loops.saturating_sub(shared) + growth.rank <= largest
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Growth {
    /// The outer source loops whose iterations have a copy each.
    pub loops: usize,
    pub rank: usize,
}
