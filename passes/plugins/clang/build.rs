//! Compiles the runtime to bitcode, so that a program needs no library of Kiln's.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=runtime");
    for part in ["probes", "rows", "teams", "threads"] {
        let mut clang = Command::new(Path::new(env!("KILN_LLVM_PREFIX")).join("bin/clang"));
        clang.args(["-O2", "-fPIC", "-Wall", "-Wextra", "-Werror", "-c", "-emit-llvm"]);
        clang.args([format!("runtime/{part}.c"), format!("-o{}/{part}.bc", env::var("OUT_DIR")?)]);
        clang.status()?.success().then_some(()).ok_or("cannot compile the runtime")?;
    }
    Ok(())
}
