//! A block as a graph of operators on whole buffers, and the rewrites that make fewer and better nests of it.
//!
//! Each rewrite keeps every operation on every value, in its order. None needs a test at run time.

mod borders;
mod graph;
mod hoist;
mod inline;
mod layout;
mod operator;
mod reshapes;
mod subscripts;
mod term;
mod versions;
mod weights;

pub use graph::{Buffer, BufferId, Foreign, Graph, Memory, Origin, Repetition, Step};
pub use operator::{Operator, Reduction};
pub use term::{Cell, Element, Operation, Term};

impl Graph {
    /// Tells whether the operators are now better than the source's. If not, the graph is of no further use.
    pub fn fuse(&mut self) -> bool {
        reshapes::absorb(self);
        let has_product = versions::separate(self);
        let gains = [inline::all(self), self.drop_unread(), self.pass_checks(), hoist::all(self)];
        layout::choose(self);
        borders::trim(self);
        layout::pad_rows(self);
        weights::arrange(self) | has_product | gains.contains(&true)
    }
}
