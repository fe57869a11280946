//! Directives outside the text of every parallel loop and region. One that runs inside such a site, through a call, is
//! part of its verdict. Any other has not been checked.

use std::collections::BTreeSet;

use super::syntax::Stray;
use crate::report::{Report, Verdict};

/// They only restrict threads that are there already, so they add no race to serial code.
const GUARDS: [&str; 5] = ["atomic", "critical", "masked", "master", "ordered"];
/// Without `nowait`, they neither start nor share out any work.
const SERIAL: [&str; 10] = [
    "barrier",
    "flush",
    "target",
    "target data",
    "target enter data",
    "target exit data",
    "target update",
    "taskgroup",
    "taskwait",
    "taskyield",
];

/// Where a stray has run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Site,
    OneThread,
    CallersTeam,
}

pub fn reports(strays: &[Stray], runs: &BTreeSet<(usize, Setting)>, has_sites: bool) -> Vec<Report> {
    let is_checked = |number: usize, stray: &Stray| {
        let name = stray.site.construct.trim_start_matches("omp ");
        let worst = runs.iter().filter(|run| run.0 == number).map(|run| run.1).max();
        worst == Some(Setting::Site)
            || (worst == Some(Setting::OneThread) && GUARDS.contains(&name))
            || (has_sites && SERIAL.contains(&name) && !stray.is_deferred)
    };
    let unchecked = strays.iter().enumerate().filter(|(number, stray)| !is_checked(*number, stray));
    let reason = "it may run outside the parallel loops and regions that Kiln checks";
    let report = |(_, stray): (usize, &Stray)| Report {
        site: stray.site.clone(),
        verdict: Verdict::Unknown { reason: reason.to_owned() },
    };
    unchecked.map(report).collect()
}
