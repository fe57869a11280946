//! The `auto` directive, after steps by hand.

use kiln_driver::Optimizer;
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Piece, Scop};

use crate::{AVX512, replay, script};

fn run(scop: &Scop, text: &str) -> kiln_clay::Outcome {
    let options = kiln_clay::Options { auto: Some(&Optimizer { options: AVX512 }), ..Default::default() };
    kiln_clay::run(scop, &kiln_clay::parse(text).unwrap()[0], options).unwrap()
}

fn is_threaded(piece: &Piece) -> bool {
    piece.dimensions.iter().any(|dimension| dimension.mark == Mark::Parallel)
}

#[test]
fn on_its_own_it_makes_the_whole_decision() {
    let scop = sketch(include_str!("nests/jacobi-2d.nest"));
    assert_eq!(run(&scop, "auto();").schedule, replay(&scop, &script(&scop, AVX512)));
}

#[test]
fn it_keeps_to_its_target() {
    let scop = sketch(include_str!("nests/mvt.nest"));
    let pieces = run(&scop, "auto(S1.i);").schedule.pieces;
    assert_eq!(pieces[0], scop.original.pieces[0]);
    assert!(is_threaded(&pieces[1]));
}

#[test]
fn it_keeps_a_fission_that_it_would_not_choose() {
    let scop = sketch("for i in 0..N { for j in 0..M { B[i][j] = A[i][j]; C[i][j] = B[i][j]; } }");
    let pieces = run(&scop, "split(S0, i); auto();").schedule.pieces;
    assert_eq!(pieces[0].shared_loops(&pieces[1]), 0);
    assert!(pieces.iter().all(is_threaded));
}

#[test]
fn it_keeps_tiles_from_the_script() {
    let scop = sketch("for i in 0..N { for j in 0..N { for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }");
    let text = "tile(S0, [i, j, k], [48, 64, 100]);";
    let (before, after) = (run(&scop, text), run(&scop, &format!("{text} auto();")));
    let tiles = |piece: &Piece| piece.dimensions[..3].iter().map(|it| it.expr.clone()).collect::<Vec<_>>();
    let piece = &after.schedule.pieces[0];
    assert_eq!(tiles(piece), tiles(&before.schedule.pieces[0]));
    assert!(is_threaded(piece) && matches!(piece.dimensions.last().unwrap().mark, Mark::Vector(_)));
}
