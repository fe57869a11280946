//! The plugin that the stock `mlir-opt` loads with `--load-dialect-plugin`. The clang plugin loads it too.

use std::ffi::c_char;

use kiln_ir::sys::MlirDialectRegistry;
use kiln_mlir::serve::{compile, print};
use kiln_protocol::{BUILD, Backend};

/// MLIR's `DialectPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(MlirDialectRegistry),
}

unsafe extern "C" fn register(registry: MlirDialectRegistry) {
    unsafe { kiln_ir::with_registry(registry, kiln_mlir::register) }
}

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectPluginInfo() -> PluginInfo {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo { api_version: 1, name: c"Kiln".as_ptr(), version, register }
}

#[unsafe(export_name = "kiln_backend")]
pub static BACKEND: Backend = Backend { build: BUILD, print, compile };
