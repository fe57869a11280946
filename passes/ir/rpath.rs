//! The build script of every crate that links MLIR into a program, a test or a plugin: Cargo passes no linker
//! arguments on from a dependency.

fn main() {
    let prefix = env!("KILN_LLVM_PREFIX");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    println!("cargo::rustc-link-arg=-Wl,-z,defs");
}
