//! Hides values from LLVM, which assumes that nobody watches floating-point exceptions, and would undo what `idle` does.

use melior::dialect::arith;
use melior::ir::attribute::{DenseI32ArrayAttribute, StringAttribute};

use super::builder::{Builder, Predicate};
use crate::ir::ods;
use crate::ir::prelude::*;

impl<'c> Builder<'c> {
    /// LLVM keeps every lane of what passes its arithmetic fence, and moves no operation across it. It does move the
    /// fence into a choice on a single truth value, if one side is a constant.
    pub fn fence(&mut self, value: Value<'c>) -> Value<'c> {
        if !is_real(value.ty()) {
            return value;
        }
        self.pure(|context, at| {
            let name = StringAttribute::new(context, "llvm.arithmetic.fence");
            let call =
                ods::llvm::CallIntrinsicOperation::builder(context, at).intrin(name).results(value.ty());
            let call = call
                .args(&[value])
                .op_bundle_operands(&[])
                .op_bundle_sizes(DenseI32ArrayAttribute::new(context, &[]));
            with_attributes(call.build(), segments(context, [&[value], &[]]))
        })
    }

    /// The same number or truth value, of which LLVM knows nothing. For a constant that costs nothing inside a loop.
    pub fn disguise(&mut self, scalar: Value<'c>) -> Value<'c> {
        let (ty, zero) = (scalar.ty(), self.unknown_zero());
        let bits = integer_type(self.context, ty.bits().expect("it is a number"));
        if ty.bits() == Some(1) {
            let number = self.cast(arith::extui, scalar, zero.ty());
            return self.compare(Predicate::Sgt, number, zero);
        } else if !is_real(ty) || ty.bits() > zero.ty().bits() {
            return scalar;
        }
        let zero = if bits == zero.ty() { zero } else { self.cast(arith::trunci, zero, bits) };
        let own = self.cast(arith::bitcast, scalar, bits);
        let same = self.binary(arith::xori, own, zero);
        self.cast(arith::bitcast, same, ty)
    }
}

/// Whether it is a floating-point number of a type that LLVM has, or one row of such.
pub fn is_real(ty: Type) -> bool {
    ty.element().is_float() && !ty.is_complex() && ty.shape().len() <= 1 && ty.element().bits() >= Some(16)
}
