//! Scripts as a user might write them, legal or not. Kiln must refuse each, or keep the results.

use fastrand::Rng;
use itertools::Itertools;
use kiln_clay::Outcome;
use kiln_driver::RegionPlan;
use kiln_scop::{Dependences, Schedule, Scop, legality, with_budget};
use regex_lite::{Captures, Regex};

/// A region or a script that isl takes longer over is passed by, as it would cost as much as a hundred others.
const OPERATIONS: u64 = 150_000;
const EXPLAIN_EVERY: u8 = 32;
/// How often new directives are drawn for one script.
const ATTEMPTS: usize = 8;

/// Grows a script from the region's own, which may be empty, and keeps each change that Kiln accepts. Returns it with
/// Kiln's reasons for turning others down.
pub fn draw(region: &RegionPlan, random: &mut Rng) -> (String, Vec<String>) {
    let own = region.script.to_string();
    let header = own.lines().next().unwrap_or_default();
    let text =
        |lines: &[String]| format!("{header}\n{}}}\n", lines.iter().map(|it| format!("  {it}\n")).join(""));
    let Ok(dependences) = with_budget(4 * OPERATIONS, || Dependences::of(&region.region.scop)) else {
        return (text(&[]), Vec::new());
    };
    let mut judge = Judge {
        scop: &region.region.scop,
        dependences,
        explains: random.u8(..EXPLAIN_EVERY) == 0,
        refusals: Vec::new(),
    };
    let mut accepted =
        |lines: &[String]| judge.accept(&text(lines)).map(|it| (lines.to_vec(), it.scop, it.schedule));

    let given = Regex::new(r"(?m)^\s*(\w+\(.*?;)").expect("the pattern is valid");
    let mut given = given.captures_iter(&own).map(|it| with_small_sizes(&it[1], random)).collect_vec();
    if given.len() > 1 && random.u8(..4) == 0 {
        given.remove(random.usize(..given.len()));
    }
    let untouched = || (Vec::new(), region.region.scop.clone(), region.region.scop.original.clone());
    let (mut lines, mut scop, mut schedule) =
        Some(given).filter(|it| !it.is_empty()).and_then(|it| accepted(&it)).unwrap_or_else(untouched);
    let wanted = lines.len() + if lines.is_empty() { random.usize(1..=5) } else { random.usize(..=2) };
    for _ in 0..ATTEMPTS {
        if lines.len() < wanted {
            // The first of two may be illegal alone.
            let (count, is_late) = (1 + usize::from(random.u8(..5) == 0), lines.len() + 2 >= wanted);
            let added = (0..count).filter_map(|_| directive(&scop, &schedule, is_late, random));
            if let Some(longer) = accepted(&lines.iter().cloned().chain(added).collect_vec()) {
                (lines, scop, schedule) = longer;
            }
        }
    }
    (text(&lines), judge.refusals)
}

struct Judge<'a> {
    scop: &'a Scop,
    dependences: Dependences,
    /// Whether the next illegal script gets its explanation, which takes far longer than the verdict.
    explains: bool,
    refusals: Vec<String>,
}

impl Judge<'_> {
    fn accept(&mut self, text: &str) -> Option<Outcome> {
        let script = kiln_clay::parse(text).expect("the fuzzer's scripts parse").remove(0);
        let mut run = |skip_check| {
            let options =
                kiln_clay::Options { dependences: Some(&self.dependences), skip_check, ..Default::default() };
            kiln_clay::run(self.scop, &script, options).map_err(|why| self.refusals.push(why.message)).ok()
        };
        let outcome = run(true)?;
        let changes_data = outcome.scop != *self.scop;
        let violation = with_budget(OPERATIONS, || {
            let own = changes_data.then(|| Dependences::of(&outcome.scop)).transpose()?;
            legality::check(&outcome.scop, own.as_ref().unwrap_or(&self.dependences), &outcome.schedule)
        });
        match violation.ok()? {
            None if !changes_data => Some(outcome),
            Some(_) if !std::mem::take(&mut self.explains) => {
                self.refusals.push("it is illegal".to_owned());
                None
            }
            _ => run(false),
        }
    }
}

