//! Bounds, subscripts and masks.

use itertools::Itertools;
use kiln_codegen::{Lanes, Variable};
use kiln_math::{Atom, Condition, Constraint, Expr, Formula, Operator};
use melior::dialect::arith;

use super::Writer;
use super::builder::Predicate;
use crate::ir::prelude::*;

impl<'c> Writer<'_, 'c> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value<'c> {
        // What changes least comes first, so that loops and unrolled copies share the partial sums.
        let innermost = |atom: &Atom| {
            let term = Expr::from(atom.clone());
            let dimensions = self.scope.variables.keys().filter_map(|variable| match variable {
                Variable::Dimension(depth) => Some(*depth).filter(|&depth| term.uses_iterator(depth)),
                Variable::Counter(_) => None,
            });
            dimensions.max()
        };
        let mut sum = self.builder.index(0);
        for (atom, factor) in expr.terms().iter().sorted_by_cached_key(|term| innermost(&term.0)) {
            let value = match atom {
                Atom::Iterator(depth) => self.scope.variables[&Variable::Dimension(*depth)],
                Atom::Parameter(number) => self.parameters[*number],
                Atom::Floor(inner, divisor) => {
                    let (inner, divisor) = (self.expr(inner), self.builder.index(*divisor));
                    self.builder.divide(inner, divisor)
                }
            };
            let term = self.builder.scale(value, factor.abs());
            sum = if *factor > 0 { self.builder.add(sum, term) } else { self.builder.subtract(sum, term) };
        }
        self.builder.offset(sum, expr.constant_term())
    }

    pub(super) fn formula(&mut self, formula: &Formula) -> Value<'c> {
        let (operator, operands) = match formula {
            Formula::Affine(expr) => return self.expr(expr),
            Formula::Counter(counter) => return self.scope.variables[&Variable::Counter(*counter)],
            Formula::Apply(operator, operands) => (operator, operands),
        };
        let values = operands.iter().map(|operand| self.formula(operand)).collect_vec();
        let builder = &mut self.builder;
        match operator {
            Operator::And => builder.all(values),
            Operator::Or => builder.any(values),
            Operator::Max | Operator::Min => {
                let make = if *operator == Operator::Max { arith::maxsi } else { arith::minsi };
                values[1..].iter().fold(values[0], |best, &value| builder.binary(make, best, value))
            }
            Operator::Negate => builder.scale(values[0], -1),
            Operator::Add => builder.add(values[0], values[1]),
            Operator::Subtract => builder.subtract(values[0], values[1]),
            Operator::Multiply => builder.multiply(values[0], values[1]),
            Operator::Divide => builder.divide(values[0], values[1]),
            Operator::Modulo => {
                let quotient = builder.divide(values[0], values[1]);
                let multiple = builder.multiply(quotient, values[1]);
                builder.subtract(values[0], multiple)
            }
            Operator::Select => builder.select(values[0], values[1], values[2]),
            Operator::Equal => builder.compare(Predicate::Eq, values[0], values[1]),
            Operator::LessOrEqual => builder.compare(Predicate::Sle, values[0], values[1]),
            Operator::Less => builder.compare(Predicate::Slt, values[0], values[1]),
            Operator::GreaterOrEqual => builder.compare(Predicate::Sge, values[0], values[1]),
            Operator::Greater => builder.compare(Predicate::Sgt, values[0], values[1]),
        }
    }

    /// The value of `expr` in each lane, or a scalar if they all agree.
    pub(super) fn in_lanes(&mut self, expr: &Expr, lanes: Lanes) -> Value<'c> {
        match lanes.stride(expr) {
            Some(0) => self.expr(expr),
            Some(stride) => {
                let first = self.expr(&lanes.pick(0, expr));
                let first = self.builder.spread(first, lanes.count);
                let steps =
                    self.builder.index_vector(&(0..lanes.count).map(|lane| lane * stride).collect_vec());
                self.builder.add(first, steps)
            }
            None => {
                let each = (0..lanes.count).map(|lane| self.expr(&lanes.pick(lane, expr))).collect_vec();
                self.builder.assemble(&each)
            }
        }
    }

    /// Whether `condition` holds in each lane, or a scalar if they all agree.
    pub(super) fn truth_in_lanes(&mut self, condition: &Condition, lanes: Lanes) -> Value<'c> {
        let mut cases = Vec::new();
        for case in &condition.cases {
            let tests = case.iter().map(|constraint| self.test(constraint, lanes)).collect_vec();
            cases.push(self.builder.all(tests));
        }
        self.builder.any(cases)
    }

    /// As [`Writer::truth_in_lanes`], but `None` where there is nothing to test.
    pub(super) fn mask(&mut self, condition: &Condition, lanes: Lanes) -> Option<Value<'c>> {
        (!condition.cases.iter().any(Vec::is_empty)).then(|| self.truth_in_lanes(condition, lanes))
    }

    pub(super) fn test(&mut self, constraint: &Constraint, lanes: Lanes) -> Value<'c> {
        if !constraint.expr.uses_iterator(lanes.variable) {
            return self.formula(&Formula::holds(std::slice::from_ref(constraint)));
        }
        let value = self.in_lanes(&constraint.expr.variable_part(), lanes);
        let limit = self.builder.index_vector(&vec![-constraint.expr.constant_term(); lanes.count as usize]);
        let comparison = if constraint.is_equality { Predicate::Eq } else { Predicate::Sge };
        self.builder.compare(comparison, value, limit)
    }
}
