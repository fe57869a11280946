//! Values for all variables.

use std::collections::{BTreeSet, HashMap};

use kiln_math::{Atom, Expr};

use crate::terms::{Definition, variables};
use crate::{Formula, Terms};

/// A variable that isl has not seen follows its definition, or is as near to zero as it may be.
pub struct Model {
    values: HashMap<usize, i64>,
    pub has_overflowed: bool,
}

impl Model {
    pub fn new(values: impl IntoIterator<Item = (usize, i64)>) -> Model {
        Model { values: values.into_iter().collect(), has_overflowed: false }
    }

    pub fn satisfies(&mut self, terms: &Terms, formula: &Formula) -> bool {
        formula.holds(&mut |expr| self.value(terms, expr))
    }

    pub fn value(&mut self, terms: &Terms, expr: &Expr) -> i64 {
        expr.terms().iter().fold(expr.constant_term(), |sum, (atom, factor)| {
            let value = match atom {
                Atom::Iterator(variable) => self.variable(terms, *variable),
                Atom::Floor(inner, divisor) => self.value(terms, inner).div_euclid(*divisor),
                Atom::Parameter(_) => unreachable!("terms have no parameters"),
            };
            self.exact(value.checked_mul(*factor).and_then(|term| term.checked_add(sum)))
        })
    }

    /// The variables that have a say in the values of these expressions.
    pub fn support<'a>(&mut self, terms: &Terms, exprs: impl Iterator<Item = &'a Expr>) -> BTreeSet<usize> {
        let (mut pending, mut seen) = (exprs.flat_map(variables).collect::<Vec<_>>(), BTreeSet::new());
        while let Some(variable) = pending.pop() {
            let operands = match terms.definition(variable) {
                _ if !seen.insert(variable) => continue,
                Definition::Choice(condition, then, otherwise) => {
                    [condition.exprs(), vec![if self.satisfies(terms, condition) { then } else { otherwise }]]
                        .concat()
                }
                other => other.operands(),
            };
            pending.extend(operands.into_iter().flat_map(variables));
        }
        seen
    }

    /// Whether the variable's value agrees with its definition.
    pub fn fits(&mut self, terms: &Terms, variable: usize) -> bool {
        let value = self.variable(terms, variable);
        self.nearest(terms, variable, value) == value
    }

    fn variable(&mut self, terms: &Terms, variable: usize) -> i64 {
        let value = self.values.get(&variable).copied().unwrap_or_else(|| self.nearest(terms, variable, 0));
        self.values.insert(variable, value);
        value
    }

    /// The value that the definition allows.
    fn nearest(&mut self, terms: &Terms, variable: usize, wish: i64) -> i64 {
        match terms.definition(variable) {
            Definition::Free(free) => {
                wish.clamp(free.least.unwrap_or(i64::MIN), free.most.unwrap_or(i64::MAX))
            }
            Definition::Alias(value) => self.value(terms, value),
            Definition::Choice(condition, then, otherwise) => {
                let arm = if self.satisfies(terms, condition) { then } else { otherwise };
                self.value(terms, arm)
            }
            Definition::Product(left, right) => {
                let product = self.value(terms, left).checked_mul(self.value(terms, right));
                self.exact(product)
            }
            Definition::Quotient(dividend, divisor) => {
                self.value(terms, dividend).checked_div(self.value(terms, divisor)).unwrap_or(0)
            }
            Definition::Lookup(table, key) => {
                let key = self.value(terms, key);
                table.binary_search_by_key(&key, |entry| entry.0).map_or(0, |at| table[at].1)
            }
        }
    }

    fn exact(&mut self, result: Option<i64>) -> i64 {
        self.has_overflowed |= result.is_none();
        result.unwrap_or(0)
    }
}
