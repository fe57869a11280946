//! Sums in which products of parameters multiply affine expressions, as in `n * m * i + m * (j + 1) + k`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};

use itertools::Itertools;
use num_integer::Integer;

use crate::{Atom, Expr};

/// A product of parameters, by number, in order.
pub type Monomial = Vec<usize>;

/// No factor is zero, and none has a parameter outside a floor.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial(BTreeMap<Monomial, Expr>);

impl Polynomial {
    pub fn constant(value: i64) -> Polynomial {
        Polynomial::term(Vec::new(), Expr::constant(value))
    }

    pub fn parameter(number: usize) -> Polynomial {
        Polynomial::term(vec![number], Expr::constant(1))
    }

    pub fn term(monomial: Monomial, factor: Expr) -> Polynomial {
        Polynomial([(monomial, factor)].into_iter().filter(|term| term.1.as_constant() != Some(0)).collect())
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, &Expr)> {
        self.0.iter()
    }

    pub fn only(&self, keep: impl Fn(&Monomial, &Expr) -> bool) -> Polynomial {
        Polynomial(self.0.clone().into_iter().filter(|(monomial, factor)| keep(monomial, factor)).collect())
    }

    /// What multiplies exactly this product.
    pub fn factor(&self, monomial: &[usize]) -> Expr {
        self.0.get(monomial).cloned().unwrap_or_default()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.factor(&[]).as_constant())?
    }

    /// Whether it is made of parameters and numbers alone, without floors.
    pub fn is_fixed(&self) -> bool {
        self.0.values().all(|factor| factor.as_constant().is_some())
    }

    pub fn parameters(&self) -> BTreeSet<usize> {
        let in_floors = self.0.values().flat_map(Expr::terms).flat_map(|(atom, _)| match atom {
            Atom::Floor(inner, _) => Polynomial::from(&**inner).parameters(),
            _ => BTreeSet::new(),
        });
        self.0.keys().flatten().copied().chain(in_floors).collect()
    }

    /// Whether all its numbers are exact, and it is small enough to work with.
    pub fn is_modest(&self, most_terms: usize) -> bool {
        let size: usize = self.0.iter().map(|(monomial, factor)| monomial.len() + factor.size()).sum();
        size <= most_terms && self.0.values().all(|factor| factor.magnitude() <= Expr::MAX_MAGNITUDE)
    }

    /// `None` for a product of iterators.
    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let (fixed, any) = if self.is_fixed() { (self, other) } else { (other, self) };
        let products = fixed.0.iter().cartesian_product(&any.0).map(|((left, number), (right, factor))| {
            let monomial = left.iter().merge(right).copied().collect();
            Some(Polynomial::term(monomial, factor.clone() * number.as_constant()?))
        });
        products.sum()
    }

    pub fn replace_iterator(&self, index: usize, value: &Expr) -> Polynomial {
        let replaced = self.0.iter().map(|(monomial, factor)| {
            let product = Polynomial::term(monomial.clone(), Expr::constant(1));
            product.times(&(&factor.replace_iterator(index, value)).into()).expect("one side is fixed")
        });
        replaced.sum()
    }

    /// For each iterator or floor, the fixed polynomial that multiplies it.
    pub fn slopes(&self) -> Vec<Polynomial> {
        let atoms = self.0.values().flat_map(Expr::terms).map(|term| &term.0).unique();
        let slope = |atom: &Atom| {
            let part = |(monomial, factor): (&Monomial, &Expr)| {
                Polynomial::term(monomial.clone(), Expr::constant(factor.coefficient(atom)))
            };
            self.0.iter().map(part).sum()
        };
        atoms.map(slope).collect()
    }

    /// The product with the most parameters, and its constant factor.
    pub fn leading(&self) -> (Monomial, i64) {
        let leading = self.0.iter().max_by_key(|(monomial, _)| (monomial.len(), *monomial));
        leading.map_or((Vec::new(), 0), |(monomial, factor)| (monomial.clone(), factor.constant_term()))
    }

    /// A fixed polynomial as a number times one that has no common divisor and a positive lead.
    pub fn primitive(&self) -> (i64, Polynomial) {
        let divisor = self.0.values().fold(0, |all, factor| factor.constant_term().gcd(&all));
        let content = divisor * self.leading().1.signum();
        (content, self.divide_exactly(content).unwrap_or_default())
    }

    pub fn divide_exactly(&self, divisor: i64) -> Option<Polynomial> {
        let divide = |(monomial, factor): (&Monomial, &Expr)| {
            let quotient = factor.floor_div(divisor.abs().max(1));
            let divides = factor.content().gcd(&factor.constant_term()).checked_rem(divisor)? == 0;
            divides.then(|| Polynomial::term(monomial.clone(), quotient * divisor.signum()))
        };
        self.0.iter().map(divide).sum()
    }

    /// An affine quotient by a fixed `divisor`, and what is left.
    pub fn divide(&self, divisor: &Polynomial) -> (Expr, Polynomial) {
        let (lead, number) = divisor.leading();
        let (mut quotient, mut rest) = (Expr::default(), self.clone());
        let mut take = |rest: &mut Polynomial, part: Expr| {
            *rest = rest.clone() - divisor.times(&(&part).into()).expect("the divisor is fixed");
            quotient = quotient.clone() + part;
        };
        for parameter in self.parameters() {
            let monomial = lead.iter().copied().merge([parameter]).collect_vec();
            let factor = rest.factor(&monomial).constant_term();
            if factor % number == 0 {
                take(&mut rest, Expr::parameter(parameter) * (factor / number));
            }
        }
        let factor = rest.factor(&lead);
        let terms = factor.terms().iter().map(|(atom, factor)| (Expr::from(atom.clone()), *factor));
        let whole =
            terms.chain([(Expr::constant(1), factor.constant_term())]).filter(|term| term.1 % number == 0);
        take(&mut rest, whole.map(|(unit, factor)| unit * (factor / number)).sum());
        (quotient, rest)
    }
}

