//! `kiln profile`. Nothing here depends on how fast a loop runs.

use std::process::Command;

use kiln_harness::{ForTests, Toolchain, repository};
use serde_json::{Value, json};

use crate::{Folder, PRODUCT, cmake, has};

const LOOPS: &str = "\
void add(int n, int m, double *to, const double *from) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      to[i * m + j] += from[i * m + j];
}
void stray(int n, double a[][200]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < 300; i++)
      a[i][j] += 1;
}
void rows(int n, double **a) {
  for (int i = 0; i < n; i++) // </pre><script>alert(1)</script>
    for (int j = 0; j < n; j++)
      a[i * i][j] += 1;
}
";

const HEAD: &str = "\
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void add(int, int, double *, const double *), stray(int, double a[][200]), rows(int, double **);
static double a[400][200], b[400][200], *table[] = {a[0], a[1]};
static void *work(void *own) { add(2, 2, own, b[0]); return 0; }
";

/// With a program `p` whose `main` has this body.
fn built(body: &str, flags: &str) -> Folder {
    let folder =
        Folder::with(&[("loops.c", LOOPS), ("main.c", &format!("{HEAD}int main(void) {{ {body} }}"))]);
    folder.kiln(&format!("cc -O2 --instrument {flags} loops.c main.c -o p")).quietly();
    folder
}

fn profile(folder: &Folder, program: &str) -> Value {
    serde_json::from_str(&folder.kiln(&format!("profile --json -- {program}")).succeeds().output).unwrap()
}

fn nest<'a>(report: &'a Value, function: &str) -> &'a Value {
    report["nests"].as_array().unwrap().iter().find(|it| it["function"] == function).unwrap()
}

const EACH_KIND: &str = "add(300, 200, a[0], b[0]); add(300, 200, a[0], a[1]); add(300, 200, a[0], a[1]);
    add(2, 2, a[0], b[0]); stray(201, a); rows(2, table); printf(\"%g\\n\", a[0][0]);";

#[test]
fn each_nest_has_its_calls_its_sizes_and_the_reasons_of_its_fallbacks() {
    let folder = built(EACH_KIND, "");
    assert_eq!(folder.execute("p"), "2\n");
    let report = profile(&folder, "./p");
    let (add, stray, rows) = (nest(&report, "add"), nest(&report, "stray"), nest(&report, "rows"));
    assert_eq!([&add["line"], &add["calls"]], [2, 4]);
    let overlap = json!({"reason": "`from` and `to` overlap", "calls": 2});
    assert_eq!(add["fallbacks"], json!([overlap, {"reason": "the sizes are too small", "calls": 1}]));
    assert_eq!(
        [&stray["outcome"], &stray["sizes"]],
        [&json!("fell_back"), &json!([{"name": "n", "value": 201}])]
    );
    assert_eq!(stray["fallbacks"][0]["reason"], "the rows of `a` overlap");
    assert_eq!([&rows["outcome"], &rows["calls"]], [&json!("left_alone"), &json!(1)]);

    let ran = folder.kiln("profile --html p.html -- ./p").succeeds();
    has(&ran.errors, "run 2 of 2");
    has(&ran.output, "loops.c:12");
    has(&ran.output, "the original loops ran in 2 of 4 calls: `from` and `to` overlap");
    has(&ran.output, "help: use one flat array");
    has(&folder.read("p.html"), "// &lt;/pre&gt;&lt;script&gt;");
    assert!(!folder.read("p.html").contains("<script"));
}

#[test]
fn time_goes_to_the_innermost_nest() {
    let folder = Folder::with(&[(
        "main.c",
        "#include <unistd.h>
        #define TWICE(i) for (volatile int i = 0; i < 2; i++)
        __attribute__((noinline)) void inner(void) { TWICE(i) TWICE(j) usleep(20000); }
        int main(void) { TWICE(i) TWICE(j) inner(); }",
    )]);
    folder.kiln("cc -O2 --instrument main.c -o p").quietly();
    let report = profile(&folder, "./p");
    let seconds = |function| nest(&report, function)["seconds_before"].as_f64().unwrap();
    assert_eq!([&report["nests"][0]["function"], &report["nests"][0]["calls"]], [&json!("inner"), &json!(4)]);
    assert!(seconds("inner") > seconds("main"), "{report}");
}

#[test]
fn a_region_is_charged_with_the_nests_that_it_replaces() {
    let source = "void layers(int n, double *out, const double *in) {
  for (int i = 0; i < n; i++) {
    double own[n];
    __builtin_memset(own, 0, sizeof own);
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        own[j] += in[i * n + k] * in[k * n + j];
    out[i] = own[0] + own[n - 1];
  }
}";
    let main = "void layers(int, double *, const double *); double a[400 * 400], b[400];
int main(void) { for (int i = 0; i < 4; i++) layers(400, b, a); }";
    let folder = Folder::with(&[("layers.c", source), ("main.c", main)]);
    folder.kiln("cc -O2 -fopenmp --no-thresholds --instrument layers.c main.c -o p").quietly();
    let report = profile(&folder, "./p");
    let before = |line: u32| {
        let nest = report["nests"].as_array().unwrap().iter().find(|it| it["line"] == line).unwrap();
        nest["seconds_before"].as_f64().unwrap()
    };
    assert!(before(5) > 0.0 && before(2) >= before(5), "{report}");
    let table = folder.kiln("profile -- ./p").succeeds().output;
    assert!(table.contains("layers.c:2 ") && !table.contains("layers.c:5 "), "{table}");
}

