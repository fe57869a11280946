//! Loops that count.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr, Polynomial};

use super::walk::Walker;
use super::{Action, Carried, Definition, Loop, NodeId, Place, Step};
use crate::ir::{self, *};
use crate::raise::flow::LoopBlocks;
use crate::raise::names;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::structuring::Item;
use crate::raise::symbolic::{Counted, Needs, unsteady};

impl Walker<'_> {
    /// For a loop with one way out. `after` is as for an [`Item::Loop`].
    pub(super) fn any_loop(&mut self, loop_: ir::Loop, body: &[Item], after: &[Item]) -> Result {
        let (blocks, is_irregular) =
            (self.evaluator.flow.loop_blocks(loop_)?, self.evaluator.flow.is_irregular());
        if is_irregular && self.tile_loop(loop_, blocks, body)? {
            return Ok(());
        }
        let mut counted = match self.evaluator.count(loop_) {
            Err(_) if is_irregular && self.place.depth > 0 => return self.while_loop(loop_),
            counted => counted?,
        };
        let (tiles, branch) = (self.tiles.clone(), blocks.exiting.terminator());
        self.act(Action::Need(branch, counted.needs_before.clone()));
        let is_outermost = is_irregular && self.place.depth == 0 && self.tiles.is_empty();
        let is_done = is_outermost
            && (self.swapping_loop(loop_, blocks, &counted, body)?
                || self.collapsed_loop(loop_, blocks, &counted, body)?);
        if !is_done {
            let is_over_points = self.untile(&mut counted);
            self.counted_loop(loop_, blocks, &counted, body, is_over_points)?;
        }
        self.tiles = tiles;
        self.items(after)
    }

    /// The body of a loop with these bounds, which starts at the place at hand.
    pub(super) fn in_loop<T>(
        &mut self,
        culprit: Value,
        [lower, upper]: [&[Expr]; 2],
        walk: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<Step>, T)> {
        let iterator = Expr::iterator(self.place.depth);
        let above = lower.iter().map(|first| Constraint::at_least(iterator.clone(), first.clone()));
        let below = upper.iter().map(|end| Constraint::less(iterator.clone(), end.clone()));
        let domain = self.narrowed(culprit, &Condition::all(above.chain(below).collect()))?;
        self.nested(Place { depth: self.place.depth + 1, domain, ..*self.place }, walk)
    }

    /// A loop of Kiln's own making, which carries nothing.
    pub(super) fn plain_loop(
        &mut self,
        branch: Value,
        (name, location): (Option<String>, Option<Location>),
        [first, end]: [Expr; 2],
        walk: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let (lower, upper) = (vec![first], vec![end]);
        let (body, ()) = self.in_loop(branch, [&lower, &upper], |walker| {
            walker.evaluator.scope.depth = walker.place.depth;
            walk(walker)
        })?;
        self.act(Action::Loop(Box::new(Loop {
            name,
            location,
            branch,
            lower,
            upper,
            carried: Vec::new(),
            body,
        })));
        Ok(())
    }

    /// What makes the needs of a loop's test hold in all its iterations. `None` unless its ends tell.
    pub(super) fn needs_at_ends(&self, counted: &Counted) -> Option<Needs> {
        let ends = [counted.lower[0].clone(), counted.upper.first()?.clone() - 1];
        let is_linear = |need: &Polynomial| need.terms().all(|it| it.1.is_affine());
        let at_ends =
            |need: &Polynomial| ends.each_ref().map(|it| need.replace_iterator(self.place.depth, it));
        counted
            .needs_inside
            .iter()
            .all(is_linear)
            .then(|| counted.needs_inside.iter().flat_map(at_ends).collect())
    }

    /// At the end of an iteration, makes sure that each induction has taken its step.
    pub(super) fn check_steps(&mut self, blocks: LoopBlocks, counted: &Counted) -> Result {
        let branch = blocks.exiting.terminator();
        for induction in &counted.inductions {
            let next = self.evaluator.form(incoming(induction.phi, blocks.latch));
            let next = next.map_err(|obstacle| obstacle.in_the_way_of("a loop's step", branch))?;
            if next.polynomial != self.evaluator.form(induction.phi)?.polynomial + induction.step.clone() {
                return refuse(branch, "a loop's step is not the same in every iteration");
            }
            self.act(Action::Need(branch, next.needs));
        }
        Ok(())
    }

    fn counted_loop(
        &mut self,
        loop_: ir::Loop,
        blocks: LoopBlocks,
        counted: &Counted,
        items: &[Item],
        is_over_points: bool,
    ) -> Result {
        let branch = blocks.exiting.terminator();
        let is_data = |phi: &Value| counted.inductions.iter().all(|induction| induction.phi != *phi);
        let phis = blocks.header.phis().filter(is_data).collect_vec();
        if is_over_points && !phis.is_empty() {
            return refuse(
                branch,
                "a value starts anew in each tile of a size that is known only at run time",
            );
        }
        let initial = phis.iter().map(|&phi| self.data(incoming(phi, blocks.preheader))).collect_vec();
        let (body, carried) = self.in_loop(branch, [&counted.lower, &counted.upper], |walker| {
            walker.evaluator.enter(loop_, counted);
            walker.act(Action::Need(branch, counted.needs_inside.clone()));
            let current =
                phis.iter().map(|&phi| walker.node(phi, Definition::Handed(Vec::new()))).collect_vec();
            walker.data.extend(phis.iter().copied().zip(current.iter().copied()));
            walker.items(items)?;
            walker.check_steps(blocks, counted)?;
            let next = phis.iter().map(|&phi| walker.data(incoming(phi, blocks.latch))).collect_vec();
            Ok(itertools::izip!(initial, current, next).collect_vec())
        })?;

        let carry = |(&phi, (initial, current, next)): (&Value, (NodeId, NodeId, NodeId))| {
            if let Definition::Handed(sources) = &mut self.nodes[current.0].definition {
                *sources = vec![initial, next];
            }
            let last = self.node(phi, Definition::Handed(vec![current]));
            let holder = if blocks.tests_last() { incoming(phi, blocks.latch) } else { phi };
            if self.evaluator.analyses.loops_around(holder.block().unwrap_or(blocks.exit)).contains(&loop_) {
                self.data.insert(holder, last);
            }
            Carried { initial, current, next, last }
        };
        let carried = phis.iter().zip(carried).map(carry).collect();
        match is_over_points {
            true => self.forget_phis(loop_),
            false => self.evaluator.leave(loop_, counted)?,
        }
        let (name, location) = (counted.counter.and_then(names::variable), loop_.location());
        let (lower, upper) = (counted.lower.clone(), counted.upper.clone());
        self.act(Action::Loop(Box::new(Loop { name, location, branch, lower, upper, carried, body })));
        Ok(())
    }

    /// Says that no polynomial gives the loop's variables.
    pub(super) fn forget_phis(&mut self, loop_: ir::Loop) {
        loop_.header().phis().for_each(|phi| self.evaluator.scope.define(phi, unsteady(phi)));
    }
}

pub(super) fn incoming(phi: Value, block: Block) -> Value {
    phi.incoming(block).expect("the block leads to the header")
}
