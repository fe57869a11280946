//! Loops that visit the points of a tree of sets in order.

mod limits;
mod loose;

use itertools::Itertools;
use kiln_isl::{Ast, LoopTree, Result, Undecided, count_operations, spend};
use kiln_scop::sets::Space;
pub use loose::Tree;

/// Asks isl for tight loops while its allowance lasts, and makes loose ones after that.
pub struct Scanner {
    parameters: usize,
    allowance: u64,
    pub has_gone_loose: bool,
}

impl Scanner {
    pub fn new(parameters: usize, allowance: u64) -> Scanner {
        Scanner { parameters, allowance, has_gone_loose: false }
    }

    pub fn scan(&mut self, tree: &Tree) -> Result<Ast> {
        let tight = || Ast::scan(&[self.for_isl(tree, 0)?], self.parameters);
        let (ast, spent) = count_operations(self.allowance, tight);
        self.allowance = self.allowance.saturating_sub(spent);
        if ast != Err(Undecided::OverBudget) {
            let mut ast = ast?;
            return limits::restore(&mut ast, tree).map(|()| ast);
        }
        // The budget that ran out may have been the caller's.
        spend(0)?;
        self.has_gone_loose = true;
        loose::scan(tree, 0)
    }

    fn for_isl(&self, tree: &Tree, depth: usize) -> Result<LoopTree> {
        Ok(match tree {
            Tree::Leaf { number, points } => {
                let space = Space { parameters: self.parameters, iterators: depth };
                LoopTree::Leaf { number: *number, points: space.union(points)?.simplify() }
            }
            Tree::Loop(children) => {
                LoopTree::Loop(children.iter().map(|child| self.for_isl(child, depth + 1)).try_collect()?)
            }
        })
    }
}
