//! `affine.if` and `scf.if`. An affine condition narrows domains; any other becomes a guard.

use itertools::{Itertools, izip};
use kiln_model::{Condition, Constraint, Expr, sets};

use super::indices::divisions;
use super::{Result, Walker, refuse, require_storable};
use crate::ir::{Attribute, Operation, Type, Value};
use crate::lift::limits;
use crate::lift::trace::{Reference, Scope, TermKind};

/// Where an affine condition holds, and where it fails, each in disjoint cases.
struct Test {
    holds: Condition,
    fails: Condition,
}

/// How many `and` and `or` deep the condition of an `scf.if` is searched for comparisons.
const CONNECTIVES: usize = 8;

impl Test {
    fn all(constraints: Vec<Constraint>) -> Test {
        Test { fails: Condition::not_all(&constraints), holds: Condition::all(constraints) }
    }

    fn not(self) -> Test {
        Test { holds: self.fails, fails: self.holds }
    }

    fn and(self, other: Test) -> Test {
        Test { holds: self.holds.and(&other.holds), fails: self.fails.or(self.holds.and(&other.fails)) }
    }
}

impl Walker<'_> {
    pub(super) fn branch(&mut self, operation: Operation) -> Result {
        let results = operation.results();
        results.iter().try_for_each(|result| require_storable(operation, result.ty()))?;
        let test = match operation.name() {
            "affine.if" => Some(self.affine_test(operation)?),
            _ => self.comparisons(operation.operand(0), CONNECTIVES),
        };
        let condition = match &test {
            Some(test) => {
                self.add(Type::integer(operation.context(), 1), TermKind::Holds(test.holds.clone()))
            }
            None => self.term(operation.operand(0)),
        };
        let test = test.filter(|test| !self.fragments(&test.holds));
        // A choice would claim that its loads happen on both sides of the condition, so they get statements.
        let loads = operation.walk().iter().any(|inner| {
            matches!(inner.name(), "affine.load" | "memref.load" | "affine.for" | "affine.parallel")
        });
        let needs_scalars = test.is_some() && loads;
        let scalars: Vec<_> =
            results.iter().filter(|_| needs_scalars).map(|&result| self.new_scalar(result)).collect();

        let scopes = match test {
            Some(Test { holds, fails }) => {
                [self.narrowed(operation, &holds)?, self.narrowed(operation, &fails)?]
            }
            None => [true, false].map(|side| {
                let mut scope = Scope::clone(&self.scope);
                scope.guards.push((condition, side));
                scope
            }),
        };
        let mut sides = [Vec::new(), Vec::new()];
        for (block, scope, side) in izip!(operation.blocks(), scopes, &mut sides) {
            self.within(scope, |walker| {
                *side = walker.block(block)?.into_iter().map(|value| walker.term(value)).collect();
                for (&term, &scalar) in side.iter().zip(&scalars) {
                    walker.write(Reference::scalar(scalar), term, operation.location());
                }
                Ok(())
            })?;
        }
        if needs_scalars {
            return self.bind_carried(operation, &results, &scalars);
        }
        for (result, &then, &otherwise) in izip!(results, &sides[0], &sides[1]) {
            let term = self.add(result.ty(), TermKind::Choice { condition, then, otherwise });
            self.bind(operation, result, term)?;
        }
        Ok(())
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
    pub(super) fn narrowed(&self, operation: Operation, condition: &Condition) -> Result<Scope> {
        let mut domain = self.scope.domain.and(condition);
        domain.cases.retain(|case| sets::is_empty(case) != Ok(true));
        if domain.cases.len() > limits::CASES {
            return refuse(operation, format!("its conditions make more than {} cases", limits::CASES));
        }
        domain.cases.iter_mut().for_each(|case| case.retain(|constraint| constraint.as_constant().is_none()));
        Ok(Scope { domain, ..Scope::clone(&self.scope) })
    }

    fn affine_test(&mut self, operation: Operation) -> Result<Test> {
        let set = operation.attribute("condition").and_then(Attribute::as_integer_set);
        let (set, operands) = (set.expect("the verifier requires it"), operation.operands());
        let constraint = |(expr, is_equality): &(_, bool)| {
            Some(Constraint { expr: self.affine_result(expr, &operands)?, is_equality: *is_equality })
        };
        match set.constraints.iter().map(constraint).collect::<Option<Vec<_>>>() {
            Some(constraints) if constraints.len() <= limits::CASES => Ok(Test::all(constraints)),
            _ => refuse(operation, "a condition is not affine, or is too large"),
        }
    }

    /// A condition that is made of signed comparisons of affine values.
    fn comparisons(&mut self, condition: Value, connectives: usize) -> Option<Test> {
        let operation = self.definition(condition)?;
        let [left, right] = operation.operands()[..] else { return None };
        let mut side = |value| self.comparisons(value, connectives.checked_sub(1)?);
        match operation.name() {
            "arith.andi" => Some(side(left)?.and(side(right)?)),
            "arith.ori" => Some(side(left)?.not().and(side(right)?.not()).not()),
            "arith.cmpi" => {
                let (left, right) = (self.affine(left)?, self.affine(right)?);
                let (constraint, negated) = match operation.attribute("predicate")?.as_integer()? {
                    predicate @ (0 | 1) => (Constraint::equal(left, right), predicate == 1),
                    predicate @ (2 | 5) => (Constraint::less(left, right), predicate == 5),
                    predicate @ (3 | 4) => (Constraint::at_least(right, left), predicate == 4),
                    _ => return None,
                };
                let test = Test::all(vec![constraint]);
                Some(if negated { test.not() } else { test })
            }
            _ => None,
        }
    }
}
