//! The plugin that the stock `mlir-opt` loads with `--load-dialect-plugin`. The clang plugin loads it too.

use std::ffi::{CStr, CString, c_char, c_void};

use kiln_ir::Registry;

/// MLIR's `DialectPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(Registry),
}

extern "C" fn register(registry: Registry) {
    kiln_mlir::register(registry);
}

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectPluginInfo() -> PluginInfo {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo { api_version: 1, name: c"Kiln".as_ptr(), version, register }
}

const _: kiln_protocol::Serve = kiln_serve;

/// # Safety
/// As [`kiln_protocol::Serve`] says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_serve(
    request: *const c_char,
    context: *mut c_void,
    answer: unsafe extern "C" fn(*mut c_void, *const c_char),
    data: *mut c_void,
) -> *mut c_void {
    unsafe {
        let Ok(request) = serde_json::from_slice(CStr::from_ptr(request).to_bytes()) else {
            return std::ptr::null_mut();
        };
        let (response, module) = kiln_mlir::serve(&request, context);
        let response = CString::new(serde_json::to_vec(&response).unwrap_or_default()).unwrap_or_default();
        answer(data, response.as_ptr());
        module
    }
}
