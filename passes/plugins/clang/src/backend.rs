//! The MLIR plugin, which lies beside this one. Loading it takes longer than compiling most files does.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use kiln_protocol::{BACKEND, BUILD, Backend};
use libloading::Library;

pub fn load() -> Result<&'static Backend, String> {
    let own = own_file().ok_or("the plugin cannot find its own file")?;
    let path =
        own.canonicalize().unwrap_or(own).with_file_name(format!("{DLL_PREFIX}kiln_mlir_plugin{DLL_SUFFIX}"));
    // SAFETY: a `Backend` starts with its build. The library registers options with LLVM, so it is never unloaded.
    let backend = unsafe {
        let library = Box::leak(Box::new(Library::new(&path).map_err(|why| format!("cannot load {why}"))?));
        library
            .get::<*const Backend>(BACKEND.to_bytes_with_nul())
            .ok()
            .map(|it| &**it)
            .filter(|it| it.build == BUILD)
    };
    backend.ok_or_else(|| format!("{} is from another build", path.display()))
}

fn own_file() -> Option<PathBuf> {
    // SAFETY: `dladdr` fills in the struct, with a name that lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const c_void, &mut info) != 0;
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}
