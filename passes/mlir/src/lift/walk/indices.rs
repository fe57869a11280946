//! Which `index` values are affine, and in what.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::sets;

use super::{Result, Walker, refuse};
use crate::ir::{AffineExpr, AffineOperator, Attribute, Operation, Type, Value};
use crate::lift::limits;
use crate::lift::trace::{Subscript, TermId, TermKind};

/// How many operations back the definition of an outside value is followed, so that `N - 1` is known by `N`.
const LOOK_BACK: usize = 16;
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

fn evaluate(expr: &AffineExpr, operand: &mut dyn FnMut(usize) -> Option<Expr>) -> Option<Expr> {
    match expr {
        AffineExpr::Operand(index) => operand(*index),
        AffineExpr::Constant(constant) => modest(Expr::constant(*constant)),
        AffineExpr::Binary(operator, left, right) => {
            combine(*operator, evaluate(left, operand)?, evaluate(right, operand)?)
        }
    }
}

impl Walker<'_> {
    pub(super) fn affine(&mut self, value: Value) -> Option<Expr> {
        self.affine_within(value, LOOK_BACK)
    }

    pub(super) fn affine_result(&mut self, expr: &AffineExpr, operands: &[Value]) -> Option<Expr> {
        evaluate(expr, &mut |index| self.affine(operands[index]))
    }

    /// The operation behind `value`, unless that is off limits.
    pub(super) fn definition(&self, value: Value) -> Option<Operation> {
        value.defining_operation().filter(|_| !self.opaque.contains(&value))
    }

    fn affine_within(&mut self, value: Value, steps: usize) -> Option<Expr> {
        if !value.ty().is_index() {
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

    fn parameter(&mut self, value: Value) -> Expr {
        self.trace.parameters.push(value);
        Expr::parameter(self.trace.parameters.len() - 1)
    }

    fn arithmetic(&mut self, value: Value, steps: usize) -> Option<Expr> {
        if let Some(constant) = value.as_constant() {
            return modest(Expr::constant(constant));
        }
        let (operation, steps) = (self.definition(value)?, steps.checked_sub(1)?);
        let (name, operands) = (operation.name(), operation.operands());
        if name == "affine.apply" {
            let map = operation.attribute("map")?.as_affine_map()?;
            return evaluate(&map.results[0], &mut |index| self.affine_within(operands[index], steps));
        } else if name == "memref.dim" {
            return self.size(value, operands[0], operands[1].as_constant()?.try_into().ok()?, steps);
        }
        let (operator, truncates) = match name {
            "arith.addi" | "index.add" | "arith.subi" | "index.sub" => (AffineOperator::Add, false),
            "arith.muli" | "index.mul" => (AffineOperator::Mul, false),
            "arith.floordivsi" | "index.floordivs" => (AffineOperator::FloorDiv, false),
            "arith.ceildivsi" | "index.ceildivs" => (AffineOperator::CeilDiv, false),
            "arith.divsi" | "arith.divui" | "index.divs" | "index.divu" => (AffineOperator::FloorDiv, true),
            "arith.remsi" | "arith.remui" | "index.rems" | "index.remu" => (AffineOperator::Mod, true),
            _ => return None,
        };
        let (left, right) =
            (self.affine_within(operands[0], steps)?, self.affine_within(operands[1], steps)?);
        if truncates && !(self.is_inside(value) && self.is_never_negative(&left)) {
            return None;
        }
        let right = if matches!(name, "arith.subi" | "index.sub") { -right } else { right };
        combine(operator, left, right).filter(|result| result.magnitude() <= ARITHMETIC_MAGNITUDE)
    }

    fn is_never_negative(&self, expr: &Expr) -> bool {
        let claim = Constraint::non_negative(expr.clone());
        self.scope.domain.cases.iter().all(|case| sets::implies(case, &claim) == Ok(true))
    }

    /// What `value`, which is a size of `memref`, is equal to.
    fn size(&mut self, value: Value, memref: Value, dimension: usize, steps: usize) -> Option<Expr> {
        let memref = self.uncast(memref);
        let shape = memref.ty().shape();
        if let Some(size) = *shape.get(dimension)? {
            return modest(Expr::constant(size));
        }
        if let Some(allocation) = memref.defining_operation().filter(super::memory::is_allocation) {
            let earlier = shape[..dimension].iter().filter(|size| size.is_none()).count();
            return self.affine_within(allocation.operand(earlier), steps);
        }
        if !self.sizes.contains_key(&(memref, dimension)) && !self.is_inside(value) {
            let parameter = self.parameter(value);
            self.sizes.insert((memref, dimension), parameter);
        }
        self.sizes.get(&(memref, dimension)).cloned()
    }

    /// Traces the operations that only compute an index; says whether this was one.
    pub(super) fn index_operation(&mut self, operation: Operation) -> Result<bool> {
        let term = match operation.name() {
            "affine.apply" => {
                let result = self.map_results(operation, &operation.operands())?.remove(0);
                self.index_term(operation, result)
            }
            name @ ("affine.min" | "affine.max") => {
                let results = self.map_results(operation, &operation.operands())?;
                let terms: Vec<_> =
                    results.into_iter().map(|result| self.index_term(operation, result)).collect();
                let name = if name == "affine.min" { "arith.minsi" } else { "arith.maxsi" };
                let index = Type::index(operation.context());
                let extreme = |left, right| self.apply(name, operation.location(), index, &[left, right]);
                terms.into_iter().reduce(extreme).expect("the verifier requires a result")
            }
            "memref.dim" => match self.local_size(operation) {
                Some(size) => self.index_term(operation, Subscript::Exact(size)),
                None => return Ok(false),
            },
            // These check that their operands are affine, which in generated loops they are not.
            name if name.starts_with("affine.") && !name.ends_with("linearize_index") => {
                return refuse(operation, format!("Kiln does not know `{name}`"));
            }
            _ => return Ok(false),
        };
        self.bind(operation, operation.result(0), term).map(|()| true)
    }

    /// The size of a buffer that the region allocates.
    fn local_size(&mut self, operation: Operation) -> Option<Expr> {
        let (memref, dimension) = (operation.operand(0), operation.operand(1).as_constant()?);
        self.local_arrays.get(&memref)?;
        self.size(operation.result(0), memref, dimension.try_into().ok()?, LOOK_BACK)
    }

    /// The results of the `map` of an affine operation.
    pub(super) fn map_results(&mut self, operation: Operation, operands: &[Value]) -> Result<Vec<Subscript>> {
        // The original loops move under a run-time test, where a loaded value is no longer a valid symbol.
        if operands
            .iter()
            .any(|operand| self.terms.get(operand).is_some_and(|&term| self.trace[term].reads_memory))
        {
            return refuse(operation, "an affine expression uses a value that is loaded between the loops");
        }
        let map =
            operation.attribute("map").and_then(Attribute::as_affine_map).expect("the verifier requires it");
        Ok(map.results.iter().map(|result| self.map_result(operation, result, operands)).collect())
    }

    fn map_result(&mut self, operation: Operation, expr: &AffineExpr, operands: &[Value]) -> Subscript {
        let (location, index) = (operation.location(), Type::index(operation.context()));
        let (operator, left, right) = match expr {
            AffineExpr::Operand(number) => return self.subscript(operands[*number]),
            AffineExpr::Constant(constant) => {
                return modest(Expr::constant(*constant)).map(Subscript::Exact).unwrap_or_else(|| {
                    let value = [("value", Attribute::integer(index, *constant))];
                    let operation = self.trace.templates.add("arith.constant", location, &[], index, &value);
                    Subscript::Unmodelled(
                        self.add(index, TermKind::Apply { operation, result: 0, operands: vec![] }),
                    )
                });
            }
            AffineExpr::Binary(operator, left, right) => (*operator, left, right),
        };
        let sides = [left, right].map(|side| self.map_result(operation, side, operands));
        if let [Subscript::Exact(left), Subscript::Exact(right)] = sides.clone()
            && let Some(exact) = combine(operator, left, right)
        {
            return Subscript::Exact(exact);
        }
        let sides = sides.map(|side| self.index_term(operation, side));
        let mut apply = |name, operands: [TermId; 2]| self.apply(name, location, index, &operands);
        Subscript::Unmodelled(match operator {
            AffineOperator::Add => apply("arith.addi", sides),
            AffineOperator::Mul => apply("arith.muli", sides),
            AffineOperator::FloorDiv => apply("arith.floordivsi", sides),
            AffineOperator::CeilDiv => apply("arith.ceildivsi", sides),
            AffineOperator::Mod => {
                let quotient = apply("arith.floordivsi", sides);
                let multiple = apply("arith.muli", [quotient, sides[1]]);
                apply("arith.subi", [sides[0], multiple])
            }
        })
    }

    pub(super) fn subscript(&mut self, value: Value) -> Subscript {
        self.affine(value).map_or_else(|| Subscript::Unmodelled(self.term(value)), Subscript::Exact)
    }

    fn index_term(&mut self, operation: Operation, value: Subscript) -> TermId {
        match value {
            Subscript::Exact(expr) => self.add(Type::index(operation.context()), TermKind::Index(expr)),
            Subscript::Unmodelled(term) => term,
        }
    }
}
