//! How much memory the buffers may take: a few tiles, and beyond that no more than a multiple of what the loops access.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Constraint, Expr, Formula, Operator};
use kiln_scop::{Access, Scop, sets};

use crate::Buffer;
use kiln_scop::bounds::{Bounds, trips};

/// More than any tile that is made for a cache needs. Each thread may have this much, whatever the loops access.
pub const PLAIN_BYTES: i64 = 4 << 20;
const PER_BYTE_ACCESSED: i64 = 4;
/// Counts of cells stop growing here, so that they cannot overflow.
const PLENTY: i64 = 1 << 30;

/// The bytes for the shared buffers together with one thread's. `scop` has the source's statements, and `expanded` the
/// arrays of the buffers.
pub fn allowance(scop: &Scop, expanded: &Scop, buffers: &[Buffer]) -> Result<Formula> {
    let plain = Formula::constant(2 * PLAIN_BYTES);
    let bytes = buffers.iter().map(|it| it.constant_bytes(expanded)).fold_options(0, i64::saturating_add);
    if bytes.is_some_and(|bytes| bytes <= PLAIN_BYTES) {
        return Ok(plain);
    }
    let mut total = plain;
    for array in scop.array_ids().filter(|&it| !scop[it].is_local()) {
        let uses = scop.statements.iter().flat_map(|statement| {
            let accesses =
                statement.accesses.iter().filter(|access| access.array == array && !access.conditional);
            accesses
                .cartesian_product(&statement.domain.cases)
                .map(|(access, case)| (moving(access), case, statement.depth()))
        });
        let counts: Vec<Formula> =
            uses.unique().map(|(it, case, depth)| cells(&it, case, depth)).try_collect()?;
        let most = Formula::max(counts.into_iter().chain([Formula::constant(0)]));
        let weight = Formula::constant(PER_BYTE_ACCESSED * scop[array].element_bytes as i64);
        total = Formula::Apply(
            Operator::Add,
            vec![total, Formula::Apply(Operator::Multiply, vec![most, weight])],
        );
    }
    Ok(total)
}

/// A subscript that is not modelled may well stay on one cell.
fn moving(access: &Access) -> Vec<Expr> {
    access.subscripts.iter().flatten().filter(|it| it.uses_iterators()).map(Expr::variable_part).collect()
}

/// The box around the subscripts is too large for a diagonal or a band, and the count of iterations for a sliding window.
fn cells(subscripts: &[Expr], domain: &[Constraint], depth: usize) -> Result<Formula> {
    let Some(runs) = sets::shadow(domain, 0)? else { return Ok(Formula::constant(0)) };
    let is_used = |&iterator: &usize| subscripts.iter().any(|it| it.uses_iterator(iterator));
    let lengths = (0..depth).filter(is_used).map(|it| trips(domain, it)).try_collect()?;
    let bounds: Vec<Bounds> = subscripts.iter().map(|it| Bounds::of(it, domain, 0)).try_collect()?;
    let widths = bounds.iter().filter(|it| it.is_bounded()).map(|it| it.last().minus(it.first()).plus(1));
    let count = Formula::min([product(lengths), product(widths.collect())]);
    Ok(Formula::holds(&runs).select(count, Formula::constant(0)))
}

fn product(factors: Vec<Formula>) -> Formula {
    let capped = |count: Formula| {
        Formula::min([Formula::max([count, Formula::constant(0)]), Formula::constant(PLENTY)])
    };
    let multiply = |all, factor| capped(Formula::Apply(Operator::Multiply, vec![all, factor]));
    factors.into_iter().map(capped).sorted().reduce(multiply).unwrap_or(Formula::constant(1))
}
