//! The fuzzers' properties, on their seeds with a few random edits.

use kiln_fuzz_parsers::{attribute, openscop, script};
use kiln_testing::for_all;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "", "0", "1", "-1", "2", " ", "\n", "\r", "\t", "#", "\"", "\\", ",", ";", ":", ".", "|",
    "=", "@", "(", ")", "[", "]", "{", "}", "<", ">", "é", "1099511627776", "break()", "scop", "true",
];

fn edited(seed: &str, edits: Vec<(u8, [Index; 3])>) -> String {
    let mut parts: Vec<&str> = seed.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    for (kind, [at, other, splinter]) in edits {
        let at = at.index(parts.len());
        match kind {
            0 => parts[at] = *other.get(&parts),
            1 => parts[at] = *splinter.get(SPLINTERS),
            _ => parts.insert(at, *splinter.get(SPLINTERS)),
        }
    }
    parts.concat()
}

fn holds(cases: u32, seeds: &[String], check: fn(&str) -> bool) {
    let texts = (select(seeds.to_vec()), vec((0..3_u8, any::<[Index; 3]>()), 0..3));
    let mut counts = [0, 0];
    for_all(cases, texts.prop_map(|(seed, edits)| edited(&seed, edits)), |text| {
        counts[usize::from(check(&text))] += 1
    });
    assert!(counts.iter().all(|&count| count > cases / 10), "refused and accepted: {counts:?}");
}

#[test]
fn scripts() {
    holds(3000, &script::seeds(), script::check);
}

#[test]
fn control_characters_in_comments_survive_printing() {
    assert!(script::check("#\u{14}fingerprint: 0a\n#\u{1}\nfuse([0]); # \u{7f}\nfuse([0]); # a\tb"));
}

#[test]
fn openscop_files() {
    holds(300, &openscop::seeds(), openscop::check);
}

#[test]
fn a_parameter_whose_name_cannot_be_written_is_refused() {
    let seeds = openscop::seeds();
    let seed = seeds.iter().find(|seed| seed.contains("<strings>\n")).unwrap();
    assert!(openscop::check(seed));
    assert!(!openscop::check(&seed.replacen("<strings>\n", "<strings>\nx</", 1)));
}

#[test]
fn attributes() {
    holds(3000, &attribute::seeds(), attribute::check);
}
