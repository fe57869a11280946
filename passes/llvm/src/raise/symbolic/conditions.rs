//! Conditions that are affine in the counters and parameters.

use kiln_math::{Constraint, Expr, Polynomial, Predicate};

use super::{Evaluator, Form, Needs};
use crate::ir::IntPredicate::*;
use crate::ir::*;
use crate::raise::limits;
use crate::raise::obstacle::{Result, refuse};

/// The largest factor in a comparison: times any parameter that the guard lets through, it cannot overflow.
const LARGEST_FACTOR: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Extreme {
    Least,
    Greatest,
}

impl Evaluator {
    /// `ends_a_loop` makes an unsigned comparison assume that its operands do not wrap, where any other allows for
    /// the idiom `(unsigned) i < n`.
    pub fn test(&mut self, condition: Value, ends_a_loop: bool, needs: &mut Needs) -> Result<Predicate> {
        const COMPARISONS: usize = 8;
        let test = self.connective(condition, ends_a_loop, needs, 4)?;
        if test.exprs().len() > COMPARISONS { refuse(condition, "too many comparisons") } else { Ok(test) }
    }

    fn connective(
        &mut self,
        condition: Value,
        ends_a_loop: bool,
        needs: &mut Needs,
        depth: usize,
    ) -> Result<Predicate> {
        let condition = self.scope.resolve(condition);
        let operands = condition.operands();
        let truth =
            |index: usize| operands.get(index).and_then(|operand| operand.as_integer()).map(|it| it != 0);
        let mut both = |evaluator: &mut Self, sides: [usize; 2]| -> Result<Vec<Predicate>> {
            sides
                .iter()
                .map(|&side| evaluator.connective(operands[side], ends_a_loop, needs, depth - 1))
                .collect()
        };
        let is_open = depth > 0 && self.parameters.is_inside(condition);
        let found = match (condition.opcode().filter(|_| is_open), truth(1), truth(2)) {
            _ if self.tests_for_cells(condition) => self.comparison(condition, ends_a_loop, needs),
            (Some(Opcode::Xor), Some(true), _) => {
                self.connective(operands[0], ends_a_loop, needs, depth - 1).map(|test| test.negated())
            }
            (Some(Opcode::And), ..) | (Some(Opcode::Select), _, Some(false)) => {
                both(self, [0, 1]).map(Predicate::All)
            }
            (Some(Opcode::Or), ..) => both(self, [0, 1]).map(Predicate::Any),
            (Some(Opcode::Select), Some(true), _) => both(self, [0, 2]).map(Predicate::Any),
            // As in `(i < n) & (i < m)`, which C computes with `int`s.
            (Some(Opcode::ICmp), Some(false), _)
                if condition.predicate() == Some(NE) && self.is_truth(operands[0], depth) =>
            {
                self.connective(operands[0], ends_a_loop, needs, depth)
            }
            (Some(Opcode::ZExt), ..) if self.is_truth(condition, depth) => {
                self.connective(operands[0], ends_a_loop, needs, depth)
            }
            (Some(Opcode::ICmp), ..) if ends_a_loop || self.parameters.invariant(condition).is_none() => {
                self.comparison(condition, ends_a_loop, needs)
            }
            (Some(Opcode::FCmp), ..) => refuse(condition, "a floating-point comparison"),
            _ => refuse(condition, "a condition on data"),
        };
        found.or_else(|obstacle| {
            let invariant = self.parameters.invariant(condition).ok_or(obstacle)?;
            let minus_one_if_true = self.parameter(invariant).polynomial;
            Ok(Predicate::Holds(Constraint::non_negative(-self.affine(condition, &minus_one_if_true)? - 1)))
        })
    }

    /// Whether an integer is made of truth values alone.
    fn is_truth(&self, value: Value, depth: usize) -> bool {
        let is_inside = self.flow.is_irregular() && self.parameters.is_inside(value);
        match value.opcode().filter(|_| is_inside && depth > 0) {
            Some(Opcode::ZExt) => value.operand(0).ty().integer_bits() == Some(1),
            Some(Opcode::And | Opcode::Or) => {
                value.operands().into_iter().all(|it| self.is_truth(it, depth - 1))
            }
            _ => false,
        }
    }

