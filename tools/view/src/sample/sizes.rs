//! Values for the parameters, where the user has chosen none.

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_math::{Atom, Expr};
use kiln_scop::{Array, Scop, sets, with_budget};

use super::Instances;
use crate::OPERATIONS;

/// Small enough to see each point. They differ, so that a distance tells which parameter it stands for.
pub fn for_picture(scop: &Scop) -> Vec<i64> {
    let least = match depth(scop) {
        0 | 1 => 6,
        2 => 5,
        3 => 4,
        _ => 2,
    };
    let sizes = |more: i64| with_lengths(scop, |number| least + more + number % 3);
    // Triangles and stencils lose most points of a small box.
    let has_shape = |sizes: &Vec<i64>| {
        let most = |all: Instances| scop.statement_ids().map(|it| all.of_statement(it).len()).max();
        let count = with_budget(OPERATIONS, || Instances::of(scop, sizes, None, 1000)).ok().and_then(most);
        count.is_none_or(|count| count >= [0, 4, 14, 30][depth(scop).min(3)])
    };
    // A loop may start at a large number.
    let bounds = scop.statements.iter().flat_map(|statement| statement.domain.constraints());
    let starts = bounds.map(|it| it.expr.constant_term().abs()).filter(|&it| it > 3).sorted().dedup().take(8);
    (0..4).chain(starts).map(sizes).find(has_shape).unwrap_or_else(|| sizes(3))
}

/// How many values of a loop are drawn: all that small sizes give, but few of a long loop with fixed bounds.
pub fn span(scop: &Scop, sizes: &[i64]) -> i64 {
    let least = [12, 12, 8, 6, 4][depth(scop).min(4)];
    (2 * sizes.iter().copied().max().unwrap_or(0) + 2).clamp(least, 40)
}

/// Round ones at which the boxes around the loops have about so many accesses, and an array at most about `cells`.
pub fn for_work(scop: &Scop, accesses: f64, cells: f64) -> Vec<i64> {
    let unknown = |array: &Array| array.extents.iter().filter(|extent| extent.is_none()).count();
    let largest = cells.powf(1.0 / scop.arrays.iter().map(unknown).max().unwrap_or(0).max(1) as f64);
    // Powers of two would be a worst case for the caches.
    let round = (0..9).flat_map(|power| [10, 15, 20, 30, 50, 70].map(|it| it * 10_i64.pow(power) / 10));
    let round = round.filter(|&size| size > 1 && size as f64 <= largest.max(2.0)).collect_vec();
    let fits = |&size: &i64| {
        with_budget(OPERATIONS, || accesses_in_boxes(scop, &with_lengths(scop, |_| size)))
            .is_ok_and(|it| it <= accesses)
    };
    let size = round[round.partition_point(fits).saturating_sub(1)];
    with_lengths(scop, |_| size)
}

fn accesses_in_boxes(scop: &Scop, sizes: &[i64]) -> kiln_scop::Result<f64> {
    let mut sum = 0.0;
    for statement in &scop.statements {
        for case in statement.domain.map(|expr| expr.at_sizes(sizes)).cases {
            if sets::is_empty(&case)? {
                continue;
            }
            let mut count = statement.accesses.len() as f64;
            for iterator in (0..statement.depth()).map(Expr::iterator) {
                let (least, most) = sets::extremes(&case, &iterator)?;
                count *= least.zip(most).map_or(1.0, |(least, most)| most as f64 - least as f64 + 1.0);
            }
            sum += count;
        }
    }
    Ok(sum)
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
fn with_lengths(scop: &Scop, length: impl Fn(i64) -> i64) -> Vec<i64> {
    let mut lengths = 0..;
    let value = |index: usize| {
        let mut constraints = scop.statements.iter().flat_map(|statement| statement.domain.constraints());
        let parameter = Atom::Parameter(index);
        let lengthens = constraints
            .any(|it| it.expr.mentions(&|atom| *atom == parameter) && it.expr.coefficient(&parameter) >= 0);
        lengthens.then(|| lengths.next()).flatten().map_or(1, &length)
    };
    (0..scop.parameters.len()).map(value).collect()
}
