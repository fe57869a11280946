//! Types. Sizes, strides and offsets that are known only at run time are `None`.

use crate::sys::*;
use crate::{Attribute, Context, handle};

handle!(Type(MlirType), printed by mlirTypePrint);

/// MLIR's `ShapedType::kDynamic`.
const DYNAMIC: i64 = i64::MIN;

fn known(number: i64) -> Option<i64> {
    (number != DYNAMIC).then_some(number)
}

impl Type {
    pub fn parse(context: Context, text: &str) -> Option<Type> {
        // MLIR's lexer looks for a terminating zero just past the text.
        let terminated = format!("{text}\0");
        Type::unless_null(unsafe {
            mlirTypeParseGet(context.0, MlirStringRef::new(&terminated[..text.len()]))
        })
    }

    pub fn index(context: Context) -> Type {
        Type(unsafe { mlirIndexTypeGet(context.0) })
    }

    pub fn integer(context: Context, bits: u32) -> Type {
        Type(unsafe { mlirIntegerTypeGet(context.0, bits) })
    }

    pub fn f32(context: Context) -> Type {
        Type(unsafe { mlirF32TypeGet(context.0) })
    }

    pub fn f64(context: Context) -> Type {
        Type(unsafe { mlirF64TypeGet(context.0) })
    }

    pub fn vector(lanes: i64, element: Type) -> Type {
        assert!(lanes > 0 && element.is_scalar(), "no vector of {lanes} {element}");
        Type(unsafe { mlirVectorTypeGet(1, &lanes, element.0) })
    }

    /// A memref with the identity layout.
    pub fn memref(shape: &[Option<i64>], element: Type) -> Type {
        Type::memref_with(shape, element, None, None)
    }

    pub fn memref_with(
        shape: &[Option<i64>],
        element: Type,
        layout: Option<Attribute>,
        space: Option<Attribute>,
    ) -> Type {
        let shape: Vec<i64> = shape.iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
        let [layout, space] =
            [layout, space].map(|given| given.map_or(unsafe { mlirAttributeGetNull() }, Attribute::raw));
        Type(unsafe { mlirMemRefTypeGet(element.0, shape.len() as isize, shape.as_ptr(), layout, space) })
    }

    pub fn context(self) -> Context {
        Context(unsafe { mlirTypeGetContext(self.0) })
    }

    pub fn is_index(self) -> bool {
        unsafe { mlirTypeIsAIndex(self.0) }
    }

    pub fn is_integer(self) -> bool {
        unsafe { mlirTypeIsAInteger(self.0) }
    }

    pub fn is_float(self) -> bool {
        unsafe { mlirTypeIsAFloat(self.0) }
    }

    /// Whether it is an integer, an `index` or a float: what a vector's lane can be.
    pub fn is_scalar(self) -> bool {
        self.is_index() || self.is_integer() || self.is_float()
    }

    pub fn is_complex(self) -> bool {
        unsafe { mlirTypeIsAComplex(self.0) }
    }

    pub fn is_vector(self) -> bool {
        unsafe { mlirTypeIsAVector(self.0) }
    }

    /// Whether it is a ranked memref.
    pub fn is_memref(self) -> bool {
        unsafe { mlirTypeIsAMemRef(self.0) }
    }

    /// The width of a scalar; an `index` has 64 bits.
    pub fn bits(self) -> Option<u32> {
        if self.is_integer() {
            Some(unsafe { mlirIntegerTypeGetWidth(self.0) })
        } else if self.is_float() {
            Some(unsafe { mlirFloatTypeGetWidth(self.0) })
        } else {
            self.is_index().then_some(64)
        }
    }

    /// The distance between neighbours in an array of scalars, complex numbers or fixed vectors.
    pub fn bytes(self) -> Option<usize> {
        let lanes = if self.is_scalar() {
            1
        } else if self.is_complex() {
            2
        } else if self.is_vector() && !unsafe { mlirVectorTypeIsScalable(self.0) } {
            self.shape()
                .into_iter()
                .try_fold(1usize, |lanes, size| lanes.checked_mul(size?.try_into().ok()?))?
        } else {
            return None;
        };
        (self.element().bits()? as usize).div_ceil(8).checked_mul(lanes)?.checked_next_power_of_two()
    }

    /// The element of a memref, a vector or a complex number; any other type is its own.
    pub fn element(self) -> Type {
        unsafe {
            if self.is_complex() {
                Type(mlirComplexTypeGetElementType(self.0))
            } else if mlirTypeIsAShaped(self.0) {
                Type(mlirShapedTypeGetElementType(self.0))
            } else {
                self
            }
        }
    }

    /// The sizes of a ranked memref or a vector; any other type has none.
    pub fn shape(self) -> Vec<Option<i64>> {
        unsafe {
            let rank = if self.is_memref() || self.is_vector() { mlirShapedTypeGetRank(self.0) } else { 0 };
            (0..rank as isize).map(|index| known(mlirShapedTypeGetDimSize(self.0, index))).collect()
        }
    }

    /// The strides and the offset, in elements, of a ranked memref whose layout is strided.
    pub fn strides_and_offset(self) -> Option<(Vec<Option<i64>>, Option<i64>)> {
        let (mut strides, mut offset) = (vec![0; self.shape().len()], 0);
        let strided = self.is_memref()
            && unsafe { mlirMemRefTypeGetStridesAndOffset(self.0, strides.as_mut_ptr(), &mut offset) }.value
                != 0;
        strided.then(|| (strides.into_iter().map(known).collect(), known(offset)))
    }

    /// Whether it is a ranked memref whose rows follow one another with no gaps.
    pub fn has_identity_layout(self) -> bool {
        self.is_memref() && unsafe { mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(self.0)) }
    }

    pub fn memory_space(self) -> Option<Attribute> {
        self.is_memref().then(|| Attribute::unless_null(unsafe { mlirMemRefTypeGetMemorySpace(self.0) }))?
    }
}

impl Attribute {
    /// The layout of a strided memref.
    pub fn strided_layout(context: Context, strides: &[Option<i64>], offset: Option<i64>) -> Attribute {
        let strides: Vec<i64> = strides.iter().map(|stride| stride.unwrap_or(DYNAMIC)).collect();
        let offset = offset.unwrap_or(DYNAMIC);
        Attribute(unsafe {
            mlirStridedLayoutAttrGet(context.0, offset, strides.len() as isize, strides.as_ptr())
        })
    }
}
