//! The verdict on each site, gathered from every pair of accesses in every trace.

mod pair;
mod witness;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use pair::{Effort, Pair};

use crate::concurrency::Instance;
use crate::report::{Report, Site, Verdict};
use crate::rewrite::Rewrite;
use crate::{Frame, Time, Trace};

/// For one construct: the pairs of accesses, the solver's budget, and how often it may give up.
const MAX_PAIRS: usize = 1_000_000;
const BUDGET: usize = 10_000_000;
const MAX_FAILURES: usize = 4;

pub struct Findings {
    sites: Vec<Site>,
    /// `None` for a site that no trace has come to.
    verdicts: Vec<Option<Verdict>>,
}

impl Findings {
    pub fn new(sites: Vec<Site>) -> Findings {
        Findings { verdicts: vec![None; sites.len()], sites }
    }

    /// The worst verdict stands, and the first of its kind.
    pub fn note(&mut self, site: usize, verdict: Verdict) {
        match (&mut self.verdicts[site], verdict) {
            (Some(Verdict::RaceFree { assumptions }), Verdict::RaceFree { assumptions: more }) => {
                assumptions.extend(more);
            }
            (Some(Verdict::Race(_)), _) => {}
            (Some(Verdict::Unknown { .. }), Verdict::RaceFree { .. } | Verdict::Unknown { .. }) => {}
            (slot, verdict) => *slot = Some(verdict),
        }
    }

    /// Notes that a trace has come to the site.
    pub fn visit(&mut self, site: usize) {
        self.note(site, Verdict::RaceFree { assumptions: BTreeSet::new() });
    }

    pub fn add(&mut self, mut trace: Trace) {
        let mut forks: BTreeMap<Time, Vec<(usize, usize)>> = BTreeMap::new();
        for (order, access) in trace.accesses.iter().enumerate() {
            for (depth, frame) in access.frames.iter().enumerate() {
                if let Some((_, start)) = frame.fork() {
                    forks.entry(start).or_default().push((order, depth));
                }
            }
        }
        for (start, members) in forks {
            self.check(&mut trace, start, &members);
        }
    }

    fn check(&mut self, trace: &mut Trace, start: Time, members: &[(usize, usize)]) {
        let is_reachable = |&&(order, _): &&(usize, usize)| {
            let object = trace.object(trace.accesses[order].object);
            object.born < start || object.escapes
        };
        let members = members.iter().filter(is_reachable).collect_vec();
        let [firsts, seconds] = [Rewrite::default(), Rewrite::twin(start)].map(|mut rewrite| {
            members
                .iter()
                .map(|&&(order, depth)| Instance::new(trace, order, depth, &mut rewrite))
                .collect_vec()
        });
        let mut pairs = firsts.iter().filter(|first| first.access.writes).cartesian_product(&seconds);
        let mut effort = Effort { budget: BUDGET, failures: 0, asked: HashSet::new() };
        for (first, second) in pairs.by_ref().take(MAX_PAIRS) {
            let blamed = self.blamed(&[first, second]);
            let has_race = |site: &usize| matches!(self.verdicts[*site], Some(Verdict::Race(_)));
            if (second.access.writes && second.order < first.order) || blamed.iter().all(has_race) {
                continue;
            }
            let verdict = Pair { trace, start, first, second }.judge(&mut effort, &blamed);
            blamed.into_iter().for_each(|site| self.note(site, verdict.clone()));
        }
        if pairs.next().is_some() {
            for site in firsts.iter().flat_map(|it| self.blamed(&[it])).unique().collect_vec() {
                let reason = format!("it has more than {MAX_PAIRS} pairs of accesses");
                self.note(site, Verdict::Unknown { reason });
            }
        }
    }

    /// The loop that forks; or else the outermost parallel loops that hold the accesses; or else the region.
    fn blamed(&self, instances: &[&Instance]) -> Vec<usize> {
        let (fork, _) = instances[0].fork().fork().expect("instances start at a fork");
        let as_site = |frame: &Frame| if let Frame::Site(site) = frame { Some(*site) } else { None };
        let loops =
            instances.iter().filter_map(|it| it.inside().iter().find_map(as_site)).dedup().collect_vec();
        match fork {
            Some(fork) if self.sites[fork].is_loop || loops.is_empty() => vec![fork],
            _ => loops,
        }
    }

    /// In the order of the source.
    pub fn reports(self) -> Vec<Report> {
        let unseen = || Verdict::Unknown {
            reason: "it is in a template without instances, or in code that is not modelled".to_owned(),
        };
        let reports = self.sites.into_iter().zip(self.verdicts);
        let reports = reports.map(|(site, verdict)| Report { site, verdict: verdict.unwrap_or_else(unseen) });
        reports.sorted_by_key(|report| report.site.position.clone()).collect()
    }
}
