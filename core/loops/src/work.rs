//! Estimates, for run time, of how much there is to do. They decide speed alone, never results.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_model::{Constraint, Expr, Mark, Scop, Statement, sets};

use crate::bounds::{Bounds, stays_within};
use crate::part::Part;
use crate::{Formula, Operator};

/// The operations that outweigh waking a thread: some microseconds.
const PER_TASK: i64 = 1 << 16;
/// Below this many operations, the tests before the new loops and their set-up cost more than they can gain.
const PER_REGION: i64 = 1 << 11;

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
pub fn is_worthwhile(scop: &Scop) -> Result<Formula> {
    let mut total = Vec::new();
    for statement in &scop.statements {
        for case in &statement.domain.cases {
            let trips: Vec<Formula> = (0..statement.depth()).map(|depth| trips(case, depth)).try_collect()?;
            total.push(product([vec![Formula::constant(operations(statement))], trips].concat()));
        }
    }
    Ok(Formula::constant(PER_REGION).at_most(sum(total)))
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
