//! Branches. An affine condition narrows domains; any other becomes a guard.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use kiln_math::{Condition, Constraint, Expr, Predicate};
use kiln_nest::{Action, Branch, Map, Operator, Reach, Relation, Test, Type, ValueId, limits};

use super::indices::divisions;
use super::{Result, Walker};
use crate::extract::trace::{Scope, TermKind};
use crate::{ArrayId, sets};

impl Walker<'_> {
    pub(super) fn branch(&mut self, branch: &Branch) -> Result {
        let test = match &branch.test {
            Test::Affine(map, equalities) => Some(self.affine_test(map, equalities)?),
            Test::Value(value) => self.comparisons(*value, limits::CONNECTIVES),
        };
        let has_loops = || self.nest.walk(&[self.at_hand()]).iter().any(|&it| self.nest[it].action.is_loop());
        if test.is_none() && self.nest.reach == Reach::Irregular && has_loops() {
            return self.keep_whole();
        }
        let test = test.map(|test| test.split());
        let condition = match (&test, &branch.test) {
            (None, Test::Value(value)) => self.term(*value),
            (test, _) => self.add(&Type::Integer(1), TermKind::Holds(test.clone().expect("it is affine").0)),
        };
        let test = test.filter(|(holds, _)| !self.fragments(holds));
        // A choice would claim that its loads happen on both sides of the condition, so they get statements.
        let mut inside =
            self.nest.walk(&[self.at_hand()]).into_iter().map(|instruction| &self.nest[instruction].action);
        let needs_scalars =
            test.is_some() && inside.any(|it| matches!(it, Action::Load { .. }) || it.is_loop());
        let scalars = if needs_scalars { self.scalars_for(branch) } else { Vec::new() };

        self.trace.on_data.extend(test.is_none().then_some(self.at_hand()));
        let scopes = match test {
            Some((holds, fails)) => [self.narrowed(&holds)?, self.narrowed(&fails)?],
            None => [true, false].map(|side| {
                let mut scope = Scope::clone(&self.scope);
                scope.guards.push((condition, side));
                scope
            }),
        };
        let (mut sides, before) = ([Vec::new(), Vec::new()], self.contents.clone());
        let mut after = before.clone();
        for (block, scope, side) in izip!(&branch.sides, scopes, &mut sides) {
            // What is written under a condition on data has no certain contents afterwards.
            let reusable =
                if needs_scalars && !self.scope.loops.is_empty() { before.clone() } else { HashMap::new() };
            self.contents = reusable.clone();
            self.within(scope, |walker| {
                walker.block(block)?;
                *side = block.yields.iter().map(|&value| walker.term(value)).collect();
                walker.assign(&scalars, &block.yields, walker.location());
                Ok(())
            })?;
            after.retain(|scalar, _| {
                !reusable.contains_key(scalar) || self.contents.get(scalar) == reusable.get(scalar)
            });
        }
        self.contents = after;
        if needs_scalars {
            return self.bind_carried(branch.results.iter().copied(), &scalars);
        }
        for (&result, &then, &otherwise) in izip!(&branch.results, &sides[0], &sides[1]) {
            let term = self.add(&self.nest[result].ty, TermKind::Choice { condition, then, otherwise });
            self.bind(result, term)?;
        }
        Ok(())
    }

    /// A value that one side passes on unchanged is updated where it is, so that this side has nothing to do.
    fn scalars_for(&mut self, branch: &Branch) -> Vec<ArrayId> {
        let mut scalars = Vec::new();
        for (index, &result) in branch.results.iter().enumerate() {
            let mut holders = branch.sides.iter().filter_map(|side| self.holder(side.yields[index]));
            let reused = holders.find(|holder| !scalars.contains(holder) && !self.scope.loops.is_empty());
            scalars.push(reused.unwrap_or_else(|| self.new_scalar(result)));
        }
        scalars
    }

    /// Whether the condition would cut the domain along too many lattices, whose loops isl takes minutes to find.
    fn fragments(&self, condition: &Condition) -> bool {
        let lattices = |condition: &Condition| {
            let all = condition.constraints().flat_map(|constraint| divisions(&constraint.expr));
            all.filter(|&division| Expr::from(division.clone()).uses_iterators()).cloned().collect_vec()
        };
        let added = lattices(condition);
        !added.is_empty()
            && added.into_iter().chain(lattices(&self.scope.domain)).unique().count() > limits::DIVISIONS
    }

    /// The current scope, at those of its points where `condition` holds.
    pub(super) fn narrowed(&self, condition: &Condition) -> Result<Scope> {
        let mut domain = self.scope.domain.and(condition);
        domain.cases.retain(|case| sets::is_empty(case) != Ok(true));
        if domain.cases.len() > limits::CASES {
            return self.refuse(format!("its conditions make more than {} cases", limits::CASES));
        }
        domain.cases.iter_mut().for_each(|case| case.retain(|constraint| constraint.as_constant().is_none()));
        Ok(Scope { domain, ..Scope::clone(&self.scope) })
    }

    fn affine_test(&mut self, map: &Map, equalities: &[bool]) -> Result<Predicate> {
        let holds = |(expr, &is_equality): (Expr, &bool)| Predicate::Holds(Constraint { expr, is_equality });
        match self.affine_results(map).filter(|exprs| exprs.len() <= limits::CASES) {
            Some(exprs) => Ok(Predicate::All(exprs.into_iter().zip(equalities).map(holds).collect())),
            None => self.refuse("a condition is not affine, or is too large"),
        }
    }

    /// A condition that is made of signed comparisons of affine values.
    fn comparisons(&mut self, condition: ValueId, connectives: usize) -> Option<Predicate> {
        let Action::Apply { operation, operands, .. } = self.nest.definition(condition)? else { return None };
        let [left, right] = operands[..] else { return None };
        let mut side = |value| self.comparisons(value, connectives.checked_sub(1)?);
        match operation.operator {
            Operator::And => Some(Predicate::All(vec![side(left)?, side(right)?])),
            Operator::Or => Some(Predicate::Any(vec![side(left)?, side(right)?])),
            Operator::CompareI => {
                let (left, right) = (self.affine(left)?, self.affine(right)?);
                Some(Predicate::Holds(match operation.comparison().filter(|it| !it.is_unsigned)?.relation {
                    Relation::Equal => Constraint::equal(left, right),
                    Relation::Unequal => return Some(Predicate::NotZero(left - right)),
                    Relation::Less => Constraint::less(left, right),
                    Relation::LessOrEqual => Constraint::at_least(right, left),
                    Relation::Greater => Constraint::less(right, left),
                    Relation::GreaterOrEqual => Constraint::at_least(left, right),
                    Relation::Always | Relation::Never => return None,
                }))
            }
            _ => None,
        }
    }
}
