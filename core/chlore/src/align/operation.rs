//! The steps that change dimensions and nothing else, as operations on the rows of a matrix.

use kiln_clay::{Position, Step};
use kiln_math::Expr;
use kiln_math::linear::content;

/// One row per dimension: the coefficients of the variables, then those of the parameters, then the constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub rows: Vec<Vec<i64>>,
    pub variables: usize,
    /// Whether variable `k` is iterator `k`, for all `k`.
    pub reshapable: bool,
    /// The rows of copies and lanes, which no step may read or change.
    pub frozen: Vec<usize>,
}

/// Rows count from 0, and amounts are added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    /// Of two rows.
    Swap(usize, usize),
    /// Adds a multiple of another row.
    Skew { row: usize, by: usize, factor: i64 },
    /// Of a whole row.
    Negate(usize),
    /// By a positive factor.
    Multiply { row: usize, factor: i64 },
    /// `factor` must be the whole content of the row.
    Divide { row: usize, factor: i64 },
    /// Adds to the coefficients of the parameters, and to the constant.
    Shift { row: usize, amount: Vec<i64> },
    /// Adds a multiple of an iterator.
    Reshape { row: usize, iterator: usize, factor: i64 },
}

impl Matrix {
    pub fn linear(&self, row: usize) -> &[i64] {
        &self.rows[row][..self.variables]
    }

    pub fn offset(&self, row: usize) -> &[i64] {
        &self.rows[row][self.variables..]
    }
}

/// What a list of operations costs its reader.
pub fn cost(operations: &[Operation]) -> usize {
    operations.iter().map(Operation::cost).sum()
}

impl Operation {
    pub const CLASSICAL_COST: usize = 10;

    /// A reshape is worth writing only where it saves several classical steps.
    pub fn cost(&self) -> usize {
        match self {
            Operation::Reshape { .. } => 2 * Self::CLASSICAL_COST + 1,
            Operation::Divide { .. } => Self::CLASSICAL_COST + 1,
            _ => Self::CLASSICAL_COST,
        }
    }

    pub fn swap(one: usize, other: usize) -> Operation {
        Operation::Swap(one.min(other), one.max(other))
    }

    /// The number of dimensions that a piece needs for this.
    pub fn depth(&self) -> usize {
        let [row, other] = self.rows();
        row.max(other) + 1
    }

    fn involves(&self, rows: &[usize]) -> bool {
        self.rows().iter().any(|row| rows.contains(row))
    }

    fn rows(&self) -> [usize; 2] {
        match *self {
            Operation::Swap(row, other) | Operation::Skew { row, by: other, .. } => [row, other],
            Operation::Negate(row)
            | Operation::Multiply { row, .. }
            | Operation::Divide { row, .. }
            | Operation::Shift { row, .. }
            | Operation::Reshape { row, .. } => [row, row],
        }
    }

    /// Whether the language lets this step change dimensions deeper than the loop that it names.
    pub fn reaches_inwards(&self) -> bool {
        matches!(self, Operation::Shift { .. } | Operation::Skew { .. })
    }

    /// The same operation on rows that were renumbered.
    pub fn renumbered(&self, new: impl Fn(usize) -> usize) -> Operation {
        let mut operation = self.clone();
        match &mut operation {
            Operation::Swap(one, other) => return Operation::swap(new(*one), new(*other)),
            Operation::Skew { row, by, .. } => (*row, *by) = (new(*row), new(*by)),
            Operation::Negate(row)
            | Operation::Multiply { row, .. }
            | Operation::Divide { row, .. }
            | Operation::Shift { row, .. }
            | Operation::Reshape { row, .. } => *row = new(*row),
        }
        operation
    }

    /// `None` if the operation does not fit the matrix, or the numbers grow past what a schedule may hold.
    pub fn apply(&self, matrix: &mut Matrix) -> Option<()> {
        (!self.involves(&matrix.frozen)).then_some(())?;
        let Matrix { rows, variables, reshapable, .. } = matrix;
        match *self {
            Operation::Swap(one, other) => rows.swap(one, other),
            Operation::Skew { row, by, factor } => {
                let other = rows[by].clone();
                add(&mut rows[row], &other, factor)?;
            }
            Operation::Negate(row) => rows[row].iter_mut().for_each(|entry| *entry = -*entry),
            Operation::Multiply { row, factor } => {
                let own = rows[row].clone();
                add(&mut rows[row], &own, factor - 1)?;
            }
            Operation::Divide { row, factor } if content(&rows[row]) == factor => {
                rows[row].iter_mut().for_each(|entry| *entry /= factor);
            }
            Operation::Shift { row, ref amount } => add(&mut rows[row][*variables..], amount, 1)?,
            Operation::Reshape { row, iterator, factor } if *reshapable && iterator < *variables => {
                add(&mut rows[row][iterator..], &[1], factor)?;
            }
            Operation::Divide { .. } | Operation::Reshape { .. } => return None,
        }
        Some(())
    }

    /// Changes the matrix into the one that this operation would turn into it.
    pub fn undo(&self, matrix: &mut Matrix) -> Option<()> {
        (!self.involves(&matrix.frozen)).then_some(())?;
        let mut inverse = self.clone();
        match &mut inverse {
            Operation::Swap(..) | Operation::Negate(_) => {}
            Operation::Skew { factor, .. } | Operation::Reshape { factor, .. } => *factor = -*factor,
            Operation::Shift { amount, .. } => amount.iter_mut().for_each(|entry| *entry = -*entry),
            &mut Operation::Multiply { row, factor } => {
                let row = &mut matrix.rows[row];
                return (content(row) % factor == 0)
                    .then(|| row.iter_mut().for_each(|entry| *entry /= factor));
            }
            &mut Operation::Divide { row, factor } => {
                (content(&matrix.rows[row]) == 1).then_some(())?;
                inverse = Operation::Multiply { row, factor };
            }
        }
        inverse.apply(matrix)
    }

    pub fn step(&self, at: Position) -> Step {
        match *self {
            Operation::Swap(one, other) => Step::Interchange { at, depth: one + 1, other_depth: other + 1 },
            Operation::Skew { row, by, factor } => {
                Step::Skew { at, depth: row + 1, by_depth: by + 1, factor: -factor }
            }
            Operation::Negate(row) => Step::Reverse { at, depth: row + 1 },
            Operation::Multiply { row, factor } => Step::Grain { at, depth: row + 1, factor },
            Operation::Divide { row, .. } => Step::Densify { at, depth: row + 1 },
            Operation::Shift { row, ref amount } => {
                let mut parameters: Vec<_> = amount.iter().map(|entry| -entry).collect();
                let constant = parameters.pop().unwrap_or(0);
                parameters
                    .truncate(parameters.iter().rposition(|&entry| entry != 0).map_or(0, |last| last + 1));
                Step::Shift { at, depth: row + 1, parameters, constant }
            }
            Operation::Reshape { row, iterator, factor } => {
                Step::Reshape { at, depth: row + 1, iterator: iterator + 1, factor: -factor }
            }
        }
    }
}

fn add(row: &mut [i64], other: &[i64], factor: i64) -> Option<()> {
    for (entry, other) in row.iter_mut().zip(other) {
        let sum = other.checked_mul(factor)?.checked_add(*entry)?;
        *entry = (sum.unsigned_abs() <= Expr::MAX_MAGNITUDE as u64).then_some(sum)?;
    }
    Some(())
}
