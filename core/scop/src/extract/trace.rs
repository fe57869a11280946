//! What a walk over a region finds: one graph of all its values, and the stores that hang from it.

use std::collections::HashSet;
use std::rc::Rc;

use kiln_math::{Condition, Expr};
use kiln_nest::{InstructionId, Operation, SourceLocation, Type, ValueId};

use crate::{ArrayId, Inspection, Lifetime, Memory, Storage};

#[derive(Default)]
pub struct Trace {
    pub terms: Vec<Term>,
    pub stores: Vec<Store>,
    pub arrays: Vec<TracedArray>,
    /// Every outside value that an expression was built on, whether or not that expression was kept.
    pub parameters: Vec<ValueId>,
    pub hoisted: Vec<InstructionId>,
    /// The conditions that have become guards.
    pub on_data: HashSet<InstructionId>,
    /// Values that later code uses, each with the scalar that holds it at the end.
    pub results: Vec<(ValueId, ArrayId)>,
    pub names: Vec<(InstructionId, String)>,
}

/// What is known inside one block.
#[derive(Clone)]
pub struct Scope {
    /// A number for each block around it, and for itself, outermost first.
    pub path: Vec<usize>,
    pub loops: Vec<Loop>,
    pub domain: Condition,
    /// The data-dependent conditions around the block, each with the value that it has there.
    pub guards: Vec<(TermId, bool)>,
}

#[derive(Clone)]
pub struct Loop {
    pub time: usize,
    pub iterator: String,
}

#[derive(Clone)]
pub struct Place {
    /// Grows with the text. The walk leaves gaps, so that a load can be put just after a store, and then
    /// be kept in a scalar in turn.
    pub time: usize,
    pub scope: Rc<Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(pub usize);

pub struct Term {
    pub ty: Type,
    pub kind: TermKind,
    pub place: Place,
    /// The length of the longest chain of terms that ends in this one.
    pub height: usize,
    pub reads_memory: bool,
    /// As for a [`Node`](crate::Node).
    pub is_invariant: bool,
}

#[derive(Clone)]
pub enum TermKind {
    Outside(ValueId),
    Index(Expr),
    Holds(Condition),
    Load(Reference),
    Apply {
        operation: Operation,
        instruction: Option<InstructionId>,
        result: usize,
        operands: Vec<TermId>,
    },
    Choice {
        condition: TermId,
        then: TermId,
        otherwise: TermId,
    },
    /// Only the store that stands for it has it as its value.
    Compound(Rc<TracedCompound>),
}

pub struct TracedCompound {
    pub instruction: InstructionId,
    pub inputs: Vec<(ValueId, TermId)>,
    /// The reads come first.
    pub touches: Vec<Touch>,
}

/// An access of a compound statement.
pub struct Touch {
    pub cause: Cause,
    pub array: ArrayId,
    pub subscripts: Vec<Option<Expr>>,
    pub is_write: bool,
    /// The inputs and the other touches, by number, from which data gives a subscript.
    pub inputs: Vec<TermId>,
    pub sources: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Instruction(InstructionId),
    Result(ValueId),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub array: ArrayId,
    pub subscripts: Vec<Subscript>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subscript {
    Exact(Expr),
    Unmodelled(TermId),
}

#[derive(Clone)]
pub struct Store {
    /// See [`kiln_nest::Nest::labels`].
    pub label: Option<String>,
    /// Of no account if the value is a compound statement.
    pub target: Reference,
    pub value: TermId,
    pub place: Place,
    pub location: Option<SourceLocation>,
    /// Whether it only keeps a value for later, and so is no statement in the eyes of the author.
    pub is_spill: bool,
    pub name: Option<String>,
}

pub struct TracedArray {
    pub storage: Storage,
    pub extents: Vec<Option<i64>>,
    pub contiguous: bool,
    pub may_alias: bool,
    pub lower_bounds: Option<Vec<i64>>,
    pub fresh_loops: usize,
    pub inspection: Inspection,
    pub lifetime: Lifetime,
    pub name: Option<String>,
}

impl Place {
    pub fn depth(&self) -> usize {
        self.scope.loops.len()
    }

