//! Types.

use std::fmt;

use crate::sys::LLVMTypeKind::*;
use crate::sys::*;
use crate::{Value, handle, taken};

handle!(Type(LLVMTypeRef));

impl Type {
    fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn function(result: Type, parameters: &[Type]) -> Type {
        Type(unsafe {
            LLVMFunctionType(result.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0)
        })
    }

    /// Of a function.
    pub fn result(self) -> Type {
        assert_eq!(self.kind(), LLVMFunctionTypeKind);
        Type(unsafe { LLVMGetReturnType(self.0) })
    }

    pub fn array(self, length: usize) -> Type {
        Type(unsafe { LLVMArrayType2(self.0, length as u64) })
    }

    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// Only of `float` and `double`.
    pub fn float_bits(self) -> Option<u32> {
        match self.kind() {
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Whether it is a pointer into ordinary memory.
    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind && unsafe { LLVMGetPointerAddressSpace(self.0) } == 0
    }

    pub fn is_struct(self) -> bool {
        self.kind() == LLVMStructTypeKind
    }

    pub fn is_scalable(self) -> bool {
        self.kind() == LLVMScalableVectorTypeKind
    }

    pub fn array_element(self) -> Option<Type> {
        (self.kind() == LLVMArrayTypeKind).then(|| Type(unsafe { LLVMGetElementType(self.0) }))
    }

    pub fn constant(self, value: i64) -> Value {
        let bits = self.integer_bits().expect("only an integer type has integer constants");
        let kept = if bits < 64 { value as u64 & ((1 << bits) - 1) } else { value as u64 };
        Value(unsafe { LLVMConstInt(self.0, kept, i32::from(bits > 64)) })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&unsafe { taken(LLVMPrintTypeToString(self.0)) })
    }
}
