//! The reductions of `affine.parallel`.

use crate::ir::{Attribute, Type};

/// The operation and the starting value that `lower-affine` uses for an `arith::AtomicRMWKind`.
pub fn combiner_and_neutral(kind: i64, ty: Type) -> Option<(&'static str, Attribute)> {
    let float = |value: f64| ty.is_float().then(|| Attribute::float(ty, value));
    let bits = ty.bits().filter(|bits| (1..=64).contains(bits) && !ty.is_float());
    let integer = |value: i64| bits.map(|_| Attribute::integer(ty, value));
    let least = bits.map(|bits| -1 << (bits - 1));
    Some(match kind {
        0 => ("arith.addf", float(0.0)?),
        1 => ("arith.addi", integer(0)?),
        2 => ("arith.andi", integer(-1)?),
        4 => ("arith.maximumf", float(f64::NEG_INFINITY)?),
        5 => ("arith.maxnumf", float(-f64::NAN)?),
        6 => ("arith.maxsi", integer(least?)?),
        7 => ("arith.maxui", integer(0)?),
        8 => ("arith.minimumf", float(f64::INFINITY)?),
        9 => ("arith.minnumf", float(f64::NAN)?),
        10 => ("arith.minsi", integer(!least?)?),
        11 => ("arith.minui", integer(-1)?),
        12 => ("arith.mulf", float(1.0)?),
        13 => ("arith.muli", integer(1)?),
        14 => ("arith.ori", integer(0)?),
        15 => ("arith.xori", integer(0)?),
        _ => return None,
    })
}
