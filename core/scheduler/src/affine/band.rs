//! Finds a permutable band, one hyperplane at a time. A loop of the source is taken wherever one will do, which keeps
//! scripts short and spares most integer programs.

use itertools::Itertools;
use kiln_math::Expr;
use kiln_math::linear::Span;
use kiln_scop::Result;

use super::group::{Exprs, Group};
use super::program::{Demands, best_hyperplane};
use super::search::Search;
use super::tree::{Hyperplane, pivot};
use crate::Strategy;

/// Why the statements are to share loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bond {
    /// A cycle or a temporary ties them, or there is only one.
    Necessary,
    /// They share this many loops in the source.
    Source(usize),
    /// They access the same data.
    Reuse,
}

pub fn find(search: &Search, group: &Group, bond: Bond) -> Result<Vec<Hyperplane>> {
    let has_cycle = bond == Bond::Necessary && group.components(search).iter().any(|part| part.len() > 1);
    if has_cycle && let Some(hyperplanes) = left_looking(search, group)? {
        return Ok(hyperplanes);
    }
    let mut group = group.clone();
    let partitions = search.strategy == Strategy::SyncFree && !group.threaded;
    let mut hyperplanes = Vec::new();
    while group.missing() > 0 {
        let hyperplane = match partitions {
            true => for_sync_free(search, &group, bond)?,
            false => for_locality(search, &group, bond, has_cycle)?,
        };
        let Some(hyperplane) = hyperplane else { break };
        group.add(search, &hyperplane)?;
        hyperplanes.push(hyperplane);
    }
    if let Some(deepest) = group.statements().min_by_key(|&id| std::cmp::Reverse(search.depth(id))) {
        hyperplanes.sort_by_key(|hyperplane| pivot(&hyperplane.exprs[&deepest]));
    }
    Ok(hyperplanes)
}

/// An elimination that sweeps the rest of its matrix once for each pivot may instead finish one cell after the other.
/// Its terms then add up in registers. These are the two hyperplanes that pick the cell, if they are legal.
fn left_looking(search: &Search, group: &Group) -> Result<Option<Vec<Hyperplane>>> {
    let deepest = group.statements().max_set_by_key(|&id| search.depth(id));
    let sweeps = |&id: &_| search.depth(id) == 3 && search.sums(id).eq([0]);
    if search.strategy != Strategy::Locality || group.level > 0 || !deepest.iter().all(sweeps) {
        return Ok(None);
    }
    let demands = Demands { plain: true, slack: true, by_cell: true, ..Demands::default() };
    let (mut group, mut hyperplanes) = (group.clone(), Vec::new());
    for _ in 0..2 {
        let Some(hyperplane) = best_hyperplane(search, &group, demands) else { return Ok(None) };
        group.add(search, &hyperplane)?;
        hyperplanes.push(hyperplane);
    }
    hyperplanes.sort_by_key(|hyperplane| pivot(&hyperplane.exprs[&deepest[0]]));
    Ok(Some(hyperplanes))
}

fn for_sync_free(search: &Search, group: &Group, bond: Bond) -> Result<Option<Hyperplane>> {
    let demands = Demands { parallel: true, slack: bond == Bond::Necessary, ..Demands::default() };
    Ok(from_source(search, group, demands, usize::MAX)?.or_else(|| best_hyperplane(search, group, demands)))
}

fn for_locality(search: &Search, group: &Group, bond: Bond, has_cycle: bool) -> Result<Option<Hyperplane>> {
    let reduces = only_reductions_remain(search, group);
    // Squeezing a shallow statement into deeper loops pays only as the way to threads.
    let slack = has_cycle && !group.threaded && !reduces;
    let demands = Demands { slack, near: !has_cycle, ..Demands::default() };
    if !demands.slack && group.members.values().any(|span| span.missing() == 0) {
        return Ok(None);
    }
    let may_solve = search.strategy == Strategy::Locality && !reduces;
    let parallel = Demands { parallel: true, plain: true, ..demands };
    Ok(match bond {
        Bond::Source(loops) => from_source(search, group, demands, loops)?,
        // Where only a temporary ties statements, a buffer for a tile costs less than skewing them into step.
        Bond::Necessary if group.threaded && !has_cycle && group.members.len() > 1 => {
            from_source(search, group, demands, usize::MAX)?
        }
        Bond::Necessary => from_source(search, group, demands, usize::MAX)?
            .or_else(|| may_solve.then(|| best_hyperplane(search, group, demands))?),
        Bond::Reuse => match from_source(search, group, parallel, usize::MAX)? {
            Some(hyperplane) => Some(hyperplane),
            None => match (!group.threaded).then(|| best_hyperplane(search, group, parallel)).flatten() {
                Some(hyperplane) => Some(hyperplane),
                None => match from_source(search, group, demands, usize::MAX)? {
                    Some(hyperplane) => Some(hyperplane),
                    None => best_hyperplane(search, group, Demands { plain: true, ..demands }),
                },
            },
        },
    })
}

/// Whether the hyperplanes so far fix the cell that each statement writes. Such loops gain nothing from skewing.
fn only_reductions_remain(search: &Search, group: &Group) -> bool {
    group.members.iter().all(|(&statement, span)| {
        let mut subscripts = search.region.written(statement).into_iter();
        subscripts.all(|subscript| span.contains(&subscript.iterator_coefficients(search.depth(statement))))
    })
}

fn source_exprs(search: &Search, group: &Group, level: usize) -> Exprs {
    let expr = |id| search.source(id).dimensions.get(level).map_or(Expr::constant(0), |it| it.expr.clone());
    group.statements().map(|id| (id, expr(id))).collect()
}

/// `None` if it reverses a dependence.
fn hyperplane(search: &Search, group: &Group, exprs: Exprs) -> Result<Option<Hyperplane>> {
    let mut parallel = true;
    for edge in &group.edges {
        let signs = edge.signs(search, &exprs)?;
        if signs.negative {
            return Ok(None);
        }
        parallel &= !signs.positive;
    }
    Ok(Some(Hyperplane { exprs, parallel }))
}

/// A hyperplane in which each statement has its source loop of one depth, which is less than `loops`.
fn from_source(search: &Search, group: &Group, demands: Demands, loops: usize) -> Result<Option<Hyperplane>> {
    let loops = group.statements().map(|id| search.source(id).depth()).max().unwrap_or(0).min(loops);
    for level in (0..loops).sorted_by_key(|&level| level != group.level) {
        let exprs = source_exprs(search, group, level);
        let is_new = group.members.iter().all(|(&id, span)| {
            !demands.needs_new(group, id)
                || !span.contains(&exprs[&id].iterator_coefficients(search.depth(id)))
        });
        if is_new
            && let Some(hyperplane) = hyperplane(search, group, exprs)?
            && (hyperplane.parallel || !demands.parallel)
        {
            return Ok(Some(hyperplane));
        }
    }
    Ok(None)
}

/// The outermost loop of the source that still orders anything. A strongly connected group always has one, and it
/// is legal, because the source is.
pub fn last_resort(search: &Search, group: &Group) -> Result<Option<Hyperplane>> {
    for level in 0..search.shared_loops(group.statements()) {
        let Some(hyperplane) = hyperplane(search, group, source_exprs(search, group, level))? else { break };
        let is_new = |(&id, span): (_, &Span)| {
            !span.contains(&hyperplane.exprs[&id].iterator_coefficients(search.depth(id)))
        };
        if !hyperplane.parallel || group.members.iter().any(is_new) {
            return Ok(Some(hyperplane));
        }
    }
    Ok(None)
}
