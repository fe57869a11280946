//! Modules, and the layout of data in them.

use std::ffi::{CStr, c_void};
use std::iter::successors;

use crate::sys::*;
use crate::{Function, Type, counted, handle, taken, terminated};

handle!(Module(LLVMModuleRef));

impl Module {
    pub(crate) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.0) }
    }

    /// The `LLVMContextRef`, for code that makes another module in it.
    pub fn raw_context(self) -> *mut c_void {
        self.context().cast()
    }

    /// # Safety
    /// `raw` must be an `LLVMModuleRef`, or null.
    pub unsafe fn from_raw(raw: *mut c_void) -> Option<Module> {
        Module::unless_null(raw.cast())
    }

    pub fn source_file(self) -> String {
        unsafe { counted(|length| LLVMGetSourceFileName(self.0, length)) }
    }

    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    pub fn has_flag(self, key: &str) -> bool {
        !unsafe { LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len()) }.is_null()
    }

    pub fn functions(self) -> Vec<Function> {
        let first = Function::unless_null(unsafe { LLVMGetFirstFunction(self.0) });
        successors(first, |function| Function::unless_null(unsafe { LLVMGetNextFunction(function.0) }))
            .collect()
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Function::unless_null(unsafe { LLVMGetNamedFunction(self.0, terminated(name).as_ptr()) })
    }

    /// The function of this name, which is added if there is none.
    pub fn declare(self, name: &str, ty: Type) -> Function {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// It gets a number after its name if that is taken.
    pub fn add_function(self, name: &str, ty: Type) -> Function {
        Function(unsafe { LLVMAddFunction(self.0, terminated(name).as_ptr(), ty.0) })
    }

    pub fn structure(self, fields: &[Type]) -> Type {
        Type(unsafe {
            LLVMStructTypeInContext(self.context(), fields.as_ptr().cast_mut().cast(), fields.len() as u32, 0)
        })
    }

    pub fn integer(self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context(), bits) })
    }

    pub fn pointer(self) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.context(), 0) })
    }

    pub fn pointer_bytes(self) -> i64 {
        self.bytes(self.pointer())
    }

    /// The distance between neighbours in an array of a type that has a fixed size.
    pub fn bytes(self, ty: Type) -> i64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) as i64 }
    }

    pub fn alignment(self, ty: Type) -> u32 {
        unsafe { LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    /// Where each field of a struct starts, and its type; nothing for any other type.
    pub fn fields(self, ty: Type) -> Vec<(i64, Type)> {
        unsafe {
            let count = if ty.is_struct() { LLVMCountStructElementTypes(ty.0) } else { 0 };
            let offset = |index| LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), ty.0, index) as i64;
            (0..count).map(|index| (offset(index), Type(LLVMStructGetTypeAtIndex(ty.0, index)))).collect()
        }
    }

    /// Moves everything in `other`, which must share the context, here. Failures are reported as diagnostics.
    pub fn absorb(self, other: Module) -> bool {
        unsafe {
            LLVMSetTarget(other.0, LLVMGetTarget(self.0));
            LLVMSetDataLayout(other.0, LLVMGetDataLayoutStr(self.0));
            LLVMLinkModules2(self.0, other.0) == 0
        }
    }

    pub fn verify(self) -> Result<(), String> {
        let mut message = std::ptr::null_mut();
        let is_broken = unsafe { LLVMVerifyModule(self.0, LLVMReturnStatusAction, &mut message) } != 0;
        let message = unsafe { taken(message) };
        if is_broken { Err(message) } else { Ok(()) }
    }

    pub fn wants_remarks(self) -> bool {
        unsafe { kilnWantsRemarks(self.0) }
    }

    /// An error, or else a warning, of the compiler's.
    pub fn report(self, is_error: bool, message: &str) {
        unsafe { kilnReport(self.0, is_error, terminated(message).as_ptr()) }
    }

    /// As [`Module::report`], at a byte of a file that holds `text`.
    pub fn report_in(self, is_error: bool, file: &str, text: &str, offset: usize, message: &str) {
        let [file, text, message] = [file, text, message].map(terminated);
        unsafe { kilnReportInFile(self.0, is_error, file.as_ptr(), text.as_ptr(), offset, message.as_ptr()) }
    }
}
