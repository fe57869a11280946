//! The MLIR plugin, which lies beside this one. Loading it takes longer than compiling most files does.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use kiln_llvm::ir::*;
use kiln_protocol::{Request, Response, SERVE, Serve};
use libloading::Library;

/// The response, and the kernels in the context of `module`.
pub fn ask(request: &Request, module: &Module) -> Result<(Response, Option<Module>), String> {
    unsafe extern "C" fn keep(kept: *mut c_void, response: *const c_char) {
        unsafe { *kept.cast::<Vec<u8>>() = CStr::from_ptr(response).to_bytes().to_vec() }
    }
    let own = own_file().ok_or("the plugin cannot find its own file")?;
    let path =
        own.canonicalize().unwrap_or(own).with_file_name(format!("{DLL_PREFIX}kiln_mlir_plugin{DLL_SUFFIX}"));
    let request =
        serde_json::to_vec(request).ok().and_then(|json| CString::new(json).ok()).expect("JSON has no zero");
    let mut response: Vec<u8> = Vec::new();
    // SAFETY: the two plugins come from one build. The library registers options with LLVM, so it is never unloaded.
    let kernels = unsafe {
        let library = Box::leak(Box::new(Library::new(&path).map_err(|why| format!("cannot load {why}"))?));
        let serve = library.get::<Serve>(SERVE.to_bytes_with_nul()).map_err(|why| why.to_string())?;
        let code =
            serve(request.as_ptr(), module.get_context().raw().cast(), keep, (&raw mut response).cast());
        (!code.is_null()).then(|| Module::new(code.cast()))
    };
    let response =
        serde_json::from_slice(&response).map_err(|_| format!("{} is from another build", path.display()))?;
    Ok((response, kernels))
}

fn own_file() -> Option<PathBuf> {
    // SAFETY: `dladdr` fills in the struct, with a name that lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const c_void, &mut info) != 0;
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}
