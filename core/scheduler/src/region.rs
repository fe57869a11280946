//! A region as the scheduler sees it: which temporaries may grow, and which dependences are then left.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::{
    Access, ArrayId, Dependence, DependenceKind, Dependences, Lifetime, Result, Schedule, Scop, Site,
    Statement, StatementId,
};

use crate::distance::Distances;

/// The most iterations of a loop over the coordinates of a point.
const SHORT_LOOP: i64 = 8;

/// An expression, where some constraints hold.
type Question = (Vec<Constraint>, Expr);

pub struct Analysis<'a> {
    pub scop: &'a Scop,
    pub dependences: &'a Dependences,
    pub distances: Distances,
    /// The greatest values that have been asked for. Statements of one loop ask the same.
    pub greatest: RefCell<HashMap<Question, Option<i64>>>,
    /// The statements that only run around an interior.
    pub borders: BTreeSet<StatementId>,
    /// The temporaries whose removable dependences are ignored.
    expanded: BTreeSet<ArrayId>,
}

impl<'a> Analysis<'a> {
    /// Scalars are always free to grow. An array is, where that makes a loop of the source parallel.
    pub fn new(scop: &'a Scop, dependences: &'a Dependences) -> Result<Analysis<'a>> {
        let arrays = dependences.temporaries().iter().map(|temporary| temporary.array);
        let (expanded, others): (BTreeSet<_>, _) = arrays.partition(|&array| scop[array].extents.is_empty());
        let mut region = Analysis {
            scop,
            dependences,
            distances: Distances::default(),
            greatest: RefCell::default(),
            borders: BTreeSet::new(),
            expanded,
        };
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
            let dimensions = (&source.dimensions[level].expr, &target.dimensions[level].expr);
            let distance = self.distance(dependence.source, dimensions.0, dimensions.1);
            if self.distances.signs(&dependence.constraints, &distance)?.positive {
                return Ok(Some(&source.position[..=level]));
            }
        }
        Ok(None)
    }

    /// A dimension at the target less the same at the source, over the source's iterators and then the target's.
    pub fn distance(&self, source: StatementId, from: &Expr, to: &Expr) -> Expr {
        to.offset_iterators(self.scop[source].depth()) - from.clone()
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

    /// The modelled subscripts of what a statement writes.
    pub fn written(&self, statement: StatementId) -> Vec<Expr> {
        let writes = self.scop.sites(statement).filter(|site| site.of(self.scop).is_write());
        writes.flat_map(|site| self.cell(site)).flatten().collect()
    }

    /// The temporary that would have to grow if the two ends were put into different loops.
    pub fn growth(&self, dependence: &Dependence) -> Option<Growth> {
        let loops =
            self.private_loops(Site { statement: dependence.source, access: dependence.source_access });
        let rank = self.scop[dependence.array].extents.len();
        (dependence.kind == DependenceKind::Flow && loops > 0).then_some(Growth {
            loops,
            rank,
            writer: dependence.source,
        })
    }

    /// Whether the temporary pays, and is no larger than one of the program's own arrays, if `shared` loops stay shared.
    pub fn affords(&self, growth: Growth, shared: usize) -> bool {
        let largest = self.scop.arrays.iter().map(|array| array.extents.len()).max().unwrap_or(0);
        growth.loops.saturating_sub(shared) + growth.rank <= largest
            && self.repays(growth)
            && self.has_array_along(growth.writer, &(shared..growth.loops).collect_vec())
    }

    /// Whether the temporary is worth a trip through memory. In a nest over all pairs of some points, nothing else makes
    /// one, so it takes a long loop for each pair to repay it.
    pub fn repays(&self, growth: Growth) -> bool {
        let picks_cells = |&iterator: &usize| self.has_array_along(growth.writer, &[iterator]);
        let is_short = |statement: &Statement, iterator: usize| {
            let is_limit = |it: &Constraint| it.expr.variable_part() == -Expr::iterator(iterator);
            statement.domain.constraints().any(|it| is_limit(it) && it.expr.constant_term() < SHORT_LOOP)
        };
        self.has_array_along(growth.writer, &(0..growth.loops).filter(picks_cells).collect_vec())
            || (self.beside(growth.writer, growth.loops))
                .any(|statement| (growth.loops..statement.depth()).any(|it| !is_short(statement, it)))
    }

    /// Whether the schedule carries a temporary from one iteration to another, although it does not repay that.
    pub fn spills_in_vain(&self, schedule: &Schedule) -> Result<bool> {
        for dependence in self.binding() {
            let Some(growth) = self.growth(dependence).filter(|&it| !self.repays(it)) else { continue };
            let [sources, targets] =
                [dependence.source, dependence.target].map(|it| schedule.pieces_of(it).collect_vec());
            for (source, target) in sources.into_iter().cartesian_product(targets) {
                let dimensions =
                    source.dimensions.iter().zip(&target.dimensions).take(source.shared_loops(target));
                for (from, to) in dimensions.take(growth.loops) {
                    let distance = self.distance(dependence.source, &from.expr, &to.expr);
                    if !self.distances.signs(&dependence.constraints, &distance)?.always_zero() {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Whether the program has a cell of its own for each iteration of these loops around a statement.
    pub fn has_array_along(&self, statement: StatementId, iterators: &[usize]) -> bool {
        let Some(&innermost) = iterators.iter().max() else { return true };
        // An array that is accessed only under some further condition may not even exist.
        let own = self.scop[statement].domain.constraints().collect_vec();
        let is_inner =
            |it: &Constraint| it.expr.mentions(&|atom| matches!(atom, Atom::Iterator(at) if *at > innermost));
        let runs_as_often =
            |it: &&Statement| it.domain.constraints().all(|it| is_inner(it) || own.contains(&it));
        let accesses =
            self.beside(statement, innermost + 1).filter(runs_as_often).flat_map(|it| &it.accesses);
        let is_given = |it: &&Access| !it.conditional && !self.scop[it.array].is_local();
        accesses.filter(is_given).any(|access| {
            let subscripts = || access.subscripts.iter().flatten();
            let moving = subscripts().filter(|it| iterators.iter().any(|&own| it.uses_iterator(own)));
            iterators.iter().all(|&iterator| subscripts().any(|it| it.uses_iterator(iterator)))
                && moving.count() >= iterators.len()
        })
    }

    /// The statements that share this many of the source's loops with one.
    fn beside(&self, statement: StatementId, loops: usize) -> impl Iterator<Item = &'a Statement> {
        let (scop, original) = (self.scop, &self.scop.original);
        let pieces =
            original.pieces_of(statement).flat_map(move |piece| original.under(&piece.position[..loops]));
        pieces.map(|piece| &scop[piece.statement])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Growth {
    /// The outer source loops whose iterations have a copy each.
    pub loops: usize,
    pub rank: usize,
    pub writer: StatementId,
}
