//! Planned programs leave the same values as the source, and touch nothing else.

mod interpreter;

use kiln_clay::Step;
use kiln_loops::{Options, Program, plan};
use kiln_model::sketch::sketch;
use kiln_model::{Dependences, Scop, legality};
use kiln_testing::{Kinds, Random, for_each_seed, nest_text, step};

fn check(scop: &Scop, program: &Program, sizes: &[i64]) {
    let sizes = &sizes[..scop.parameters.len()];
    let (mut expected, mut actual) = (interpreter::source(scop, sizes), interpreter::planned(program, sizes));
    for address in actual.keys() {
        assert!(expected.contains_key(address), "at sizes {sizes:?}, the source never touches {address:?}");
    }
    [&mut expected, &mut actual].into_iter().for_each(|trace| trace.retain(|_, written| written.is_some()));
    assert_eq!(actual, expected, "at sizes {sizes:?}");
}

/// Takes up to `most` legal steps of those that `is_wanted` accepts, plans the result and runs it.
fn try_steps(random: &mut Random, text: &str, most: usize, is_wanted: impl Fn(&Step) -> bool) {
    let scop = sketch(text);
    let dependences = Dependences::of(&scop).unwrap();
    let mut schedule = scop.original.clone();
    println!("{text}");
    for _ in 0..random.usize(..=most) {
        let mut after = schedule.clone();
        let step = step(random, &scop, &mut after, Kinds::Marks).filter(&is_wanted);
        if step.is_some() && legality::check(&scop, &dependences, &after).unwrap().is_none() {
            println!("  {step:?}");
            schedule = after;
        }
    }
    let options = Options {
        vector_bytes: [16, 32][random.usize(..2)],
        thresholds: random.bool(),
        speculable: scop.statements.iter().map(|_| random.u8(..8) > 0).collect(),
    };
    let program = plan(&scop, &schedule, &dependences, &options).unwrap();
    for sizes in [[0, 2], [1, 1], [4, 3], [9, 7]] {
        check(&scop, &program, &sizes);
    }
}

#[test]
fn any_steps_on_random_nests() {
    for_each_seed(100, |random| {
        let text = nest_text(random);
        try_steps(random, &text, 8, |_| true);
    });
}

const NESTS_WITH_REUSE: [&str; 10] = [
    "for i in 0..N { for j in 0..M { for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }",
    "for i in 0..N { for j in 0..i + 1 { C[i][j] = C[i][j]; for k in 0..M { C[i][j] += A[i][k] * A[j][k]; } } }",
    "for i in 0..M { for j in 0..N { for k in i + 1..M { B[i][j] += A[k][i] * B[k][j]; } B[i][j] = B[i][j]; } }",
    "for k in 0..N { for i in k + 1..N { A[i][k] += A[k][k]; for j in k + 1..N { A[i][j] += A[i][k] * A[k][j]; } } }",
    "for i in 0..N { for j in 0..M { local s; s = 0; for k in 0..N { s += A[i][k] * B[k][j]; } C[i][j] = s; } }",
    "for i in 0..N { for j in 0..M { s = A[i][j]; for k in 0..j { s += B[k][j]; } C[i][j] = s; } }",
    "for i in 0..N { for j in 0..M { t[j] = A[i][j]; } for j in 0..M { for k in 0..M { A[i][j] += t[k]; } } }",
    "scratch T; for i in 0..N { for j in 0..M { T[j] = A[i][j]; } for j in 1..M { B[i][j] = T[j] + T[j - 1]; } }",
    "for t in 0..M { for i in 1..N { for j in 1..N { A[i][j] += A[i - 1][j] + A[i][j + 1] + A[i + 1][j]; } } }",
    "for i in 0..N { for p in 0..3 { for q in 0..M { for j in 0..N { O[i][j] += I[i + p][j + q] * W[p][q]; } } } }",
];

#[test]
fn register_tiles() {
    for_each_seed(60, |random| {
        let text = NESTS_WITH_REUSE[random.usize(..NESTS_WITH_REUSE.len())];
        try_steps(random, text, 24, |step| {
            use Step::*;
            let reorders = matches!(step, Interchange { .. } | Split { .. } | Fuse { .. } | Tile { .. });
            reorders || matches!(step, UnrollJam { .. } | Vectorize { .. } | Parallelize { .. })
        });
    });
}
