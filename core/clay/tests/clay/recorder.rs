use kiln_clay::{Header, Options, Recorder, Step};
use kiln_scop::sketch::sketch;

use crate::{GEMM, run_text};

#[test]
fn a_recorded_script_uses_names_and_replays() {
    let scop = sketch(GEMM);
    let mut recorder = Recorder::new(&scop);
    for (step, reason) in [
        (Step::Split { at: vec![0, 0], depth: 1 }, "frees the band"),
        (Step::Tile { at: vec![1], depths: vec![3, 2, 1], sizes: vec![512, 256, 96] }, "fits\nthe cache"),
        (Step::Parallelize { at: vec![1, 0, 0] }, ""),
        (Step::Interchange { at: vec![1, 0, 0, 0, 0, 0, 0], depth: 5, other_depth: 6 }, ""),
        (Step::UnrollJam { at: vec![1, 0, 0, 0], factor: 6 }, ""),
        (Step::Vectorize { at: vec![1, 0, 0, 0, 0], lanes: 32 }, ""),
    ] {
        recorder.push(step, reason).unwrap();
    }
    let schedule = recorder.schedule().clone();
    let mut script = recorder.finish();
    script.header = Some(Header { comment: Some("gemm.c:12".into()), ..Header::new("gemm", 0) });
    let text = script.to_string();
    // Scripts in users' repositories hold the fingerprint, so it must never change.
    let expected = "\
scop @gemm 0 {                          # gemm.c:12
  # S0: C[i][j] *= beta
  # S1: C[i][j] += A[i][k] * B[k][j]
  # fingerprint: ca84f94f
  split(S0.j, i);                       # frees the band
  tile(S1, [j, k, i], [512, 256, 96]);  # fits the cache
  parallelize(S1.i_tile);
  interchange(S1.j, k);
  unroll_jam(S1.i, 6);
  vectorize(S1.j, 32);
}
";
    assert_eq!(text, expected);
    let outcome = run_text(&scop, &text, Options::default()).unwrap();
    assert_eq!((outcome.schedule, outcome.warnings), (schedule, vec![]));
}
