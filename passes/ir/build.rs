//! Binds MLIR's C API, builds the shim, and links the `libMLIR.so` that the stock `mlir-opt` uses.

use std::env;
use std::path::PathBuf;

/// The C API comes only as static archives, which call into the shared library.
const C_API: &[&str] = &["Affine", "Arith", "Func", "Math", "MemRef", "OpenMP", "SCF", "UB", "Vector", "IR"];

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let prefix = PathBuf::from(env!("KILN_LLVM_PREFIX"));
    let include = prefix.join("include");
    assert!(
        include.join("mlir-c/IR.h").exists(),
        "no MLIR headers in {}: run `./x setup`, or set KILN_LLVM_PREFIX",
        include.display()
    );
    println!("cargo::metadata=prefix={}", prefix.display());

    bindgen::builder()
        .header("shim/shim.h")
        .clang_arg(format!("-I{}", include.display()))
        .allowlist_item("(mlir|Mlir|kiln|Kiln).*")
        .prepend_enum_name(false)
        .generate_comments(false)
        .layout_tests(false)
        .derive_eq(true)
        .derive_hash(true)
        .no_partialeq(".*Callbacks|KilnPass")
        .no_hash(".*Callbacks|KilnPass")
        .generate()
        .expect("MLIR's headers should parse")
        .write_to_file(PathBuf::from(env::var("OUT_DIR").expect("set by cargo")).join("bindings.rs"))
        .expect("the build directory should be writable");

    // g++ computes other type identifiers than the clang that built MLIR, so traits would go unseen.
    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .flags(["-fno-exceptions", "-DNDEBUG", "-isystem"])
        .flag(&include)
        .opt_level(0)
        .file("shim/shim.cpp")
        .compile("kiln_ir_shim");

    let lib = prefix.join("lib");
    println!("cargo::rustc-link-search=native={}", lib.display());
    for archive in C_API {
        println!("cargo::rustc-link-lib=static:-bundle=MLIRCAPI{archive}");
    }
    println!("cargo::rustc-link-lib=dylib=MLIR");
    println!("cargo::rustc-link-lib=dylib=LLVM");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", lib.display());
}
