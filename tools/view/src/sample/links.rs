//! Dependences between single instances, without those that follow from others.

use itertools::Itertools;
use kiln_scop::legality::{fits_lanes, is_within_total};
use kiln_scop::{Dependence, Dependences, Mark, Piece};
use rustc_hash::FxHashMap;

use super::{Order, Sample};

pub struct Link {
    pub source: usize,
    pub target: usize,
    /// By number among the region's.
    pub dependence: usize,
}

/// An instance, and one of its accesses.
type End = (usize, usize);

/// Replays the source's order to find each access's nearest conflicts, and keeps those that the engine insists on.
pub fn find(sample: &Sample, dependences: &Dependences) -> Vec<Link> {
    let (scop, instances) = (&sample.scop, &sample.instances);
    let binding = dependences.iter().enumerate().filter(|(_, it)| !it.removable);
    let binding =
        binding.into_group_map_by(|(_, it)| (it.source, it.source_access, it.target, it.target_access));
    let mut links = Vec::new();
    let mut link = |(source, from): End, (target, to): End| {
        let key = (instances.statement(source), from, instances.statement(target), to);
        let pair = [instances.iterators(source), instances.iterators(target)].concat();
        let holds = |it: &Dependence| it.constraints.iter().all(|it| it.holds(&pair, &sample.sizes));
        let found = binding.get(&key).into_iter().flatten().find(|(_, dependence)| holds(dependence));
        links.extend(found.map(|&(dependence, _)| Link { source, target, dependence }));
    };

    let accesses = scop.statements.iter().flat_map(|statement| &statement.accesses);
    let vague = accesses.filter(|it| it.subscripts.contains(&None)).map(|it| it.array).collect_vec();
    let mut cells: FxHashMap<_, (Option<End>, Vec<End>)> = FxHashMap::default();
    for instance in Order::of(sample, &scop.original).sequence.into_iter().map(|it| it as usize) {
        let accesses = scop[instances.statement(instance)].accesses.iter().enumerate();
        for (number, access) in accesses.sorted_by_key(|(_, access)| access.is_write()) {
            let cell = sample.addresses.cell(access, instances.iterators(instance), &sample.sizes);
            let (write, reads) = cells
                .entry((access.array, if vague.contains(&access.array) { 0 } else { cell }))
                .or_default();
            let end = (instance, number);
            write.iter().for_each(|&write| link(write, end));
            if access.is_write() {
                reads.drain(..).for_each(|read| link(read, end));
                *write = Some(end);
            } else {
                reads.push(end);
            }
        }
    }
    links
}

impl Link {
    /// Whether these pieces run the two instances in the wrong order, or at the same time.
    pub fn is_broken(&self, sample: &Sample, dependence: &Dependence, [source, target]: [&Piece; 2]) -> bool {
        let shared = source.dimensions.iter().zip(&target.dimensions).take(source.shared_loops(target));
        let mut times = shared.map(|(first, second)| {
            let early = first.expr.evaluate(sample.instances.iterators(self.source), &sample.sizes);
            (first.mark, early, second.expr.evaluate(sample.instances.iterators(self.target), &sample.sizes))
        });
        match times.find(|(_, early, late)| early != late) {
            _ if dependence.commutes => false,
            Some((Mark::Parallel, ..)) => true,
            Some((Mark::Vector(_), ..))
                if !fits_lanes(&sample.scop, dependence) && !is_within_total(&sample.scop, dependence) =>
            {
                true
            }
            Some((_, early, late)) => early > late,
            None => source.position >= target.position,
        }
    }
}
