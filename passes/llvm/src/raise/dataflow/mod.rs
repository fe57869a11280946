//! What a region does, step by step. Every instruction is taken down as data, and `prune` then drops those that
//! served only to compute addresses and bounds.

mod checks;
mod choices;
mod collapse;
mod copies;
mod indirect;
mod loops;
mod operations;
mod parts;
mod prune;
mod swaps;
mod tiles;
mod walk;
mod whiles;

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Condition, Expr, Predicate};
use kiln_nest::{Literal, Operation};
pub use prune::keep;
pub use swaps::trades;
pub use walk::build;

use crate::ir::*;
use crate::raise::obstacle::Obstacle;
use crate::raise::symbolic::{Datum, Form, Needs, split_data};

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
    /// One of these pointers, by the remainder of a loop's trips.
    Swapped(Vec<Form>, Expr),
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
    /// What it is named after.
    pub pointer: Value,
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

impl Default for Place {
    fn default() -> Place {
        Place { depth: 0, domain: Condition::always(), is_guarded: false }
    }
}

#[derive(Clone)]
pub struct Step {
    pub place: Rc<Place>,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    Define(NodeId),
    Store(Access, NodeId),
    Need(Value, Needs),
    /// The source computes this invariant value here.
    Pass(Value),
    /// The source reads the pointer of this row here.
    ReadRow(usize),
    /// What new loops are for, although the source might well have other values. None has an iterator.
    Expect(Value, Needs),
    /// The source goes on past this branch only if the check holds.
    Check(Value, Check),
    /// For the inspector: the datum of this number has its value here.
    Note(usize),
    Loop(Box<Loop>),
    While(Box<While>),
    Branch(Box<Branch>),
}

#[derive(Clone)]
pub enum Check {
    Affine(Predicate, Needs),
    /// The first polynomials are not negative, where the second are not.
    Margins(Needs, Needs),
    /// The node has this truth.
    Data(NodeId, bool),
}

/// Its body runs at least once. The `last` of a carried value is its `next`.
#[derive(Clone)]
pub struct While {
    pub location: Option<Location>,
    pub branch: Value,
    pub again: NodeId,
    pub carried: Vec<Carried>,
    /// Each with what the body gives it.
    pub results: Vec<(NodeId, NodeId)>,
    pub body: Vec<Step>,
}

#[derive(Clone)]
pub struct Loop {
    pub name: Option<String>,
    pub location: Option<Location>,
    pub branch: Value,
    pub lower: Vec<Expr>,
    pub upper: Vec<Expr>,
    pub carried: Vec<Carried>,
    pub body: Vec<Step>,
}

#[derive(Clone)]
pub struct Carried {
    pub initial: NodeId,
    pub current: NodeId,
    pub next: NodeId,
    pub last: NodeId,
}

#[derive(Clone)]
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

impl Access {
    /// The numbers of those in its address.
    pub fn data(&self) -> impl Iterator<Item = usize> {
        self.address.polynomial.terms().flat_map(|it| split_data(it.1).0).map(|it| it.0).unique()
    }
}

impl Action {
    pub fn blocks(&self) -> &[Vec<Step>] {
        match self {
            Action::Loop(it) => std::slice::from_ref(&it.body),
            Action::While(it) => std::slice::from_ref(&it.body),
            Action::Branch(it) => &it.sides,
            _ => &[],
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Vec<Step>] {
        match self {
            Action::Loop(it) => std::slice::from_mut(&mut it.body),
            Action::While(it) => std::slice::from_mut(&mut it.body),
            Action::Branch(it) => &mut it.sides,
            _ => &mut [],
        }
    }

    pub fn carried(&self) -> &[Carried] {
        match self {
            Action::Loop(it) => &it.carried,
            Action::While(it) => &it.carried,
            _ => &[],
        }
    }

    /// The nodes that have values behind it.
    pub fn results(&self) -> Vec<NodeId> {
        let own = match self {
            Action::Define(node) => vec![*node],
            Action::While(it) => it.results.iter().map(|it| it.0).collect(),
            Action::Branch(it) => it.results.iter().map(|it| it.0).collect(),
            _ => Vec::new(),
        };
        self.carried().iter().map(|it| it.last).chain(own).collect()
    }

    /// What decides whether, or how often, its blocks run.
    pub fn condition(&self) -> Option<NodeId> {
        match self {
            Action::While(it) => Some(it.again),
            Action::Branch(it) => Some(it.condition),
            _ => None,
        }
    }
}

/// These and all that they hold, in the order of the text.
pub fn all_steps(steps: &[Step]) -> Vec<&Step> {
    let (mut seen, mut pending) = (Vec::new(), steps.iter().rev().collect_vec());
    while let Some(step) = pending.pop() {
        seen.push(step);
        pending.extend(step.action.blocks().iter().flatten().rev());
    }
    seen
}

impl Dataflow {
    /// Every step at any depth, in the order of the text.
    pub fn all_steps(&self) -> Vec<&Step> {
        all_steps(&self.steps)
    }

    /// `nodes`, and all that they are computed from.
    pub fn sources(&self, mut pending: Vec<NodeId>, data: &[Datum]) -> Vec<NodeId> {
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                found.push(node);
                match &self[node].definition {
                    Definition::Apply(_, operands)
                    | Definition::Opaque { operands, .. }
                    | Definition::Handed(operands) => pending.extend(operands),
                    Definition::Load(access) => pending.extend(access.data().map(|it| data[it].node)),
                    _ => {}
                }
            }
        }
        found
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
