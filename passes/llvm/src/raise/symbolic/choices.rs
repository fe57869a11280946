//! Integers that are one polynomial where an affine test holds, and another where it fails.

use kiln_math::{Constraint, Polynomial, Predicate};
use std::collections::HashMap;

use super::conditions::Extreme;
use super::{Evaluator, Form, Needs, Scope};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::obstacle::{Result, refuse};

/// For the phi that ends a branch: its condition, and what the two sides give it.
pub type Joins = HashMap<Value, [Value; 3]>;

pub struct Choice {
    pub value: Value,
    pub test: Predicate,
    pub needs: Needs,
    pub sides: [Side; 2],
}

#[derive(Clone)]
pub enum Side {
    Value(Value),
    Form(Form),
}

impl Scope {
    pub fn assume(&mut self, value: Value, side: Side) {
        self.forms.retain(|_, form| form.is_ok());
        match side {
            Side::Value(other) => self.alias(value, other),
            Side::Form(form) => _ = self.forms.insert(value, Ok(form)),
        }
    }
}

impl Evaluator {
    /// The choice that `value` makes, or the one that its test waits for.
    pub fn choice(&mut self, mut value: Value, joins: &Joins) -> Option<Choice> {
        for _ in 0..crate::raise::limits::CHOICES {
            match self.own_choice(value, joins) {
                Ok(choice) => return Some(choice),
                Err(obstacle) => value = obstacle.culprit?,
            }
        }
        None
    }

    fn own_choice(&mut self, value: Value, joins: &Joins) -> Result<Choice> {
        let (operands, mut needs) = (value.operands(), Vec::new());
        let selected = operands.first_chunk().filter(|_| value.opcode() == Some(Select));
        if let Some(&[condition, then, otherwise]) = joins.get(&value).or(selected) {
            let test = self.test(condition, false, &mut needs)?;
            return Ok(Choice { value, test, needs, sides: [then, otherwise].map(Side::Value) });
        }
        let extreme = [Extreme::Greatest, Extreme::Least]
            .into_iter()
            .find_map(|extreme| Some((extreme, self.extreme_of(value, extreme)?)));
        let is_signed = match (value.opcode(), extreme) {
            (_, Some((_, (_, is_signed)))) => is_signed,
            (Some(opcode @ (SRem | URem)), _) => opcode == SRem,
            _ => return refuse(value, "arithmetic that is not linear"),
        };
        let mut read = |it: Value| if is_signed { self.signed(it) } else { self.unsigned(it) };
        let (mut left, right) = (read(operands[0])?, read(operands[1])?);
        // As in `(x + 1 + n) % n`, where the divisor is added in case the offset were negative.
        let less = left.polynomial.clone() - right.polynomial.clone();
        let is_padded = less.factor(&[]).constant_term() > 0
            && right.polynomial.parameters().iter().any(|it| !less.parameters().contains(it));
        if is_padded && extreme.is_none() && self.flow.is_irregular() {
            left.polynomial = less;
        }
        let test = Predicate::Holds(Constraint::non_negative(self.gap(value, &right, &left, &mut needs)?));
        let sides = match extreme {
            Some((Extreme::Greatest, _)) => [operands[0], operands[1]].map(Side::Value),
            Some((Extreme::Least, _)) => [operands[1], operands[0]].map(Side::Value),
            // A remainder, of a number that has gone round once at most.
            None => {
                let past = left.polynomial.clone() - right.polynomial.clone();
                let room = right.polynomial - past.clone() - Polynomial::constant(1);
                [(past, room), (left.polynomial.clone(), left.polynomial)].map(|(rest, need)| {
                    Side::Form(Form { is_exact: is_signed, ..Form::exact(rest) }.needing([need]))
                })
            }
        };
        Ok(Choice { value, test, needs, sides })
    }
}
