//! What must hold for the raised loops to mean what the source does, in the order in which it can be tested.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr, Formula, Polynomial};
use kiln_scop::Assumption;
use kiln_scop::sets::{self, Space};
use kiln_target::thresholds::MANY_STORES;

use super::checks::{Checks, Point};
use super::dataflow::{Access, Action, Check, Dataflow, Definition, Export, NodeId, Place, Step, all_steps};
use super::obstacle::{Result, refuse};
use super::ranges::{Range, Ranges};
use super::samples::Sample;
use super::symbolic::{Known, Parameters, at_ends};
use super::{calls, names, speculation};
use crate::ir::*;

/// What a loop that ends on data is taken to run, where work is counted.
const UNKNOWN_TRIPS: i64 = 16;

pub struct Guard {
    /// Each may use values that are safe to compute only because the earlier ones hold.
    pub tests: Vec<(Assumption, Formula)>,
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
    preheader: Block,
    tests: Vec<(Assumption, Formula)>,
    available: Vec<Value>,
    /// Where the source first computes each invariant, unless a check fails.
    passed: HashMap<Value, Point>,
    checks: Checks<'a>,
    /// That of the step at hand.
    position: usize,
    needed: HashSet<(Polynomial, Vec<Vec<Constraint>>)>,
}

pub fn guard(
    dataflow: &Dataflow,
    preheader: Block,
    parameters: &mut Parameters,
    ranges: &mut Ranges,
) -> Result<Guard> {
    let (tests, available, passed, position, needed) = Default::default();
    let steps = dataflow.all_steps();
    let checks = Checks::among(&steps);
    let mut collector = Collector {
        dataflow,
        parameters,
        ranges,
        preheader,
        tests,
        available,
        passed,
        checks,
        position,
        needed,
    };
    for step in &steps {
        collector.step(step)?;
        collector.position += 1;
    }
    for (value, export) in &dataflow.exports {
        match export {
            Export::Known(form) => collector.form(*value, &form.polynomial, &form.needs, &steps[0].place)?,
            Export::Result(node) => collector.uses(&[*node], &steps[0].place)?,
            Export::Swapped(forms, trips) => {
                collector.form(*value, &trips.into(), &[], &steps[0].place)?;
                forms
                    .iter()
                    .try_for_each(|it| collector.form(*value, &it.polynomial, &it.needs, &steps[0].place))?
            }
        }
    }
    let stores = collector.stores(&steps)?;
    let Collector { tests, available, checks, parameters, .. } = collector;
    let tests = tests.into_iter().filter(|test| test.1 != Formula::TRUE).unique().collect();
    let tests = checks.before_widths(tests, parameters)?;
    let calls = available.iter().copied().filter(|&step| calls::sets_errno(step)).collect();
    let doubtful = available.into_iter().filter(|&step| parameters.may_change(step)).collect();
    Ok(Guard { tests, doubtful, calls, stores })
}

