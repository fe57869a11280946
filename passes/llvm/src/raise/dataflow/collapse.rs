//! A loop that numbers the points of several through, as OpenMP's `collapse` writes it, becomes those loops again.

use itertools::Itertools;
use kiln_math::{Expr, Polynomial};

use super::walk::Walker;
use super::{Action, Place};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;
use crate::raise::obstacle::Result;
use crate::raise::structuring::Item;
use crate::raise::symbolic::{Counted, Form};

const MOST_DIVISORS: usize = 3;

impl Walker<'_> {
    /// Says whether the outermost loop is one. The new loops are for shares that start and end with whole rows.
    pub(super) fn collapsed_loop(
        &mut self,
        loop_: Loop,
        blocks: LoopBlocks,
        counted: &Counted,
        items: &[Item],
    ) -> Result<bool> {
        let (phis, branch) = (blocks.header.phis().collect_vec(), blocks.exiting.terminator());
        let ([phi], [first], [end], [induction]) =
            (&phis[..], &counted.lower[..], &counted.upper[..], &counted.inductions[..])
        else {
            return Ok(false);
        };
        let is_counter = induction.form.polynomial == Polynomial::from(&Expr::iterator(0));
        let Some(needs) = self.needs_at_ends(counted).filter(|_| is_counter) else { return Ok(false) };
        let mut divisors = Vec::new();
        while let Some(next) =
            self.next_divisor(loop_, *phi, &divisors).filter(|_| divisors.len() < MOST_DIVISORS)
        {
            divisors.push(next);
        }
        if divisors.is_empty() {
            return Ok(false);
        }
        let (mut ends, mut bounds) = ([first, end].map(Polynomial::from), Vec::new());
        self.act(Action::Need(branch, [needs, vec![ends[0].clone()]].concat()));
        for divisor in &divisors {
            self.act(Action::Need(branch, vec![divisor.clone() - Polynomial::constant(1)]));
            bounds.push(ends.clone().map(|end| {
                let quotient = if end.as_constant() == Some(0) {
                    Expr::constant(0)
                } else {
                    self.evaluator.parameters.quotient(&end, divisor)
                };
                self.act(Action::Expect(
                    branch,
                    vec![divisor.times(&(&quotient).into()).expect("both are fixed") - end],
                ));
                quotient
            }));
            ends = [Polynomial::default(), divisor.clone()];
        }
        bounds.push([Expr::constant(0), self.evaluator.affine(branch, &ends[1])?]);
        self.loops_within(branch, loop_, &bounds, &mut |walker| {
            walker.number_through(*phi, induction.form.is_exact, &divisors);
            walker.items(items)
        })?;
        self.evaluator.leave(loop_, counted)?;
        Ok(true)
    }

    fn loops_within(
        &mut self,
        branch: Value,
        loop_: Loop,
        bounds: &[[Expr; 2]],
        body: &mut dyn FnMut(&mut Self) -> Result,
    ) -> Result {
        let Some((own, inner)) = bounds.split_first() else { return body(self) };
        self.plain_loop(branch, (None, loop_.location()), own.clone(), |walker| {
            walker.loops_within(branch, loop_, inner, body)
        })
    }

    /// Gives the counter its value from one iterator for each divisor, and one for what they leave.
    fn number_through(&mut self, counter: Value, is_exact: bool, divisors: &[Polynomial]) {
        let iterator = |depth: usize| Polynomial::from(&Expr::iterator(depth));
        let mut value = iterator(divisors.len());
        for (depth, divisor) in divisors.iter().enumerate().rev() {
            value = value + divisor.times(&iterator(depth)).expect("a divisor is fixed");
            self.evaluator.scope.quotients.push([value.clone(), divisor.clone(), iterator(depth)]);
        }
        self.evaluator.scope.define(counter, Ok(Form { is_exact, ..Form::exact(value) }));
    }

    /// What the loop divides the rest by, once these divisors have had their turn.
    fn next_divisor(&mut self, loop_: Loop, counter: Value, divisors: &[Polynomial]) -> Option<Polynomial> {
        let (outer, flow) = (self.evaluator.scope.clone(), self.evaluator.flow.clone());
        // The source may not get to these divisions.
        let place = Place { is_guarded: true, domain: self.place.domain.clone(), ..*self.place };
        self.evaluator.scope.place = place.into();
        self.number_through(counter, true, divisors);
        let rest = Polynomial::from(&Expr::iterator(divisors.len()));
        let own = flow
            .blocks(loop_)
            .iter()
            .filter(|&&it| flow.analyses.loop_around(it) == Some(loop_))
            .flat_map(|it| it.body());
        let found =
            own.filter(|it| matches!(it.opcode(), Some(Opcode::SDiv | Opcode::UDiv))).find_map(|division| {
                let evaluator = &mut *self.evaluator;
                (evaluator.form(division.operand(0)).ok()?.polynomial == rest).then_some(())?;
                let divisor = evaluator.form(division.operand(1)).ok()?.polynomial;
                (divisor.is_fixed() && !evaluator.parameters.has_probe(&divisor)).then_some(divisor)
            });
        self.evaluator.scope = outer;
        found
    }
}
