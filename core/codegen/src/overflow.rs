//! Finds how large the parameters may be before some number in the generated code could overflow.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_isl::{Result, Undecided};
use kiln_math::{Atom, Condition, Expr, Formula, Operator};

use crate::{Code, Program, Range, Variable};

/// A test of the parameters under which nothing that `program` computes, its precondition included, overflows.
pub fn is_safe(program: &Program) -> Result<Formula> {
    let precondition = program.precondition();
    let fits = |&bits: &i32| {
        let mut sizes = Sizes { parameter: 2f64.powi(bits), variables: HashMap::new(), largest: 0.0 };
        let buffers = program.buffers.iter().flat_map(|buffer| buffer.origin.iter().chain(&buffer.extents));
        let starts = program.starts.iter().flat_map(|it| &it.1);
        for formula in buffers.chain(starts).chain([&precondition, &program.allowance]) {
            sizes.formula(formula);
        }
        sizes.code(&program.code);
        // The margin covers rounding here, and the differences of two bounds that a host takes.
        sizes.largest < 2f64.powi(61)
    };
    let limit = 1i64 << [40, 32, 24, 16, 8].into_iter().find(fits).ok_or(Undecided::Overflow)?;
    let parameters = (0..program.scop.parameters.len() + program.extents.len()).map(Expr::parameter);
    Ok(Formula::all(parameters.map(Formula::Affine).flat_map(|parameter| {
        [Formula::constant(-limit).at_most(parameter.clone()), parameter.at_most(Formula::constant(limit))]
    })))
}

/// The least and the greatest value.
type Interval = [f64; 2];

struct Sizes {
    parameter: f64,
    variables: HashMap<Variable, Interval>,
    /// The largest absolute value so far.
    largest: f64,
}

fn around(values: impl IntoIterator<Item = f64>) -> Interval {
    values.into_iter().fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

impl Sizes {
    fn seen(&mut self, interval: Interval) -> Interval {
        self.largest = self.largest.max(-interval[0]).max(interval[1]);
        interval
    }

    fn expr(&mut self, expr: &Expr) -> Interval {
        // An iterator may also stand for a lane, and no vector has as many as this.
        const LANES: f64 = 65536.0;
        let mut radius = 0.0;
        for (atom, factor) in expr.terms() {
            let [low, high] = match atom {
                Atom::Parameter(_) => [0.0, self.parameter],
                Atom::Iterator(dimension) => around(
                    self.variables
                        .get(&Variable::Dimension(*dimension))
                        .into_iter()
                        .flatten()
                        .copied()
                        .chain([LANES]),
                ),
                Atom::Floor(inner, divisor) => self.expr(inner).map(|end| end.abs() / *divisor as f64 + 1.0),
            };
            radius += (*factor as f64).abs() * low.abs().max(high.abs());
        }
        self.seen([-radius, radius].map(|end| end + expr.constant_term() as f64))
    }

    fn formula(&mut self, formula: &Formula) -> Interval {
        let (operator, operands) = match formula {
            Formula::Affine(expr) => return self.expr(expr),
            Formula::Counter(counter) => return self.variables[&Variable::Counter(*counter)],
            Formula::Apply(operator, operands) => (operator, operands),
        };
        let combine = |left: Interval, right: Interval| {
            let corners = left.into_iter().cartesian_product(right);
            match operator {
                Operator::Add => around(corners.map(|(left, right)| left + right)),
                Operator::Subtract => around(corners.map(|(left, right)| left - right)),
                Operator::Multiply => around(corners.map(|(left, right)| left * right)),
                Operator::Divide => {
                    around(corners.flat_map(|(left, right)| [left / right - 1.0, left / right]))
                }
                Operator::Modulo => [0.0, right[1]],
                Operator::Min => around(corners.map(|(left, right)| left.min(right))),
                Operator::Max => around(corners.map(|(left, right)| left.max(right))),
                _ => around(left.into_iter().chain(right)),
            }
        };
        let [low, high] =
            operands.iter().map(|operand| self.formula(operand)).reduce(combine).unwrap_or_default();
        self.seen(if *operator == Operator::Negate { [-high, -low] } else { [low, high] })
    }

    fn range(&mut self, range: &Range) {
        let [low, high] = around(self.formula(&range.first).into_iter().chain(self.formula(&range.last)));
        let interval = self.seen([low, high + range.step as f64]);
        self.variables.insert(range.variable, interval);
    }

    fn all<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, mask: &'a Condition) {
        for expr in exprs.into_iter().chain(mask.constraints().map(|constraint| &constraint.expr)) {
            self.expr(expr);
        }
    }

    fn code(&mut self, code: &Code) {
        match code {
            Code::Block(_) | Code::Start { .. } | Code::Slide { .. } | Code::Shuffle { .. } => {}
            Code::For { range, .. } => self.range(range),
            Code::Threads(threads) => {
                threads.ranges.iter().for_each(|range| self.range(range));
                for formula in [&threads.grain, &threads.long_grain, &threads.dealt, &threads.alone] {
                    self.formula(formula);
                }
            }
            Code::If { condition, .. } => _ = self.formula(condition),
            Code::At { dimensions, .. } => {
                for (depth, dimension) in dimensions.iter().enumerate() {
                    let size = self.formula(dimension);
                    self.variables.insert(Variable::Dimension(depth), size);
                }
            }
            Code::Load { cell, mask, .. }
            | Code::Store { cell, mask, .. }
            | Code::Combine { cell, mask, .. } => self.all(&cell.subscripts, mask),
            Code::Prefetch { cell } => self.all(&cell.subscripts, &Condition::always()),
            Code::Compute { instance, mask, .. } => self.all(&instance.iterators, mask),
            Code::Run { instance, accesses, mask, .. } | Code::Total { instance, accesses, mask, .. } => {
                self.all(&instance.iterators, mask);
                for (_, condition, subscript) in accesses.iter().flat_map(|it| it.known_subscripts()) {
                    self.all([subscript], condition.unwrap_or(&Condition::always()));
                }
            }
        }
        code.children().into_iter().for_each(|child| self.code(child));
    }
}
