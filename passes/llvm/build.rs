//! Binds LLVM's C API, builds the shim, and links the `libLLVM.so` that the stock `clang` uses.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-env-changed=KILN_LLVM_PREFIX");
    println!("cargo::rerun-if-changed=shim");
    let prefix = PathBuf::from(env::var("KILN_LLVM_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".into()));
    let include = prefix.join("include");

    bindgen::builder()
        .header("shim/shim.h")
        .clang_arg(format!("-I{}", include.display()))
        .allowlist_item("(LLVM|kiln|Kiln).*")
        .rustified_enum("LLVMOpcode|LLVMTypeKind|LLVMIntPredicate|KilnEffects")
        .prepend_enum_name(false)
        .generate_comments(false)
        .layout_tests(false)
        .generate()
        .expect("LLVM's headers should parse: install llvm-22-dev, or set KILN_LLVM_PREFIX")
        .write_to_file(PathBuf::from(env::var("OUT_DIR").expect("set by cargo")).join("bindings.rs"))
        .expect("the build directory should be writable");

    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .flags(["-fno-exceptions", "-fvisibility=hidden", "-DNDEBUG", "-isystem"])
        .flag(&include)
        .opt_level(0)
        .files(["shim/analyses.cpp", "shim/attributes.cpp", "shim/plugin.cpp"])
        .compile("kiln_llvm_shim");

    println!("cargo::rustc-link-search=native={}", prefix.join("lib").display());
    println!("cargo::rustc-link-lib=dylib=LLVM");
}