impl From<&Expr> for Polynomial {
    fn from(expr: &Expr) -> Polynomial {
        let terms = expr.terms().iter().map(|(atom, factor)| match atom {
            Atom::Parameter(number) => Polynomial::parameter(*number) * *factor,
            _ => Polynomial::term(Vec::new(), Expr::from(atom.clone()) * *factor),
        });
        terms.sum::<Polynomial>() + Polynomial::constant(expr.constant_term())
    }
}

impl Add for Polynomial {
    type Output = Polynomial;

    fn add(mut self, other: Polynomial) -> Polynomial {
        for (monomial, factor) in other.0 {
            let sum = self.0.remove(&monomial).unwrap_or_default() + factor;
            self.0.append(&mut Polynomial::term(monomial, sum).0);
        }
        self
    }
}

impl Mul<i64> for Polynomial {
    type Output = Polynomial;

    fn mul(self, number: i64) -> Polynomial {
        self.0.into_iter().map(|(monomial, factor)| Polynomial::term(monomial, factor * number)).sum()
    }
}

impl Neg for Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        self * -1
    }
}

impl Sub for Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Polynomial) -> Polynomial {
        self.add(-other)
    }
}

impl std::iter::Sum for Polynomial {
    fn sum<Terms: Iterator<Item = Polynomial>>(terms: Terms) -> Polynomial {
        terms.fold(Polynomial::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pitch_with_a_halo_divides_out() {
        let (n, i, j) = (Expr::parameter(0), Expr::iterator(0), Expr::iterator(1));
        let pitch = Polynomial::from(&(n.clone() + 2));
        let row = n - i - 1;
        let offset = pitch.times(&(&row).into()).unwrap() + (&(j.clone() + 1)).into();
        assert_eq!(offset.divide(&pitch), (row, (&(j + 1)).into()));
        assert_eq!(offset.slopes(), [-pitch.clone(), Polynomial::constant(1)]);
        assert_eq!((pitch.clone() * -3).primitive(), (-3, pitch));
    }

    #[test]
    fn iterators_do_not_multiply() {
        let i = Polynomial::from(&Expr::iterator(0));
        assert_eq!(i.times(&i), None);
    }
}
