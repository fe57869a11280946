//! Builds the shim. llvm-sys links the `libLLVM.so` that the stock `clang` uses.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let prefix = Path::new(env!("KILN_LLVM_PREFIX"));
    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .flags(["-fno-exceptions", "-fvisibility=hidden", "-DNDEBUG", "-isystem"])
        .flag(prefix.join("include"))
        .opt_level(0)
        .files(["analyses", "debug", "plugin", "tables"].map(|name| format!("shim/{name}.cpp")))
        .files(
            ["assignments", "names", "operands", "temporaries", "tidy", "versions"]
                .map(|name| format!("shim/fortran/{name}.cpp")),
        )
        .compile("kiln_llvm_shim");
}
