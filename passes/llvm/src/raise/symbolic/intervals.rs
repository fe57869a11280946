//! The values that an integer can take, going by how it is computed.

use crate::ir::Opcode::*;
use crate::ir::*;

/// A looser interval would often reach past a table, and into an array that is written.
const FEW_VALUES: i64 = 512;
const MOST_STEPS: usize = 6;

/// Both ends are inclusive, and read as signed.
#[derive(Clone, Copy)]
struct Interval {
    ends: [i64; 2],
    /// Whether the source has set its limits, and not just the width of a type.
    is_meant: bool,
}

/// `None` unless a table for all of them is likely to be there.
pub fn likely_values(value: Value) -> Option<[i64; 2]> {
    let Interval { ends, is_meant } = interval(value, MOST_STEPS);
    let is_narrowed = ends[0] > whole(value).ends[0] && ends[1] < whole(value).ends[1];
    (is_narrowed
        && (is_meant || ends[1].saturating_sub(ends[0]) < FEW_VALUES)
        && ends[1].saturating_sub(ends[0]) < 1 << 24)
        .then_some(ends)
}

fn whole(value: Value) -> Interval {
    let half = i64::MAX >> (64 - value.ty().integer_bits().unwrap_or(64).min(64));
    Interval { ends: [-half - 1, half], is_meant: false }
}

fn interval(value: Value, steps: usize) -> Interval {
    let [least, greatest] = whole(value).ends;
    let fits = |it: &Interval| {
        least <= it.ends[0] && it.ends[1] <= greatest && value.ty().integer_bits() <= Some(64)
    };
    steps.checked_sub(1).and_then(|steps| computed(value, steps)).filter(fits).unwrap_or(whole(value))
}

fn computed(value: Value, steps: usize) -> Option<Interval> {
    let meant = |ends| Some(Interval { ends, is_meant: true });
    if let Some(constant) = value.as_integer() {
        return meant([constant; 2]);
    }
    let operands = value.operands();
    operands.first()?.ty().integer_bits().filter(|&bits| bits <= 64)?;
    let left = interval(operands[0], steps);
    let ([low, high], constant) = (left.ends, operands.get(1).and_then(|it| it.as_integer()));
    let with = |ends| Some(Interval { ends, ..left });
    let combined = |combine: fn([i64; 2], [i64; 2]) -> Option<[i64; 2]>| {
        let right = interval(operands[1], steps);
        Some(Interval { ends: combine(left.ends, right.ends)?, is_meant: left.is_meant && right.is_meant })
    };
    match (value.opcode()?, constant) {
        (SExt | Trunc, _) => Some(left),
        (ZExt, _) if low >= 0 => Some(left),
        (ZExt, _) => {
            Some(Interval { ends: [0, whole(operands[0]).ends[1].checked_mul(2)? + 1], is_meant: false })
        }
        (Add, _) => {
            combined(|left, right| Some([left[0].checked_add(right[0])?, left[1].checked_add(right[1])?]))
        }
        (Sub, _) => {
            combined(|left, right| Some([left[0].checked_sub(right[1])?, left[1].checked_sub(right[0])?]))
        }
        (Mul, Some(factor @ 0..)) => with([low.checked_mul(factor)?, high.checked_mul(factor)?]),
        (And, Some(mask @ 0..)) => meant([0, mask]),
        (URem, Some(divisor @ 1..)) => meant([0, divisor - 1]),
        (SRem, Some(divisor @ 1..)) if low >= 0 => meant([0, divisor - 1]),
        (AShr, Some(bits @ 0..64)) => with([low >> bits, high >> bits]),
        (LShr, Some(bits @ 0..64)) if low >= 0 => with([low >> bits, high >> bits]),
        (LShr, Some(bits @ 1..64)) => meant([0, whole(value).ends[1] >> (bits - 1)]),
        (SDiv | UDiv, Some(divisor @ 1..)) if low >= 0 => with([low / divisor, high / divisor]),
        (Call, _) if value.calls("llvm.abs.") => with([0, high.max(low.checked_neg()?)]),
        _ => None,
    }
}
