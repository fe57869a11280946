//! Where scripts come from, and what a file keeps on its way through.

use crate::{chlore, clay, directives, exported, kiln, pieces};

const COPY: &str = "for i in 0..N { for j in 0..N { A[i][j] = B[j][i]; } }";
const WAVE: &str = "for i in 1..N { for j in 0..N { A[i][j] = A[i - 1][j + 1]; } }";

fn with_extension(scop: &str, extension: &str) -> String {
    scop.replace("</OpenScop>", &format!("{extension}\n</OpenScop>"))
}

fn embedding(source: &str, script: &str) -> String {
    with_extension(&exported(source), &format!("<clay>\n{script}\n</clay>"))
}

#[test]
fn each_scop_runs_its_own_script_which_is_then_removed() {
    let input =
        embedding(COPY, "reverse([0], 1);") + &exported(WAVE) + &embedding(WAVE, "skew(S0.j, i, -1);");
    let output = kiln("clay in.scop", &[("in.scop", &input)]).text();
    assert_eq!(pieces(&output), ["S0 [0, 0, 0] (-i, j)", "S0 [0, 0, 0] (i, j)", "S0 [0, 0, 0] (i, i + j)"]);
    assert!(!output.contains("<clay>"));
}

#[test]
fn a_script_file_takes_the_place_of_an_embedded_one() {
    let output = clay(&embedding(COPY, "reverse([0], 1);"), "grain([0], 1, 2);").text();
    assert_eq!(pieces(&output), ["S0 [0, 0, 0] (2*i, j)"]);
    assert!(output.contains("<clay>\nreverse([0], 1);\n</clay>"));
}

#[test]
fn errors_in_embedded_scripts_point_into_the_file() {
    let input = embedding(COPY, "revers([0], 1);") + &embedding(COPY, "fuse([7]);");
    let refusal = kiln("clay in.scop", &[("in.scop", &input)]).refusal();
    for culprit in ["revers(", "fuse("] {
        let line = 1 + input.lines().position(|line| line.starts_with(culprit)).unwrap();
        assert!(refusal.contains(&format!("in.scop:{line}:")), "{refusal}");
    }
}

#[test]
fn several_scops_are_told_apart_by_headers() {
    let input = exported(COPY) + &exported(WAVE);
    assert!(clay(&input, "reverse([0], 1);").refusal().contains("`scop @openscop 0`, `scop @openscop 1`"));
    let output = clay(&input, "scop @openscop 1 { shift(S0.j, 2); }").text();
    assert_eq!(pieces(&output), ["S0 [0, 0, 0] (i, j)", "S0 [0, 0, 0] (i, j - 2)"]);
    let script = chlore(&input, &output).text();
    assert_eq!(
        directives(&script),
        ["scop @openscop 0 {", "}", "scop @openscop 1 {", "shift(S0.j, 2);", "}"]
    );
    assert_eq!(clay(&input, &script).text(), output);
}

#[test]
fn a_script_for_a_function_fits_a_file_with_one_scop() {
    let output = clay(&exported(COPY), "scop @transpose 0 { interchange(S0.j, i); }").text();
    assert_eq!(pieces(&output), ["S0 [0, 0, 0] (j, i)"]);
}

#[test]
fn an_illegal_script_is_refused_unless_the_check_is_off() {
    let files = [("in.scop", &*exported(WAVE)), ("in.clay", "interchange([0,0], 1, 2, 0);")];
    let refusal = kiln("clay in.scop --script in.clay", &files).refusal();
    assert!(
        refusal.contains("in.clay:1:") && refusal.contains("writes A[1][1] before S0[i=2, j=0]"),
        "{refusal}"
    );
    assert_eq!(
        pieces(&kiln("clay in.scop --script in.clay --no-check", &files).text()),
        ["S0 [0, 0, 0] (j, i)"]
    );
}

#[test]
fn auto_tiles_what_it_is_given() {
    let gemm = "for i in 0..N { for j in 0..N { for k in 0..N { C[i][j] += A[i][k] * B[k][j]; } } }";
    let output = kiln("clay in.scop", &[("in.scop", &embedding(gemm, "auto([]);"))]).text();
    assert!(pieces(&output)[0].contains("floor(k / "), "{output}");
}

#[test]
fn unknown_extensions_are_carried_through() {
    let (outer, inner) = ("<notes>\n# kept\n  1 <b> 2\n</notes>", "<weight>7</weight>");
    let input = with_extension(&exported(COPY), outer).replace("1 # extensions\n", &format!("2\n{inner}\n"));
    let output = clay(&input, "stripmine([0], 1, 4);").text();
    assert!(output.contains(outer) && output.contains(inner), "{output}");
}

#[test]
fn parallel_loops_are_written_and_recovered_and_can_be_undone() {
    let input = exported(COPY);
    let output = clay(&input, "parallelize([0]);").text();
    assert_eq!(directives(&chlore(&input, &output).text()), ["parallelize(S0.i);"]);
    let undone = clay(&output, &chlore(&output, &input).text()).text();
    assert!(output.contains("<loop>") && !undone.contains("<loop>"));
    assert_eq!(pieces(&undone), pieces(&input));
}

#[test]
fn line_ends_tabs_and_blank_lines_make_no_difference() {
    let clean = embedding(COPY, "tile(S0, [i, j], [4, 8]);  # blocks");
    let run = |text: &str| kiln("clay in.scop", &[("in.scop", text)]).text();
    let expected = run(&clean);
    for variant in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace("  ", "\t"),
        clean.replace('\n', "\n\n"),
        clean.trim_end().to_owned(),
    ] {
        assert_eq!(run(&variant), expected);
    }
}

#[test]
fn exported_statements_are_complete_c() {
    assert!(exported(COPY).contains("A[i][j] = B[j][i];\n</body>"));
}

#[test]
fn a_parallel_loop_that_the_format_cannot_hold_gets_a_warning() {
    let halves = "iss([0], {1|||-4}); split([0, 0], 1); parallelize([0]);";
    let ran = clay(&exported(COPY), halves);
    assert!(ran.errors.contains("a parallel loop around S0 is sequential in the output"), "{}", ran.errors);
    assert!(!ran.text().contains("<loop>"));
    let ran = clay(&exported(COPY), &format!("{halves} parallelize([1]);"));
    assert_eq!(ran.errors, "");
    assert!(ran.text().contains("<loop>"));
}
