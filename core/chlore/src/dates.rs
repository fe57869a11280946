//! A piece's dates as a matrix. Each floor counts as one more variable, so tiles are linear algebra too.

use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece};

use crate::linear::{Combination, Span};

pub fn dates(piece: &Piece) -> impl Iterator<Item = &Expr> + Clone {
    piece.dimensions.iter().map(|dimension| &dimension.expr)
}

/// The dates of the loops that are neither copies nor lanes.
pub fn real_dates(piece: &Piece) -> impl Iterator<Item = &Expr> + Clone {
    piece.dimensions.iter().filter(|it| it.mark.copies().is_none()).map(|dimension| &dimension.expr)
}

/// The rows of copies and lanes.
pub fn frozen(piece: &Piece) -> impl Iterator<Item = (usize, &Dimension)> {
    piece.dimensions.iter().enumerate().filter(|(_, dimension)| dimension.mark.copies().is_some())
}

pub type Floors = BTreeSet<Atom>;

/// Every floor in the expressions, those inside others included.
pub fn floors<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Floors {
    let mut all = Floors::new();
    for (atom, _) in exprs.into_iter().flat_map(Expr::terms) {
        if let Atom::Floor(numerator, _) = atom
            && all.insert(atom.clone())
        {
            all.extend(floors([&**numerator]));
        }
    }
    all
}

pub fn without(expr: &Expr, atom: &Atom) -> Expr {
    expr.clone() - Expr::from(atom.clone()) * expr.coefficient(atom)
}

/// Whether skews, scalings and shifts can make `target` from the piece's dates.
pub fn spans(piece: &Piece, target: &Expr) -> bool {
    real_dates(piece).contains(target) || combination(real_dates(piece), target).is_some()
}

/// Makes `date` the date of a real loop, in a way that other steps can undo, and gives its row.
/// The `taken` rows stay as they are.
pub fn install(piece: &mut Piece, date: &Expr, taken: &[usize]) -> Option<usize> {
    let real = piece.dimensions.iter().positions(|it| it.mark.copies().is_none()).collect_vec();
    let at = |row: &usize| &piece.dimensions[*row].expr;
    let is_free = |row: &usize| !taken.contains(row);
    if let Some(row) = real.iter().copied().rfind(|row| is_free(row) && at(row) == date) {
        return Some(row);
    }
    let Combination { factors, denominator } = combination(real.iter().map(at), date)?;
    let is_constant = |row: &usize| Variables::of([at(row)]).0.is_empty();
    let possible =
        real.iter().zip(factors).filter(|(row, factor)| is_free(row) && (*factor != 0 || is_constant(row)));
    let (&row, _) = possible.max_by_key(|&(_, factor)| (factor == denominator, factor != 0))?;
    piece.dimensions[row].expr = date.clone();
    Some(row)
}

/// The iterators and floors that some expressions add up. Shifts take care of parameters and constants.
pub struct Variables(pub Vec<Atom>);

impl Variables {
    pub fn of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Variables {
        let atoms = exprs.into_iter().flat_map(Expr::terms).map(|term| &term.0);
        Variables(
            atoms.filter(|atom| !matches!(atom, Atom::Parameter(_))).sorted().dedup().cloned().collect(),
        )
    }

    pub fn row(&self, expr: &Expr) -> Vec<i64> {
        self.0.iter().map(|atom| expr.coefficient(atom)).collect()
    }
}

/// Writes `target` as a combination of `exprs`, up to parameters and a constant.
pub fn combination<'a>(exprs: impl Iterator<Item = &'a Expr> + Clone, target: &Expr) -> Option<Combination> {
    let mut everything: Vec<_> = exprs.clone().collect();
    everything.push(target);
    let variables = Variables::of(everything);
    let rows = exprs.map(|expr| variables.row(expr)).collect_vec();
    Span::of(rows.iter().map(Vec::as_slice)).combination(&variables.row(target))
}
