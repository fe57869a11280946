//! Fits a short condition to the samples in which a script has merit.

use itertools::{Itertools, izip};
use kiln_clay::{Limit, When};

use super::samples::Feature;

const MOST_CASES: usize = 3;
const MOST_LIMITS: usize = 5;
/// The mean merit that a comparison has to add, and a case.
const LIMIT_PRICE: f64 = 0.002;
const CASE_PRICE: f64 = 0.01;
/// Bounds are 1, 2, 3, 4, 6, 8, 12 and so on.
const BOUNDS: usize = 70;

#[derive(Clone, Copy, PartialEq)]
struct Cut {
    feature: usize,
    is_least: bool,
    bound: usize,
}

struct Fit {
    /// By feature and sample, the number of the greatest bound that is not above the value.
    ranks: Vec<Vec<usize>>,
    samples: usize,
}

fn bound(number: usize) -> i64 {
    if number < 3 { number as i64 } else { (3 + (number as i64 + 1) % 2) << ((number - 3) / 2) }
}

/// With whether it holds in each sample.
pub fn fit(features: &[Feature], merits: &[f64]) -> (When, Vec<bool>) {
    let bounds = (0..BOUNDS).map(bound).collect_vec();
    let rank = |value: &i64| bounds.partition_point(|it| it <= value) - 1;
    let fit = Fit {
        ranks: features.iter().map(|it| it.values.iter().map(rank).collect()).collect(),
        samples: merits.len(),
    };

    let (mut open, mut holds, mut cases) = (merits.to_vec(), vec![false; merits.len()], Vec::new());
    while cases.len() < MOST_CASES {
        // Where losses are all around, no single cut gains. Taking them lightly at first finds the way in.
        let lenient = open.iter().map(|&it| it.max(it / 8.0)).collect_vec();
        let cuts = fit.improve(fit.improve(Vec::new(), &lenient), &open);
        if fit.worth(&cuts, &open) < CASE_PRICE {
            break;
        }
        fit.inside(&cuts)
            .collect_vec()
            .into_iter()
            .for_each(|sample| (open[sample], holds[sample]) = (0.0, true));
        let limit = |it: &Cut| Limit {
            factors: features[it.feature].factors.clone(),
            is_least: it.is_least,
            bound: bound(it.bound),
        };
        cases.push(cuts.iter().sorted_by_key(|it| it.feature).map(limit).collect());
    }
    (if cases.iter().any(Vec::is_empty) { When::always() } else { When { cases } }, holds)
}

impl Fit {
    fn inside(&self, cuts: &[Cut]) -> impl Iterator<Item = usize> {
        (0..self.samples).filter(|&sample| {
            cuts.iter().all(|it| (self.ranks[it.feature][sample] >= it.bound) == it.is_least)
        })
    }

    fn worth(&self, cuts: &[Cut], merits: &[f64]) -> f64 {
        self.inside(cuts).map(|it| merits[it]).sum::<f64>() / self.samples as f64
            - LIMIT_PRICE * cuts.len() as f64
    }

    /// Adds, replaces and drops single cuts while that gains.
    fn improve(&self, mut cuts: Vec<Cut>, merits: &[f64]) -> Vec<Cut> {
        for _ in 0..3 * MOST_LIMITS {
            let without = (0..cuts.len()).map(|place| [&cuts[..place], &cuts[place + 1..]].concat());
            let bases = without.chain((cuts.len() < MOST_LIMITS).then(|| cuts.clone()));
            let changed = bases.flat_map(|base| {
                let longer = self.best_cut(&base, merits).map(|it| [&base[..], &[it]].concat());
                longer.into_iter().chain([base])
            });
            match changed
                .map(|it| (self.worth(&it, merits), it))
                .max_by(|left, right| left.0.total_cmp(&right.0))
            {
                Some((worth, better)) if worth > self.worth(&cuts, merits) + 1e-9 => cuts = better,
                _ => break,
            }
        }
        cuts
    }

    /// Of equal cuts, the one that lets the least through.
    fn best_cut(&self, cuts: &[Cut], merits: &[f64]) -> Option<Cut> {
        let (inside, mut best) = (self.inside(cuts).collect_vec(), (0.0, None));
        for (feature, ranks) in self.ranks.iter().enumerate() {
            let mut sums = [0.0; BOUNDS];
            inside.iter().for_each(|&sample| sums[ranks[sample]] += merits[sample]);
            let (mut above, mut below) = (0.0, 0.0);
            for (high, low) in izip!((1..BOUNDS).rev(), 1..BOUNDS) {
                (above, below) = (above + sums[high], below + sums[low - 1]);
                for (total, is_least, bound) in [(above, true, high), (below, false, low)] {
                    if total > best.0 + 1e-9 {
                        best = (total, Some(Cut { feature, is_least, bound }));
                    }
                }
            }
        }
        best.1
    }
}

#[cfg(test)]
mod tests {
    use kiln_clay::Factor;

    use super::*;

    #[test]
    fn bounds_are_round_and_grow() {
        assert_eq!((0..10).map(bound).collect_vec(), [0, 1, 2, 3, 4, 6, 8, 12, 16, 24]);
        assert!(bound(BOUNDS - 1) < kiln_clay::limits::PRODUCT);
    }

    #[test]
    fn two_separate_corners_are_found() {
        let grid = (0..40).cartesian_product(0..40).collect_vec();
        let feature = |number, values| Feature { factors: vec![Factor::Parameter(number)], values };
        let features = [
            feature(0, grid.iter().map(|it| it.0).collect()),
            feature(1, grid.iter().map(|it| it.1).collect()),
        ];
        let wins = grid.iter().map(|&(x, y)| x >= 16 && y >= 24 || x < 12 && y < 16).collect_vec();
        let (when, holds) = fit(&features, &wins.iter().map(|&it| if it { 1.0 } else { -5.0 }).collect_vec());
        assert_eq!((holds, when.cases.iter().map(Vec::len).collect_vec()), (wins, vec![2, 2]));
    }
}
