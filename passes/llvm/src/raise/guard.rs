//! What must hold for the raised loops to mean what the source does, in the order in which it can be tested.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Constraint, Expr, Formula, Polynomial};
use kiln_scop::sets::{self, Space};
use kiln_target::thresholds::MANY_STORES;

use super::dataflow::{Action, Dataflow, Definition, Export, NodeId, Place, Step};
use super::obstacle::{Result, refuse};
use super::ranges::Ranges;
use super::samples::Sample;
use super::symbolic::Parameters;
use super::{calls, names, speculation};
use crate::ir::*;

pub struct Guard {
    /// Each may use values that are safe to compute only because the earlier ones hold.
    pub tests: Vec<Formula>,
    /// The loads that were taken to be invariant, although alias analysis cannot tell.
    pub doubtful: Vec<Value>,
    /// The invariant calls that may set `errno`. If one does, the original loops have to do so in their own order.
    pub calls: Vec<Value>,
    /// About how many stores and updates the region makes.
    pub stores: Formula,
}

struct Collector<'a> {
    dataflow: &'a Dataflow,
    parameters: &'a mut Parameters,
    ranges: &'a mut Ranges,
    tests: Vec<Formula>,
    available: Vec<Value>,
    /// Where the source first computes each invariant for certain.
    passed: HashMap<Value, Rc<Place>>,
    needed: HashSet<(Polynomial, Vec<Vec<Constraint>>)>,
}

pub fn guard(dataflow: &Dataflow, parameters: &mut Parameters, ranges: &mut Ranges) -> Result<Guard> {
    let (tests, available, passed, needed) = Default::default();
    let mut collector = Collector { dataflow, parameters, ranges, tests, available, passed, needed };
    let steps = dataflow.all_steps();
    steps.iter().try_for_each(|step| collector.step(step))?;
    for (value, export) in &dataflow.exports {
        match export {
            Export::Known(form) => collector.form(*value, &form.polynomial, &form.needs, &steps[0].place)?,
            Export::Result(node) => collector.uses(&[*node], &steps[0].place)?,
        }
    }
    let stores = collector.stores(&steps)?;
    let Collector { tests, available, .. } = collector;
    let calls = available.iter().copied().filter(|&step| calls::sets_errno(step)).collect();
    let doubtful = available.into_iter().filter(|&step| parameters.may_change(step)).collect();
    Ok(Guard {
        tests: tests.into_iter().filter(|test| *test != Formula::TRUE).unique().collect(),
        doubtful,
        calls,
        stores,
    })
}

impl Collector<'_> {
    fn step(&mut self, step: &Step) -> Result {
        let (dataflow, place) = (self.dataflow, &step.place);
        if let Some(access) = dataflow.access(step) {
            self.form(access.instruction, &access.address.polynomial, &access.address.needs, place)?;
        }
        match &step.action {
            Action::Pass(invariant) => _ = self.passed.entry(*invariant).or_insert_with(|| place.clone()),
            Action::Need(culprit, needs) => self.form(*culprit, &Polynomial::default(), needs, place)?,
            Action::Store(_, value) => self.uses(&[*value], place)?,
            Action::Loop(loop_) => {
                for bound in loop_.lower.iter().chain(&loop_.upper) {
                    self.form(loop_.branch, &bound.into(), &[], place)?;
                }
            }
            Action::Branch(branch) => self.uses(&[branch.condition], place)?,
            Action::Define(node) => match &dataflow[*node].definition {
                Definition::Apply(_, operands) | Definition::Opaque { operands, .. } => {
                    self.uses(operands, place)?
                }
                Definition::Integer(form) => {
                    self.form(dataflow[*node].source, &form.polynomial, &form.needs, place)?
                }
                Definition::Holds(test, needs) => {
                    let mut exprs = test.exprs().into_iter();
                    exprs
                        .try_for_each(|expr| self.form(dataflow[*node].source, &expr.into(), needs, place))?;
                }
                _ => {}
            },
        }
        Ok(())
    }

    /// Makes the arguments among the nodes, and among what they are handed, available.
    fn uses(&mut self, nodes: &[NodeId], place: &Rc<Place>) -> Result {
        let (mut pending, mut seen) = (nodes.to_vec(), HashSet::new());
        while let Some(node) = pending.pop() {
            match &self.dataflow[node].definition {
                Definition::Argument(value) => self.provide(*value, place)?,
                Definition::Handed(sources) if seen.insert(node) => pending.extend(sources),
                _ => {}
            }
        }
        Ok(())
    }

    fn form(
        &mut self,
        culprit: Value,
        polynomial: &Polynomial,
        needs: &[Polynomial],
        place: &Rc<Place>,
    ) -> Result {
        for need in needs {
            self.parameters.values(need).into_iter().try_for_each(|value| self.provide(value, place))?;
            self.need(culprit, need, place)?;
        }
        self.parameters.values(polynomial).into_iter().try_for_each(|value| self.provide(value, place))
    }

    /// A load, a division or arithmetic on floats may be brought forward only where the source would get to it.
    fn provide(&mut self, invariant: Value, user: &Rc<Place>) -> Result {
        for step in self.parameters.recipe(invariant) {
            if self.available.contains(&step) {
                continue;
            }
            self.available.push(step);
            if speculation::is_harmless(step) {
                continue;
            }
            let Some(place) = self.passed.get(&step).or(Some(user).filter(|user| !user.is_guarded)) else {
                let name = names::quoted(step, "a size or a pointer");
                return refuse(step, format!("{name} is read only under a condition on data"));
            };
            let space = Space { parameters: self.parameters.all.len(), iterators: place.depth };
            let reached = space.union(&place.domain)?.project_out(space.parameters..space.variables());
            self.tests.push((&space.condition(&reached.simplify())?).into());
        }
        Ok(())
    }

    fn need(&mut self, culprit: Value, need: &Polynomial, place: &Place) -> Result {
        if place.domain.cases.is_empty() || !self.needed.insert((need.clone(), place.domain.cases.clone())) {
            return Ok(());
        }
        let need = self.parameters.affine(need).map_or(need.clone(), |expr| (&expr).into());
        if let Some(claim) = self.parameters.affine(&need).map(Constraint::non_negative)
            && place.domain.cases.iter().all(|case| sets::implies(case, &claim) == Ok(true))
        {
            return Ok(());
        }
        let least = self.ranges.of(&need, &place.domain)?.least;
        if Sample::several(self.parameters).iter().all(|sample| sample.value(&least) < 0) {
            return refuse(
                culprit,
                "an integer wraps around, or is negative where `/`, `%` or a loop's test needs it not to be",
            );
        }
        self.tests.push(Formula::constant(0).at_most(least));
        Ok(())
    }

    fn stores(&mut self, steps: &[&Step]) -> Result<Formula> {
        let capped = |count: Formula| Formula::min([count, Formula::constant(MANY_STORES)]);
        let is_work = |step: &&&Step| {
            matches!(step.action, Action::Store(..) | Action::Define(_)) && step.place.depth > 0
        };
        let mut total = Formula::constant(0);
        for place in steps.iter().filter(is_work).map(|step| &step.place).unique_by(|place| Rc::as_ptr(place))
        {
            let mut count = Formula::constant(1);
            for depth in 0..place.depth {
                let width = self.ranges.of_expr(&Expr::iterator(depth), &place.domain)?.width();
                count = capped(count * capped(width));
            }
            total = total + count;
        }
        Ok(total)
    }
}
