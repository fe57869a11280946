//! About how often each statement runs, at sizes that are too large to list.
//!
//! This is Knuth's estimate of a tree's size: go down the loops by some values, and multiply the lengths on the way.
//! It is exact for boxes.

use std::sync::Arc;

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::bounds::Bounds;
use kiln_scop::{Scop, Statement, sets, with_budget};

use crate::OPERATIONS;

const DESCENTS: usize = 128;
/// Multiples of their roots spread evenly, and do not keep step with each other.
const PRIMES: [f64; 8] = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0];

pub struct Census {
    pub scop: Arc<Scop>,
    /// By statement, case of its domain and iterator.
    bounds: Vec<Vec<Vec<Bounds>>>,
}

impl Census {
    pub fn of(scop: &Scop) -> Census {
        let of_statement = |statement: &Statement| {
            let of_case = |case: &Vec<Constraint>| {
                let projected =
                    |depth| with_budget(OPERATIONS, || Bounds::of(&Expr::iterator(depth), case, depth));
                (0..statement.depth()).map(|depth| projected(depth).unwrap_or_default()).collect()
            };
            statement.domain.cases.iter().map(of_case).collect()
        };
        Census { scop: Arc::new(scop.clone()), bounds: scop.statements.iter().map(of_statement).collect() }
    }

    /// By statement.
    pub fn instances(&self, sizes: &[i64]) -> Vec<f64> {
        let count = |(statement, bounds): (&Statement, &Vec<Vec<Bounds>>)| {
            let cases = &statement.domain.cases;
            let descents = if cases.len() == 1 && cases[0].iter().all(is_side_of_box) { 1 } else { DESCENTS };
            let own = |(case, descent): (usize, usize)| {
                let (point, lengths) = descend(&bounds[case], sizes, descent, descents)?;
                let first = cases.iter().position(|it| it.iter().all(|it| it.holds(&point, sizes)));
                (first == Some(case)).then(|| lengths.iter().product::<f64>())
            };
            let weights = (0..cases.len()).cartesian_product(0..descents).filter_map(own);
            weights.fold(0.0, |sum, it| sum + it) / descents as f64
        };
        self.scop.statements.iter().zip(&self.bounds).map(count).collect()
    }

    /// By statement, what all its instances have of something.
    pub fn weighed(&self, sizes: &[i64], weight: impl Fn(&Statement) -> f64) -> Vec<f64> {
        self.scop.statements.iter().zip(self.instances(sizes)).map(|(it, count)| count * weight(it)).collect()
    }

    /// By statement, from 0 to 1: its part of all loads, stores and operations.
    pub fn shares(&self, sizes: &[i64]) -> Vec<f64> {
        let work = self.weighed(sizes, |it| it.operations() as f64);
        let all = work.iter().sum::<f64>().max(1.0);
        work.into_iter().map(|it| it / all).collect()
    }

    /// The length of the longest loop, in the middle of those around it.
    pub fn longest(&self, sizes: &[i64]) -> i64 {
        let descents = self.bounds.iter().flatten().filter_map(|it| descend(it, sizes, 0, 1));
        descents.flat_map(|it| it.1).fold(0.0, f64::max) as i64
    }

    /// Whether any statement in a loop does. This is no estimate.
    pub fn runs(&self, sizes: &[i64]) -> bool {
        let in_loops = self.scop.statements.iter().filter(|it| it.depth() > 0);
        let mut cases = in_loops.flat_map(|it| it.domain.map(|expr| expr.at_sizes(sizes)).cases);
        cases.any(|case| with_budget(OPERATIONS, || sets::is_empty(&case)) != Ok(true))
    }
}

fn is_side_of_box(constraint: &Constraint) -> bool {
    let iterators = constraint.expr.terms().iter().filter(|it| matches!(it.0, Atom::Iterator(_)));
    constraint.expr.is_affine() && iterators.count() <= 1
}

/// A point, and the length of each loop there.
fn descend(
    bounds: &[Bounds],
    sizes: &[i64],
    descent: usize,
    descents: usize,
) -> Option<(Vec<i64>, Vec<f64>)> {
    let (mut point, mut lengths) = (Vec::new(), Vec::new());
    for (depth, Bounds { lower, upper }) in bounds.iter().enumerate() {
        let first = lower.iter().map(|it| it.evaluate(&point, sizes)).max().unwrap_or(0);
        let last = upper.iter().map(|it| it.evaluate(&point, sizes)).min().unwrap_or(first);
        let length = Some(last as f64 - first as f64 + 1.0).filter(|&it| it > 0.0)?;
        let along = match depth {
            0 => (descent as f64 + 0.5) / descents as f64,
            _ => ((descent as f64 + 0.5) * PRIMES[(depth - 1) % PRIMES.len()].sqrt()).fract(),
        };
        point.push(first + (along * length) as i64);
        lengths.push(length);
    }
    Some((point, lengths))
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn boxes_are_exact_and_other_shapes_are_close() {
        let text = "for i in 0..N { x[i] = 0; for j in 0..i { for k in 0..j { A[j][k] = 1; } } }
                    for i in 0..N { for j in 0..N { if j % 3 == 0 { B[i][j] = 2; } } }";
        let census = Census::of(&sketch(text));
        let counts = census.instances(&[900]);
        assert_eq!(counts[0], 900.0);
        for (count, exact) in counts[1..].iter().zip([900.0 * 899.0 * 898.0 / 6.0, 900.0 * 300.0]) {
            assert!((count / exact - 1.0).abs() < 0.1, "{count} for {exact}");
        }
        assert_eq!(census.instances(&[0]), [0.0; 3]);
        assert!(census.runs(&[1]) && !census.runs(&[0]));
    }
}
