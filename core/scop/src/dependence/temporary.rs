//! Finds the arrays and scalars whose values could live somewhere else.
//!
//! Following each value from its write to its reads groups an array's accesses into webs. No value passes from
//! one web to another, or between iterations of a web's outer loops, so each of those may have a copy of its own.

use std::cmp::Reverse;

use itertools::Itertools;
use kiln_isl::{Result, Set};

use super::conflict::{Emptiness, conflicts};
use super::coverage::Coverage;
use crate::{ArrayId, Lifetime, Piece, Scop, Site};
use kiln_math::{Condition, Constraint, Expr};

const MOST_ASSUMED_WEBS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Temporary {
    pub array: ArrayId,
    /// Every access of the array is in exactly one.
    pub webs: Vec<Web>,
    /// What the sizes have to meet for it to be one. Code that moves it tests that.
    pub assumed: Vec<Constraint>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Web {
    pub sites: Vec<Site>,
    /// Each iteration of this many original loops, which are around all the sites, may have its own copy.
    pub depth: usize,
}

impl Temporary {
    /// Whether its final values are needed. At sizes that it does not assume, the original loops may read what new ones
    /// have left in a scratch array.
    pub fn outlives_region(&self, scop: &Scop) -> bool {
        scop[self.array].lifetime == Lifetime::Outside || !self.assumed.is_empty()
    }

    /// `None` for an array that must stay where it is, or would gain nothing by moving.
    pub(super) fn find(scop: &Scop, array: ArrayId, sites: &[Site]) -> Result<Option<Temporary>> {
        let can_follow = scop.original.pieces.len() == scop.statements.len()
            && scop.original.pieces.iter().all(follows_iterators)
            && sites.iter().all(|site| site.of(scop).is_exact());
        let webs = if can_follow { webs(scop, array, sites)? } else { None };
        Ok(match webs {
            // Each web would need a buffer, and each of its writes a copy of its final values.
            Some((webs, assumed)) if webs.len() > MOST_ASSUMED_WEBS && !assumed.is_empty() => {
                let shared =
                    sites.iter().map(|&it| piece_of(scop, it).shared_loops(piece_of(scop, sites[0])));
                let depth = webs.iter().map(|it| it.depth).chain(shared).min().unwrap_or(0);
                (depth > 0).then(|| Temporary {
                    array,
                    webs: vec![Web { sites: sites.to_vec(), depth }],
                    assumed,
                })
            }
            Some((webs, assumed))
                if webs.len() > 1
                    || scop[array].is_large_scratch()
                    || webs.iter().any(|web| web.depth > 0) =>
            {
                Some(Temporary { array, webs, assumed })
            }
            _ => Temporary::as_declared(scop, array, sites),
        })
    }

    /// A local array with no more copies than the source gives it.
    pub(super) fn as_declared(scop: &Scop, array: ArrayId, sites: &[Site]) -> Option<Temporary> {
        let Lifetime::Local { depth } = scop[array].lifetime else { return None };
        Some(Temporary { array, webs: vec![Web { sites: sites.to_vec(), depth }], assumed: Vec::new() })
    }

    /// Whether two accesses use the same copy when they agree in this many loops.
    pub(super) fn shares_copy(&self, source: Site, target: Site, same_loops: usize) -> bool {
        (self.webs.iter())
            .any(|web| web.sites.contains(&source) && web.sites.contains(&target) && same_loops >= web.depth)
    }

    /// The instances of a write whose value is still in its cell when the region ends.
    pub fn final_writes(&self, scop: &Scop, write: Site) -> Result<Condition> {
        let space = scop.space(scop[write.statement].depth());
        let mut known = Emptiness::default();
        let assumed = space.set(&self.assumed)?;
        let mut last = space.union(&scop[write.statement].domain)?.intersect(&assumed);
        for &later in self.webs.iter().flat_map(|web| &web.sites).filter(|site| site.of(scop).is_write()) {
            for conflict in conflicts(scop, write, later, &mut known)? {
                let pairs = conflict.pairs(scop, write, later)?;
                let later_iterators = space.variables()..pairs.variables();
                last = last.subtract(&pairs.project_out(later_iterators));
            }
        }
        let last = if self.assumed.is_empty() { last } else { last.simplify().given(&assumed) };
        space.condition(&last.simplify().disjoint())
    }

    /// For one with a single web: each written cell, after the iterators of the copy that has its final value.
    pub fn final_cells(&self, scop: &Scop) -> Result<Condition> {
        let (Web { sites, depth }, rank) = (&self.webs[0], scop[self.array].extents.len());
        let (space, parameters) = (scop.space(depth + rank), scop.parameters.len());
        let assumed = Condition::all(self.assumed.clone());
        let mut written = Set::empty(space.variables());
        for write in sites.iter().filter(|it| it.of(scop).is_write()) {
            let moved = |expr: &Expr| {
                expr.map_iterators(&|it| Expr::iterator(if it < *depth { it } else { it + rank }))
            };
            let subscripts = write.of(scop).subscripts.iter().flatten().zip(*depth..);
            let cell =
                subscripts.map(|(expr, at)| Constraint::equal(moved(expr), Expr::iterator(at))).collect();
            let (statement, wide) =
                (&scop[write.statement], scop.space(scop[write.statement].depth() + rank));
            let own = wide.union(&statement.domain.map(moved).and(&Condition::all(cell)).and(&assumed))?;
            written = written.union(&own.project_out(space.variables()..wide.variables())).simplify();
        }
        let other = |it: usize| Expr::iterator(if it < *depth { it + depth + rank } else { it });
        let is_later = |carrier: usize| {
            let same = (0..carrier).map(|it| Constraint::equal(Expr::iterator(it), other(it)));
            same.chain([Constraint::less(Expr::iterator(carrier), other(carrier))]).collect()
        };
        let again = space.condition(&written)?.map(|it| it.map_iterators(&other));
        let pairs = scop
            .space(2 * depth + rank)
            .union(&again.and(&Condition { cases: (0..*depth).map(is_later).collect() }))?;
        let last = written.subtract(&pairs.project_out(space.variables()..parameters + 2 * depth + rank));
        space.condition(&last.simplify().given(&space.union(&assumed)?).disjoint())
    }
}

fn follows_iterators(piece: &Piece) -> bool {
    piece.dimensions.iter().enumerate().all(|(index, dimension)| dimension.expr == Expr::iterator(index))
}

fn piece_of(scop: &Scop, site: Site) -> &Piece {
    scop.original.pieces_of(site.statement).next().expect("every statement is scheduled")
}

/// With what they assume of the sizes. `None` if some read sees what the array held before the region.
fn webs(scop: &Scop, array: ArrayId, sites: &[Site]) -> Result<Option<(Vec<Web>, Vec<Constraint>)>> {
    let writes: Vec<Site> = sites.iter().copied().filter(|site| site.of(scop).is_write()).collect();
    let mut webs: Vec<Web> =
        sites.iter().map(|&site| Web { sites: vec![site], depth: scop[site.statement].depth() }).collect();
    let (mut known, mut coverage) = (Emptiness::default(), None::<Coverage>);
    let shared = sites.iter().map(|&it| piece_of(scop, it).shared_loops(piece_of(scop, sites[0]))).min();
    let fresh_loops = if shared >= Some(scop[array].fresh_loops) { scop[array].fresh_loops } else { 0 };
    // A write that may not happen passes the old value on, so it counts as a read too.
    for &read in sites.iter().filter(|site| !site.of(scop).is_write() || site.of(scop).conditional) {
        let assumed = coverage.as_ref().map_or(&[][..], |it| &it.assumed);
        let (mut found, unserved) = sources(scop, read, &writes, assumed, &mut known)?;
        if let Some(unserved) = unserved.filter(|_| !scop[array].is_local() && fresh_loops == 0) {
            if coverage.is_none() && !found.is_empty() {
                coverage = Coverage::of(scop, sites)?;
            }
            let Some(coverage) = &mut coverage else { return Ok(None) };
            if !coverage.rule_out(scop, unserved)? {
                return Ok(None);
            }
            found = sources(scop, read, &writes, &coverage.assumed, &mut known)?.0;
        }
        for (write, same_loops) in found.into_iter().filter(|it| it.1 >= fresh_loops) {
            let linked = webs.extract_if(.., |web| web.sites.contains(&write) || web.sites.contains(&read));
            let joined = linked.fold(Web { sites: Vec::new(), depth: same_loops }, |all, web| Web {
                sites: all.sites.into_iter().merge(web.sites).collect(),
                depth: all.depth.min(web.depth),
            });
            webs.push(joined);
        }
    }
    webs.sort_by_key(|web| web.sites[0]);
    Ok(Some((webs, coverage.map_or_else(Vec::new, |it| it.assumed))))
}

/// A write, with the number of loops that stay in the same iteration up to a read.
type Source = (Site, usize);

/// The writes whose values a read may see, and the instances of the read that see none, if there are any.
fn sources(
    scop: &Scop,
    read: Site,
    writes: &[Site],
    assumed: &[Constraint],
    known: &mut Emptiness,
) -> Result<(Vec<Source>, Option<Set>)> {
    let mut candidates = Vec::new();
    for &write in writes {
        for conflict in conflicts(scop, write, read, known)? {
            let place = (!conflict.carried).then(|| piece_of(scop, write).position[conflict.same_loops]);
            // Within one iteration of the common loops, the next loop is nearer than any earlier sibling.
            let nearness = (conflict.same_loops, conflict.carried, place);
            candidates.push((Reverse(nearness), write, conflict));
        }
    }
    candidates.sort_by_key(|candidate| candidate.0);

    let instances = scop[read.statement].domain.and(&scop.context).and(&Condition::all(assumed.to_vec()));
    let mut unserved = scop.space(scop[read.statement].depth()).union(&instances)?;
    let mut found = Vec::new();
    for equally_near in candidates.chunk_by(|left, right| left.0 == right.0) {
        let mut rest = unserved.clone();
        for (Reverse((same_loops, ..)), write, conflict) in equally_near {
            let first = scop.parameters.len();
            let readers =
                conflict.pairs(scop, *write, read)?.project_out(first..first + scop[write.statement].depth());
            if !unserved.clone().intersect(&readers).is_empty()? {
                found.push((*write, *same_loops));
                rest = rest.subtract(&readers);
            }
        }
        // Most reads are served by the nearest writes, and the others need no look.
        if rest.is_empty()? {
            return Ok((found, None));
        }
        unserved = rest;
    }
    Ok((found, (!unserved.is_empty()?).then_some(unserved)))
}
