//! Bounds and subscripts as the source writes them. Whether one is affine in the counters is found out later.

use crate::ValueId;

#[derive(Clone, Debug, Default)]
pub struct Map {
    pub operands: Vec<ValueId>,
    pub results: Vec<Affine>,
    /// Whether the host allows any `index` as an operand, and not just those that stay the same in the loops.
    pub takes_data: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Affine {
    /// The map's operand of this number.
    Operand(usize),
    Constant(i64),
    Binary(AffineOperator, Box<Affine>, Box<Affine>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

impl Map {
    /// Its results are these values.
    pub fn of_values(operands: Vec<ValueId>) -> Map {
        Map { results: (0..operands.len()).map(Affine::Operand).collect(), operands, takes_data: true }
    }

    /// The operands that its results depend on.
    pub fn mentioned(&self) -> Vec<ValueId> {
        self.results.iter().flat_map(Affine::operands).map(|it| self.operands[it]).collect()
    }

    /// Whether it may divide by zero.
    pub fn may_trap(&self) -> bool {
        self.results.iter().any(Affine::may_trap)
    }
}

impl AffineOperator {
    pub fn symbol(self) -> &'static str {
        ["+", "*", "mod", "floordiv", "ceildiv"][self as usize]
    }
}

impl Affine {
    pub fn binary(self, operator: AffineOperator, right: Affine) -> Affine {
        Affine::Binary(operator, Box::new(self), Box::new(right))
    }

    /// Those that it mentions, by number.
    pub fn operands(&self) -> Vec<usize> {
        match self {
            Affine::Operand(number) => vec![*number],
            Affine::Constant(_) => Vec::new(),
            Affine::Binary(_, left, right) => [left.operands(), right.operands()].concat(),
        }
    }

    fn may_trap(&self) -> bool {
        let Affine::Binary(operator, left, right) = self else { return false };
        let is_safe = matches!(operator, AffineOperator::Add | AffineOperator::Mul)
            || matches!(**right, Affine::Constant(1..));
        !is_safe || left.may_trap() || right.may_trap()
    }
}
