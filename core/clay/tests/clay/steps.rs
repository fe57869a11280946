//! Other spellings of a step, and the corners where the original Clay goes wrong.

use kiln_scop::sketch::sketch;

use crate::{GEMM, assert_refused, assert_same_results, managed};

const PAIR: &str = "for i in 1..N { for j in 0..M { x[i] += A[i][j]; x[i] += B[i][j]; } }";

#[test]
fn spellings_agree() {
    for (nest, one, other) in [
        (PAIR, "interchange(S0.i, j);", "interchange([0, 0], 1, 2, 1);"),
        (GEMM, "interchange(S1.k, j);", "interchange([0, 1, 0], 2);"),
        (PAIR, "skew([0, 0], 1, -1)", "skew([0, 0], 2, 1, -1);"),
        (PAIR, "tile([0, 0], 2, 1, 8, 0);", "stripmine([0, 0], 2, 8, 1); interchange([0, 0], 1, 2);"),
        (PAIR, "iss([0], {1|||-3});", "iss([0], {1||-3});"),
        (GEMM, "spelling(\"thesis\"); distribute([0], 1);", "fission([0, 0], 1);"),
        (GEMM, "distribute([0], 1) fuse_next([0])", ""),
        (GEMM, "distribute([0, 0], 1); merge([0]);", ""),
        (GEMM, "parallelize([0, 1, 0, 0], 1);", "outer = S0.i; parallelize(outer);"),
        (
            GEMM,
            "stripmine(S0.i, 4); k = get_beta_loop_by_name(\"k\"); shift(k, 1);",
            "stripmine(S0.i, 4); shift(S1.k, 1);",
        ),
        (PAIR, "c = {1|||-3}; iss([0], c); collapse([0]); iss([0], c);", "iss([0], {1|||-3});"),
    ] {
        assert_eq!(managed(nest, one).unwrap().schedule, managed(nest, other).unwrap().schedule, "{one}");
    }
}

#[test]
fn these_keep_the_order_of_every_instance() {
    for script in [
        "unroll(S0.j, 3);",
        "unroll(S0.i, 2); unroll(S0.j, 3);",
        "peel([0, 0], {-3}); fuse([0, 0]);",
        "embed(S0); densify(S0.once);",
        "grain(S0.j, 6); iss(S0.j, {0,1|||-12}); grain(S0:0, 2, 1); densify([0, 0]);",
        "stripmine(S0.i, 2); iss([0, 0], {1|||-1}); linearize([0]);",
    ] {
        assert_same_results(&sketch(PAIR), &managed(PAIR, script).unwrap_or_else(|error| panic!("{error}")));
    }
}

#[test]
fn a_read_that_repeats_another_is_checked_when_it_is_packed() {
    let nest = "for i in 0..N { for j in 1..N { x[j] = x[j - 1] * x[j - 1]; } }";
    assert_refused(managed(nest, "pack(S0.i, x, 2);"), "the copy packed earlier");
}

#[test]
fn a_read_of_an_unknown_cell_follows_every_write_that_it_may_see() {
    let nest = "for i in 1..N { for j in 1..M { C[i][j] = C[i - 1][?]; } }";
    assert_refused(managed(nest, "tile(S0, [i, j], [2, 3]); reverse(S0.j_tile);"), "illegal script");
}

#[test]
fn these_are_refused() {
    for (script, cause) in [
        ("reorder([0, 0], [0, 0]);", "cannot both move"),
        ("reorder([0, 0], [-1, 0]);", "negative"),
        ("stripmine([0], 1, -4);", "at least 1"),
        ("stripmine([0], 5, 4);", "no depth 5"),
        ("densify([0], 0);", "count from 1"),
        ("skew([0], 0, 1, 1);", "count from 1"),
        ("reverse([0, 0, 0, 7], 1);", "no loop or statement sits at [0,0,0,7]"),
        ("interchange([0], 1, 2);", "no depth 2"),
        ("stripmine(S0.j, 4); pack(S0.j_tile, A); linearize(S0.j_tile);", "packs an array"),
        ("iss([0], {1|||-3}); pack(S0:0.j, A); collapse([0]);", "other timestamps or marks"),
        ("pack(S0.i, x);", "the copy packed earlier"),
    ] {
        assert_refused(managed(PAIR, script), cause);
    }
}
