//! Small imperfect nests, with triangular bounds, guards, strides, scalars and the odd unknown subscript.
//!
//! Each statement is drawn by itself, with the loops that it may open, so that shrinking can drop any of them. Tables
//! start with their simplest entry.

use itertools::Itertools;
use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::{bool, option};

const ITERATORS: [&str; 3] = ["i", "j", "k"];
const ARRAYS: [(&str, usize); 7] = [("s", 0), ("x", 1), ("y", 1), ("A", 2), ("B", 2), ("C", 2), ("T", 3)];
/// `#` is the iterator that goes with the subscript's place, and `@` that of any loop around.
#[rustfmt::skip]
const SUBSCRIPTS: [(&str, usize); 12] = [
    ("#", 29), ("0", 2), ("@", 10), ("# - 1", 4), ("# + 1", 4), ("@ - 1", 2), ("@ + 1", 2),
    ("# + @", 2), ("2 * #", 2), ("N - #", 1), ("# / 2", 1), ("?", 1),
];
const FIRSTS: [(&str, usize); 4] = [("0", 7), ("1", 4), ("-1", 3), ("@", 2)];
const ENDS: [(&str, usize); 5] = [("N", 6), ("M", 3), ("3", 3), ("N - 1", 2), ("@", 2)];
const GUARDS: [(&str, usize); 4] = [("@ >= 2", 1), ("@ < N - 1", 1), ("@ == i", 1), ("@ % 2 == 0", 1)];

/// An entry of a table, and the iterator for its `@`.
type Template = (&'static str, Index);
type Access = ((&'static str, usize), [Template; 3]);

#[derive(Debug)]
struct Statement {
    /// At each depth, whether it stays in the loop of the statement before.
    stays: [bool; 3],
    /// The bounds of the loops that it opens inside those.
    loops: [Option<(Template, Template)>; 3],
    guard: Option<Template>,
    adds: bool,
    /// The write, then the reads.
    accesses: Vec<Access>,
}

/// One to four statements, at most three loops deep, with at most the parameters `N` and `M`, in the notation of
/// [`sketch`](kiln_scop::sketch::sketch).
pub fn nest() -> impl Strategy<Value = String> {
    let template = |table: &[(&'static str, usize)]| {
        (select(table.iter().flat_map(|&(text, weight)| vec![text; weight]).collect_vec()), any::<Index>())
    };
    let loops = [0.92, 0.65, 0.25].map(|share| option::weighted(share, (template(&FIRSTS), template(&ENDS))));
    let accesses = vec((select(&ARRAYS[..]), uniform3(template(&SUBSCRIPTS))), 2..=3);
    let guard = option::weighted(0.125, template(&GUARDS));
    let statement = ([0.6, 0.45, 0.35].map(bool::weighted), loops, guard, bool::weighted(0.33), accesses)
        .prop_map(|(stays, loops, guard, adds, accesses)| Statement { stays, loops, guard, adds, accesses });
    vec(statement, 1..=4).prop_map(|statements| write(&statements))
}

fn write(statements: &[Statement]) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for Statement { stays, loops, guard, adds, accesses } in statements {
        let shared = stays[..depth].iter().take_while(|&&stays| stays).count();
        text += &"} ".repeat(depth - shared);
        depth = shared;
        while let Some(Some((first, end))) = loops.get(depth) {
            let (first, end) = (fill(first, depth, "0"), fill(end, depth, "N"));
            text += &format!("for {} in {first}..{end} {{ ", ITERATORS[depth]);
            depth += 1;
        }
        let accesses = accesses.iter().map(|it| access(it, depth)).collect_vec();
        let line =
            format!("{} {} {};", accesses[0], if *adds { "+=" } else { "=" }, accesses[1..].join(" + "));
        text += &match guard {
            Some(guard) if depth > 0 => format!("if {} {{ {line} }} ", fill(guard, depth, "")),
            _ => line + " ",
        };
    }
    text + &"} ".repeat(depth)
}

fn access(((name, rank), subscripts): &Access, depth: usize) -> String {
    let subscript = |(place, (text, other)): (usize, &Template)| {
        let own = if place < depth { ITERATORS[place] } else { "@" };
        format!("[{}]", fill(&(&text.replace('#', own), *other), depth, ["0", "1"][other.index(2)]))
    };
    format!("{name}{}", subscripts[..*rank].iter().enumerate().map(subscript).format(""))
}

/// `outside` stands for `@` where no loop is around.
fn fill((text, other): &(&str, Index), depth: usize, outside: &str) -> String {
    text.replace('@', if depth == 0 { outside } else { ITERATORS[other.index(depth)] })
}
