//! Joins two nests of the same pieces, where each piece's dimensions are linear combinations of its other dimensions.

mod elimination;
mod operation;
mod sharing;
mod tree;

use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::linear::Variables;
use kiln_math::{Atom, Expr};
use kiln_scop::Piece;

use crate::exprs::{exprs, frozen};
use crate::pieces::{Pieces, identity};
use crate::{Error, Recovery, Result};
use operation::Matrix;
pub use sharing::Plans;

impl Recovery<'_> {
    pub fn align(&self, from: &Pieces, to: &Pieces) -> Result<Vec<Step>> {
        self.effort.afford(from.0.len())?;
        let is_twin = |(from, to): (&Piece, &Piece)| {
            (from.statement, &from.conditions) == (to.statement, &to.conditions)
                || identity(from) == identity(to)
        };
        if from.0.len() != to.0.len() || !from.0.iter().zip(&to.0).all(is_twin) {
            return Err(Error::Unreachable("the pieces do not add up to the same instances".into()));
        }
        let copies = |piece| frozen(piece).map(|(row, it)| (row, &it.expr, it.mark));
        if let Some((piece, _)) = from.0.iter().zip(&to.0).find(|(from, to)| !copies(from).eq(copies(to))) {
            return Err(self.unreachable(piece, "is unrolled or vectorized, which no directive undoes"));
        }
        let (mut from, mut to) = (from.clone(), to.clone());
        let embeds = deepen(&mut from, &to, |piece| Step::Embed { at: piece.position.clone() });
        let unembeds =
            deepen(&mut to, &from, |piece| Step::Unembed { at: [&piece.position[..], &[0]].concat() });
        let positions = |nest: &Pieces| nest.0.iter().map(|piece| piece.position.clone()).collect_vec();
        let tree = tree::restructure(positions(&from), &positions(&to), &self.effort)?;
        let matrices = from.0.iter().zip(&to.0).map(|(from, to)| self.matrices(from, to)).collect();
        let middle = sharing::steps(matrices, &tree, &mut self.plans.borrow_mut(), &self.effort);
        self.effort.afford(0)?;
        let middle = middle
            .ok_or_else(|| Error::Unreachable("the timestamps would need numbers beyond 2^40".into()))?;
        Ok(embeds.into_iter().chain(middle).chain(unembeds.into_iter().rev()).collect())
    }

    fn matrices(&self, from: &Piece, to: &Piece) -> (Matrix, Matrix) {
        let variables = Variables::of(exprs(from).chain(exprs(to)));
        let reshapable =
            variables.0.iter().cloned().eq((0..self.scop[from.statement].depth()).map(Atom::Iterator));
        let row = |expr: &Expr| {
            let parameters =
                (0..self.scop.parameters.len()).map(|index| expr.coefficient(&Atom::Parameter(index)));
            variables.coefficients(expr).into_iter().chain(parameters).chain([expr.constant_term()]).collect()
        };
        let matrix = |piece| Matrix {
            rows: exprs(piece).map(row).collect(),
            variables: variables.0.len(),
            reshapable,
            frozen: frozen(piece).map(|(row, _)| row).collect(),
        };
        (matrix(from), matrix(to))
    }
}

/// Embeds each piece until it is as deep as its twin, and describes each embedding just before it is done.
fn deepen(nest: &mut Pieces, other: &Pieces, step: impl Fn(&Piece) -> Step) -> Vec<Step> {
    let mut steps = Vec::new();
    for piece in 0..nest.0.len() {
        while nest[piece].depth() < other[piece].depth() {
            steps.push(step(&nest[piece]));
            nest.embed(piece, Expr::constant(0));
        }
    }
    steps
}
