//! Steps that change the expression of a dimension and leave the tree of loops alone.

use kiln_math::Expr;
use kiln_scop::Piece;
use num_integer::Integer;

use super::error::{Result, require};
use super::target::{Target, counted, require_number, require_positive};
use super::validity;

impl Target<'_> {
    pub fn shift(mut self, depth: usize, parameters: &[i64], constant: i64) -> Result {
        self.require_real_loops(depth)?;
        require!(
            parameters.len() <= self.scop.parameters.len(),
            "the region has {}, but the shift has {}",
            counted(self.scop.parameters.len(), "parameter"),
            counted(parameters.len(), "coefficient")
        );
        parameters.iter().chain([&constant]).try_for_each(|&number| require_number(number))?;
        self.subtract(depth, |_| Expr::affine(&[], parameters, constant));
        Ok(())
    }

    pub fn skew(mut self, depth: usize, by_depth: usize, factor: i64) -> Result {
        self.require_real_loops(depth)?;
        self.require_real_loops(by_depth)?;
        require!(depth != by_depth, "a loop cannot be skewed by itself; grain scales it");
        require_factor(factor)?;
        self.subtract(depth, |piece| piece.dimensions[by_depth - 1].expr.clone() * factor);
        Ok(())
    }

    pub fn reshape(mut self, depth: usize, iterator: usize, factor: i64) -> Result {
        self.require_enclosing_real_loop(depth)?;
        require_factor(factor)?;
        for piece in self.pieces() {
            let count = self.scop[piece.statement].depth();
            require!(
                (1..=count).contains(&iterator),
                "{} has {}, counted from 1, so it has no iterator {iterator}",
                self.describe_piece(piece),
                counted(count, "original iterator")
            );
        }
        self.subtract(depth, |_| Expr::iterator(iterator - 1) * factor);
        // Every other step maps distinct timestamps to distinct timestamps.
        self.pieces().try_for_each(|piece| validity::check_distinct_timestamps(self.scop, piece))
    }

    pub fn interchange(mut self, depth: usize, other_depth: usize) -> Result {
        self.require_enclosing_real_loop(depth)?;
        self.require_enclosing_real_loop(other_depth)?;
        self.pieces_mut().for_each(|piece| piece.dimensions.swap(depth - 1, other_depth - 1));
        Ok(())
    }

    pub fn grain(self, depth: usize, factor: i64) -> Result {
        require_positive("grain factor", factor)?;
        self.scale(depth, factor)
    }

    pub fn scale(mut self, depth: usize, factor: i64) -> Result {
        self.require_enclosing_real_loop(depth)?;
        self.rewrite(depth, |piece| piece.dimensions[depth - 1].expr.clone() * factor);
        Ok(())
    }

    /// One divisor serves all the pieces, which keeps them in step with each other.
    pub fn densify(mut self, depth: usize) -> Result {
        self.require_enclosing_real_loop(depth)?;
        let dimensions = self.pieces().map(|piece| &piece.dimensions[depth - 1].expr);
        let divisor = dimensions
            .fold(0, |gcd, dimension| dimension.content().gcd(&dimension.constant_term()).gcd(&gcd));
        self.rewrite(depth, |piece| piece.dimensions[depth - 1].expr.floor_div(divisor.max(1)));
        Ok(())
    }

    fn subtract(&mut self, depth: usize, amount: impl Fn(&Piece) -> Expr) {
        self.rewrite(depth, |piece| piece.dimensions[depth - 1].expr.clone() - amount(piece));
    }

    fn rewrite(&mut self, depth: usize, dimension: impl Fn(&Piece) -> Expr) {
        self.pieces_mut().for_each(|piece| piece.dimensions[depth - 1].expr = dimension(piece));
    }
}

fn require_factor(factor: i64) -> Result {
    require!(factor != 0, "the factor must not be 0");
    require_number(factor)
}
