//! The program that has loaded the plugin.

use std::ffi::{CStr, c_uint, c_void};
use std::io::{self, Write};

const LLVM_MAJOR: c_uint = match c_uint::from_str_radix(env!("KILN_LLVM_VERSION"), 10) {
    Ok(major) => major,
    Err(_) => panic!("KILN_LLVM_VERSION is not a number"),
};

/// Ends the process otherwise. Another LLVM lays out its objects differently, even the plugin's description, so
/// there is no safe way to answer it.
pub fn require_same_llvm() {
    let version = match major_version() {
        Some(LLVM_MAJOR) => return,
        Some(major) => format!("LLVM {major}"),
        None => "an LLVM before 16".to_owned(),
    };
    let _ = writeln!(
        io::stderr(),
        "error: Kiln's plugin is for LLVM {LLVM_MAJOR}, but this compiler uses {version}; \
         use clang-{LLVM_MAJOR} or `kiln cc`, and for Fortran flang-{LLVM_MAJOR} or `kiln fc`"
    );
    // SAFETY: it runs no destructors, of which there are now two LLVMs' worth.
    unsafe { libc::_exit(1) }
}

/// `None` if the host has no `LLVMGetVersion`, so that the one found is that of the plugin's own LLVM.
fn major_version() -> Option<c_uint> {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
    let ((function, library), (_, host)) = (find(c"LLVMGetVersion")?, find(c"LLVMContextCreate")?);
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: that is the function's type in every LLVM that has it.
    unsafe { std::mem::transmute::<*mut c_void, GetVersion>(function)(&mut major, &mut minor, &mut patch) };
    (library == host).then_some(major)
}

/// The first definition in the process, which is the host's if it has one, and the start of the file that holds it.
fn find(symbol: &CStr) -> Option<(*mut c_void, *mut c_void)> {
    // SAFETY: `dladdr` takes any address, and only fills in the struct.
    unsafe {
        let (address, mut info) = (libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()), std::mem::zeroed());
        (libc::dladdr(address, &mut info) != 0).then_some((address, info.dli_fbase))
    }
}
