//! The front end for C and C++ with OpenMP. A `Machine` runs the program on symbols from each place where it may be
//! entered. It follows calls, and runs the body of a loop once, for any iteration.

mod arithmetic;
mod calls;
mod expressions;
mod flow;
mod library;
mod loops;
mod machine;
mod memory;
mod openmp;
mod statements;
mod strays;
mod syntax;
mod values;

use std::collections::BTreeSet;

use machine::{Callers, Machine};
use syntax::FunctionId;
pub use syntax::Program;

use crate::Findings;
use crate::report::Report;

pub fn check(program: &Program) -> Vec<Report> {
    let mut findings = Findings::new(program.sites.clone());
    let (functions, relevant) = (&program.functions, leading_to_sites(program));
    let main = functions.iter().position(|it| it.name == "main" && it.body.is_some());
    let mut roots: BTreeSet<_> = match main {
        Some(main) => [(Callers::None, main)].into(),
        None => {
            relevant.iter().filter(|&&it| functions[it].is_public).map(|&it| (Callers::Any, it)).collect()
        }
    };
    roots.extend(program.exposed.iter().map(|&it| (Callers::Unseen, it)));
    let (mut done, mut entered, mut strays) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    loop {
        // What nothing has come to is tried on its own, callers first.
        let left = || relevant.difference(&entered).copied();
        let is_outermost =
            |&function: &FunctionId| left().all(|it| !functions[it].callees.contains(&function));
        let leftover = || left().find(is_outermost).or(left().next()).map(|it| (Callers::Any, it));
        let Some(root) = roots.pop_first().or_else(leftover) else { break };
        if !relevant.contains(&root.1) || !done.insert(root) {
            continue;
        }
        let mut machine = Machine::new(program, root.0, &relevant);
        machine.enter(root.1, false);
        if machine.needs_team && root.0 != Callers::None {
            machine = Machine::new(program, root.0, &relevant);
            machine.enter(root.1, true);
        }
        entered.extend(machine.entered);
        strays.extend(machine.strays);
        roots.extend(machine.skipped.into_iter().map(|it| (Callers::Unseen, it)));
        machine.notes.into_iter().for_each(|(site, verdict)| findings.note(site, verdict));
        findings.add(machine.trace);
    }
    let mut reports = findings.reports();
    reports.extend(strays::reports(&program.strays, &strays, !program.sites.is_empty()));
    reports.sort_by_key(|report| report.site.position.clone());
    reports
}

/// The functions that hold a parallel construct, or call one that does.
fn leading_to_sites(program: &Program) -> BTreeSet<FunctionId> {
    let mut callers = vec![Vec::new(); program.functions.len()];
    for (caller, function) in program.functions.iter().enumerate() {
        function.callees.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut pending: Vec<_> =
        (0..callers.len()).filter(|&it| !program.functions[it].sites.is_empty()).collect();
    let mut found = BTreeSet::new();
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(&callers[function]);
        }
    }
    found
}
