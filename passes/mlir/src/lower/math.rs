//! `exp`, `tanh` and `erf` of `f32` as arithmetic, which vectors can do, where `afn` allows an approximation.
//!
//! The polynomials are minimax fits, highest power first. Results are within three units in the last place, and NaNs,
//! infinities and subnormal numbers come out as from the C library.

use melior::dialect::arith::{self, CmpfPredicate};
use melior::ir::operation::OperationBuilder;

use crate::emit::Builder;
use crate::ir::prelude::*;

/// Of `(exp(r) - 1 - r) / r^2`, for half an octave around 0.
const EXP: [f32; 5] = [0.0013814558, 0.008368736, 0.04166839, 0.16666521, 0.49999994];
/// Of `(tanh(x) / x - 1) / x^2` in `x^2`, up to 0.625.
const TANH: [f32; 5] = [-0.005717049, 0.020650592, -0.0537435, 0.13331491, -0.33333284];
/// Of `erf(x) / x` in `x^2`, up to 1.
const ERF: [f32; 7] = [
    7.889284e-5,
    -0.00080208946,
    0.0051895417,
    -0.026854448,
    0.112836,
    -0.37612626,
    std::f32::consts::FRAC_2_SQRT_PI,
];
/// Of `log(1 - erf(x))`, from 1 to 4.
const ERF_TAIL: [f32; 7] =
    [0.00015424172, -0.0026391125, 0.02063134, -0.10064364, -0.640915, -1.1254599, -0.0007334576];
/// The logarithm of 2, in two parts. The first is short enough for its multiples to be exact.
const LN_2: [f32; 2] = [355.0 / 512.0, -2.1219444e-4];
/// A sum with this has no fraction, and has the other term in its low bits.
const ROUNDER: f32 = 12582912.0;

pub fn is_approximated(operation: OperationRef) -> bool {
    let allows = |flags: Attribute| {
        flags.to_string().split(['<', ',', '>']).any(|it| matches!(it.trim(), "afn" | "fast"))
    };
    matches!(operation.name_str(), "math.exp" | "math.tanh" | "math.erf")
        && operation.result_at(0).ty().element() == Type::float32(operation.borrow_context())
        && operation.result_at(0).ty().bytes().is_some()
        && operation.attribute("fastmath").is_ok_and(allows)
}

/// # Safety
/// It erases those operations, to which no reference may be used again.
pub unsafe fn approximate(module: OperationRef) {
    for operation in module.descendants().into_iter().filter(|&it| is_approximated(it)) {
        let argument = operation.operand_at(0);
        let mut writer = Writer { builder: Builder::new(operation.location()), ty: argument.ty() };
        let value = match operation.name_str() {
            "math.exp" => writer.exp(argument),
            "math.tanh" => writer.tanh(argument),
            _ => writer.erf(argument),
        };
        writer.builder.finish_before(operation);
        operation
            .result_at(0)
            .uses()
            .into_iter()
            .for_each(|(user, operand)| user.edit().set_operand(operand, value));
        drop(unsafe { operation.detach() });
    }
}

struct Writer<'c> {
    builder: Builder<'c>,
    ty: Type<'c>,
}

