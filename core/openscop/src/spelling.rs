//! A floor can be written in many ways, and solving a relation gives any of them.

use kiln_math::{Atom, Constraint, Expr};
use num_integer::Integer;

use crate::limits;
use crate::relation::{Floor, floors};

/// Spells each floor as the tile of one of the dimensions where it can, which is how a script would have made it.
pub fn respell(dimensions: &mut [Expr], conditions: &mut [Constraint]) {
    let mut settled = Vec::new();
    for _ in 0..limits::TERMS {
        let Some(floor) = dimensions.iter().flat_map(floors).find(|floor| !settled.contains(floor)) else {
            return;
        };
        let atom = floor.atom();
        let points = dimensions
            .iter()
            .filter(|dimension| dimension.uses_iterators() && !dimension.mentions(&|other| *other == atom));
        let mirrored = mirrored(&floor);
        let spellings =
            points.flat_map(|point| [as_tile(&floor, point), as_tile(&mirrored, point).map(|tile| -tile)]);
        let simplest = spellings.flatten().min_by_key(|tile| (tile.size(), tile.constant_term() != 0));
        let value = simplest.unwrap_or_else(|| reduced(&floor, nearest_quotient));
        dimensions.iter_mut().for_each(|dimension| *dimension = floor.replaced(dimension, &value));
        conditions.iter_mut().for_each(|condition| condition.expr = floor.replaced(&condition.expr, &value));
        settled.extend(floors(&value));
    }
}

/// The floor as `floor(point / size)` plus a rest that needs no division.
fn as_tile(floor: &Floor, point: &Expr) -> Option<Expr> {
    let scale = point.content() / point.content().gcd(&floor.numerator.content());
    let size = floor.divisor.checked_mul(scale).filter(|&size| size <= Expr::MAX_MAGNITUDE)?;
    // Adding less than `scale` to a multiple of it changes no quotient by `size`.
    let rest = floor.numerator.clone() * scale + point.constant_term().rem_euclid(scale) - point.clone();
    let is_exact = rest.content() % size == 0 && rest.constant_term() % size == 0;
    (is_exact && rest.magnitude() <= Expr::MAX_MAGNITUDE)
        .then(|| point.floor_div(size) + rest.floor_div(size))
}

/// The one spelling of all those that differ in sign, or in what stands inside a floor and what outside.
pub fn canonical(expr: &Expr) -> Expr {
    let least = |Floor { numerator, divisor }: &Floor| {
        let whole = numerator.constant_term().div_euclid(*divisor);
        reduced(&Floor { numerator: numerator.clone() - whole * divisor, divisor: *divisor }, i64::div_euclid)
            + whole
    };
    expr.substitute(&|atom| {
        let Atom::Floor(numerator, divisor) = atom else { return None };
        let numerator = canonical(numerator);
        let common = numerator.content().gcd(divisor);
        let floor = Floor { numerator: numerator.floor_div(common), divisor: divisor / common };
        [least(&floor), -least(&mirrored(&floor))].into_iter().min_by_key(|spelling| floors(spelling).pop())
    })
}

/// The floor whose value is the opposite.
fn mirrored(Floor { numerator, divisor }: &Floor) -> Floor {
    Floor { numerator: -numerator.clone() + (divisor - 1), divisor: *divisor }
}

/// Takes `quotient(coefficient, divisor)` times each term out of the floor.
fn reduced(Floor { numerator, divisor }: &Floor, quotient: fn(i64, i64) -> i64) -> Expr {
    let terms = numerator.terms().iter();
    let whole: Expr =
        terms.map(|(atom, factor)| Expr::from(atom.clone()) * quotient(*factor, *divisor)).sum();
    (numerator.clone() - whole.clone() * *divisor).floor_div(*divisor) + whole
}

/// A half is rounded towards zero.
fn nearest_quotient(dividend: i64, divisor: i64) -> i64 {
    (dividend + dividend.signum() * ((divisor - 1) / 2)) / divisor
}
