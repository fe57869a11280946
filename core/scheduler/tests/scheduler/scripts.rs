//! The scripts for the loop nests in `nests/`.

use kiln_clay::Script;
use kiln_scheduler::{Decision, Options};
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Piece};
use kiln_target::Machine;

use crate::{AVX512, decide, replay, script};

const GEMM: &str = include_str!("nests/gemm.nest");

#[test]
fn scripts_are_legal_and_pinned() {
    insta::glob!("nests/*.nest", |path| {
        let scop = sketch(&std::fs::read_to_string(path).unwrap());
        let text = match decide(&scop, AVX512) {
            Decision::Script(script) => {
                replay(&scop, &script);
                Script { fingerprint: None, ..script }.to_string()
            }
            Decision::LeaveAlone(reason) => reason,
        };
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!("script", text);
        });
    });
}

#[test]
fn gemm_is_short_and_its_accumulators_fit_the_registers() {
    let scop = sketch(GEMM);
    for (vector_bytes, registers) in [(16, 16), (32, 16), (64, 32)] {
        let script = script(&scop, Options { machine: Machine::new(vector_bytes), ..AVX512 });
        assert!(script.directives.len() <= 10, "{script}");
        let product = replay(&scop, &script).pieces.pop().unwrap();
        let cells: i64 = product.dimensions.iter().filter_map(|it| it.mark.copies()).product();
        assert!((8..registers - 2).contains(&(8 * cells / vector_bytes as i64)), "{script}");
    }
}

#[test]
fn names_play_no_part() {
    let dimensions = |text: &str| {
        let scop = sketch(text);
        let pieces = replay(&scop, &script(&scop, AVX512)).pieces.into_iter();
        pieces.flat_map(|piece| piece.dimensions).map(|it| (it.expr, it.mark, it.packed)).collect::<Vec<_>>()
    };
    assert_eq!(dimensions(&GEMM.replace('k', "a").replace('C', "Out").replace("NI", "Z")), dimensions(GEMM));
}

#[test]
fn a_small_nest_gets_no_threads() {
    let scop = sketch(&GEMM.replace("NI", "16").replace("NJ", "16").replace("NK", "16"));
    let is_threaded = |piece: &Piece| piece.dimensions.iter().any(|it| it.mark == Mark::Parallel);
    assert!(!replay(&scop, &script(&scop, AVX512)).pieces.iter().any(is_threaded));
}

#[test]
fn a_single_chain_is_left_alone() {
    let scop = sketch("for i in 1..N { x[i] = 2 * x[i - 1] + y[i]; }");
    assert!(matches!(decide(&scop, AVX512), Decision::LeaveAlone(_)));
}
