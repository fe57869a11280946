//! Hides values from LLVM, which assumes that nobody watches floating-point exceptions, and would undo what `idle` does.

use melior::Context;
use melior::dialect::arith;
use melior::ir::attribute::{DenseI32ArrayAttribute, StringAttribute};

use super::builder::{Builder, Predicate};
use crate::ir::prelude::*;
use crate::ir::{Operation, ods};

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
        let zero = self.unknown_zero();
        self.mix(scalar, zero)
    }

    /// The same, and LLVM computes nothing from it before control gets here.
    pub fn pin(&mut self, scalar: Value<'c>) -> Value<'c> {
        let zero = self.constant(integer_attribute(integer_type(self.context, 64), 0));
        let effect = [("has_side_effects", Attribute::unit(self.context))];
        let zero = self.append(|context, at| with_attributes(hidden(context, zero, at), effect)).result_at(0);
        self.mix(scalar, zero)
    }

    fn mix(&mut self, scalar: Value<'c>, zero: Value<'c>) -> Value<'c> {
        let ty = scalar.ty();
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

/// An empty piece of assembly, which hands on an integer.
pub fn hidden<'c>(context: &'c Context, integer: Value<'c>, at: Location<'c>) -> Operation<'c> {
    let [text, constraints] = ["", "=r,0"].map(|it| StringAttribute::new(context, it));
    let call = ods::llvm::InlineAsmOperation::builder(context, at).res(integer.ty()).operands(&[integer]);
    call.asm_string(text).constraints(constraints).build().into()
}

/// Whether it is a floating-point number of a type that LLVM has, or one row of such.
pub fn is_real(ty: Type) -> bool {
    ty.element().is_float() && !ty.is_complex() && ty.shape().len() <= 1 && ty.element().bits() >= Some(16)
}
