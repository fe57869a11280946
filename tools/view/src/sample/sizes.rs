//! Values for the parameters, where the user has chosen none.

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_math::Atom;
use kiln_scop::{Array, Scop, sets, with_budget};

use super::Instances;
use super::census::Census;
use crate::OPERATIONS;

const TIMED_ACCESSES: f64 = 2e9;
const TIMED_CELLS: f64 = 4e6;
/// What other sizes must add to the sum of the logarithms of the statements' instances.
const LEAST_GAIN: f64 = 0.3;

/// Small enough to see each point. They differ, so that a distance tells which parameter it stands for.
pub fn for_picture(census: &Census) -> Vec<i64> {
    let scop = &*census.scop;
    let least = match depth(scop) {
        0 | 1 => 6,
        2 => 5,
        3 => 4,
        _ => 2,
    };
    let sizes = |more: i64| with_lengths(census, |number| least + more + number % 3);
    // Triangles and stencils lose most points of a small box.
    let has_shape = |sizes: &Vec<i64>| {
        let most = |all: Instances| scop.statement_ids().map(|it| all.of_statement(it).len()).max();
        let count = with_budget(OPERATIONS, || Instances::of(scop, sizes, None, 1000)).ok().and_then(most);
        count.is_none_or(|count| count >= [0, 4, 14, 30][depth(scop).min(3)])
    };
    // A loop may start at a large number.
    let bounds = scop.statements.iter().flat_map(|statement| statement.domain.constraints());
    let starts = bounds.map(|it| it.expr.constant_term().abs()).filter(|&it| it > 3).sorted().dedup().take(8);
    (0..4).chain(starts).chain(4..8).map(sizes).find(has_shape).unwrap_or_else(|| sizes(3))
}

/// How many values of a loop are drawn: all that small sizes give, but few of a long loop with fixed bounds.
pub fn span(census: &Census, sizes: &[i64]) -> i64 {
    let (least, largest) =
        ([12, 12, 8, 6, 4][depth(&census.scop).min(4)], sizes.iter().copied().max().unwrap_or(0));
    let wide = (2 * largest + 2).clamp(least, 40);
    if census.longest(sizes) > wide { largest.clamp(least, 40) } else { wide }
}

pub fn for_timing(census: &Census) -> Vec<i64> {
    for_work(census, TIMED_ACCESSES, TIMED_CELLS)
}

/// Round ones at which the loops have about so many accesses, and an array at most about `cells`.
pub fn for_work(census: &Census, accesses: f64, cells: f64) -> Vec<i64> {
    let scop = &*census.scop;
    let unknown = |array: &Array| array.extents.iter().filter(|extent| extent.is_none()).count();
    let largest = cells.powf(1.0 / scop.arrays.iter().map(unknown).max().unwrap_or(0).max(1) as f64);
    // Powers of two would be a worst case for the caches.
    let round = (0..9).flat_map(|power| [10, 15, 20, 30, 50, 70].map(|it| it * 10_i64.pow(power) / 10));
    let round = round.filter(|&size| size > 1).map(|size| (size, with_lengths(census, |_| size)));
    let work = |sizes: &[i64]| census.weighed(sizes, |it| it.accesses.len() as f64).iter().sum::<f64>();
    let mut chosen: Option<Vec<i64>> = None;
    for (size, sizes) in round {
        let is_too_much = size as f64 > largest || work(&sizes) > accesses;
        if is_too_much && chosen.as_ref().is_some_and(|it| work(it) > 0.0) {
            break;
        }
        chosen = chosen.filter(|_| work(&sizes) == 0.0 && size as f64 > largest).or(Some(sizes));
    }
    chosen.expect("there are round sizes")
}

/// The user's values within `limit`, with a note if one was beyond it.
pub fn capped(scop: &Scop, wanted: &[i64], limit: i64) -> Result<(Vec<i64>, Option<String>)> {
    let count = scop.parameters.len();
    ensure!(wanted.len() == count, "the region has {count} parameters, but there are {} sizes", wanted.len());
    let sizes: Vec<i64> = wanted.iter().map(|&size| size.clamp(-limit, limit)).collect();
    let note = (sizes != wanted).then(|| format!("Sizes are capped at {limit} here."));
    Ok((sizes, note))
}

