//! Types.

use inkwell::AddressSpace;
use inkwell::types::{AsTypeRef, VoidType};
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::{LLVMGetElementType, LLVMGetTypeKind};
use llvm_sys::prelude::LLVMTypeRef;

use super::Type;

/// A type that inkwell has no variant for passes as `void`, of which nothing is asked either.
pub(super) unsafe fn wrap(raw: LLVMTypeRef) -> Type {
    unsafe {
        match LLVMGetTypeKind(raw) {
            LLVMLabelTypeKind | LLVMMetadataTypeKind | LLVMTokenTypeKind => VoidType::new(raw).into(),
            LLVMX86_AMXTypeKind | LLVMTargetExtTypeKind => VoidType::new(raw).into(),
            _ => Type::new(raw),
        }
    }
}

#[easy_ext::ext(TypeExt)]
pub impl Type {
    fn integer_bits(self) -> Option<u32> {
        self.is_int_type().then(|| self.into_int_type().get_bit_width())
    }

    /// Only of `float` and `double`.
    fn float_bits(self) -> Option<u32> {
        match unsafe { LLVMGetTypeKind(self.as_type_ref()) } {
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Whether it is a pointer into ordinary memory.
    fn is_pointer(self) -> bool {
        matches!(self, Type::PointerType(it) if it.get_address_space() == AddressSpace::default())
    }

    fn array_element(self) -> Option<Type> {
        self.is_array_type().then(|| unsafe { wrap(LLVMGetElementType(self.as_type_ref())) })
    }

    /// That of both parts, if it is a vector of two numbers. C passes a `float _Complex` as one.
    fn half(self) -> Option<Type> {
        let Type::VectorType(vector) = self else { return None };
        (vector.get_size() == 2).then(|| unsafe { wrap(LLVMGetElementType(self.as_type_ref())) })
    }

    /// As in LLVM's assembly. `Display` puts quotes around it.
    fn spelling(self) -> String {
        self.print_to_string().to_string_lossy().into_owned()
    }
}
