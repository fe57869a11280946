//! What every schedule must satisfy, whatever its dependences.

use itertools::Itertools;
use kiln_math::Expr;
use kiln_math::linear::{Span, Variables};
use kiln_scop::{Mark, Piece, Schedule, Scop};

use super::error::{Result, StepError, require};
use super::target::show_position;
use crate::limits;

pub(super) fn check(scop: &Scop, schedule: &Schedule) -> Result {
    let count = schedule.pieces.len();
    // A region that starts out above the limit may still be rearranged.
    let allowed = limits::PIECES.max(scop.original.pieces.len());
    require!(count <= allowed, "{count} pieces are beyond the limit of {}", limits::PIECES);
    let mut total_copies = 0;
    for piece in &schedule.pieces {
        check_piece(scop, piece)?;
        total_copies += Some(unrolled_copies(piece)).filter(|&copies| copies > 1).unwrap_or(0);
    }
    let limit = limits::TOTAL_COPIES;
    require!(total_copies <= limit, "{total_copies} unrolled copies in all are beyond the limit of {limit}");
    schedule.pieces.iter().tuple_windows().try_for_each(|(left, right)| check_marks(scop, left, right))
}

pub(super) fn check_expr(expr: &Expr) -> Result {
    require!(expr.magnitude() <= limits::NUMBER, "a coefficient would grow beyond the limit of 2^40");
    require!(
        expr.size() <= limits::TERMS,
        "an expression would grow beyond the limit of {} terms",
        limits::TERMS
    );
    Ok(())
}

fn unrolled_copies(piece: &Piece) -> i64 {
    piece.dimensions.iter().fold(1, |product, dimension| match dimension.mark {
        Mark::Unrolled(count) => count.saturating_mul(product),
        _ => product,
    })
}

fn check_piece(scop: &Scop, piece: &Piece) -> Result {
    let name = &scop[piece.statement].name;
    require!(
        piece.depth() <= limits::DEPTH,
        "{name} would be nested beyond the limit of {} loops",
        limits::DEPTH
    );
    require!(
        piece.conditions.len() <= limits::CONDITIONS,
        "{name} would be split beyond the limit of {} conditions",
        limits::CONDITIONS
    );
    let copies = unrolled_copies(piece);
    require!(
        copies <= limits::COPIES,
        "{copies} copies of {name} are beyond the limit of {}",
        limits::COPIES
    );
    let lanes_are_innermost =
        piece.dimensions.iter().rev().skip(1).all(|outer| !matches!(outer.mark, Mark::Vector(_)));
    require!(lanes_are_innermost, "no loop can go inside the vector lanes of {name}");
    let exprs = piece.dimensions.iter().map(|dimension| &dimension.expr);
    exprs.chain(piece.conditions.iter().map(|condition| &condition.expr)).try_for_each(check_expr)
}

fn check_marks(scop: &Scop, left: &Piece, right: &Piece) -> Result {
    let (first, second) = (&scop[left.statement].name, &scop[right.statement].name);
    for index in 0..left.shared_loops(right) {
        let (mark, other) = (left.dimensions[index].mark, right.dimensions[index].mark);
        require!(
            mark == other,
            "the loop at {} would be {} for {first} but {} for {second}; mark loops after moving them",
            show_position(&left.position[..=index]),
            describe(mark),
            describe(other)
        );
        require!(
            !matches!(mark, Mark::Vector(_)),
            "vector lanes hold one piece, so {first} and {second} cannot share them"
        );
    }
    Ok(())
}

fn describe(mark: Mark) -> String {
    match mark {
        Mark::Sequential => "sequential".to_owned(),
        Mark::Parallel => "parallel".to_owned(),
        Mark::Unrolled(count) => format!("{count} copies"),
        Mark::Vector(count) => format!("{count} lanes"),
    }
}

/// No two instances in the piece have the same timestamp.
pub(crate) fn check_distinct_timestamps(scop: &Scop, piece: &Piece) -> Result {
    piece.dimensions.iter().try_for_each(|dimension| check_expr(&dimension.expr))?;
    let statement = &scop[piece.statement];
    let Some(lost) = undetermined_iterator(piece, statement.depth()) else { return Ok(()) };
    let exprs = piece.dimensions.iter().map(|dimension| dimension.expr.show(scop.names(piece.statement)));
    let cancelled = piece.dimensions.iter().all(|dimension| !dimension.expr.uses_iterator(lost));
    let cause = match cancelled {
        true => format!("iterator {} would cancel out", statement.iterators[lost]),
        false => "the dimensions would be linearly dependent".to_owned(),
    };
    let exprs = exprs.format(", ");
    Err(StepError(format!("{cause}: instances of {} would share the timestamp ({exprs})", statement.name)))
}

/// An iterator that is no rational combination of the dimensions and of floors of such combinations.
fn undetermined_iterator(piece: &Piece, iterators: usize) -> Option<usize> {
    let mut next = piece.dimensions.iter().map(|dimension| dimension.expr.clone()).collect_vec();
    let mut floors = piece.dimensions.iter().flat_map(|dimension| dimension.expr.floors()).collect_vec();
    let iterators = (0..iterators).map(Expr::iterator).collect_vec();
    let variables = Variables::of(next.iter().chain(&iterators).chain(floors.iter().map(|floor| floor.1)));
    let mut known = Span::empty(variables.0.len());
    while !next.is_empty() {
        // One whose numbers grow too large determines nothing.
        next.iter().for_each(|expr| _ = known.add(&variables.coefficients(expr)));
        let settled = floors.extract_if(.., |floor| known.contains(&variables.coefficients(floor.1)));
        next = settled.map(|floor| floor.0.clone().into()).collect();
    }
    iterators.iter().position(|iterator| !known.contains(&variables.coefficients(iterator)))
}
