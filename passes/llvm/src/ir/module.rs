//! Modules, and the layout of data in them.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use inkwell::attributes::Attribute;
use inkwell::targets::TargetData;
use inkwell::types::{AsTypeRef, FunctionType};
use llvm_sys::core::LLVMStructGetTypeAtIndex;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target::LLVMGetModuleDataLayout;

use super::*;

type Text = *const c_char;

unsafe extern "C" {
    fn kilnWantsRemarks(module: LLVMModuleRef) -> bool;
    fn kilnEraseMetadata(module: LLVMModuleRef, name: Text);
    fn kilnReport(module: LLVMModuleRef, is_error: bool, message: Text);
    fn kilnReportInFile(
        module: LLVMModuleRef,
        is_error: bool,
        file: Text,
        text: Text,
        at: usize,
        message: Text,
    );
}

#[easy_ext::ext(ModuleExt)]
pub impl Module {
    fn source_file(&self) -> String {
        let own = self.is_fortran().then(|| self.file_of_unit()).flatten();
        own.unwrap_or_else(|| self.get_source_file_name().to_string_lossy().into_owned())
    }

    fn triple(&self) -> String {
        self.get_triple().as_str().to_string_lossy().into_owned()
    }

    /// The function of this name, which is added if there is none.
    fn declare(&self, name: &str, ty: FunctionType<'static>) -> Function {
        self.get_function(name).unwrap_or_else(|| self.add_function(name, ty, None))
    }

    fn attribute(&self, name: &str, value: u64) -> Attribute {
        self.get_context().create_enum_attribute(function::kind(name), value)
    }

    fn layout(&self) -> ManuallyDrop<TargetData> {
        ManuallyDrop::new(unsafe { TargetData::new(LLVMGetModuleDataLayout(self.as_mut_ptr())) })
    }

    /// The distance between neighbours in an array of a type that has a fixed size.
    fn bytes(&self, ty: Type) -> i64 {
        self.layout().get_abi_size(&ty) as i64
    }

    /// Where each field of a struct starts, and its type; nothing for any other type.
    fn fields(&self, ty: Type) -> Vec<(i64, Type)> {
        let Type::StructType(ty) = ty else { return Vec::new() };
        let field = |index| {
            let offset = self.layout().offset_of_element(&ty, index)?;
            Some((offset as i64, unsafe { types::wrap(LLVMStructGetTypeAtIndex(ty.as_type_ref(), index)) }))
        };
        (0..ty.count_fields()).filter_map(field).collect()
    }

    /// Moves everything in `other`, which must share the context, here. Failures are reported as diagnostics.
    /// `link_in_module` would replace the compiler's handler of those for good.
    fn absorb(&self, other: Module) -> bool {
        other.set_triple(&self.get_triple());
        other.set_data_layout(&self.get_data_layout());
        unsafe { LLVMLinkModules2(self.as_mut_ptr(), ManuallyDrop::new(other).as_mut_ptr()) == 0 }
    }

    fn erase_metadata(&self, name: &str) {
        unsafe { kilnEraseMetadata(self.as_mut_ptr(), terminated(name).as_ptr()) }
    }

    fn wants_remarks(&self) -> bool {
        unsafe { kilnWantsRemarks(self.as_mut_ptr()) }
    }

    /// An error, or else a warning, of the compiler's.
    fn report(&self, is_error: bool, message: &str) {
        unsafe { kilnReport(self.as_mut_ptr(), is_error, terminated(message).as_ptr()) }
    }

    /// As [`ModuleExt::report`], at a byte of a file that holds `text`.
    fn report_in(&self, is_error: bool, file: &str, text: &str, offset: usize, message: &str) {
        let (module, [file, text, message]) = (self.as_mut_ptr(), [file, text, message].map(terminated));
        unsafe { kilnReportInFile(module, is_error, file.as_ptr(), text.as_ptr(), offset, message.as_ptr()) }
    }
}
