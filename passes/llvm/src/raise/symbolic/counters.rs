//! Loops: which variables advance by a fixed step, and how often the body runs.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr, Formula, Polynomial, Predicate};

use super::conditions::Extreme;
use super::integers::bits;
use super::{Evaluator, Form, Needs, Parameter};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::{limits, names};

/// A loop whose iterator runs from the greatest of `lower` up to, but not including, the least of `upper`.
pub struct Counted {
    pub lower: Vec<Expr>,
    pub upper: Vec<Expr>,
    /// The phi that the loop is named after.
    pub counter: Option<Value>,
    pub inductions: Vec<Induction>,
    pub needs_before: Needs,
    pub needs_inside: Needs,
}

pub struct Induction {
    pub phi: Value,
    pub form: Form,
    pub step: Polynomial,
}

impl Evaluator {
    /// Analyses a loop that starts in the current scope.
    pub fn count(&mut self, loop_: Loop) -> Result<Counted> {
        let blocks = self.flow.loop_blocks(loop_)?;
        let counted = self.count_to_exit(loop_, blocks);
        if !self.flow.is_irregular() {
            return counted;
        }
        let mut counted = counted.or_else(|why| self.count_trips(blocks).ok_or(why))?;
        // A bound with a floor in it would keep the loop from getting copies and lanes.
        for end in counted.upper.iter_mut().filter(|it| !it.uses_iterators()) {
            if !self.parameters.has_probe(&(&*end).into()) {
                *end = self.parameters.computed(Formula::Affine(end.clone()));
            }
        }
        Ok(counted)
    }

    /// The same, whatever other ways out the loop has.
    pub fn count_to_exit(&mut self, loop_: Loop, blocks: LoopBlocks) -> Result<Counted> {
        let branch = blocks.exiting.terminator();
        if self
            .analyses
            .loops_around(blocks.header)
            .filter(|it| self.parameters.blocks.contains(&it.header()))
            .count()
            > limits::DEPTH
        {
            return refuse(branch, format!("its loops are more than {} deep", limits::DEPTH));
        }
        let steps = self.steps(blocks);
        let mut counted =
            self.start(blocks, steps).map_err(|it| it.in_the_way_of("a loop's start", branch))?;

        let outer = self.scope.clone();
        self.enter(loop_, &counted);
        let mut needs = Vec::new();
        let test = self.test(blocks.test, true, &mut needs);
        self.scope = outer;
        let test = test.map_err(|obstacle| obstacle.in_the_way_of("a loop's end", branch))?;
        let goes_on = if blocks.exiting.successors()[0] == blocks.exit { test.negated() } else { test };
        for conjunct in goes_on.conjuncts() {
            if counted.limit(conjunct, self.scope.depth, blocks.tests_last()).is_none() {
                return refuse(branch, "a loop does not count steadily towards a limit");
            }
        }
        let depth = self.scope.depth;
        for need in needs.into_iter().unique() {
            // A test at the top also runs once with the value that fails it.
            if !blocks.tests_last() {
                counted
                    .needs_before
                    .extend(counted.lower.iter().map(|first| need.replace_iterator(depth, first)));
            }
            let tested = Expr::iterator(depth) + i64::from(!blocks.tests_last());
            counted.needs_inside.push(need.replace_iterator(depth, &tested));
        }
        Ok(counted)
    }

    /// Moves the scope into the body.
    pub fn enter(&mut self, loop_: Loop, counted: &Counted) {
        self.scope.depth += 1;
        for phi in loop_.header().phis() {
            let induction = counted.inductions.iter().find(|induction| induction.phi == phi);
            self.scope.forms.insert(phi, induction.map_or_else(|| unsteady(phi), |it| Ok(it.form.clone())));
        }
    }