#[test]
fn threads_processes_and_shared_libraries_all_count() {
    let body = "pthread_t other; work(a[0]); pthread_create(&other, 0, work, a[9]); pthread_join(other, 0);
        if (fork() == 0) work(a[0]), _exit(0);
        wait(0);";
    let folder = built(body, "");
    assert_eq!(nest(&profile(&folder, "./p"), "add")["calls"], 3);
    folder.kiln("cc -O2 --instrument -shared -fPIC loops.c -o libloops.so").quietly();
    folder.kiln("cc -O2 --instrument main.c -L. -lloops -Wl,-rpath,$ORIGIN -o q").quietly();
    folder.write("both.sh", "./p & ./q; wait");
    assert_eq!(nest(&profile(&folder, "sh both.sh"), "add")["calls"], 6);
}

#[test]
fn both_runs_get_the_same_input() {
    let folder = built("int n; if (scanf(\"%d\", &n) != 1) return 1; stray(n, a);", "");
    folder.write("input", "150");
    for line in ["kiln profile -- ./p < input", "echo 150 | kiln profile -- ./p"] {
        has(&folder.shell(line).succeeds().output, "sizes: n=150");
    }
}

#[test]
fn the_written_script_leaves_alone_what_has_not_gained() {
    let folder = built("add(300, 200, a[0], a[1]);", "");
    folder.kiln("profile -o build.clay -- ./p").succeeds();
    has(&folder.read("build.clay"), "always fell back");
    let applied = |flags: &str| {
        let ran = folder.kiln(&format!("cc -O2 -c loops.c -Rpass=kiln {flags}")).succeeds();
        assert!(!ran.errors.contains("warning"), "{}", ran.errors);
        ran.errors.matches("remark: applied").count()
    };
    assert_eq!(["", "--script build.clay", "--script build.clay --scripted-only"].map(applied), [2, 0, 0]);
    folder.write("build.clay", "scop @add 0 { interchange(S0.j, i); }");
    assert_eq!(["--script build.clay", "--script build.clay --scripted-only"].map(applied), [2, 1]);
}

