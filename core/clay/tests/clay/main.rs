//! Nests and scripts in, schedules or errors out.

mod assign;
mod data;
mod illegal;
mod interior;
mod limits;
mod manual;
mod properties;
mod recorder;
mod regions;
mod steps;
mod syntax;
mod versions;

use kiln_clay::{Diagnostic, Options, Outcome, Storage, parse, run};
use kiln_scop::Scop;
use kiln_scop::sketch::sketch;
use kiln_testing::brute_force::execute;

const GEMM: &str = "for i in 0..N { for j in 0..M { C[i][j] *= beta; }
                    for k in 0..K { for j in 0..M { C[i][j] += A[i][k] * B[k][j]; } } }";

fn run_text(scop: &Scop, text: &str, options: Options) -> Result<Outcome, Diagnostic> {
    run(scop, &parse(text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))[0], options)
}

fn managed(nest: &str, script: &str) -> Result<Outcome, Diagnostic> {
    run_text(&sketch(nest), script, Options::default())
}

fn declared(nest: &str, script: &str) -> Result<Outcome, Diagnostic> {
    run_text(&sketch(nest), script, Options { storage: Storage::Declared, ..Options::default() })
}

#[track_caller]
fn assert_refused(outcome: Result<Outcome, Diagnostic>, cause: &str) {
    match outcome {
        Ok(outcome) => panic!("expected `{cause}`, but this ran:\n{}", outcome.script),
        Err(error) => assert!(error.to_string().contains(cause), "expected `{cause}`, but got: {error}"),
    }
}

/// That every statement computes the same values, and that the arrays end up the same, at a few sizes.
#[track_caller]
fn assert_same_results(scop: &Scop, outcome: &Outcome) {
    let temporaries = outcome.dependences.as_ref().expect("the script was checked").temporaries();
    for sizes in [[1, 4, 2], [4, 3, 3], [5, 5, 1]].iter().map(|sizes| &sizes[..scop.parameters.len()]) {
        let mut expected = execute(scop, &[], &scop.original, sizes);
        // Kiln itself writes back the last values of the temporaries that it moves.
        expected.memory.retain(|(array, _), _| temporaries.iter().all(|it| it.array != *array));
        let found = execute(&outcome.scop, temporaries, &outcome.schedule, sizes);
        assert!(found == expected, "the results differ at {sizes:?}:\n{}", outcome.script);
    }
}
