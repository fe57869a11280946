//! Attributes.

use crate::sys::*;
use crate::{Context, Type, handle};

handle!(Attribute(MlirAttribute), printed by mlirAttributePrint);

impl Attribute {
    pub fn parse(context: Context, text: &str) -> Option<Attribute> {
        // MLIR's lexer looks for a terminating zero just past the text.
        let terminated = format!("{text}\0");
        Attribute::unless_null(unsafe {
            mlirAttributeParseGet(context.0, MlirStringRef::new(&terminated[..text.len()]))
        })
    }

    pub fn unit(context: Context) -> Attribute {
        Attribute(unsafe { mlirUnitAttrGet(context.0) })
    }

    pub fn integer(ty: Type, value: i64) -> Attribute {
        assert!(ty.is_integer() || ty.is_index(), "{ty} is not an integer type");
        Attribute(unsafe { mlirIntegerAttrGet(ty.0, value) })
    }

    pub fn float(ty: Type, value: f64) -> Attribute {
        assert!(ty.is_float(), "{ty} is not a float type");
        Attribute(unsafe { mlirFloatAttrDoubleGet(ty.context().0, ty.0, value) })
    }

    pub fn string(context: Context, text: &str) -> Attribute {
        Attribute(unsafe { mlirStringAttrGet(context.0, MlirStringRef::new(text)) })
    }

    pub fn array(context: Context, elements: &[Attribute]) -> Attribute {
        Attribute(unsafe { mlirArrayAttrGet(context.0, elements.len() as isize, elements.as_ptr().cast()) })
    }

    pub fn dictionary(context: Context, entries: &[(&str, Attribute)]) -> Attribute {
        unsafe {
            let named = |it: &(&str, Attribute)| {
                mlirNamedAttributeGet(mlirIdentifierGet(context.0, MlirStringRef::new(it.0)), it.1.0)
            };
            let entries: Vec<_> = entries.iter().map(named).collect();
            Attribute(mlirDictionaryAttrGet(context.0, entries.len() as isize, entries.as_ptr()))
        }
    }

    /// `array<i32: ...>`, as in `operandSegmentSizes`.
    pub fn i32_array(context: Context, values: &[i32]) -> Attribute {
        Attribute(unsafe { mlirDenseI32ArrayGet(context.0, values.len() as isize, values.as_ptr()) })
    }

    /// `array<i64: ...>`, as in static positions and shuffle masks.
    pub fn i64_array(context: Context, values: &[i64]) -> Attribute {
        Attribute(unsafe { mlirDenseI64ArrayGet(context.0, values.len() as isize, values.as_ptr()) })
    }

    pub fn context(self) -> Context {
        Context(unsafe { mlirAttributeGetContext(self.0) })
    }

    /// The value, sign-extended, of an integer of at most 64 bits.
    pub fn as_integer(self) -> Option<i64> {
        unsafe {
            let fits = mlirAttributeIsAInteger(self.0) && Type(mlirAttributeGetType(self.0)).bits()? <= 64;
            fits.then(|| mlirIntegerAttrGetValueInt(self.0))
        }
    }

    pub fn as_float(self) -> Option<f64> {
        unsafe { mlirAttributeIsAFloat(self.0).then(|| mlirFloatAttrGetValueDouble(self.0)) }
    }

    pub fn as_string(self) -> Option<String> {
        unsafe { mlirAttributeIsAString(self.0).then(|| mlirStringAttrGetValue(self.0).to_text()) }
    }

    /// The name in `@name`.
    pub fn as_symbol(self) -> Option<String> {
        unsafe {
            mlirAttributeIsASymbolRef(self.0).then(|| mlirSymbolRefAttrGetLeafReference(self.0).to_text())
        }
    }

    /// What a dictionary holds under `name`.
    pub fn entry(self, name: &str) -> Option<Attribute> {
        let entry = || unsafe { mlirDictionaryAttrGetElementByName(self.0, MlirStringRef::new(name)) };
        unsafe { mlirAttributeIsADictionary(self.0) }.then(entry).and_then(Attribute::unless_null)
    }

    pub fn as_array(self) -> Option<Vec<Attribute>> {
        unsafe {
            let element = |index| Attribute(mlirArrayAttrGetElement(self.0, index));
            mlirAttributeIsAArray(self.0)
                .then(|| (0..mlirArrayAttrGetNumElements(self.0)).map(element).collect())
        }
    }

    /// The lanes of a vector's `dense<...>`, row by row.
    pub fn as_elements(self) -> Option<Vec<Attribute>> {
        unsafe {
            let ty = mlirAttributeIsADenseElements(self.0).then(|| Type(mlirAttributeGetType(self.0)))?;
            let shape = ty.is_vector().then(|| ty.shape())?.into_iter().collect::<Option<Vec<i64>>>()?;
            let element = |mut rest: i64| {
                let mut position = vec![0; shape.len()];
                for (index, size) in position.iter_mut().zip(&shape).rev() {
                    (*index, rest) = ((rest % size) as u64, rest / size);
                }
                Attribute(mlirElementsAttrGetValue(self.0, shape.len() as isize, position.as_mut_ptr()))
            };
            Some((0..shape.iter().product()).map(element).collect())
        }
    }

    /// The numbers in `array<i32: ...>`, `array<i64: ...>`, `dense<...> : tensor<Nxi32>` or `[...]`.
    pub fn as_integers(self) -> Option<Vec<i64>> {
        let raw = self.0;
        unsafe {
            if mlirAttributeIsADenseI32Array(raw) {
                let element = |index| i64::from(mlirDenseI32ArrayGetElement(raw, index));
                Some((0..mlirDenseArrayGetNumElements(raw)).map(element).collect())
            } else if mlirAttributeIsADenseI64Array(raw) {
                Some(
                    (0..mlirDenseArrayGetNumElements(raw))
                        .map(|index| mlirDenseI64ArrayGetElement(raw, index))
                        .collect(),
                )
            } else if mlirAttributeIsADenseIntElements(raw)
                && Type(mlirAttributeGetType(raw)).element().bits() == Some(32)
            {
                let element = |index| i64::from(mlirDenseElementsAttrGetInt32Value(raw, index as isize));
                Some((0..mlirElementsAttrGetNumElements(raw)).map(element).collect())
            } else {
                self.as_array()?.into_iter().map(Attribute::as_integer).collect()
            }
        }
    }
}
