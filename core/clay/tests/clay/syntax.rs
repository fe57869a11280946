//! Text in, scripts or errors out.

use itertools::Itertools;
use kiln_clay::parse;
use kiln_scop::sketch::sketch;
use kiln_testing::for_all;
use proptest::sample::select;
use proptest::{collection, option};

use crate::{GEMM, assert_refused, managed};

const SAMPLE: &str =
    "scop @f 0 {  # f.c:3\n  # a note\n  x = [0, 1];\n  iss(x, {1|||-3});  # why\n  fuse(S0.i);\n}\n";

#[test]
fn every_mistake_is_reported_in_one_run_with_its_place() {
    let text = "intercahnge(S0.j, i);\nfuse([0];\nreverse([0], 1, 2);\nshift(S0, 1, 1.5);\n// note\n\
                tile(S0, [i], 4);\nfuse(get_beta_loop(1));\nfuse([0]);\nprint(\"open";
    let errors = parse(text).unwrap_err();
    let lines = errors.iter().map(|it| format!("{}:{}: {it}", it.span.line, it.span.column)).collect_vec();
    assert_eq!(
        lines,
        [
            "1:1: there is no directive `intercahnge`\n  help: did you mean `interchange`?",
            "2:9: expected `,` or `)`, but found `;`",
            "3:1: `reverse` takes 1 or 2 arguments, not 3\n  help: write reverse(target, depth) or reverse(loop)",
            "4:14: `1.5` is neither a decimal integer nor a name such as S1 or S1.k",
            "5:1: comments start with `#`",
            "6:15: `sizes` of `tile` must be an array of integers such as [1, 0]",
            "7:6: calls cannot nest\n  help: put the result in a variable first",
            "9:7: this string has no closing quote",
        ]
    );
}

#[test]
fn a_misspelt_name_is_matched_to_a_known_one() {
    assert_refused(managed(GEMM, "reverse(s1.k);"), "did you mean `S1`?");
    assert_refused(managed(GEMM, "reverse(k);"), "`S1.k`");
    assert_refused(managed(GEMM, "stripmine(S1.k, 4); reverse(S1.k_tiel);"), "did you mean `k_tile`?");
    assert_refused(managed(GEMM, "get_array_id(\"betta\");"), "did you mean `beta`?");
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let expected = parse(SAMPLE).unwrap();
    assert_eq!(expected[0].to_string(), SAMPLE.replace("0 {  #", "0 {          #"));
    for text in [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace("  ", "\t"),
        SAMPLE.replace(", ", ",\u{a0}"),
        SAMPLE.replace('\n', " \n\n"),
        SAMPLE.replace(");", ")"),
        SAMPLE.trim_end().to_owned(),
    ] {
        assert_eq!(parse(&text), Ok(expected.clone()), "{text:?}");
    }
}

#[test]
fn what_follows_break_is_not_read() {
    let outcome = managed(GEMM, "x = get_beta_loop(3); print(x); break(); ) nonsense (").unwrap();
    assert_eq!(outcome.printed, ["[0, 1]"]);
}

#[test]
fn a_damaged_script_runs_or_gets_a_located_error() {
    let script = "x = get_beta_stmt(1); c = add_array(\"P\"); replace_array(2, c); peel(S1.k, {1|-3});\n\
                  tile([0, 1, 0], 3, 2, 8); dimreorder([], A, [1, 0]); datacopy(c, 2, [0], 1, S0);\n\
                  reorder([1], [0, 1, 2]); reshape(S0.j, 1, -1); unroll(S0.j, 2); pack(S0.i, 1, 1);";
    let (scop, options) = (sketch(GEMM), kiln_clay::Options { skip_check: true, ..Default::default() });
    crate::run_text(&scop, script, options).unwrap();
    let letters = "0123-,;[]{}|()\"#=.:@ é\n".chars().collect_vec();
    let edit = (0..script.len() - 4, 0..=2_usize, option::of(select(letters)));
    for_all(1000, collection::vec(edit, 1..=2), |edits| {
        let mut text = script.chars().collect_vec();
        for (start, length, new) in edits {
            text.splice(start..start + length, new);
        }
        let text = String::from_iter(text);
        let run = |scripts: Vec<_>| kiln_clay::run(&scop, &scripts[0], options).map_err(|error| vec![error]);
        for error in parse(&text).and_then(run).err().into_iter().flatten() {
            assert!(
                error.render("f.clay", &text).contains(&format!("f.clay:{}:", error.span.line)),
                "{text}"
            );
        }
    });
}
