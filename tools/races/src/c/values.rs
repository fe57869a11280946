//! What expressions evaluate to.

use kiln_math::Expr;

use super::machine::Machine;
use super::syntax::Type;
use crate::terms::{Definition, Free, Freedom, as_variable};
use crate::{Formula, ObjectId, Origin, Time};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An unsigned one may lie below zero by a multiple of its modulus.
    Integer(Expr),
    Pointer(Pointer),
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub object: ObjectId,
    /// As in [`crate::Access`].
    pub rows: Vec<Expr>,
    pub offset: Expr,
}

impl Pointer {
    pub fn to(object: ObjectId) -> Pointer {
        Pointer { object, rows: Vec::new(), offset: Expr::default() }
    }

    pub fn plus(&self, bytes: Expr) -> Pointer {
        Pointer { offset: self.offset.clone() + bytes, ..self.clone() }
    }

    pub fn has_base_of(&self, other: &Pointer) -> bool {
        self.object == other.object && self.rows == other.rows
    }

    /// The offset, if it names one cell of the object.
    pub fn fixed(&self) -> Option<i64> {
        self.offset.as_constant().filter(|_| self.rows.is_empty())
    }
}

impl Value {
    pub fn constant(value: i64) -> Value {
        Value::Integer(Expr::constant(value))
    }

    pub fn address_of(object: ObjectId) -> Value {
        Value::Pointer(Pointer::to(object))
    }
}

impl Machine<'_> {
    pub fn free(&mut self, freedom: Freedom, born: Time, key: Vec<Expr>, ty: Type) -> Expr {
        let (least, most) = match ty {
            Type::Integer(bytes @ ..8, true) => {
                (Some(-1 << (8 * bytes - 1)), Some((1 << (8 * bytes - 1)) - 1))
            }
            Type::Integer(bytes @ ..8, false) => (Some(0), Some((1 << (8 * bytes)) - 1)),
            Type::Integer(_, false) => (Some(0), None),
            _ => (None, None),
        };
        self.trace.terms.define(Definition::Free(Free { freedom, born, key, least, most, is_twin: false }))
    }

    /// A value of which nothing is known, because of the latest culprit.
    pub fn unknown(&mut self, ty: Type) -> Value {
        match ty {
            Type::Integer(..) => {
                let born = self.trace.terms.tick();
                Value::Integer(self.free(Freedom::Opaque(self.culprit.clone()), born, Vec::new(), ty))
            }
            Type::Pointer(_) => Value::Pointer(self.pointer(Value::Other)),
            Type::Other(_) => Value::Other,
        }
    }

    /// A value that is not followed is still the same wherever it is used.
    pub fn pin(&mut self, value: Value, ty: Type) -> Value {
        if value == Value::Other { self.unknown(ty) } else { value }
    }

    pub fn integer(&mut self, value: Value) -> Expr {
        self.escape(&value);
        if let Value::Integer(expr) = value { expr } else { self.trace.terms.opaque(&self.culprit) }
    }

    pub fn pointer(&mut self, value: Value) -> Pointer {
        if let Value::Pointer(pointer) = value {
            return pointer;
        }
        let reason = format!("where a pointer leads depends on {}", self.culprit);
        Pointer::to(self.trace.add_object("unknown memory", Origin::Unknown(reason)))
    }

    pub fn truth(&mut self, value: Value) -> Formula {
        match value {
            Value::Integer(expr) => match as_variable(&expr).map(|it| self.trace.terms.definition(it)) {
                Some(Definition::Choice(condition, then, otherwise))
                    if (then.as_constant(), otherwise.as_constant()) == (Some(1), Some(0)) =>
                {
                    condition.clone()
                }
                _ => !Formula::zero(expr),
            },
            Value::Pointer(pointer) => {
                let object = self.trace.object(pointer.object);
                let key = vec![Expr::constant(pointer.object.0 as i64)];
                let freedom = match &object.origin {
                    Origin::Given if pointer.rows.is_empty() => {
                        Freedom::Input(format!("{} != NULL", object.name).into())
                    }
                    Origin::Given | Origin::Unknown(_) => return self.trace.terms.perhaps(&self.culprit),
                    _ => return Formula::constant(true),
                };
                Formula::non_negative(self.free(freedom, object.born, key, Type::Integer(1, false)) - 1)
            }
            Value::Other => self.trace.terms.perhaps(&self.culprit),
        }
    }

    pub fn boolean(&mut self, condition: Formula) -> Value {
        Value::Integer(self.trace.terms.choice(condition, Expr::constant(1), Expr::constant(0)))
    }

    pub fn choose(&mut self, condition: &Formula, then: Value, otherwise: Value) -> Value {
        let terms = &mut self.trace.terms;
        match (then, otherwise) {
            (then, otherwise) if condition.is(true) || then == otherwise => then,
            (_, otherwise) if condition.is(false) => otherwise,
            (Value::Integer(then), Value::Integer(otherwise)) => {
                Value::Integer(terms.choice(condition.clone(), then, otherwise))
            }
            (Value::Pointer(then), Value::Pointer(otherwise)) if then.has_base_of(&otherwise) => {
                let offset = terms.choice(condition.clone(), then.offset, otherwise.offset);
                Value::Pointer(Pointer { offset, ..then })
            }
            (then, otherwise) => {
                for lost in [then, otherwise] {
                    if let Value::Pointer(pointer) = &lost {
                        self.culprit = format!(
                            "a choice between `{}` and other memory",
                            self.trace.object(pointer.object).name
                        )
                        .into();
                    }
                    self.escape(&lost);
                }
                Value::Other
            }
        }
    }
}
