//! Kiln's place in LLVM's pipeline.

use std::ffi::{CStr, c_char, c_void};

use llvm_sys::prelude::LLVMModuleRef;

use super::{Analyses, terminated};

/// A module pass, which is told whether the compiler optimizes. It says whether it changed anything.
pub type Run = unsafe extern "C" fn(LLVMModuleRef, Analyses, bool) -> bool;

unsafe extern "C" {
    /// `pass_builder` must be an `llvm::PassBuilder`.
    #[link_name = "kilnAddPasses"]
    pub fn add_passes(pass_builder: *mut c_void, early: Run, late: Run);
    fn kilnOption(name: *const c_char) -> *const c_char;
}

/// The value of one of the `-mllvm` options that the shim declares, unless it is empty.
pub fn option(name: &str) -> Option<String> {
    let value = unsafe { kilnOption(terminated(name).as_ptr()) };
    assert!(!value.is_null(), "there is no option `{name}`");
    Some(unsafe { CStr::from_ptr(value) }.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}
