//! `when` and `otherwise`.

use itertools::Itertools;
use kiln_math::Formula;
use kiln_scop::sketch::sketch;

use crate::{GEMM, assert_refused, assert_same_results, declared, managed};

const TRIANGLE: &str = "for i in 0..N { for j in i..M { B[i][j] = A[j][i]; } }";

#[test]
fn each_version_starts_from_the_original_loops() {
    let script = r#"when("N >= 8"); split(S0.j, i); when("threads > 1"); otherwise(); parallelize(S0.i);"#;
    let outcome = managed(GEMM, script).unwrap();
    let versions = outcome.versions().collect_vec();
    assert_eq!(versions[0].schedule, managed(GEMM, "split(S0.j, i);").unwrap().schedule);
    assert!(versions[1].is_original());
    assert_eq!(versions[2].schedule, managed(GEMM, "parallelize(S0.i);").unwrap().schedule);
    versions.iter().for_each(|it| assert_same_results(&sketch(GEMM), it));
    assert_eq!(managed(GEMM, &outcome.script.to_string()).unwrap().script.words(), outcome.script.words());
}

#[test]
fn conditions_have_their_stated_values() {
    let holds = |condition: &str, sizes: [i64; 2], threads| {
        let when = managed(TRIANGLE, &format!("when(\"{condition}\");")).unwrap().when.unwrap();
        when.formula(&sketch(TRIANGLE), &Formula::constant(threads)).unwrap().evaluate(&sizes) != 0
    };
    for (condition, [yes, no]) in [
        ("S0.j >= 10", [[3, 10], [30, 9]]),
        ("S0.i > 4", [[5, 9], [9, 4]]),
        ("S0.i*S0.j<=12", [[3, 4], [1, 13]]),
        ("N * M < 1", [[-5, -5], [1, 1]]),
        ("N * M * M >= 68719476735", [[i64::MAX / 4, i64::MAX / 4], [1, 1 << 17]]),
        ("N < 2 or N > 5 and M > 5", [[1, 1], [6, 1]]),
    ] {
        assert!(holds(condition, yes, 1) && !holds(condition, no, 1), "{condition}");
    }
    assert!(holds("threads * N >= 6", [2, 0], 3) && !holds("threads * N >= 6", [2, 0], 2));
}

#[test]
fn an_illegal_version_is_blamed_on_its_own_directive() {
    let script = r#"when("N >= 8"); reverse(S1.k); otherwise(); parallelize(S0.i);"#;
    assert_eq!(managed(GEMM, script).err().unwrap().directive, Some(1));
    let script = r#"when("N >= 8"); parallelize(S0.i); otherwise(); reverse(S1.k);"#;
    assert_eq!(managed(GEMM, script).err().unwrap().directive, Some(3));
}

#[test]
fn mistakes_are_named() {
    let long = format!("when(\"{} >= 1\");", ["N"; 33].join(" * "));
    for (script, cause) in [
        (r#"when("");"#, "is no comparison"),
        (r#"when("N == 3");"#, "is no comparison"),
        (r#"when("N >= 3 and");"#, "is no comparison"),
        (r#"when("N >= M");"#, "`M` is not a number"),
        (r#"when("N >= -1");"#, "is not a number from 0"),
        (r#"when("S0.k >= 1");"#, "`S0.k` is no loop of the source"),
        (r#"split(S0.j, i); when("N >= 1");"#, "starts with `when`"),
        (r#"otherwise(); when("N >= 1");"#, "no version can follow"),
        (&r#"when("N >= 1");"#.repeat(9), "limit of 8 versions"),
        (&long, "limit of 32 parts"),
    ] {
        assert_refused(managed(GEMM, script), cause);
    }
    assert_refused(declared(GEMM, r#"when("N >= 1");"#), "OpenScop holds one schedule");
}
