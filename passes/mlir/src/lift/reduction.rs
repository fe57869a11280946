//! The reductions of `affine.parallel`.

use kiln_nest::{Literal, Operator};

use crate::ir::prelude::*;

/// The operation and the starting value that `lower-affine` uses for an `arith::AtomicRMWKind`.
pub fn combiner_and_neutral(kind: i64, ty: Type) -> Option<(Operator, Literal)> {
    let float = |value: f64| ty.bits().filter(|_| ty.is_float()).map(|bits| Literal::Float { value, bits });
    let bits = ty.bits().filter(|bits| (1..=64).contains(bits) && !ty.is_float());
    let integer = |value: i64| bits.map(|_| Literal::Integer(value));
    let least = bits.map(|bits| -1 << (bits - 1));
    Some(match kind {
        0 => (Operator::AddF, float(0.0)?),
        1 => (Operator::AddI, integer(0)?),
        2 => (Operator::And, integer(-1)?),
        4 => (Operator::Maximum, float(f64::NEG_INFINITY)?),
        5 => (Operator::MaxNumber, float(-f64::NAN)?),
        6 => (Operator::MaxS, integer(least?)?),
        7 => (Operator::MaxU, integer(0)?),
        8 => (Operator::Minimum, float(f64::INFINITY)?),
        9 => (Operator::MinNumber, float(f64::NAN)?),
        10 => (Operator::MinS, integer(!least?)?),
        11 => (Operator::MinU, integer(-1)?),
        12 => (Operator::MulF, float(1.0)?),
        13 => (Operator::MulI, integer(1)?),
        14 => (Operator::Or, integer(0)?),
        15 => (Operator::Xor, integer(0)?),
        _ => return None,
    })
}
