//! The tarball, the Debian package and FetchContent, made of the parts that the tests have built.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use kiln_harness::{ForTests, Toolchain, repository};

use crate::cmake::{build, cmake, sample};
use crate::{Folder, has};

fn shell(folder: &Folder, commands: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", commands]).env("SOURCES", repository());
    bash.env("PARTS", Folder::parts()).env("MLIR_OPT", Toolchain::for_tests().llvm("mlir-opt").get_program());
    folder.run(&mut bash).succeeds().output
}

#[test]
fn both_packages_work_wherever_they_are_unpacked() {
    let folder = sample();
    shell(
        &folder,
        r#"cmake -S "$SOURCES" -B made -DKILN_PREBUILT="$PARTS"; cmake --build made --target package
        mkdir tar; tar -xf made/kiln-*.tar.gz -C tar --strip-components 1; mv made/*.deb .; rm -r made"#,
    );
    has(&shell(&folder, "dpkg-deb --field *.deb Depends; dpkg-deb --extract *.deb deb"), "clang-22");
    for prefix in ["tar", "deb/usr"] {
        let plugin = shell(&folder, &format!("{prefix}/bin/kiln config --mlir-plugin"));
        has(&plugin, &format!("/{prefix}/lib/kiln/"));
        let passes = "--pass-pipeline='builtin.module(kiln-optimize)'";
        let opt = format!(
            r#""$MLIR_OPT" "$SOURCES/tools/bench/kernels/gemm.mlir" --load-dialect-plugin='{}' {passes}"#,
            plugin.trim_end()
        );
        has(&shell(&folder, &opt), "clay.applied");
        has(
            &shell(&folder, &format!("{prefix}/bin/kiln cc -O2 -S -emit-llvm -o - product.c")),
            "clay.applied",
        );
        has(&folder.read(&format!("{prefix}/share/man/man1/kiln-tune.1")), "budget");
        let complete = "COMP_WORDS=(kiln tu); COMP_CWORD=1; _kiln kiln tu kiln; echo ${COMPREPLY[*]}";
        let completed = format!("source {prefix}/share/bash-completion/completions/kiln.bash; {complete}");
        assert_eq!(shell(&folder, &completed), "tune\n");
    }
    folder.run(cmake().arg(format!("-DCMAKE_PREFIX_PATH={}", folder.path("tar").display()))).succeeds();
    has(&folder.read("build/CMakeCache.txt"), "/tar/bin/kiln\n");
    has(&build(&folder).errors, "product.c:2:3: remark: applied interchange, parallelize ");
    assert_eq!(folder.execute("build/sample"), "trace: 140000\n");
}

/// A real build would take minutes, so a stand-in for Cargo delivers the parts.
#[test]
fn a_project_can_fetch_kiln_and_builds_it_first() {
    let folder = sample();
    let fetch = "include(FetchContent)\n\
        FetchContent_Declare(Kiln GIT_REPOSITORY \"file://${CMAKE_SOURCE_DIR}/kiln.git\" GIT_TAG main)\n\
        FetchContent_MakeAvailable(Kiln)";
    folder.write(
        "CMakeLists.txt",
        &folder.read("CMakeLists.txt").replace("find_package(Kiln REQUIRED)", fetch),
    );
    let cargo = format!(
        "#!/bin/sh\nwhile [ \"$1\" != --target-dir ]; do shift; done\nmkdir -p \"$2/release\"\n\
        cp -u '{}'/libkiln_*.so \"$2/release\"\n",
        Folder::parts().display()
    );
    folder.write("cargo", &cargo);
    fs::set_permissions(folder.path("cargo"), fs::Permissions::from_mode(0o755)).unwrap();
    shell(
        &folder,
        r#"git init -b main kiln.git; cd kiln.git; cp -r "$SOURCES"/{.cargo,CMakeLists.txt,Cargo.toml,cmake} .
        git add .; git -c user.name=test -c user.email=test commit -m Kiln"#,
    );
    folder.run(cmake().arg(format!("-DKILN_CARGO={}", folder.path("cargo").display()))).succeeds();
    let only_the_program = ["--build", "build", "--target", "sample"];
    has(&folder.run(Command::new("cmake").args(only_the_program)).succeeds().errors, "remark: applied");
    assert_eq!(folder.execute("build/sample"), "trace: 140000\n");
    assert!(!build(&folder).output.contains("Building"));
}
