//! Time loops that hand their pointers round. One iteration of the nest's loop takes as many steps as bring them back.

use itertools::Itertools;
use kiln_math::{Constraint, Expr, Formula, Polynomial, Predicate};

use super::loops::incoming;
use super::walk::Walker;
use super::{Action, Branch, Definition, Place};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;
use crate::raise::names;
use crate::raise::obstacle::Result;
use crate::raise::structuring::Item;
use crate::raise::symbolic::{Counted, Form};

const LONGEST_ROUND: usize = 3;

/// For each of the loop's pointers that trade places, the one whose value it takes. `None` unless there are such.
pub fn trades(loop_: Loop) -> Option<Vec<(Value, Value)>> {
    let (latch, phis) =
        (loop_.latch()?, loop_.header().phis().filter(|it| it.ty().is_pointer()).collect_vec());
    let pairs =
        phis.iter().map(|&phi| (phi, incoming(phi, latch))).filter(|it| phis.contains(&it.1) && it.0 != it.1);
    Some(pairs.collect_vec()).filter(|it| !it.is_empty())
}

impl Walker<'_> {
    /// Says whether the loop is one.
    pub(super) fn swapping_loop(
        &mut self,
        loop_: Loop,
        blocks: LoopBlocks,
        counted: &Counted,
        items: &[Item],
    ) -> Result<bool> {
        let (Some(rounds), [first], [end]) =
            (self.rounds(loop_, blocks, counted), &counted.lower[..], &counted.upper[..])
        else {
            return Ok(false);
        };
        let (branch, period, trips) =
            (blocks.exiting.terminator(), rounds[0].1.len() as i64, end.clone() - first.clone());
        let step = |walker: &mut Self, step: i64| {
            let time = first.clone() + Expr::iterator(0) * period + step;
            walker.forget_phis(loop_);
            for induction in &counted.inductions {
                let polynomial = induction.form.polynomial.replace_iterator(0, &time);
                walker
                    .evaluator
                    .scope
                    .define(induction.phi, Ok(Form { polynomial, ..induction.form.clone() }));
            }
            rounds.iter().for_each(|(phi, forms)| {
                walker.evaluator.scope.define(*phi, Ok(forms[step as usize].clone()))
            });
            walker.act(Action::Need(
                branch,
                counted.needs_inside.iter().map(|it| it.replace_iterator(0, &time)).collect(),
            ));
            walker.items(items)?;
            walker.check_steps(blocks, counted)
        };
        let whole = self.evaluator.parameters.computed(Formula::Affine(trips.ceil_div(period)));
        let label = (counted.counter.and_then(names::variable), loop_.location());
        self.act(Action::Need(branch, vec![Polynomial::from(&trips)]));
        self.plain_loop(branch, label, [Expr::constant(0), whole], |walker| {
            for number in 0..period {
                let (test, is_first) = (
                    Predicate::Holds(Constraint::less(Expr::iterator(0) * period + number, trips.clone())),
                    number == 0,
                );
                let domain = if is_first {
                    walker.place.domain.clone()
                } else {
                    walker.narrowed(branch, &test.condition())?
                };
                let (own, ()) =
                    walker.nested(Place { domain, ..*walker.place }, |walker| step(walker, number))?;
                if is_first {
                    walker.steps.extend(own);
                    continue;
                }
                let condition =
                    walker.typed(walker.truth_type(), branch, Definition::Holds(test, Vec::new()));
                walker.act(Action::Branch(Box::new(Branch {
                    condition,
                    sides: [own, Vec::new()],
                    results: Vec::new(),
                })));
            }
            Ok(())
        })?;
        self.evaluator.leave(loop_, counted)?;
        self.swapped = rounds.into_iter().map(|(phi, forms)| (phi, (forms, trips.clone()))).collect();
        Ok(true)
    }

    /// Each pointer with its values in the steps of one round. The loop must carry nothing else.
    fn rounds(
        &mut self,
        loop_: Loop,
        blocks: LoopBlocks,
        counted: &Counted,
    ) -> Option<Vec<(Value, Vec<Form>)>> {
        let trades = trades(loop_).filter(|_| !blocks.tests_last())?;
        (trades.len() + counted.inductions.len() == blocks.header.phis().count()).then_some(())?;
        let source = |phi: &Value| Some(trades.iter().find(|it| it.0 == *phi)?.1);
        let after = |phi: Value, steps: usize| std::iter::successors(Some(phi), source).nth(steps);
        let period =
            (2..=LONGEST_ROUND).find(|&steps| trades.iter().all(|it| after(it.0, steps) == Some(it.0)))?;
        let mut start = |phi: Value| self.evaluator.form(incoming(phi, blocks.preheader)).ok();
        trades
            .iter()
            .map(|it| {
                Some((it.0, (0..period).map(|steps| start(after(it.0, steps)?)).collect::<Option<_>>()?))
            })
            .collect()
    }
}
