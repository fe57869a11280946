//! Links the isl that ships with LLVM. It is static and position-independent, and rustc hides its symbols, so
//! the plugin never binds to the other copy that `libLLVM.so` exports.

use std::path::Path;
use std::process::Command;

/// The functions whose callers go through `meter.c`, by the member of the archive that defines them.
const METERED: [(&str, &[&str]); 2] =
    [("imath.c.o", &["mp_int_mul", "mp_int_gcd"]), ("isl_int_sioimath.c.o", &["isl_sioimath_mul"])];
const ARCHIVE: &str = "libmetered_isl.a";

fn main() {
    println!("cargo::rerun-if-changed=src/meter.c");
    println!("cargo::rerun-if-changed=src/bindings.h");
    let prefix = env!("KILN_LLVM_PREFIX");
    let folder = std::env::var("OUT_DIR").expect("Cargo sets it");
    let original = format!("{prefix}/lib/libPollyISL.a");
    println!("cargo::rerun-if-changed={original}");
    let run = |tool: &str, arguments: &[&str]| {
        let status =
            Command::new(format!("{prefix}/bin/{tool}")).args(arguments).current_dir(&folder).status();
        assert!(status.is_ok_and(|it| it.success()), "`{tool} {}` failed", arguments.join(" "));
    };

    // The linker's `--wrap` would do this, but Cargo passes no linker arguments on from a dependency.
    std::fs::copy(&original, Path::new(&folder).join(ARCHIVE))
        .unwrap_or_else(|why| panic!("{original}: {why}"));
    for (member, functions) in METERED {
        run("llvm-ar", &["x", ARCHIVE, member]);
        for function in functions {
            run("llvm-objcopy", &[&format!("--redefine-sym={function}=metered_{function}"), ARCHIVE]);
        }
        run("llvm-ar", &["r", ARCHIVE, member]);
    }
    bindgen::builder()
        .header("src/bindings.h")
        .clang_arg(format!("-I{prefix}/include/polly"))
        .allowlist_item("(isl|ISL|kiln)_.*")
        .opaque_type("_IO_.*")
        .prepend_enum_name(false)
        .generate_comments(false)
        .layout_tests(false)
        .generate()
        .expect("isl's headers come with Polly's")
        .write_to_file(Path::new(&folder).join("bindings.rs"))
        .expect("the build directory should be writable");
    cc::Build::new().file("src/meter.c").opt_level(2).compile("meter");
    println!("cargo::rustc-link-lib=static:-bundle=metered_isl");
}
