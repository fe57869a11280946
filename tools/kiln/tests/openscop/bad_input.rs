//! A file that is wrong is refused with its line and the cause.

use kiln_openscop as openscop;

use crate::{chlore, clay, exported, kiln};

pub const CLEAN: &str = "<OpenScop>
C
CONTEXT
0 3 0 0 0 1
1
<strings>N</strings>
1 # statements
3 # relations
DOMAIN
2 4 1 0 0 1
1 1 0 0
1 -1 1 -1
SCATTERING
3 7 3 1 0 1
0 -1 0 0 0 0 0
0 0 -1 0 1 0 0
0 0 0 -1 0 0 0
WRITE
2 6 2 1 0 1
0 -1 0 0 0 1
0 0 -1 1 0 0
1
<body>
1
i
A[i] = 0;
</body>
</OpenScop>
";

pub const SCATTERING: &str = "3 7 3 1 0 1\n0 -1 0 0 0 0 0\n0 0 -1 0 1 0 0\n0 0 0 -1 0 0 0\n";

#[track_caller]
pub fn changed(old: &str, new: &str) -> String {
    assert_eq!(CLEAN.matches(old).count(), 1, "{old}");
    CLEAN.replace(old, new)
}

#[test]
fn each_fault_has_its_line_and_cause() {
    let half = SCATTERING.replace("3 7", "4 7") + "1 0 0 0 1 0 -5\n";
    for (old, new, expected) in [
        ("<OpenScop>\nC", "<Openscop>\nC", "28: </OpenScop> has no <OpenScop> before it"),
        (CLEAN, "# Clan\nSCoP\nC\n", "1: the file has no <OpenScop>; it is in the older ScopLib format"),
        ("\n1 1 0 0", "\n1 1 0", "11: row 1 of 2 needs 4 numbers, but has 3"),
        ("\n1 1 0 0", "\n2 1 0 0", "11: a row starts with 0 (equality) or 1 (inequality)"),
        ("\n1 1 0 0", "\n1 1.5 0 0", "11: expected row 1 of 2, but found `1.5`"),
        (
            "\n1 1 0 0",
            "\n1 1 0 99999999999999999999",
            "11: the number 99999999999999999999 overflows the limit of 2^40",
        ),
        ("2 4 1 0 0 1", "2 5 1 0 0 1", "10: 5 columns are declared, but these dimensions need 4"),
        ("2 4 1 0 0 1", "2 4 2 0 0 0", "10: DOMAIN has 0 parameters, but CONTEXT has 1"),
        ("2 4 1 0 0 1", "9999999 4 1 0 0 1", "10: the number of rows is 9999999, beyond the limit of 1024"),
        ("1 # statements", "-1", "7: the number of statements is -1, but cannot be negative"),
        ("1 # statements", "2", "28: expected a statement's number of relations, but found `</OpenScop>`"),
        ("<strings>N<", "<strings>N M<", "6: 2 parameters are named, but CONTEXT has 1"),
        ("WRITE", "DOMAIN", "8: a statement has more than one DOMAIN"),
        ("0 -1 0 0 0 1\n", "0 -1 0 0 0 0\n", "19: an access starts with its array's number, from 1 to 65536"),
        ("1\ni\n", "2\ni j\n", "24: the body has 2 iterators, but the DOMAIN has 1"),
        ("</body>", "", "23: <body> has no </body>"),
        ("0 0 -1 0 1 0 0", "1 0 -1 0 1 0 0", "14: SCATTERING does not give dimension 2 a single value"),
        (SCATTERING, &half, "13: SCATTERING gives S0 no timestamp at i=0, N=1"),
        (SCATTERING, &format!("2\n{SCATTERING}{half}"), "13: SCATTERING gives S0 two timestamps at i=5, N=6"),
    ] {
        assert_eq!(clay(&changed(old, new), "").refusal(), format!("error: in.scop:{expected}\n"));
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    for length in 0..CLEAN.trim_end().len() {
        let error = openscop::read(&CLEAN[..length]).unwrap_err();
        assert!((1..=CLEAN[..length].lines().count().max(1)).contains(&error.line), "{error}");
    }
}

#[test]
fn whatever_is_read_after_one_number_changes_can_be_written_and_read_again() {
    let clean = clay(CLEAN, "stripmine([0], 1, 4); iss([0], {1|||-2});").text();
    let words: Vec<_> = clean.split_inclusive(char::is_whitespace).collect();
    let mut accepted = 0;
    for index in (0..words.len()).filter(|&index| words[index].trim().parse::<i64>().is_ok()) {
        for number in ["0", "-1", "3", "1099511627776", "-1099511627775"] {
            let word = words[index].replace(words[index].trim(), number);
            let text = words[..index].concat() + &word + &words[index + 1..].concat();
            for region in openscop::read(&text).into_iter().flatten() {
                let written = region.write(region.scop(), &region.scop().original);
                assert!(openscop::read(&written).is_ok(), "{text}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100);
}

#[test]
fn chlore_refuses_different_programs() {
    for (to, expected) in [
        (changed("\n1 1 0 0", "\n1 1 0 -1"), "to.scop:9: the SCoPs differ in the domain of S0"),
        (changed("0 0 -1 1 0 0", "0 0 -1 2 0 0"), "to.scop:8: the SCoPs differ in the accesses of S0"),
        (changed("A[i] = 0", "A[i] = 1"), "to.scop:8: the SCoPs differ in the code of S0"),
        (changed("0 3 0 0 0 1", "1 3 0 0 0 1\n1 1 -4"), "to.scop:3: the SCoPs differ in their context"),
        (
            exported("for i in 0..N { A[i] = 0; B[i] = 0; }"),
            "to.scop:1: the SCoPs differ in their number of statements: 2 here, 1 in the other",
        ),
        (CLEAN.repeat(2), "the files differ in their number of SCoPs: 1 in from.scop, 2 in to.scop"),
    ] {
        assert_eq!(chlore(CLEAN, &to).refusal(), format!("error: {expected}\n"));
    }
}

#[test]
fn a_script_that_explodes_meets_a_limit() {
    for script in
        ["unroll([0], 1000000);", &"iss([0], {1|||-3});\n".repeat(40), &"grain([0], 1, 1000);\n".repeat(9)]
    {
        let refusal = clay(CLEAN, script).refusal();
        assert!(refusal.contains("the limit of") && refusal.contains("in.clay:"), "{refusal}");
    }
}

#[test]
fn a_file_beyond_the_limits_is_refused() {
    let many = openscop::read(&CLEAN.repeat(1025)).unwrap_err();
    assert_eq!(many.to_string(), "28673: the file has more than the limit of 1024 SCoPs");
    let long = openscop::read(&" ".repeat((64 << 20) + 1)).unwrap_err();
    assert_eq!(long.to_string(), "1: the file is longer than the limit of 64 MiB");
}

#[test]
fn a_missing_file_is_named() {
    assert!(kiln("clay absent.scop", &[]).refusal().starts_with("error: cannot read absent.scop"));
}

#[test]
fn a_refusal_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.scop");
    let run = |script| {
        let arguments = format!("clay in.scop --script in.clay -o {}", output.display());
        kiln(&arguments, &[("in.scop", CLEAN), ("in.clay", script)])
    };
    assert_eq!(run("reverse([0], 1);").text(), "");
    run("reverse([1], 1);").refusal();
    assert_eq!(std::fs::read_to_string(&output).unwrap(), clay(CLEAN, "reverse([0], 1);").text());
}
