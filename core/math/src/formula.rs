//! Integers and truth values that generated code computes.

use std::ops::{Add, Mul};

use itertools::Itertools;

use crate::{Condition, Constraint, Expr, Polynomial};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula {
    /// Iterator `d` stands for the schedule dimension at depth `d`.
    Affine(Expr),
    Counter(usize),
    /// `And` and `Or` take any number of operands. Divisors are positive.
    Apply(Operator, Vec<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    And,
    Or,
    Max,
    Min,
    Negate,
    Add,
    Subtract,
    Multiply,
    /// By a positive integer, rounded down.
    Divide,
    /// The remainder of `Divide`.
    Modulo,
    Select,
    Equal,
    LessOrEqual,
    Less,
    GreaterOrEqual,
    Greater,
}

impl Formula {
    pub const TRUE: Formula = Formula::Apply(Operator::And, Vec::new());
    pub const FALSE: Formula = Formula::Apply(Operator::Or, Vec::new());

    pub fn constant(value: i64) -> Formula {
        Formula::Affine(Expr::constant(value))
    }

    pub fn as_constant(&self) -> Option<i64> {
        if let Formula::Affine(expr) = self { expr.as_constant() } else { None }
    }

    pub fn all(conditions: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(Operator::And, conditions, Formula::FALSE)
    }

    pub fn any(conditions: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(Operator::Or, conditions, Formula::TRUE)
    }

    fn join(operator: Operator, conditions: impl IntoIterator<Item = Formula>, decisive: Formula) -> Formula {
        let operands = flatten(operator, conditions);
        if operands.contains(&decisive) { decisive } else { Formula::unless_single(operator, operands) }
    }

    pub fn min(values: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::extreme(Operator::Min, values)
    }

    pub fn max(values: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::extreme(Operator::Max, values)
    }

    /// Leaves out each value that another beats by a constant.
    fn extreme(operator: Operator, values: impl IntoIterator<Item = Formula>) -> Formula {
        let values = flatten(operator, values);
        let sign = if operator == Operator::Min { 1 } else { -1 };
        let beats = |winner: &Formula, loser: &Formula| {
            loser.clone().minus(winner.clone()).as_constant().is_some_and(|margin| margin * sign > 0)
        };
        let kept = values.iter().filter(|value| !values.iter().any(|other| beats(other, value)));
        Formula::unless_single(operator, kept.cloned().sorted().collect())
    }

    fn unless_single(operator: Operator, mut operands: Vec<Formula>) -> Formula {
        if operands.len() == 1 { operands.remove(0) } else { Formula::Apply(operator, operands) }
    }

    pub fn plus(self, constant: i64) -> Formula {
        self + Formula::constant(constant)
    }

    pub fn times_parameters(self, monomial: &[usize]) -> Formula {
        monomial.iter().map(|&number| Formula::Affine(Expr::parameter(number))).fold(self, Mul::mul)
    }

    pub fn minus(self, other: Formula) -> Formula {
        match (self, other) {
            (Formula::Affine(left), Formula::Affine(right)) => Formula::Affine(left - right),
            (left, right) => Formula::Apply(Operator::Subtract, vec![left, right]),
        }
    }

    pub fn at_most(self, other: Formula) -> Formula {
        match other.clone().minus(self.clone()).as_constant() {
            Some(margin) => (margin >= 0).into(),
            None => Formula::Apply(Operator::LessOrEqual, vec![self, other]),
        }
    }

    /// `then` where this truth holds, and `otherwise` elsewhere.
    pub fn select(self, then: Formula, otherwise: Formula) -> Formula {
        match self == Formula::TRUE || then == otherwise {
            true => then,
            false => Formula::Apply(Operator::Select, vec![self, then, otherwise]),
        }
    }

    /// The opposite truth.
    pub fn negated(self) -> Formula {
        if self == Formula::FALSE { Formula::TRUE } else { self.select(Formula::FALSE, Formula::TRUE) }
    }

    /// That all the constraints hold.
    pub fn holds(constraints: &[Constraint]) -> Formula {
        Formula::all(constraints.iter().map(|constraint| match constraint.as_constant() {
            Some(truth) => truth.into(),
            None => {
                let operator =
                    if constraint.is_equality { Operator::Equal } else { Operator::GreaterOrEqual };
                let sides =
                    [constraint.expr.variable_part(), Expr::constant(-constraint.expr.constant_term())];
                Formula::Apply(operator, sides.map(Formula::Affine).into())
            }
        }))
    }

    /// That some constraint fails.
    pub fn fails(constraints: &[Constraint]) -> Formula {
        Formula::any(constraints.iter().flat_map(Constraint::negations).map(|it| Formula::holds(&[it])))
    }

    /// For a formula of the parameters alone. Truths are 1 and 0, and arithmetic saturates.
    pub fn evaluate(&self, parameters: &[i64]) -> i64 {
        let (operator, operands) = match self {
            Formula::Affine(expr) => return expr.evaluate(&[], parameters),
            Formula::Counter(_) => unreachable!("a counter has a value only in generated code"),
            Formula::Apply(operator, operands) => (operator, operands),
        };
        let (at, mut all) = (
            |index: usize| operands[index].evaluate(parameters),
            operands.iter().map(|it| it.evaluate(parameters)),
        );
        match operator {
            Operator::And => all.all(|it| it != 0).into(),
            Operator::Or => all.any(|it| it != 0).into(),
            Operator::Max => all.max().unwrap_or(0),
            Operator::Min => all.min().unwrap_or(0),
            Operator::Negate => at(0).saturating_neg(),
            Operator::Add => at(0).saturating_add(at(1)),
            Operator::Subtract => at(0).saturating_sub(at(1)),
            Operator::Multiply => at(0).saturating_mul(at(1)),
            Operator::Divide => at(0).div_euclid(at(1)),
            Operator::Modulo => at(0).rem_euclid(at(1)),
            Operator::Select => at(if at(0) != 0 { 1 } else { 2 }),
            Operator::Equal => (at(0) == at(1)).into(),
            Operator::LessOrEqual => (at(0) <= at(1)).into(),
            Operator::Less => (at(0) < at(1)).into(),
            Operator::GreaterOrEqual => (at(0) >= at(1)).into(),
            Operator::Greater => (at(0) > at(1)).into(),
        }
    }

    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Formula {
        match self {
            Formula::Affine(expr) => Formula::Affine(change(expr)),
            Formula::Counter(_) => self.clone(),
            Formula::Apply(operator, operands) => {
                Formula::Apply(*operator, operands.iter().map(|it| it.map_exprs(change)).collect())
            }
        }
    }

    pub fn uses_parameter(&self, number: usize) -> bool {
        match self {
            Formula::Affine(expr) => expr.mentions(&|atom| *atom == crate::Atom::Parameter(number)),
            Formula::Counter(_) => false,
            Formula::Apply(_, operands) => operands.iter().any(|operand| operand.uses_parameter(number)),
        }
    }

    pub fn uses_counter(&self, counter: usize) -> bool {
        match self {
            Formula::Affine(_) => false,
            Formula::Counter(own) => *own == counter,
            Formula::Apply(_, operands) => operands.iter().any(|operand| operand.uses_counter(counter)),
        }
    }
}

fn flatten(operator: Operator, operands: impl IntoIterator<Item = Formula>) -> Vec<Formula> {
    let nested = operands.into_iter().flat_map(|operand| match operand {
        Formula::Apply(own, inner) if own == operator => inner,
        other => vec![other],
    });
    nested.unique().collect()
}

impl Add for Formula {
    type Output = Formula;

    fn add(self, other: Formula) -> Formula {
        match (self, other) {
            (Formula::Affine(left), Formula::Affine(right)) => Formula::Affine(left + right),
            (left, right) => Formula::Apply(Operator::Add, vec![left, right]),
        }
    }
}

impl Mul for Formula {
    type Output = Formula;

    fn mul(self, other: Formula) -> Formula {
        match (self.as_constant(), other.as_constant(), self, other) {
            (Some(number), _, _, Formula::Affine(expr)) | (_, Some(number), Formula::Affine(expr), _) => {
                Formula::Affine(expr * number)
            }
            (Some(1), _, _, same) | (_, Some(1), same, _) => same,
            (_, _, left, right) => Formula::Apply(Operator::Multiply, vec![left, right]),
        }
    }
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Formula {
        if truth { Formula::TRUE } else { Formula::FALSE }
    }
}

impl From<&Polynomial> for Formula {
    fn from(polynomial: &Polynomial) -> Formula {
        let terms = polynomial.terms().map(|term| Formula::Affine(term.1.clone()).times_parameters(term.0));
        terms.fold(Formula::constant(0), Add::add)
    }
}

impl From<&Condition> for Formula {
    fn from(condition: &Condition) -> Formula {
        Formula::any(condition.cases.iter().map(|case| Formula::holds(case)))
    }
}
