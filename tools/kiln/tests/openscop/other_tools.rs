//! Files as other tools write them.

use crate::bad_input::{CLEAN, SCATTERING, changed};
use crate::{clay, exported, pieces};

const DOMAIN: &str = "DOMAIN\n2 4 1 0 0 1\n1 1 0 0\n1 -1 1 -1\n";

fn rewritten(text: &str) -> String {
    clay(text, "").text()
}

#[test]
fn text_around_the_blocks_is_passed_over() {
    let log = "[Clan] Info: parsing file #1 (a.c)\n// It has an <OpenScop>\n";
    assert_eq!(rewritten(&format!("{log}{CLEAN}{log}{CLEAN}done\n")), rewritten(&CLEAN.repeat(2)));
}

#[test]
fn a_statement_may_lack_its_domain_or_its_scattering() {
    let scattering = format!("SCATTERING\n{SCATTERING}");
    for missing in [&[DOMAIN][..], &[&scattering], &[DOMAIN, &scattering]] {
        let text = changed("3 # relations", &(3 - missing.len()).to_string());
        let text = missing.iter().fold(text, |text, it| text.replace(it, ""));
        assert_eq!(pieces(&text), ["S0 [0, 0] (i)"]);
        assert_eq!(rewritten(&text).contains("   1   -1    1   -1"), !missing.contains(&DOMAIN));
    }
}

#[test]
fn a_local_variable_may_go_unused() {
    let text = changed(SCATTERING, "3 8 3 1 1 1\n0 -1 0 0 0 0 0 0\n0 0 -1 0 1 0 0 0\n0 0 0 -1 0 0 0 0\n");
    assert_eq!(rewritten(&text), rewritten(CLEAN));
}

#[test]
fn a_second_round_trip_changes_no_byte() {
    let strided = changed(DOMAIN, "DOMAIN\n3 5 1 0 1 1\n1 1 0 0 0\n1 -1 0 1 -1\n0 1 -3 0 -1\n");
    let nest = exported("for i in 0..N { for j in 0..i { A[i][j] = 0; } }");
    for (text, script) in [
        (&strided, ""),
        (&strided, "stripmine([0], 1, 4); iss([0], {1|||-2});"),
        (&nest, "skew(S0.j, i, -1); tile(S0, [i, j], [8, 4]); grain([0], 1, 2);"),
    ] {
        let first = rewritten(&clay(text, script).text());
        assert_eq!(rewritten(&first), first, "{script}");
    }
}
