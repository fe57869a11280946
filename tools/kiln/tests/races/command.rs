//! What the command prints, and how it ends.

use serde_json::json;

use crate::{constructs, program, races};

const SHIFT: &str = "\
void shift(int n, int m, double a[n][m], const double *b) {
#pragma omp parallel for
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i][j] = a[i - STEP][j] + b[j];
}
";

fn outcome(name: &str, contents: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let ran = races(name, contents, arguments);
    (ran.status.code(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

#[test]
fn a_race_comes_with_its_smallest_witness() {
    let text = "\
shift.c:2:1: race: omp parallel for in shift
  on a[1][0], with m = 1, n = 3
  shift.c:5:7: write of `a[i][j]` at i = 1, j = 0
  shift.c:5:17: read of `a[i - 1][j]` at i = 2, j = 0
1 with a race, 0 unknown, 0 race-free
";
    assert_eq!(outcome("shift.c", SHIFT, &["--", "-DSTEP=1"]), (Some(3), text.to_owned()));
}

#[test]
fn freedom_from_races_names_its_assumptions() {
    let text = "\
shift.c:2:1: race-free: omp parallel for in shift
  if `a` and `b` do not overlap
0 with a race, 0 unknown, 1 race-free
";
    assert_eq!(outcome("shift.c", SHIFT, &["--", "-DSTEP=0"]), (Some(0), text.to_owned()));
    let restricted = SHIFT.replace("*b", "*restrict b").replace("STEP", "0");
    assert_eq!(constructs("shift.c", &restricted)[0]["assumptions"], json!([]));
    let strided = "void f(int n, int lda, float *a) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i * lda] = 0; }";
    assert_eq!(constructs("f.c", strided)[0]["assumptions"], json!(["`lda` keeps the rows of `a` apart"]));
}

#[test]
fn an_unknown_names_its_cause() {
    let (status, text) = outcome("shift.c", SHIFT, &["--", "-DSTEP=(int)b[0]"]);
    assert_eq!(status, Some(4));
    assert!(text.contains("race depends on the value of `b[0]` at shift.c:5:23"), "{text}");
}

#[test]
fn json_has_the_documented_fields() {
    let at = |line, column| json!({"file": "in.mlir", "line": line, "column": column});
    let instance = |j| json!([{"name": "i", "value": 0}, {"name": "j", "value": j}]);
    let expected = json!({
        "construct": "affine.parallel", "function": "neighbours", "position": at(5, 5), "is_loop": true,
        "verdict": "race", "cell": "A[0][1]", "parameters": {"n": 3},
        "accesses": [
            {"writes": true, "text": "A", "position": at(7, 7), "instance": instance(1)},
            {"writes": false, "text": "A", "position": at(6, 12), "instance": instance(2)},
        ],
    });
    assert_eq!(constructs("in.mlir", &program("parallel.mlir"))[1], expected);
}

#[test]
fn a_program_with_main_is_followed_from_there() {
    let main = |call| format!("#define STEP 1\n{SHIFT}double a[9][9], b[9];\nint main(void) {{ {call}; }}");
    let single_row = &constructs("main.c", &main("shift(2, 9, a, b)"))[0];
    assert_eq!(single_row["assumptions"], json!(["`shift` is called from this file only"]));
    assert_eq!(constructs("main.c", &main("shift(3, 9, a, b)"))[0]["verdict"], "race");
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for name in ["regions.c", "parallel.mlir"] {
        let clean = program(name);
        let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n").replace("  ", "\t\t"));
        assert_eq!(constructs(name, &saved), constructs(name, &clean));
    }
}

#[test]
fn bad_input_is_an_error_with_its_line() {
    for (name, place) in [("bad.c", "bad.c:2:"), ("bad.mlir", "bad.mlir:2:")] {
        let (status, text) = outcome(name, "\n} nonsense", &[]);
        assert!(status == Some(1) && text.contains(place), "{text}");
    }
    assert_eq!(outcome("empty.c", "", &[]), (Some(0), "no parallel loops\n".to_owned()));
}

#[test]
fn code_that_is_nested_too_deeply_is_unknown() {
    let sum = vec!["a[i]"; 1200].join(" + ");
    let text = format!("void f(int *a) {{\n#pragma omp simd\nfor (int i = 0; i < 9; i++) a[i] = {sum}; }}");
    assert!(constructs("f.c", &text)[0]["reason"].as_str().unwrap().contains("nested beyond the limit"));
}

#[test]
fn a_file_whose_constructs_are_not_checked_is_unknown() {
    let task = "int x;\nint main(void) {\n#pragma omp task\nx++;\nreturn x; }";
    let text = "\
f.c:3:1: unknown: omp task in main
  it may run outside the parallel loops and regions that Kiln checks
0 with a race, 1 unknown, 0 race-free
";
    assert_eq!(outcome("f.c", task, &[]), (Some(4), text.to_owned()));
    assert_eq!(outcome("f.c", &task.replace("task", "target"), &[]).0, Some(4));

    let library =
        "# 1 \"library.h\" 3\nint x;\nstatic void f(void) {\n#pragma omp parallel\nx++;\n}\n# 9 \"f.c\"\n";
    assert_eq!(outcome("f.c", library, &[]).0, Some(0));
    assert_eq!(outcome("f.c", &format!("{library}void g(void) {{ f(); }}"), &[]).0, Some(4));

    for (name, construct) in [
        ("omp.parallel", "omp.parallel { STORE omp.terminator }"),
        ("scf.forall", "scf.forall (%i) in (9) { STORE }"),
    ] {
        let body = construct.replace("STORE", "memref.store %x, %a[] : memref<f32>\n");
        let module = format!("func.func @f(%a: memref<f32>, %x: f32) {{ {body}\nreturn }}");
        let (status, text) = outcome("f.mlir", &module, &[]);
        assert!(status == Some(4) && text.contains(&format!("`{name}` is not modelled")), "{text}");
    }
}

#[test]
fn a_builds_flags_do_not_hide_the_pragmas() {
    for flag in ["-fno-openmp", "-fopenmp=libgomp", "-fopenmp-simd"] {
        assert_eq!(outcome("shift.c", SHIFT, &["--", "-DSTEP=1", flag]).0, Some(3), "{flag}");
    }
}
