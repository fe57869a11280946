//! Estimates, for run time, of how much there is to do. They decide speed alone, never results.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_model::{Constraint, Expr, Mark, Piece, Schedule, Scop, Statement, sets};

use crate::bounds::{Bounds, stays_within};
use crate::part::Part;
use crate::{Formula, Operator};

/// The operations that outweigh waking a thread: some microseconds.
const PER_TASK: i64 = 1 << 16;
/// Below this many operations, the tests before the new loops and their set-up cost more than they can gain.
const PER_REGION: i64 = 1 << 11;
/// The operations of one sweep over arrays that no longer fit the first cache.
const PER_SWEEP: i64 = PER_TASK;

/// How many iterations make a task, if each runs `parts` from `depth` inwards.
pub fn grain<'a>(
    scop: &Scop,
    parts: impl Iterator<Item = &'a Part<'a>>,
    depth: usize,
    vector_bytes: usize,
) -> Result<Formula> {
    let mut total = Vec::new();
    for part in parts {
        let statement = &scop[part.instance.statement];
        let mut factors = vec![Formula::constant(operations(statement))];
        for (date, dimension) in part.piece.dimensions.iter().enumerate().skip(depth) {
            let native = (vector_bytes / statement.work.widest_bytes.max(1)).max(1);
            factors.push(match dimension.mark {
                Mark::Vector(lanes) => Formula::constant((lanes as usize).div_ceil(native) as i64),
                Mark::Unrolled(copies) => Formula::constant(copies),
                Mark::Sequential | Mark::Parallel => trips(&part.constraints, date)?,
            });
        }
        total.push(product(factors));
    }
    let each = Formula::max([sum(total), Formula::constant(1)]);
    Ok(match each.as_constant() {
        Some(each) => Formula::constant(PER_TASK / each + 1),
        None => Formula::Apply(Operator::Divide, vec![Formula::constant(PER_TASK), each]).plus(1),
    })
}

/// That the region is large enough for its new loops to pay.
pub fn is_worthwhile(scop: &Scop, schedule: &Schedule) -> Result<Formula> {
    let (mut swept, mut others) = (Vec::new(), Vec::new());
    for (id, statement) in scop.statement_ids().zip(&scop.statements) {
        let is_sweep = schedule.pieces_of(id).any(|piece| sweeps_as_before(statement, piece));
        let counts = |&depth: &usize| !is_sweep || picks_cells(statement, depth);
        for case in &statement.domain.cases {
            let trips: Vec<Formula> =
                (0..statement.depth()).filter(counts).map(|depth| trips(case, depth)).try_collect()?;
            let total = if is_sweep { &mut swept } else { &mut others };
            total.push(product([vec![Formula::constant(operations(statement))], trips].concat()));
        }
    }
    Ok(Formula::any(
        [(PER_SWEEP, swept), (PER_REGION, others)]
            .map(|(least, work)| Formula::constant(least).at_most(sum(work))),
    ))
}

/// Whether the piece has vectors along the source's own innermost loop, as the original loops will. It then gains only
/// from caches and threads, and so only on large arrays.
fn sweeps_as_before(statement: &Statement, piece: &Piece) -> bool {
    let Some(innermost) = statement.depth().checked_sub(1) else { return false };
    let mut rows =
        statement.accesses.iter().flat_map(|access| access.subscripts.iter().rev().skip(1).flatten());
    let real = piece.dimensions.iter().rfind(|dimension| dimension.mark.copies().is_none());
    let lanes = piece.dimensions.last().filter(|dimension| matches!(dimension.mark, Mark::Vector(_)));
    [real, lanes].iter().all(|it| it.is_some_and(|it| it.expr.uses_iterator(innermost)))
        && !rows.any(|subscript| subscript.uses_iterator(innermost))
}

/// Whether an iterator leads to other cells, where a time step comes back to the same ones.
fn picks_cells(statement: &Statement, iterator: usize) -> bool {
    let mut subscripts = statement.accesses.iter().flat_map(|access| &access.subscripts).flatten();
    subscripts.any(|subscript| subscript.is_affine() && subscript.uses_iterator(iterator))
}

fn operations(statement: &Statement) -> i64 {
    const PER_SLOW_OPERATION: usize = 16;
    let work = statement.work;
    (statement.accesses.len() + work.simple_operations + PER_SLOW_OPERATION * work.slow_operations) as i64
}

/// At least the number of values that a variable takes while those before it stay the same.
fn trips(constraints: &[Constraint], variable: usize) -> Result<Formula> {
    let Some(shadow) = sets::shadow(constraints, variable + 1)? else { return Ok(Formula::constant(0)) };
    let whole = Bounds::of(&Expr::iterator(variable), &shadow, 0)?;
    let widths = [Bounds::on(variable, &shadow), whole].into_iter().flat_map(|bounds| {
        bounds.lower.into_iter().cartesian_product(bounds.upper).map(|(low, high)| high - low + 1)
    });
    let widths = widths.filter(|width| stays_within(width, 0)).map(Formula::Affine);
    let width = Formula::min(widths.chain([Formula::constant(PER_TASK)]));
    Ok(Formula::max([width, Formula::constant(0)]))
}

/// Stops growing at the size of a task, so that it cannot overflow.
fn product(factors: Vec<Formula>) -> Formula {
    factors.into_iter().fold(Formula::constant(1), |product, factor| {
        let exact = match product.as_constant().zip(factor.as_constant()) {
            Some((left, right)) => Formula::constant(left.saturating_mul(right)),
            None => Formula::Apply(Operator::Multiply, vec![product, factor]),
        };
        Formula::min([exact, Formula::constant(PER_TASK)])
    })
}

fn sum(terms: Vec<Formula>) -> Formula {
    terms.into_iter().fold(Formula::constant(0), |sum, term| match term.as_constant() {
        Some(constant) => sum.plus(constant),
        None => Formula::Apply(Operator::Add, vec![sum, term]),
    })
}
