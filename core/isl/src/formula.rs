//! isl's expressions as formulas.

use kiln_math::{Expr, Formula, Operator};

use crate::AstExpr;

impl AstExpr {
    /// As in C, isl writes true and false as numbers.
    pub fn truth(&self) -> Formula {
        match self {
            AstExpr::Integer(value) => (*value != 0).into(),
            _ => self.into(),
        }
    }
}

impl From<&AstExpr> for Formula {
    fn from(expr: &AstExpr) -> Formula {
        match expr {
            AstExpr::Integer(value) => Formula::constant(*value),
            AstExpr::Parameter(index) => Formula::Affine(Expr::parameter(*index)),
            AstExpr::Loop(counter) => Formula::Counter(*counter),
            AstExpr::Apply(operator, operands) => {
                let operand = |(place, operand)| match (operator, place) {
                    (Operator::And | Operator::Or, _) | (Operator::Select, 0) => AstExpr::truth(operand),
                    _ => Formula::from(operand),
                };
                Formula::Apply(*operator, operands.iter().enumerate().map(operand).collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_the_place_of_conditions_become_truths() {
        let apply = |operator| Formula::from(&AstExpr::Apply(operator, [1, 0].map(AstExpr::Integer).into()));
        assert_eq!(apply(Operator::Or), Formula::Apply(Operator::Or, vec![Formula::TRUE, Formula::FALSE]));
        assert_eq!(apply(Operator::Max), Formula::Apply(Operator::Max, [1, 0].map(Formula::constant).into()));
    }
}
