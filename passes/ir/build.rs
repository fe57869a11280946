//! Builds and binds the shim, and completes the link to the `libMLIR.so` that the stock `mlir-opt` uses.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let prefix = PathBuf::from(env!("KILN_LLVM_PREFIX"));
    let (include, out) = (prefix.join("include"), PathBuf::from(env::var("OUT_DIR").expect("set by cargo")));
    bindgen::builder()
        .header("shim/shim.h")
        .clang_arg(format!("-I{}", include.display()))
        .allowlist_item("(kiln|Kiln).*")
        .allowlist_recursively(false)
        .generate_comments(false)
        .layout_tests(false)
        .generate()
        .expect("MLIR's headers should parse")
        .write_to_file(out.join("shim.rs"))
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

    // mlir-sys asks for a shared C API. Debian has only archives, which call into `libMLIR.so`, so a linker script stands in.
    let lib = prefix.join("lib");
    let names = fs::read_dir(&lib)
        .expect("LLVM has libraries")
        .flat_map(|it| it.ok()?.file_name().into_string().ok());
    let mut archives: Vec<_> =
        names.filter(|name| name.starts_with("libMLIRCAPI") && name.ends_with(".a")).collect();
    archives.sort();
    fs::write(out.join("libMLIR-C.so"), format!("GROUP({} -lMLIR)", archives.join(" ")))
        .expect("the build directory should be writable");
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", lib.display());
}
