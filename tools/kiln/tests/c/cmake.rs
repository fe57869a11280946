//! The package in `cmake/`, on a copy of its sample project.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use kiln_harness::{ForTests, Toolchain, repository};

use crate::{Folder, Ran, has};

pub fn sample() -> Folder {
    let folder = Folder::with(&[]);
    for entry in fs::read_dir(repository().join("cmake/sample")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
    }
    folder
}

/// Configures the project in the current folder.
pub fn cmake() -> Command {
    let (mut cmake, tools) = (Command::new("cmake"), Toolchain::for_tests());
    cmake.args(["-B", "build", "-G", "Unix Makefiles", "-DCMAKE_BUILD_TYPE=Release"]);
    cmake.env("CC", tools.llvm("clang").get_program()).env("CXX", tools.llvm("clang++").get_program());
    cmake.env("CFLAGS", "-Rpass=kiln").env("CXXFLAGS", "-Rpass=kiln -Rpass-missed=kiln");
    cmake
}

pub fn build(folder: &Folder) -> Ran {
    folder.run(Command::new("cmake").args(["--build", "build"])).succeeds()
}

fn configure(folder: &Folder, compiler: &OsStr) -> Ran {
    let mut cmake = cmake();
    cmake.arg(format!("-DKiln_DIR={}", repository().join("cmake").display()));
    cmake.arg(format!("-DKiln_EXECUTABLE={}", Toolchain::for_tests().kiln().get_program().display()));
    folder.run(cmake.env("CXX", compiler))
}

#[test]
fn the_sample_builds_runs_and_follows_its_script() {
    let folder = sample();
    configure(&folder, Toolchain::for_tests().llvm("clang++").get_program()).succeeds();
    let build = || build(&folder);
    let remarks = build().errors;
    has(&remarks, "product.c:2:3: remark: applied interchange, parallelize ");
    has(&remarks, "main.cpp:9:3: remark: ");
    // 10,000 times 0 + 1 + 4 + 9.
    assert_eq!(folder.execute("build/sample"), "trace: 140000\n");
    assert!(!build().output.contains("Building"));

    folder.write("product.clay", "scop @product 0 { reverse(S0.i); }");
    let again = build();
    has(&again.errors, "product.c:2:3: remark: applied reverse ");
    assert_eq!(again.output.matches("Building").count(), 1);
    assert_eq!(folder.execute("build/sample"), "trace: 140000\n");
}

#[test]
fn another_compiler_is_refused() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(Other CXX)\nfind_package(Kiln REQUIRED)\n\
        add_executable(sample main.cpp)\nkiln_optimize(sample)\n";
    let folder = sample();
    folder.write("CMakeLists.txt", project);
    configure(&folder, "g++".as_ref()).fails_with("Kiln needs Clang 22, but CMAKE_CXX_COMPILER is GNU");
}
