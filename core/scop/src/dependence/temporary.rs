//! Finds the arrays and scalars whose values could live somewhere else.
//!
//! Following each value from its write to its reads groups an array's accesses into webs. No value passes from
//! one web to another, or between iterations of a web's outer loops, so each of those may have a copy of its own.

use std::cmp::Reverse;

use itertools::Itertools;
use kiln_isl::Result;

use super::conflict::{Emptiness, conflicts};
use crate::{ArrayId, Lifetime, Piece, Scop, Site};
use kiln_math::{Condition, Expr};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Temporary {
    pub array: ArrayId,
    /// Every access of the array is in exactly one.
    pub webs: Vec<Web>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Web {
    pub sites: Vec<Site>,
    /// Each iteration of this many original loops, which are around all the sites, may have its own copy.
    pub depth: usize,
}

impl Temporary {
    /// `None` for an array that must stay where it is, or would gain nothing by moving.
    pub(super) fn find(scop: &Scop, array: ArrayId, sites: &[Site]) -> Result<Option<Temporary>> {
        let can_follow = scop.original.pieces.len() == scop.statements.len()
            && scop.original.pieces.iter().all(follows_iterators)
            && sites.iter().all(|site| site.of(scop).is_exact());
        let webs = if can_follow { webs(scop, array, sites)? } else { None };
        Ok(match webs {
            Some(webs)
                if webs.len() > 1
                    || scop[array].is_large_scratch()
                    || webs.iter().any(|web| web.depth > 0) =>
            {
                Some(Temporary { array, webs })
            }
            _ => Temporary::as_declared(scop, array, sites),
        })
    }

    /// A local array with no more copies than the source gives it.
    pub(super) fn as_declared(scop: &Scop, array: ArrayId, sites: &[Site]) -> Option<Temporary> {
        let Lifetime::Local { depth } = scop[array].lifetime else { return None };
        Some(Temporary { array, webs: vec![Web { sites: sites.to_vec(), depth }] })
    }

    /// Whether two accesses use the same copy when they agree in this many loops.
    pub(super) fn shares_copy(&self, source: Site, target: Site, same_loops: usize) -> bool {
        (self.webs.iter())
            .any(|web| web.sites.contains(&source) && web.sites.contains(&target) && same_loops >= web.depth)
    }

    /// The instances of a write whose value is still in its cell when the region ends.
    pub fn final_writes(&self, scop: &Scop, write: Site) -> Result<Condition> {
        let space = scop.space(scop[write.statement].depth());
        let mut known = Emptiness::new();
        let mut last = space.union(&scop[write.statement].domain)?;
        for &later in self.webs.iter().flat_map(|web| &web.sites).filter(|site| site.of(scop).is_write()) {
            for conflict in conflicts(scop, write, later, &mut known)? {
                let pairs = conflict.pairs(scop, write, later)?;
                let later_iterators = space.variables()..pairs.variables();
                last = last.subtract(&pairs.project_out(later_iterators));
            }
        }
        space.condition(&last.simplify().disjoint())
    }
}

fn follows_iterators(piece: &Piece) -> bool {
    piece.dimensions.iter().enumerate().all(|(index, dimension)| dimension.expr == Expr::iterator(index))
}

fn piece_of(scop: &Scop, site: Site) -> &Piece {
    scop.original.pieces_of(site.statement).next().expect("every statement is scheduled")
}

/// `None` if some read sees what the array held before the region.
fn webs(scop: &Scop, array: ArrayId, sites: &[Site]) -> Result<Option<Vec<Web>>> {
    let writes: Vec<Site> = sites.iter().copied().filter(|site| site.of(scop).is_write()).collect();
    let mut webs: Vec<Web> =
        sites.iter().map(|&site| Web { sites: vec![site], depth: scop[site.statement].depth() }).collect();
    let mut known = Emptiness::new();
    // A write that may not happen passes the old value on, so it counts as a read too.
    for &read in sites.iter().filter(|site| !site.of(scop).is_write() || site.of(scop).conditional) {
        let (sources, reads_old_contents) = sources(scop, read, &writes, &mut known)?;
        if reads_old_contents && !scop[array].is_local() {
            return Ok(None);
        }
        for (write, same_loops) in sources {
            let linked = webs.extract_if(.., |web| web.sites.contains(&write) || web.sites.contains(&read));
            let joined = linked.fold(Web { sites: Vec::new(), depth: same_loops }, |all, web| Web {
                sites: all.sites.into_iter().merge(web.sites).collect(),
                depth: all.depth.min(web.depth),
            });
            webs.push(joined);
        }
    }
    webs.sort_by_key(|web| web.sites[0]);
    Ok(Some(webs))
}

/// The writes whose values a read may see, each with the number of loops that stay in the same iteration;
/// and whether some instance of the read sees none.
fn sources(
    scop: &Scop,
    read: Site,
    writes: &[Site],
    known: &mut Emptiness,
) -> Result<(Vec<(Site, usize)>, bool)> {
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

    let mut unserved =
        scop.space(scop[read.statement].depth()).union(&scop[read.statement].domain.and(&scop.context))?;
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
            return Ok((found, false));
        }
        unserved = rest;
    }
    Ok((found, !unserved.is_empty()?))
}
