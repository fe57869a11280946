//! Compiles the probes to bitcode, so that an instrumented program needs no library of Kiln's.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=runtime");
    let mut clang = Command::new(Path::new(env!("KILN_LLVM_PREFIX")).join("bin/clang"));
    clang.args(["-O2", "-fPIC", "-Wall", "-Wextra", "-Werror", "-c", "-emit-llvm", "runtime/probes.c", "-o"]);
    let status = clang.arg(env::var("OUT_DIR")? + "/probes.bc").status()?;
    status.success().then_some(()).ok_or("cannot compile the probes".into())
}
