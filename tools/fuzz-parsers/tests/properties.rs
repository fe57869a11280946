//! The fuzzers' properties, on their seeds with a few random edits.

use kiln_fuzz_parsers::{attribute, openscop, script};
use kiln_testing::{Random, for_each_seed};

const SPLINTERS: &[&str] = &[
    "",
    "0",
    "1",
    "-1",
    "2",
    " ",
    "\n",
    "\r",
    "\t",
    "#",
    "\"",
    "\\",
    ",",
    ";",
    ":",
    ".",
    "|",
    "=",
    "@",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "é",
    "1099511627776",
    "break()",
    "scop",
    "true",
];

fn edited(random: &mut Random, seed: &str) -> String {
    let mut parts: Vec<&str> = seed.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    for _ in 0..random.usize(..3) {
        let (at, other) = (random.usize(..parts.len()), parts[random.usize(..parts.len())]);
        match random.u8(..3) {
            0 => parts[at] = other,
            1 => parts[at] = SPLINTERS[random.usize(..SPLINTERS.len())],
            _ => parts.insert(at, SPLINTERS[random.usize(..SPLINTERS.len())]),
        }
    }
    parts.concat()
}

fn holds(cases: u64, seeds: &[String], check: fn(&str) -> bool) {
    let mut counts = [0, 0];
    for_each_seed(cases, |random| {
        let seed = &seeds[random.usize(..seeds.len())];
        counts[usize::from(check(&edited(random, seed)))] += 1;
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
