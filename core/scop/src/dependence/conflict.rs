//! Pairs of instances that access the same cell, sorted by how far apart they are in the original order.

use itertools::Itertools;
use kiln_isl::{Result, Set, spend};
use rustc_hash::FxHashMap;

use crate::{Lifetime, Scop, Site};
use kiln_math::Constraint;

/// Pairs in which the source runs first. Constraints are over the source's iterators, then the target's.
pub struct Conflict {
    /// The number of original loops that are in the same iteration for both.
    pub same_loops: usize,
    /// Whether the next loop orders the two; otherwise their places in the text do.
    pub carried: bool,
    pub constraints: Vec<Constraint>,
}

impl Conflict {
    pub fn pairs(&self, scop: &Scop, source: Site, target: Site) -> Result<Set> {
        scop.space(scop[source.statement].depth() + scop[target.statement].depth()).set(&self.constraints)
    }
}

/// Which systems of constraints have no point.
pub type Emptiness = FxHashMap<Vec<Constraint>, bool>;

/// The conflicts from one access to another of the same array. None is empty.
pub fn conflicts(scop: &Scop, source: Site, target: Site, known: &mut Emptiness) -> Result<Vec<Conflict>> {
    let offset = scop[source.statement].depth();
    let subscripts = source.of(scop).subscripts.iter().zip(&target.of(scop).subscripts);
    let same_cell: Vec<Constraint> = subscripts
        .filter_map(|(left, right)| {
            Some(Constraint::equal(left.clone()?, right.as_ref()?.offset_iterators(offset)))
        })
        .collect();
    // As with the fields of an array of structs.
    if same_cell.iter().any(|it| it.as_constant() == Some(false)) {
        return Ok(Vec::new());
    }
    let target_domain = scop[target.statement].domain.map(|expr| expr.offset_iterators(offset));
    let instances = scop[source.statement].domain.and(&target_domain).and(&scop.context);
    let mut found = Vec::new();
    for case in &instances.cases {
        for conflict in orderings(scop, source, target, &[&case[..], &same_cell].concat()) {
            spend(1)?;
            let is_empty = match known.get(&conflict.constraints) {
                Some(&answer) => answer,
                None => {
                    let answer = conflict.pairs(scop, source, target)?.is_empty()?;
                    *known.entry(conflict.constraints.clone()).or_insert(answer)
                }
            };
            if !is_empty {
                found.push(conflict);
            }
        }
    }
    Ok(found)
}

/// The ways in which the source may run first, among the pairs that meet `given`. Some may be empty.
pub fn orderings(scop: &Scop, source: Site, target: Site, given: &[Constraint]) -> Vec<Conflict> {
    let offset = scop[source.statement].depth();
    let fresh_loops = match scop[source.of(scop).array].lifetime {
        Lifetime::Local { depth } => depth,
        Lifetime::Outside | Lifetime::Scratch => 0,
    };

    let mut found = Vec::new();
    let pieces = scop
        .original
        .pieces_of(source.statement)
        .cartesian_product(scop.original.pieces_of(target.statement));
    for (first, second) in pieces {
        let mut tied = [given, &first.conditions_with(second, offset)].concat();
        let shared = first.shared_loops(second);
        for same_loops in 0..=shared {
            let carried = same_loops < shared;
            let dimensions = carried.then(|| {
                let later = second.dimensions[same_loops].expr.offset_iterators(offset);
                (first.dimensions[same_loops].expr.clone(), later)
            });
            if same_loops >= fresh_loops && (carried || first.position < second.position) {
                let mut constraints = tied.clone();
                constraints
                    .extend(dimensions.clone().map(|(earlier, later)| Constraint::less(earlier, later)));
                found.push(Conflict { same_loops, carried, constraints });
            }
            tied.extend(dimensions.map(|(earlier, later)| Constraint::equal(earlier, later)));
        }
    }
    found
}
