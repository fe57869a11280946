//! Lists the points of each statement's domain.

use std::ops::Range;

use anyhow::{Result, bail};
use itertools::Itertools;
use kiln_math::{Constraint, Expr};
use kiln_scop::bounds::Bounds;
use kiln_scop::{Scop, StatementId, sets};

/// So many points may be tried for each that may be kept, which bounds the time that a sparse domain takes.
const TRIES_PER_POINT: usize = 8;

/// Numbered statement by statement, so that a number means the same under every schedule.
#[derive(Default)]
pub struct Instances {
    statements: Vec<u32>,
    /// By statement.
    blocks: Vec<Block>,
    /// How many values of each iterator are listed, if not all.
    pub window: Option<i64>,
}

struct Block {
    numbers: Range<usize>,
    depth: usize,
    iterators: Vec<i64>,
}

/// One convex part of a domain.
struct Case {
    constraints: Vec<Constraint>,
    bounds: Vec<Bounds>,
    /// The least value of each iterator in the whole domain, where a window starts.
    least: Vec<i64>,
    /// The most values that an iterator takes.
    longest: i64,
}

impl Instances {
    pub fn of(scop: &Scop, sizes: &[i64], span: Option<i64>, most: usize) -> Result<Instances> {
        let cases: Vec<Vec<Case>> = scop.statement_ids().map(|id| cases(scop, id, sizes)).try_collect()?;
        let depth = scop.statements.iter().map(|it| it.depth()).max().unwrap_or(0).max(1);
        let widest = (most as f64).powf(1.0 / depth as f64).ceil() as i64;
        let longest = cases.iter().flatten().map(|case: &Case| case.longest).max();
        let span = span.filter(|&span| Some(span) < longest);
        let widest = span.map_or(widest, |span| span.min(widest));
        let windows = std::iter::successors(Some(widest), |&window| (window > 1).then_some(window * 4 / 5));
        for window in [span].into_iter().chain(windows.map(Some)) {
            if let Some(instances) = Instances::within(scop, &cases, window, most) {
                return Ok(instances);
            }
        }
        bail!("the region has too many statements to be drawn")
    }

    fn within(scop: &Scop, cases: &[Vec<Case>], window: Option<i64>, most: usize) -> Option<Instances> {
        let mut all = Instances { window, ..Instances::default() };
        let mut tries = most * TRIES_PER_POINT;
        for (number, (statement, cases)) in scop.statements.iter().zip(cases).enumerate() {
            let (first, mut iterators) = (all.len(), Vec::new());
            for (index, case) in cases.iter().enumerate() {
                case.visit(&mut Vec::new(), window, &mut tries, &mut |point| {
                    if case.holds(point) && !cases[..index].iter().any(|earlier| earlier.holds(point)) {
                        all.statements.push(number as u32);
                        iterators.extend_from_slice(point);
                    }
                    (all.statements.len() <= most).then_some(())
                })?;
            }
            all.blocks.push(Block { numbers: first..all.len(), depth: statement.depth(), iterators });
        }
        Some(all)
    }

    pub fn len(&self) -> usize {
        self.statements.len()
    }

    pub fn of_statement(&self, statement: StatementId) -> Range<usize> {
        self.blocks[statement.0].numbers.clone()
    }

    pub fn statement(&self, instance: usize) -> StatementId {
        StatementId(self.statements[instance] as usize)
    }

    pub fn iterators(&self, instance: usize) -> &[i64] {
        let block = &self.blocks[self.statement(instance).0];
        &block.iterators[(instance - block.numbers.start) * block.depth..][..block.depth]
    }
}

fn cases(scop: &Scop, statement: StatementId, sizes: &[i64]) -> Result<Vec<Case>> {
    let (depth, mut cases) = (scop[statement].depth(), Vec::new());
    for constraints in scop[statement].domain.map(|expr| expr.at_sizes(sizes)).cases {
        if sets::is_empty(&constraints)? {
            continue;
        }
        let (mut bounds, mut least, mut longest) = (Vec::new(), Vec::new(), 0);
        for iterator in (0..depth).map(Expr::iterator) {
            bounds.push(Bounds::of(&iterator, &constraints, bounds.len())?);
            let (first, last) = sets::extremes(&constraints, &iterator)?;
            least.push(first.unwrap_or(0));
            longest = first.zip(last).map_or(i64::MAX, |(first, last)| last - first + 1).max(longest);
        }
        cases.push(Case { constraints, bounds, least, longest });
    }
    let least = (0..depth).filter_map(|depth| cases.iter().map(|case| case.least[depth]).min()).collect_vec();
    cases.iter_mut().for_each(|case| case.least = least.clone());
    Ok(cases)
}

impl Case {
    fn holds(&self, point: &[i64]) -> bool {
        self.constraints.iter().all(|constraint| constraint.holds(point, &[]))
    }

    /// `None` once there are too many points.
    fn visit(
        &self,
        point: &mut Vec<i64>,
        window: Option<i64>,
        tries: &mut usize,
        keep: &mut impl FnMut(&[i64]) -> Option<()>,
    ) -> Option<()> {
        let depth = point.len();
        let Some(bounds) = self.bounds.get(depth) else { return keep(point) };
        let value = |expr: &Expr| expr.evaluate(point, &[]);
        let first = bounds.lower.iter().map(value).fold(self.least[depth], i64::max);
        let limit = window.map_or(i64::MAX, |window| self.least[depth].saturating_add(window - 1));
        for value in first..=bounds.upper.iter().map(value).fold(limit, i64::min) {
            *tries = tries.checked_sub(1)?;
            point.push(value);
            self.visit(point, window, tries, keep)?;
            point.pop();
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    fn points(text: &str, sizes: &[i64], most: usize) -> (Vec<Vec<i64>>, Option<i64>) {
        let instances = Instances::of(&sketch(text), sizes, None, most).unwrap();
        ((0..instances.len()).map(|it| instances.iterators(it).to_vec()).collect(), instances.window)
    }

    #[test]
    fn every_point_is_listed_once() {
        let text = "for i in 0..N { for j in i..N { if j % 2 == 0 { A[i][j] = 0; } } }";
        assert_eq!(points(text, &[3], 99), (vec![vec![0, 0], vec![0, 2], vec![1, 2], vec![2, 2]], None));
        assert_eq!(points(text, &[-1], 99), (vec![], None));
    }

    #[test]
    fn long_loops_are_cut_to_a_corner() {
        let (found, window) = points("for i in 5..1000000000 { for j in 0..N { A[i][j] = 0; } }", &[9], 4);
        assert_eq!((found, window), (vec![vec![5, 0], vec![5, 1], vec![6, 0], vec![6, 1]], Some(2)));
    }
}
