//! Nests and scripts in, schedules or errors out.

mod properties;
mod recorder;

use kiln_clay::{Diagnostic, Options, Outcome, parse, run};
use kiln_model::Scop;

const GEMM: &str = "for i in 0..N { for j in 0..M { C[i][j] *= beta; }
                    for k in 0..K { for j in 0..M { C[i][j] += A[i][k] * B[k][j]; } } }";

fn run_text(scop: &Scop, text: &str, options: Options) -> Result<Outcome, Diagnostic> {
    run(scop, &parse(text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))[0], options)
}
