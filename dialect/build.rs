//! Runs TableGen on the dialect's definition, and compiles the result.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const GENERATED: [(&str, &str); 4] = [
    ("-gen-dialect-decls", "ClayDialect.h.inc"),
    ("-gen-dialect-defs", "ClayDialect.cpp.inc"),
    ("-gen-attrdef-decls", "ClayAttributes.h.inc"),
    ("-gen-attrdef-defs", "ClayAttributes.cpp.inc"),
];

fn main() {
    println!("cargo::rerun-if-changed=definition");
    let prefix = PathBuf::from(env!("KILN_LLVM_PREFIX"));
    let (include, out) = (prefix.join("include"), PathBuf::from(env::var("OUT_DIR").expect("set by cargo")));
    for (action, file) in GENERATED {
        let mut tablegen = Command::new(prefix.join("bin/mlir-tblgen"));
        tablegen.args([action, "definition/Clay.td", "-I"]).arg(&include).arg("-o").arg(out.join(file));
        assert!(tablegen.status().is_ok_and(|status| status.success()), "{tablegen:?} failed");
    }
    // The compiler and flags are those of kiln-ir's shim, for the same reason.
    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .flags(["-fno-exceptions", "-DNDEBUG", "-isystem"])
        .flag(&include)
        .flag("-isystem")
        .flag(&out)
        .opt_level(0)
        .file("definition/Clay.cpp")
        .compile("kiln_clay_dialect");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}/lib", prefix.display());
}
