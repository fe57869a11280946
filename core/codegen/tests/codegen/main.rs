//! Planned programs leave the same values as the source, and access nothing else.

mod interpreter;

use itertools::Itertools;
use kiln_clay::{parse, run};
use kiln_codegen::{Code, Options, Program, plan, plan_within};
use kiln_scop::sketch::sketch;
use kiln_scop::{Accumulator, Combination, Dependences, Schedule, Scop, legality};
use kiln_target::Machine;
use kiln_testing::{Kinds, applied, for_all, guesses, nest};
use proptest::collection::vec;
use proptest::prelude::*;

/// For regions of up to eight statements.
fn options() -> impl Strategy<Value = Options> {
    (0..3_u8, any::<bool>(), vec(prop::bool::weighted(0.875), 8)).prop_map(
        |(width, thresholds, speculable)| Options {
            machine: Machine::new(16 << width),
            thresholds,
            speculable,
        },
    )
}

fn check(scop: &Scop, schedule: &Schedule, options: &Options) {
    let dependences = Dependences::of(scop).unwrap();
    let tight = plan(scop, schedule, &dependences, options).unwrap();
    let loose = plan_within(0, scop, schedule, &dependences, options).unwrap();
    assert!(!tight.is_loose && (loose.is_loose || loose.code == Code::NOTHING));
    compare(scop, &tight);
    compare(scop, &loose);
}

fn compare(scop: &Scop, program: &Program) {
    for sizes in [[0, 2], [1, 1], [4, 3], [11, 7]].iter().map(|sizes| &sizes[..scop.parameters.len()]) {
        let mut contents = [interpreter::source(scop, sizes), interpreter::planned(program, sizes)];
        for address in contents[1].keys() {
            assert!(
                contents[0].contains_key(address),
                "at sizes {sizes:?}, the source never touches {address:?}"
            );
        }
        contents.iter_mut().for_each(|contents| contents.retain(|_, written| written.is_some()));
        assert_eq!(contents[0], contents[1], "at sizes {sizes:?}");
    }
}

#[test]
fn random_legal_steps_on_random_nests() {
    let read = |text: &str, has_free_sums| if has_free_sums { with_free_sums(text) } else { sketch(text) };
    let cases =
        (nest(), any::<bool>(), guesses(8, Kinds::Packs)).prop_map(|(text, has_free_sums, guesses)| {
            let scop = read(&text, has_free_sums);
            let dependences = Dependences::of(&scop).unwrap();
            let steps =
                guesses.steps(&scop, |after| legality::check(&scop, &dependences, after).unwrap().is_none());
            (text, has_free_sums, steps)
        });
    for_all(100, (cases, options()), |((text, has_free_sums, steps), options)| {
        let scop = read(&text, has_free_sums);
        check(&scop, &applied(&scop, &scop.original, &steps), &options);
    });
}

/// Each statement that reads the cell that it writes is taken for a sum of terms in any order.
fn with_free_sums(text: &str) -> Scop {
    let mut scop = sketch(text);
    for statement in &mut scop.statements {
        let cells: Option<Vec<_>> =
            statement.accesses.iter().map(|it| Some((it.array, it.exact_subscripts()?))).collect();
        let Some((written, read)) = cells.as_ref().and_then(|cells| cells.split_last()) else { continue };
        let read = read.iter().positions(|cell| cell == written).exactly_one().ok();
        statement.work.accumulator = read.map(|read| Accumulator { read, combination: Combination::Add });
    }
    scop
}