    /// Polynomials, none of which is negative where `condition` is as it `holds`. They need not be affine.
    pub fn margins(&mut self, condition: Value, holds: bool, needs: &mut Needs) -> Result<Needs> {
        let (mut pending, mut margins) = (vec![(condition, holds)], Vec::new());
        for _ in 0..limits::CASES {
            let Some((condition, holds)) = pending.pop() else { return Ok(margins) };
            let condition = self.scope.resolve(condition);
            let operands = condition.operands();
            let truth = |index: usize| operands.get(index).and_then(|it| it.as_integer()).map(|it| it != 0);
            match (condition.opcode(), holds, truth(1), truth(2)) {
                (Some(Opcode::Xor), _, Some(true), _) => pending.push((operands[0], !holds)),
                (Some(Opcode::And), true, ..)
                | (Some(Opcode::Or), false, ..)
                | (Some(Opcode::Select), true, _, Some(false)) => {
                    pending.extend([(operands[0], holds), (operands[1], holds)])
                }
                (Some(Opcode::Select), false, Some(true), _) => {
                    pending.extend([(operands[0], false), (operands[2], false)])
                }
                _ => {
                    let Some(predicate) = condition.predicate().filter(|it| !matches!(it, EQ | NE)) else {
                        break;
                    };
                    let mut read =
                        |it: Value| if is_signed(predicate) { self.signed(it) } else { self.unsigned(it) };
                    let (left, right) = (read(operands[0])?, read(operands[1])?);
                    let is_strict = matches!(predicate, SLT | SGT | ULT | UGT) == holds;
                    let sign = if is_greater(predicate) == holds { 1 } else { -1 };
                    margins.push(
                        (left.polynomial - right.polynomial) * sign - Polynomial::constant(is_strict.into()),
                    );
                    needs.extend(left.needs.into_iter().chain(right.needs));
                }
            }
        }
        refuse(condition, "a condition on data")
    }

    fn comparison(&mut self, comparison: Value, ends_a_loop: bool, needs: &mut Needs) -> Result<Predicate> {
        let predicate = comparison.predicate().expect("it is an icmp");
        let [mut low, mut high] = [0, 1].map(|side| comparison.operand(side));
        if matches!(predicate, EQ | NE) {
            let sides = [self.signed(low)?, self.signed(high)?];
            let equal =
                Predicate::Holds(Constraint::zero(self.gap(comparison, &sides[0], &sides[1], needs)?));
            return Ok(if predicate == EQ { equal } else { equal.negated() });
        } else if is_greater(predicate) {
            (low, high) = (high, low);
        }
        let is_strict = matches!(predicate, SLT | SGT | ULT | UGT);
        let is_range = !is_signed(predicate) && !ends_a_loop && !low.ty().is_pointer();
        let lows = self.options(low, Extreme::Greatest, is_signed(predicate) || is_range, 3)?;
        let highs = self.options(high, Extreme::Least, is_signed(predicate), 3)?;
        let mut tests = Vec::new();
        for low in &lows {
            for high in &highs {
                let gap = self.gap(comparison, low, high, needs)? - i64::from(is_strict);
                tests.push(Predicate::Holds(Constraint::non_negative(gap)));
                if is_range {
                    // Only then is every negative number above it.
                    let half = 1 << (super::integers::bits(comparison.operand(0)) - 1).min(40);
                    needs.push(Polynomial::constant(half - 1) - high.polynomial.clone());
                }
            }
        }
        if let (true, [low]) = (is_range, &lows[..]) {
            tests.push(Predicate::Holds(Constraint::non_negative(self.affine(comparison, &low.polynomial)?)));
        } else if is_range {
            return refuse(comparison, "a choice between two values");
        }
        Ok(Predicate::All(tests))
    }

    pub(super) fn gap(
        &mut self,
        comparison: Value,
        low: &Form,
        high: &Form,
        needs: &mut Needs,
    ) -> Result<Expr> {
        needs.extend(low.needs.iter().chain(&high.needs).cloned());
        let mut factors = [low, high].into_iter().flat_map(|side| side.polynomial.terms());
        let size = |monomial: &[usize], factor: &Expr| match monomial {
            [] => factor.variable_part().magnitude(),
            _ => factor.magnitude(),
        };
        if factors.any(|(monomial, factor)| size(monomial, factor) > LARGEST_FACTOR) {
            return refuse(comparison, "numbers that are too large");
        }
        self.affine(comparison, &(high.polynomial.clone() - low.polynomial.clone()))
    }

