//! Bounds and subscripts in the form that MLIR gives them, which takes whole multiples out of a quotient. A script's
//! fingerprint covers that form, and must be the same whether or not the nest has passed through MLIR.

use kiln_math::{Atom, Expr};
use kiln_nest::Affine::{self, Binary, Constant, Operand};
use kiln_nest::AffineOperator::{Add, FloorDiv, Mod, Mul};
use num_integer::gcd;

/// The operands of a map: the counters of `depth` loops, and then `parameters`.
pub struct Operands<'a> {
    pub depth: usize,
    pub parameters: &'a [usize],
}

impl Operands<'_> {
    pub fn affine(&self, expr: &Expr) -> Affine {
        let terms = expr.terms().iter().map(|(atom, factor)| {
            let atom = match atom {
                Atom::Iterator(depth) => Operand(*depth),
                Atom::Parameter(number) => {
                    Operand(self.depth + self.parameters.partition_point(|it| it < number))
                }
                Atom::Floor(inner, divisor) => self.quotient(self.affine(inner), *divisor),
            };
            product(atom, *factor)
        });
        terms.chain([Constant(expr.constant_term())]).fold(Constant(0), |sum, term| self.sum(sum, term))
    }

    fn sum(&self, left: Affine, right: Affine) -> Affine {
        self.simpler_sum(&left, &right).unwrap_or_else(|| left.binary(Add, right))
    }

    /// Counters come first and constants last, and what is a remainder is written as one.
    fn simpler_sum(&self, left: &Affine, right: &Affine) -> Option<Affine> {
        let sum = |left: &Affine, right: &Affine| self.sum(left.clone(), right.clone());
        Some(match (left, right) {
            (Constant(left), Constant(right)) => Constant(left.saturating_add(*right)),
            (_, Constant(0)) => left.clone(),
            (Constant(_), _) => sum(right, left),
            _ if !self.varies(left) && self.varies(right) => sum(right, left),
            (Binary(Add, first, last), _) if matches!(**last, Constant(_)) => match right {
                Constant(_) => sum(first, &sum(last, right)),
                _ => sum(&sum(first, right), last),
            },
            (_, Binary(Mul, quotient, factor)) => match (left, &**quotient) {
                (_, Binary(FloorDiv, whole, divisor))
                    if **whole == *left && content(divisor) == -content(factor) =>
                {
                    remainder(left.clone(), content(divisor))
                }
                (Binary(Add, first, last), Binary(FloorDiv, ..)) => {
                    sum(first, &self.simpler_sum(last, right)?)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn quotient(&self, numerator: Affine, divisor: i64) -> Affine {
        let divides = |it: &Affine| content(it) % divisor == 0;
        match numerator {
            Constant(constant) => Constant(constant.div_euclid(divisor)),
            Binary(Mul, left, factor) if divides(&factor) => product(*left, content(&factor) / divisor),
            Binary(Add, left, right) if divides(&left) || divides(&right) => {
                self.sum(self.quotient(*left, divisor), self.quotient(*right, divisor))
            }
            _ => numerator.binary(FloorDiv, Constant(divisor)),
        }
    }

    fn varies(&self, expr: &Affine) -> bool {
        match expr {
            Operand(number) => *number < self.depth,
            Constant(_) => false,
            Binary(_, left, right) => self.varies(left) || self.varies(right),
        }
    }
}

fn product(left: Affine, factor: i64) -> Affine {
    if factor == 1 { left } else { left.binary(Mul, Constant(factor)) }
}

fn remainder(whole: Affine, divisor: i64) -> Affine {
    match whole {
        Binary(Mod, inner, multiple) if content(&multiple) % divisor == 0 => remainder(*inner, divisor),
        _ => whole.binary(Mod, Constant(divisor)),
    }
}

/// A number of which it is a multiple.
fn content(expr: &Affine) -> i64 {
    match expr {
        Constant(constant) => *constant,
        Binary(Add | Mod, left, right) => gcd(content(left), content(right)),
        Binary(Mul, left, right) => content(left).checked_mul(content(right)).unwrap_or(1),
        _ => 1,
    }
}
