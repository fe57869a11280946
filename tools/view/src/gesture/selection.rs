//! What can be done with selected points: splitting them off, and tiling with their box.

use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_math::{Constraint, Expr};

use super::Draft;
use crate::picture::hull::Point;

/// The largest coefficient of a cut.
const STEEPEST: i64 = 3;

/// The points `p` with `normal . p >= least`.
struct HalfPlane {
    normal: Point,
    least: i64,
}

impl Draft<'_> {
    pub(super) fn cut(&mut self, selected: &[Point]) -> Result<()> {
        let others = self.points().into_iter().filter(|point| !selected.contains(point)).collect_vec();
        ensure!(!selected.is_empty() && !others.is_empty(), "select some of the points, but not all");
        let directions = if self.axis(1).is_ok() { 0..2 } else { 0..1 };
        let depths: Vec<_> = directions.map(|it| self.axis(it).map(|axis| axis.depth)).try_collect()?;
        let depth = depths[depths.len() - 1];
        let whole = self.held[0].piece.position[..depth].to_vec();
        let sides = separate(selected, others)?;
        let mut at = whole.clone();
        for (number, side) in sides.iter().enumerate() {
            if number > 0 {
                // The next cut is for the selected half alone, which needs a loop of its own for that long.
                let middle = self.recorder.schedule().child_count(&at) / 2;
                self.push(Step::Split { at: [&at[..], &[middle - 1]].concat(), depth })?;
                at[depth - 1] += 1;
            }
            let mut time = vec![0; depth];
            depths.iter().zip(side.normal).for_each(|(depth, factor)| time[depth - 1] = factor);
            self.push(Step::IndexSetSplit { at: at.clone(), time, rest: self.offset(side) })?;
        }
        (1..sides.len()).try_for_each(|_| self.push(Step::Fuse { at: whole.clone() }))
    }

    /// Either the first point of a side or the last of the other may be at a parameter.
    fn offset(&self, side: &HalfPlane) -> Constraint {
        let direction = usize::from(side.normal[0] == 0);
        let symbolic = [0, -1].into_iter().find_map(|constant| {
            Some(Expr::affine(&[], &self.as_parameter(-side.least - constant, direction)?, constant))
        });
        Constraint::non_negative(symbolic.unwrap_or(Expr::constant(-side.least)))
    }

    pub(super) fn tile(&mut self, selected: &[Point]) -> Result<()> {
        let (mut depths, mut sizes) = (Vec::new(), Vec::new());
        for direction in 0..2 {
            let limits = selected.iter().map(|point| point[direction]).minmax().into_option();
            if let Some((least, most)) = limits.filter(|(least, most)| least < most) {
                depths.push(self.axis(direction)?.depth);
                sizes.push(most - least + 1);
            }
        }
        ensure!(!depths.is_empty(), "a tile needs more than one point");
        self.make_perfect(depths[0], depths[depths.len() - 1])?;
        self.push(Step::Tile { at: self.position(self.held[0].piece), depths, sizes })
    }

    /// All that shares the loop at `outer` is tiled, so what has no loop at `inner` is split off, in its order.
    fn make_perfect(&mut self, outer: usize, inner: usize) -> Result<()> {
        let held = &self.held[0].piece.position;
        let around = self.recorder.schedule().under(&held[..outer]).cloned().collect_vec();
        let shallow = || around.iter().enumerate().filter(|it| it.1.depth() < inner);
        let next = shallow().find(|it| it.1.position > *held).map(|it| it.0 - 1);
        let previous = shallow().rfind(|it| it.1.position < *held).map(|it| it.0);
        for last in previous.into_iter().chain(next) {
            self.push(Step::Split { at: self.position(&around[last]), depth: outer })?;
        }
        Ok(())
    }
}

/// Few half-planes, and plain ones, that hold all that is selected and none of the `others`.
fn separate(selected: &[Point], mut others: Vec<Point>) -> Result<Vec<HalfPlane>> {
    let height = |normal: Point, point: &Point| {
        normal[0].saturating_mul(point[0]).saturating_add(normal[1].saturating_mul(point[1]))
    };
    let mut sides = Vec::new();
    while !others.is_empty() {
        let tight = iproduct!(-STEEPEST..=STEEPEST, -STEEPEST..=STEEPEST).filter_map(|(x, y)| {
            Some(HalfPlane { normal: [x, y], least: selected.iter().map(|it| height([x, y], it)).min()? })
        });
        let excluded =
            |side: &HalfPlane| others.iter().filter(|it| height(side.normal, it) < side.least).count();
        // A slanted cut may exclude more of a box's surroundings, but only the box's own sides hold at other sizes.
        let merit = |side: &HalfPlane| {
            let steepness = side.normal[0].abs() + side.normal[1].abs();
            (excluded(side) == others.len(), Reverse(steepness), excluded(side))
        };
        let best = tight.filter(|side| excluded(side) > 0).max_by_key(merit);
        let best = best.context("the selection must be convex: it encloses a point that is not selected")?;
        others.retain(|point| height(best.normal, point) >= best.least);
        sides.push(best);
    }
    Ok(sides)
}
