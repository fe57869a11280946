//! C's integers. Those of 32 bits or more are assumed not to grow out of their type, unless a large factor makes them.

use kiln_math::{Constraint, Expr};

use super::machine::Machine;
use super::syntax::Type;
use super::values::Value;
use crate::Formula;
use crate::terms::floor;

/// Unsigned arithmetic with numbers from here on, as in a hash, is taken to wrap around.
const LARGE: i64 = 1 << 24;

impl Machine<'_> {
    pub fn operate(&mut self, operator: &str, ty: Type, left: Value, right: Value) -> Value {
        if matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=") {
            let holds = self.compare(operator, ty, left, right);
            return self.boolean(holds);
        }
        let (left, right) = match (left, right) {
            (Value::Integer(left), Value::Integer(right)) if matches!(ty, Type::Integer(..)) => (left, right),
            (Value::Pointer(left), Value::Pointer(right)) if left.has_base_of(&right) => {
                (left.offset, right.offset)
            }
            _ => return Value::Other,
        };
        let power = right.as_constant().filter(|it| (0..40).contains(it)).map(|bits| 1_i64 << bits);
        let mask = |expr: &Expr| expr.as_constant().filter(|&it| it >= 0 && (it + 1).count_ones() == 1);
        let result = match (operator, power, left.as_constant().zip(right.as_constant())) {
            ("+", ..) => left + right,
            ("-", ..) => left - right,
            ("*", ..) => self.trace.terms.product(left, right),
            ("/" | "%", ..) => {
                let (left, right) = (self.observe(left, ty), self.observe(right, ty));
                let quotient = self.divide(&left, &right);
                if operator == "/" { quotient } else { left - self.trace.terms.product(quotient, right) }
            }
            ("<<", Some(power), _) => left * power,
            (">>", Some(power), _) => floor(&self.observe(left, ty), power),
            ("&", _, Some((left, right))) => Expr::constant(left & right),
            ("|", _, Some((left, right))) => Expr::constant(left | right),
            ("^", _, Some((left, right))) => Expr::constant(left ^ right),
            ("&", ..) if let Some(mask) = mask(&right) => left.modulo(mask + 1),
            ("&", ..) if let Some(mask) = mask(&left) => right.modulo(mask + 1),
            _ => {
                self.culprit = format!("the result of `{operator}`").into();
                return self.unknown(ty);
            }
        };
        let result = self.trace.terms.checked(result);
        self.fit(result, ty, matches!(ty, Type::Integer(_, false)))
    }

    fn compare(&mut self, operator: &str, ty: Type, left: Value, right: Value) -> Formula {
        let is_equality = matches!(operator, "==" | "!=");
        let (left, right) = match (left, right) {
            (Value::Pointer(left), Value::Pointer(right)) if left.has_base_of(&right) => {
                (left.offset, right.offset)
            }
            (value, zero) | (zero, value)
                if is_equality && zero == Value::constant(0) && !matches!(ty, Type::Other(_)) =>
            {
                let truth = self.truth(value);
                return if operator == "!=" { truth } else { !truth };
            }
            (Value::Integer(left), Value::Integer(right)) => match ty {
                Type::Integer(8, _) if is_equality => (left, right),
                _ => (self.observe(left, ty), self.observe(right, ty)),
            },
            _ => return self.trace.terms.perhaps(&self.culprit),
        };
        match operator {
            "==" => Formula::equal(&left, &right),
            "!=" => !Formula::equal(&left, &right),
            "<" => Formula::less(&left, &right),
            "<=" => Formula::at_least(&right, &left),
            ">" => Formula::less(&right, &left),
            _ => Formula::at_least(&left, &right),
        }
    }

    /// Where the latest conditions give the dividend's sign, a division is a plain floor.
    fn divide(&mut self, dividend: &Expr, divisor: &Expr) -> Expr {
        let is_known = |expr: &Expr| {
            let expr = Constraint::non_negative(expr.clone()).tightened().expr;
            self.state.path.iter().rev().take(8).flat_map(Formula::conjuncts).any(|known| {
                matches!(known, Formula::Atom(it) if (expr.clone() - it.tightened().expr).as_constant() >= Some(0))
            })
        };
        match divisor.as_constant() {
            Some(divisor @ 1..) if is_known(dividend) => floor(dividend, divisor),
            Some(divisor @ 1..) if is_known(&-dividend.clone()) => -floor(&-dividend.clone(), divisor),
            _ => self.trace.terms.quotient(dividend.clone(), divisor.clone()),
        }
    }

    /// The true value of an unsigned number, which sums and products do not need.
    pub fn observe(&mut self, expr: Expr, ty: Type) -> Expr {
        let terms = &mut self.trace.terms;
        let wrapped = match ty {
            _ if terms.is_non_negative(&expr) => return expr,
            Type::Integer(4, false) => expr.modulo(1 << 32),
            Type::Integer(8, false) => terms.opaque("an unsigned number that wraps around"),
            _ => return expr,
        };
        terms.choice(Formula::non_negative(expr.clone()), expr, wrapped)
    }

    pub fn convert(&mut self, from: Type, to: Type, value: Value) -> Value {
        match (from, to, value) {
            (Type::Integer(old, was_signed), Type::Integer(new, is_signed), Value::Integer(expr)) => {
                if old < new && (is_signed || !was_signed) {
                    Value::Integer(self.observe(expr, from))
                } else if from == to {
                    Value::Integer(expr)
                } else {
                    self.fit(expr, to, true)
                }
            }
            (Type::Pointer(_), Type::Pointer(_), value) => value,
            (.., value) => {
                self.escape(&value);
                self.unknown(to)
            }
        }
    }

    fn fit(&mut self, expr: Expr, ty: Type, may_wrap: bool) -> Value {
        let is_large = may_wrap && expr.magnitude() >= LARGE;
        match ty {
            Type::Integer(bytes @ ..8, is_signed) if bytes < 4 || is_large => {
                let half = if is_signed { 1 << (8 * bytes - 1) } else { 0 };
                Value::Integer((expr + half).modulo(1 << (8 * bytes)) - half)
            }
            Type::Integer(_, false) if is_large && expr.as_constant().is_none() => {
                self.culprit = "an unsigned number that may wrap around".into();
                self.unknown(ty)
            }
            _ => Value::Integer(expr),
        }
    }
}
