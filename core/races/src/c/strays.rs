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

/// `runs` says which strays have run, and whether inside a site.
pub fn reports(strays: &[Stray], runs: &BTreeSet<(usize, bool)>, has_sites: bool) -> Vec<Report> {
    let is_checked = |number: usize, stray: &Stray| {
        let name = stray.site.construct.trim_start_matches("omp ");
        let [inside, outside] = [true, false].map(|is_inside| runs.contains(&(number, is_inside)));
        (inside && (!outside || GUARDS.contains(&name)))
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
