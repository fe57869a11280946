//! A piece's dates as a matrix. Each floor counts as one more variable, so tiles are linear algebra too.

use itertools::Itertools;
use kiln_model::{Atom, Expr, Piece};

use crate::linear::{Combination, Span};

pub fn dates(piece: &Piece) -> impl Iterator<Item = &Expr> + Clone {
    piece.dimensions.iter().map(|dimension| &dimension.expr)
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
