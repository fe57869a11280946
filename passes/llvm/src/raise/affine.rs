//! Bounds and subscripts in the form that MLIR gives them, which takes whole multiples out of a quotient. A script's
//! fingerprint covers that form, and must be the same whether or not the nest has passed through MLIR.

use kiln_math::{Atom, Expr};
use kiln_nest::Affine::{self, Binary, Constant, Operand};
use kiln_nest::AffineOperator::{Add, FloorDiv, Mul};
use num_integer::gcd;

/// The operands are `depth` counters, and then `parameters`.
pub fn affine(expr: &Expr, depth: usize, parameters: &[usize]) -> Affine {
    let terms = expr.terms().iter().map(|(atom, factor)| {
        let atom = match atom {
            Atom::Iterator(depth) => Operand(*depth),
            Atom::Parameter(number) => Operand(depth + parameters.partition_point(|it| it < number)),
            Atom::Floor(inner, divisor) => quotient(affine(inner, depth, parameters), *divisor),
        };
        product(atom, *factor)
    });
    terms.chain([Constant(expr.constant_term())]).fold(Constant(0), sum)
}

/// Its constant comes last.
fn sum(left: Affine, right: Affine) -> Affine {
    match (left, right) {
        (Constant(left), Constant(right)) => Constant(left.saturating_add(right)),
        (Constant(0), other) | (other, Constant(0)) => other,
        (Constant(left), right) => sum(right, Constant(left)),
        (Binary(Add, first, last), right) if matches!(*last, Constant(_)) => match right {
            Constant(_) => sum(*first, sum(*last, right)),
            _ => sum(sum(*first, right), *last),
        },
        (left, right) => left.binary(Add, right),
    }
}

fn product(left: Affine, factor: i64) -> Affine {
    if factor == 1 { left } else { left.binary(Mul, Constant(factor)) }
}

fn quotient(numerator: Affine, divisor: i64) -> Affine {
    let divides = |it: &Affine| content(it) % divisor == 0;
    match numerator {
        Constant(constant) => Constant(constant.div_euclid(divisor)),
        Binary(Mul, left, factor) if divides(&factor) => product(*left, content(&factor) / divisor),
        Binary(Add, left, right) if divides(&left) || divides(&right) => {
            sum(quotient(*left, divisor), quotient(*right, divisor))
        }
        _ => numerator.binary(FloorDiv, Constant(divisor)),
    }
}

/// A number of which it is a multiple.
fn content(expr: &Affine) -> i64 {
    match expr {
        Constant(constant) => *constant,
        Binary(Add, left, right) => gcd(content(left), content(right)),
        Binary(Mul, left, right) => content(left).checked_mul(content(right)).unwrap_or(1),
        _ => 1,
    }
}
