//! Scripts that might be faster. Many are illegal, which the check finds out before anything is compiled.

use itertools::Itertools;
use kiln_clay::{Directive, Script, Value};
use kiln_scheduler::{Decision, FallbackLevel, Options};
use kiln_scop::{Phase, Scop, guarded};

use super::arena::Arena;

/// Replaces the reason of a directive that has been changed.
const REASON: &str = "measured by kiln tune";
const COPIES: [i64; 7] = [1, 2, 3, 4, 6, 8, 12];

/// The automatic script, and what the scheduler makes of the real sizes, of less fusion, and of other machines.
pub fn from_scheduler(arena: &Arena) -> Vec<Script> {
    let (general, usual) = (&arena.region.lifted.scop, arena.options.optimizer().options);
    let sized = general.up_to(&arena.sizes);
    let schedule = |scop: &Scop, figures: &str, level| {
        let options = Options { machine: usual.machine.with(figures).ok()?, ..usual };
        let run = || kiln_scheduler::schedule(scop, &arena.dependences, &options, level);
        match guarded(|| Phase::Script.run(scop, run)) {
            Ok(Ok(Decision::Script(script))) => Some(Script { fingerprint: None, ..script }),
            _ => None,
        }
    };
    let cores = format!("cores={}", std::thread::available_parallelism().map_or(1, |it| it.get().min(1024)));
    let narrow = format!("vector={}", (usual.machine.vector_bytes / 2).max(16));
    let variants = [
        (general, "", FallbackLevel::Full),
        (&sized, cores.as_str(), FallbackLevel::Full),
        (general, "", FallbackLevel::SourceOrder),
        (general, "", FallbackLevel::NestByNest),
        (general, "l2=256K", FallbackLevel::Full),
        (general, "l2=4M", FallbackLevel::Full),
        (general, "registers=16", FallbackLevel::Full),
        (general, &narrow, FallbackLevel::Full),
    ];
    let variants = variants.into_iter().take_while(|_| !arena.clock.is_over());
    variants.filter_map(|(scop, figures, level)| schedule(scop, figures, level)).collect()
}

pub fn is_edited(script: &Script) -> bool {
    script.notes.last().is_some_and(|note| note == REASON)
}

/// The scripts that differ in one decision, the likeliest gains first.
pub fn neighbours(arena: &Arena, script: &Script) -> Vec<Script> {
    let (list, scop) = (&script.directives, &arena.region.lifted.scop);
    let edits =
        [tile_sizes(list), register_tiles(list), omissions(list), tile_orders(list), packs(list, scop)];
    let notes = vec![REASON.to_owned()];
    edits
        .into_iter()
        .flatten()
        .map(|directives| Script { directives, notes: notes.clone(), ..Script::default() })
        .collect()
}

/// A script that differs in two.
pub fn further(arena: &Arena, script: &Script, random: &mut fastrand::Rng) -> Script {
    (0..2).fold(script.clone(), |script, _| random.choice(neighbours(arena, &script)).unwrap_or(script))
}

fn named<'a>(
    list: &'a [Directive],
    names: &'a [&str],
) -> impl Iterator<Item = (usize, &'a Directive)> + Clone {
    list.iter().enumerate().filter(|(_, directive)| names.contains(&directive.name.as_str()))
}

/// The sizes or the factor that a directive ends with.
fn numbers(directive: &Directive) -> Vec<i64> {
    let integer = |value: &Value| if let Value::Integer(number) = value { Some(*number) } else { None };
    match directive.arguments.last() {
        Some(Value::Array(values)) => values.iter().filter_map(integer).collect(),
        last => last.and_then(integer).into_iter().collect(),
    }
}

/// Gives other numbers to the directive at `place`, and to its twins for other statements.
fn with_numbers(list: &[Directive], place: usize, new: &[i64]) -> Vec<Directive> {
    let edit = |directive: &Directive| {
        let mut directive = directive.clone();
        if directive.name == list[place].name && numbers(&directive) == numbers(&list[place]) {
            directive.reason = Some(REASON.to_owned());
            match directive.arguments.last_mut() {
                Some(Value::Array(values)) => *values = new.iter().copied().map(Value::Integer).collect(),
                last => last.into_iter().for_each(|last| *last = Value::Integer(new[0])),
            }
        }
        directive
    };
    list.iter().map(edit).collect()
}

fn tile_sizes(list: &[Directive]) -> Vec<Vec<Directive>> {
    let mut edits = Vec::new();
    for (place, directive) in named(list, &["tile"]).filter(|it| !numbers(it.1).is_empty()) {
        let sizes = numbers(directive);
        // The two sides of a diamond are equal, and best stay so.
        let equal = sizes.iter().map(|size| sizes.iter().positions(|other| other == size).collect_vec());
        let groups =
            equal.chain((0..sizes.len()).map(|index| vec![index])).chain([(0..sizes.len()).collect()]);
        for (group, quarters) in groups.unique().cartesian_product([8, 2, 16]) {
            let scaled = |(index, &size): (usize, &i64)| {
                if group.contains(&index) { (size * quarters / 4).max(2) } else { size }
            };
            edits.push(with_numbers(list, place, &sizes.iter().enumerate().map(scaled).collect_vec()));
        }
    }
    edits
}

