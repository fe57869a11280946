//! Loops whose step is known only at run time.

use kiln_math::{Expr, Polynomial};

use super::counters::Induction;
use super::{Counted, Evaluator, Form, Needs, Parameter};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;

/// It counts from `first` up to, but not including, `end`. None of these changes in the region.
#[derive(Clone)]
pub struct Stepped {
    pub phi: Value,
    pub first: Polynomial,
    pub end: Polynomial,
    pub step: Polynomial,
    pub needs: Needs,
}

/// A loop over the source's own tiles, which the nest does not have.
pub struct Tile {
    /// The parameter that stands for where a tile starts.
    pub start: usize,
    pub range: Stepped,
    /// That of the loops over its points, once one has been met.
    pub depth: Option<usize>,
}

/// What makes `need` hold for all values of a parameter between two ends. `None` unless it is linear in that.
pub fn at_ends(need: &Polynomial, parameter: usize, ends: [&Polynomial; 2]) -> Option<Needs> {
    let factor = need.factor(&[parameter]).as_constant()?;
    let rest = need.clone() - Polynomial::parameter(parameter) * factor;
    (!rest.parameters().contains(&parameter))
        .then(|| ends.iter().map(|&it| rest.clone() + it.clone() * factor).collect())
}

impl Evaluator {
    pub fn stepped(&mut self, blocks: LoopBlocks) -> Option<Stepped> {
        let is_variable =
            |it: &(Value, Polynomial, bool)| it.1.as_constant().is_none() && !it.0.ty().is_pointer();
        let candidates = self.steps(blocks).into_iter().filter(|it| is_variable(it) && !blocks.tests_last());
        candidates.collect::<Vec<_>>().into_iter().find_map(|(phi, step, is_exact)| {
            let first = self.signed(phi.incoming(blocks.preheader)?).ok()?;
            let (probe, outer) = (self.parameters.number(Parameter::Probe(phi)), self.scope.clone());
            blocks.header.phis().for_each(|it| self.scope.define(it, super::counters::unsteady(it)));
            self.scope.define(phi, Ok(Form::exact(Polynomial::parameter(probe))));
            let (test, mut own) = (blocks.test, Vec::new());
            let margins = self.margins(test, blocks.exiting.successors()[0] != blocks.exit, &mut own);
            self.scope = outer;
            let [margin] = &margins.ok()?[..] else { return None };
            let end = margin.clone() + Polynomial::parameter(probe) + Polynomial::constant(1);
            let is_invariant = |it: &Polynomial| it.is_fixed() && !self.parameters.has_probe(it);
            (is_invariant(&end) && is_invariant(&first.polynomial)).then_some(())?;
            let beyond = end.clone() + step.clone();
            let own = own
                .iter()
                .map(|it| at_ends(it, probe, [&first.polynomial, &beyond]))
                .collect::<Option<Vec<_>>>()?;
            let mut needs =
                [first.needs, own.concat(), vec![step.clone() - Polynomial::constant(1)]].concat();
            needs.extend(
                (!is_exact)
                    .then(|| Polynomial::constant(1 << (super::integers::bits(phi) - 1).min(40)) - beyond),
            );
            Some(Stepped { phi, first: first.polynomial, end, step, needs })
        })
    }

    /// Its iterator counts the trips.
    pub(super) fn count_trips(&mut self, blocks: LoopBlocks) -> Option<Counted> {
        let Stepped { first, end, step, needs, phi: counter } = self.stepped(blocks)?;
        let trips = self.parameters.quotient(&(end - first + step.clone() - Polynomial::constant(1)), &step);
        let iterator = Polynomial::from(&Expr::iterator(self.scope.depth));
        let steps = self.steps(blocks);
        let induction = |(phi, step, is_exact): (Value, Polynomial, bool)| {
            let start = self.form(phi.incoming(blocks.preheader)?).ok()?;
            let polynomial = start.polynomial.clone() + step.times(&iterator)?;
            Some(Induction {
                phi,
                form: Form { polynomial, is_exact: (is_exact || phi == counter) && start.is_exact, ..start },
                step,
            })
        };
        Some(Counted {
            lower: vec![Expr::constant(0)],
            upper: vec![trips],
            counter: Some(counter),
            inductions: steps.into_iter().filter_map(induction).collect(),
            needs_before: needs,
            needs_inside: Vec::new(),
        })
    }
}
