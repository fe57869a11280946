//! Sequential loops.
//!
//! The body runs once, for the iteration with a counter's number. What it carries over starts as a placeholder, which is
//! settled afterwards, when it is clear what one iteration does to it.

mod bounds;
mod carried;

use std::collections::{BTreeMap, BTreeSet};

pub use bounds::Bounds;
use carried::{Carried, Cell};
use kiln_math::Expr;

use super::flow::{Stop, Target};
use super::machine::{Machine, address};
use super::memory::Written;
use super::syntax::{Expression, Loop, Statement};
use super::values::Value;
use crate::{Formula, Frame, Time};

/// What a run of the body has shown.
struct Pass {
    start: Time,
    counter: Expr,
    /// Stands for "no earlier iteration has ended the loop".
    is_reached: Expr,
    /// The same, behind the test, which mostly implies it.
    is_entered: Expr,
    test: Formula,
    /// Whether the test is the only way out.
    is_regular: bool,
    carried: Vec<Carried>,
}

impl Machine<'_> {
    pub fn repeat(&mut self, repeated: &Loop) {
        if !repeated.tests_first && matches!(repeated.test, Expression::Constant(0)) {
            return self.iteration(&repeated.body).breaks.into_iter().for_each(|left| drop(self.join(left)));
        }
        let (entry, first_access) = (self.state.clone(), self.trace.accesses.len());
        let (stops, returns) = (self.stops.len(), self.call.returns.len());
        let what = format!("how long the loop at {} goes on", repeated.position);
        let (pass, written) = self.run_loop(repeated, &BTreeMap::new(), &|_| Formula::constant(true));
        let orbit = (!self.in_fork() && self.trace.accesses.len() > first_access)
            .then(|| self.orbit(&pass))
            .flatten();
        let trips = self.settle(&pass, &what);

        // Buffers that are swapped in each step are followed through each of their arrangements.
        if let Some(orbit) = orbit {
            self.trace.accesses.truncate(first_access);
            let context = self.call.context;
            for (index, values) in orbit.states.iter().enumerate() {
                (self.state, self.call.context) = (entry.clone(), self.subcontext(address(repeated)));
                let (pass, _) = self.run_loop(repeated, values, &|counter| orbit.is_in(index, counter));
                self.settle(&pass, &what);
            }
            self.call.context = context;
        }

        self.state = entry.clone();
        self.forget(&written);
        for index in returns..self.call.returns.len() {
            let mut left = self.state.clone();
            left.assume(self.trace.terms.perhaps(&what));
            let value = std::mem::replace(&mut self.call.returns[index], (left, Value::Other)).1;
            self.escape(&value);
        }
        self.resume(entry.path, stops);
        match trips {
            _ if written.contains(&Written::All) => self.arrive(&what),
            Some(trips) => self.leave_after(&pass, trips),
            None if self.call.returns.len() > returns => self.state.assume(self.trace.terms.perhaps(&what)),
            // It may be waiting for another thread.
            None if self.in_fork()
                && Bounds::of(&mut self.trace.terms, &pass.test, &pass.counter, pass.start, false)
                    .is_none() =>
            {
                self.stop(Stop::Wait(what.into()));
            }
            None => {}
        }
    }

    /// Runs a body, and joins the paths that `continue`.
    pub fn iteration(&mut self, body: &Statement) -> Target {
        let (path, stops, returns) = (self.state.path.clone(), self.stops.len(), self.call.returns.len());
        self.targets.push(Target::default());
        self.execute(body);
        let mut target = self.targets.pop().expect("it has just been pushed");
        target.continues.drain(..).rev().for_each(|left| drop(self.join(left)));
        target.breaks.retain(|left| !left.is_dead());
        if target.breaks.is_empty() && (stops, returns) == (self.stops.len(), self.call.returns.len()) {
            self.state.path = path;
        }
        target
    }

    /// For the iterations that `is_meant` picks, at whose start some cells have `given` values.
    fn run_loop(
        &mut self,
        repeated: &Loop,
        given: &BTreeMap<Cell, Value>,
        is_meant: &dyn Fn(&Expr) -> Formula,
    ) -> (Pass, BTreeSet<Written>) {
        self.until_stable((address(repeated), "loop"), &mut |machine, start, written| {
            let (stops, returns) = (machine.stops.len(), machine.call.returns.len());
            let (depth, locks) = (machine.frames.len(), machine.state.locks.clone());
            let counter = machine.trace.terms.chosen();
            let [is_reached, is_entered] =
                [(); 2].map(|()| machine.trace.terms.opaque("an earlier iteration"));
            let [reached, entered] = [&is_reached, &is_entered].map(|it| Formula::non_negative(it.clone()));
            let mut carried = machine.carry(written, given);
            machine.frames.push(Frame::Loop { start, counter: counter.clone() });
            machine.name_counter(&repeated.step, &carried);
            machine.state.assume(Formula::non_negative(counter.clone()));
            machine.state.assume(reached.clone());
            machine.state.assume(is_meant(&counter));

            let mut has_break = !repeated.tests_first && !machine.iteration(&repeated.body).breaks.is_empty();
            let test = machine.condition(&repeated.test);
            carried.iter_mut().for_each(|it| it.at_exit = machine.value_in(it.cell));
            machine.state.path.iter_mut().filter(|it| **it == reached).for_each(|it| *it = entered.clone());
            machine.state.assume(test.clone());
            has_break |= repeated.tests_first && !machine.iteration(&repeated.body).breaks.is_empty();
            machine.evaluate(&repeated.step);
            machine.hand_on(&mut carried);

            if machine.state.locks != locks {
                machine.doubt(format!("the loop at {} changes which locks are held", repeated.position));
            }
            machine.frames.truncate(depth);
            let is_regular =
                !has_break && (stops, returns) == (machine.stops.len(), machine.call.returns.len());
            Pass { start, counter, is_reached, is_entered, test, is_regular, carried }
        })
    }

    /// Settles all placeholders. Returns the number of the iteration whose test fails, if that is known.
    fn settle(&mut self, pass: &Pass, what: &str) -> Option<Expr> {
        self.settle_carried(pass);
        let terms = &mut self.trace.terms;
        let bounds =
            Bounds::of(terms, &pass.test, &pass.counter, pass.start, true).filter(|_| pass.is_regular);
        let went_on = match &bounds {
            Some(bounds) => bounds.hold_up_to(&(pass.counter.clone() - 1)),
            None => terms.perhaps(what),
        };
        let is_reached = Formula::any([went_on, Formula::zero(pass.counter.clone())]);
        let value = terms.choice(is_reached, Expr::constant(0), Expr::constant(-1));
        let is_implied = bounds.as_ref().is_some_and(|bounds| bounds.is_monotonic);
        terms.settle(&pass.is_entered, if is_implied { Expr::default() } else { value.clone() });
        terms.settle(&pass.is_reached, value);
        bounds.map(|bounds| bounds.trips(terms))
    }
}