impl<'c> Writer<'c> {
    fn exp(&mut self, x: Value<'c>) -> Value<'c> {
        // Past these the result is 0 or infinite.
        let [least, most] = [-104.0, 89.0].map(|it| self.number(it));
        let x = self.unless_below([x, least], least, x);
        let x = self.unless_below([most, x], most, x);
        let (mantissa, exponent) = self.split_exp(x);
        // In two steps, since the exponent alone may be out of range.
        let one = self.integer(1, exponent.ty());
        let half = self.builder.binary(arith::shrsi, exponent, one);
        let halves = [half, self.builder.binary(arith::subi, exponent, half)];
        halves.into_iter().fold(mantissa, |all, it| self.scale(all, it))
    }

    /// A float near 1, and the power of 2 that it is to be multiplied by.
    fn split_exp(&mut self, x: Value<'c>) -> (Value<'c>, Value<'c>) {
        let rounded = self.polynomial(&[std::f32::consts::LOG2_E, ROUNDER], x);
        let rounder = self.number(ROUNDER);
        let whole = self.builder.binary(arith::subf, rounded, rounder);
        let rest = LN_2.into_iter().fold(x, |rest, part| {
            let part = self.number(-part);
            self.multiply_add(whole, part, rest)
        });
        let mantissa = self.polynomial(&[&EXP[..], &[1.0, 1.0]].concat(), rest);
        let int = integer_type(self.builder.context, 32);
        let shape = self.ty.shape().into_iter().flatten().map(|it| it as u64).collect::<Vec<_>>();
        let bits = self.builder.cast(
            arith::bitcast,
            rounded,
            if self.ty.is_vector() { Type::vector(&shape, int) } else { int },
        );
        let zero = self.integer(ROUNDER.to_bits().into(), bits.ty());
        (mantissa, self.builder.binary(arith::subi, bits, zero))
    }

    fn tanh(&mut self, x: Value<'c>) -> Value<'c> {
        let size = self.magnitude(x, 10.0);
        let square = self.builder.binary(arith::mulf, size, size);
        let ratio = self.polynomial(&[&TANH[..], &[0.0]].concat(), square);
        let near = self.multiply_add(ratio, size, size);
        let twice = self.builder.binary(arith::addf, size, size);
        let (mantissa, exponent) = self.split_exp(twice);
        let ([one, two, border], power) =
            ([1.0, 2.0, 0.625].map(|it| self.number(it)), self.scale(mantissa, exponent));
        let divisor = self.builder.binary(arith::addf, power, one);
        let gap = self.builder.binary(arith::divf, two, divisor);
        let far = self.builder.binary(arith::subf, one, gap);
        let result = self.unless_below([size, border], near, far);
        self.math("math.copysign", &[result, x])
    }

    fn erf(&mut self, x: Value<'c>) -> Value<'c> {
        let size = self.magnitude(x, 4.0);
        let square = self.builder.binary(arith::mulf, size, size);
        let ratio = self.polynomial(&ERF, square);
        let (near, logarithm) =
            (self.builder.binary(arith::mulf, ratio, size), self.polynomial(&ERF_TAIL, size));
        let (mantissa, exponent) = self.split_exp(logarithm);
        let (one, gap) = (self.number(1.0), self.scale(mantissa, exponent));
        let far = self.builder.binary(arith::subf, one, gap);
        let result = self.unless_below([size, one], near, far);
        self.math("math.copysign", &[result, x])
    }

    fn magnitude(&mut self, x: Value<'c>, most: f32) -> Value<'c> {
        let (size, most) = (self.math("math.absf", &[x]), self.number(most));
        self.unless_below([most, size], most, size)
    }

    /// A NaN is below nothing, and has nothing below it.
    fn unless_below(
        &mut self,
        [left, right]: [Value<'c>; 2],
        then: Value<'c>,
        otherwise: Value<'c>,
    ) -> Value<'c> {
        let is_below =
            self.builder.pure(|context, at| arith::cmpf(context, CmpfPredicate::Olt, left, right, at));
        self.builder.select(is_below, then, otherwise)
    }

    fn scale(&mut self, value: Value<'c>, exponent: Value<'c>) -> Value<'c> {
        let [bias, width] = [127, 23].map(|it| self.integer(it, exponent.ty()));
        let biased = self.builder.binary(arith::addi, exponent, bias);
        let bits = self.builder.binary(arith::shli, biased, width);
        let power = self.builder.cast(arith::bitcast, bits, self.ty);
        self.builder.binary(arith::mulf, value, power)
    }

    fn polynomial(&mut self, coefficients: &[f32], x: Value<'c>) -> Value<'c> {
        let first = self.number(coefficients[0]);
        coefficients[1..].iter().fold(first, |sum, &it| {
            let coefficient = self.number(it);
            self.multiply_add(sum, x, coefficient)
        })
    }

    fn multiply_add(&mut self, left: Value<'c>, right: Value<'c>, term: Value<'c>) -> Value<'c> {
        let flags = [("fastmath", parse_attribute(self.builder.context, "#arith.fastmath<contract>"))];
        let product = self.builder.pure(|_, at| with_attributes(arith::mulf(left, right, at), flags));
        self.builder.pure(|_, at| with_attributes(arith::addf(product, term, at), flags))
    }

    fn math(&mut self, name: &str, operands: &[Value<'c>]) -> Value<'c> {
        let plain =
            |at| OperationBuilder::new(name, at).add_operands(operands).add_results(&[self.ty]).build();
        self.builder.pure(|_, at| plain(at).expect("no type is inferred"))
    }

    fn number(&mut self, value: f32) -> Value<'c> {
        let scalar = self.builder.constant(float_attribute(self.ty.element(), value.into()));
        self.builder.broadcast(scalar, self.ty)
    }

    fn integer(&mut self, value: i64, ty: Type<'c>) -> Value<'c> {
        let scalar = self.builder.constant(integer_attribute(ty.element(), value));
        self.builder.broadcast(scalar, ty)
    }
}
