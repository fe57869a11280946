//! Quasi-affine expressions: integer combinations of iterators, parameters and floor divisions.
//!
//! Arithmetic saturates. Whoever takes numbers from a user checks [`Expr::magnitude`] afterwards,
//! so a saturated value is refused and never mistaken for an exact one.

use std::fmt::Write;
use std::ops::{Add, Mul, Neg, Sub};

use itertools::{EitherOrBoth, Itertools};
use num_integer::Integer;
use serde::{Deserialize, Serialize};

/// What a coefficient multiplies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Atom {
    /// A coordinate of the space at hand, counted from 0: usually a statement's own iterator.
    Iterator(usize),
    Parameter(usize),
    /// The numerator divided by a constant above 1, rounded down.
    Floor(Box<Expr>, i64),
}

/// A sum of terms and a constant. Terms are sorted and have no zero coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Expr {
    terms: Vec<(Atom, i64)>,
    constant: i64,
}

/// The names under which an expression is shown.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub iterators: &'a [String],
    pub parameters: &'a [String],
}

impl Expr {
    /// The largest number that a model or a schedule may hold: far enough from 2^63 to do arithmetic.
    pub const MAX_MAGNITUDE: i64 = 1 << 40;

    pub fn constant(constant: i64) -> Expr {
        Expr { terms: Vec::new(), constant }
    }

    pub fn iterator(index: usize) -> Expr {
        Atom::Iterator(index).into()
    }

    pub fn parameter(index: usize) -> Expr {
        Atom::Parameter(index).into()
    }

    /// The expression with these coefficients, in the order of the iterators and the parameters.
    pub fn affine(iterators: &[i64], parameters: &[i64], constant: i64) -> Expr {
        let iterators = iterators.iter().enumerate().map(|(index, &factor)| (Atom::Iterator(index), factor));
        let parameters =
            parameters.iter().enumerate().map(|(index, &factor)| (Atom::Parameter(index), factor));
        Expr { terms: iterators.chain(parameters).filter(|term| term.1 != 0).collect(), constant }
    }

    pub fn terms(&self) -> &[(Atom, i64)] {
        &self.terms
    }

    pub fn constant_term(&self) -> i64 {
        self.constant
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The coefficient of `atom`, outside any floor.
    pub fn coefficient(&self, atom: &Atom) -> i64 {
        self.terms.iter().find(|term| term.0 == *atom).map_or(0, |term| term.1)
    }

    /// The coefficient of an iterator, outside any floor.
    pub fn iterator_coefficient(&self, index: usize) -> i64 {
        self.coefficient(&Atom::Iterator(index))
    }

    /// The coefficients of the first `count` iterators, outside any floor.
    pub fn iterator_coefficients(&self, count: usize) -> Vec<i64> {
        (0..count).map(|index| self.iterator_coefficient(index)).collect()
    }

    /// Whether the expression is free of floors.
    pub fn is_affine(&self) -> bool {
        !self.terms.iter().any(|term| matches!(term.0, Atom::Floor(..)))
    }

    /// Whether any atom passes `test`, inside floors too.
    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.terms
            .iter()
            .any(|(atom, _)| test(atom) || matches!(atom, Atom::Floor(inner, _) if inner.mentions(test)))
    }

    pub fn uses_iterator(&self, index: usize) -> bool {
        self.mentions(&|atom| *atom == Atom::Iterator(index))
    }

    pub fn uses_iterators(&self) -> bool {
        self.mentions(&|atom| matches!(atom, Atom::Iterator(_)))
    }

    /// Each floor with its numerator and divisor, after the floors that it holds.
    pub fn floors(&self) -> Vec<(&Atom, &Expr, i64)> {
        let floors = self.terms.iter().flat_map(|(atom, _)| match atom {
            Atom::Floor(inner, divisor) => [inner.floors(), vec![(atom, &**inner, *divisor)]].concat(),
            _ => Vec::new(),
        });
        floors.collect()
    }

    /// The expression less its constant.
    pub fn variable_part(&self) -> Expr {
        Expr { terms: self.terms.clone(), constant: 0 }
    }

    /// The greatest common divisor of the coefficients, the constant left out; 0 for a constant.
    pub fn content(&self) -> i64 {
        self.terms.iter().fold(0, |gcd, term| gcd.gcd(&term.1))
    }

