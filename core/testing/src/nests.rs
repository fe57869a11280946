//! Small imperfect nests, with triangular bounds, guards, strides, scalars and the odd unknown subscript.

use itertools::Itertools;
use kiln_scop::Scop;
use kiln_scop::sketch::sketch;

use crate::{Random, pick};

const ITERATORS: [&str; 3] = ["i", "j", "k"];
const ARRAYS: [(&str, usize); 7] = [("A", 2), ("B", 2), ("C", 2), ("T", 3), ("x", 1), ("y", 1), ("s", 0)];

/// One to four statements, at most three loops deep, with at most the parameters `N` and `M`.
pub fn nest(random: &mut Random) -> Scop {
    sketch(&nest_text(random))
}

/// The same nest in the notation of [`sketch`], for showing a failure.
pub fn nest_text(random: &mut Random) -> String {
    let statements = pick(random, &[1, 1, 2, 2, 2, 3, 3, 4]);
    block(random, 0, statements)
}

fn block(random: &mut Random, depth: usize, mut statements: usize) -> String {
    let mut items = Vec::new();
    while statements > 0 {
        let is_loop = random.u8(..100) < [92, 65, 25, 0][depth];
        let inside = if is_loop { random.usize(1..=statements) } else { 1 };
        statements -= inside;
        items.push(if is_loop { for_loop(random, depth, inside) } else { statement(random, depth) });
    }
    items.join(" ")
}

fn for_loop(random: &mut Random, depth: usize, statements: usize) -> String {
    let (mut first, mut end) =
        (pick(random, &["0", "0", "1", "-1"]), pick(random, &["N", "N", "M", "3", "N - 1"]));
    if depth > 0 {
        match random.u8(..8) {
            0 => first = pick(random, &ITERATORS[..depth]),
            1 => end = pick(random, &ITERATORS[..depth]),
            _ => {}
        }
    }
    format!("for {} in {first}..{end} {{ {} }}", ITERATORS[depth], block(random, depth + 1, statements))
}

fn statement(random: &mut Random, depth: usize) -> String {
    let reads = (0..random.usize(1..=2)).map(|_| access(random, depth)).join(" + ");
    let text = format!("{} {} {reads};", access(random, depth), pick(random, &["=", "=", "+="]));
    if depth == 0 || random.u8(..8) > 0 {
        return text;
    }
    let iterator = pick(random, &ITERATORS[..depth]);
    format!("if {iterator} {} {{ {text} }}", pick(random, &["% 2 == 0", ">= 2", "< N - 1", "== i"]))
}

fn access(random: &mut Random, depth: usize) -> String {
    let (name, rank) = pick(random, &ARRAYS);
    let subscripts = (0..rank).map(|index| format!("[{}]", subscript(random, depth, index)));
    format!("{name}{}", subscripts.format(""))
}

fn subscript(random: &mut Random, depth: usize, index: usize) -> String {
    if depth == 0 {
        return random.u8(..2).to_string();
    }
    let other = pick(random, &ITERATORS[..depth]);
    let own = if index < depth && random.u8(..4) > 0 { ITERATORS[index] } else { other };
    match random.u8(..60) {
        0..=5 => format!("{own} - 1"),
        6..=11 => format!("{own} + 1"),
        12 | 13 => format!("{own} + {other}"),
        14 | 15 => format!("2 * {own}"),
        16 => format!("{own} / 2"),
        17 => format!("N - {own}"),
        18 | 19 => "0".to_owned(),
        20 => "?".to_owned(),
        _ => own.to_owned(),
    }
}
