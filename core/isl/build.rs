//! Links the isl that ships with LLVM. It is static and position-independent, and rustc hides its symbols, so
//! the plugin never binds to the other copy that `libLLVM.so` exports.

fn main() {
    println!("cargo::rerun-if-env-changed=KILN_LLVM_PREFIX");
    let prefix = std::env::var("KILN_LLVM_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".to_owned());
    println!("cargo::rustc-link-search=native={prefix}/lib");
    println!("cargo::rustc-link-lib=static:-bundle=PollyISL");
}
