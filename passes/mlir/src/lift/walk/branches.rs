//! `affine.if` and `scf.if`. An affine condition narrows domains; any other becomes a guard.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::{ArrayId, sets};

use super::indices::divisions;
use super::{Result, Walker, refuse, require_storable};
use crate::ir::{Attribute, Block, Operation, Type, Value};
use crate::lift::limits;
use crate::lift::trace::{Scope, TermKind};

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
        let scalars = if needs_scalars { self.scalars_for(operation) } else { Vec::new() };

        self.trace.on_data.extend(test.is_none().then_some(operation));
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
        let (mut sides, before) = ([Vec::new(), Vec::new()], self.contents.clone());
        let mut after = before.clone();
        for (block, scope, side) in izip!(operation.blocks(), scopes, &mut sides) {
            // What is written under a condition on data has no certain contents afterwards.
            let reusable =
                if needs_scalars && !self.scope.loops.is_empty() { before.clone() } else { HashMap::new() };
            self.contents = reusable.clone();
            self.within(scope, |walker| {
                let yielded = walker.block(block)?;
                *side = yielded.iter().map(|&value| walker.term(value)).collect();
                walker.assign(&scalars, &yielded, operation.location());
                Ok(())
            })?;
            after.retain(|scalar, _| {
                !reusable.contains_key(scalar) || self.contents.get(scalar) == reusable.get(scalar)
            });
        }
        self.contents = after;
        if needs_scalars {
            return self.bind_carried(operation, &results, &scalars);
        }
        for (result, &then, &otherwise) in izip!(results, &sides[0], &sides[1]) {
            let term = self.add(result.ty(), TermKind::Choice { condition, then, otherwise });
            self.bind(operation, result, term)?;
        }
        Ok(())
    }

    /// A value that one side passes on unchanged is updated where it is, so that this side has nothing to do.
    fn scalars_for(&mut self, operation: Operation) -> Vec<ArrayId> {
        let yields = operation.blocks().into_iter().filter_map(Block::terminator).collect_vec();
        let mut scalars = Vec::new();
        for (index, result) in operation.results().into_iter().enumerate() {
            let mut holders = yields.iter().filter_map(|side| self.holder(side.operand(index)));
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
