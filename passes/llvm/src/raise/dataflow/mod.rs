//! What a region does, step by step. Every instruction is taken down as data, and `prune` then drops those that
//! served only to compute addresses and bounds.

mod choices;
mod operations;
mod prune;
mod walk;

use kiln_math::{Condition, Expr, Predicate};
use std::rc::Rc;

use kiln_nest::{Literal, Operation};
pub use walk::build;

use crate::ir::*;
use crate::raise::obstacle::Obstacle;
use crate::raise::symbolic::{Form, Needs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

pub struct Dataflow {
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    /// The region's values that later code uses.
    pub exports: Vec<(Value, Export)>,
}

pub enum Export {
    /// The guard can compute it.
    Known(Form),
    Result(NodeId),
}

pub struct Node {
    pub ty: Type,
    pub source: Value,
    pub definition: Definition,
}

pub enum Definition {
    /// An invariant value, which the kernel is given.
    Argument(Value),
    Constant(Literal),
    Apply(Operation, Vec<NodeId>),
    /// The source's instruction, which the nest has as a call without effects, on those operands that are not constants.
    Opaque {
        operands: Vec<NodeId>,
        /// A function that touches no memory may still give each thread another answer, as `pthread_self` does.
        stays_on_thread: bool,
    },
    Load(Access),
    Integer(Form),
    Holds(Predicate, Needs),
    /// A loop or a branch hands it over, and takes it from these.
    Handed(Vec<NodeId>),
    Failed(Obstacle),
}

#[derive(Clone)]
pub struct Access {
    pub instruction: Value,
    pub address: Form,
    pub element: Type,
    pub is_write: bool,
}

/// Where a step runs.
#[derive(Debug, PartialEq)]
pub struct Place {
    pub depth: usize,
    pub domain: Condition,
    /// Whether data decides too.
    pub is_guarded: bool,
}

pub struct Step {
    pub place: Rc<Place>,
    pub action: Action,
}

pub enum Action {
    Define(NodeId),
    Store(Access, NodeId),
    Need(Value, Needs),
    /// The source computes this invariant value here.
    Pass(Value),
    Loop(Box<Loop>),
    Branch(Box<Branch>),
}

pub struct Loop {
    pub name: Option<String>,
    pub location: Option<Location>,
    pub branch: Value,
    pub lower: Vec<Expr>,
    pub upper: Vec<Expr>,
    pub carried: Vec<Carried>,
    pub body: Vec<Step>,
}

pub struct Carried {
    pub initial: NodeId,
    pub current: NodeId,
    pub next: NodeId,
    pub last: NodeId,
}

pub struct Branch {
    pub condition: NodeId,
    pub sides: [Vec<Step>; 2],
    /// Each with what the two sides give it.
    pub results: Vec<(NodeId, [NodeId; 2])>,
}

impl std::ops::Index<NodeId> for Dataflow {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Dataflow {
    /// Every step at any depth, in the order of the text.
    pub fn all_steps(&self) -> Vec<&Step> {
        let (mut seen, mut pending) = (Vec::new(), self.steps.iter().rev().collect::<Vec<_>>());
        while let Some(step) = pending.pop() {
            seen.push(step);
            match &step.action {
                Action::Loop(loop_) => pending.extend(loop_.body.iter().rev()),
                Action::Branch(branch) => pending.extend(branch.sides.iter().flatten().rev()),
                _ => {}
            }
        }
        seen
    }

    pub fn access<'a>(&'a self, step: &'a Step) -> Option<&'a Access> {
        match &step.action {
            Action::Store(access, _) => Some(access),
            Action::Define(node) => match &self[*node].definition {
                Definition::Load(access) => Some(access),
                _ => None,
            },
            _ => None,
        }
    }
}
