//! A classical transformation comes back under its classical name, aimed at a loop.

use kiln_chlore::{reason, recover};
use kiln_clay::Step::{self, *};
use kiln_scop::sketch::sketch;

const PAIR: &str = "for i in 0..N { for j in 0..N { A[i][j] = 1; B[i][j] = 2; } }";
const TWO_NESTS: &str = "for i in 0..N { A[i] = 1; } for i in 0..N { B[i] = A[i + 1]; }";
const GEMM: &str =
    "for i in 0..N { for j in 0..N { C[i][j] = 0; for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }";

/// What is recovered from the outcome of `script`, with the reasons.
fn recovered(source: &str, script: &[Step]) -> (Vec<Step>, Vec<String>) {
    let scop = sketch(source);
    let (goal, mut schedule) = (kiln_testing::applied(&scop, &scop.original, script), scop.original.clone());
    let steps = recover(&scop, &scop.original, &goal).unwrap();
    let explain = |step: &Step| {
        let reason = reason(&scop, &schedule, step);
        step.apply(&scop, &mut schedule).unwrap();
        reason
    };
    let reasons = steps.iter().map(explain).collect();
    (steps, reasons)
}

#[track_caller]
fn comes_back(source: &str, script: &[Step]) {
    assert_eq!(recovered(source, script).0, script);
}

fn shift(at: &[usize], depth: usize, constant: i64) -> Step {
    Shift { at: at.to_vec(), depth, parameters: Vec::new(), constant }
}

fn skew(at: &[usize], depth: usize, by_depth: usize, factor: i64) -> Step {
    Skew { at: at.to_vec(), depth, by_depth, factor }
}

fn interchange(at: &[usize], depth: usize, other_depth: usize) -> Step {
    Interchange { at: at.to_vec(), depth, other_depth }
}

#[test]
fn one_step_comes_back_as_itself_with_a_reason() {
    for (source, step, reason) in [
        (PAIR, skew(&[0, 0], 2, 1, -2), "skewing: j now runs over 2*i + j"),
        (PAIR, interchange(&[0, 0], 1, 2), "permutation: j goes outside i"),
        (PAIR, Reverse { at: vec![0], depth: 1 }, "reversal: i now runs over -i"),
        (PAIR, Grain { at: vec![0], depth: 1, factor: 3 }, "scaling: i now runs over 3*i"),
        (PAIR, shift(&[0, 0, 1], 2, -1), "reindexing: j now runs over j + 1"),
        (PAIR, Split { at: vec![0, 0, 0], depth: 1 }, "fission: a separate i loop for S1"),
        (PAIR, Reorder { at: vec![0, 0], order: vec![1, 0] }, "the order is now S1, S0"),
        (TWO_NESTS, Fuse { at: vec![0] }, "fusion: one i loop for S0, S1"),
    ] {
        assert_eq!(recovered(source, std::slice::from_ref(&step)), (vec![step], vec![reason.to_owned()]));
    }
}

#[test]
fn a_shift_comes_before_the_fusion_that_needs_it() {
    comes_back(TWO_NESTS, &[shift(&[1], 1, -1), Fuse { at: vec![0] }]);
}

#[test]
fn a_split_comes_before_the_interchange_that_needs_it() {
    comes_back(GEMM, &[Split { at: vec![0, 0, 0], depth: 1 }, interchange(&[1, 0, 0], 2, 3)]);
}

#[test]
fn steps_cancel_and_merge() {
    let swap = interchange(&[0, 0], 1, 2);
    let script = [shift(&[0, 0, 0], 1, 2), swap.clone(), swap, shift(&[0], 1, 1), shift(&[0, 0, 1], 1, 2)];
    assert_eq!(recovered(PAIR, &script).0, [shift(&[0], 1, 3)]);
}
