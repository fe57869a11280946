//! Replaces the regions of a module, and says which of them cannot be kept.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_dialect::APPLIED;
use kiln_driver::{Author, Failure, Job};
use kiln_scop::guarded;

use super::{Symbols, write};
use crate::ir::prelude::*;
use crate::lifted::Lifted;

/// The operations that the scheduler's script may make of a region: so many, and so many for each that it had.
const CODE_OPERATIONS: usize = 30_000;
const CODE_GROWTH: usize = 30;

/// Gives what has taken the place of each region. After a failure the module is of no use.
pub fn replace_all<'c>(
    jobs: &[(&Lifted<'c>, &Job)],
    instruments: bool,
) -> Result<Vec<OperationRef<'c>>, Vec<Failure>> {
    let (mut symbols, mut replacements, mut failures) = (Symbols::default(), Vec::new(), Vec::new());
    for own in jobs.chunk_by(|left, right| left.0.function() == right.0.function()).rev() {
        let (function, known) = (own[0].0.function(), failures.len());
        symbols.enter(function);
        // A region may use the results of earlier ones.
        let places: HashMap<Key<OperationRef>, usize> =
            function.descendants().into_iter().map(Key).zip(0..).collect();
        let written =
            own.iter().sorted_by_key(|it| places[&Key(it.0.first())]).rev().filter_map(|&(lifted, job)| {
                let replacement = replace(&mut symbols, lifted, job, instruments)
                    .map_err(|why| failures.push((job.number, why)));
                Some((job.number, replacement.ok()?))
            });
        let written = written.collect_vec();
        if let (true, Err(why)) = (failures.len() == known, function.check()) {
            let culprits = written.iter().filter_map(|it| Some((it.0, it.1.check().err()?))).collect_vec();
            let blamed = if culprits.is_empty() {
                written.iter().map(|it| (it.0, why.clone())).collect()
            } else {
                culprits
            };
            failures.extend(
                blamed.into_iter().map(|it| (it.0, format!("the new loops would not be valid IR: {}", it.1))),
            );
        }
        replacements.extend(written.into_iter().map(|it| it.1));
    }
    replacements.reverse();
    if failures.is_empty() { Ok(replacements) } else { Err(failures) }
}

fn replace<'c>(
    symbols: &mut Symbols<'c>,
    lifted: &Lifted<'c>,
    Job { planned, programs, .. }: &Job,
    instruments: bool,
) -> Result<OperationRef<'c>, String> {
    let (limit, known) =
        (CODE_OPERATIONS + CODE_GROWTH * size(&lifted.ties.operations), symbols.added().len());
    let replacement = guarded(|| write(symbols, lifted, programs, planned.target.machine, instruments))?;
    if planned.author == Author::Scheduler && size(&[replacement]) + size(&symbols.added()[known..]) > limit {
        return Err(format!("the new loops would have more than {limit} operations"));
    }
    replacement
        .edit()
        .set_attribute(APPLIED, kiln_dialect::to_attribute(replacement.borrow_context(), &planned.script));
    Ok(replacement)
}

fn size(operations: &[OperationRef]) -> usize {
    operations.iter().map(|operation| operation.descendants().len()).sum()
}
