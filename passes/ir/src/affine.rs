//! Affine maps and integer sets, read into plain data.

use crate::Attribute;
use crate::sys::*;

pub use kiln_nest::{Affine as AffineExpr, AffineOperator};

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
    /// The first `dimensions` of its operands are dimensions, and the others symbols.
    pub fn affine_map(context: crate::Context, map: &AffineMap, dimensions: usize) -> Attribute {
        let (dimensions, symbols) = (dimensions as isize, (map.operands - dimensions) as isize);
        unsafe {
            let mut results: Vec<_> = map.results.iter().map(|it| write(context.0, it, dimensions)).collect();
            let count = results.len() as isize;
            Attribute(mlirAffineMapAttrGet(mlirAffineMapGet(
                context.0,
                dimensions,
                symbols,
                count,
                results.as_mut_ptr(),
            )))
        }
    }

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

unsafe fn write(context: MlirContext, expr: &AffineExpr, dimensions: isize) -> MlirAffineExpr {
    unsafe {
        match *expr {
            AffineExpr::Operand(it) if (it as isize) < dimensions => {
                mlirAffineDimExprGet(context, it as isize)
            }
            AffineExpr::Operand(it) => mlirAffineSymbolExprGet(context, it as isize - dimensions),
            AffineExpr::Constant(value) => mlirAffineConstantExprGet(context, value),
            AffineExpr::Binary(operator, ref left, ref right) => {
                let combine = match operator {
                    AffineOperator::Add => mlirAffineAddExprGet,
                    AffineOperator::Mul => mlirAffineMulExprGet,
                    AffineOperator::Mod => mlirAffineModExprGet,
                    AffineOperator::FloorDiv => mlirAffineFloorDivExprGet,
                    AffineOperator::CeilDiv => mlirAffineCeilDivExprGet,
                };
                combine(write(context, left, dimensions), write(context, right, dimensions))
            }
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
