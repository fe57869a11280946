//! Finds a permutable band, row by row. A loop of the source is taken wherever one will do, which keeps scripts
//! short and spares most integer programs.

use itertools::Itertools;
use kiln_math::Expr;
use kiln_math::linear::Span;
use kiln_scop::Result;

use super::group::{Dates, Group};
use super::program::{Demands, best_row};
use super::search::Search;
use super::tree::{Row, pivot};
use crate::Strategy;

/// Why the statements are to share loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bond {
    /// A cycle or a temporary ties them, or there is only one.
    Necessary,
    /// They share this many loops in the source.
    Source(usize),
    /// They touch the same data.
    Reuse,
}

pub fn find(search: &Search, group: &Group, bond: Bond) -> Result<Vec<Row>> {
    let has_cycle = bond == Bond::Necessary && group.components(search).iter().any(|part| part.len() > 1);
    if has_cycle && let Some(rows) = left_looking(search, group)? {
        return Ok(rows);
    }
    let mut group = group.clone();
    let partitions = search.strategy == Strategy::SyncFree && !group.threaded;
    let mut rows = Vec::new();
    while group.missing() > 0 {
        let row = match partitions {
            true => sync_free_row(search, &group, bond)?,
            false => locality_row(search, &group, bond, has_cycle)?,
        };
        let Some(row) = row else { break };
        group.add(search, &row)?;
        rows.push(row);
    }
    if let Some(deepest) = group.statements().min_by_key(|&id| std::cmp::Reverse(search.depth(id))) {
        rows.sort_by_key(|row| pivot(&row.dates[&deepest]));
    }
    Ok(rows)
}

/// An elimination that sweeps the rest of its matrix once for each pivot may instead finish one cell after the other.
/// Its terms then add up in registers. These are the two rows that pick the cell, if they are legal.
fn left_looking(search: &Search, group: &Group) -> Result<Option<Vec<Row>>> {
    let deepest = group.statements().max_set_by_key(|&id| search.depth(id));
    let sweeps = |&id: &_| search.depth(id) == 3 && search.sums(id).eq([0]);
    if search.strategy != Strategy::Locality || group.level > 0 || !deepest.iter().all(sweeps) {
        return Ok(None);
    }
    let demands = Demands { parallel: false, plain: true, slack: true, near: false, by_cell: true };
    let (mut group, mut rows) = (group.clone(), Vec::new());
    for _ in 0..2 {
        let Some(row) = best_row(search, &group, demands) else { return Ok(None) };
        group.add(search, &row)?;
        rows.push(row);
    }
    rows.sort_by_key(|row| pivot(&row.dates[&deepest[0]]));
    Ok(Some(rows))
}

fn sync_free_row(search: &Search, group: &Group, bond: Bond) -> Result<Option<Row>> {
    let demands =
        Demands { parallel: true, plain: false, slack: bond == Bond::Necessary, near: false, by_cell: false };
    Ok(source_row(search, group, demands, usize::MAX)?.or_else(|| best_row(search, group, demands)))
}

fn locality_row(search: &Search, group: &Group, bond: Bond, has_cycle: bool) -> Result<Option<Row>> {
    let reduces = only_reductions_remain(search, group);
    // Squeezing a shallow statement into deeper loops pays only as the way to threads.
    let demands = Demands {
        parallel: false,
        plain: false,
        slack: has_cycle && !group.threaded && !reduces,
        near: !has_cycle,
        by_cell: false,
    };
    if !demands.slack && group.members.values().any(|span| span.missing() == 0) {
        return Ok(None);
    }
    let may_solve = search.strategy == Strategy::Locality && !reduces;
    let parallel = Demands { parallel: true, plain: true, ..demands };
    Ok(match bond {
        Bond::Source(loops) => source_row(search, group, demands, loops)?,
        // Where only a temporary ties statements, a buffer for a tile costs less than skewing them into step.
        Bond::Necessary if group.threaded && !has_cycle && group.members.len() > 1 => {
            source_row(search, group, demands, usize::MAX)?
        }
        Bond::Necessary => source_row(search, group, demands, usize::MAX)?
            .or_else(|| may_solve.then(|| best_row(search, group, demands))?),
        Bond::Reuse => match source_row(search, group, parallel, usize::MAX)? {
            Some(row) => Some(row),
            None => match (!group.threaded).then(|| best_row(search, group, parallel)).flatten() {
                Some(row) => Some(row),
                None => match source_row(search, group, demands, usize::MAX)? {
                    Some(row) => Some(row),
                    None => best_row(search, group, Demands { plain: true, ..demands }),
                },
            },
        },
    })
}

/// Whether the rows so far fix the cell that each statement writes. Such loops gain nothing from skewing.
fn only_reductions_remain(search: &Search, group: &Group) -> bool {
    group.members.iter().all(|(&statement, span)| {
        let writes = search.region.sites(statement).filter(|site| site.of(search.region.scop).is_write());
        let mut subscripts = writes.flat_map(|site| search.region.cell(site)).flatten();
        subscripts.all(|subscript| span.contains(&subscript.iterator_coefficients(search.depth(statement))))
    })
}

fn source_dates(search: &Search, group: &Group, level: usize) -> Dates {
    let date = |id| search.source(id).dimensions.get(level).map_or(Expr::constant(0), |it| it.expr.clone());
    group.statements().map(|id| (id, date(id))).collect()
}

/// `None` if the dates reverse a dependence.
fn row(search: &Search, group: &Group, dates: Dates) -> Result<Option<Row>> {
    let mut parallel = true;
    for edge in &group.edges {
        let signs = edge.signs(search, &dates)?;
        if signs.negative {
            return Ok(None);
        }
        parallel &= !signs.positive;
    }
    Ok(Some(Row { dates, parallel }))
}

/// A row in which each statement has its source loop of one depth, which is less than `loops`.
fn source_row(search: &Search, group: &Group, demands: Demands, loops: usize) -> Result<Option<Row>> {
    let loops = group.statements().map(|id| search.source(id).depth()).max().unwrap_or(0).min(loops);
    for level in (0..loops).sorted_by_key(|&level| level != group.level) {
        let dates = source_dates(search, group, level);
        let is_new = group.members.iter().all(|(&id, span)| {
            !demands.needs_new_row(group, id)
                || !span.contains(&dates[&id].iterator_coefficients(search.depth(id)))
        });
        if is_new
            && let Some(row) = row(search, group, dates)?
            && (row.parallel || !demands.parallel)
        {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

/// The outermost loop of the source that still orders anything. A strongly connected group always has one, and it
/// is legal, because the source is.
pub fn last_resort(search: &Search, group: &Group) -> Result<Option<Row>> {
    for level in 0..search.shared_loops(group.statements()) {
        let Some(row) = row(search, group, source_dates(search, group, level))? else { break };
        let is_new =
            |(&id, span): (_, &Span)| !span.contains(&row.dates[&id].iterator_coefficients(search.depth(id)));
        if !row.parallel || group.members.iter().any(is_new) {
            return Ok(Some(row));
        }
    }
    Ok(None)
}
