//! Changes to terms that reach through their definitions.

use std::collections::HashMap;

use kiln_math::{Atom, Expr};

use crate::terms::{Definition, Free, Freedom, as_variable, floor, variables};
use crate::{Formula, Terms, Time};

/// Replaces aliases by their values, and renames or fixes free variables.
#[derive(Default)]
pub struct Rewrite {
    twins_since: Option<Time>,
    done: HashMap<usize, Expr>,
}

impl Rewrite {
    /// To the terms of another thread, which shares what was born before that time.
    pub fn twin(since: Time) -> Rewrite {
        Rewrite { twins_since: Some(since), ..Rewrite::default() }
    }

    pub fn fixing(variable: &Expr, value: Expr) -> Rewrite {
        let done = as_variable(variable).map(|variable| (variable, value)).into_iter().collect();
        Rewrite { twins_since: None, done }
    }

    pub fn expr(&mut self, terms: &mut Terms, expr: &Expr) -> Expr {
        let term = |(atom, factor): &(Atom, i64)| match atom {
            Atom::Iterator(variable) => self.variable(terms, *variable) * *factor,
            Atom::Floor(inner, divisor) => floor(&self.expr(terms, inner), *divisor) * *factor,
            Atom::Parameter(_) => unreachable!("terms have no parameters"),
        };
        let sum = expr.terms().iter().map(term).sum::<Expr>() + expr.constant_term();
        terms.checked(sum)
    }

    pub fn exprs(&mut self, terms: &mut Terms, exprs: &[Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(terms, expr)).collect()
    }

    pub fn formula(&mut self, terms: &mut Terms, formula: &Formula) -> Formula {
        formula.map(&mut |constraint| Formula::atom(constraint.map(|expr| self.expr(terms, expr))))
    }

    fn variable(&mut self, terms: &mut Terms, variable: usize) -> Expr {
        if let Some(done) = self.done.get(&variable) {
            return done.clone();
        }
        let definition = terms.definition(variable).clone();
        let value = match &definition {
            Definition::Free(free) => {
                let is_twin = self.twins_since.is_some_and(|since| free.born >= since);
                let key = self.exprs(terms, &free.key);
                terms.define(Definition::Free(Free { key, is_twin, ..free.clone() }))
            }
            Definition::Alias(value) => self.expr(terms, value),
            Definition::Choice(condition, then, otherwise) => {
                let condition = self.formula(terms, condition);
                let [then, otherwise] = [then, otherwise].map(|it| self.expr(terms, it));
                terms.choice(condition, then, otherwise)
            }
            Definition::Product(left, right) => {
                let [left, right] = [left, right].map(|it| self.expr(terms, it));
                terms.product(left, right)
            }
            Definition::Quotient(dividend, divisor) => {
                let [dividend, divisor] = [dividend, divisor].map(|it| self.expr(terms, it));
                terms.quotient(dividend, divisor)
            }
            Definition::Lookup(table, key) => {
                let key = self.expr(terms, key);
                terms.define(Definition::Lookup(table.clone(), key))
            }
        };
        self.done.insert(variable, value.clone());
        value
    }
}

/// Makes conditions that hold only where no opaque variable has a say in them.
#[derive(Default)]
pub struct Certainty(HashMap<usize, Formula>);

impl Certainty {
    pub fn formula(&mut self, terms: &mut Terms, formula: &Formula) -> Formula {
        formula.map(&mut |atom| Formula::all([self.is_known(terms, &atom.expr), Formula::Atom(atom.clone())]))
    }

    pub fn is_known(&mut self, terms: &mut Terms, expr: &Expr) -> Formula {
        Formula::all(variables(expr).into_iter().map(|variable| self.variable(terms, variable)))
    }

    fn variable(&mut self, terms: &mut Terms, variable: usize) -> Formula {
        if let Some(done) = self.0.get(&variable) {
            return done.clone();
        }
        let definition = terms.definition(variable).clone();
        let mut parts: Vec<_> =
            definition.operands().into_iter().map(|it| self.is_known(terms, it)).collect();
        let is_known = match &definition {
            Definition::Free(Free { freedom: Freedom::Opaque(_), .. }) => Formula::constant(false),
            Definition::Choice(condition, then, otherwise) if !parts.iter().all(|part| part.is(true)) => {
                let arms = [(condition.clone(), then), (!condition.clone(), otherwise)];
                Formula::any(arms.map(|(taken, value)| {
                    Formula::all([self.formula(terms, &taken), self.is_known(terms, value)])
                }))
            }
            Definition::Quotient(_, divisor) => {
                parts.push(!Formula::zero(divisor.clone()));
                Formula::all(parts)
            }
            _ => Formula::all(parts),
        };
        // A variable is shared by its users, where a formula would be copied into each.
        let is_known = match is_known {
            Formula::Atom(_) => is_known,
            _ => Formula::non_negative(terms.choice(is_known, Expr::constant(0), Expr::constant(-1))),
        };
        self.0.insert(variable, is_known.clone());
        is_known
    }
}
