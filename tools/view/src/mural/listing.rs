//! The patterns of a trace, in words.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_scop::{Access, StatementId};
use serde::Serialize;

use super::patterns::{Body, Part, Pattern};
use super::trace::{AccessLog, is_in_memory};
use crate::memory::row_word;
use crate::sample::Sample;

const LISTED: usize = 12;

#[derive(Clone, Serialize)]
pub struct Entry {
    number: usize,
    text: String,
    statements: BTreeSet<usize>,
    arrays: Vec<String>,
    occurrences: usize,
    accesses: usize,
    misses: usize,
}

/// Those with the most accesses: first the strides, and then what is made of them.
pub fn list(sample: &Sample, trace: &AccessLog, patterns: &[Pattern]) -> Vec<Entry> {
    let stretches = |pattern: &Pattern| {
        pattern
            .occurrences
            .iter()
            .map(|it| &trace.accesses[trace.start(it.start)..trace.start(it.end)])
            .collect_vec()
    };
    let sizes = patterns.iter().map(|it| stretches(it).iter().map(|it| it.len()).sum::<usize>()).enumerate();
    let largest = sizes.filter(|it| it.1 > 0).sorted_by_key(|it| Reverse(it.1)).take(LISTED);
    let largest = largest.sorted_by_key(|it| matches!(patterns[it.0].body, Body::Parts(_)));
    let entry = |(number, accesses): (usize, usize)| {
        let statements = statements(patterns, number);
        let accessed =
            statements.iter().flat_map(|&it| in_memory(sample, StatementId(it))).map(|it| it.array);
        Entry {
            number,
            text: describe(sample, patterns, &patterns[number].body),
            arrays: accessed.unique().map(|array| sample.scop[array].name.clone()).collect(),
            statements,
            occurrences: patterns[number].occurrences.len(),
            accesses,
            misses: stretches(&patterns[number]).into_iter().flatten().filter(|it| it.misses).count(),
        }
    };
    largest.map(entry).collect()
}

pub fn in_memory(sample: &Sample, statement: StatementId) -> impl Iterator<Item = &Access> {
    sample.scop[statement].accesses.iter().filter(|access| is_in_memory(&sample.scop, access.array))
}

fn statements(patterns: &[Pattern], number: usize) -> BTreeSet<usize> {
    match &patterns[number].body {
        Body::Strides(steps) => steps.iter().map(|step| step.0 as usize).collect(),
        Body::Parts(parts) => parts.iter().flat_map(|&part| statements_of_part(patterns, part)).collect(),
    }
}

fn statements_of_part(patterns: &[Pattern], part: Part) -> BTreeSet<usize> {
    match part {
        Part::Statement(statement) => BTreeSet::from([statement as usize]),
        Part::Pattern(number) => statements(patterns, number),
    }
}

fn describe(sample: &Sample, patterns: &[Pattern], body: &Body) -> String {
    let name = |statement: usize| &sample.scop[StatementId(statement)].name;
    match body {
        Body::Strides(steps) => {
            let step = |(statement, strides): &(u32, Vec<i64>)| {
                let moves = in_memory(sample, StatementId(*statement as usize)).zip(strides).map(
                    |(access, stride)| {
                        let row = sample.addresses.sides(access.array);
                        let how = match (row, *stride) {
                            (_, 0) => "stays".to_owned(),
                            ([.., _, (_, cells)], _) if *cells > 1 && stride % cells == 0 => {
                                format!(
                                    "{:+} {}{}",
                                    stride / cells,
                                    row_word(&sample.scop[access.array]),
                                    if stride.abs() == *cells { "" } else { "s" }
                                )
                            }
                            _ => format!("{stride:+}"),
                        };
                        format!("{} {how}", sample.scop[access.array].name)
                    },
                );
                format!("{}: {}", name(*statement as usize), moves.unique().join(", "))
            };
            steps.iter().map(step).unique().join("; ")
        }
        Body::Parts(parts) => {
            let kind = |&part: &Part| {
                (
                    matches!(part, Part::Pattern(_)),
                    statements_of_part(patterns, part).into_iter().map(name).join(" "),
                )
            };
            let words = parts.iter().map(kind).dedup_with_count().map(|(count, (is_run, names))| {
                match (count, is_run) {
                    (1, false) => names,
                    (1, true) => format!("a run of {names}"),
                    (_, false) => format!("{count} times {names}"),
                    (_, true) => format!("{count} runs of {names}"),
                }
            });
            format!("In turn: {}", words.format(", "))
        }
    }
}
