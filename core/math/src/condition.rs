//! Sets of integer points, written as constraints.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Expr, Names};

/// `expr >= 0`, or `expr = 0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Constraint {
    pub expr: Expr,
    pub is_equality: bool,
}

impl Constraint {
    pub fn non_negative(expr: Expr) -> Constraint {
        Constraint { expr, is_equality: false }
    }

    pub fn zero(expr: Expr) -> Constraint {
        Constraint { expr, is_equality: true }
    }

    pub fn at_least(left: Expr, right: Expr) -> Constraint {
        Constraint::non_negative(left - right)
    }

    pub fn less(left: Expr, right: Expr) -> Constraint {
        Constraint::non_negative(right - left - 1)
    }

    pub fn equal(left: Expr, right: Expr) -> Constraint {
        Constraint::zero(left - right)
    }

    pub fn map(&self, change: impl FnOnce(&Expr) -> Expr) -> Constraint {
        Constraint { expr: change(&self.expr), is_equality: self.is_equality }
    }

    /// Disjoint constraints, one of which holds exactly where this one fails.
    pub fn negations(&self) -> Vec<Constraint> {
        let below = Constraint::non_negative(-self.expr.clone() - 1);
        if self.is_equality {
            vec![below, Constraint::non_negative(self.expr.clone() - 1)]
        } else {
            vec![below]
        }
    }

    /// The same integer points, with coprime coefficients.
    pub fn tightened(&self) -> Constraint {
        match self.expr.content() {
            0 | 1 => self.clone(),
            content if self.is_equality && self.expr.constant_term() % content != 0 => {
                Constraint::non_negative(Expr::constant(-1))
            }
            content => self.map(|expr| expr.floor_div(content)),
        }
    }

    /// The truth value, where no variable is involved.
    pub fn as_constant(&self) -> Option<bool> {
        self.expr.as_constant().map(|value| self.accepts(value))
    }

    pub fn holds(&self, iterators: &[i64], parameters: &[i64]) -> bool {
        self.accepts(self.expr.evaluate(iterators, parameters))
    }

    fn accepts(&self, value: i64) -> bool {
        if self.is_equality { value == 0 } else { value >= 0 }
    }

    /// The constraint without minus signs, such as `N >= i + 1`.
    pub fn show(&self, names: Names) -> String {
        let positive = self.expr.terms().iter().filter(|term| term.1 > 0);
        let left = positive.map(|(atom, factor)| Expr::from(atom.clone()) * *factor).sum::<Expr>()
            + self.expr.constant_term().max(0);
        let right = left.clone() - self.expr.clone();
        format!("{} {} {}", left.show(names), if self.is_equality { "=" } else { ">=" }, right.show(names))
    }
}

/// A union of cases, each the points where all of its constraints hold. Cases may overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Condition {
    pub cases: Vec<Vec<Constraint>>,
}

impl Condition {
    pub fn always() -> Condition {
        Condition::all(Vec::new())
    }

    pub fn never() -> Condition {
        Condition { cases: Vec::new() }
    }

    pub fn all(constraints: Vec<Constraint>) -> Condition {
        Condition { cases: vec![constraints] }
    }

    /// Where at least one of `constraints` fails, in disjoint cases.
    pub fn not_all(constraints: &[Constraint]) -> Condition {
        let first_failure = |(index, constraint): (usize, &Constraint)| {
            constraint
                .negations()
                .into_iter()
                .map(move |negation| [&constraints[..index], &[negation]].concat())
        };
        Condition { cases: constraints.iter().enumerate().flat_map(first_failure).collect() }
    }

    pub fn and(&self, other: &Condition) -> Condition {
        let pairs = self.cases.iter().cartesian_product(&other.cases);
        Condition { cases: pairs.map(|(left, right)| [&left[..], right].concat()).collect() }
    }

    pub fn or(mut self, other: Condition) -> Condition {
        self.cases.extend(other.cases);
        self
    }

    pub fn map(&self, change: impl Fn(&Expr) -> Expr) -> Condition {
        let map_case =
            |case: &Vec<Constraint>| case.iter().map(|constraint| constraint.map(&change)).collect();
        Condition { cases: self.cases.iter().map(map_case).collect() }
    }

    pub fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.cases.iter().flatten()
    }

    pub fn holds(&self, iterators: &[i64], parameters: &[i64]) -> bool {
        self.cases.iter().any(|case| case.iter().all(|constraint| constraint.holds(iterators, parameters)))
    }

    pub fn show(&self, names: Names) -> String {
        let show_case = |case: &Vec<Constraint>| match case.is_empty() {
            true => "true".to_owned(),
            false => case.iter().map(|constraint| constraint.show(names)).join(" and "),
        };
        if self.cases.is_empty() { "false".to_owned() } else { self.cases.iter().map(show_case).join(" or ") }
    }
}
