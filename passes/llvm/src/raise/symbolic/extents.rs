//! The choices with which flang allows for empty arrays. New loops are for those that have cells.

use kiln_math::Polynomial;

use super::{Evaluator, Form};
use crate::ir::IntPredicate::*;
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::obstacle::Result;

/// The side that a choice takes, as long as each of some sizes is at least the number beside it.
struct Usual {
    side: Value,
    least: Vec<(Value, i64)>,
}

/// The left side of such a comparison with 0.
fn compared(test: Value, predicate: IntPredicate) -> Option<Value> {
    (test.predicate() == Some(predicate) && test.operand(1).as_integer() == Some(0)).then(|| test.operand(0))
}

/// The sizes of which the test finds one to be 0.
fn emptied(test: Value, depth: usize) -> Option<Vec<(Value, i64)>> {
    if test.opcode() == Some(Or) {
        return Some(
            [emptied(test.operand(0), depth.checked_sub(1)?)?, emptied(test.operand(1), 0)?].concat(),
        );
    }
    compared(test, EQ).filter(|it| it.ty().integer_bits() == Some(64)).map(|it| vec![(it, 1)])
}

/// The shift and the size of `modulo(shift, size)`, as `cshift` computes it for a constant shift.
fn wrapped(test: Value, [corrected, rest]: [Value; 2]) -> Option<(i64, Value)> {
    let (Some(SRem), &[shift, size]) = (rest.opcode(), &rest.operands()[..]) else { return None };
    let (Some(And), &[is_inexact, differ]) = (test.opcode(), &test.operands()[..]) else { return None };
    let is = |value: Value, opcode: Opcode, operands: [Value; 2]| {
        value.opcode() == Some(opcode) && value.operands() == operands
    };
    let fits = is(corrected, Add, [rest, size])
        && compared(is_inexact, NE) == Some(rest)
        && is(compared(differ, SLT)?, Xor, [shift, size]);
    Some((shift.as_integer().filter(|it| fits && (1..1 << 20).contains(&it.unsigned_abs()))?, size))
}

fn usual(test: Value, [then, otherwise]: [Value; 2]) -> Option<Usual> {
    if compared(test, SGT) == Some(then) && otherwise.as_integer() == Some(0) {
        return Some(Usual { side: then, least: vec![(then, 0)] });
    } else if then.opcode() == Some(Select) && then.operand(0) == test && then.operand(2) == otherwise {
        return Some(Usual { side: then, least: Vec::new() });
    }
    Some(Usual {
        side: otherwise,
        least: emptied(test, MOST_RANK).filter(|_| matches!(then.as_integer(), Some(0 | 1)))?,
    })
}

impl Evaluator {
    /// An extent in a product is the length of a row. Rows are best told apart if that is a parameter of its own.
    pub(super) fn factor(&mut self, value: Value) -> Result<Form> {
        let is_extent =
            value.opcode() == Some(Select) && compared(value.operand(0), SGT) == Some(value.operand(1));
        match is_extent.then(|| self.parameters.invariant(value)).flatten() {
            Some(invariant) => Ok(self.parameter(invariant)),
            None => self.form(value),
        }
    }

    /// Whether it tests that an array has cells, as `maxval` does before it reads the first.
    pub(super) fn tests_for_cells(&self, condition: Value) -> bool {
        self.parameters.is_fortran
            && compared(condition, SGT).is_some_and(|it| it.ty().integer_bits() == Some(64))
    }

    /// `None` unless the value is such a choice, between sizes that can be followed.
    pub(super) fn extent(&mut self, value: Value) -> Option<Form> {
        (self.parameters.is_fortran && value.ty().integer_bits() == Some(64)).then_some(())?;
        let (Some(Select), &[test, then, otherwise]) = (value.opcode(), &value.operands()[..]) else {
            return None;
        };
        let (mut form, least) = match wrapped(test, [then, otherwise]) {
            Some((shift, size)) => {
                let whole = self.signed(size).ok()?.polynomial * i64::from(shift < 0);
                (Form::exact(whole + Polynomial::constant(shift)), vec![(size, shift.abs() + 1)])
            }
            None => {
                let Usual { side, least } = usual(test, [then, otherwise])?;
                (self.signed(side).ok()?, least)
            }
        };
        for (size, least) in least {
            let own = self.signed(size).ok()?;
            form = form.needing(own.needs).needing([own.polynomial - Polynomial::constant(least)]);
        }
        Some(form)
    }
}
