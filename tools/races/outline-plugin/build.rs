//! Builds the shim. The clang that loads the plugin supplies its symbols.

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let prefix = PathBuf::from(env!("KILN_LLVM_PREFIX"));
    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .flags(["-fno-exceptions", "-DNDEBUG", "-isystem"])
        .flag(prefix.join("include"))
        .opt_level(0)
        .file("shim/plugin.cpp")
        // Nothing refers to the plugin: it registers itself when it is loaded.
        .link_lib_modifier("+whole-archive")
        .compile("kiln_outline_shim");
}