#[test]
fn a_run_that_goes_wrong_shows_what_it_has_measured_and_spares_the_script() {
    for (ending, message) in [("return 3;", "exit status: 3"), ("raise(SIGKILL);", "SIGKILL")] {
        let folder = built(&format!("rows(2, table); {ending}"), "");
        folder.write("build.clay", "# mine\n");
        let ran = folder.kiln("profile -o build.clay -- ./p");
        has(&ran.output, "loops.c:12");
        has(&ran.errors, "build.clay is not written");
        ran.fails_with(message);
        assert_eq!(folder.read("build.clay"), "# mine\n");
    }
    let folder = built("rows(2, table);", "");
    folder.kiln("profile -- true").fails_with("was not built with `kiln cc --instrument`");
    folder.kiln("profile -- ./absent").fails_with("cannot start ./absent");
    folder.kiln("profile -o p -- ./p").fails_with("input");
    folder.kiln("profile -o loops.c -- ./p").fails_with("input");
    assert_eq!(folder.read("loops.c"), LOOPS);
}

#[test]
fn a_nest_may_be_left_by_an_exception() {
    let source = "#include <string>
        __attribute__((noinline)) void check(int i) { if (i == 3) throw i; }
        __attribute__((noinline)) void f(int n) { std::string s(n, 'x'); for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) check(j); }
        int main(int n, char **) { try { f(n + 50); } catch (int) { return 0; } return 1; }";
    let folder = Folder::with(&[("main.cpp", source)]);
    folder.kiln("c++ -O2 -g --instrument main.cpp -o p").quietly();
    assert_eq!(nest(&profile(&folder, "./p"), "f")["calls"], 1);
}

#[test]
fn mlir_is_instrumented_too() {
    let source = "
        func.func @add(%a: memref<900x800xf32>, %b: memref<900x800xf32>) {
          affine.for %j = 0 to 800 { affine.for %i = 0 to 900 {
            %x = affine.load %b[899 - %i, %j] : memref<900x800xf32>
            affine.store %x, %a[%i, %j] : memref<900x800xf32>
          } }
          return
        }
        func.func @main() -> i32 {
          %a = memref.alloc() : memref<900x800xf32>
          %b = memref.alloc() : memref<900x800xf32>
          affine.for %t = 0 to 3 { func.call @add(%a, %b) : (memref<900x800xf32>, memref<900x800xf32>) -> () }
          func.call @add(%a, %a) : (memref<900x800xf32>, memref<900x800xf32>) -> ()
          %zero = arith.constant 0 : i32
          return %zero : i32
        }";
    let folder = Folder::with(&[("p.mlir", source)]);
    folder.kiln("opt p.mlir --instrument --emit=llvm -o p.ll").succeeds();
    folder.kiln("cc -O2 -fopenmp -w p.ll -o p").quietly();
    let report = profile(&folder, "./p");
    assert_eq!([&nest(&report, "add")["line"], &nest(&report, "add")["calls"]], [3, 4]);
    assert_eq!(nest(&report, "add")["fallbacks"], json!([{"reason": "`b` and `a` overlap", "calls": 1}]));
    assert_eq!(nest(&report, "main")["outcome"], "left_alone");
}

#[test]
fn cmake_instruments_its_targets() {
    let folder = cmake::sample();
    let mut configure = cmake::cmake();
    configure.arg(format!("-DKiln_DIR={}", repository().join("cmake").display())).arg("-DKILN_INSTRUMENT=ON");
    configure.arg(format!("-DKiln_EXECUTABLE={}", Toolchain::for_tests().kiln().get_program().display()));
    folder.run(configure.env_remove("CFLAGS")).succeeds();
    folder.run(Command::new("cmake").args(["--build", "build"])).succeeds();
    assert_eq!(nest(&profile(&folder, "build/sample"), "product")["line"], 2);
}

#[test]
fn nothing_of_it_is_in_an_ordinary_build() {
    let folder = Folder::with(&[("product.c", PRODUCT)]);
    let has_probes =
        |flags| folder.kiln(&format!("cc -O2 -S -o - product.c {flags}")).quietly().contains("kiln_profile");
    assert_eq!(["", "--instrument"].map(has_probes), [false, true]);
}
