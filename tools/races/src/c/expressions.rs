//! Evaluates expressions.

use kiln_math::Expr;

use super::flow::Stop;
use super::machine::{Identity, Machine, address};
use super::memory::Written;
use super::syntax::{Expression, Outcome, Place, Type};
use super::values::{Pointer, Value};
use crate::{Formula, Origin};

impl Machine<'_> {
    pub fn evaluate(&mut self, expression: &Expression) -> Value {
        self.steps += 1;
        match expression {
            Expression::Constant(value) => Value::Integer(self.trace.terms.checked(Expr::constant(*value))),
            _ if self.state.is_dead() => Value::Other,
            Expression::Variable(id) => self.variable(*id).map(Value::address_of).unwrap_or_else(|| {
                self.culprit =
                    format!("`{}`, a variable of another function", self.program.variables[*id].name).into();
                Value::Other
            }),
            Expression::This => self.call.this.clone().unwrap_or(Value::Other),
            Expression::Text => {
                let text = self.lasting(Identity::Named("text".to_owned()), "a string", Origin::Distinct);
                self.traits(text).is_constant = true;
                Value::address_of(text)
            }
            Expression::Referent(reference, name, position) => {
                let at = self.pointer_of(reference);
                self.culprit = format!("the reference `{name}` at {position}").into();
                self.read(&at, Type::Pointer(false), name)
            }
            Expression::Load(place) => {
                let at = self.pointer_of(&place.address);
                self.load(place, &at)
            }
            Expression::Assign(place, reads, value, outcome) => self.assign(place, *reads, value, outcome),
            Expression::Old => self.olds.last().cloned().unwrap_or(Value::Other),
            Expression::Offset(base, index, pitch) => {
                let (base, index, pitch) =
                    (self.pointer_of(base), self.integer_of(index), self.integer_of(pitch));
                let object = self.trace.object_mut(base.object);
                let is_outer = object.pitches.is_empty() && object.origin == Origin::Given;
                if is_outer && pitch.as_constant().is_some_and(|bytes| bytes > 1) {
                    object.pitches.push(pitch.clone());
                }
                let moved = base.plus(self.trace.terms.product(index, pitch));
                Value::Pointer(Pointer { offset: self.trace.terms.checked(moved.offset), ..moved })
            }
            Expression::Binary(operator, _, left, right) if operator == "&&" || operator == "||" => {
                let (left, is_and) = (self.condition(left), operator == "&&");
                let mut arm = |machine: &mut Self, holds: bool| {
                    if holds == is_and { machine.condition(right) } else { Formula::constant(holds) }
                };
                let (then, otherwise) = self.branch(&left, &mut arm);
                self.boolean(if is_and {
                    Formula::all([left, then])
                } else {
                    Formula::any([left, otherwise])
                })
            }
            Expression::Binary(operator, ty, left, right) => {
                let (left, right) = (self.evaluate(left), self.evaluate(right));
                if operator == "," { right } else { self.operate(operator, *ty, left, right) }
            }
            Expression::Convert(from, to, operand) => {
                let value = self.evaluate(operand);
                self.convert(*from, *to, value)
            }
            Expression::Conditional(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let mut arm =
                    |machine: &mut Self, holds| machine.evaluate(if holds { then } else { otherwise });
                let (then, otherwise) = self.branch(&condition, &mut arm);
                self.choose(&condition, then, otherwise)
            }
            Expression::Extent(id, size) => {
                let extent = self.call.extents.get(id).cloned().unwrap_or_else(|| self.integer_of(size));
                self.call.extents.insert(*id, extent.clone());
                Value::Integer(extent)
            }
            Expression::Temporary(ty, value) => {
                let value = self.evaluate(value);
                let at = Pointer::to(self.make(address(expression), "a temporary", Origin::Distinct));
                self.write(&at, *ty, value);
                Value::Pointer(at)
            }
            Expression::New(operands) => {
                self.evaluate(operands);
                Value::address_of(self.allocate(address(expression), "new", Origin::Distinct))
            }
            Expression::Call(call) => self.call(call),
            Expression::UnknownCall(name, operands, position) => {
                self.evaluate(operands);
                self.unknown_effect(&format!("the call of {name}"), position);
                Value::Other
            }
            Expression::Statement(statement) => {
                self.execute(statement);
                Value::Other
            }
            Expression::Opaque(operands) => {
                for operand in operands {
                    let value = self.evaluate(operand);
                    self.escape(&value);
                }
                Value::Other
            }
            Expression::Unsupported(what, position) => {
                self.doubt(format!("{what} at {position} is not modelled"));
                self.unknown_effect(what, position);
                self.clobber(Written::All);
                self.stop(Stop::Exit(format!("{what} at {position}").into()));
                Value::Other
            }
        }
    }

    pub fn integer_of(&mut self, expression: &Expression) -> Expr {
        let value = self.evaluate(expression);
        self.integer(value)
    }

    pub fn pointer_of(&mut self, expression: &Expression) -> Pointer {
        let value = self.evaluate(expression);
        self.pointer(value)
    }

    pub fn condition(&mut self, expression: &Expression) -> Formula {
        let value = self.evaluate(expression);
        self.truth(value)
    }

    fn load(&mut self, place: &Place, at: &Pointer) -> Value {
        self.record(at, place.ty.bytes(), false, place.is_atomic, &place.text, &place.position);
        let earlier = self.culprit.clone();
        self.culprit = format!("the value of `{}` at {}", place.text, place.position).into();
        let value = self.read(at, place.ty, &place.text);
        if value != Value::Other {
            self.culprit = earlier;
        }
        value
    }

    fn assign(&mut self, place: &Place, reads: bool, value: &Expression, outcome: &Outcome) -> Value {
        let at = self.pointer_of(&place.address);
        let old = if reads { self.load(place, &at) } else { Value::Other };
        self.olds.push(old);
        let new = self.evaluate(value);
        let old = self.olds.pop().expect("it has just been pushed");
        self.record(&at, place.ty.bytes(), true, place.is_atomic, &place.text, &place.position);
        let new = self.pin(new, place.ty);
        // Wherever a float is stored, C does not let it change an integer or a pointer.
        if !(place.is_float && self.is_unknown(at.object)) {
            self.write(&at, place.ty, new.clone());
        }
        match outcome {
            Outcome::Old => old,
            Outcome::New => new,
            Outcome::Address => Value::Pointer(at),
        }
    }
}
