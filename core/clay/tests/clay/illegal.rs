//! What an illegal script is told.

use crate::managed;

const WAVE: &str = "for i in 1..N { for j in 0..N { A[i][j] = A[i - 1][j + 1]; } }";
const JACOBI: &str = "for t in 0..T {
    for i in 1..N { B[i] = A[i - 1] + A[i] + A[i + 1]; }
    for i in 1..N { A[i] = B[i - 1] + B[i] + B[i + 1]; } }";

#[track_caller]
fn advice(nest: &str, script: &str) -> String {
    let error = managed(nest, script).unwrap_err();
    let help = error.notes.iter().find_map(|note| note.strip_prefix("help: the script is legal with "));
    help.unwrap_or_default().to_owned()
}

#[test]
fn the_error_gives_the_directive_the_dependence_two_instances_and_the_cell() {
    assert_eq!(
        managed(WAVE, "interchange(S0.j, i);").unwrap_err().to_string(),
        "illegal script: from `interchange(S0.j, i)` on, it breaks the flow dependence of S0 on S0 through A\n  \
         S0[i=1, j=1] writes A[1][1] before S0[i=2, j=0] reads it; now it would run after (with N=3)\n  \
         help: the script is legal with `skew(S0.j, i, -1);` before `interchange(S0.j, i)`"
    );
}

#[test]
fn a_mended_step_is_not_blamed() {
    let script = "reverse(S0.i);\nreverse(S0.i);\nshift(S0.j, 1);\nparallelize(S0.i);\nshift(S0.i, 1);";
    let error = managed(WAVE, script).unwrap_err();
    assert_eq!((error.directive, error.span.line), (Some(3), 4));
    assert!(error.notes[0].contains("race in the parallel loop i"), "{error}");
}

#[test]
fn a_fusion_is_mended_by_a_shift_of_the_right_size() {
    let nest = "for i in 0..N { x[i] = 1; } for i in 0..N { y[i] = x[i + 7]; }";
    assert_eq!(advice(nest, "fuse(S0.i);"), "`shift(S1.i, -7);` before `fuse(S0.i)`");
    assert_eq!(advice(JACOBI, "fuse(S0.i);"), "`shift(S1.i, -1);` before `fuse(S0.i)`");
}

#[test]
fn tiling_a_stencil_may_take_several_skews() {
    let nest = "for t in 0..T { for i in 1..N { for j in 1..N { A[i][j] = A[i + 1][j] + A[i][j + 1]; } } }";
    assert_eq!(
        advice(nest, "tile(S0, [t, i, j], [8, 8, 8]);"),
        "`skew(S0.i, t, -1); skew(S0.j, t, -1);` before `tile(S0, [t, i, j], [8, 8, 8])`"
    );
}

#[test]
fn a_split_is_mended_by_a_reordering() {
    let nest = "for i in 1..N { y[i] = x[i - 1]; x[i] = z[i]; }";
    assert_eq!(advice(nest, "split(S0, i);"), "`reorder(S0.i, [S1, S0]);` before `split(S0, i)`");
}

#[test]
fn nothing_is_suggested_where_nothing_helps() {
    assert_eq!(advice("for i in 1..N { x[i] = x[i - 1]; }", "parallelize(S0.i);"), "");
    assert_eq!(advice("x = 1; y = x;", "reorder([], [1, 0]);"), "");
}
