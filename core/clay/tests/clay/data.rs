//! Data layout, `block` and `context`.

use itertools::Itertools;
use kiln_clay::Outcome;
use kiln_scop::sketch::sketch;
use kiln_scop::{Lifetime, Origin};

use crate::{GEMM, assert_refused, assert_same_results, declared, managed};

const PIPELINE: &str = "for i in 0..N { T[i] = x[i]; } for i in 0..N { y[i] = T[i]; }";

#[track_caller]
fn checked(nest: &str, script: &str) -> Outcome {
    let outcome = managed(nest, script).unwrap_or_else(|error| panic!("{error}"));
    assert_same_results(&sketch(nest), &outcome);
    outcome
}

fn texts(outcome: &Outcome) -> Vec<&str> {
    outcome.schedule.pieces.iter().map(|piece| outcome.scop[piece.statement].text.as_str()).collect()
}

#[test]
fn an_array_that_is_only_read_is_only_copied_in_and_no_position_moves() {
    let outcome = checked(GEMM, "dimreorder([], B, [1, 0]); interchange([0, 1, 0], 2, 3);");
    assert_eq!(
        texts(&outcome),
        ["B_copy[c1][c2] = B[c2][c1]", "C[i][j] *= beta", "C[i][j] += A[i][k] * B_copy[j][k]"]
    );
    assert_eq!(outcome.scop.arrays.last().unwrap().lifetime, Lifetime::Local { depth: 0 });
}

#[test]
fn two_reorderings_compose_and_only_written_cells_go_back() {
    let nest = "for i in 0..N { for j in 0..i { T[i][2 * j][1] += T[j][i][0]; } }";
    let outcome = checked(nest, "dimreorder([], T, [1, 2, 0]); dimreorder([0], T, [1, 0, 2]);");
    assert_eq!(texts(&outcome)[1], "T_copy[1][2 * j][i] += T_copy[0][i][j]");
    assert_eq!(texts(&outcome)[2], "T[c3][c2][c1] = T_copy[c1][c2][c3]");
}

#[test]
fn a_local_array_changes_its_shape_without_copies() {
    let nest = "for i in 0..N { local T; for j in 0..M { T[j][0] = A[i][j]; B[i][j] = T[j][0]; } }";
    assert_eq!(
        texts(&checked(nest, "dimreorder([], T, [1, 0]);")),
        ["T[0][j] = A[i][j]", "B[i][j] = T[0][j]"]
    );
}

#[test]
fn the_script_may_place_the_copies_and_kiln_adds_only_those_left_out() {
    let copies = |script: &str| {
        let outcome = checked(GEMM, &format!("c = add_array(\"P\"); replace_array(C, c); {script}"));
        let statements = outcome.scop.statements.into_iter().filter(|it| it.origin == Origin::Copy);
        statements.map(|it| it.text).collect_vec()
    };
    let inward = "datacopy(c, C, S0, true, S1); fuse([0]);";
    assert_eq!(copies(inward), ["P[i][j] = C[i][j]", "P[c1][c2] = C[c1][c2]", "C[c1][c2] = P[c1][c2]"]);
    let both = "datacopy(c, C, S0, true, S0); datacopy(C, c, S0, false, S0); fuse([0]); fuse([0]);";
    assert_eq!(copies(both), ["P[i][j] = C[i][j]", "C[i][j] = P[i][j]"]);
}

#[test]
fn what_could_change_a_result_is_refused_with_the_reason() {
    let buffer = "c = add_array(\"P\"); replace_array(T, c);";
    for (nest, script, cause) in [
        (GEMM, "dimreorder(S1, C, [1, 0]);", "C[i][j] in S0 lies outside the target"),
        (GEMM, "dimreorder([], C, [1, 1]);", "must list each of them once"),
        (GEMM, "dimreorder([], c, [1, 0]);", "there is no array `c`"),
        (GEMM, "dimreorder([], 40, [1, 0]);", "there is no array number 40"),
        (GEMM, "replace_array(A, B);", "`B` is in use"),
        (GEMM, "datacopy(A, B, [0], true, S1);", "could change the results"),
        (GEMM, "dimprivatize(S1, C, k);", "`C` cannot be private to loop k"),
        (GEMM, "dimprivatize(S1, C, j);", "already use the iterator j"),
        (GEMM, "add_array(\"N\");", "already uses the name `N`"),
        (GEMM, "add_array(\"a; b\");", "letters, digits"),
        (
            "for i in 0..N { x[i] = A[i][?]; }",
            "dimreorder([], A, [1, 0]);",
            "which cells are touched by A[i][?]",
        ),
        (PIPELINE, "fuse([0]); dimcontract([], T, 1);", "outside the region"),
        (
            PIPELINE,
            &format!("{buffer} datacopy(c, T, S0, false, S1); datacopy(T, c, S0, true, S1);"),
            "S1 does not write `P`",
        ),
        (PIPELINE, &format!("{buffer} datacopy(T, c, S0, true, S0);"), "illegal script"),
        (PIPELINE, &format!("{buffer} datacopy(c, T, S0, false, S1);"), "illegal script"),
        (
            PIPELINE,
            &format!("{buffer} d = add_array(\"Q\"); replace_array(c, d);"),
            "already lives in a buffer",
        ),
    ] {
        assert_refused(managed(nest, script), cause);
    }
}

