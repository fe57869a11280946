//! Affine maps and integer sets, read into plain data.

use crate::Attribute;
use crate::sys::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AffineExpr {
    /// The operand of this number: dimensions come first, then symbols.
    Operand(usize),
    Constant(i64),
    Binary(AffineOperator, Box<AffineExpr>, Box<AffineExpr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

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

impl Attribute {
    pub fn as_affine_map(self) -> Option<AffineMap> {
        unsafe {
            let map = mlirAttributeIsAAffineMap(self.0).then(|| mlirAffineMapAttrGetValue(self.0))?;
            let result = |index| read(mlirAffineMapGetResult(map, index), mlirAffineMapGetNumDims(map));
            let results = (0..mlirAffineMapGetNumResults(map)).map(result).collect();
            Some(AffineMap { operands: mlirAffineMapGetNumInputs(map) as usize, results })
        }
    }

    pub fn as_integer_set(self) -> Option<IntegerSet> {
        unsafe {
            let set = mlirAttributeIsAIntegerSet(self.0).then(|| mlirIntegerSetAttrGetValue(self.0))?;
            let constraint = |index| {
                let expr = read(mlirIntegerSetGetConstraint(set, index), mlirIntegerSetGetNumDims(set));
                (expr, mlirIntegerSetIsConstraintEq(set, index))
            };
            Some(IntegerSet {
                constraints: (0..mlirIntegerSetGetNumConstraints(set)).map(constraint).collect(),
            })
        }
    }
}

unsafe fn read(expr: MlirAffineExpr, dimensions: isize) -> AffineExpr {
    unsafe {
        if mlirAffineExprIsADim(expr) {
            return AffineExpr::Operand(mlirAffineDimExprGetPosition(expr) as usize);
        } else if mlirAffineExprIsASymbol(expr) {
            return AffineExpr::Operand((dimensions + mlirAffineSymbolExprGetPosition(expr)) as usize);
        } else if mlirAffineExprIsAConstant(expr) {
            return AffineExpr::Constant(mlirAffineConstantExprGetValue(expr));
        }
        let operator = match () {
            () if mlirAffineExprIsAAdd(expr) => AffineOperator::Add,
            () if mlirAffineExprIsAMul(expr) => AffineOperator::Mul,
            () if mlirAffineExprIsAMod(expr) => AffineOperator::Mod,
            () if mlirAffineExprIsAFloorDiv(expr) => AffineOperator::FloorDiv,
            () => AffineOperator::CeilDiv,
        };
        let left = read(mlirAffineBinaryOpExprGetLHS(expr), dimensions);
        let right = read(mlirAffineBinaryOpExprGetRHS(expr), dimensions);
        AffineExpr::Binary(operator, Box::new(left), Box::new(right))
    }
}
