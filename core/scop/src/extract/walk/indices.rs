//! Which `index` values are affine, and in what.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_nest::{
    Action, Affine, AffineOperator, Detail, Extent, Literal, Map, Operation, Operator, Type, ValueId, limits,
};

use super::{Result, Walker};
use crate::extract::trace::{Subscript, TermId, TermKind};
use crate::sets;

/// Plain arithmetic may wrap around on purpose, as in a hash; such code has larger numbers than this.
const ARITHMETIC_MAGNITUDE: i64 = 1 << 30;

fn combine(operator: AffineOperator, left: Expr, right: Expr) -> Option<Expr> {
    let divisor = right.as_constant().filter(|divisor| *divisor > 0);
    let result = match operator {
        AffineOperator::Add => left + right,
        AffineOperator::Mul => match right.as_constant() {
            Some(factor) => left * factor,
            None => right * left.as_constant()?,
        },
        AffineOperator::Mod => left.modulo(divisor?),
        AffineOperator::FloorDiv => left.floor_div(divisor?),
        AffineOperator::CeilDiv => left.ceil_div(divisor?),
    };
    modest(result)
}

fn modest(expr: Expr) -> Option<Expr> {
    let is_small = expr.magnitude() <= Expr::MAX_MAGNITUDE && expr.size() <= limits::TERMS;
    let divisions = divisions(&expr).into_iter().unique().collect_vec();
    let is_plain = divisions.len() <= limits::DIVISIONS && !divisions.into_iter().any(scatters);
    (is_small && is_plain).then_some(expr)
}

/// Whether a division mixes its terms as a hash does, where a layout's would only take them apart.
fn scatters(division: &Atom) -> bool {
    let Atom::Floor(numerator, divisor) = division else { return false };
    let is_aligned =
        |factor: i64| divisor % factor == 0 || [0, 1, divisor - 1].contains(&factor.rem_euclid(*divisor));
    *divisor > limits::SCATTERING_DIVISOR && !numerator.terms().iter().all(|term| is_aligned(term.1))
}

pub(super) fn divisions(expr: &Expr) -> Vec<&Atom> {
    let mut found = Vec::new();
    for (atom, _) in expr.terms() {
        if let Atom::Floor(inner, _) = atom {
            found.push(atom);
            found.extend(divisions(inner));
        }
    }
    found
}

pub(super) fn evaluate(expr: &Affine, operand: &mut dyn FnMut(usize) -> Option<Expr>) -> Option<Expr> {
    match expr {
        Affine::Operand(index) => operand(*index),
        Affine::Constant(constant) => modest(Expr::constant(*constant)),
        Affine::Binary(operator, left, right) => {
            combine(*operator, evaluate(left, operand)?, evaluate(right, operand)?)
        }
    }
}

