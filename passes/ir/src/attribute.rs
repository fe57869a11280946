//! Reading attributes of any kind. melior's casts print the attribute whenever they fail.

use melior::ir::attribute::{FloatAttribute, IntegerAttribute, StringAttribute};

use crate::prelude::*;
use crate::sys::*;
use crate::text::{lossy, string_ref};
use crate::{AffineMap, Context, IntegerSet};

pub fn integer_attribute(ty: Type, value: i64) -> Attribute {
    assert!(ty.is_integer() || ty.is_index(), "{ty} is not an integer type");
    IntegerAttribute::new(ty, value).into()
}

pub fn float_attribute(ty: Type, value: f64) -> Attribute {
    assert!(ty.is_float(), "{ty} is not a float type");
    FloatAttribute::new(ty.borrow_context(), ty, value).into()
}

pub fn string_attribute<'c>(context: &'c Context, text: &str) -> Attribute<'c> {
    StringAttribute::new(context, text).into()
}

/// A tensor's `dense<...>`. The bytes are those of its cells, row by row.
pub fn elements_attribute<'c>(shape: &[i64], element: Type<'c>, bytes: &[u8]) -> Attribute<'c> {
    unsafe {
        let ty = mlirRankedTensorTypeGet(
            shape.len() as isize,
            shape.as_ptr(),
            element.to_raw(),
            mlirAttributeGetNull(),
        );
        Attribute::from_option_raw(mlirDenseElementsAttrRawBufferGet(ty, bytes.len(), bytes.as_ptr().cast()))
            .expect("the bytes fill it")
    }
}

/// For the attributes of dialects that the C API has no constructor for.
pub fn parse_attribute<'c>(context: &'c Context, text: &str) -> Attribute<'c> {
    // MLIR's lexer looks for a terminating zero just past the text.
    let terminated = format!("{text}\0");
    Attribute::parse(context, &terminated[..text.len()])
        .unwrap_or_else(|| panic!("`{text}` is not an attribute"))
}

pub trait AttributeExt<'c>: AttributeLike<'c> + Copy {
    /// The value, sign-extended, of an integer of at most 64 bits.
    fn as_integer(self) -> Option<i64> {
        (self.is_integer() && self.r#type().bits()? <= 64)
            .then(|| unsafe { mlirIntegerAttrGetValueInt(self.to_raw()) })
    }

    fn as_float(self) -> Option<f64> {
        self.is_float().then(|| unsafe { mlirFloatAttrGetValueDouble(self.to_raw()) })
    }

    fn as_string(self) -> Option<String> {
        self.is_string().then(|| unsafe { lossy(mlirStringAttrGetValue(self.to_raw())) })
    }

    /// The name in `@name`.
    fn as_symbol(self) -> Option<String> {
        self.is_symbol_ref().then(|| unsafe { lossy(mlirSymbolRefAttrGetLeafReference(self.to_raw())) })
    }

    /// What a dictionary holds under `name`.
    fn entry(self, name: &str) -> Option<Attribute<'c>> {
        let entry = || unsafe { mlirDictionaryAttrGetElementByName(self.to_raw(), string_ref(name)) };
        self.is_dictionary().then(|| unsafe { Attribute::from_option_raw(entry()) })?
    }

    fn as_array(self) -> Option<Vec<Attribute<'c>>> {
        let element = |index| unsafe { Attribute::from_raw(mlirArrayAttrGetElement(self.to_raw(), index)) };
        self.is_array()
            .then(|| (0..unsafe { mlirArrayAttrGetNumElements(self.to_raw()) }).map(element).collect())
    }

    /// The lanes of a vector's `dense<...>`, row by row.
    fn as_elements(self) -> Option<Vec<Attribute<'c>>> {
        let ty = self.is_dense_elements().then(|| self.r#type()).filter(Type::is_vector)?;
        let shape = ty.shape().into_iter().collect::<Option<Vec<i64>>>()?;
        let element = |mut rest: i64| {
            let mut position = vec![0; shape.len()];
            for (index, size) in position.iter_mut().zip(&shape).rev() {
                (*index, rest) = ((rest % size) as u64, rest / size);
            }
            let (rank, position) = (shape.len() as isize, position.as_mut_ptr());
            unsafe { Attribute::from_raw(mlirElementsAttrGetValue(self.to_raw(), rank, position)) }
        };
        Some((0..shape.iter().product()).map(element).collect())
    }

    /// The numbers in `array<i32: ...>`, `array<i64: ...>`, `dense<...> : tensor<Nxi32>` or `[...]`.
    fn as_integers(self) -> Option<Vec<i64>> {
        let raw = self.to_raw();
        unsafe {
            let indices = || 0..mlirDenseArrayGetNumElements(raw);
            if mlirAttributeIsADenseI32Array(raw) {
                Some(indices().map(|index| mlirDenseI32ArrayGetElement(raw, index).into()).collect())
            } else if mlirAttributeIsADenseI64Array(raw) {
                Some(indices().map(|index| mlirDenseI64ArrayGetElement(raw, index)).collect())
            } else if self.is_dense_int_elements() && self.r#type().element().bits() == Some(32) {
                let element = |index| i64::from(mlirDenseElementsAttrGetInt32Value(raw, index as isize));
                Some((0..mlirElementsAttrGetNumElements(raw)).map(element).collect())
            } else {
                self.as_array()?.into_iter().map(Attribute::as_integer).collect()
            }
        }
    }

    /// How a `dense<...>` or a `dense_resource<...>` keeps its cells. If all are equal, that may be just one.
    fn as_bytes(self) -> Option<&'c [u8]> {
        Some(unsafe { crate::text::bytes(kilnAttributeBytes(self.to_raw())) }).filter(|it| !it.is_empty())
    }

    fn as_affine_map(self) -> Option<AffineMap> {
        self.is_affine_map().then(|| unsafe { AffineMap::read(mlirAffineMapAttrGetValue(self.to_raw())) })
    }

    fn as_integer_set(self) -> Option<IntegerSet> {
        self.is_integer_set().then(|| unsafe { IntegerSet::read(mlirIntegerSetAttrGetValue(self.to_raw())) })
    }
}

impl<'c> AttributeExt<'c> for Attribute<'c> {}
