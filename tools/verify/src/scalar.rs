//! The values of single lanes, and their arithmetic.

use std::hash::{DefaultHasher, Hash, Hasher};

use kiln_ir::prelude::*;

/// An integer, sign-extended; the fingerprint of anything else; or the number of a memref.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub bits: i64,
    pub is_poison: bool,
}

impl Scalar {
    pub const POISON: Scalar = Scalar { bits: 0, is_poison: true };

    pub fn new(bits: i64) -> Scalar {
        Scalar { bits, is_poison: false }
    }

    /// Whether a program that gave `self` may give `other` in its place.
    pub fn allows(self, other: Scalar) -> bool {
        self.is_poison || self == other
    }
}

/// The type of a lane.
#[derive(Clone, Copy)]
pub struct Number {
    pub width: u8,
    /// Whether its bits are its value, and not a fingerprint.
    pub is_exact: bool,
}

impl Number {
    pub const INDEX: Number = Number { width: 64, is_exact: true };

    pub fn of(ty: Type) -> Number {
        let (element, bits) = (ty.element(), ty.element().bits().unwrap_or(u32::MAX));
        let is_exact = (element.is_integer() || element.is_index()) && !ty.is_complex() && bits <= 64;
        Number { width: bits.clamp(1, 64) as u8, is_exact }
    }

    pub fn fit(self, bits: i64) -> i64 {
        bits << (64 - self.width) >> (64 - self.width)
    }

    pub fn unsigned(self, bits: i64) -> u64 {
        bits as u64 & u64::MAX >> (64 - self.width)
    }

    /// The least signed integer, which has the bits of `-0.0`.
    pub fn least(self) -> i64 {
        -1 << (self.width - 1)
    }
}

/// Every bit of the result depends on every bit of both arguments, and on their order.
pub fn mix(state: i64, word: i64) -> i64 {
    let fold = |number: u64, factor: u64| {
        let product = u128::from(number) * u128::from(factor);
        (product >> 64) as u64 ^ product as u64
    };
    let state = fold(state as u64 ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15);
    fold(state.wrapping_add(word as u64), 0xd134_2543_de82_ef95) as i64
}

pub fn fingerprint(thing: impl Hash) -> i64 {
    let mut hasher = DefaultHasher::new();
    thing.hash(&mut hasher);
    hasher.finish() as i64
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    Divide,
    Remainder,
    FloorDivide,
    CeilDivide,
    /// Never negative for a positive divisor.
    Modulo,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    /// An addition of floats in any order: that of their fingerprints, with `-0.0` as the neutral element.
    AddTerm,
    SubtractTerm,
}

#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub operator: Operator,
    /// Of the operands.
    pub number: Number,
    pub is_unsigned: bool,
    /// Whether a result that wraps is poison, for signed and for unsigned operands.
    pub never_wraps: [bool; 2],
}

impl Arithmetic {
    pub fn signed(operator: Operator, number: Number) -> Arithmetic {
        Arithmetic { operator, number, is_unsigned: false, never_wraps: [false; 2] }
    }

    /// An error says why the operation traps.
    #[inline]
    pub fn apply(self, left: Scalar, right: Scalar) -> Result<Scalar, &'static str> {
        use Operator::*;
        let (number, a, b) = (self.number, left.bits, right.bits);
        let widen =
            |bits: i64| if self.is_unsigned { number.unsigned(bits).into() } else { i128::from(bits) };
        let is_poison = left.is_poison | right.is_poison;
        let bits = match self.operator {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft | ShiftRight if number.unsigned(b) >= number.width.into() => return Ok(Scalar::POISON),
            ShiftLeft => a << number.unsigned(b),
            ShiftRight => (widen(a) >> number.unsigned(b)) as i64,
            Min => widen(a).min(widen(b)) as i64,
            Max => widen(a).max(widen(b)) as i64,
            Divide | Remainder | FloorDivide | CeilDivide | Modulo => {
                if right.is_poison || b == 0 {
                    return Err("it divides by zero, or by a value that is not defined");
                } else if !self.is_unsigned && (a, b) == (number.least(), -1) {
                    return Err("a division overflows");
                }
                divide(self.operator, widen(a), widen(b)) as i64
            }
            Equal => -i64::from(a == b),
            Unequal => -i64::from(a != b),
            Less => -i64::from(widen(a) < widen(b)),
            LessOrEqual => -i64::from(widen(a) <= widen(b)),
            AddTerm => a.wrapping_add(b).wrapping_sub(number.least()),
            SubtractTerm => a.wrapping_sub(b).wrapping_add(number.least()),
        };
        let bits = number.fit(bits);
        Ok(Scalar { bits, is_poison: is_poison || self.never_wraps != [false; 2] && self.wraps(a, b, bits) })
    }

    fn wraps(self, left: i64, right: i64, result: i64) -> bool {
        let differs = |[left, right, result]: [i128; 3]| match self.operator {
            Operator::Add => left + right != result,
            Operator::Subtract => left - right != result,
            Operator::Multiply => left.checked_mul(right) != Some(result),
            Operator::ShiftLeft => result >> right.unsigned_abs() != left,
            _ => false,
        };
        let all = [left, right, result];
        self.never_wraps[0] && differs(all.map(i128::from))
            || self.never_wraps[1] && differs(all.map(|it| self.number.unsigned(it).into()))
    }
}

fn divide(operator: Operator, dividend: i128, divisor: i128) -> i128 {
    let (quotient, remainder) = (dividend / divisor, dividend % divisor);
    let lean = remainder.signum() * divisor.signum();
    match operator {
        Operator::Remainder => remainder,
        Operator::Modulo => dividend.rem_euclid(divisor),
        Operator::FloorDivide => quotient + lean.min(0),
        Operator::CeilDivide => quotient + lean.max(0),
        _ => quotient,
    }
}

#[cfg(test)]
mod tests {
    use super::Operator::*;
    use super::*;

    const BYTE: Number = Number { width: 8, is_exact: true };

    fn apply(arithmetic: Arithmetic, left: i64, right: i64) -> Result<Option<i64>, &'static str> {
        let result = arithmetic.apply(Scalar::new(left), Scalar::new(right))?;
        Ok((!result.is_poison).then_some(result.bits))
    }

    #[test]
    fn divisions_round_their_own_ways() {
        let results = [Divide, FloorDivide, CeilDivide, Remainder, Modulo]
            .map(|operator| apply(Arithmetic::signed(operator, BYTE), -7, 2));
        assert_eq!(results, [-3, -4, -3, -1, 1].map(|it| Ok(Some(it))));
        let unsigned = Arithmetic { is_unsigned: true, ..Arithmetic::signed(Divide, BYTE) };
        assert_eq!(apply(unsigned, -7, 2), Ok(Some(124)));
        assert!(apply(unsigned, 1, 0).is_err() && apply(Arithmetic::signed(Divide, BYTE), -128, -1).is_err());
    }

    #[test]
    fn only_a_promise_makes_wrapping_poison() {
        let add = |never_wraps| Arithmetic { never_wraps, ..Arithmetic::signed(Add, BYTE) };
        assert_eq!(apply(add([false, true]), 127, 1), Ok(Some(-128)));
        assert_eq!(apply(add([true, false]), 127, 1), Ok(None));
        assert_eq!(apply(add([false, true]), -1, 1), Ok(None));
    }
}
