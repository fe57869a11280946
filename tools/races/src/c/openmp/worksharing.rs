//! Loops whose iterations are dealt out to threads or lanes.

use kiln_math::Expr;

use super::Construct;
use crate::c::flow::Stop;
use crate::c::loops::Bounds;
use crate::c::machine::{Machine, address};
use crate::c::syntax::{Directive, Expression, Loop, Statement, Type, VariableId};
use crate::c::values::{Pointer, Value};
use crate::terms::{Freedom, variables};
use crate::{Formula, Frame, Lanes, Origin, Time};

/// Any one iteration of a nest.
struct Iteration {
    counters: Vec<Expr>,
    /// Its place among all, and how many there are.
    number: Expr,
    total: Expr,
}

/// The start and the rest of the `for` that a statement consists of.
fn as_for(statement: &Statement) -> Option<(&Statement, &Loop)> {
    match statement {
        Statement::Block(parts) if parts.len() == 1 => as_for(&parts[0]),
        Statement::For(start, rest) if let Statement::Loop(repeated) = &**rest => Some((start, repeated)),
        _ => None,
    }
}

impl Machine<'_> {
    pub(super) fn in_lanes(&mut self, construct: &Construct) -> Formula {
        let directive = construct.directive;
        let is_per_lane = |variable| {
            construct.copies.iter().any(|it| it.variable == variable && it.clause != "firstprivate")
        };
        self.privatize(construct, &|copy| !copy.is_for_target && !is_per_lane(copy.variable));
        self.apart(directive, "simd", &mut |machine, written| {
            machine.frames.push(Frame::Lanes(Lanes {
                site: directive.site,
                start: machine.trace.terms.tick(),
                iteration: Vec::new(),
                limit: None,
                is_enabled: construct.is_enabled("simd"),
                keeps_order: directive.clause("order").is_none() && directive.name != "loop",
                stage: Expr::default(),
            }));
            machine.contested.push(written.clone());
            machine.privatize(construct, &|copy| !copy.is_for_target && is_per_lane(copy.variable));
            let has_run = machine.shared_loop(construct);
            machine.contested.pop();
            machine.frames.pop();
            has_run
        })
    }

    /// A thread may have run any iterations before this one.
    pub(super) fn shared_loop(&mut self, construct: &Construct) -> Formula {
        let directive = construct.directive;
        self.apart(directive, "for", &mut |machine, written| {
            let (frames, stages, start) =
                (machine.frames.clone(), machine.stages.len(), machine.trace.terms.tick());
            machine.forget(written);
            let mut iteration =
                Iteration { counters: Vec::new(), number: Expr::default(), total: Expr::constant(1) };
            let mut body = Some(&directive.body);
            for &counter in &directive.counters[..directive.collapsed] {
                body = body.and_then(as_for).and_then(|(first, rest)| {
                    machine.pick(first, rest, counter, start, &mut iteration).map(|()| &rest.body)
                });
            }
            match body {
                Some(body) => {
                    machine.deal(construct, &iteration);
                    machine.advance_linear(construct, &iteration);
                    machine.call.anchor = machine.state.path.clone();
                    machine.iteration(body);
                }
                None => {
                    let what = format!("the form of the loops at {}", directive.position);
                    machine.doubt(format!("{what} is not modelled"));
                    machine.stop(Stop::Wait(what.into()));
                }
            }
            machine.frames = frames;
            machine.stages.truncate(stages);
            Formula::non_negative(iteration.total - 1)
        })
    }

    /// Gives a loop's variable its value in any iteration.
    fn pick(
        &mut self,
        first: &Statement,
        rest: &Loop,
        id: VariableId,
        start: Time,
        iteration: &mut Iteration,
    ) -> Option<()> {
        self.execute(first);
        let variable = &self.program.variables[id];
        let (object, ty) = (self.variable(id)?, variable.ty);
        let from = self.value_in((object, 0, ty));
        self.evaluate(&rest.step);
        let counter = self.trace.terms.fresh(Freedom::Chosen, Some(0), None);
        let value = match (from, self.value_in((object, 0, ty))) {
            _ if self.state.is_dead() => return Some(()),
            (Value::Integer(from), Value::Integer(next))
                if ty.bytes() >= 4 || (next.clone() - from.clone()).as_constant().is_some() =>
            {
                let value = self.trace.terms.product(next - from.clone(), counter.clone()) + from;
                self.frames.push(Frame::Named(variable.name.clone(), value.clone()));
                Value::Integer(value)
            }
            (Value::Pointer(from), Value::Pointer(next)) if from.has_base_of(&next) => {
                self.frames.push(Frame::Named("iteration".to_owned(), counter.clone()));
                Value::Pointer(
                    from.plus(self.trace.terms.product(next.offset - from.offset.clone(), counter.clone())),
                )
            }
            _ => return None,
        };
        self.set(object, 0, ty, value);
        let test = self.canonical_test(&rest.test);
        self.state.assume(Formula::non_negative(counter.clone()));
        self.state.assume(test.clone());
        let terms = &mut self.trace.terms;
        let bounds = Bounds::of(terms, &test, &counter, start, true);
        let trips = bounds.as_ref().map(|bounds| bounds.trips(terms));
        let trips = trips
            .unwrap_or_else(|| terms.opaque(&format!("the trip count of the loop at {}", rest.position)));
        self.state.assume(bounds.map_or(Formula::constant(true), |bounds| bounds.hold_up_to(&counter)));
        iteration.number = terms.product(iteration.number.clone(), trips.clone()) + counter.clone();
        iteration.total = terms.product(iteration.total.clone(), trips);
        iteration.counters.push(counter);
        Some(())
    }

    /// The variable of a canonical loop never wraps around, so its comparison needs no case for that.
    fn canonical_test(&mut self, test: &Expression) -> Formula {
        let Expression::Binary(operator, ty @ Type::Integer(_, false), left, right) = test else {
            return self.condition(test);
        };
        let [left, right] = [left, right].map(|it| self.integer_of(it));
        let is_left_own = variables(&left).last() > variables(&right).last();
        let (left, right) =
            if is_left_own { (left, self.observe(right, *ty)) } else { (self.observe(left, *ty), right) };
        let holds = self.operate(operator, Type::LONG, Value::Integer(left), Value::Integer(right));
        self.truth(holds)
    }

    /// Tells the construct's frames which iteration this is.
    fn deal(&mut self, construct: &Construct, iteration: &Iteration) {
        let directive = construct.directive;
        let is_static = directive.clause("schedule").is_some_and(|clause| clause.modifier == "static");
        let chunk = construct.value("schedule");
        let is_ordered = directive.clause("ordered").is_some();
        let stage = self.make(address(&directive.body), "the ordered block", Origin::Distinct);
        self.set(stage, 0, Type::LONG, Value::constant(0));
        let innermost = self.frames.iter().rposition(|frame| matches!(frame, Frame::Share(_)));
        let chunks = chunk.clone().map(|chunk| vec![self.floor(iteration.number.clone(), chunk)]);
        for (depth, frame) in self.frames.iter_mut().enumerate().skip(construct.depth) {
            match frame {
                Frame::Share(share) if Some(depth) != innermost => share.portion = iteration.counters.clone(),
                Frame::Share(share) => {
                    share.portion = chunks.clone().unwrap_or_else(|| iteration.counters.clone());
                    let placement = [
                        iteration.total.clone(),
                        chunk.clone().unwrap_or_default(),
                        iteration.number.clone(),
                    ];
                    share.placement = (is_static && directive.name == "for").then_some(placement);
                    share.turn = is_ordered.then(|| (iteration.counters.clone(), Expr::default()));
                    self.stages.extend(is_ordered.then_some((share.start, stage)));
                }
                Frame::Lanes(lanes) => {
                    lanes.iteration = iteration.counters.clone();
                    lanes.limit =
                        construct.value("safelen").map(|distance| (iteration.number.clone(), distance));
                    self.stages.push((lanes.start, stage));
                }
                _ => {}
            }
        }
        if is_static {
            self.place_statically(iteration, chunk);
        }
        if let Some(clause) =
            ["grainsize", "num_tasks", "dist_schedule"].into_iter().find(|it| directive.clause(it).is_some())
        {
            let perhaps = self.trace.terms.perhaps(&format!("`{clause}` at {}", directive.position));
            self.state.assume(perhaps);
        }
    }

    fn floor(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        match divisor.as_constant() {
            Some(divisor @ 1..) => dividend.floor_div(divisor),
            _ => self.trace.terms.quotient(dividend, divisor),
        }
    }

    /// A witness must be on the thread that a static schedule gives its iteration to.
    fn place_statically(&mut self, iteration: &Iteration, chunk: Option<Expr>) {
        let Some(crew) = self.crews.last() else { return };
        let (thread, size, limit) = (crew.thread.clone(), crew.size.clone(), crew.limit.clone());
        let Iteration { number, total, .. } = iteration;
        let is_placed = match (limit.as_constant().filter(|&it| it > 0), chunk) {
            (Some(threads), chunk) => {
                let is_fixed = chunk.is_some();
                let owner = self
                    .floor(number.clone(), chunk.unwrap_or_else(|| total.ceil_div(threads)))
                    .modulo(threads);
                let is_placed =
                    Formula::all([Formula::equal(&size, &limit), Formula::equal(&thread, &owner)]);
                if is_fixed {
                    return self.state.assume(is_placed);
                }
                is_placed
            }
            (None, Some(chunk)) => Formula::equal(&thread, &self.floor(number.clone(), chunk)),
            (None, None) => Formula::all([Formula::equal(&thread, number), Formula::at_least(&size, total)]),
        };
        let otherwise = self.trace.terms.perhaps("how a static schedule deals out the iterations");
        self.state.assume(Formula::any([otherwise, is_placed]));
    }

    fn advance_linear(&mut self, construct: &Construct, iteration: &Iteration) {
        for copy in
            construct.copies.iter().filter(|copy| !construct.directive.counters.contains(&copy.variable))
        {
            let (Some((first, step)), Some(object)) = (&copy.progression, self.variable(copy.variable))
            else {
                continue;
            };
            let gain = self.trace.terms.product(step.clone(), iteration.number.clone());
            let value = match first {
                Value::Integer(first) => Value::Integer(first.clone() + gain),
                Value::Pointer(first) => Value::Pointer(first.plus(gain)),
                Value::Other => continue,
            };
            self.set(object, 0, self.program.variables[copy.variable].ty, value);
        }
    }

    pub(super) fn ordered(&mut self, directive: &Directive) {
        if directive.clause("depend").or(directive.clause("doacross")).is_some() {
            return self.stop(Stop::Wait(format!("`omp ordered` at {}", directive.position).into()));
        }
        let stage = self.stages.last().map(|(_, stage)| Pointer::to(*stage));
        stage.iter().for_each(|stage| self.write(stage, Type::LONG, Value::constant(1)));
        self.execute(&directive.body);
        stage.iter().for_each(|stage| self.write(stage, Type::LONG, Value::constant(2)));
    }
}
