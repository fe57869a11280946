//! The least and the greatest value of a polynomial in a domain, as formulas; and their values at made-up sizes.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::Bounds;
use kiln_math::{Condition, Expr, Formula, Operator, Polynomial};

use crate::obstacle::{Obstacle, Result};
use crate::symbolic::{Parameter, Parameters};

/// Both ends are inclusive. They mean nothing where the domain is empty.
#[derive(Clone, Debug)]
pub struct Range {
    pub least: Formula,
    pub greatest: Formula,
}

#[derive(Default)]
pub struct Ranges(HashMap<(Expr, Vec<kiln_math::Constraint>), Bounds>);

impl Ranges {
    pub fn of_expr(&mut self, expr: &Expr, domain: &Condition) -> Result<Range> {
        if !expr.uses_iterators() || domain.cases.is_empty() {
            let value = Formula::Affine(expr.map_iterators(&|_| Expr::constant(0)));
            return Ok(Range { least: value.clone(), greatest: value });
        }
        let mut cases = Vec::new();
        for case in &domain.cases {
            let key = (expr.variable_part(), case.clone());
            let bounds = match self.0.get(&key) {
                Some(known) => known,
                None => &*self.0.entry(key).or_insert(Bounds::of(&expr.variable_part(), case, 0)?),
            };
            if !bounds.is_bounded() {
                return Err(Obstacle { culprit: None, reason: "a subscript has no limit".to_owned() });
            }
            let shifted = |ends: &[Expr]| {
                ends.iter().map(|end| Formula::Affine(end.clone() + expr.constant_term())).collect_vec()
            };
            cases.push(Range {
                least: Formula::max(shifted(&bounds.lower)),
                greatest: Formula::min(shifted(&bounds.upper)),
            });
        }
        Ok(Range::around(cases))
    }

    pub fn of(&mut self, polynomial: &Polynomial, domain: &Condition) -> Result<Range> {
        let is_linear = |monomial: &Vec<usize>, factor: &Expr| {
            monomial.is_empty() || monomial.len() == 1 && factor.as_constant().is_some()
        };
        let linear = polynomial.terms().filter(|term| is_linear(term.0, term.1)).map(|(monomial, factor)| {
            monomial
                .first()
                .map_or(factor.clone(), |&number| Expr::parameter(number) * factor.constant_term())
        });
        let mut sum = self.of_expr(&linear.sum(), domain)?;
        for (monomial, factor) in polynomial.terms().filter(|term| !is_linear(term.0, term.1)) {
            let Range { least, greatest } = self.of_expr(factor, domain)?;
            let ends = [least, greatest].map(|end| times_parameters(end, monomial));
            sum.least = add(sum.least, Formula::min(ends.clone()));
            sum.greatest = add(sum.greatest, Formula::max(ends));
        }
        Ok(sum)
    }
}

impl Range {
    pub fn around(ranges: Vec<Range>) -> Range {
        let (least, greatest): (Vec<_>, Vec<_>) =
            ranges.into_iter().map(|it| (it.least, it.greatest)).unzip();
        Range { least: Formula::min(least), greatest: Formula::max(greatest) }
    }

    /// The number of values in it.
    pub fn width(&self) -> Formula {
        self.greatest.clone().minus(self.least.clone()).plus(1)
    }
}

/// A polynomial without iterators.
pub fn formula(polynomial: &Polynomial) -> Formula {
    let terms = polynomial
        .terms()
        .map(|(monomial, factor)| times_parameters(Formula::Affine(factor.clone()), monomial));
    terms.fold(Formula::constant(0), add)
}

pub fn add(left: Formula, right: Formula) -> Formula {
    match (left, right) {
        (Formula::Affine(left), Formula::Affine(right)) => Formula::Affine(left + right),
        (left, right) => Formula::Apply(Operator::Add, vec![left, right]),
    }
}

pub fn multiply(left: Formula, right: Formula) -> Formula {
    match (left.as_constant(), right.as_constant(), left, right) {
        (Some(number), _, _, Formula::Affine(expr)) | (_, Some(number), Formula::Affine(expr), _) => {
            Formula::Affine(expr * number)
        }
        (_, _, left, right) => Formula::Apply(Operator::Multiply, vec![left, right]),
    }
}

fn times_parameters(factor: Formula, monomial: &[usize]) -> Formula {
    monomial.iter().map(|&number| Formula::Affine(Expr::parameter(number))).fold(factor, multiply)
}

/// Sizes that a program might run at. They tell a guard that can pass from one that never will, and a row from a
/// coincidence; nothing that is decided by them can make a result wrong.
pub struct Sample(Vec<i64>);

impl Sample {
    /// Large, and divisible by the usual steps.
    pub const TYPICAL: i64 = 960;

    pub fn uniform(parameters: &Parameters, size: i64) -> Sample {
        Sample::with(parameters, || size)
    }

    pub fn several(parameters: &Parameters) -> Vec<Sample> {
        let mut random = fastrand::Rng::with_seed(0);
        let varied = (0..48)
            .map(|_| Sample::with(parameters, || [2, 3, 4, 24, 96, Sample::TYPICAL][random.usize(..6)]));
        [Sample::uniform(parameters, Sample::TYPICAL), Sample::uniform(parameters, 4)]
            .into_iter()
            .chain(varied)
            .collect()
    }

    fn with(parameters: &Parameters, mut size: impl FnMut() -> i64) -> Sample {
        let mut sample = Sample(Vec::new());
        for (number, parameter) in parameters.all.iter().enumerate() {
            let is_distance =
                |it: &Polynomial| it.parameters().into_iter().any(|it| parameters.is_pointer(it));
            sample.0.push(match parameter {
                Parameter::Derived(polynomial) if !is_distance(polynomial) => {
                    sample.value(&formula(polynomial))
                }
                Parameter::Origin(formula) => sample.value(formula),
                _ if parameters.is_pointer(number) => 0,
                _ => size(),
            });
        }
        sample
    }

    pub fn value(&self, formula: &Formula) -> i64 {
        let (operator, operands) = match formula {
            Formula::Affine(expr) => return expr.evaluate(&[], &self.0),
            Formula::Counter(_) => unreachable!("a guard has no loops"),
            Formula::Apply(operator, operands) => (operator, operands),
        };
        let combine = |left: i64, right: i64| match operator {
            Operator::Add => left.saturating_add(right),
            Operator::Subtract => left.saturating_sub(right),
            Operator::Multiply => left.saturating_mul(right),
            Operator::Min => left.min(right),
            Operator::Max => left.max(right),
            _ => unreachable!("a range has no {operator:?}"),
        };
        let value = operands.iter().map(|operand| self.value(operand)).reduce(combine).unwrap_or(0);
        value.clamp(-Expr::MAX_MAGNITUDE, Expr::MAX_MAGNITUDE)
    }
}