    /// Forms of which `value` is the least, or the greatest.
    pub(super) fn options(
        &mut self,
        value: Value,
        extreme: Extreme,
        signed: bool,
        depth: usize,
    ) -> Result<Vec<Form>> {
        let value = self.scope.resolve(value);
        let obstacle = match if signed { self.signed(value) } else { self.unsigned(value) } {
            Ok(form) => return Ok(vec![form]),
            Err(obstacle) if depth == 0 => return Err(obstacle),
            Err(obstacle) => obstacle,
        };
        let operands = value.operands();
        match value.opcode() {
            Some(Opcode::SExt) if signed => self.options(operands[0], extreme, true, depth - 1),
            Some(Opcode::ZExt) => self.options(operands[0], extreme, false, depth - 1),
            Some(opcode @ (Opcode::Add | Opcode::Sub)) if signed && value.never_wraps_signed() => {
                let other = self.signed(operands[1])?;
                let shift = other.polynomial * if opcode == Opcode::Add { 1 } else { -1 };
                let shifted =
                    |form: Form| Form { polynomial: form.polynomial.clone() + shift.clone(), ..form };
                let options = self.options(operands[0], extreme, true, depth - 1)?;
                Ok(options.into_iter().map(|form| shifted(form).needing(other.needs.clone())).collect())
            }
            _ => {
                let (sides, is_signed) = self.extreme_of(value, extreme).ok_or(obstacle)?;
                let mut all = self.options(sides[0], extreme, is_signed, depth - 1)?;
                all.extend(self.options(sides[1], extreme, is_signed, depth - 1)?);
                // Both readings agree on numbers with a clear top bit.
                let top = Polynomial::constant((1 << (super::integers::bits(value) - 1).min(40)) - 1);
                let agree = |form: &Form| [form.polynomial.clone(), top.clone() - form.polynomial.clone()];
                let needs = |form: &Form| agree(form).into_iter().filter(|_| is_signed != signed);
                all = all.into_iter().map(|form| form.clone().needing(needs(&form))).collect();
                if all.len() > limits::CASES { refuse(value, "too many bounds") } else { Ok(all) }
            }
        }
    }

    /// The two values that `value` picks this extreme of, and whether it reads them as signed.
    pub(super) fn extreme_of(&mut self, value: Value, extreme: Extreme) -> Option<([Value; 2], bool)> {
        let operands = value.operands();
        let (sides, picks_greater, signed) = if let Some(callee) = value.callee() {
            let name = callee.name();
            let kind = name.strip_prefix("llvm.")?.split('.').next()?;
            let is_known = matches!(kind, "smin" | "smax" | "umin" | "umax");
            (*operands.first_chunk().filter(|_| is_known)?, kind.ends_with("max"), kind.starts_with('s'))
        } else {
            let &[test, then, otherwise] = &operands[..] else { return None };
            let predicate = test.predicate().filter(|it| !matches!(it, EQ | NE))?;
            let mut same = |left: Value, right: Value| {
                let equal = |(left, right): (Form, Form)| left.polynomial == right.polynomial;
                left == right
                    || left.ty() == right.ty()
                        && self.form(left).ok().zip(self.form(right).ok()).is_some_and(equal)
            };
            let (left, right) = (test.operand(0), test.operand(1));
            let in_order = same(left, then) && same(right, otherwise);
            let is_choice = in_order || same(left, otherwise) && same(right, then);
            (is_choice && value.opcode() == Some(Opcode::Select)).then_some(())?;
            ([left, right], is_greater(predicate) == in_order, is_signed(predicate))
        };
        (picks_greater == (extreme == Extreme::Greatest)).then_some((sides, signed))
    }
}

fn is_greater(predicate: IntPredicate) -> bool {
    matches!(predicate, SGT | SGE | UGT | UGE)
}

fn is_signed(predicate: IntPredicate) -> bool {
    matches!(predicate, SGT | SGE | SLT | SLE)
}
