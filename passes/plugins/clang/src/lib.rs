//! The plugin that the stock `clang` loads with `-fpass-plugin`.

mod backend;
mod census;
mod emit;
mod host;
mod instrument;
mod link;
mod notices;
mod optimize;
mod pass;
mod processor;
mod remarks;
mod runtime;
mod settings;
mod splice;

use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kiln_llvm::ir::*;
use llvm_sys::prelude::LLVMModuleRef;

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    before_code_generation: *const c_void,
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    host::require_same_llvm();
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo {
        api_version: 2,
        name: c"Kiln".as_ptr(),
        version,
        register,
        before_code_generation: std::ptr::null(),
    }
}

unsafe extern "C" fn register(pass_builder: *mut c_void) {
    unsafe { add_passes(pass_builder, run, finish) }
}

unsafe extern "C" fn finish(module: LLVMModuleRef, analyses: Analyses, _: bool) -> bool {
    pass::finish(&ManuallyDrop::new(unsafe { Module::new(module) }), analyses)
}

unsafe extern "C" fn run(module: LLVMModuleRef, analyses: Analyses, optimizes: bool) -> bool {
    let module = ManuallyDrop::new(unsafe { Module::new(module) });
    let finished = catch_unwind(AssertUnwindSafe(|| pass::run(&module, analyses, optimizes)));
    finished.unwrap_or_else(|_| Err("internal error in Kiln".to_owned())).unwrap_or_else(|error| {
        module.report(true, &format!("kiln: {error}"));
        true
    })
}
