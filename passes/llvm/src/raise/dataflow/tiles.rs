//! Tiles of the source's own, whose size is known only at run time. The nest has the loops over the points alone, each
//! over its whole range. That means the same if no dependence goes backward in them, which `raise::tiling` checks.

use kiln_math::{Expr, Polynomial};

use super::loops::incoming;
use super::walk::Walker;
use super::{Action, Place};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;
use crate::raise::obstacle::Result;
use crate::raise::structuring::Item;
use crate::raise::symbolic::{Counted, Form, Parameter, Tile};

impl Walker<'_> {
    /// Says whether the loop is one over tiles, with none but such around it.
    pub(super) fn tile_loop(&mut self, loop_: Loop, blocks: LoopBlocks, items: &[Item]) -> Result<bool> {
        let flow = self.evaluator.flow.clone();
        let starts_a_loop = |phi: Value| {
            let mut inner = flow.blocks(loop_)[1..].iter().filter_map(|&it| flow.analyses.loop_headed_by(it));
            inner.any(|it| {
                it.preheader().is_some_and(|from| it.header().phis().any(|own| incoming(own, from) == phi))
            })
        };
        let is_candidate = self.place.depth == 0
            && blocks.header.phis().count() == 1
            && blocks.header.phis().all(starts_a_loop);
        let Some(range) = is_candidate.then(|| self.evaluator.stepped(blocks)).flatten() else {
            return Ok(false);
        };
        let runs = range.end.clone() - range.first.clone() - Polynomial::constant(1);
        self.act(Action::Need(blocks.exiting.terminator(), [&range.needs[..], &[runs]].concat()));
        let (phi, parameters) = (range.phi, &mut self.evaluator.parameters);
        let start = parameters.number(Parameter::Probe(phi));
        parameters.tiles.push(Tile { start, range, depth: None });
        self.tiles.push((parameters.tiles.len() - 1, false));
        let (steps, ()) =
            self.nested(Place { domain: self.place.domain.clone(), ..*self.place }, |walker| {
                walker.evaluator.scope.define(phi, Ok(Form::exact(Polynomial::parameter(start))));
                walker.items(items)
            })?;
        self.tiles.pop();
        self.steps.extend(steps);
        self.forget_phis(loop_);
        Ok(true)
    }

    /// Widens a loop over the points of one tile to those of all, and says whether it is one.
    pub(super) fn untile(&mut self, counted: &mut Counted) -> bool {
        let (parameters, depth) = (&mut self.evaluator.parameters, self.place.depth);
        for (number, has_points) in self.tiles.iter_mut().filter(|it| !it.1) {
            let Tile { start, range, depth: known } = &parameters.tiles[*number];
            let (start, range, is_as_deep) =
                (Expr::parameter(*start), range.clone(), known.is_none_or(|it| it == depth));
            let [Some(first), Some(end), Some(step)] =
                [&range.first, &range.end, &range.step].map(|it| parameters.affine(it))
            else {
                continue;
            };
            let next = start.clone() + step;
            let is_clipped = counted
                .upper
                .iter()
                .any(|it| (end.clone() - it.clone()).as_constant().is_some_and(|it| it >= 0));
            if is_as_deep && is_clipped && counted.lower == [start] && counted.upper.contains(&next) {
                counted.lower = vec![first];
                counted.upper.retain(|it| *it != next);
                (*has_points, parameters.tiles[*number].depth) = (true, Some(depth));
                return true;
            }
        }
        false
    }
}
