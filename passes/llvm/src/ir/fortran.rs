//! What flang's modules say of their source.

use std::ffi::{CStr, c_char};

use inkwell::values::AsValueRef;
use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::*;

/// The most dimensions that the language allows.
pub const MOST_RANK: usize = 15;

#[repr(C)]
struct Address {
    root: LLVMValueRef,
    offset: i64,
}

unsafe extern "C" {
    safe fn kilnPrepareFortran(function: Function);
    safe fn kilnTidyFortran(analyses: Analyses, function: Function);
    fn kilnAddress(pointer: LLVMValueRef, module: LLVMModuleRef) -> Address;
    fn kilnIsNeverAbsent(root: LLVMValueRef) -> bool;
    fn kilnVariableName(value: LLVMValueRef, module: LLVMModuleRef) -> *mut c_char;
    fn kilnLowerBounds(
        base: LLVMValueRef,
        offset: i64,
        module: LLVMModuleRef,
        bounds: *mut i64,
        most: usize,
    ) -> usize;
    fn kilnFileOfUnit(module: LLVMModuleRef) -> *mut c_char;
}

/// Takes a string that the shim has allocated, if it has.
unsafe fn take(text: *mut c_char) -> Option<String> {
    let own = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
    unsafe { LLVMDisposeMessage(text) };
    own
}

impl Analyses {
    /// [`Analyses::simplify`], and what flang's descriptors, complex numbers and temporaries need beside.
    pub fn simplify_fortran(self, function: Function) {
        kilnPrepareFortran(function);
        self.simplify(function);
        kilnTidyFortran(self, function)
    }
}

#[easy_ext::ext(FortranExt)]
pub impl Module {
    /// flang gives all its modules one name.
    fn is_fortran(&self) -> bool {
        self.get_source_file_name() == c"FIRModule"
    }

    /// Known only with debug information, which asking for remarks gives too.
    fn file_of_unit(&self) -> Option<String> {
        unsafe { take(kilnFileOfUnit(self.as_mut_ptr())) }
    }

    /// What a pointer is a constant number of bytes from, and that number.
    fn address_of(&self, pointer: Value) -> (Value, i64) {
        assert!(pointer.ty().is_pointer_type());
        let Address { root, offset } = unsafe { kilnAddress(pointer.as_value_ref(), self.as_mut_ptr()) };
        (unsafe { value::wrap(root) }, offset)
    }

    /// Whether a load reads a descriptor that is there even if its argument is absent.
    fn reads_sure_descriptor(&self, load: Value) -> bool {
        unsafe { kilnIsNeverAbsent(self.address_of(load.operand(0)).0.as_value_ref()) }
    }

    /// That of the variable which a value is, points into or is read from. `g%u` is `g_u`.
    fn variable_name(&self, value: Value) -> Option<String> {
        self.is_fortran()
            .then(|| unsafe { take(kilnVariableName(value.as_value_ref(), self.as_mut_ptr())) })?
    }

    /// The subscripts that the source has for the cell so many bytes behind `base`, if they are constants or in a descriptor.
    fn lower_bounds(&self, base: Value, offset: i64) -> Option<Vec<Option<i64>>> {
        self.is_fortran().then_some(())?;
        let mut bounds = [0; MOST_RANK];
        let rank = unsafe {
            kilnLowerBounds(base.as_value_ref(), offset, self.as_mut_ptr(), bounds.as_mut_ptr(), MOST_RANK)
        };
        (rank > 0).then(|| bounds[..rank].iter().map(|&it| Some(it).filter(|&it| it != i64::MIN)).collect())
    }
}

/// `m::p` for the procedure or the variable `p` of the module `m`, and `p` for an external procedure.
pub fn demangle(symbol: &str) -> String {
    let Some(rest) = symbol.strip_prefix("_Q") else {
        return symbol.strip_suffix('_').unwrap_or(symbol).to_owned();
    };
    // Names are in lower case, and each follows a capital that tells its kind.
    let names: Vec<&str> =
        rest.split(|it: char| it.is_ascii_uppercase()).filter(|it| !it.is_empty()).collect();
    names.join("::")
}

#[cfg(test)]
mod tests {
    #[test]
    fn symbols_read_as_in_the_source() {
        let symbols = [
            "_QMoceanPstep",
            "_QMoceanFstepPinner",
            "_QMoceanEdepth",
            "_QFPhelper",
            "_QQmain",
            "dgemm_",
            "bound",
        ];
        let names = ["ocean::step", "ocean::step::inner", "ocean::depth", "helper", "main", "dgemm", "bound"];
        assert_eq!(symbols.map(super::demangle), names);
    }
}
