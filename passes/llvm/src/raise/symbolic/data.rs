//! Addresses that data has a part in. Each integer that cannot be followed further is a datum, which stands in a
//! polynomial as an iterator of its own.

use itertools::Itertools;
use kiln_math::{Atom, Expr, Polynomial};

use super::integers::bits;
use super::{Evaluator, Form};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::dataflow::{NodeId, Place};
use crate::raise::limits;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::ranges::Range;

/// The iterator of the first datum. No loop is that deep.
pub const FIRST_DATUM: usize = 2 * limits::DEPTH;

/// An integer, read as signed.
pub struct Datum {
    pub node: NodeId,
    pub known: Known,
}

/// What is known of a datum without an inspector.
#[derive(Clone)]
pub enum Known {
    Nothing,
    /// Both are inclusive.
    Between([i64; 2]),
    /// The source has clamped it or compared it.
    Fenced(Range),
    /// It counts from the first up to, but not including, the second, in a loop that starts at this place.
    Counter([Expr; 2], std::rc::Rc<Place>),
}

pub fn has_data(expr: &Expr) -> bool {
    expr.mentions(&|atom| matches!(atom, Atom::Iterator(FIRST_DATUM..)))
}

/// The factor of each datum by its number, and the rest.
pub fn split_data(expr: &Expr) -> (Vec<(usize, i64)>, Expr) {
    let data = expr.terms().iter().filter_map(|term| match term.0 {
        Atom::Iterator(index @ FIRST_DATUM..) => Some((index - FIRST_DATUM, term.1)),
        _ => None,
    });
    let rest =
        expr.map_iterators(&|it| if it < FIRST_DATUM { Expr::iterator(it) } else { Expr::constant(0) });
    (data.collect(), rest)
}

impl Evaluator {
    /// An address in which the values in `data` stand for themselves. It adds to those as it must.
    pub fn address_with_data(&mut self, pointer: Value, data: &mut Vec<Value>) -> Result<Form> {
        let mut room = limits::CHAIN;
        self.with_data(pointer, data, &mut room)
    }

    fn with_data(&mut self, value: Value, data: &mut Vec<Value>, room: &mut usize) -> Result<Form> {
        let value = self.scope.resolve(value);
        let obstacle = match self.form(value) {
            Err(obstacle) if *room > 0 => obstacle,
            settled => return settled,
        };
        *room -= 1;
        let operands = value.operands();
        let followed = match value.opcode() {
            Some(GetElementPtr) => {
                return self
                    .address_by(value, &mut |evaluator, it| evaluator.signed_with_data(it, data, room));
            }
            _ if value.ty().integer_bits().is_none_or(|bits| !(2..=64).contains(&bits)) => {
                return Err(obstacle);
            }
            Some(Add | Sub | Mul) => {
                let (left, right) =
                    (self.with_data(operands[0], data, room)?, self.with_data(operands[1], data, room)?);
                self.arithmetic(value, left, right).ok()
            }
            Some(SExt) if bits(operands[0]) > 1 => Some(self.signed_with_data(operands[0], data, room)?),
            Some(Trunc) if bits(operands[0]) <= 64 => {
                Some(Form { is_exact: false, ..self.with_data(operands[0], data, room)? })
            }
            _ => None,
        };
        match followed.filter(|it| it.polynomial.is_modest(limits::TERMS)) {
            Some(form) => Ok(form),
            None => datum(value, data),
        }
    }

    /// Whether a sum of data wraps cannot be tested beforehand, so such a sum is a datum as a whole.
    fn signed_with_data(&mut self, value: Value, data: &mut Vec<Value>, room: &mut usize) -> Result<Form> {
        let form = self.with_data(value, data, room)?;
        match !form.is_exact && form.polynomial.terms().any(|it| has_data(it.1)) {
            true => datum(self.scope.resolve(value), data),
            false => Ok(Evaluator::as_signed(form, value)),
        }
    }
}

fn datum(value: Value, data: &mut Vec<Value>) -> Result<Form> {
    let number = data.iter().positions(|&it| it == value).next().unwrap_or(data.len());
    if number == limits::CHAIN {
        return refuse(value, "too many values from data");
    }
    data.extend((number == data.len()).then_some(value));
    Ok(Form::exact(Polynomial::from(&Expr::iterator(FIRST_DATUM + number))))
}
