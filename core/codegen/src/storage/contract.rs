//! Cuts an expanded array down to a box around the cells that one iteration of its home loop accesses.

use itertools::Itertools;
use kiln_isl::{Result, Undecided};
use kiln_math::{Atom, Constraint, Expr, Formula};
use kiln_scop::{ArrayId, Mark, Scop, sets};

use crate::Buffer;
use crate::part::Part;
use kiln_scop::bounds::{Bounds, reduce_floors, stays_within};

/// One subscript of one access, with the timestamps at which it is used.
type Use<'a> = (&'a Expr, &'a [Constraint]);

/// Sizes the buffer, and moves the subscripts of `parts` into it. `None` if nothing accesses it.
pub fn contract(scop: &Scop, parts: &mut [Part], array: ArrayId, home: Vec<usize>) -> Result<Option<Buffer>> {
    if !parts.iter().flat_map(|part| &part.accesses).any(|access| access.array == array) {
        return Ok(None);
    }
    let mut buffer = Buffer { array, origin: Vec::new(), extents: Vec::new(), home };
    for (dimension, declared) in scop[array].extents.iter().enumerate() {
        let uses = parts.iter().flat_map(|part| {
            let accesses = part.accesses.iter().filter(|access| access.array == array);
            accesses.map(|access| Some((access.subscripts[dimension].as_ref()?, &part.constraints[..])))
        });
        let uses: Option<Vec<Use>> = uses.unique().collect();
        let unsized_ = || Undecided::Failed(format!("the size of `{}` is unknown", scop[array].name));
        let (origin, extent) = match uses {
            None => (Formula::constant(0), Formula::constant(declared.ok_or_else(unsized_)?)),
            Some(uses) => match sliding_window(&uses, buffer.home.len())? {
                None => bounding_interval(&uses)?.ok_or_else(unsized_)?,
                Some((start, size)) => {
                    let accesses = parts.iter_mut().flat_map(|part| &mut part.accesses);
                    for access in accesses.filter(|access| access.array == array) {
                        let subscript = &mut access.subscripts[dimension];
                        *subscript = subscript.take().map(|it| reduce_floors(&(it - start.clone())));
                    }
                    (Formula::constant(0), Formula::constant(size))
                }
            },
        };
        buffer.origin.push(origin);
        buffer.extents.push(extent);
    }
    if let Some(dimension) = along_lanes(parts, array) {
        let accesses = parts.iter_mut().flat_map(|part| &mut part.accesses);
        accesses.filter(|it| it.array == array).for_each(|it| it.subscripts[dimension..].rotate_left(1));
        buffer.origin[dimension..].rotate_left(1);
        buffer.extents[dimension..].rotate_left(1);
    }
    Ok(Some(buffer))
}

/// The one dimension that all vectors run along, which had best be the last. A subscript that is not modelled keeps
/// its place.
fn along_lanes(parts: &[Part], array: ArrayId) -> Option<usize> {
    let mut varying = Vec::new();
    for part in parts {
        let lane = part.piece.dimensions.iter().position(|it| matches!(it.mark, Mark::Vector(_)));
        for access in part.accesses.iter().filter(|access| access.array == array) {
            let subscripts = access.exact_subscripts()?;
            varying.extend(subscripts.iter().positions(|it| lane.is_some_and(|lane| it.uses_iterator(lane))));
        }
    }
    varying.into_iter().all_equal_value().ok()
}

/// The smallest window of constant size that holds all the uses, with its start given by the first `known` dimensions.
fn sliding_window(uses: &[Use], known: usize) -> Result<Option<(Expr, i64)>> {
    const MOST_CANDIDATES: usize = 8;
    let (subscript, constraints) = uses[0];
    let is_outer = |term: &&(Atom, i64)| stays_within(&term.0.clone().into(), known);
    let outer_terms = subscript.terms().iter().filter(is_outer).map(|it| Expr::from(it.0.clone()) * it.1);
    let outer_terms: Expr = outer_terms.sum();
    if uses.iter().all(|(other, _)| other == &subscript && stays_within(other, known)) {
        return Ok(Some((subscript.clone(), 1)));
    }
    let bounds = Bounds::of(subscript, constraints, known)?;
    let candidates = [outer_terms].into_iter().chain(bounds.lower).chain(bounds.upper);
    let mut best: Option<(Expr, i64)> = None;
    'candidates: for start in candidates.map(|start| start.variable_part()).unique().take(MOST_CANDIDATES) {
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        for &(subscript, constraints) in uses {
            let (Some(low), Some(high)) = sets::extremes(constraints, &(subscript.clone() - start.clone()))?
            else {
                continue 'candidates;
            };
            (least, greatest) = (least.min(low), greatest.max(high));
        }
        let size = greatest.saturating_sub(least).saturating_add(1);
        if best.as_ref().is_none_or(|best| size < best.1) {
            best = Some((start + least, size));
        }
    }
    Ok(best)
}

/// The start and the size, from the parameters, of an interval that holds all the uses.
fn bounding_interval(uses: &[Use]) -> Result<Option<(Formula, Formula)>> {
    let bounds: Vec<Bounds> =
        uses.iter().map(|(subscript, dimensions)| Bounds::of(subscript, dimensions, 0)).try_collect()?;
    Ok(bounds.iter().all(Bounds::is_bounded).then(|| {
        let first = Formula::min(bounds.iter().map(Bounds::first));
        let size = Formula::max(bounds.iter().map(Bounds::last)).minus(first.clone()).plus(1);
        (first, Formula::max([size, Formula::constant(1)]))
    }))
}
