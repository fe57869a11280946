//! The seven primitive affine transformations each fall out of space partitioning.

use kiln_scheduler::{Decision, Options, Strategy};
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Piece};

use crate::{AVX512, decide, replay, script};

const SYNC_FREE: Options = Options { strategy: Strategy::SyncFree, ..AVX512 };

/// `expected` has, for each statement, the dimensions of its outermost loops as far as they are parallel.
#[track_caller]
fn check(nest: &str, transformation: &str, expected: &[&str]) {
    let scop = sketch(nest);
    let script = script(&scop, SYNC_FREE);
    let mut reasons = script.directives.iter().filter_map(|directive| directive.reason.as_deref());
    assert!(reasons.any(|reason| reason.starts_with(transformation)), "{script}");
    let partition = |piece: &Piece| {
        let parallel = piece.dimensions.iter().take_while(|dimension| dimension.mark == Mark::Parallel);
        parallel
            .map(|it| it.expr.show(scop.names(piece.statement)).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(replay(&scop, &script).pieces.iter().map(partition).collect::<Vec<_>>(), expected, "{script}");
}

#[test]
fn fusion() {
    check("for i in 0..N + 1 { Y[i] = Z[i]; } for j in 0..N + 1 { X[j] = Y[j]; }", "fusion", &["i", "j"]);
}

#[test]
fn fission() {
    check("for i in 1..N { Y[i] = Z[i]; X[i] = X[i - 1] + Y[i]; }", "fission", &["i", ""]);
}

#[test]
fn reindexing() {
    check("for i in 0..N + 1 { Y[i] = Z[i]; X[i] = Y[i - 1]; }", "reindexing", &["i", "i - 1"]);
}

#[test]
fn scaling() {
    let nest = "for i in 0..N + 1 { Y[2 * i] = Z[2 * i]; } for j in 0..2 * N + 1 { X[j] = Y[j]; }";
    check(nest, "scaling", &["2*i", "j"]);
}

#[test]
fn reversal() {
    let nest = "for i in 0..N + 1 { Y[N - i] = Z[i]; } for j in 0..N + 1 { X[j] = Y[j]; }";
    check(nest, "reversal", &["i", "N - j"]);
}

#[test]
fn permutation() {
    check("for i in 0..N + 1 { for j in 0..M + 1 { Z[i][j] = Z[i - 1][j]; } }", "permutation", &["j"]);
}

#[test]
fn skewing() {
    check("for i in 0..N + 1 { for j in 0..M + 1 { Z[i][j] = Z[i - 1][j - 1]; } }", "skewing", &["i - j"]);
}

#[test]
fn a_wavefront_is_not_free_of_synchronization() {
    let scop = sketch("for i in 1..N { for j in 1..M { Z[i][j] = Z[i - 1][j] + Z[i][j - 1]; } }");
    assert!(matches!(decide(&scop, SYNC_FREE), Decision::LeaveAlone(_)));
}
