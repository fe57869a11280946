//! Definitions as linear formulas.

use itertools::iproduct;
use kiln_math::Expr;

use crate::terms::Definition;
use crate::{Formula, Terms};

/// Exact, but for products and quotients.
pub fn about(terms: &Terms, variable: usize) -> Formula {
    let own = Expr::iterator(variable);
    match terms.definition(variable) {
        Definition::Free(free) => between(&own, free.least, free.most),
        Definition::Alias(value) => Formula::equal(&own, value),
        Definition::Choice(condition, then, otherwise) => choice(&own, condition, then, otherwise),
        Definition::Product(left, right) => product(&own, left, right),
        Definition::Quotient(dividend, divisor) => Formula::any([
            Formula::non_negative(-divisor.clone()),
            Formula::all([Formula::less(dividend, &Expr::default()), between(&own, None, Some(0))]),
            Formula::all([between(&own, Some(0), None), Formula::at_least(dividend, &own)]),
        ]),
        Definition::Lookup(table, key) => lookup(&own, key, table, None, None),
    }
}

/// The definition of a product with this left factor, or of a quotient with this divisor.
pub fn given(terms: &Terms, variable: usize, factor: i64) -> Formula {
    let own = Expr::iterator(variable);
    match terms.definition(variable) {
        Definition::Product(_, right) => Formula::equal(&own, &(right.clone() * factor)),
        Definition::Quotient(dividend, _) if factor != 0 => {
            let [down, up] = [dividend.floor_div(factor.abs()), dividend.ceil_div(factor.abs())];
            let sign = Formula::non_negative(dividend.clone());
            choice(&own, &sign, &(down * factor.signum()), &(up * factor.signum()))
        }
        _ => Formula::zero(own),
    }
}

fn between(expr: &Expr, least: Option<i64>, most: Option<i64>) -> Formula {
    let above = least.map(|least| Formula::non_negative(expr.clone() - least));
    Formula::all(above.into_iter().chain(most.map(|most| Formula::non_negative(-expr.clone() + most))))
}

fn choice(own: &Expr, condition: &Formula, then: &Expr, otherwise: &Expr) -> Formula {
    let arms = [(condition.clone(), then), (!condition.clone(), otherwise)];
    let cases = Formula::any(arms.map(|(taken, value)| Formula::all([Formula::equal(own, value), taken])));
    let compares = |larger, smaller| {
        *condition == Formula::at_least(larger, smaller) || *condition == Formula::less(smaller, larger)
    };
    // A maximum or a minimum is bounded by both its operands, which mostly spares the split.
    let hull = [then, otherwise].map(|value| match () {
        () if compares(then, otherwise) => Formula::at_least(own, value),
        () if compares(otherwise, then) => Formula::at_least(value, own),
        () => Formula::constant(true),
    });
    Formula::all(hull.into_iter().chain([cases]))
}

/// `|x y| >= |x| + |y| - 1` unless a factor is zero. That is what keeps the rows of `a[i * n + j]` apart.
fn product(own: &Expr, left: &Expr, right: &Expr) -> Formula {
    let zero = [right, left].map(|factor| Formula::all([factor, own].map(|it| Formula::zero(it.clone()))));
    let signed = iproduct!([1, -1], [1, -1]).map(|(first, second)| {
        let (left, right) = (left.clone() * first, right.clone() * second);
        let excess = own.clone() * (first * second) - left.clone() - right.clone();
        Formula::all([left - 1, right - 1, excess + 1].map(Formula::non_negative))
    });
    Formula::any(zero.into_iter().chain(signed))
}

/// A search tree for keys within the given limits. Each node bounds its values, so that whole halves are ruled out.
fn lookup(own: &Expr, key: &Expr, table: &[(i64, i64)], least: Option<i64>, most: Option<i64>) -> Formula {
    if let [] | [_] = table {
        let hit =
            table.first().map_or(Formula::constant(false), |entry| Formula::zero(key.clone() - entry.0));
        let value = Expr::constant(table.first().map_or(0, |entry| entry.1));
        return Formula::all([between(key, least, most), choice(own, &hit, &value, &Expr::default())]);
    }
    let (low, high) = table.split_at(table.len() / 2);
    let pivot = high[0].0;
    let is_full = least.zip(most).is_some_and(|(least, most)| most - least + 1 == table.len() as i64);
    let values = table.iter().map(|entry| entry.1).chain((!is_full).then_some(0));
    let halves = [lookup(own, key, low, least, Some(pivot - 1)), lookup(own, key, high, Some(pivot), most)];
    Formula::all([
        between(key, least, most),
        between(own, values.clone().min(), values.max()),
        Formula::any(halves),
    ])
}