    /// The largest absolute value of any number in the expression.
    pub fn magnitude(&self) -> i64 {
        let of_term = |(atom, factor): &(Atom, i64)| match atom {
            Atom::Floor(inner, divisor) => factor.saturating_abs().max(inner.magnitude()).max(*divisor),
            _ => factor.saturating_abs(),
        };
        self.terms.iter().map(of_term).fold(self.constant.saturating_abs(), i64::max)
    }

    /// The number of terms, those inside floors included.
    pub fn size(&self) -> usize {
        self.terms
            .iter()
            .map(|term| if let Atom::Floor(inner, _) = &term.0 { 1 + inner.size() } else { 1 })
            .sum()
    }

    /// Division by a positive constant, rounded down. Unless the floor vanishes, its numerator is kept as given.
    pub fn floor_div(&self, divisor: i64) -> Expr {
        assert!(divisor > 0, "a divisor must be positive");
        if self.content() % divisor != 0 {
            return Atom::Floor(Box::new(self.clone()), divisor).into();
        }
        let terms = self.terms.iter().map(|(atom, factor)| (atom.clone(), factor / divisor)).collect();
        Expr { terms, constant: self.constant.div_euclid(divisor) }
    }

    pub fn ceil_div(&self, divisor: i64) -> Expr {
        (self.clone() + (divisor - 1)).floor_div(divisor)
    }

    /// The remainder of [`Expr::floor_div`], which is never negative.
    pub fn modulo(&self, divisor: i64) -> Expr {
        self.clone() - self.floor_div(divisor) * divisor
    }

    /// A positive multiple of this, less the multiple of `equation` that cancels `atom`. A saturated number stays large.
    pub fn eliminate(self, atom: &Atom, equation: &Expr) -> Expr {
        let (own, lead) = (self.coefficient(atom), equation.coefficient(atom));
        if own == 0 {
            return self;
        }
        let gcd = own.gcd(&lead) * lead.signum();
        match [self * (lead / gcd), equation.clone() * (own / gcd)] {
            [saturated, _] | [_, saturated] if saturated.magnitude() == i64::MAX => saturated,
            [left, right] => left - right,
        }
    }

    /// Replaces iterators and parameters by what `replace` gives for them, inside floors too.
    pub fn substitute(&self, replace: &dyn Fn(&Atom) -> Option<Expr>) -> Expr {
        self.terms.iter().fold(Expr::constant(self.constant), |sum, (atom, factor)| {
            let value = replace(atom).unwrap_or_else(|| match atom {
                Atom::Floor(inner, divisor) => inner.substitute(replace).floor_div(*divisor),
                _ => atom.clone().into(),
            });
            sum + value * *factor
        })
    }

    /// Replaces iterator `k` by `values[k]`.
    pub fn compose(&self, values: &[Expr]) -> Expr {
        self.map_iterators(&|index| values[index].clone())
    }

    pub fn map_iterators(&self, value: &dyn Fn(usize) -> Expr) -> Expr {
        self.substitute(&|atom| if let Atom::Iterator(index) = atom { Some(value(*index)) } else { None })
    }

    pub fn replace_iterator(&self, index: usize, value: &Expr) -> Expr {
        self.substitute(&|atom| (*atom == Atom::Iterator(index)).then(|| value.clone()))
    }

    /// Renumbers iterator `k` as `k + offset`.
    pub fn offset_iterators(&self, offset: usize) -> Expr {
        self.map_iterators(&|index| Expr::iterator(index + offset))
    }

    /// With these values for the parameters.
    pub fn at_sizes(&self, sizes: &[i64]) -> Expr {
        self.substitute(&|atom| {
            if let Atom::Parameter(index) = atom { Some(Expr::constant(sizes[*index])) } else { None }
        })
    }

    pub fn evaluate(&self, iterators: &[i64], parameters: &[i64]) -> i64 {
        self.terms.iter().fold(self.constant, |sum, (atom, factor)| {
            let value = match atom {
                Atom::Iterator(index) => iterators[*index],
                Atom::Parameter(index) => parameters[*index],
                Atom::Floor(inner, divisor) => inner.evaluate(iterators, parameters).div_euclid(*divisor),
            };
            sum.saturating_add(value.saturating_mul(*factor))
        })
    }