#[test]
fn a_scratch_array_is_contracted_only_where_the_final_order_allows() {
    let nest = format!("scratch T; {PIPELINE}");
    for script in ["fuse([0]); dimcontract([], T, 1);", "dimcontract([], T, 1); fuse([0]);"] {
        let arrays = checked(&nest, script).scop.arrays;
        assert_eq!(arrays.iter().find(|it| it.name == "T").unwrap().lifetime, Lifetime::Local { depth: 0 });
    }
    assert_refused(managed(&nest, "dimcontract([], T, 1);"), "at the same time");
    assert_refused(managed(&nest, "fuse([0]); dimcontract([], T, 1); shift(S1, 1, -1);"), "at the same time");
    assert_refused(managed(&nest, "dimcontract([], T, 1); dimcontract([], T, 1);"), "has no subscripts");
    let nest = nest.replace("T[i] = x", "T[i] += x");
    assert_refused(managed(&nest, "fuse([0]); dimcontract([], T, 1);"), "what it held before the region");
}

#[test]
fn privatizing_frees_a_loop_in_either_order() {
    let nest = "for i in 0..N { t = x[i]; y[i] = t; }";
    assert_refused(declared(nest, "split(S0, 1);"), "illegal script");
    for script in ["dimprivatize([], t, i); split(S0, 1);", "split(S0, 1); dimprivatize([], t, i);"] {
        assert_eq!(texts(&declared(nest, script).unwrap()), ["t[i] = x[i]", "y[i] = t[i]"]);
        checked(nest, script);
    }
}

#[test]
fn a_declared_array_is_contracted_in_the_present_order() {
    let script = "fuse([0]); dimcontract([], T, 1);";
    assert_eq!(texts(&declared(PIPELINE, script).unwrap()), ["T = x[i]", "y[i] = T"]);
    let error = declared(PIPELINE, &format!("{script} split(S0, 1);")).unwrap_err();
    assert_eq!(error.directive, Some(2));
    assert_eq!(declared(PIPELINE, "dimcontract(S0, y, 1);").unwrap().warnings.len(), 1);
}

#[test]
fn a_block_moves_as_one_and_is_still_checked() {
    let nest = "for i in 0..N { x[i] = 1; } s = 0; for j in 0..N { y[j] = x[j]; }";
    let script = "block([0, 0], [2, 0]); reorder([], [1, 0]); vectorize([1], 4);";
    assert_eq!(texts(&declared(nest, script).unwrap()), ["s = 0", "{x[i] = 1y[i] = x[i]}"]);
    assert_eq!(texts(&checked(nest, script)), ["s = 0", "x[i] = 1", "y[j] = x[j]"]);
    for run in [managed, declared] {
        assert_refused(run(nest, "block(S2, S0);"), "from `block(S2, S0)` on");
        assert_refused(run(nest, "block(S0, S1);"), "same depth and domain");
        assert_refused(run(nest, "block(S0, S0);"), "with itself");
        assert_refused(run(nest, "block([0], S2);"), "takes a statement");
        assert_refused(run(nest, "block(S0, S2); reverse(S2.j);"), "no statement or variable `S2`");
    }
}

#[test]
fn a_context_can_make_a_script_legal() {
    let nest = "for i in 0..N { x[i + M] = x[i]; }";
    assert_refused(managed(nest, "parallelize([0]);"), "illegal script");
    let outcome = managed(nest, "parallelize([0]); context([1, -1, 1, 0]);").unwrap();
    assert_eq!([[4, 4], [4, 3]].map(|sizes| outcome.scop.context.holds(&[], &sizes)), [true, false]);
    assert_refused(managed(nest, "context([1, 0]);"), "4 entries, not 2");
    assert_refused(managed(nest, "context([2, 0, 0, 0]);"), "the first entry");
    assert_refused(managed(nest, "context([0, 1, 0, -5]); context([1, 1, 0, -6]);"), "no values");
}