    /// Whether control passes through its block on the way to `other`.
    pub fn surrounds(&self, other: &Place) -> bool {
        other.scope.path.starts_with(&self.scope.path)
    }

    pub fn just_after(&self) -> Place {
        Place { time: self.time + 1, scope: self.scope.clone() }
    }
}

impl Reference {
    pub fn scalar(array: ArrayId) -> Reference {
        Reference { array, subscripts: Vec::new() }
    }

    pub fn modelled(&self) -> Vec<Option<Expr>> {
        let known = |it: &Subscript| if let Subscript::Exact(expr) = it { Some(expr.clone()) } else { None };
        self.subscripts.iter().map(known).collect()
    }

    pub fn unmodelled(&self) -> impl Iterator<Item = TermId> {
        self.subscripts.iter().filter_map(|subscript| match subscript {
            Subscript::Exact(_) => None,
            Subscript::Unmodelled(term) => Some(*term),
        })
    }
}

impl TermKind {
    pub fn operands(&self) -> Vec<TermId> {
        match self {
            TermKind::Outside(_) | TermKind::Index(_) | TermKind::Holds(_) => Vec::new(),
            TermKind::Load(reference) => reference.unmodelled().collect(),
            TermKind::Apply { operands, .. } => operands.clone(),
            TermKind::Choice { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            TermKind::Compound(it) => it.inputs.iter().map(|it| it.1).collect(),
        }
    }
}

impl Store {
    /// All that the statement evaluates.
    pub fn roots(&self) -> Vec<TermId> {
        let guards = self.place.scope.guards.iter().map(|guard| guard.0);
        guards.chain([self.value]).chain(self.target.unmodelled()).collect()
    }
}

impl Trace {
    pub fn add_term(&mut self, ty: Type, kind: TermKind, place: Place) -> TermId {
        let operands = kind.operands();
        let height = 1 + operands.iter().map(|&operand| self[operand].height).max().unwrap_or(0);
        let reads_memory =
            matches!(kind, TermKind::Load(_)) || operands.iter().any(|&operand| self[operand].reads_memory);
        let is_invariant = match &kind {
            TermKind::Outside(_) => true,
            TermKind::Apply { operation, .. } => {
                operation.is_movable && operands.iter().all(|&operand| self[operand].is_invariant)
            }
            _ => false,
        };
        self.terms.push(Term { ty, kind, place, height, reads_memory, is_invariant });
        TermId(self.terms.len() - 1)
    }

    /// The array and the modelled subscripts of each cell that a store writes.
    pub fn written(&self, store: &Store) -> Vec<(ArrayId, Vec<Option<Expr>>)> {
        match &self[store.value].kind {
            TermKind::Compound(it) => it
                .touches
                .iter()
                .filter(|it| it.is_write)
                .map(|it| (it.array, it.subscripts.clone()))
                .collect(),
            _ => vec![(store.target.array, store.target.modelled())],
        }
    }

    /// A scalar that is fresh in each iteration of the first `depth` loops.
    pub fn add_scalar(&mut self, element: Type, depth: usize, name: Option<String>) -> ArrayId {
        self.add_array(TracedArray {
            storage: Storage { element, memory: Memory::None },
            extents: Vec::new(),
            contiguous: true,
            may_alias: false,
            lower_bounds: None,
            fresh_loops: 0,
            inspection: Inspection::None,
            lifetime: Lifetime::Local { depth },
            name,
        })
    }

    pub fn add_array(&mut self, array: TracedArray) -> ArrayId {
        self.arrays.push(array);
        ArrayId(self.arrays.len() - 1)
    }
}

impl std::ops::Index<TermId> for Trace {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.0]
    }
}
