//! Fingerprints and `auto`.

use kiln_clay::{Auto, Options, Step};
use kiln_scop::sketch::sketch;
use kiln_scop::{Dependences, Schedule, Scop};

use crate::{GEMM, assert_refused, managed, run_text};

#[test]
fn a_change_to_the_region_is_noticed_and_other_edits_are_not() {
    let script = managed(GEMM, "parallelize(S1.i);").unwrap().script.to_string();
    for same in [GEMM.replace('B', "Right").replace('M', "Columns"), GEMM.replace("] * B", "] / B")] {
        assert_eq!(managed(&same, &script).unwrap().warnings, []);
    }
    let changed = "the region has changed since this script was emitted";
    for other in [GEMM.replace("B[k][j]", "B[j][k]"), GEMM.replace("0..K", "1..K"), format!("{GEMM} s = 0;")]
    {
        let warning = managed(&other, &script).unwrap().warnings.remove(0);
        assert_eq!(warning.message, changed);
        let updated = warning.notes[0].rsplit(' ').next().unwrap();
        assert_eq!(
            managed(&other, &format!("# fingerprint: {updated}\nparallelize(S1.i);")).unwrap().warnings,
            []
        );
    }
    assert_refused(managed(&GEMM.replace("A[i][k]", "C[k][j]"), &script), changed);
}

struct Threads;

impl Auto for Threads {
    fn complete(
        &self,
        _: &Scop,
        _: &Dependences,
        _: &Schedule,
        at: &[usize],
    ) -> Result<Vec<(Step, String)>, String> {
        Ok(vec![(Step::Parallelize { at: at.to_vec() }, "independent".to_owned())])
    }
}

#[test]
fn auto_is_spelled_out_and_checked_like_any_other_directive() {
    let (scop, options) = (sketch(GEMM), Options { auto: Some(&Threads), ..Options::default() });
    let outcome = run_text(&scop, "split(S0.j, i); auto(S1.i);", options).unwrap();
    let spelled = outcome.script.to_string();
    assert!(spelled.ends_with("split(S0.j, i);\nparallelize(S1.i);  # independent\n"), "{spelled}");
    assert_eq!(managed(GEMM, &spelled).unwrap().schedule, outcome.schedule);
    assert_eq!(run_text(&scop, "shift(S0.j, 1);\nauto(S1.k);", options).unwrap_err().span.line, 2);
    assert_refused(managed(GEMM, "auto();"), "not available");
}