impl Walker<'_> {
    pub(super) fn affine(&mut self, value: ValueId) -> Option<Expr> {
        self.affine_within(value, limits::LOOK_BACK)
    }

    pub(super) fn affine_results(&mut self, map: &Map) -> Option<Vec<Expr>> {
        map.results.iter().map(|it| evaluate(it, &mut |index| self.affine(map.operands[index]))).collect()
    }

    fn affine_within(&mut self, value: ValueId, steps: usize) -> Option<Expr> {
        if self.nest[value].ty != Type::Index {
            return None;
        } else if let Some(known) = self.affine_values.get(&value) {
            return known.clone();
        }
        let found = match self.terms.get(&value).map(|&term| &self.trace[term].kind) {
            Some(TermKind::Index(expr)) => Some(expr.clone()),
            Some(_) => self.arithmetic(value, steps),
            None => self.arithmetic(value, steps).or_else(|| Some(self.parameter(value))),
        };
        self.affine_values.insert(value, found.clone());
        found
    }

    fn parameter(&mut self, value: ValueId) -> Expr {
        self.trace.parameters.push(value);
        Expr::parameter(self.trace.parameters.len() - 1)
    }

    fn arithmetic(&mut self, value: ValueId, steps: usize) -> Option<Expr> {
        if let Some(Literal::Integer(constant)) = self.nest.literal(value) {
            return modest(Expr::constant(constant));
        }
        let steps = steps.checked_sub(1)?;
        let (operation, operands) = match self.nest.definition(value)? {
            Action::Apply { operation, operands, .. } => (operation, operands),
            Action::Index { map, extreme: None, .. } => {
                return evaluate(&map.results[0], &mut |index| {
                    self.affine_within(map.operands[index], steps)
                });
            }
            _ => return None,
        };
        let (operator, truncates) = match (operation.operator, &operation.detail) {
            (_, Detail::Extent(extent)) => return self.size(value, *extent, steps),
            (Operator::AddI | Operator::SubI, _) => (AffineOperator::Add, false),
            (Operator::MulI, _) => (AffineOperator::Mul, false),
            (Operator::FloorDivS, _) => (AffineOperator::FloorDiv, false),
            (Operator::CeilDivS, _) => (AffineOperator::CeilDiv, false),
            (Operator::DivS | Operator::DivU, _) => (AffineOperator::FloorDiv, true),
            (Operator::RemS | Operator::RemU, _) => (AffineOperator::Mod, true),
            _ => return None,
        };
        let (left, right) =
            (self.affine_within(operands[0], steps)?, self.affine_within(operands[1], steps)?);
        if truncates && !(self.is_inside(value) && self.is_never_negative(&left)) {
            return None;
        }
        let right = if operation.operator == Operator::SubI { -right } else { right };
        combine(operator, left, right).filter(|result| result.magnitude() <= ARITHMETIC_MAGNITUDE)
    }

    fn is_never_negative(&self, expr: &Expr) -> bool {
        let claim = Constraint::non_negative(expr.clone());
        self.scope.domain.cases.iter().all(|case| sets::implies(case, &claim) == Ok(true))
    }

    /// What `value`, which is this extent, is equal to.
    fn size(&mut self, value: ValueId, extent: Extent, steps: usize) -> Option<Expr> {
        let key = match extent {
            Extent::Fixed(size) => return modest(Expr::constant(size)),
            Extent::Value(size) => return self.affine_within(size, steps),
            Extent::Of(array, dimension) => (array, dimension),
        };
        if !self.sizes.contains_key(&key) && !self.is_inside(value) {
            let parameter = self.parameter(value);
            self.sizes.insert(key, parameter);
        }
        self.sizes.get(&key).cloned()
    }

    pub(super) fn extreme(&mut self, map: &Map, extreme: Option<Operator>, result: ValueId) -> Result {
        let terms = self.map_results(map)?.into_iter().map(|it| self.index_term(it)).collect_vec();
        let operator = extreme.unwrap_or(Operator::MaxS);
        let term = terms.into_iter().reduce(|left, right| self.apply(operator.into(), &[left, right]));
        self.bind(result, term.expect("a map has a result"))
    }

    pub(super) fn map_results(&mut self, map: &Map) -> Result<Vec<Subscript>> {
        // The original loops move under a run-time test, where a loaded value is no longer a valid symbol.
        let is_loaded = |it: &ValueId| self.terms.get(it).is_some_and(|&term| self.trace[term].reads_memory);
        if !map.takes_data && map.operands.iter().any(is_loaded) {
            return self.refuse("an affine expression uses a value that is loaded between the loops");
        }
        Ok(map.results.iter().map(|result| self.map_result(result, &map.operands)).collect())
    }

    fn map_result(&mut self, expr: &Affine, operands: &[ValueId]) -> Subscript {
        let (operator, left, right) = match *expr {
            Affine::Operand(number) => {
                let value = operands[number];
                return self
                    .affine(value)
                    .map_or_else(|| Subscript::Unmodelled(self.term(value)), Subscript::Exact);
            }
            Affine::Constant(constant) => {
                let unmodelled = || {
                    Subscript::Unmodelled(self.apply(Operation::constant(Literal::Integer(constant)), &[]))
                };
                return modest(Expr::constant(constant)).map_or_else(unmodelled, Subscript::Exact);
            }
            Affine::Binary(operator, ref left, ref right) => (operator, left, right),
        };
        let sides = [left, right].map(|side| self.map_result(side, operands));
        if let [Subscript::Exact(left), Subscript::Exact(right)] = sides.clone()
            && let Some(exact) = combine(operator, left, right)
        {
            return Subscript::Exact(exact);
        }
        let sides = sides.map(|side| self.index_term(side));
        let mut apply = |operator: Operator, operands: [TermId; 2]| self.apply(operator.into(), &operands);
        Subscript::Unmodelled(match operator {
            AffineOperator::Add => apply(Operator::AddI, sides),
            AffineOperator::Mul => apply(Operator::MulI, sides),
            AffineOperator::FloorDiv => apply(Operator::FloorDivS, sides),
            AffineOperator::CeilDiv => apply(Operator::CeilDivS, sides),
            AffineOperator::Mod => {
                let quotient = apply(Operator::FloorDivS, sides);
                let multiple = apply(Operator::MulI, [quotient, sides[1]]);
                apply(Operator::SubI, [sides[0], multiple])
            }
        })
    }

    /// An operation on indices that the program does not spell out.
    fn apply(&mut self, operation: Operation, operands: &[TermId]) -> TermId {
        self.add(
            &Type::Index,
            TermKind::Apply { operation, instruction: None, result: 0, operands: operands.to_vec() },
        )
    }

    fn index_term(&mut self, value: Subscript) -> TermId {
        match value {
            Subscript::Exact(expr) => self.add(&Type::Index, TermKind::Index(expr)),
            Subscript::Unmodelled(term) => term,
        }
    }
}
