//! The differences between two finished runs that a caller could see.

use itertools::{EitherOrBoth, Itertools};

use crate::machine::{Machine, Observation};
use crate::scalar::Scalar;

/// The first difference. `name` gives the name of a byte of an allocation that the original (`true`) or the new
/// program writes.
pub fn difference(old: &Machine, new: &Machine, name: impl Fn(bool, usize, i64) -> String) -> Option<String> {
    in_memory(old, new, name).or_else(|| {
        old.observations.iter().zip_longest(&new.observations).find_map(|pair| match pair {
            EitherOrBoth::Both(expected, found) => in_observation(old, expected, found),
            _ => Some("operations with unknown effects run another number of times".to_owned()),
        })
    })
}

/// Whether the run has left anything defined that another could differ in.
pub fn has_results(run: &Machine) -> bool {
    let given = run.allocations.iter().filter(|it| it.is_given).flat_map(|it| it.cells.values());
    let observed =
        run.observations.iter().flat_map(|it| it.arrays.iter().flat_map(|it| &it.1).chain(&it.scalars));
    given.filter_map(|cell| Some(cell.value?.0)).chain(observed.copied()).any(|value| !value.is_poison)
}

fn in_memory(old: &Machine, new: &Machine, name: impl Fn(bool, usize, i64) -> String) -> Option<String> {
    let pairs = old.allocations.iter().zip(&new.allocations).enumerate();
    pairs.take_while(|(_, pair)| pair.0.is_given).find_map(|(allocation, (before, after))| {
        let values = |byte: &i64| [before, after].map(|it| it.cells.get(byte).and_then(|cell| cell.value));
        let differs = |byte: &&i64| match values(byte) {
            [Some((expected, _)), Some((found, _))] => !expected.allows(found),
            // A partial result that would change nothing is never stored.
            [Some((expected, _)), None] => !expected.is_poison && !before.cells[byte].is_unchanged,
            [None, found] => found.is_some(),
        };
        let byte = before.cells.keys().chain(after.cells.keys()).filter(differs).min()?;
        let [expected, found] = values(byte);
        let cell = name(expected.is_some(), allocation, *byte);
        let [source, loops] = [(old, expected), (new, found)].map(|(run, it)| it.map(|it| run.place(it.1)));
        Some(match (source, loops) {
            (Some(source), Some(loops)) => {
                let value = describe(found.is_some_and(|it| it.0.is_poison));
                format!(
                    "the loops at {loops} leave {value} in {cell}, which the original last writes at {source}"
                )
            }
            (Some(source), None) => format!("they never write {cell}, which the original does at {source}"),
            (None, loops) => {
                format!(
                    "the loops at {} write {cell}, which the original never does",
                    loops.unwrap_or_default()
                )
            }
        })
    })
}

fn in_observation(old: &Machine, expected: &Observation, found: &Observation) -> Option<String> {
    let observer =
        || expected.site.map_or("the caller".to_owned(), |it| format!("the operation at {}", old.place(it)));
    let first = |expected: &[Scalar], found: &[Scalar]| {
        let index = expected.iter().zip(found).position(|(expected, &found)| !expected.allows(found))?;
        Some((index, describe(found[index].is_poison)))
    };
    for ((view, expected), (_, found)) in expected.arrays.iter().zip(&found.arrays) {
        if let Some((cell, value)) = first(expected, found) {
            return Some(format!(
                "{} sees {value} in {}",
                observer(),
                view.cell_name(&view.subscripts(cell as i64))
            ));
        }
    }
    if let Some((index, value)) = first(&expected.scalars, &found.scalars) {
        return Some(format!("{} gets {value} as scalar {index}", observer()));
    }
    (!expected.digest.allows(found.digest)).then(|| format!("{} finds other values in memory", observer()))
}

fn describe(is_poison: bool) -> &'static str {
    if is_poison { "a value from unwritten memory or from an overflow" } else { "another value" }
}
