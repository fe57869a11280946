//! The integers and pointers that one iteration hands to the next.

use std::collections::{BTreeMap, BTreeSet};

use kiln_math::Expr;

use super::Pass;
use crate::c::machine::Machine;
use crate::c::memory::Written;
use crate::c::syntax::{Expression, Type};
use crate::c::values::{Pointer, Value};
use crate::rewrite::Rewrite;
use crate::{Formula, Frame, ObjectId};

/// The most arrangements that are followed one by one.
const MAX_STATES: usize = 4;

pub type Cell = (ObjectId, i64, Type);

pub struct Carried {
    pub cell: Cell,
    before: Value,
    /// At the start of an iteration.
    head: Value,
    /// The part of `head` that is yet to be settled.
    placeholder: Option<Expr>,
    /// Right after the test.
    pub at_exit: Value,
    /// At the end of the iteration.
    next: Value,
}

/// The values that some cells take in turn. After the last come those at `again`.
pub struct Orbit {
    pub states: Vec<BTreeMap<Cell, Value>>,
    again: usize,
}

impl Orbit {
    pub fn is_in(&self, state: usize, counter: &Expr) -> Formula {
        let since = counter.clone() - state as i64;
        match state < self.again {
            true => Formula::zero(since),
            false => Formula::all([
                Formula::zero(since.modulo((self.states.len() - self.again) as i64)),
                Formula::non_negative(since),
            ]),
        }
    }
}

/// An integer itself, or the offset of a pointer.
fn number(value: &Value) -> Option<&Expr> {
    match value {
        Value::Integer(expr) | Value::Pointer(Pointer { offset: expr, .. }) => Some(expr),
        Value::Other => None,
    }
}

