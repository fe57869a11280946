//! A violation in a person's words.

use itertools::Itertools;
use kiln_scop::legality::{Fault, Violation};
use kiln_scop::{DependenceKind, Schedule, Scop, StatementId};

use super::mend::Repair;

pub(super) fn headline(scop: &Scop, directive: &str, violation: &Violation) -> String {
    let dependence = &violation.dependence;
    let kind = match dependence.kind {
        DependenceKind::Flow => "flow",
        DependenceKind::Anti => "anti",
        DependenceKind::Output => "output",
    };
    let (source, target) = (&scop[dependence.source].name, &scop[dependence.target].name);
    let array = &scop[dependence.array].name;
    format!(
        "illegal script: from {directive} on, it breaks the {kind} dependence of {target} on {source} through {array}"
    )
}

pub(super) fn example(scop: &Scop, schedule: &Schedule, violation: &Violation) -> String {
    let dependence = &violation.dependence;
    let (first, second) = match dependence.kind {
        DependenceKind::Flow => ("writes", "reads"),
        DependenceKind::Anti => ("reads", "overwrites"),
        DependenceKind::Output => ("writes", "overwrites"),
    };
    let loop_name = |at: &[usize]| {
        let inside = schedule.under(at).find(|piece| piece.statement == dependence.source);
        inside.map_or(String::new(), |piece| piece.dimensions[at.len() - 1].name.clone())
    };
    let now = match &violation.fault {
        Fault::Reversed => "now it would run after".to_owned(),
        Fault::Parallel { at } => format!("now they would race in the parallel loop {}", loop_name(at)),
        Fault::Lanes { at } => format!("now they would run at once, in the vector lanes {}", loop_name(at)),
        Fault::Stale { at } => format!("now it would read the copy packed earlier in {}", loop_name(at)),
    };
    let sizes = match scop.parameters.is_empty() {
        true => String::new(),
        false => format!(" (with {})", assignments(&scop.parameters, &violation.parameters)),
    };
    format!(
        "{} {first} {} before {} {second} it; {now}{sizes}",
        instance(scop, dependence.source, &violation.source),
        scop[dependence.array].show_numbered_cell(violation.cell.iter().copied()),
        instance(scop, dependence.target, &violation.target)
    )
}

fn instance(scop: &Scop, statement: StatementId, iterators: &[i64]) -> String {
    let statement = &scop[statement];
    match iterators {
        [] => statement.name.clone(),
        _ => format!("{}[{}]", statement.name, assignments(&statement.iterators, iterators)),
    }
}

fn assignments(names: &[String], values: &[i64]) -> String {
    names.iter().zip(values).map(|(name, value)| format!("{name}={value}")).join(", ")
}

pub(super) fn advice(directive: &str, repair: &Repair) -> String {
    let lists = [(&repair.before, "before"), (&repair.after, "after")];
    let lists = lists.iter().filter(|list| !list.0.is_empty());
    let mut parts = lists.map(|(added, side)| format!("`{};` {side}", added.iter().format("; ")));
    format!("the script is legal with {} {directive}", parts.join(" and "))
}
