//! Dragging a polygon, or one of its handles, within its plane.

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::Atom;

use super::Draft;

impl Draft<'_> {
    pub(super) fn shift(&mut self, by: [i64; 2]) -> Result<()> {
        for direction in (0..2).filter(|&direction| by[direction] != 0) {
            let (at, depth) = (self.gesture.at.clone(), self.axis(direction)?.depth);
            // The directive subtracts.
            self.push(match self.as_parameter(-by[direction], direction) {
                Some(parameters) => Step::Shift { at, depth, parameters, constant: 0 },
                None => Step::Shift { at, depth, parameters: Vec::new(), constant: -by[direction] },
            })?;
        }
        Ok(())
    }

    pub(super) fn pull(&mut self, handle: [i64; 2], by: [i64; 2], reshape: bool) -> Result<()> {
        let points = self.points();
        let length = |direction: usize| {
            let limits = points.iter().map(|point| point[direction]).minmax().into_option();
            limits.map_or(1, |(least, most)| (most - least).max(1)) as f64
        };
        // How far the handle has gone outwards, in lengths of the polygon.
        let outwards = [0, 1].map(|it| (handle[it] * by[it]) as f64 / length(it));
        let at = self.gesture.at.clone();
        match handle {
            [_, 0] => self.stretch(0, 1.0 + outwards[0]),
            [0, _] => self.stretch(1, 1.0 + outwards[1]),
            // Towards the opposite corner.
            _ if outwards.iter().all(|&it| it <= -0.5) => self.push(Step::Interchange {
                at,
                depth: self.axis(0)?.depth,
                other_depth: self.axis(1)?.depth,
            }),
            _ => {
                let slopes = [0, 1].map(|it| (by[it] * handle[1 - it]) as f64 / length(1 - it));
                let direction = usize::from(slopes[1].abs() > slopes[0].abs());
                self.shear(direction, slopes[direction].round() as i64, reshape)
            }
        }
    }

    fn stretch(&mut self, direction: usize, ratio: f64) -> Result<()> {
        let (at, depth) = (self.gesture.at.clone(), self.axis(direction)?.depth);
        if ratio <= 0.0 {
            self.push(Step::Reverse { at: at.clone(), depth })?;
        }
        match ratio.abs() {
            size if size >= 1.5 => self.push(Step::Grain { at, depth, factor: size.round() as i64 }),
            size if size <= 0.75 && ratio > 0.0 => self.push(Step::Densify { at, depth }),
            _ => Ok(()),
        }
    }

    /// Adds a multiple of the other coordinate, or for a reshape of the original iterator that it follows.
    fn shear(&mut self, direction: usize, slope: i64, reshape: bool) -> Result<()> {
        let (at, depth, other) =
            (self.gesture.at.clone(), self.axis(direction)?.depth, self.axis(1 - direction)?);
        if slope == 0 {
            return Ok(());
        }
        if !reshape {
            return self.push(Step::Skew { at, depth, by_depth: other.depth, factor: -slope });
        }
        let own = &self.axis(direction)?.expr;
        let iterators = other.expr.terms().iter().filter_map(|term| match term {
            (Atom::Iterator(index), factor) => Some((*index, factor.signum())),
            _ => None,
        });
        let (index, sign) = (iterators.min_by_key(|&(index, _)| own.uses_iterator(index)))
            .context("the other axis follows no iterator")?;
        self.push(Step::Reshape { at, depth, iterator: index + 1, factor: -slope * sign })
    }
}