/// More or fewer copies, more or fewer vectors, and more of the one for fewer of the other.
fn register_tiles(list: &[Directive]) -> Vec<Vec<Directive>> {
    let factor =
        |directive: &Directive| numbers(directive).first().copied().filter(|&it| it < 1 << 20).unwrap_or(1);
    let (copies, vectors) = (named(list, &["unroll_jam", "unroll"]), named(list, &["vectorize"]));
    let mut edits = Vec::new();
    for (place, directive) in copies {
        let own = factor(directive);
        let fewer = COPIES.into_iter().rfind(|&other| other < own);
        let more = COPIES.into_iter().filter(|&other| other > own).take(2);
        for count in more.chain(fewer) {
            let edited = with_numbers(list, place, &[count]);
            if let Some((next, vector)) = vectors.clone().find(|it| it.0 == place + 1) {
                let lanes =
                    if count > own { [3, 2] } else { [6, 8] }.map(|quarters| factor(vector) * quarters / 4);
                let whole = lanes.into_iter().filter(|lanes| lanes % 8 == 0);
                edits.extend(whole.map(|lanes| with_numbers(&edited, next, &[lanes])));
            }
            edits.push(edited);
        }
    }
    for (place, directive) in vectors {
        edits.extend(
            [factor(directive) * 2, factor(directive) / 2].map(|lanes| with_numbers(list, place, &[lanes])),
        );
    }
    edits
}

fn omissions(list: &[Directive]) -> Vec<Vec<Directive>> {
    let optional = named(list, &["pack", "parallelize", "interchange", "fuse", "vectorize"]);
    optional.map(|(place, _)| [&list[..place], &list[place + 1..]].concat()).collect()
}

/// The tile loops come in the order in which the directive lists them.
fn tile_orders(list: &[Directive]) -> Vec<Vec<Directive>> {
    let swaps = named(list, &["tile"])
        .flat_map(|(place, it)| (1..numbers(it).len()).map(move |index| (place, index)));
    let swapped = |(place, index): (usize, usize)| {
        let mut list = list.to_vec();
        list[place].reason = Some(REASON.to_owned());
        for argument in list[place].arguments.iter_mut().skip(1) {
            if let Value::Array(values) = argument
                && index < values.len()
            {
                values.swap(index - 1, index);
            }
        }
        list
    };
    swaps.map(swapped).collect()
}

/// A copy of each array that a vector loop's statement only reads.
fn packs(list: &[Directive], scop: &Scop) -> Vec<Vec<Directive>> {
    let mut edits = Vec::new();
    for (place, directive) in named(list, &["vectorize"]) {
        let Some(target @ Value::Name(name)) = directive.arguments.first() else { continue };
        let statement = scop.statements.iter().filter(|it| name.split(['.', ':']).next() == Some(&it.name));
        let accesses = statement.flat_map(|it| &it.accesses).collect_vec();
        let is_read = |array: &_| {
            accesses.iter().all(|it| it.array != *array || !it.is_write() && it.subscripts.len() > 1)
        };
        for array in accesses.iter().map(|access| access.array).unique().filter(is_read) {
            let mut pack =
                Directive::new("pack", vec![target.clone(), Value::Name(scop[array].name.clone())]);
            pack.reason = Some(REASON.to_owned());
            if !list.iter().any(|it| it.name == "pack" && it.arguments.get(1) == pack.arguments.get(1)) {
                edits.push([&list[..=place], &[pack], &list[place + 1..]].concat());
            }
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(edit: fn(&[Directive]) -> Vec<Vec<Directive>>, text: &str) -> Vec<String> {
        edit(&kiln_clay::parse(text).unwrap()[0].directives)
            .iter()
            .map(|list| list.iter().join("; "))
            .collect()
    }

    #[test]
    fn edits_change_one_decision_for_all_its_statements() {
        let sizes = edited(tile_sizes, "tile(S0, [t, i, j], [8, 8, 64]);");
        assert_eq!(sizes[0], "tile(S0, [t, i, j], [16, 16, 64])");
        assert!(sizes.contains(&"tile(S0, [t, i, j], [8, 8, 32])".to_owned()));
        assert_eq!(edited(tile_orders, "tile(S0, [i, j], [8, 64]);"), ["tile(S0, [j, i], [64, 8])"]);
        let registers =
            edited(register_tiles, "unroll_jam(S0.i, 4); vectorize(S0.j, 32); unroll_jam(S1.i, 4);");
        assert_eq!(registers[0], "unroll_jam(S0.i, 6); vectorize(S0.j, 24); unroll_jam(S1.i, 6)");
    }
}
