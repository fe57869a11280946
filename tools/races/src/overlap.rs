//! When two accesses touch the same cell.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use kiln_math::{Atom, Expr};

use crate::terms::{Definition, Free, Freedom};
use crate::{Access, Formula, Object, ObjectId, Origin, Terms, Time, Trace};

/// Products are multiplied out up to this many terms.
const MAX_MONOMIALS: usize = 256;

/// The coefficient of each sorted list of factors.
type Polynomial = BTreeMap<Vec<Atom>, i64>;

/// How the objects of two threads relate.
pub enum Aliasing {
    Never,
    Same,
    /// They do not overlap if this is true.
    Assumed(String),
    /// They may overlap, for this reason.
    Possible(String),
}

pub fn aliasing(trace: &Trace, fork: Time, first: ObjectId, second: ObjectId) -> Aliasing {
    let is_shared = |id| trace.object(id).born < fork;
    if first == second && is_shared(first) {
        return Aliasing::Same;
    }
    let (one, other) = (trace.object(first), trace.object(second));
    let both = format!("`{}` and `{}`", (&one.name).min(&other.name), (&one.name).max(&other.name));
    // A pointer does not lead to what was born after it, unless in another thread.
    let reaches = |pointer: &Object, target: &Object| {
        target.escapes && (target.origin != Origin::Distinct || target.born < fork || pointer.born >= fork)
    };
    match (&one.origin, &other.origin) {
        (Origin::Unknown(why), _) if reaches(one, other) => Aliasing::Possible(why.clone()),
        (_, Origin::Unknown(why)) if reaches(other, one) => Aliasing::Possible(why.clone()),
        (Origin::Unknown(_), _) | (_, Origin::Unknown(_)) => Aliasing::Never,
        (&Origin::Within(whole), _) | (_, &Origin::Within(whole)) => {
            let rest = if one.origin == Origin::Within(whole) { second } else { first };
            match aliasing(trace, fork, whole, rest) {
                Aliasing::Same => Aliasing::Possible(format!("{both} may be parts of the same memory")),
                other => other,
            }
        }
        _ if !is_shared(first) || !is_shared(second) || !one.escapes || !other.escapes => Aliasing::Never,
        (Origin::Given, Origin::Given | Origin::Global) | (Origin::Global, Origin::Given) => {
            Aliasing::Assumed(format!("{both} do not overlap"))
        }
        _ => Aliasing::Never,
    }
}

/// For accesses to the same object.
pub struct Overlap {
    pub exactly: Formula,
    /// Inputs that multiply a subscript, each with the difference of that subscript between the two.
    pub pitches: Vec<(usize, Expr)>,
}

impl Overlap {
    pub fn of(trace: &mut Trace, fork: Time, first: &Access, second: &Access) -> Overlap {
        let rows = trace.object(first.object).pitches.iter().filter_map(Expr::as_constant).collect_vec();
        let terms = &mut trace.terms;
        let mut pitches = Vec::new();
        let difference = first.offset.clone() - second.offset.clone();
        let distance = match expand(terms, &difference) {
            Some(polynomial) => factor(terms, fork, polynomial, &mut pitches),
            None => difference,
        };
        let is_aligned = distance.content() % first.size == 0 && distance.constant_term() % first.size == 0;
        let bytes = match first.size == second.size && is_aligned {
            true => is_zero(distance, rows.split_last().map_or(&[], |(_, rows)| rows)),
            false => Formula::all(
                [distance.clone() + (first.size - 1), -distance + (second.size - 1)]
                    .map(Formula::non_negative),
            ),
        };
        Overlap { exactly: Formula::all([Formula::all_equal(&first.rows, &second.rows), bytes]), pitches }
    }
}

/// Row by row: an equation with the length of a row among its coefficients is slow to solve in integers.
fn is_zero(distance: Expr, pitches: &[i64]) -> Formula {
    let Some((&pitch @ 1.., inner)) = pitches.split_first() else { return Formula::zero(distance) };
    let whole = distance.terms().iter().filter(|term| term.1 % pitch == 0);
    let rows = whole.map(|(atom, factor)| Expr::from(atom.clone()) * (factor / pitch)).sum::<Expr>()
        + (distance.constant_term() + pitch / 2).div_euclid(pitch);
    let rest = distance.clone() - rows.clone() * pitch;
    let exactly = Formula::Any([Formula::zero(distance)].into());
    let across = |sign: i64| {
        Formula::all([
            Formula::non_negative(rows.clone() * sign - 1),
            Formula::non_negative(rest.clone() * -sign - pitch),
            exactly.clone(),
        ])
    };
    Formula::any([
        Formula::all([Formula::zero(rows.clone()), is_zero(rest.clone(), inner)]),
        across(1),
        across(-1),
    ])
}

fn expand(terms: &Terms, expr: &Expr) -> Option<Polynomial> {
    let mut sum = Polynomial::from([(Vec::new(), expr.constant_term())]);
    for (atom, factor) in expr.terms() {
        let monomials = match atom {
            Atom::Iterator(variable)
                if let Definition::Product(left, right) = terms.definition(*variable) =>
            {
                let (left, right) = (expand(terms, left)?, expand(terms, right)?);
                iproduct!(&left, &right)
                    .map(|((one, a), (other, b))| {
                        Some((one.iter().merge(other).cloned().collect(), a.checked_mul(*b)?))
                    })
                    .collect::<Option<_>>()?
            }
            _ => vec![(vec![atom.clone()], 1)],
        };
        for (monomial, coefficient) in monomials {
            let total = sum.entry(monomial).or_default();
            *total = total.checked_add(coefficient.checked_mul(*factor)?)?;
        }
    }
    sum.retain(|_, coefficient| *coefficient != 0);
    (sum.len() <= MAX_MONOMIALS && sum.keys().all(|monomial| monomial.len() <= 8)).then_some(sum)
}

/// Horner's scheme, with the sizes that both threads share outside: `n*i - n*j` becomes `n * (i - j)`.
fn factor(terms: &mut Terms, fork: Time, polynomial: Polynomial, pitches: &mut Vec<(usize, Expr)>) -> Expr {
    let factors = polynomial.keys().filter(|monomial| monomial.len() > 1).flatten().counts();
    let rank = |(atom, count): &(&Atom, usize)| {
        (!terms.varies(&(*atom).clone().into(), fork), *count, (*atom).clone())
    };
    let Some(common) = factors.into_iter().max_by_key(rank).map(|(atom, _)| atom.clone()) else {
        let term = |(mut monomial, factor): (Vec<Atom>, i64)| {
            monomial.pop().map_or(Expr::constant(1), Expr::from) * factor
        };
        return polynomial.into_iter().map(term).sum();
    };
    let (mut multiple, mut rest) = (Polynomial::new(), Polynomial::new());
    for (mut monomial, coefficient) in polynomial {
        let found = monomial.iter().position(|atom| *atom == common).map(|at| monomial.remove(at));
        if found.is_some() { &mut multiple } else { &mut rest }.insert(monomial, coefficient);
    }
    let multiple = factor(terms, fork, multiple, pitches);
    if let Atom::Iterator(variable) = common
        && let Definition::Free(Free { freedom: Freedom::Input(_), .. }) = terms.definition(variable)
    {
        pitches.push((variable, multiple.clone()));
    }
    terms.product(common.into(), multiple) + factor(terms, fork, rest, pitches)
}
