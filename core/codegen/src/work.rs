//! Estimates, for run time, of how much there is to do. They decide speed alone, never results.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Atom, Constraint, Formula, Operator};
use kiln_scop::{Dimension, Mark, Piece, Schedule, Scop, Statement, StatementId};
use kiln_target::{Machine, thresholds};

use crate::part::Part;
use kiln_scop::bounds::{PLENTY, trips};

/// How many iterations make a task, a long task, a short loop and a loop for one thread, if each runs `parts` from `depth` inwards.
pub fn grains<'a>(
    scop: &Scop,
    parts: impl Iterator<Item = &'a Part<'a>>,
    depth: usize,
    machine: &Machine,
) -> Result<[Formula; 4]> {
    let mut total = Formula::constant(0);
    for part in parts {
        let statement = &scop[part.instance.statement];
        let mut factors = vec![Formula::constant(statement.operations())];
        for (level, dimension) in part.piece.dimensions.iter().enumerate().skip(depth) {
            let native = machine.lanes(statement.work.widest_bytes) as usize;
            factors.push(match dimension.mark {
                Mark::Vector(lanes) => Formula::constant((lanes as usize).div_ceil(native) as i64),
                Mark::Unrolled(copies) => Formula::constant(copies),
                Mark::Sequential | Mark::Parallel => trips(&part.constraints, level)?,
            });
        }
        total = total + product(factors);
    }
    let each = Formula::max([total, Formula::constant(1)]);
    Ok([
        thresholds::TASK_OPERATIONS,
        thresholds::LONG_TASK_OPERATIONS,
        thresholds::DEALT_OPERATIONS,
        thresholds::FORK_OPERATIONS,
    ]
    .map(|task| match each.as_constant() {
        Some(each) => Formula::constant(task / each + 1),
        None => Formula::Apply(Operator::Divide, vec![Formula::constant(task), each.clone()]).plus(1),
    }))
}

/// That the region is large enough for its new loops to pay.
pub fn is_worthwhile(scop: &Scop, schedule: &Schedule) -> Result<Formula> {
    let mut total = Formula::constant(0);
    for piece in schedule.pieces.iter().unique_by(|piece| piece.statement) {
        let statement = &scop[piece.statement];
        let is_sweep = sweeps_as_before(statement, piece);
        let is_timed = piece.dimensions.first().is_some_and(|it| it.mark != Mark::Parallel)
            && is_in_time_loop(scop, piece.statement);
        let counts =
            |&depth: &usize| (!is_sweep || picks_cells(statement, depth)) && !(is_timed && depth == 0);
        for case in &statement.domain.cases {
            let lengths: Vec<Formula> =
                (0..statement.depth()).map(|depth| trips(case, depth)).try_collect()?;
            let counted = (0..statement.depth()).filter(counts).map(|depth| lengths[depth].clone());
            let work = product(counted.chain([Formula::constant(statement.operations())]).collect());
            let work = match excess(schedule, piece.statement, case) {
                1 => work,
                excess => Formula::Apply(Operator::Divide, vec![work, Formula::constant(excess)]),
            };
            total = total + fills_lanes(statement, piece, &lengths).select(work, Formula::constant(0));
        }
    }
    Ok(Formula::constant(thresholds::REGION_OPERATIONS).at_most(total))
}

/// By how much the box around a statement overstates the work that gains. A triangle fills only part of it, and what
/// lies in the tiles on its diagonal runs as slowly as before.
fn excess(schedule: &Schedule, statement: StatementId, domain: &[Constraint]) -> i64 {
    let is_slanted = |it: &&Constraint| {
        it.expr.terms().iter().filter(|term| matches!(term.0, Atom::Iterator(_))).count() > 1
    };
    let is_cut_at_tiles =
        schedule.pieces_of(statement).flat_map(|piece| &piece.conditions).any(|it| !it.expr.is_affine());
    [1, 2, 6][domain.iter().filter(is_slanted).count().min(2)] * if is_cut_at_tiles { 4 } else { 1 }
}

fn fills_lanes(statement: &Statement, piece: &Piece, lengths: &[Formula]) -> Formula {
    let Some(Dimension { mark: Mark::Vector(lanes), expr, .. }) = piece.dimensions.last() else {
        return Formula::TRUE;
    };
    let is_packed = |number: &usize| piece.dimensions.iter().any(|it| it.packed.contains(number));
    let long_enough = |(iterator, length): (usize, &Formula)| {
        let in_place = statement.accesses.iter().enumerate().filter(|it| !is_packed(&it.0));
        let mut rows = in_place.flat_map(|(_, access)| access.rows());
        let share = thresholds::SHARE_OF_LANES[usize::from(rows.any(|row| row.uses_iterator(iterator)))];
        Formula::constant(lanes / share).at_most(length.clone())
    };
    Formula::any(lengths.iter().enumerate().filter(|it| expr.uses_iterator(it.0)).map(long_enough))
}

/// Whether the outermost loop only repeats its deepest statements on the same cells. Each round has its own set-up.
fn is_in_time_loop(scop: &Scop, statement: StatementId) -> bool {
    let around =
        scop.original.pieces_of(statement).flat_map(|piece| scop.original.under(&piece.position[..1]));
    let deepest = around.map(|piece| &scop[piece.statement]).max_set_by_key(|it| it.depth());
    deepest.iter().all(|it| it.depth() > 1 && !picks_cells(it, 0))
}

/// Whether the piece has vectors along the source's own innermost loop, as the original loops will. It then gains only
/// from caches and threads, and so only on large arrays.
fn sweeps_as_before(statement: &Statement, piece: &Piece) -> bool {
    let Some(innermost) = statement.depth().checked_sub(1) else { return false };
    let mut rows = statement.accesses.iter().flat_map(|access| access.rows());
    let real = piece.dimensions.iter().rfind(|dimension| dimension.is_real());

    [real, piece.lanes()].iter().all(|it| it.is_some_and(|it| it.expr.uses_iterator(innermost)))
        && !rows.any(|subscript| subscript.uses_iterator(innermost))
}

/// Whether an iterator leads to other cells, where a time step comes back to the same ones.
fn picks_cells(statement: &Statement, iterator: usize) -> bool {
    let mut subscripts = statement.accesses.iter().flat_map(|access| &access.subscripts).flatten();
    subscripts.any(|subscript| subscript.is_affine() && subscript.uses_iterator(iterator))
}

fn product(factors: Vec<Formula>) -> Formula {
    let capped = |product, factor| Formula::min([product * factor, Formula::constant(PLENTY)]);
    factors.into_iter().fold(Formula::constant(1), capped)
}
