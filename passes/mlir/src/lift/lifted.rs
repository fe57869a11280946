//! A lifted region: its model, and what ties the model back to the IR.

use kiln_math::{Condition, Expr};
use kiln_scop::Scop;

use super::Hazard;
use crate::ir::{Attribute, Block, Location, Operation, Type, Value};

pub struct Lifted {
    pub scop: Scop,
    /// The region's operations, consecutive in one block. The first and the last are loops.
    pub operations: Vec<Operation>,
    /// What does not depend on the loops (constants, sizes, views, allocations), at any depth, in order.
    /// They move in front of the generated code, so their results count as defined outside.
    pub hoisted: Vec<Operation>,
    /// Those of `operations` that free memory. They move behind the generated code.
    pub sunk: Vec<Operation>,
    /// The `index` value of each parameter.
    pub parameters: Vec<Value>,
    /// Values that the model has no need of, as long as the source's sums with them do not wrap: `n` in a loop from `n`
    /// to `n + 9` in steps of 3.
    pub(crate) cancelled: Vec<Value>,
    /// Whether a condition on data stands around most of the iterations.
    pub(crate) may_skip_most: bool,
    /// By `ArrayId`.
    pub arrays: Vec<HostArray>,
    /// By `Origin::Source` number.
    pub bodies: Vec<Body>,
    /// Values that the region defines and later code uses, each with the expression that gives it at the end.
    pub results: Vec<(Value, Body)>,
    /// Where each statement is in the source, by `Origin::Source` number.
    pub locations: Vec<Location>,
    /// The loops and stores that have names, each with what its `clay.name` would be.
    pub names: Vec<(Operation, String)>,
    pub(super) _templates: Templates,
}

impl Lifted {
    /// Puts `hoisted` in front of the loops, and `sunk` behind them.
    pub fn move_out_invariants(&self) {
        let (first, last) = (self.operations[0], self.operations[self.operations.len() - 1]);
        self.hoisted.iter().for_each(|operation| operation.move_before(first));
        self.sunk.iter().rev().for_each(|operation| operation.move_after(last));
    }
}

/// Operations that bodies apply although the program does not spell them out. Each is in a block of its own,
/// whose arguments stand in for its operands: MLIR's interfaces read those without checking that they exist.
#[derive(Default)]
pub(super) struct Templates(Vec<Block>);

impl Templates {
    pub fn add(
        &mut self,
        name: &str,
        location: Location,
        operands: &[Type],
        ty: Type,
        attributes: &[(&str, Attribute)],
    ) -> Operation {
        let block = Block::new(operands, location);
        self.0.push(block);
        block.append(Operation::create(name, location, &block.arguments(), &[ty], attributes, &[]))
    }
}

impl Drop for Templates {
    fn drop(&mut self) {
        self.0.drain(..).for_each(Block::discard);
    }
}

pub struct HostArray {
    pub element: Type,
    pub memory: Memory,
}

pub enum Memory {
    /// A ranked memref with a strided layout, defined outside the region or hoisted out of it.
    MemRef(Value),
    /// A scalar with `Lifetime::Outside` that stands for an SSA value. It needs a cell for the region's
    /// duration, where `results` read it.
    Cell,
    /// An array with `Lifetime::Local`.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

/// What one statement computes, as a graph that is evaluated on demand.
pub struct Body {
    /// Operands come before their users.
    pub nodes: Vec<Node>,
    /// The data-dependent conditions around the statement, outermost first, each with the value that it must
    /// have. A later guard, and then `value`, is evaluated only where the earlier ones pass.
    pub guards: Vec<(NodeId, bool)>,
    /// What the statement's write stores.
    pub value: NodeId,
    /// The value of each subscript of the write that the model has as `None`, in order.
    pub unmodelled_subscripts: Vec<NodeId>,
}

impl Body {
    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        self.nodes.iter().filter_map(|node| match node.kind {
            NodeKind::Apply { operation, .. } => Some(operation),
            _ => None,
        })
    }

    /// All that the statement evaluates.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let guards = self.guards.iter().map(|guard| guard.0);
        guards.chain([self.value]).chain(self.unmodelled_subscripts.iter().copied())
    }

    /// Whether its operations can be kept from doing harm in lanes that are masked off.
    pub fn is_harmless(&self) -> bool {
        self.operations().all(|operation| Hazard::of(operation) != Hazard::Unknown)
    }

    /// Whether it also writes whenever it runs.
    pub fn is_speculable(&self) -> bool {
        self.guards.is_empty() && self.is_harmless()
    }
}

pub struct Node {
    pub ty: Type,
    pub kind: NodeKind,
    /// The source computes it wherever this many of the statement's guards pass. `None` if it lies in one side of a
    /// choice.
    pub level: Option<usize>,
    /// Whether LLVM will compute it once, in front of the loops.
    pub is_invariant: bool,
    /// Whether it, or something that it needs, is a call that may set `errno`.
    pub sets_errno: bool,
}

impl NodeKind {
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            NodeKind::Load { unmodelled_subscripts: operands, .. } | NodeKind::Apply { operands, .. } => {
                operands.clone()
            }
            NodeKind::Choice { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => Vec::new(),
        }
    }
}

pub enum NodeKind {
    /// A value from outside the region, or the result of a hoisted operation.
    Outside(Value),
    /// An `index` given by the iterators and parameters.
    Index(Expr),
    /// An `i1` given by the iterators and parameters.
    Holds(Condition),
    /// The statement's access of this number; in `results`, the scalar with this `ArrayId`.
    Load { access: usize, unmodelled_subscripts: Vec<NodeId> },
    /// One result of an operation that has no regions and no memory effects.
    Apply { operation: Operation, result: usize, operands: Vec<NodeId> },
    /// Evaluates only the side that `condition` picks.
    Choice { condition: NodeId, then: NodeId, otherwise: NodeId },
}
