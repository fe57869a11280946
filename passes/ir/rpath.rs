//! The build script of every crate that links MLIR into a program, a test or a plugin: Cargo passes no linker
//! arguments on from a dependency.

fn main() {
    let prefix = std::env::var("DEP_MLIR_PREFIX").expect("the crate should depend on kiln-ir");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    println!("cargo::rustc-link-arg=-Wl,-z,defs");
}
