//! A piece's dimensions as a matrix. Each floor counts as one more variable, so tiles are linear algebra too.

use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_math::linear::{Combination, Variables};
use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece};

pub fn exprs(piece: &Piece) -> impl Iterator<Item = &Expr> + Clone {
    piece.dimensions.iter().map(|dimension| &dimension.expr)
}

/// The dimensions of the loops that are neither copies nor lanes.
pub fn real_exprs(piece: &Piece) -> impl Iterator<Item = &Expr> + Clone {
    piece.dimensions.iter().filter(|it| it.is_real()).map(|dimension| &dimension.expr)
}

/// The levels of copies and lanes.
pub fn frozen(piece: &Piece) -> impl Iterator<Item = (usize, &Dimension)> {
    piece.dimensions.iter().enumerate().filter(|(_, dimension)| dimension.mark.copies().is_some())
}

pub type Floors = BTreeSet<Atom>;

/// Every floor in the expressions, those inside others included.
pub fn floors<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Floors {
    exprs.into_iter().flat_map(Expr::floors).map(|floor| floor.0.clone()).collect()
}

pub fn without(expr: &Expr, atom: &Atom) -> Expr {
    expr.clone() - Expr::from(atom.clone()) * expr.coefficient(atom)
}

/// Whether skews, scalings and shifts can make `target` from the piece's dimensions.
pub fn spans(piece: &Piece, target: &Expr) -> bool {
    real_exprs(piece).contains(target) || Combination::of_exprs(real_exprs(piece), target).is_some()
}

/// Makes `expr` the dimension of a real loop, in a way that other steps can undo, and gives its level.
/// The `taken` levels stay as they are.
pub fn install(piece: &mut Piece, expr: &Expr, taken: &[usize]) -> Option<usize> {
    let real = piece.dimensions.iter().positions(|it| it.is_real()).collect_vec();
    let at = |level: &usize| &piece.dimensions[*level].expr;
    let is_free = |level: &usize| !taken.contains(level);
    if let Some(level) = real.iter().copied().rfind(|level| is_free(level) && at(level) == expr) {
        return Some(level);
    }
    let Combination { factors, denominator } = Combination::of_exprs(real.iter().map(at), expr)?;
    let is_constant = |level: &usize| Variables::of([at(level)]).0.is_empty();
    let possible = real
        .iter()
        .zip(factors)
        .filter(|(level, factor)| is_free(level) && (*factor != 0 || is_constant(level)));
    let (&level, _) = possible.max_by_key(|&(_, factor)| (factor == denominator, factor != 0))?;
    piece.dimensions[level].expr = expr.clone();
    Some(level)
}
