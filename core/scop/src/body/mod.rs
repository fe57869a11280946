//! What one statement computes.

pub(crate) mod accumulator;
mod compound;
mod conditions;
pub(crate) mod dataflow;
mod preparation;
pub(crate) mod text;
pub(crate) mod total;
pub(crate) mod work;

pub use compound::Compound;
use kiln_math::{Condition, Expr};
use kiln_nest::{Hazard, InstructionId, Operation, Type, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

/// A graph that is evaluated on demand.
pub struct Body {
    /// Operands come before their users.
    pub nodes: Vec<Node>,
    /// The data-dependent conditions around the statement, outermost first, each with the value that it must
    /// have. A later guard, and then `value`, is evaluated only where the earlier ones pass.
    pub guards: Vec<(NodeId, bool)>,
    /// What the statement's write stores, unless it is [`NodeKind::Compound`].
    pub value: NodeId,
    /// The value of each subscript of the write that the model has as `None`, in order.
    pub unmodelled_subscripts: Vec<NodeId>,
}

impl Body {
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        let inside = self.compound().into_iter().flat_map(|it| &it.operations);
        self.nodes.iter().filter_map(Node::operation).chain(inside)
    }

    pub fn compound(&self) -> Option<&Compound> {
        if let NodeKind::Compound { compound, .. } = &self.nodes[self.value.0].kind {
            Some(compound)
        } else {
            None
        }
    }

    /// Whether this is a choice whose first side only repairs rare results.
    pub fn is_rare(&self, node: NodeId) -> bool {
        let NodeKind::Choice { then, .. } = self.nodes[node.0].kind else { return false };
        self.nodes[then.0].operation().is_some_and(Operation::is_rare) || self.is_rare(then)
    }

    /// For each node, whether the statement needs it, if a node needs only what `operands` gives for it.
    pub fn needed(&self, operands: impl Fn(NodeId, &Node) -> Vec<NodeId>) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        self.roots().for_each(|root| is_needed[root.0] = true);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[number] {
                operands(NodeId(number), node).iter().for_each(|operand| is_needed[operand.0] = true);
            }
        }
        is_needed
    }

    /// All that the statement evaluates.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let guards = self.guards.iter().map(|guard| guard.0);
        guards.chain([self.value]).chain(self.unmodelled_subscripts.iter().copied())
    }

    /// Whether its operations can be kept from doing harm in lanes that are masked off.
    pub fn is_harmless(&self) -> bool {
        self.operations().all(|operation| operation.hazard != Hazard::Unknown)
    }

    /// Whether it also writes whenever it runs.
    pub fn is_speculable(&self) -> bool {
        self.guards.is_empty() && self.is_harmless() && self.compound().is_none()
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

impl Node {
    pub fn operation(&self) -> Option<&Operation> {
        if let NodeKind::Apply { operation, .. } = &self.kind { Some(operation) } else { None }
    }
}

impl NodeKind {
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            NodeKind::Load { unmodelled_subscripts: operands, .. }
            | NodeKind::Apply { operands, .. }
            | NodeKind::Compound { inputs: operands, .. } => operands.clone(),
            NodeKind::Choice { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => Vec::new(),
        }
    }
}

pub enum NodeKind {
    /// A value from outside the region, or the result of a hoisted operation.
    Outside(ValueId),
    /// An `index` given by the iterators and parameters.
    Index(Expr),
    /// An `i1` given by the iterators and parameters.
    Holds(Condition),
    /// The statement's access of this number; in `results`, the scalar with this `ArrayId`.
    Load { access: usize, unmodelled_subscripts: Vec<NodeId> },
    /// One result of an operation. It has no instruction if the source does not spell it out.
    Apply { operation: Operation, instruction: Option<InstructionId>, result: usize, operands: Vec<NodeId> },
    /// Evaluates only the side that `condition` picks.
    Choice { condition: NodeId, then: NodeId, otherwise: NodeId },
    /// Runs a part of the nest as it stands, with a value for each of [`Compound::inputs`].
    Compound { compound: Compound, inputs: Vec<NodeId> },
}
