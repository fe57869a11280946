//! Executes statements. Those that no path reaches are walked too, for their labels and their sites.

use super::flow::{Stop, Switch, Target};
use super::machine::{Machine, address};
use super::memory::{Contents, Rest, Written};
use super::syntax::{Case, Expression, Initializer, Statement};
use super::values::{Pointer, Value};
use crate::{Formula, ObjectId};
use kiln_math::Expr;

impl Machine<'_> {
    pub fn execute(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(expression) => drop(self.evaluate(expression)),
            Statement::Group(parts) => parts.iter().for_each(|part| self.execute(part)),
            Statement::Block(parts) => {
                let outer = self.call.cleanups.len();
                parts.iter().for_each(|part| self.execute(part));
                for (what, position) in self.call.cleanups.split_off(outer) {
                    self.unknown_effect(&what, &position);
                }
            }
            Statement::Declare(id, initializer) => {
                let object = self.declare(address(statement), *id);
                initializer.iter().for_each(|parts| self.initialize(object, parts));
            }
            Statement::Cleanup(id, position) => {
                // Also here, for the paths that jump out of the block.
                let what = format!("the destructor of `{}`", self.program.variables[*id].name);
                let value = self.evaluate(&Expression::Variable(*id));
                self.escape(&value);
                self.unknown_effect(&what, position);
                self.call.cleanups.push((what, position.clone()));
            }
            Statement::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.branch(&condition, &mut |machine, holds| {
                    machine.execute(if holds { then } else { otherwise })
                });
            }
            Statement::For(start, rest) => {
                self.execute(start);
                self.execute(rest);
            }
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::Switch(value, cases, body) => self.switch(value, cases, body),
            Statement::Case(case) => self.case(case.as_ref()),
            Statement::Label(position) => self.arrive(&format!("a jump to the label at {position}")),
            Statement::Goto => {
                self.stops.push(Stop::Exit("a `goto`".into()));
                self.state.leave();
            }
            Statement::Break => {
                let left = self.state.leave();
                self.targets.last_mut().expect("clang has checked").breaks.push(left);
            }
            Statement::Continue => {
                let left = self.state.leave();
                self.targets
                    .iter_mut()
                    .rfind(|it| it.switch.is_none())
                    .expect("clang has checked")
                    .continues
                    .push(left);
            }
            Statement::Return(value) => {
                let value = value.as_ref().map_or(Value::Other, |value| self.evaluate(value));
                if !self.state.is_dead() {
                    self.call.returns.push((self.state.leave(), value));
                }
            }
            Statement::Directive(directive) => self.directive(directive),
        }
    }

    pub fn initialize(&mut self, object: ObjectId, parts: &Initializer) {
        self.state.memory.insert(object, Contents::of(Rest::Zero));
        for (offset, ty, value) in parts {
            let value = self.evaluate(value);
            let value = self.pin(value, *ty);
            self.write(&Pointer::to(object).plus(Expr::constant(*offset)), *ty, value);
        }
    }

    /// Control may come here from anywhere in the function or the construct.
    pub fn arrive(&mut self, how: &str) {
        self.state.path = self.call.anchor.clone();
        self.state.locks.clear();
        self.clobber(Written::All);
        self.stop(Stop::Exit(how.into()));
    }

    fn switch(&mut self, value: &Expression, cases: &[Case], body: &Statement) {
        let value = self.integer_of(value);
        let otherwise = Some(!Formula::any(cases.iter().map(|case| self.matches(&value, case))));
        let entry = self.state.leave();
        self.targets.push(Target { switch: Some(Switch { value, entry, otherwise }), ..Target::default() });
        self.execute(body);
        self.case(None);
        for left in self.targets.pop().expect("it has just been pushed").breaks {
            self.join(left);
        }
    }

    fn case(&mut self, case: Option<&Case>) {
        let Some(switch) = self.targets.last_mut().and_then(|target| target.switch.as_mut()) else {
            return self.arrive("a `case` inside a loop");
        };
        let (mut entry, value) = (switch.entry.clone(), switch.value.clone());
        entry.assume(match case {
            Some(case) => self.matches(&value, case),
            None => switch.otherwise.take().unwrap_or(Formula::constant(false)),
        });
        self.join(entry);
    }

    fn matches(&mut self, value: &Expr, (first, last): &Case) -> Formula {
        // The constants are needed also where no path leads.
        let path = std::mem::take(&mut self.state.path);
        let (first, last) = (self.integer_of(first), last.as_ref().map(|last| self.integer_of(last)));
        self.state.path = path;
        match last {
            Some(last) => Formula::all([Formula::at_least(value, &first), Formula::at_least(&last, value)]),
            None => Formula::equal(value, &first),
        }
    }
}
