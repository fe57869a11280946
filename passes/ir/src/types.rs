//! Sizes and layouts of types of any kind. What is known only at run time is `None`.

use melior::ir::r#type::{IntegerType, MemRefType};

use crate::Context;
use crate::prelude::*;
use crate::sys::*;

/// MLIR's `ShapedType::kDynamic`: what stands for an operand in a list of sizes, strides or positions.
pub const DYNAMIC: i64 = i64::MIN;

fn known(number: i64) -> Option<i64> {
    (number != DYNAMIC).then_some(number)
}

pub fn integer_type(context: &Context, bits: u32) -> Type<'_> {
    IntegerType::new(context, bits).into()
}

pub fn vector_type(lanes: i64, element: Type) -> Type {
    assert!(lanes > 0 && element.is_scalar(), "no vector of {lanes} {element}");
    Type::vector(&[lanes as u64], element)
}

/// With the identity layout.
pub fn memref_type<'c>(shape: &[Option<i64>], element: Type<'c>) -> MemRefType<'c> {
    MemRefType::new(
        element,
        &shape.iter().map(|size| size.unwrap_or(DYNAMIC)).collect::<Vec<_>>(),
        None,
        None,
    )
}

pub trait TypeExt<'c>: TypeLike<'c> + Copy + Into<Type<'c>> {
    /// Its context, as melior's constructors take it.
    fn borrow_context(self) -> &'c Context {
        unsafe { crate::context::borrow(mlirTypeGetContext(self.to_raw())) }
    }

    /// Whether it is an integer, an `index` or a float: what a vector's lane can be.
    fn is_scalar(self) -> bool {
        self.is_index() || self.is_integer() || self.is_float()
    }

    /// The width of a scalar; an `index` has 64 bits.
    fn bits(self) -> Option<u32> {
        if self.is_integer() {
            Some(unsafe { mlirIntegerTypeGetWidth(self.to_raw()) })
        } else if self.is_float() {
            Some(unsafe { mlirFloatTypeGetWidth(self.to_raw()) })
        } else {
            self.is_index().then_some(64)
        }
    }

    /// The distance between neighbours in an array of scalars, complex numbers or fixed vectors.
    fn bytes(self) -> Option<usize> {
        let lanes = if self.is_scalar() {
            1
        } else if self.is_complex() {
            2
        } else if self.is_vector() && !unsafe { mlirVectorTypeIsScalable(self.to_raw()) } {
            self.shape()
                .into_iter()
                .try_fold(1usize, |lanes, size| lanes.checked_mul(size?.try_into().ok()?))?
        } else {
            return None;
        };
        (self.element().bits()? as usize).div_ceil(8).checked_mul(lanes)?.checked_next_power_of_two()
    }

    /// The element of a memref, a vector or a complex number; any other type is its own.
    fn element(self) -> Type<'c> {
        unsafe {
            if self.is_complex() {
                Type::from_raw(mlirComplexTypeGetElementType(self.to_raw()))
            } else if self.is_shaped() {
                Type::from_raw(mlirShapedTypeGetElementType(self.to_raw()))
            } else {
                self.into()
            }
        }
    }

    /// The sizes of a ranked memref or a vector; any other type has none.
    fn shape(self) -> Vec<Option<i64>> {
        unsafe {
            let rank =
                if self.is_mem_ref() || self.is_vector() { mlirShapedTypeGetRank(self.to_raw()) } else { 0 };
            (0..rank as isize).map(|index| known(mlirShapedTypeGetDimSize(self.to_raw(), index))).collect()
        }
    }

    /// The strides and the offset, in elements, of a ranked memref whose layout is strided.
    fn strides_and_offset(self) -> Option<(Vec<Option<i64>>, Option<i64>)> {
        let (mut strides, mut offset) = (vec![0; self.shape().len()], 0);
        let strided = self.is_mem_ref()
            && unsafe { mlirMemRefTypeGetStridesAndOffset(self.to_raw(), strides.as_mut_ptr(), &mut offset) }
                .value
                != 0;
        strided.then(|| (strides.into_iter().map(known).collect(), known(offset)))
    }

    /// Whether it is a ranked memref in other than the default memory.
    fn has_memory_space(self) -> bool {
        self.is_mem_ref() && unsafe { !mlirMemRefTypeGetMemorySpace(self.to_raw()).ptr.is_null() }
    }

    /// Whether it is a ranked memref whose rows follow one another with no gaps.
    fn has_identity_layout(self) -> bool {
        self.is_mem_ref() && unsafe { mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(self.to_raw())) }
    }
}

impl<'c> TypeExt<'c> for Type<'c> {}
