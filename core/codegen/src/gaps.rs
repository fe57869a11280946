//! A loop that several statements share also runs over the distance between them, however far that is.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Atom, Constraint, Expr, Formula, Operator};
use kiln_scop::{Piece, Schedule, Scop};

use kiln_scop::bounds::Bounds;

/// So many idle iterations in a row are always tolerated.
const SLACK: i64 = 8192;
/// And so are this many for each iteration of the region's longest loop.
const PER_ITERATION: i64 = 8;

/// That no shared loop idles for much longer than the region's loops run.
pub fn are_short(scop: &Scop, schedule: &Schedule) -> Result<Formula> {
    let loops = schedule.pieces.iter().flat_map(|it| (1..=it.depth()).map(|depth| &it.position[..depth]));
    let (mut gaps, mut lengths) = (Vec::new(), Vec::new());
    for position in loops.unique() {
        let (depth, pieces) = (position.len() - 1, schedule.under(position).collect_vec());
        if pieces.len() == 1 || !pieces.iter().any(|piece| may_start_far(scop, piece, depth)) {
            continue;
        }
        let dimensions = pieces.iter().flat_map(|piece| {
            let cases = scop[piece.statement].domain.cases.iter();
            cases.map(|case| (&piece.dimensions[depth].expr, [&case[..], &piece.conditions].concat()))
        });
        let spans = spans(dimensions)?;
        if let Some(gap) = between_starts(&spans) {
            gaps.push(gap);
            lengths.extend(spans.iter().map(Span::length));
        }
    }
    if gaps.is_empty() {
        return Ok(Formula::TRUE);
    }
    let iterators = (0..scop.statements.iter().map(|it| it.depth()).max().unwrap_or(0)).map(Expr::iterator);
    let iterators = iterators.collect_vec();
    let of_source = scop.statements.iter().flat_map(|statement| {
        let own = iterators[..statement.depth()].iter();
        own.cartesian_product(statement.domain.cases.iter().cloned())
    });
    lengths.extend(spans(of_source)?.iter().map(Span::length));
    let longest = Formula::max(lengths.into_iter().chain([Formula::constant(0)]));
    let tolerated = Formula::Apply(Operator::Multiply, vec![Formula::constant(PER_ITERATION), longest]);
    Ok(Formula::max(gaps).at_most(tolerated.plus(SLACK)))
}

/// A quick test, which spares the usual loops that count from a small number.
fn may_start_far(scop: &Scop, piece: &Piece, depth: usize) -> bool {
    let is_far =
        |expr: &Expr| expr.magnitude() > SLACK || expr.mentions(&|atom| matches!(atom, Atom::Parameter(_)));
    let statement = &scop[piece.statement];
    let is_start = |it: &&Constraint| {
        let innermost = (0..statement.depth()).rfind(|&iterator| it.expr.uses_iterator(iterator));
        innermost.is_some_and(|iterator| it.is_equality || it.expr.iterator_coefficient(iterator) >= 0)
    };
    is_far(&piece.dimensions[depth].expr)
        || statement.domain.constraints().filter(is_start).any(|it| is_far(&it.expr))
}

/// The values of an expression in a convex set, from the parameters.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Span {
    first: Formula,
    last: Formula,
}

impl Span {
    fn length(&self) -> Formula {
        self.last.clone().minus(self.first.clone())
    }
}

fn spans<'a>(sets: impl Iterator<Item = (&'a Expr, Vec<Constraint>)>) -> Result<Vec<Span>> {
    let bounds: Vec<Bounds> = sets.unique().map(|(expr, set)| Bounds::of(expr, &set, 0)).try_collect()?;
    let bounded = bounds.iter().filter(|it| it.is_bounded());
    Ok(bounded.map(|it| Span { first: it.first(), last: it.last() }).unique().collect())
}

/// The distance between the starts of the spans that are not empty, unless it is plainly short.
fn between_starts(spans: &[Span]) -> Option<Formula> {
    let firsts = || spans.iter().map(|span| span.first.clone());
    let (earliest, latest) = (Formula::min(firsts()), Formula::max(firsts()));
    let distance = latest.clone().minus(earliest.clone());
    if firsts().all_equal() || distance.as_constant().is_some_and(|it| it <= SLACK) {
        return None;
    }
    let unless_empty = |otherwise: Formula| {
        spans.iter().map(move |Span { first, last }| {
            first.clone().at_most(last.clone()).select(first.clone(), otherwise.clone())
        })
    };
    Some(Formula::max(unless_empty(earliest)).minus(Formula::min(unless_empty(latest))))
}
