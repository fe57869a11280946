//! ccache must give back an object only if Kiln would make the same one.

use std::fs;
use std::io::Write;
use std::process::Command;

use crate::cmake::{cmake, sample};
use crate::{Folder, has};

/// A copy of Kiln whose plugin may be changed.
fn install(folder: &Folder) {
    fs::create_dir(folder.path("kiln")).unwrap();
    for part in ["kiln", "kiln-tools", "libkiln_clang_plugin.so", "libkiln_mlir_plugin.so"] {
        fs::copy(Folder::parts().join(part), folder.path("kiln").join(part)).unwrap();
    }
}

fn change_the_plugin(folder: &Folder) {
    let plugin = fs::File::options().append(true).open(folder.path("kiln/libkiln_mlir_plugin.so"));
    plugin.unwrap().write_all(b"new").unwrap();
}

/// The hits and the misses of a command.
fn counts(folder: &Folder, command: &str) -> (usize, usize) {
    let mut shell = Command::new("sh");
    // ccache would otherwise distrust files that were written within the last second.
    shell.args(["-c", command]).env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
    folder.write("log", "");
    folder
        .run(shell.env("CCACHE_DIR", folder.path("cache")).env("CCACHE_STATSLOG", folder.path("log")))
        .succeeds();
    let count = |name: &str| folder.read("log").lines().filter(|line| *line == name).count();
    (count("direct_cache_hit") + count("preprocessed_cache_hit"), count("cache_miss"))
}

#[test]
fn in_front_of_kiln_cc() {
    let folder = sample();
    install(&folder);
    let compile = || counts(&folder, "ccache kiln/kiln cc -O2 --script=product.clay -MD -c product.c -o p.o");
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
    has(&folder.read("p.d"), "product.clay");
    folder.write("product.clay", "scop @product 0 { reverse(S0.i); }");
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
    change_the_plugin(&folder);
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
}

#[test]
fn in_depend_mode() {
    let folder = sample();
    install(&folder);
    let compile = || {
        counts(
            &folder,
            "CCACHE_DEPEND=1 ccache kiln/kiln cc -O2 --script=product.clay -MMD -c product.c -o p.o",
        )
    };
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
    change_the_plugin(&folder);
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
    folder.write("product.clay", "scop @product 0 { reverse(S0.i); }");
    assert_eq!([compile(), compile()], [(0, 1), (1, 0)]);
}

#[test]
fn scripts_are_emitted_every_time() {
    let folder = sample();
    install(&folder);
    for mode in ["CCACHE_DIRECT=1", "CCACHE_DEPEND=1", "CCACHE_NODIRECT=1"].repeat(2) {
        counts(
            &folder,
            &format!("{mode} ccache kiln/kiln cc -O2 --emit-scripts=out -MD -c product.c -o p.o"),
        );
        assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 1, "{mode}");
        fs::remove_dir_all(folder.path("out")).unwrap();
    }
}

#[test]
fn with_a_script_in_a_comment() {
    let folder = Folder::with(&[]);
    install(&folder);
    let compile = |directive: &str| {
        let nest = "for (int i = 0; i < n; i++)\n  for (int j = 0; j < n; j++)\n    a[i][j] = 1;";
        let scop = format!("#pragma scop\n/* Clay\n{directive}\n*/\n{nest}\n#pragma endscop");
        folder.write("f.c", &format!("void f(int n, double a[n][n]) {{\n{scop}\n}}\n"));
        counts(&folder, "ccache kiln/kiln cc -O2 -c f.c")
    };
    let directives = ["reverse([0], 1);", "reverse([0], 1);", "reverse([0, 0], 2);"];
    assert_eq!(directives.map(compile), [(0, 1), (1, 0), (0, 1)]);
}

#[test]
fn as_the_launcher_of_cmake() {
    let folder = sample();
    install(&folder);
    let mut configure = cmake();
    configure.args(["-DCMAKE_C_COMPILER_LAUNCHER=ccache", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]);
    configure.arg(format!("-DKiln_DIR={}", kiln_harness::repository().join("cmake").display()));
    configure.arg(format!("-DKiln_EXECUTABLE={}", folder.path("kiln/kiln").display()));
    folder.run(configure.env("CCACHE_DISABLE", "1")).succeeds();
    let rebuild = || counts(&folder, "cmake --build build --clean-first");
    assert_eq!([rebuild(), rebuild()], [(0, 2), (2, 0)]);
    folder.write("product.clay", "scop @product 0 { reverse(S0.i); }");
    assert_eq!(rebuild(), (1, 1));
    change_the_plugin(&folder);
    assert_eq!(counts(&folder, "cmake --build build"), (0, 2));
    let in_depend_mode = || counts(&folder, "CCACHE_DEPEND=1 cmake --build build --clean-first");
    in_depend_mode();
    assert_eq!(in_depend_mode(), (2, 0));
    change_the_plugin(&folder);
    assert_eq!(in_depend_mode(), (0, 2));
}
