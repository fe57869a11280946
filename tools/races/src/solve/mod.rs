//! Finds integers that satisfy a formula.
//!
//! isl is given as little as possible: a conjunction, at first empty. Its sample point is tried on the formula and on
//! the definitions of the variables. What fails is added, or split into cases. So the many conditions that have no
//! bearing on a question cost nothing.

mod lemmas;
mod model;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use kiln_math::{Constraint, Expr};
use kiln_scop::sets::{self, Space};
use kiln_scop::{Result, Undecided, with_budget};
pub use model::Model;

use crate::terms::{Definition, variables};
use crate::{Formula, Terms};

/// What one question may cost.
const OPERATIONS: u64 = 5_000_000;
/// How often a value is tried for a factor, on the way to one solution.
const GUESSES: usize = 24;

#[derive(Clone, Default)]
struct Node {
    constraints: Vec<Constraint>,
    /// What must hold too, the most urgent first.
    pending: Vec<Formula>,
    /// The variables whose definitions have been taken on.
    opened: BTreeSet<usize>,
    guesses: usize,
    /// Whether sample points are the smallest, which is slower.
    is_tidy: bool,
}

/// A solution of all the goals, or `None` if there is none. Earlier goals are looked at first.
/// `budget` counts the coefficients that isl may still be given.
pub fn solve(terms: &Terms, goals: &Formula, is_tidy: bool, budget: &mut usize) -> Result<Option<Model>> {
    let mut stack = vec![Node { pending: goals.conjuncts().to_vec(), is_tidy, ..Node::default() }];
    with_budget(OPERATIONS, || {
        let mut is_complete = true;
        while let Some(mut node) = stack.pop() {
            let cost = (node.constraints.len() + 1) * (node.variables().len() + 1);
            *budget = budget.checked_sub(cost).ok_or(Undecided::OverBudget)?;
            let Some(mut model) = node.sample()? else { continue };
            match node.refine(terms, &mut model) {
                _ if model.has_overflowed && node.is_tidy => is_complete = false,
                _ if model.has_overflowed => stack.push(Node { is_tidy: true, ..node }),
                None => return Ok(Some(model)),
                Some(_) if node.guesses > GUESSES => is_complete = false,
                Some(cases) => stack.extend(cases.iter().rev().map(|case| node.with(case))),
            }
        }
        if is_complete { Ok(None) } else { Err(Undecided::OverBudget) }
    })
}

impl Node {
    fn with(&self, formula: &Formula) -> Node {
        let mut node = self.clone();
        for part in formula.conjuncts() {
            match part {
                Formula::Atom(constraint) => node.constraints.push(constraint.clone()),
                _ => node.pending.insert(0, part.clone()),
            }
        }
        node
    }

    fn variables(&self) -> BTreeSet<usize> {
        self.constraints.iter().flat_map(|constraint| variables(&constraint.expr)).collect()
    }

    fn sample(&self) -> Result<Option<Model>> {
        let columns: BTreeMap<usize, usize> = self.variables().into_iter().zip(0..).collect();
        let dense = |expr: &Expr| expr.map_iterators(&|variable| Expr::iterator(columns[&variable]));
        let constraints = self.constraints.iter().map(|constraint| constraint.map(dense)).collect_vec();
        let point = match self.is_tidy {
            true => sets::sample(&constraints)?.map(|point| point.iterators),
            false => Space { parameters: 0, iterators: columns.len() }.set(&constraints)?.sample()?,
        };
        Ok(point.map(|values| Model::new(columns.into_keys().zip(values))))
    }

    /// Cases that cover all solutions, and exclude or improve on the model. `None` if the model is a solution.
    fn refine(&mut self, terms: &Terms, model: &mut Model) -> Option<Vec<Formula>> {
        let wrong = self.variables().into_iter().filter(|&it| !model.fits(terms, it)).collect_vec();
        let unopened = wrong.iter().copied().filter(|&it| self.opened.insert(it)).collect_vec();
        let is_broken =
            |goal: &mut Formula| matches!(goal, Formula::Atom(_)) && !model.satisfies(terms, goal);
        let mut additions = self.pending.extract_if(.., is_broken).collect_vec();
        for variable in unopened {
            let lemma = lemmas::about(terms, variable);
            // The bounds on a choice mostly do, so its cases come last.
            let is_choice = matches!(terms.definition(variable), Definition::Choice(..));
            let (late, soon): (Vec<_>, _) =
                lemma.conjuncts().iter().cloned().partition(|it| is_choice && matches!(it, Formula::Any(_)));
            self.pending.extend(late);
            additions.push(Formula::all(soon));
        }
        if !additions.is_empty() {
            return Some(vec![Formula::all(additions)]);
        }

        if let Some(at) = self.pending.iter().position(|goal| !model.satisfies(terms, goal)) {
            return Some(match self.pending.remove(at) {
                Formula::Any(cases) => cases.to_vec(),
                other => vec![other],
            });
        }

        // All that is linear holds. A product becomes linear once a factor is fixed, and small ones are best.
        let variable = *wrong.first()?;
        if !std::mem::replace(&mut self.is_tidy, true) {
            return Some(vec![Formula::constant(true)]);
        }
        self.guesses += 1;
        let (Definition::Product(factor, _) | Definition::Quotient(_, factor)) = terms.definition(variable)
        else {
            // The lemmas of all other definitions are exact, unless the arithmetic has overflowed.
            model.has_overflowed = true;
            return Some(Vec::new());
        };
        let value = model.value(terms, factor);
        let guess = Expr::constant(value);
        let fixed = Formula::all([Formula::equal(factor, &guess), lemmas::given(terms, variable, value)]);
        Some(vec![fixed, Formula::less(&guess, factor), Formula::less(factor, &guess)])
    }
}

#[cfg(test)]
mod tests;
