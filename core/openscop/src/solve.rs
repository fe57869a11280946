//! Solves constraints for some of their variables.
//!
//! Equalities go first, by Gaussian elimination. Then two inequalities that leave room for a single integer,
//! such as `32*t <= i <= 32*t + 31`, become one more equality, and so on in turns.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use num_integer::Integer;

use crate::{Result, limits, require};

pub struct Solution {
    /// `None` for an unknown that may take several values.
    pub values: Vec<Option<Expr>>,
    /// What must hold besides. It mentions only those unknowns that have no value.
    pub conditions: Vec<Constraint>,
}

/// The unknowns are the `count` iterators from `first` on. Errors point at `line`.
pub fn solve(mut rows: Vec<Constraint>, first: usize, count: usize, line: usize) -> Result<Solution> {
    let system = System { first, line };
    rows.iter().try_for_each(|row| system.checked(row.expr.clone()).map(drop))?;
    let mut pivots = Vec::new();
    loop {
        if let Some((index, unknown)) = system.pivot(&rows) {
            let pivot = rows.remove(index).expr;
            rows = rows.iter().map(|row| system.eliminate(row, unknown, &pivot)).try_collect()?;
            pivots.push((unknown, pivot));
        } else if !system.join_bounds(&mut rows) {
            break;
        }
    }
    let mut values = (0..first + count).map(Expr::iterator).collect_vec();
    for (unknown, pivot) in pivots.into_iter().rev() {
        let factor = pivot.iterator_coefficient(unknown);
        let mut multiple = Expr::default();
        for (atom, coefficient) in pivot.terms().iter().filter(|term| term.0 != Atom::Iterator(unknown)) {
            let value = Expr::from(atom.clone()).compose(&values);
            multiple = system.checked(multiple + value * *coefficient)?;
        }
        multiple = (multiple + pivot.constant_term()) * -factor.signum();
        values[unknown] = system.checked(multiple.floor_div(factor.abs()))?;
        let remainder = system.checked(multiple.modulo(factor.abs()))?;
        rows.extend((remainder != Expr::default()).then(|| Constraint::zero(remainder)));
    }
    let is_known = |value: &Expr| (first..first + count).all(|unknown| !value.uses_iterator(unknown));
    let values = values.drain(first..).map(|value| Some(value).filter(is_known)).collect();
    Ok(Solution { values, conditions: rows })
}

struct System {
    first: usize,
    line: usize,
}

impl System {
    fn checked(&self, expr: Expr) -> Result<Expr> {
        let line = self.line;
        require!(
            expr.magnitude() <= Expr::MAX_MAGNITUDE,
            line,
            "solving this relation overflows the limit of 2^40"
        );
        require!(
            expr.size() <= limits::TERMS,
            line,
            "solving this relation takes over {} terms",
            limits::TERMS
        );
        Ok(expr)
    }

    fn unknowns(&self, expr: &Expr) -> impl Iterator<Item = (usize, i64)> {
        expr.terms().iter().filter_map(|term| match *term {
            (Atom::Iterator(index), factor) if index >= self.first => Some((index, factor)),
            _ => None,
        })
    }

    /// The equality and the unknown with the smallest coefficient.
    fn pivot(&self, rows: &[Constraint]) -> Option<(usize, usize)> {
        let equalities = rows.iter().enumerate().filter(|(_, row)| row.is_equality);
        let choices = equalities.flat_map(|(index, row)| {
            self.unknowns(&row.expr).map(move |(unknown, factor)| (factor.abs(), index, unknown))
        });
        choices.min().map(|(_, index, unknown)| (index, unknown))
    }

    fn eliminate(&self, row: &Constraint, unknown: usize, pivot: &Expr) -> Result<Constraint> {
        let expr = self.checked(row.expr.clone().eliminate(&Atom::Iterator(unknown), pivot))?;
        Ok(Constraint { expr, is_equality: row.is_equality })
    }

    /// Turns one pair of opposite bounds into an equality, if there is such a pair.
    fn join_bounds(&self, rows: &mut Vec<Constraint>) -> bool {
        let tight = rows.iter().map(|row| row.tightened().expr).collect_vec();
        let by_constant = (0..rows.len()).sorted_by_key(|&index| -tight[index].constant_term());
        let tightest: HashMap<_, _> =
            by_constant.map(|index| (tight[index].variable_part(), index)).collect();
        let pair = |upper: usize| {
            self.unknowns(&tight[upper]).next().filter(|lead| lead.1 < 0)?;
            let lower = *tightest.get(&-tight[upper].variable_part())?;
            let divisor = self.unknowns(&tight[upper]).fold(0, |gcd, term| term.1.gcd(&gcd));
            let width = tight[upper].constant_term() + tight[lower].constant_term();
            (width < divisor).then_some((divisor, width, upper, lower))
        };
        // A narrow pair may be a mere condition on an unknown that a wide one defines.
        let best = (0..rows.len()).rev().filter_map(pair).max_by_key(|pair| pair.1);
        let Some((divisor, width, upper, lower)) = best else { return false };
        let quotient: Expr = self
            .unknowns(&tight[upper])
            .map(|(index, factor)| Expr::iterator(index) * (-factor / divisor))
            .sum();
        let numerator = tight[upper].clone() + quotient.clone() * divisor;
        rows[upper] = Constraint::equal(quotient, numerator.floor_div(divisor));
        if width == divisor - 1 {
            rows.remove(lower);
        }
        true
    }
}