/// Sizes at which small programs have several tiles.
fn with_small_sizes(line: &str, random: &mut Rng) -> String {
    let choices: &[u8] = match line.split('(').next() {
        Some("tile" | "stripmine") => &[2, 3, 4, 5, 7, 8, 16],
        Some("unroll" | "unroll_jam") => &[2, 3, 4],
        Some("vectorize") if line.contains("the total") => &[4, 8, 12, 16, 32],
        Some("vectorize") => &[2, 4, 8],
        _ => return line.to_owned(),
    };
    let number = Regex::new(r"([ \[])\d+\b").expect("the pattern is valid");
    number
        .replace_all(line, |it: &Captures| format!("{}{}", &it[1], choices[random.usize(..choices.len())]))
        .into()
}

/// One about a loop that exists. Marks keep most other directives from a loop, so they come late.
fn directive(scop: &Scop, schedule: &Schedule, is_late: bool, random: &mut Rng) -> Option<String> {
    let (index, piece) =
        random.choice(schedule.pieces.iter().enumerate().filter(|it| it.1.depth() > 0).collect_vec())?;
    let statement = &scop[piece.statement];
    let target = match schedule.pieces_of(piece.statement).count() {
        1 => statement.name.clone(),
        _ => format!(
            "{}:{}",
            statement.name,
            schedule.pieces[..index].iter().filter(|it| it.statement == piece.statement).count()
        ),
    };
    let (depths, names) = (piece.depth(), piece.dimensions.iter().map(|it| &it.name).collect_vec());
    let depth = random.usize(1..=depths);
    let other = 1 + (depth + random.usize(..depths.max(2) - 1)) % depths;
    let [own, innermost] = [depth, depths].map(|depth| format!("{target}.{}", names[depth - 1]));
    let (size, amount) = (random.u8(2..=5), [-2, -1, 1, 3][random.usize(..4)]);
    let array = &scop[random.choice(&statement.accesses)?.array];
    let mut order = |count: usize| {
        let mut order = (0..count).collect_vec();
        random.shuffle(&mut order);
        order
    };
    let (children, subscripts) =
        (order(schedule.child_count(&piece.position[..depth])), order(array.extents.len()));
    let bordered =
        (*schedule == scop.original).then(|| kiln_clay::bordered_loops(scop).ok()?.pop()).flatten();
    if let Some(it) = bordered.filter(|_| random.bool()) {
        return Some(format!(
            "interior({}.{});",
            scop[it.statement].name,
            scop[it.statement].iterators[it.depth - 1]
        ));
    }
    let text = match random.u8(..27) {
        _ if is_late && random.u8(..5) < 3 => match random.u8(..9) {
            0 => format!("unroll({own}, {size})"),
            1 | 2 => format!("unroll_jam({own}, {size})"),
            3 | 4 => {
                format!("vectorize({}, {})", if random.bool() { own } else { innermost }, 1 << (size - 1))
            }
            5 => format!("pack({own}, {})", array.name),
            _ => format!("parallelize({own})"),
        },
        0 | 1 => format!("split({target}, {depth})"),
        2 | 3 => format!("fuse({own})"),
        4 => format!("reorder({own}, {children:?})"),
        5 | 6 => format!("shift({target}, {depth}, {amount})"),
        7 | 8 => format!("skew({own}, {other}, {amount})"),
        9 => format!("reshape({own}, {}, {amount})", random.usize(1..=statement.depth().max(1))),
        10 | 11 => format!("reverse({own})"),
        12..=14 => format!("interchange({own}, {other})"),
        15 => format!("grain({own}, {size})"),
        16 | 17 => format!("stripmine({own}, {size})"),
        18..=20 => {
            let band = &names[depth.min(other) - 1..depth.max(other)];
            format!(
                "tile({target}, [{}], [{}])",
                band.iter().join(", "),
                band.iter().map(|_| random.u8(2..=8)).join(", ")
            )
        }
        21 => format!(
            "iss({own}, {{{}|||{}}})",
            (1..=depth).map(|it| i32::from(it == depth)).join(", "),
            -i32::from(size)
        ),
        22 => format!("peel({own}, {{|{size}}})"),
        23 => format!("embed({target})"),
        24 => format!("dimreorder([], {}, {subscripts:?})", array.name),
        25 => format!("dimprivatize([], {}, {depth})", array.name),
        _ => format!("block({}, {})", statement.name, random.choice(&scop.statements)?.name),
    };
    Some(text + ";")
}
