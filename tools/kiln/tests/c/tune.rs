//! `kiln tune`. Nothing here depends on which script is the fastest.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use kiln_harness::{ForTests, Toolchain};

use crate::{Folder, PRODUCT, has};

/// Ample for a busy machine to build the program and the first script.
const BUDGET: &str = "--budget 15";

fn program(body: &str) -> Folder {
    let main = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
        void product(int n, double *c, const double *a, const double *b);\n\
        static double a[10000], b[10000], c[10000];\n\
        int main(int count, char **words) {{\n\
          for (int i = 0; i < 10000; i++) a[i] = i % 7 / 3.0, b[i] = i % 5 / 7.0;\n{body}\n}}\n"
    );
    Folder::with(&[("p.c", PRODUCT), ("main.c", &main)])
}

#[test]
fn the_script_keeps_the_results_and_its_neighbours_in_the_file() {
    let folder = program("product(count > 1 ? atoi(words[1]) : 99, c, a, b); printf(\"%a\\n\", c[4321]);");
    let other = "# mine\nscop @other 0 { reverse(S0.i); }\nscop @product 0 {\n  # source file: q.c\n  fuse([7]);\n}\n";
    folder.write("out.clay", other);
    let ran = folder.kiln(&format!("tune p.c {BUDGET} -o out.clay --arg 100 -- main.c")).succeeds();
    has(&ran.errors, "candidates; out.clay has it");
    assert!(
        ["as fast as the original loops", "block is now empty"].iter().any(|it| ran.errors.contains(it)),
        "{}",
        ran.errors
    );
    let script = folder.read("out.clay");
    assert!(script.starts_with(other) && script.matches("scop @product 0 {").count() == 2, "{script}");
    let run = |how: &str| folder.kiln(&format!("run p.c {how} -- main.c -ffp-contract=off"));
    let scripted = run("--script out.clay").succeeds();
    assert_eq!(scripted.errors.matches("warning").count(), 1, "{}", scripted.errors);
    has(&scripted.errors, "the scripts for `other` are not applied");
    assert_eq!(scripted.output, run("--no-opt").quietly());
}

#[test]
fn a_script_in_a_comment_is_the_one_to_beat_and_an_edit_meanwhile_stays() {
    let folder = program(r##"fputs("# saved meanwhile", fopen("out.clay", "w")); product(100, c, a, b);"##);
    let nest =
        "for (int i = 0; i < n; i++)\n  for (int j = 0; j < n; j++)\n    c[i * n + j] = a[j * n + i] + b[j];";
    let scop = format!("#pragma scop\n/* Clay\nreverse([0], 1);\n*/\n{nest}\n#pragma endscop");
    folder.write("p.c", &format!("void product(int n, double *c, double *a, double *b) {{\n{scop}\n}}\n"));
    let ran = folder.kiln("tune p.c --budget 10 -o out.clay -- -x c main.c").succeeds();
    has(&ran.errors, "the source's script");
    assert!(folder.read("out.clay").starts_with("# saved meanwhile\n\nscop @product 0 {"));
}

#[test]
fn interrupting_keeps_a_script_for_mlir() {
    let module = "\
        func.func @main() -> i32 {
          %a = memref.alloc() : memref<300x300xf64>
          %b = memref.alloc() : memref<300x300xf64>
          func.call @add(%a, %b) : (memref<300x300xf64>, memref<300x300xf64>) -> ()
          %status = arith.constant 0 : i32
          return %status : i32
        }
        func.func @add(%a: memref<300x300xf64>, %b: memref<300x300xf64>) {
          affine.for %i = 0 to 300 {
            affine.for %j = 0 to 300 {
              %x = affine.load %a[%j, %i] : memref<300x300xf64>
              affine.store %x, %b[%i, %j] : memref<300x300xf64>
            }
          }
          return
        }";
    let folder = Folder::with(&[("m.mlir", module)]);
    let mut kiln = Toolchain::for_tests().kiln();
    kiln.args(["tune", "m.mlir", "--budget", "600", "-o", "out.clay"]).current_dir(folder.0.path());
    let mut tuner = kiln.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tuner.stderr.take().unwrap()).lines();
    has(&lines.next().unwrap().unwrap(), "scop @add 0: ");
    while !folder.path("out.clay").exists() {
        assert!(tuner.try_wait().unwrap().is_none(), "{:?}", lines.next());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    folder.run(Command::new("bash").args(["-c", &format!("kill -INT {}", tuner.id())])).succeeds();
    assert_eq!(tuner.wait().unwrap().code(), Some(130));
    has(&folder.kiln("opt m.mlir --script out.clay").succeeds().output, "clay.applied");
}

#[test]
fn a_program_of_no_use_gets_a_message_and_the_file_stays() {
    let cases = [
        ("fputs(\"no input\\n\", stderr); return 3;", BUDGET, "ended with exit status: 3, so its inputs"),
        ("product(100, c, a, b); abort();", BUDGET, "ended with signal: 6"),
        ("", BUDGET, "has not reached any optimized region of p.c"),
        ("product(2, c, a, b);", BUDGET, "with enough work to tune"),
        ("pause();", "--budget 2", "has not ended within the budget"),
    ];
    for (body, budget, message) in cases {
        let (folder, script) = (program(body), "scop @product 0 { parallelize(S0.i); }");
        folder.write("out.clay", script);
        folder.kiln(&format!("tune p.c {budget} -o out.clay -- main.c")).fails_with(message);
        assert_eq!(folder.read("out.clay"), script);
    }
}

#[test]
fn a_file_that_cannot_be_used_is_not_replaced() {
    let folder = program("product(100, c, a, b);");
    let cases = [
        ("scop @product 0 {\n  tile(", "out.clay:2:"),
        ("parallelize([0]);", "outside a `scop` block"),
        ("scop @product 0 { parallelize(S0.k); }", "has a script for `scop @product 0` that cannot be used"),
    ];
    for (script, message) in cases {
        folder.write("out.clay", script);
        folder.kiln(&format!("tune p.c {BUDGET} -o out.clay -- main.c")).fails_with(message);
        assert_eq!(folder.read("out.clay"), script);
    }
    folder.kiln("tune p.c -o absent/out.clay -- main.c").fails_with("there is no such folder");
    folder.kiln("tune main.c -o new.clay -- p.c").fails_with("has no loops that Kiln can model");
}
