//! Index-set splitting that frees the bulk of a factorization or a triangular solve from its cycle.

use itertools::{Itertools, iproduct};
use kiln_clay::Step;
use kiln_math::{Constraint, Expr};
use kiln_scop::{Piece, Result, sets};

use super::profile::tile_of;
use super::subtree::Subtree;
use super::tiler::Tiler;

/// A term needs a result from this iteration of a shared loop, and so has to wait if that is in the current tile.
pub struct Diagonal {
    pub bound: usize,
    /// `None` for the counter of the reduction's own loop.
    source: Option<Expr>,
}

impl Tiler<'_> {
    /// In a factorization or a triangular solve, a reduction runs up to the diagonal. Its part before the current
    /// tile uses finished values only, so splitting it there frees a plain product from the cycle.
    /// Tells whether that worked; if not, nothing has changed.
    pub(super) fn split_at_diagonal(&mut self, nest: &Subtree) -> Result<bool> {
        let before = self.clone();
        for (index, piece) in nest.pieces.iter().enumerate().rev() {
            for Diagonal { bound, source } in self.diagonals(nest, index)? {
                let Some((tile, size)) = tile_of(piece, nest.outer + bound) else { continue };
                let mut time = vec![0; piece.depth()];
                time[tile] = -size;
                time[piece.depth() - 1] = i64::from(source.is_none());
                let (at, rest) = (
                    piece.position[..piece.depth()].to_vec(),
                    Constraint::non_negative(source.unwrap_or_default()),
                );
                let step = Step::IndexSetSplit { at, time, rest };
                self.push(step, "sets apart the terms from the current tile; the others are final")?;
            }
        }
        let split = if self.steps.len() > before.steps.len() { &self.nest(&nest.position(0))? } else { nest };
        let is_free = |part: &Vec<usize>| part.len() == 1 && !split.pieces[part[0]].conditions.is_empty();
        let has_worked = self.steps.len() > before.steps.len() && split.components().iter().any(is_free);
        if !has_worked {
            *self = before;
        }
        Ok(has_worked)
    }

    /// Where the terms of a piece's innermost loop stop being final, if that is a reduction.
    pub(super) fn diagonals(&self, nest: &Subtree, index: usize) -> Result<Vec<Diagonal>> {
        let piece = &nest.pieces[index];
        let last = piece.depth() - 1;
        let is_alone = self.schedule.under(&piece.position[..=last]).count() == 1;
        if !(is_alone && piece.conditions.is_empty() && self.profile(piece, last)?.reduces(0)) {
            return Ok(Vec::new());
        }
        // The reduction's own loop is shared only if nothing else is in the nest; the cycle is then the piece's own.
        let bounds = (0..nest.loops().min(last - nest.outer))
            .filter(|&it| nest.pieces.len() > 1 || !nest.is_parallel(it));
        if self.region.scop[piece.statement].work.accumulator.is_none() {
            let tightest = self.tightest_bounds(nest, piece, bounds)?.into_iter();
            return Ok(tightest.map(|bound| Diagonal { bound, source: None }).collect());
        }
        // The terms may come in any order, so those at either end can wait.
        let accesses = self.profile(piece, nest.outer)?.accesses;
        let Some(write) = accesses.iter().find(|it| it.is_write) else { return Ok(Vec::new()) };
        let reads = accesses.iter().filter(|read| read.array == write.array && read.cell != write.cell);
        let cuts = iproduct!(reads, bounds).filter_map(|(read, bound)| {
            let subscript = write.deltas[bound].iter().position(|delta| delta.abs() == 1)?;
            let distance = (read.cell[subscript].clone() - write.cell[subscript].clone())
                * write.deltas[bound][subscript];
            let source = Some(piece.dimensions[nest.outer + bound].expr.clone() + distance);
            (read.deltas[last - nest.outer][subscript] != 0).then_some(Diagonal { bound, source })
        });
        Ok(cuts.unique_by(|cut| cut.bound).collect())
    }

    /// The shared loops that bound the piece's own innermost loop, less those that another bounds in turn.
    fn tightest_bounds(
        &self,
        nest: &Subtree,
        piece: &Piece,
        bounds: impl Iterator<Item = usize>,
    ) -> Result<Vec<usize>> {
        let always = |low: usize, high: usize| {
            let dimension = |index: usize| piece.dimensions[nest.outer + index].expr.clone();
            let claim = Constraint::at_least(dimension(high), dimension(low));
            let cases = self.region.scop[piece.statement].domain.cases.iter();
            cases.map(|case| sets::implies(case, &claim)).process_results(|mut all| all.all(|holds| holds))
        };
        let mut tightest: Vec<usize> = Vec::new();
        for bound in bounds {
            if !always(piece.depth() - 1 - nest.outer, bound)? {
                continue;
            }
            let mut kept = Vec::new();
            let mut is_needed = true;
            for other in tightest {
                if !always(bound, other)? {
                    is_needed &= !always(other, bound)?;
                    kept.push(other);
                }
            }
            tightest = kept.into_iter().chain(is_needed.then_some(bound)).collect();
        }
        Ok(tightest)
    }
}
