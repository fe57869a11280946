//! Affine maps and integer sets, as plain data.

pub use kiln_nest::{Affine as AffineExpr, AffineOperator};
use melior::ir::AffineExpr as Expr;

use crate::sys::*;
use crate::{Attribute, Context};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    pub operands: usize,
    pub results: Vec<AffineExpr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntegerSet {
    /// Each expression is zero if its flag is set, and otherwise not negative.
    pub constraints: Vec<(AffineExpr, bool)>,
}

impl AffineMap {
    /// The first `dimensions` of its operands are dimensions, and the others symbols.
    pub fn to_attribute<'c>(&self, context: &'c Context, dimensions: usize) -> Attribute<'c> {
        let results: Vec<_> = self.results.iter().map(|it| write(context, it, dimensions)).collect();
        let map = melior::ir::AffineMap::new(context, dimensions, self.operands - dimensions, &results);
        unsafe { Attribute::from_raw(mlirAffineMapAttrGet(map.to_raw())) }
    }

    pub(crate) unsafe fn read(raw: MlirAffineMap) -> AffineMap {
        let map = unsafe { melior::ir::AffineMap::from_raw(raw) };
        let results = (0..map.result_count()).flat_map(|index| map.result(index));
        AffineMap {
            operands: map.input_count(),
            results: results.map(|it| read(it, map.dim_count())).collect(),
        }
    }
}

impl IntegerSet {
    pub(crate) unsafe fn read(set: MlirIntegerSet) -> IntegerSet {
        unsafe {
            let constraint = |index| {
                let expr = Expr::from_raw(mlirIntegerSetGetConstraint(set, index));
                (read(expr, mlirIntegerSetGetNumDims(set) as usize), mlirIntegerSetIsConstraintEq(set, index))
            };
            IntegerSet { constraints: (0..mlirIntegerSetGetNumConstraints(set)).map(constraint).collect() }
        }
    }
}

fn read(expr: Expr, dimensions: usize) -> AffineExpr {
    let operator = match () {
        () if expr.is_dim() => return AffineExpr::Operand(expr.dim_position()),
        () if expr.is_symbol() => return AffineExpr::Operand(dimensions + expr.symbol_position()),
        () if expr.is_constant() => return AffineExpr::Constant(expr.constant_value()),
        () if expr.is_add() => AffineOperator::Add,
        () if expr.is_mul() => AffineOperator::Mul,
        () if expr.is_mod() => AffineOperator::Mod,
        () if expr.is_floor_div() => AffineOperator::FloorDiv,
        () => AffineOperator::CeilDiv,
    };
    let [left, right] = [expr.lhs(), expr.rhs()].map(|side| Box::new(read(side, dimensions)));
    AffineExpr::Binary(operator, left, right)
}

fn write<'c>(context: &'c Context, expr: &AffineExpr, dimensions: usize) -> Expr<'c> {
    match *expr {
        AffineExpr::Operand(it) if it < dimensions => Expr::dim(context, it),
        AffineExpr::Operand(it) => Expr::symbol(context, it - dimensions),
        AffineExpr::Constant(value) => Expr::constant(context, value),
        AffineExpr::Binary(operator, ref left, ref right) => {
            let [left, right] = [left, right].map(|side| write(context, side, dimensions));
            match operator {
                AffineOperator::Add => left + right,
                AffineOperator::Mul => left * right,
                AffineOperator::Mod => Expr::modulo(left, right),
                AffineOperator::FloorDiv => Expr::floor_div(left, right),
                AffineOperator::CeilDiv => Expr::ceil_div(left, right),
            }
        }
    }
}
