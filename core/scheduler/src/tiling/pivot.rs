//! Index-set splitting around a pivot: one row or cell that a loop reads throughout, and also updates on its way.

use kiln_clay::Step;
use kiln_math::{Constraint, Expr};
use kiln_scop::{DependenceKind, Result};

use super::profile::AccessPattern;
use super::subtree::Subtree;
use super::tiler::Tiler;

impl Tiler<'_> {
    /// How far past the pivot an iteration of the loop lies, if it has one.
    pub(super) fn past_pivot(&self, nest: &Subtree, index: usize) -> Result<Option<Expr>> {
        let [piece] = &nest.pieces[..] else { return Ok(None) };
        let accesses = self.profile(piece, nest.outer)?.accesses;
        let Some(write) = accesses.iter().find(|it| it.is_write) else { return Ok(None) };
        let past = |read: &AccessPattern| {
            let subscript = write.deltas[index].iter().position(|delta| delta.abs() == 1)?;
            let movers =
                |access: &AccessPattern| access.deltas.iter().filter(|it| it[subscript] != 0).count();
            (read.array == write.array && movers(read) == 0 && movers(write) == 1).then(|| {
                (write.cell[subscript].clone() - read.cell[subscript].clone())
                    * write.deltas[index][subscript]
            })
        };
        let carried =
            nest.edges.iter().filter(|it| it.kind == DependenceKind::Flow && it.signs[index].positive);
        let mut reads = carried.map(|edge| &accesses[edge.target_access]);
        Ok(reads.find_map(past))
    }

    /// Sets apart the iterations of a loop that come after its pivot, and for threads also the pivot's own.
    /// Gives the number of nests that take this one's place; 1 if nothing has changed.
    pub(super) fn split_at_pivot(
        &mut self,
        nest: &Subtree,
        index: usize,
        for_threads: bool,
    ) -> Result<usize> {
        let Some(past) = self.past_pivot(nest, index)? else { return Ok(1) };
        let before = self.clone();
        let cuts = [(1, "these come after the pivot's update"), (0, "sets apart the pivot itself")];
        for (least, reason) in cuts.into_iter().take(1 + usize::from(for_threads)) {
            let at = nest.position(nest.loops() - 1);
            let rest = Constraint::non_negative(past.clone() - least);
            self.push(Step::IndexSetSplit { at, time: Vec::new(), rest }, reason)?;
            let split = self.nest(&nest.position(0))?;
            let parts = split.components();
            if parts.len() == 1 {
                *self = before;
                return Ok(1);
            }
            self.distribute(&split, &parts)?;
        }
        let count = 2 + usize::from(for_threads);
        let mut at = nest.position(0);
        for _ in 0..count {
            if self.past_pivot(&self.nest(&at)?, index)?.is_some() {
                *self = before;
                return Ok(1);
            }
            at[nest.outer] += 1;
        }
        Ok(count)
    }
}