/// Nests with reuse, each with a script in which every `#` stands for a small random size.
const MICROKERNELS: [(&str, &str); 14] = [
    (
        "for i in 0..N { local s; s = 0; for k in 0..M { s += A[i][k]; } if i == N - 1 { x[0] = s; } }",
        "parallelize(S1.i);",
    ),
    (
        "for i in 0..N { for j in 0..N { for k in 0..M { t[k] = A[i][k]; } for k in 0..M { B[i][j] += t[k]; } } }",
        "parallelize(S1.i); parallelize(S1.j); vectorize(S1.j, #);",
    ),
    (
        "for i in 0..N { for j in 0..M { for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }",
        "tile(S0, [j, k, i], [#, #, #]); parallelize(S0.i_tile); unroll_jam(S0.i, #); vectorize(S0.j, #);
         pack(S0.k_tile, B); pack(S0.i_tile, A);",
    ),
    (
        "for i in 0..N { for j in 0..i + 1 { C[i][j] = C[i][j]; for k in 0..M { C[i][j] += A[i][k] * A[j][k]; } } }",
        "split(S0, 1); tile(S1, [j, k], [#, #]); parallelize(S1.j_tile); unroll_jam(S1.i, #); vectorize(S1.j, #);
         pack(S1.k_tile, A, 2);",
    ),
    (
        "for i in 0..M { for j in 0..N { for k in i + 1..M { B[i][j] += A[k][i] * B[k][j]; } } }",
        "interchange(S0, i, j); unroll_jam(S0.i, #); vectorize(S0.j, #); pack(S0.j, B, 2);",
    ),
    (
        "for k in 0..N { for i in k + 1..N { for j in k + 1..N { A[i][j] += A[i][k] * A[k][j]; } } }",
        "tile(S0, [i, j], [#, #]); unroll_jam(S0.i, #); vectorize(S0.j, #); parallelize(S0.i_tile);",
    ),
    (
        "for i in 0..N { for j in 0..N { for k in 0..j { A[i][j] += A[i][k] * B[k][j]; } } }",
        "unroll_jam(S0.i, #); unroll(S0.k, #); pack(S0.j, A, 2);",
    ),
    (
        "for i in 0..N { for j in 0..M { local s; s = 0; for k in 0..N { s += A[i][k] * B[k][j]; } C[i][j] = s; } }",
        "parallelize(S1.i); unroll_jam(S1.i, #); vectorize(S1.j, #);",
    ),
    (
        "for i in 0..N { for j in 0..M { s = A[i][j]; for k in 0..j { s += B[k][j]; } C[i][j] = s; } }",
        "parallelize(S1.i); unroll_jam(S1.i, #); vectorize(S1.j, #);",
    ),
    (
        "for i in 0..N { for j in 0..M { t[j] = A[i][j]; } for j in 0..M { for k in 0..M { A[i][j] += t[k]; } } }",
        "parallelize(S1.i); unroll_jam(S1.i, #); vectorize(S1.j, #); pack(S1.j, t);",
    ),
    (
        "for i in 0..N { for k in 0..M { for j in 0..N { x[i] += A[k][j]; if j < i { x[i] += B[k][j]; } } } }",
        "vectorize(S0.i, #);",
    ),
    (
        "for i in 0..N { for k in 0..M { x[i] += A[i][k]; if i >= 2 { x[i] += B[i][k]; } } }",
        "vectorize(S0.i, #);",
    ),
    (
        "for i in 1..N { for j in 1..N { A[i][j] += A[i - 1][j] + A[i][j - 1] + A[i - 1][j + 1] + A[i + 1][j]; } }",
        "skew(S0.j, i, -2); unroll_jam(S0.i, #);",
    ),
    (
        "for i in 0..N { for j in 0..N { for p in 0..3 { for q in 0..M { O[i][j] += I[i + p][j + q] * W[p][q]; } } } }",
        "unroll_jam(S0.i, #); vectorize(S0.j, #); pack(S0.i, I);",
    ),
];

const SUMS: [(&str, &str); 7] = [
    (
        "for i in 0..N { local s; s = 0; for j in 0..M { s += A[i][j]; s += B[i][j]; } x[i] = s; }",
        "reverse(S1.j); vectorize(S1.j, #);",
    ),
    ("for i in 0..N { for j in 0..M { s += A[i][j]; } }", "parallelize(S0.i); vectorize(S0.j, #);"),
    ("for i in 0..N { for j in 0..i { x[i] += A[i][j]; } }", "unroll_jam(S0.i, #); vectorize(S0.j, #);"),
    ("for i in 0..N { for j in 0..M { x[j] += A[i][j]; } }", "parallelize(S0.i); vectorize(S0.j, #);"),
    ("for i in 0..N { for j in 0..M { x[j / 2] += A[i][j]; } }", "vectorize(S0.j, #);"),
    ("for i in 0..N { for j in 0..i { x[i] += A[i][j] * x[j]; } }", "vectorize(S0.j, #);"),
    (
        "for t in 0..M { local s; s = 0; for i in 0..N { for j in 0..N { s += A[i][j]; } } x[t] = s; }",
        "parallelize(S1.i); parallelize(S1.j);",
    ),
];