impl Machine<'_> {
    pub fn value_in(&mut self, (object, offset, ty): Cell) -> Value {
        let (contents, name) = (self.contents(object), self.trace.object(object).name.clone());
        self.culprit = format!("the changing value of `{name}`").into();
        self.peek(&contents, &Pointer::to(object).plus(Expr::constant(offset)), ty, &name)
    }

    /// Puts memory in the state that any iteration may find.
    pub(super) fn carry(
        &mut self,
        written: &BTreeSet<Written>,
        given: &BTreeMap<Cell, Value>,
    ) -> Vec<Carried> {
        let followed = written.iter().filter_map(|what| match *what {
            Written::Cell(_, _, Type::Other(_)) => None,
            Written::Cell(object, offset, ty) => Some((object, offset, ty)),
            _ => None,
        });
        let before: Vec<_> = followed.map(|cell| (cell, self.value_in(cell))).collect();
        self.forget(written);
        let mut carried = Vec::new();
        for (cell @ (object, offset, ty), before) in before {
            let unknown = self.value_in(cell);
            let (head, placeholder) = match &before {
                _ if given.contains_key(&cell) => (given[&cell].clone(), None),
                Value::Pointer(pointer) if !written.contains(&Written::Redirected(object, offset)) => {
                    let offset = self.trace.terms.opaque(&self.culprit);
                    (Value::Pointer(Pointer { offset: offset.clone(), ..pointer.clone() }), Some(offset))
                }
                _ if matches!(ty, Type::Integer(..)) => {
                    let head = self.unknown(ty);
                    (head.clone(), number(&head).cloned())
                }
                _ => (unknown, None),
            };
            self.set(object, offset, ty, head.clone());
            carried.push(Carried {
                cell,
                before,
                head,
                placeholder,
                at_exit: Value::Other,
                next: Value::Other,
            });
        }
        carried
    }

    /// Shows the variable that a loop steps in the instances of a witness.
    pub(super) fn name_counter(&mut self, step: &Expression, carried: &[Carried]) {
        if let Expression::Assign(place, ..) = step
            && let Expression::Variable(id) = place.address
            && let Some(object) = self.variable(id)
            && let Some(Value::Integer(value)) =
                carried.iter().find(|it| it.cell.0 == object).map(|it| &it.head)
        {
            self.frames.push(Frame::Named(place.text.to_string(), value.clone()));
        }
    }

    pub(super) fn hand_on(&mut self, carried: &mut [Carried]) {
        for it in carried {
            it.next = if self.state.is_dead() { it.head.clone() } else { self.value_in(it.cell) };
            if let (Value::Pointer(head), Some(_)) = (&it.head, &it.placeholder)
                && !matches!(&it.next, Value::Pointer(next) if next.has_base_of(head))
            {
                self.written.insert(Written::Redirected(it.cell.0, it.cell.1));
            }
        }
    }

    /// What grows by a fixed step is known in all iterations, and anything else in the first.
    pub(super) fn settle_carried(&mut self, pass: &Pass) {
        let mut resolve = Rewrite::default();
        let mut values = Vec::new();
        for it in &pass.carried {
            let (Some(placeholder), Some(before)) = (&it.placeholder, number(&it.before)) else { continue };
            let before = self.observe(before.clone(), it.cell.2);
            let terms = &mut self.trace.terms;
            let step =
                number(&it.next).map(|next| resolve.expr(terms, &(next.clone() - placeholder.clone())));
            let value = match step.filter(|step| !terms.varies(step, pass.start)) {
                Some(step) => before + terms.product(step, pass.counter.clone()),
                None => {
                    let later = terms
                        .opaque(&format!("the changing value of `{}`", self.trace.objects[it.cell.0.0].name));
                    terms.choice(Formula::zero(pass.counter.clone()), before, later)
                }
            };
            values.push((placeholder, value));
        }
        values.into_iter().for_each(|(placeholder, value)| self.trace.terms.settle(placeholder, value));
    }

    pub(super) fn leave_after(&mut self, pass: &Pass, trips: Expr) {
        let mut last = Rewrite::fixing(&pass.counter, trips);
        for Carried { cell: (object, offset, ty), at_exit, .. } in &pass.carried {
            let value = match at_exit {
                Value::Integer(value) => Value::Integer(last.expr(&mut self.trace.terms, value)),
                Value::Pointer(it)
                    if it.rows.is_empty() && self.trace.object(it.object).born < pass.start =>
                {
                    Value::Pointer(Pointer::to(it.object).plus(last.expr(&mut self.trace.terms, &it.offset)))
                }
                _ => continue,
            };
            self.set(*object, *offset, *ty, value);
        }
    }

    /// Finds pointers that trade places, and flags that flip. Placeholders must not be settled yet.
    pub(super) fn orbit(&mut self, pass: &Pass) -> Option<Orbit> {
        let is_redirected = |it: &&Carried| matches!(it.head, Value::Pointer(_)) && it.placeholder.is_none();
        let flags: Vec<_> = pass.carried.iter().filter(|it| self.flips(pass, it)).collect();
        let members: Vec<_> = pass.carried.iter().filter(is_redirected).chain(flags).collect();
        let mut states =
            vec![members.iter().map(|it| (it.cell, it.before.clone())).collect::<BTreeMap<_, _>>()];
        while !members.is_empty() && states.len() <= MAX_STATES {
            let state = states.last()?;
            let advance = |it: &&Carried| match (&it.next, members.iter().find(|other| other.head == it.next))
            {
                (_, Some(source)) => Some((it.cell, state[&source.cell].clone())),
                (Value::Pointer(next), _) => {
                    let is_old = self.trace.object(next.object).born < pass.start && next.fixed().is_some();
                    is_old.then(|| (it.cell, it.next.clone()))
                }
                _ => Some((it.cell, self.after(it, &state[&it.cell])?)),
            };
            let next = members.iter().map(advance).collect::<Option<_>>()?;
            if let Some(again) = states.iter().position(|state| *state == next) {
                return Some(Orbit { states, again });
            }
            states.push(next);
        }
        None
    }

    fn flips(&mut self, pass: &Pass, it: &Carried) -> bool {
        let changes = matches!(&it.next, Value::Integer(next) if self.trace.terms.varies(next, pass.start));
        let once = self.after(it, &it.before).filter(|once| changes && *once != it.before);
        once.and_then(|once| self.after(it, &once)).is_some_and(|twice| twice == it.before)
    }

    /// The constant that an iteration makes of another.
    fn after(&mut self, it: &Carried, value: &Value) -> Option<Value> {
        let (Value::Integer(value), Value::Integer(next)) = (value, &it.next) else { return None };
        let next = Rewrite::fixing(it.placeholder.as_ref()?, value.clone()).expr(&mut self.trace.terms, next);
        next.as_constant().map(Value::constant)
    }
}
