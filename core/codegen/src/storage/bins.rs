//! Threads that fill one histogram each count in bins of their own, which they then add to it.

use itertools::Itertools;
use kiln_math::Formula;
use kiln_scop::legality::Leeway;
use kiln_scop::{Array, ArrayId, Lifetime, Mark, Schedule, Scop};

use crate::{Buffer, Histogram};

/// With more, a task would spend its time on adding them.
const MOST_BINS: i64 = 4096;

/// Adds an array to `scop` for each histogram in each parallel loop. `extent` gives that of an array's subscript.
pub fn bins(
    scop: &mut Scop,
    schedule: &Schedule,
    leeways: &[Leeway],
    mut extent: impl FnMut(ArrayId, usize) -> Formula,
) -> Vec<(Histogram, Buffer)> {
    let shared = schedule.pieces.iter().filter_map(|piece| {
        let statement = &scop[piece.statement];
        let target = statement.accesses[statement.work.histogram?.read].array;
        let depth = piece.dimensions.iter().position(|it| it.mark == Mark::Parallel)?;
        (leeways[piece.statement.0] == Leeway::Threads)
            .then(|| (piece.statement, target, &piece.position[..=depth]))
    });
    let mut all = Vec::new();
    for (statement, target, home) in shared.unique().collect_vec() {
        let (bins, own) = (ArrayId(scop.arrays.len()), &scop[target]);
        let extents = (0..own.extents.len()).map(|it| extent(target, it)).collect_vec();
        let (name, lifetime) = (format!("{}_bins", own.name), Lifetime::Local { depth: 0 });
        scop.arrays.push(Array {
            name,
            alias: None,
            contiguous: true,
            may_alias: false,
            lifetime,
            ..own.clone()
        });
        let origin = vec![Formula::constant(0); extents.len()];
        all.push((
            Histogram { statement, target, bins },
            Buffer { array: bins, origin, extents, home: home.to_vec() },
        ));
    }
    all
}

pub fn are_few(bins: &Buffer) -> Formula {
    let capped = |count: Formula| {
        Formula::min([Formula::max([count, Formula::constant(0)]), Formula::constant(MOST_BINS + 1)])
    };
    let count = bins.extents.iter().fold(Formula::constant(1), |all, it| capped(all * capped(it.clone())));
    Formula::all([Formula::constant(1).at_most(count.clone()), count.at_most(Formula::constant(MOST_BINS))])
}