fn check_scripts(cases: &[(&str, &str)], read: fn(&str) -> Scop) {
    let count = cases.iter().map(|(_, script)| script.matches('#').count()).sum::<usize>();
    for_all(
        8,
        (vec(prop::char::range('2', '5'), count), vec(options(), cases.len())),
        |(mut sizes, options)| {
            for ((text, script), options) in cases.iter().zip(&options) {
                let sized = |letter: char| if letter == '#' { sizes.remove(0) } else { letter };
                let script: String = script.chars().map(sized).collect();
                println!("{text}\n{script}");
                let scop = read(text);
                let outcome = run(&scop, &parse(&script).unwrap()[0], Default::default()).unwrap();
                check(&scop, &outcome.schedule, options);
            }
        },
    );
}

#[test]
fn register_tiles() {
    check_scripts(&MICROKERNELS, sketch);
}

#[test]
fn overlapping_vectors_are_shuffled_unless_they_are_written() {
    let options = Options { machine: Machine::new(64), thresholds: false, speculable: vec![true] };
    fn slides(code: &Code) -> bool {
        matches!(code, Code::Slide { .. }) || code.children().into_iter().any(slides)
    }
    for (written, expected) in [("B[i][j]", true), ("A[i + 1][j]", true), ("A[i][j - 4]", false)] {
        let scop = sketch(&format!(
            "for i in 0..M {{ for j in 1..N {{ {written} = A[i][j - 1] + A[i][j] + A[i][j + 3]; }} }}"
        ));
        let schedule =
            run(&scop, &parse("vectorize(S0.j, 8);").unwrap()[0], Default::default()).unwrap().schedule;
        let program = plan(&scop, &schedule, &Dependences::of(&scop).unwrap(), &options).unwrap();
        assert_eq!(slides(&program.code), expected, "{written}");
        for sizes in [[2, 7], [2, 16], [3, 37]] {
            assert_eq!(interpreter::source(&scop, &sizes), interpreter::planned(&program, &sizes));
        }
    }
}

/// Each nest does little when `FAR` is huge, be it positive or negative.
#[test]
fn statements_that_do_not_run_stretch_no_loop() {
    let cases = [
        (
            "for i in 0..N { for j in 0..N { A[i][j] = 0; } if FAR < 9 { for j in 0..FAR { B[i][j] = 0; } } }",
            "fuse(S0.j);",
        ),
        (
            "for i in 0..N { if FAR < 9 { for j in 0..FAR { B[i][j] = 0; } } for j in 0..1 { A[i][j] = 0; } }",
            "fuse(S0.j);",
        ),
        (
            "for i in 0..N { if FAR > 0 { for j in FAR..N { B[i][j] = 0; } } for j in 0..1 { A[i][j] = 0; } }",
            "fuse(S0.j);",
        ),
        (
            "for i in 0..N { for j in FAR..FAR + N - 9 { B[i][j] = 0; } for j in 0..N { A[i][j] = 0; } }",
            "fuse(S0.j);",
        ),
        // The last iteration of `i` is one of two, and the other is far away.
        (
            "for i in 0..N { if i < FAR { for j in 0..N { for k in 0..N { A[j + k] = B[i][k]; } } } }",
            "interchange(S0, i, k);",
        ),
        // isl ends the shared loop in cases, of which the last is the far one.
        (
            "for i in 0..N - 5 { if i < FAR { for j in 0..N + 3 { A[i][j] = 0; } } } \
             for i in 1..19 { for j in 3..N - 2 { B[i][j] = 0; } }",
            "fuse(S0.i); fuse(S0.j); tile(S0, [j], [4]); interchange(S0.j_tile, i);",
        ),
        // The only limit that both statements have in common is the far one.
        ("for i in 0..N { if i < FAR { for j in 0..N - 1 - i { A[j] = 0; } if i == 1 { B[0] = 0; } } }", ""),
    ];
    for ((text, script), block) in cases.iter().cartesian_product(["", "vectorize(S0.j, 4);"]) {
        let (scop, script) = (sketch(text), format!("{script} {block}"));
        let schedule = run(&scop, &parse(&script).unwrap()[0], Default::default()).unwrap().schedule;
        let options = Options {
            machine: Machine::new(32),
            thresholds: false,
            speculable: vec![true; scop.statements.len()],
        };
        let program = plan(&scop, &schedule, &Dependences::of(&scop).unwrap(), &options).unwrap();
        for far in [3, 1 << 30, -1 << 30] {
            println!("{text}\n{script}\nFAR = {far}");
            assert_eq!(interpreter::source(&scop, &[5, far]), interpreter::planned(&program, &[5, far]));
        }
    }
}