    /// The phis that gain the same in every iteration, each with that step and whether it is added without wrapping.
    pub(super) fn steps(&mut self, blocks: LoopBlocks) -> Vec<(Value, Polynomial, bool)> {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let probe = |phi: Value| (phi, Polynomial::parameter(self.parameters.number(Parameter::Probe(phi))));
        let is_whole =
            |phi: &Value| phi.ty().is_pointer() || phi.ty().integer_bits().is_some_and(|bits| bits > 1);
        let probes = blocks.header.phis().filter(is_whole).map(probe).collect_vec();
        self.scope.forms.extend(blocks.header.phis().map(|phi| (phi, unsteady(phi))));
        self.scope.forms.extend(probes.iter().map(|(phi, probe)| (*phi, Ok(Form::exact(probe.clone())))));
        let steps = probes.into_iter().filter_map(|(phi, probe)| {
            let next = self.form(phi.incoming(blocks.latch)?).ok()?;
            let step = next.polynomial - probe;
            // An integer that adds up what it loads is better off as data.
            let is_certain =
                self.parameters.values(&step).into_iter().all(|it| self.parameters.is_certain(it));
            let is_width = |it: usize| matches!(self.parameters.all[it], Parameter::Width(_));
            let is_steady = step.is_fixed()
                && !self.parameters.has_probe(&step)
                && !step.parameters().into_iter().any(is_width);
            (is_steady && (is_certain || phi.ty().is_pointer())).then_some((phi, step, next.is_exact))
        });
        let steps = steps.collect();
        self.scope = outer;
        steps
    }

    /// Where it can, the iterator is the source's own counter; otherwise it counts trips from 0.
    fn start(&mut self, blocks: LoopBlocks, steps: Vec<(Value, Polynomial, bool)>) -> Result<Counted> {
        let initial = |phi: Value| phi.incoming(blocks.preheader).expect("the preheader leads to the header");
        let iterator = Expr::iterator(self.scope.depth);
        let is_tested = |phi: Value| feeds(phi, blocks.test, 4);
        let of_do_loop = steps.iter().find(|it| names::is_of_do_loop(it.0) && it.1.as_constant() == Some(1));
        let counter = of_do_loop.or_else(|| steps.iter().min_by_key(|(phi, ..)| !is_tested(*phi)));
        let mut counted = Counted {
            lower: vec![Expr::constant(0)],
            upper: Vec::new(),
            counter: counter.map(|counter| counter.0),
            inductions: Vec::new(),
            needs_before: Vec::new(),
            needs_inside: Vec::new(),
        };
        if let Some((phi, step, is_exact)) =
            counter.filter(|it| it.1.as_constant() == Some(1) && !it.0.ty().is_pointer())
        {
            let plain = self.form(initial(*phi)).map(|form| vec![form]);
            let options = plain.or_else(|_| self.options(initial(*phi), Extreme::Greatest, true, 3))?;
            let lower = options.iter().map(|form| self.parameters.affine(&form.polynomial));
            if let Some(lower) = lower.collect::<Option<Vec<Expr>>>() {
                let shift = self.start_of_section(blocks, *phi).unwrap_or_default();
                counted.lower = lower.into_iter().map(|it| it + shift.clone()).collect();
                counted.needs_before.extend(options.iter().flat_map(|form| form.needs.clone()));
                let is_exact = *is_exact && options.iter().all(|form| form.is_exact);
                let form = Form { is_exact, ..Form::exact((&(iterator.clone() - shift)).into()) };
                counted.inductions.push(Induction { phi: *phi, form, step: step.clone() });
            }
        }
        let [first] = &counted.lower[..] else { return Ok(counted) };
        let trips = Polynomial::from(&(iterator - first.clone()));
        for (phi, step, is_exact) in steps {
            let is_new = counted.inductions.iter().all(|induction| induction.phi != phi);
            let start = self.form(initial(phi));
            let start = if Some(phi) == counted.counter && is_new { Some(start?) } else { start.ok() };
            let is_certain = |it: &Form| {
                self.parameters.values(&it.polynomial).iter().all(|&it| self.parameters.is_certain(it))
            };
            let is_wanted = |it: &Form| is_new && (is_tested(phi) || phi.ty().is_pointer() || is_certain(it));
            if let Some(start) = start.filter(is_wanted) {
                let polynomial = start.polynomial.clone() + step.times(&trips).expect("the step is fixed");
                let form = Form { polynomial, is_exact: is_exact && start.is_exact, ..start };
                counted.inductions.push(Induction { phi, form, step });
            }
        }
        Ok(counted)
    }

