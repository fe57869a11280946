//! The least and the greatest value of a polynomial in a domain, as formulas.

use itertools::Itertools;
use kiln_math::{Condition, Expr, Formula, Polynomial};
use kiln_scop::bounds::Bounds;
use rustc_hash::FxHashMap;

use super::obstacle::{Obstacle, Result};
use super::symbolic::{has_data, split_data};

/// Both ends are inclusive. They mean nothing where the domain is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub least: Formula,
    pub greatest: Formula,
}

#[derive(Default)]
pub struct Ranges {
    known: FxHashMap<(Expr, Vec<kiln_math::Constraint>), Bounds>,
    /// By the number of a datum.
    pub data: Vec<Range>,
}

impl Ranges {
    pub fn of_expr(&mut self, expr: &Expr, domain: &Condition) -> Result<Range> {
        if has_data(expr) {
            let (data, rest) = split_data(expr);
            return Ok(data.into_iter().fold(self.of_expr(&rest, domain)?, |sum, (number, factor)| {
                let Range { least, greatest } = self.data[number].clone();
                let [least, greatest] = if factor > 0 { [least, greatest] } else { [greatest, least] }
                    .map(|it| it * Formula::constant(factor));
                Range { least: sum.least + least, greatest: sum.greatest + greatest }
            }));
        } else if !expr.uses_iterators() || domain.cases.is_empty() {
            let value = Formula::Affine(expr.map_iterators(&|_| Expr::constant(0)));
            return Ok(Range { least: value.clone(), greatest: value });
        }
        let mut cases = Vec::new();
        for case in &domain.cases {
            let key = (expr.variable_part(), case.clone());
            let bounds = match self.known.get(&key) {
                Some(known) => known,
                None => &*self.known.entry(key).or_insert(Bounds::of(&expr.variable_part(), case, 0)?),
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
            let ends = [least, greatest].map(|end| end.times_parameters(monomial));
            sum.least = sum.least + Formula::min(ends.clone());
            sum.greatest = sum.greatest + Formula::max(ends);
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

    /// The same where it has values. Otherwise it stretches no range that holds 0.
    pub fn unless_empty(self) -> Range {
        let (Range { least, greatest }, zero) = (self, Formula::constant(0));
        let has_values = least.clone().at_most(greatest.clone());
        Range {
            least: has_values.clone().select(least.clone(), Formula::max([least, zero.clone()])),
            greatest: has_values.select(greatest.clone(), Formula::min([greatest, zero])),
        }
    }

    /// The number of values in it.
    pub fn width(&self) -> Formula {
        self.greatest.clone().minus(self.least.clone()).plus(1)
    }
}
