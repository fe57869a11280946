//! `kiln fc`, the other commands on Fortran, and its sample project.

use std::fs;

use kiln_harness::{ForTests, Toolchain, repository};

use crate::cmake::{build, cmake};
use crate::{Folder, has};

fn sample() -> Folder {
    let folder = Folder::with(&[]);
    for entry in fs::read_dir(repository().join("cmake/sample-fortran")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
    }
    folder.write("whole.f90", &(folder.read("algebra.f90") + &folder.read("main.f90")));
    folder
}

#[test]
fn it_stands_in_for_flang_and_its_scripts_replay() {
    let folder = sample();
    folder.kiln("fc -O2 -c algebra.f90 --threads=on --emit-scripts scripts").quietly();
    folder.shell("cat scripts/algebra.f90.*.clay > all.clay").quietly();
    has(&folder.read("all.clay"), "scop @\"algebra::multiply\" 0");
    has(&folder.read("all.clay"), "S0: c(i, j) += a(i, k) * b(k, j)");
    folder.kiln("fc -O2 -c algebra.f90 --threads=on --script all.clay -o replayed.o").quietly();
    folder.shell("cmp algebra.o replayed.o").quietly();
    folder.kiln("fc -O2 -c main.f90").quietly();
    folder
        .shell("kiln fc --threads=on main.o algebra.o -o main -Wl,-rpath,$(kiln config --llvm-prefix)/lib")
        .quietly();
    assert_eq!(folder.execute("main"), "600\n");
}

#[test]
fn a_missing_flang_is_named() {
    let (folder, mut kiln) = (sample(), Toolchain::for_tests().kiln());
    kiln.args(["fc", "-c", "algebra.f90"]).env("KILN_LLVM_PREFIX", folder.path("elsewhere"));
    folder.run(&mut kiln).fails_with("elsewhere/bin/flang is missing; on Debian, install flang-");
}

#[test]
fn an_illegal_script_is_explained_in_the_terms_of_the_source() {
    let folder = sample();
    folder.write("wrong.clay", "reverse(S0.k);");
    let ran = folder.kiln("fc -O2 -c algebra.f90 --script wrong.clay");
    has(&ran.errors, "wrong.clay:1:1");
    ran.fails_with("writes c(1, 1) before");
    assert!(!folder.path("algebra.o").exists());
}

#[test]
fn the_other_commands_take_it_and_leave_no_modules_behind() {
    let folder = sample();
    has(&folder.kiln("explain algebra.f90").succeeds().output, "for (k = 1; k <= ");
    has(
        &folder.kiln("opt algebra.f90 --verify=strict --script algebra.clay -o out.mlir").succeeds().errors,
        "verified",
    );
    assert_eq!(folder.kiln("run whole.f90").quietly(), "600\n");
    assert!(!folder.path("algebra.mod").exists());
    folder.kiln("fc -O2 --instrument whole.f90 -o probed").quietly();
    has(&folder.kiln("profile -- ./probed").succeeds().output, "algebra::multiply");
    folder.kiln("races algebra.f90").fails_with("algebra.f90 is Fortran");
    folder.write("broken.f90", "subroutine f(\n");
    folder.kiln("explain broken.f90").fails_with("flang cannot compile broken.f90");
}

#[test]
fn fixed_form_and_common_blocks_keep_their_names() {
    let source = "      SUBROUTINE TURN(N)\n      REAL X(0:499,500), Y(500,500)\n      COMMON /C/ X, Y\n      \
        DO 10 J = 1, N\n      DO 10 I = 1, N\n   10 X(I-1,J) = Y(J,I)\n      END\n";
    for text in [source.to_owned(), source.replace('\n', "\r\n")] {
        let explained = Folder::with(&[("turn.f", &text)]).kiln("explain turn.f").succeeds().output;
        has(&explained, "scop @turn 0");
        has(&explained, "x(i - 1, j) = y(j, i)");
    }
}

#[test]
fn a_target_of_another_folder_follows_its_script() {
    let folder = sample();
    // The target is another folder's, and has a source that is not compiled.
    let project = folder.read("CMakeLists.txt");
    folder.write(
        "CMakeLists.txt",
        &project.replace("add_executable(sample main.f90 algebra.f90)", "add_subdirectory(part)"),
    );
    folder.write(
        "part/CMakeLists.txt",
        "add_executable(sample ../main.f90 $<$<BOOL:1>:${CMAKE_SOURCE_DIR}/algebra.f90> notes.inc)",
    );
    folder.write("part/notes.inc", "");
    assert_ne!(folder.read("CMakeLists.txt"), project);
    follows_its_script(&folder, "build/part/sample");
}

#[test]
fn the_sample_builds_runs_and_follows_its_script() {
    follows_its_script(&sample(), "build/sample");
}

fn follows_its_script(folder: &Folder, program: &str) {
    let (tools, mut cmake) = (Toolchain::for_tests(), cmake());
    cmake.arg(format!("-DKiln_DIR={}", repository().join("cmake").display()));
    cmake.arg(format!("-DKiln_EXECUTABLE={}", tools.kiln().get_program().display()));
    folder
        .run(cmake.env("FC", tools.llvm("flang").get_program()).env("FFLAGS", "-O2 -Rpass=kiln"))
        .succeeds();
    has(&build(folder).errors, "algebra.f90:8:5: remark: applied interchange, parallelize ");
    assert_eq!(folder.execute(program), "600\n");
    folder.write("algebra.clay", "scop @\"algebra::multiply\" 0 { reverse(S0.i); }");
    has(&build(folder).errors, "algebra.f90:8:5: remark: applied reverse ");
    assert_eq!(folder.execute(program), "600\n");
}

#[test]
fn temporaries_that_take_turns_are_not_all_kept() {
    let source = |statements: usize| {
        let body = "a = transpose(a) + 1\n".repeat(statements);
        format!("subroutine f(n, a)\nreal(8) :: a(n, n)\ndo k = 1, n\n{body}end do\nend\n")
    };
    let folder = Folder::with(&[("one.f90", &source(1)), ("two.f90", &source(2))]);
    let has_time_loop =
        |file: &str| folder.kiln(&format!("explain {file}")).succeeds().output.contains("for (k = 1");
    assert!(has_time_loop("one.f90") && !has_time_loop("two.f90"));
}