    /// flang counts the cells of `a(k + 1:n)` from 1. Gives the `k`, with which the iterator is the subscript that is stored to.
    fn start_of_section(&mut self, blocks: LoopBlocks, phi: Value) -> Option<Expr> {
        (names::is_of_do_loop(phi) && bits(phi) == 64 && self.scope.depth > 0).then_some(())?;
        let store = blocks.latch.body().filter(|it| it.opcode() == Some(Opcode::Store)).last()?;
        let (outer, probe) = (self.scope.clone(), self.parameters.number(Parameter::Probe(phi)));
        self.scope.forms.extend(blocks.header.phis().map(|phi| (phi, unsteady(phi))));
        self.scope.forms.insert(phi, Ok(Form::exact(Polynomial::parameter(probe))));
        let address = self.form(store.operand(1));
        self.scope = outer;
        let address = address.ok()?.polynomial;
        let (step, rest) =
            (address.factor(&[probe]).as_constant().filter(|&it| it > 0)?, address.factor(&[]));
        let is_in_row = |&it: &usize| rest.iterator_coefficient(it) == step;
        Some((0..self.scope.depth).filter(is_in_row).map(Expr::iterator).sum())
    }

    /// A phi that nothing has given a form: it joins two ways, or its loop has ended.
    pub(super) fn phi(&mut self, phi: Value) -> Result<Form> {
        if let [only] = phi.operands()[..] {
            return self.form(only);
        }
        let Some(loop_) = phi.block().and_then(|block| self.analyses.loop_headed_by(block)) else {
            return refuse(
                phi,
                format!("{}, which is set under a condition", names::quoted(phi, "a variable")),
            );
        };
        let counted = self.count(loop_).or_else(|_| unsteady(phi))?;
        self.leave(loop_, &counted)?;
        self.scope.forms[&phi].clone()
    }

    /// Gives the loop's phis the values that its last test saw.
    pub fn leave(&mut self, loop_: Loop, counted: &Counted) -> Result {
        let tests_last = self.flow.loop_blocks(loop_)?.tests_last();
        for phi in loop_.header().phis() {
            let induction = counted.inductions.iter().find(|induction| induction.phi == phi);
            let form = match (induction, &counted.lower[..], &counted.upper[..]) {
                (Some(Induction { form, .. }), [first], [end]) => {
                    let last = end.clone() - i64::from(tests_last);
                    let polynomial = form.polynomial.replace_iterator(self.scope.depth, &last);
                    let needs = [Polynomial::from(&(end.clone() - first.clone()))];
                    Ok(Form { polynomial, ..form.clone() }.needing(needs))
                }
                (Some(_), ..) => refuse(phi, "where a loop with several limits has stopped"),
                (None, ..) => unsteady(phi),
            };
            self.scope.forms.insert(phi, form);
        }
        Ok(())
    }
}

impl Counted {
    /// Takes in one of the tests that the loop goes on under, if it is a limit.
    fn limit(&mut self, test: Predicate, depth: usize, tests_last: bool) -> Option<()> {
        let at = |expr: &Expr, value: &Expr| Polynomial::from(&expr.replace_iterator(depth, value));
        let mut margin = match test {
            Predicate::Holds(Constraint { expr, is_equality: false }) => expr,
            // Such a loop ends only if it hits the limit exactly.
            Predicate::NotZero(gap) => {
                let slope = gap.iterator_coefficient(depth);
                let distance = gap * -slope.signum();
                let first = self.lower.iter().exactly_one().ok().filter(|_| slope != 0)?;
                let miss = distance.replace_iterator(depth, first).modulo(slope.abs());
                self.needs_before.extend([at(&distance, first), Polynomial::from(&-miss)]);
                distance - 1
            }
            _ => return None,
        };
        if tests_last {
            margin = margin.replace_iterator(depth, &(Expr::iterator(depth) - 1));
            self.needs_before.extend(self.lower.iter().map(|first| at(&margin, first)));
        }
        let slope = margin.iterator_coefficient(depth);
        let is_hidden =
            margin.mentions(&|atom| matches!(atom, Atom::Floor(inner, _) if inner.uses_iterator(depth)));
        (slope < 0 && !is_hidden).then(|| {
            self.upper.push((margin - Expr::iterator(depth) * slope).floor_div(-slope) + 1);
        })
    }
}

pub fn unsteady<T>(phi: Value) -> Result<T> {
    refuse(phi, format!("{}, which does not change by a fixed step", names::quoted(phi, "a variable")))
}

fn feeds(source: Value, value: Value, steps: usize) -> bool {
    let is_phi = value.opcode() == Some(Opcode::Phi);
    source == value
        || steps > 0 && !is_phi && value.operands().into_iter().any(|it| feeds(source, it, steps - 1))
}