impl Collector<'_> {
    fn step(&mut self, step: &Step) -> Result {
        let (dataflow, place) = (self.dataflow, &step.place);
        if let Some(access) = dataflow.access(step) {
            self.access(access, place)?;
        }
        match &step.action {
            Action::Pass(invariant) => {
                _ = self.passed.entry(*invariant).or_insert((self.position, place.clone()))
            }
            Action::Need(culprit, needs) => self.form(*culprit, &Polynomial::default(), needs, place)?,
            Action::Expect(culprit, needs) => {
                for need in needs {
                    self.form(*culprit, need, &[], place)?;
                    self.tests.push((Assumption::WholeRows, Formula::constant(0).at_most(need.into())));
                }
            }
            Action::Check(branch, check) => self.check(*branch, check, place)?,
            Action::ReadRow(_) | Action::Note(_) => {}
            Action::While(loop_) => self.uses(&[loop_.again], place)?,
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

    fn access(&mut self, access: &Access, place: &Rc<Place>) -> Result {
        let (culprit, address) = (access.instruction, &access.address);
        let in_row = self.parameters.row_of(&address.polynomial);
        for part in in_row.iter().flat_map(|it| self.parameters.rows.ingredients(it.0)).collect_vec() {
            self.form(culprit, &part, &[], place)?;
        }
        self.form(culprit, in_row.as_ref().map_or(&address.polynomial, |it| &it.1), &address.needs, place)?;
        for number in access.data() {
            self.uses(&[self.parameters.data[number].node], place)?;
            match self.parameters.data[number].known.clone() {
                Known::Counter(ends, place) => {
                    ends.iter().try_for_each(|end| self.form(culprit, &end.into(), &[], &place))?
                }
                Known::Fenced(Range { least, greatest }) => {
                    let sizes = (0..self.parameters.all.len())
                        .filter(|&it| least.uses_parameter(it) || greatest.uses_parameter(it));
                    self.form(culprit, &sizes.map(Polynomial::parameter).sum(), &[], place)?
                }
                Known::Nothing | Known::Between(_) => {}
            }
        }
        Ok(())
    }

    fn check(&mut self, branch: Value, check: &Check, place: &Rc<Place>) -> Result {
        let passes = match check {
            Check::Data(node, _) => return self.uses(&[*node], place),
            Check::Affine(test, needs) => {
                test.exprs().into_iter().try_for_each(|it| self.form(branch, &it.into(), needs, place))?;
                let failing = self.sizes_with(&place.domain.and(&test.negated().condition()), place)?;
                Formula::all(failing.cases.iter().map(|case| Formula::fails(case)))
            }
            Check::Margins(margins, needs) => {
                margins.iter().try_for_each(|it| self.form(branch, it, needs, place))?;
                let least: Vec<_> =
                    margins.iter().map(|it| self.ranges.of(it, &place.domain)).try_collect()?;
                Formula::all(least.into_iter().map(|it| Formula::constant(0).at_most(it.least)))
            }
        };
        if passes == Formula::FALSE {
            return refuse(branch, "a check in it would fail, but for a condition on data");
        }
        self.tests.push((Assumption::ChecksPass, passes));
        Ok(())
    }

    /// The sizes for which a part of a place has any point.
    fn sizes_with(&self, part: &Condition, place: &Place) -> Result<Condition> {
        let space = Space { parameters: self.parameters.all.len(), iterators: place.depth };
        let sizes = space.union(part)?.project_out(space.parameters..space.variables());
        Ok(space.condition(&sizes.simplify())?)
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
        let mut needs = needs.to_vec();
        for tile in &self.parameters.tiles {
            let ends = [&tile.range.first, &(tile.range.end.clone() - Polynomial::constant(1))];
            needs = needs
                .into_iter()
                .flat_map(|it| at_ends(&it, tile.start, ends).unwrap_or(vec![it]))
                .unique()
                .collect();
        }
        for need in &needs {
            self.parameters.values(need).into_iter().try_for_each(|value| self.provide(value, place))?;
            self.need(culprit, need, place)?;
        }
        self.require_no_probe(culprit, polynomial)?;
        self.parameters.values(polynomial).into_iter().try_for_each(|value| self.provide(value, place))
    }

    fn require_no_probe(&self, culprit: Value, polynomial: &Polynomial) -> Result {
        match self.parameters.has_probe(polynomial) {
            true => refuse(
                culprit,
                "it computes with the address of a row, or with where a tile of variable size starts",
            ),
            false => Ok(()),
        }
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
            let at_user = (!user.is_guarded).then(|| (self.position, user.clone()));
            let own = self.passed.get(&step).cloned().or(at_user);
            let own = own.filter(|it| self.checks.let_reach(it, self.parameters)).map(|it| it.1);
            let Some(place) = own.or_else(|| self.neighbour_is_read(step)) else {
                let name = names::quoted(step, "a size or a pointer");
                return refuse(step, format!("{name} is read only under a condition on data"));
            };
            self.tests.push((Assumption::PlainIntegers, (&self.sizes_with(&place.domain, &place)?).into()));
        }
        Ok(())
    }

    /// Where the source reads another field of the struct that this load reads one of, which is then there as a whole.
    fn neighbour_is_read(&self, load: Value) -> Option<Rc<Place>> {
        let owner = |it: Value| {
            let address = (it.opcode() == Some(Opcode::Load)).then(|| it.operand(0))?;
            let indices = address.operands().into_iter().skip(1).map(Value::as_integer).collect_vec();
            let is_field = address.opcode() == Some(Opcode::GetElementPtr)
                && indices.first() == Some(&Some(0))
                && indices.iter().all(Option::is_some);
            let start = if is_field { address.operand(0) } else { address };
            Some(self.parameters.representative(start).unwrap_or(start))
        };
        let own = owner(load).filter(|_| self.parameters.is_irregular())?;
        let is_neighbour = |it: Value| owner(it) == Some(own) && it.shares_struct_with(load);
        let mut just_before = self
            .preheader
            .body()
            .collect_vec()
            .into_iter()
            .rev()
            .take_while(|it| it.effects() != Some(Effects::Unknown) || it.calls("llvm."));
        let places = self
            .passed
            .iter()
            .filter(|it| is_neighbour(*it.0) && self.checks.let_reach(it.1, self.parameters))
            .map(|it| &it.1.1);
        let widest = places.min_by_key(|it| (it.depth, it.domain.cases.clone())).cloned();
        just_before.any(is_neighbour).then(Rc::default).or(widest)
    }

    fn need(&mut self, culprit: Value, need: &Polynomial, place: &Place) -> Result {
        if place.domain.cases.is_empty() || !self.needed.insert((need.clone(), place.domain.cases.clone())) {
            return Ok(());
        }
        let need = self.parameters.affine(need).map_or(need.clone(), |expr| (&expr).into());
        self.require_no_probe(culprit, &need)?;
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
        let is_unit = need.parameters().into_iter().any(|it| self.parameters.is_unit(it));
        let assumption = if is_unit { Assumption::UnitStrides } else { Assumption::PlainIntegers };
        self.tests.push((assumption, Formula::constant(0).at_most(least)));
        Ok(())
    }

    fn stores(&mut self, steps: &[&Step]) -> Result<Formula> {
        let capped = |count: Formula| Formula::min([count, Formula::constant(MANY_STORES)]);
        let is_work = |step: &&&Step| {
            matches!(step.action, Action::Store(..) | Action::Define(_)) && step.place.depth > 0
        };
        let on_data = steps
            .iter()
            .filter(|it| matches!(it.action, Action::While(_)))
            .flat_map(|it| all_steps(&it.action.blocks()[0]));
        let on_data: HashSet<*const Place> = on_data.map(|it| Rc::as_ptr(&it.place)).collect();
        let mut total = Formula::constant(0);
        for place in steps.iter().filter(is_work).map(|step| &step.place).unique_by(|place| Rc::as_ptr(place))
        {
            let mut count =
                Formula::constant(if on_data.contains(&Rc::as_ptr(place)) { UNKNOWN_TRIPS } else { 1 });
            for depth in 0..place.depth {
                let width = self.ranges.of_expr(&Expr::iterator(depth), &place.domain)?.width();
                count = capped(count * capped(width));
            }
            total = total + count;
        }
        Ok(total)
    }
}
