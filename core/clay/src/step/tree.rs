//! Steps that rearrange the tree of loops and leave every dimension's expression alone.

use itertools::Itertools;
use kiln_math::Expr;
use kiln_scop::{Dimension, Mark};

use super::error::{Result, require};
use super::target::{Target, fresh_name};

impl Target<'_> {
    pub fn reorder(mut self, order: &[usize]) -> Result {
        if !self.at.is_empty() {
            self.require_loop("reorder")?;
        }
        let (count, given) = (self.schedule.child_count(self.at), order.len());
        require!(
            given >= count,
            "{} has {count} children, but the order places only {given}",
            self.describe()
        );
        let repeated = order[..count].iter().duplicates().next();
        require!(repeated.is_none(), "two children cannot both move to position {}", repeated.unwrap_or(&0));
        let level = self.at.len();
        self.pieces_mut().for_each(|piece| piece.position[level] = order[piece.position[level]]);
        Ok(())
    }

    pub fn split(self, depth: usize) -> Result {
        require!(depth >= 1, "depths count from 1, so there is no depth 0");
        require!(
            depth < self.at.len(),
            "split cuts a loop around its target, and there is none at depth {depth} around {}",
            self.describe()
        );
        for piece in self.schedule.under_mut(&self.at[..depth - 1]) {
            if piece.position.as_slice() > self.at && !piece.position.starts_with(self.at) {
                piece.position[depth - 1] += 1;
            }
        }
        Ok(())
    }

    pub fn fuse(self) -> Result {
        self.require_loop("fuse")?;
        let level = self.at.len() - 1;
        let next = [&self.at[..level], &[self.at[level] + 1]].concat();
        if self.schedule.is_loop(&next) {
            let count = self.schedule.child_count(self.at);
            for piece in self.schedule.under_mut(&next) {
                piece.position[level] -= 1;
                piece.position[level + 1] += count;
            }
        }
        Ok(())
    }

    pub fn embed(mut self) -> Result {
        self.require_statement("embed")?;
        for piece in self.pieces_mut() {
            piece.dimensions.push(Dimension::new(Expr::constant(0), fresh_name(piece, "once")));
            piece.position.push(0);
        }
        Ok(())
    }

    pub fn unembed(mut self) -> Result {
        self.require_statement("unembed")?;
        let depth = self.depth();
        require!(depth > 0, "{} is outside every loop, so there is none to remove", self.describe());
        self.require_real_loops(depth)?;
        self.require_nothing_packed(depth)?;
        require!(
            self.pieces().all(|piece| piece.dimensions[depth - 1].expr == Expr::constant(0)),
            "the loop around {} is a real loop, not a one-iteration loop made by embed",
            self.describe()
        );
        require!(
            self.schedule.child_count(&self.at[..depth]) == 1,
            "{} shares its loop with another statement, so the loop cannot be removed",
            self.describe()
        );
        for piece in self.pieces_mut() {
            piece.dimensions.pop();
            piece.position.pop();
        }
        Ok(())
    }

    pub fn parallelize(mut self) -> Result {
        self.require_loop("parallelize")?;
        let depth = self.depth();
        self.require_real_loops(depth)?;
        self.pieces_mut().for_each(|piece| piece.dimensions[depth - 1].mark = Mark::Parallel);
        Ok(())
    }
}
