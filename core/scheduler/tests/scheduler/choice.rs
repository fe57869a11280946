//! Which proposals are taken, and at which sizes.

use kiln_scheduler::{Decision, FallbackLevel, Outlook, choose};
use kiln_scop::Dependences;
use kiln_scop::sketch::sketch;

use crate::AVX512;

const PRODUCT: &str = "for i in 0..N { for j in 0..M { for k in 0..K { C[i][j] += A[i][k] * B[k][j]; } } }";
const SUM: &str = "for i in 0..N { for j in 0..M { C[i][j] = A[i][j] + B[i][j]; } }";

/// The names of the directives that run.
fn chosen(nest: &str, sizes: &[i64], threads: usize) -> Vec<String> {
    let (scop, outlook) = (sketch(nest), Outlook { has_threads: threads > 1, sizes: None });
    let decision = choose(&scop, &Dependences::of(&scop).unwrap(), &AVX512, FallbackLevel::Full, &outlook);
    let Decision::Script(script) = decision.unwrap() else { return Vec::new() };
    let outcome = kiln_clay::run(&scop, &script, Default::default()).unwrap();
    let number = outcome.version_at(&scop, sizes, threads).unwrap().unwrap_or(usize::MAX);
    script.alone(number).directives.into_iter().map(|it| it.name).collect()
}

#[test]
fn a_product_gets_its_microkernel_unless_it_is_tiny() {
    assert!(chosen(PRODUCT, &[300, 300, 300], 1).contains(&"unroll_jam".to_owned()));
    assert!(chosen(PRODUCT, &[3, 3, 3], 4).is_empty());
}

#[test]
fn what_llvm_vectorizes_well_gets_threads_alone() {
    assert!(chosen(SUM, &[500, 500], 1).is_empty());
    assert_eq!(chosen(SUM, &[500, 500], 4), ["parallelize"]);
    assert!(chosen(SUM, &[20, 20], 4).is_empty());
}

#[test]
fn a_nest_keeps_its_tiles_beside_others() {
    let nest = format!("for i in 0..N {{ for k in 0..K {{ A[i][k] -= x[k]; }} }} {PRODUCT} {SUM}");
    assert!(chosen(&nest, &[1000, 1000, 1000], 4).contains(&"pack".to_owned()));
}
