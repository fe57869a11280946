//! Edits to an emitted script, as a user might make them. Kiln must refuse each, or keep the results.

use fastrand::Rng;
use itertools::Itertools;
use regex_lite::{Captures, Regex};

/// The boldest comes first. In the last only sizes change, to ones at which small programs have several tiles.
pub fn edits(script: &str, random: &mut Rng) -> Vec<String> {
    let resized = with_small_sizes(script, random);
    let edited = [3, 2, 1, 1, 0].map(|count| (0..count).fold(resized.clone(), |text, _| edit(&text, random)));
    edited.into_iter().filter(|text| text != script).unique().collect()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

fn with_small_sizes(script: &str, random: &mut Rng) -> String {
    let small = |line: &Captures| {
        regex(r"\b\d+\b").replace_all(&line[0], |_: &Captures| random.u8(2..=7).to_string()).into_owned()
    };
    regex(r"(?m)^\s*(tile|unroll|unroll_jam)\(.*?;").replace_all(script, small).into_owned()
}

/// Drops a directive, or adds one about a statement that the script's comments list.
fn edit(script: &str, random: &mut Rng) -> String {
    let mut lines = script.lines().map(str::to_owned).collect_vec();
    let (is_directive, is_note) = (regex(r"^\s*\w+\("), regex(r"^\s*#\s*(S\d+)\b"));
    let directives = lines.iter().positions(|line| is_directive.is_match(line)).collect_vec();
    let notes =
        lines.iter().enumerate().filter_map(|(at, line)| Some((at, is_note.captures(line)?[1].to_owned())));
    let Some((note, statement)) = random.choice(notes.collect_vec()) else { return script.to_owned() };

    if let Some(at) = random.choice(directives).filter(|_| random.u8(..5) == 0) {
        lines.remove(at);
    } else {
        let end = (note..lines.len()).find(|&at| lines[at].starts_with('}')).unwrap_or(lines.len());
        let start = (note..end).find(|&at| is_directive.is_match(&lines[at])).unwrap_or(end);
        let at = if random.bool() { start } else { random.usize(start..=end) };
        lines.insert(at, format!("  {};", directive(&statement, random)));
    }
    lines.join("\n") + "\n"
}

fn directive(statement: &str, random: &mut Rng) -> String {
    let depth = [1, 1, 2, 2, 3][random.usize(..5)];
    let (other, size, amount) = (1 + depth % 2, random.u8(2..=5), [-2, -1, 1, 3][random.usize(..4)]);
    // Programs name their iterators by depth.
    let target = format!("{statement}.i{}", depth - 1);
    match random.u8(..12) {
        0 => format!("split({statement}, {depth})"),
        1 => format!("fuse({target})"),
        2 => format!("shift({statement}, {depth}, {amount})"),
        3 => format!("skew({statement}, {depth}, {other}, {amount})"),
        4 => format!("reverse({target})"),
        5 => format!("interchange({statement}, {depth}, {other})"),
        6 => format!("grain({target}, {size})"),
        7 => format!("stripmine({target}, {size})"),
        8 => format!("unroll({target}, {size})"),
        9 => format!("unroll_jam({target}, {size})"),
        10 => format!("vectorize({target}, {})", 1 << (size - 1)),
        _ => format!("parallelize({target})"),
    }
}