#[test]
fn a_long_gap_in_a_shared_loop_takes_the_original_loops() {
    let scop = sketch("for i in 0..N { A[i] = 0; } for i in FAR..FAR + M { B[i - FAR] = 0; }");
    let options = Options { machine: Machine::new(32), thresholds: false, speculable: vec![true; 2] };
    let is_entered = |script: &str, sizes: [i64; 3]| {
        let schedule = run(&scop, &parse(script).unwrap()[0], Default::default()).unwrap().schedule;
        let program = plan(&scop, &schedule, &Dependences::of(&scop).unwrap(), &options).unwrap();
        interpreter::is_entered(&program, &sizes)
    };
    for script in ["fuse(S0.i);", "fuse(S0.i); vectorize(S0.i, 4);"] {
        assert!(is_entered(script, [5, 100, 5]));
        assert!(!is_entered(script, [5, 1 << 30, 5]) && !is_entered(script, [5, -1 << 30, 5]));
        // The gap is no longer than the work, or nothing lies beyond it.
        assert!(is_entered(script, [1 << 29, 1 << 30, 5]) && is_entered(script, [5, 1 << 30, 0]));
    }
    assert!(is_entered("parallelize(S0.i);", [5, 1 << 30, 5]));
}

/// Some of the copies never share a tile, and each runs on a lattice of its own.
#[test]
fn copies_with_strides_keep_their_order() {
    let nest = "for i in 0..N { s = 0; for j in 0..M { s += A[i + 1][j]; } A[i][0] = s; }";
    check_scripts(&[(nest, "grain(S1.i, 5); tile(S2, [i], [7]); unroll(S0.i, 4);")], sketch);
}

/// isl takes the store of `s` out of the parallel loop.
#[test]
fn a_statement_that_leaves_its_parallel_loop_keeps_its_buffer() {
    let nest = "for i in 0..M { local s; s = 0; for j in 0..M { s = 1; } A[i] = s;
        for j in 0..8 { A[2 * j] = 2; A[j] = 3; } }";
    let script = "embed(S0); embed(S1); embed(S2); interchange(S1.once, j);
        fuse(S0.once); fuse(S1.once); fuse(S1.once); skew(S3.j, i, -7); tile(S3, [i, j], [64, 4]);
        reorder(S3.j, [S0, S3, S4, S1, S2]); split(S1, once); skew(S3.i_tile, j_tile, -1); parallelize(S3.j_tile);";
    let scop = sketch(nest);
    let schedule = run(&scop, &parse(script).unwrap()[0], Default::default()).unwrap().schedule;
    let options = Options { machine: Machine::new(32), thresholds: false, speculable: vec![true; 5] };
    compare(&scop, &plan(&scop, &schedule, &Dependences::of(&scop).unwrap(), &options).unwrap());
}

#[test]
fn sums_in_lanes_and_threads() {
    check_scripts(&SUMS, with_free_sums);
}

#[test]
fn lanes_that_cross_rows_are_transposed_in_blocks() {
    fn shuffles(code: &Code) -> bool {
        matches!(code, Code::Shuffle { .. }) || code.children().into_iter().any(shuffles)
    }
    let cases = [
        ("B[j][i] = A[i][j];", "unroll_jam(S0.i, #); vectorize(S0.j, 8);"),
        ("B[i][j] = B[i][j - 1] + A[i][N - j];", "unroll(S0.j, #); vectorize(S0.i, 16);"),
        ("for k in 0..M { C[i][j] += A[i][k] * B[j][k]; }", "vectorize(S0.j, 8); pack(S0.j, B);"),
    ];
    for ((body, script), (copies, vector_bytes)) in
        cases.into_iter().cartesian_product([(2, 16), (6, 32), (8, 64)])
    {
        let scop = sketch(&format!("for i in 0..M {{ for j in 1..N {{ {body} }} }}"));
        let script = parse(&script.replace('#', &copies.to_string())).unwrap().remove(0);
        let schedule = run(&scop, &script, Default::default()).unwrap().schedule;
        let options =
            Options { machine: Machine::new(vector_bytes), thresholds: false, speculable: vec![true] };
        let program = plan(&scop, &schedule, &Dependences::of(&scop).unwrap(), &options).unwrap();
        assert!(shuffles(&program.code), "{script}");
        for sizes in [[3, 2], [16, 16], [19, 27]] {
            assert_eq!(interpreter::source(&scop, &sizes), interpreter::planned(&program, &sizes));
        }
    }
}
