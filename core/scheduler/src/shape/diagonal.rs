//! Index-set splitting that frees the bulk of a factorization or a triangular solve from its cycle.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_model::{Constraint, Expr, Result, sets};

use super::Shaper;
use super::nest::Nest;
use super::profile::tile_of;

impl Shaper<'_> {
    /// In a factorization or a triangular solve, a reduction runs up to the diagonal. Its part before the current
    /// tile uses finished values only, so splitting it there frees a plain product from the cycle.
    /// Tells whether that worked; if not, nothing has changed.
    pub(super) fn split_at_diagonal(&mut self, nest: &Nest) -> Result<bool> {
        let before = self.clone();
        for (index, piece) in nest.pieces.iter().enumerate().rev() {
            let Some((tile, size)) = self.diagonal_tile(nest, index)? else { continue };
            let mut time = vec![0; piece.depth()];
            (time[tile], time[piece.depth() - 1]) = (-size, 1);
            let at = piece.position[..piece.depth()].to_vec();
            let step = Step::IndexSetSplit { at, time, rest: Constraint::non_negative(Expr::constant(0)) };
            self.push(step, "sets apart the terms from the current tile; the others are final")?;
        }
        let split = if self.steps.len() > before.steps.len() { &self.nest(&nest.position(0))? } else { nest };
        let is_free = |part: &Vec<usize>| part.len() == 1 && !split.pieces[part[0]].conditions.is_empty();
        let has_worked = self.steps.len() > before.steps.len() && split.components().iter().any(is_free);
        if !has_worked {
            *self = before;
        }
        Ok(has_worked)
    }

    fn diagonal_tile(&self, nest: &Nest, index: usize) -> Result<Option<(usize, i64)>> {
        Ok(self.diagonal(nest, index)?.and_then(|bound| tile_of(&nest.pieces[index], nest.outer + bound)))
    }

    /// The shared loop that most tightly bounds the piece's own innermost loop, if that is a reduction.
    pub(super) fn diagonal(&self, nest: &Nest, index: usize) -> Result<Option<usize>> {
        let piece = &nest.pieces[index];
        let last = piece.depth() - 1;
        let is_alone = self.schedule.under(&piece.position[..=last]).count() == 1;
        let is_deeper = last >= nest.outer + nest.loops();
        if !(is_alone && is_deeper && piece.conditions.is_empty() && self.profile(piece, last)?.reduces(0)) {
            return Ok(None);
        }
        let mut tightest = None;
        for bound in 0..nest.loops() {
            let date = |index: usize| piece.dimensions[index].expr.clone();
            let always = |low: usize, high: usize| {
                let claim = Constraint::at_least(date(high), date(low));
                let cases = self.region.scop[piece.statement].domain.cases.iter();
                cases
                    .map(|case| sets::implies(case, &claim))
                    .process_results(|mut all| all.all(|holds| holds))
            };
            let is_tighter =
                tightest.map_or(Ok(true), |other| always(nest.outer + bound, nest.outer + other))?;
            if is_tighter && always(last, nest.outer + bound)? {
                tightest = Some(bound);
            }
        }
        Ok(tightest)
    }
}