    /// The expression as a person would write it, such as `2*i + j - 1` or `floor(i / 32)`.
    pub fn show(&self, names: Names) -> String {
        let mut text = String::new();
        // Starting with a positive term reads better: `N - i`, not `-i + N`.
        let lead = self.terms.iter().position(|term| term.1 > 0).unwrap_or(0);
        let order = self.terms.iter().enumerate().sorted_by_key(|(position, _)| *position != lead);
        for (_, (atom, factor)) in order {
            text += match (text.is_empty(), *factor < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            if factor.unsigned_abs() != 1 {
                let _ = write!(text, "{}*", factor.unsigned_abs());
            }
            text += &match atom {
                Atom::Iterator(index) => names.iterators[*index].clone(),
                Atom::Parameter(index) => names.parameters[*index].clone(),
                Atom::Floor(inner, divisor) if inner.terms.len() == 1 && inner.constant == 0 => {
                    format!("floor({} / {divisor})", inner.show(names))
                }
                Atom::Floor(inner, divisor) => format!("floor(({}) / {divisor})", inner.show(names)),
            };
        }
        match self.constant {
            constant if text.is_empty() => constant.to_string(),
            0 => text,
            constant => {
                format!("{text} {} {}", if constant < 0 { '-' } else { '+' }, constant.unsigned_abs())
            }
        }
    }
}

impl From<Atom> for Expr {
    fn from(atom: Atom) -> Expr {
        Expr { terms: vec![(atom, 1)], constant: 0 }
    }
}

impl Add for Expr {
    type Output = Expr;

    fn add(self, other: Expr) -> Expr {
        let merged = self.terms.into_iter().merge_join_by(other.terms, |left, right| left.0.cmp(&right.0));
        let terms = merged.filter_map(|pair| match pair {
            EitherOrBoth::Left(term) | EitherOrBoth::Right(term) => Some(term),
            EitherOrBoth::Both((atom, left), (_, right)) => {
                Some((atom, saturate(left.saturating_add(right)))).filter(|term| term.1 != 0)
            }
        });
        Expr { terms: terms.collect(), constant: saturate(self.constant.saturating_add(other.constant)) }
    }
}

impl Add<i64> for Expr {
    type Output = Expr;

    fn add(self, constant: i64) -> Expr {
        Expr { terms: self.terms, constant: saturate(self.constant.saturating_add(constant)) }
    }
}

impl Sub for Expr {
    type Output = Expr;

    fn sub(self, other: Expr) -> Expr {
        self + -other
    }
}

impl Sub<i64> for Expr {
    type Output = Expr;

    fn sub(self, constant: i64) -> Expr {
        self.add(constant.saturating_neg())
    }
}

impl Mul<i64> for Expr {
    type Output = Expr;

    fn mul(mut self, factor: i64) -> Expr {
        if factor == 0 {
            return Expr::default();
        }
        for number in self.terms.iter_mut().map(|term| &mut term.1).chain([&mut self.constant]) {
            *number = saturate(number.saturating_mul(factor));
        }
        self
    }
}

impl Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        self * -1
    }
}

impl std::iter::Sum for Expr {
    fn sum<I: Iterator<Item = Expr>>(terms: I) -> Expr {
        terms.fold(Expr::default(), Add::add)
    }
}

/// Keeps clear of `i64::MIN`, which has no absolute value.
fn saturate(number: i64) -> i64 {
    number.max(-i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_rounds_down_on_negative_values() {
        let i = Expr::iterator(0);
        assert_eq!(i.floor_div(4).evaluate(&[-1], &[]), -1);
        assert_eq!(i.ceil_div(4).evaluate(&[-5], &[]), -1);
        assert_eq!(i.modulo(7).evaluate(&[-1], &[]), 6);
        assert_eq!((i.clone() * 4 - 1).floor_div(4), i - 1);
    }

    #[test]
    fn shows_like_handwriting() {
        let names = Names { iterators: &["i".into(), "j".into()], parameters: &["N".into()] };
        assert_eq!(Expr::affine(&[-1, 0], &[1], -1).show(names), "N - i - 1");
        assert_eq!(Expr::affine(&[2, 1], &[], 0).floor_div(32).show(names), "floor((2*i + j) / 32)");
    }
}
