//! Hides values from LLVM, which assumes that nobody watches floating-point exceptions, and would undo what `idle` does.

use super::builder::{Builder, Comparison};
use crate::ir::{Attribute, Type, Value};

impl Builder {
    /// LLVM keeps every lane of what passes its arithmetic fence, and moves no operation across it. It does move the
    /// fence into a choice on a single truth value, if one side is a constant.
    pub fn fence(&mut self, value: Value) -> Value {
        if !is_real(value.ty()) {
            return value;
        }
        let attributes = [
            ("intrin", Attribute::string(self.context(), "llvm.arithmetic.fence")),
            ("op_bundle_sizes", Attribute::i32_array(self.context(), &[])),
            self.segments(&[1, 0]),
        ];
        self.pure("llvm.call_intrinsic", &[value], value.ty(), &attributes)
    }

    /// The same number or truth value, of which LLVM knows nothing. For a constant that costs nothing inside a loop.
    pub fn disguise(&mut self, scalar: Value) -> Value {
        let (ty, zero) = (scalar.ty(), self.unknown_zero());
        let bits = Type::integer(self.context(), ty.bits().expect("it is a number"));
        if ty.bits() == Some(1) {
            let number = self.pure("arith.extui", &[scalar], zero.ty(), &[]);
            return self.compare(Comparison::Greater, number, zero);
        } else if !is_real(ty) || ty.bits() > zero.ty().bits() {
            return scalar;
        }
        let zero = if bits == zero.ty() { zero } else { self.pure("arith.trunci", &[zero], bits, &[]) };
        let own = self.pure("arith.bitcast", &[scalar], bits, &[]);
        let same = self.pure("arith.xori", &[own, zero], bits, &[]);
        self.pure("arith.bitcast", &[same], ty, &[])
    }
}

/// Whether it is a floating-point number of a type that LLVM has, or one row of such.
pub fn is_real(ty: Type) -> bool {
    ty.element().is_float() && !ty.is_complex() && ty.shape().len() <= 1 && ty.element().bits() >= Some(16)
}