fn depth(scop: &Scop) -> usize {
    scop.statements.iter().map(|statement| statement.depth()).max().unwrap_or(0)
}

/// A parameter that makes no loop longer is a start or an offset, and gets 1.
fn with_lengths(census: &Census, length: impl Fn(i64) -> i64) -> Vec<i64> {
    let constraints = || census.scop.statements.iter().flat_map(|statement| statement.domain.constraints());
    let (mut lengths, mut is_contested) = (0.., false);
    let value = |index: usize| {
        let parameter = Atom::Parameter(index);
        let own = constraints().filter(|it| it.expr.mentions(&|atom| *atom == parameter));
        let signs = own.map(|it| it.expr.coefficient(&parameter) >= 0).unique().collect_vec();
        is_contested |= signs.len() > 1;
        signs.contains(&true).then(|| lengths.next()).flatten().map_or(1, &length)
    };
    let sizes = (0..census.scop.parameters.len()).map(value).collect_vec();
    let is_idle = census.instances(&sizes).contains(&0.0) || !census.scop.context.holds(&[], &sizes);
    if is_contested || is_idle { balanced(census, sizes) } else { sizes }
}

/// One loop's length may be taken from another's, as in `i < n - k`. This climbs to sizes, none of them larger
/// than the largest so far, at which all loops run and a script applies.
fn balanced(census: &Census, mut sizes: Vec<i64>) -> Vec<i64> {
    let scop = &*census.scop;
    let merit = |sizes: &[i64]| {
        let sum: f64 = census.instances(sizes).into_iter().map(f64::ln_1p).sum();
        if scop.context.holds(&[], sizes) { sum } else { sum / 2.0 }
    };
    // A statement may run only for one value of a flag.
    let idle = scop.statements.iter().zip(census.instances(&sizes)).filter(|it| it.1 == 0.0);
    let example = |case: &Vec<_>| with_budget(OPERATIONS, || sets::sample(case)).ok().flatten();
    let examples = idle.filter_map(|it| example(it.0.domain.cases.first()?)).map(|it| it.parameters);
    let (examples, largest) =
        (examples.unique().take(4).collect_vec(), sizes.iter().copied().max().unwrap_or(1));
    let lengths = sizes.iter().map(|&it| it > 1).collect_vec();
    loop {
        let mut candidates = Vec::new();
        for index in 0..sizes.len() {
            let smaller = |size: i64, by: i64| (size / by).max(size.min(2));
            let flags = examples.iter().filter_map(|it| it.get(index).copied()).filter(|&it| it <= largest);
            for value in
                [smaller(sizes[index], 2), smaller(sizes[index], 4), largest].into_iter().chain(flags)
            {
                candidates.push([&sizes[..index], &[value], &sizes[index + 1..]].concat());
            }
            for by in [2, 4, 8].into_iter().filter(|_| lengths[index]) {
                let others = sizes
                    .iter()
                    .enumerate()
                    .map(|(it, &size)| if it == index { size } else { smaller(size, by) });
                candidates.push(others.collect());
            }
        }
        let best =
            candidates.into_iter().unique().map(|it| (merit(&it), it)).min_by(|a, b| b.0.total_cmp(&a.0));
        match best.filter(|it| it.0 > merit(&sizes) + LEAST_GAIN) {
            Some((_, better)) => sizes = better,
            None => return sizes,
        }
    }
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn every_loop_runs_at_the_usual_sizes() {
        for text in [
            "for i in 0..N - K { for j in 0..K { y[i] += x[i + j]; } }",
            "for i in R..N - R { for j in R..M - R { for k in 0..2 * R { B[i][j] += A[i][j + k]; } } }",
            "for i in 0..N - K - L { for j in 0..K { y[i] += x[j]; } for j in 0..L { y[i] += z[j]; } }",
            "for i in 0..N { for j in 0..N { if F == 3 { A[i][j] = 0; } } }",
        ] {
            let census = Census::of(&sketch(text));
            for (sizes, least) in [(for_picture(&census), 6.0), (for_timing(&census), 1e6)] {
                assert!(census.instances(&sizes).iter().all(|&it| it >= least), "{text} at {sizes:?}");
            }
        }
    }
}
