//! A piece's dates as a matrix. Each floor counts as one more variable, so tiles are linear algebra too.

use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_math::linear::{Combination, Variables};
use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece};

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
    real_dates(piece).contains(target) || Combination::of_exprs(real_dates(piece), target).is_some()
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
    let Combination { factors, denominator } = Combination::of_exprs(real.iter().map(at), date)?;
    let is_constant = |row: &usize| Variables::of([at(row)]).0.is_empty();
    let possible =
        real.iter().zip(factors).filter(|(row, factor)| is_free(row) && (*factor != 0 || is_constant(row)));
    let (&row, _) = possible.max_by_key(|&(_, factor)| (factor == denominator, factor != 0))?;
    piece.dimensions[row].expr = date.clone();
    Some(row)
}
