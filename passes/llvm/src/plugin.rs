//! Kiln's place in LLVM's pipeline.

use std::ffi::{CStr, c_void};

use crate::sys::*;
use crate::{Analyses, Module, terminated};

/// A module pass, which is told whether the compiler optimizes. It says whether it changed anything.
pub type Run = extern "C" fn(Module, Analyses, bool) -> bool;

/// # Safety
/// `pass_builder` must be an `llvm::PassBuilder`.
pub unsafe fn add_pass(pass_builder: *mut c_void, run: Run) {
    type Raw = unsafe extern "C" fn(LLVMModuleRef, KilnAnalyses, bool) -> bool;
    unsafe { kilnAddPass(pass_builder, Some(std::mem::transmute::<Run, Raw>(run))) }
}

/// The value of one of the `-mllvm` options that the shim declares, unless it is empty.
pub fn option(name: &str) -> Option<String> {
    let value = unsafe { kilnOption(terminated(name).as_ptr()) };
    assert!(!value.is_null(), "there is no option `{name}`");
    Some(unsafe { CStr::from_ptr(value) }.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}
