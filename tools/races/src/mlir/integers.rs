//! Indices and conditions. Narrower integers wrap around, so their arithmetic is not followed.

use crate::Formula;
use kiln_ir::prelude::*;
use kiln_ir::{AffineExpr, AffineOperator};
use kiln_math::Expr;

use super::Walker;

impl<'c> Walker<'_, 'c> {
    /// `true` is -1, as the signed operations take it.
    pub fn integer(&mut self, value: Value<'c>) -> Expr {
        if let Some(known) = self.integers.get(&Key(value)) {
            return known.clone();
        }
        let what = format!("the value of `{}`", self.name(value));
        self.trace.terms.opaque(&what)
    }

    pub fn all_integers(&mut self, values: &[Value<'c>]) -> Vec<Expr> {
        values.iter().map(|&value| self.integer(value)).collect()
    }

    pub fn truth(&mut self, value: Value<'c>) -> Formula {
        !Formula::zero(self.integer(value))
    }

    /// The results of the map in an attribute, and the operands that it leaves over.
    pub fn apply<'v>(
        &mut self,
        operation: OperationRef<'c>,
        name: &str,
        operands: &'v [Value<'c>],
    ) -> (Vec<Expr>, &'v [Value<'c>]) {
        let map =
            operation.attribute(name).ok().and_then(|it| it.as_affine_map()).expect("the operation verifies");
        let (own, rest) = operands.split_at(map.operands);
        let own = self.all_integers(own);
        (map.results.iter().map(|result| self.affine(result, &own)).collect(), rest)
    }

    pub fn affine(&mut self, expr: &AffineExpr, operands: &[Expr]) -> Expr {
        let (operator, left, right) = match expr {
            AffineExpr::Operand(number) => return operands[*number].clone(),
            AffineExpr::Constant(value) => return self.trace.terms.checked(Expr::constant(*value)),
            AffineExpr::Binary(operator, left, right) => {
                (operator, self.affine(left, operands), self.affine(right, operands))
            }
        };
        let terms = &mut self.trace.terms;
        let result = match (operator, right.as_constant()) {
            (AffineOperator::Add, _) => left + right,
            (AffineOperator::Mul, _) => terms.product(left, right),
            (AffineOperator::Mod, Some(divisor @ 1..)) => left.modulo(divisor),
            (AffineOperator::FloorDiv, Some(divisor @ 1..)) => left.floor_div(divisor),
            (AffineOperator::CeilDiv, Some(divisor @ 1..)) => left.ceil_div(divisor),
            _ => terms.opaque("a division by a symbol"),
        };
        terms.checked(result)
    }

    /// The value of an operation on integers, if it is followed.
    pub fn compute(&mut self, operation: OperationRef<'c>) -> Option<Expr> {
        let (&[result], operands) = (&operation.all_results()[..], operation.all_operands()) else {
            return None;
        };
        let is_wide = |value: Value| {
            value.ty().is_index() || (value.ty().is_integer() && value.ty().bits() == Some(64))
        };
        if let Some(value) = result.as_constant() {
            let is_flag = result.ty().is_integer() && result.ty().bits() == Some(1);
            return Some(self.trace.terms.checked(Expr::constant(if is_flag {
                -value.abs()
            } else {
                value
            })));
        } else if !result.ty().is_index() && !result.ty().is_integer() {
            return None;
        } else if matches!(operation.name_str(), "affine.apply" | "affine.min" | "affine.max") {
            let (results, is_least) =
                (self.apply(operation, "map", &operands).0, operation.name_str() == "affine.min");
            let terms = &mut self.trace.terms;
            return results
                .into_iter()
                .reduce(|a, b| if is_least { terms.minimum(a, b) } else { terms.maximum(a, b) });
        } else if operation.name_str() == "memref.dim" {
            let dimension = usize::try_from(self.integer(operands[1]).as_constant()?).ok()?;
            return self.view(operands[0]).sizes.get(dimension).cloned();
        }
        let name = operation.name_str().strip_prefix("arith.")?;
        let values =
            operands.iter().map(|it| self.integers.get(&Key(*it)).cloned()).collect::<Option<Vec<_>>>()?;
        let terms = &mut self.trace.terms;
        let value = match (name, &values[..]) {
            ("select", [flag, then, otherwise]) => {
                terms.choice(Formula::zero(flag.clone()), otherwise.clone(), then.clone())
            }
            ("cmpi", [left, right]) => {
                let holds = compare(operation.attribute("predicate").ok()?.as_integer()?, left, right);
                terms.choice(holds, Expr::constant(-1), Expr::default())
            }
            ("andi", [left, right]) if result.ty().bits() == Some(1) => {
                terms.maximum(left.clone(), right.clone())
            }
            ("ori", [left, right]) if result.ty().bits() == Some(1) => {
                terms.minimum(left.clone(), right.clone())
            }
            _ if !is_wide(result) => return None,
            ("index_cast" | "extsi", [value]) => value.clone(),
            ("addi", [left, right]) => left.clone() + right.clone(),
            ("subi", [left, right]) => left.clone() - right.clone(),
            ("muli", [left, right]) => terms.product(left.clone(), right.clone()),
            ("divsi", [left, right]) => terms.quotient(left.clone(), right.clone()),
            ("remsi", [left, right]) => {
                let quotient = terms.quotient(left.clone(), right.clone());
                left.clone() - terms.product(quotient, right.clone())
            }
            ("minsi", [left, right]) => terms.minimum(left.clone(), right.clone()),
            ("maxsi", [left, right]) => terms.maximum(left.clone(), right.clone()),
            _ => return None,
        };
        Some(terms.checked(value))
    }
}

/// The predicates are `eq`, `ne`, and then `lt`, `le`, `gt` and `ge`, first signed and then unsigned.
fn compare(predicate: i64, left: &Expr, right: &Expr) -> Formula {
    let less = |left: &Expr, right: &Expr| {
        let [is_left_small, is_right_small] = [left, right].map(|it| Formula::non_negative(it.clone()));
        match predicate {
            ..6 => Formula::less(left, right),
            _ => Formula::any([
                Formula::all([is_left_small.clone(), !is_right_small.clone()]),
                Formula::all([Formula::any([is_left_small, !is_right_small]), Formula::less(left, right)]),
            ]),
        }
    };
    match predicate {
        0 => Formula::equal(left, right),
        1 => !Formula::equal(left, right),
        2 | 6 => less(left, right),
        3 | 7 => !less(right, left),
        4 | 8 => less(right, left),
        _ => !less(left, right),
    }
}
