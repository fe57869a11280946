//! Buffers, and the steps that read and write them.

use std::collections::HashSet;

use kiln_math::Expr;

use crate::subscripts::range;
use crate::{Cell, Element, Operator};

/// Parameters in its expressions, and plain numbers in its parts, are indices into the host's tables.
#[derive(Default)]
pub struct Graph {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    pub repetition: Option<Repetition>,
}

/// The loop whose body a graph is.
pub struct Repetition {
    pub anchor: usize,
    /// Positive if the loop runs.
    pub span: Expr,
    /// The buffers that stay the same all through it.
    pub steady: HashSet<BufferId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(pub usize);

#[derive(Clone, Debug)]
pub struct Buffer {
    pub shape: Vec<Expr>,
    pub element: Element,
    pub memory: Memory,
    /// Whether its rows follow one another without gaps.
    pub is_contiguous: bool,
    /// For each dimension, how many of the host's it stands for.
    pub merged: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Memory {
    /// The block allocates it.
    Local,
    /// Only operators know of it, so it may change its shape, or vanish. The host has yet to allocate it.
    Private,
    Given(Origin),
    /// Never written. With whether the host has its contents.
    Constant(bool),
    /// A constant that the host has yet to make. Each cell has the value of this one, at its own subscripts.
    Packed(Cell),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// No other argument or allocation has a cell of it.
    Own,
    Argument,
    Unknown,
}

pub enum Step {
    Operator(Operator),
    Foreign(Foreign),
}

/// Anything else that has effects. It stays where it is.
#[derive(Default)]
pub struct Foreign {
    /// The local buffers that it gets to know of.
    pub uses: Vec<BufferId>,
    /// What it may write or free.
    pub writes: Vec<BufferId>,
    /// Whether it may do that to any buffer but the private ones.
    pub writes_anything: bool,
    /// Whether all that it does is to end the program if a condition fails.
    pub is_check: bool,
}

impl Step {
    pub fn operator(&self) -> Option<&Operator> {
        if let Step::Operator(operator) = self { Some(operator) } else { None }
    }
}

impl std::ops::Index<BufferId> for Graph {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0]
    }
}

impl Graph {
    pub fn add(&mut self, shape: Vec<Expr>, element: Element, memory: Memory) -> BufferId {
        self.buffers.push(Buffer {
            merged: vec![1; shape.len()],
            shape,
            element,
            memory,
            is_contiguous: true,
        });
        BufferId(self.buffers.len() - 1)
    }

    pub fn operators(&self) -> impl DoubleEndedIterator<Item = &Operator> {
        self.steps.iter().filter_map(Step::operator)
    }

    pub(crate) fn operators_mut(&mut self) -> impl Iterator<Item = &mut Operator> {
        self.steps.iter_mut().filter_map(|it| if let Step::Operator(it) = it { Some(it) } else { None })
    }

    /// Puts what `change` makes of each operator in its place.
    pub(crate) fn replace_each(&mut self, mut change: impl FnMut(&mut Graph, Operator) -> Vec<Operator>) {
        for step in std::mem::take(&mut self.steps) {
            match step {
                Step::Operator(operator) => {
                    let new = change(self, operator);
                    self.steps.extend(new.into_iter().map(Step::Operator))
                }
                foreign => self.steps.push(foreign),
            }
        }
    }

    pub(crate) fn is_private(&self, buffer: BufferId) -> bool {
        self[buffer].memory == Memory::Private
    }

    /// `None` if nothing can write it under another name.
    fn origin(&self, buffer: BufferId) -> Option<Origin> {
        match self[buffer].memory {
            Memory::Local => Some(Origin::Own),
            Memory::Given(origin) => Some(origin),
            Memory::Private | Memory::Constant(_) | Memory::Packed(_) => None,
        }
    }

    pub(crate) fn may_overlap(&self, left: BufferId, right: BufferId) -> bool {
        use Origin::*;
        let origins = self.origin(left).zip(self.origin(right));
        left == right || origins.is_some_and(|it| !matches!(it, (Own, Own | Argument) | (Argument, Own)))
    }

    pub(crate) fn may_change(&self, step: &Step, buffer: BufferId) -> bool {
        match step {
            Step::Operator(operator) => self.may_overlap(operator.target.buffer, buffer),
            Step::Foreign(it) => {
                self.origin(buffer).is_some()
                    && (it.writes_anything || it.writes.iter().any(|&it| self.may_overlap(it, buffer)))
            }
        }
    }

    /// Whether some operator reads most of a buffer, so that a copy of it would be in proportion.
    pub fn sweeps(&self, buffer: BufferId) -> bool {
        let sweeps = |operator: &Operator, cell: &Cell| {
            let is_long = |(subscript, size): (&Expr, &Expr)| {
                let [first, last] = range(subscript, &operator.extents);
                match (size.as_constant(), (last - first).as_constant()) {
                    (Some(size), Some(span)) => span + 1 >= size / 2,
                    (size, span) => size.is_none() && span.is_none(),
                }
            };
            let is_used_once = |own: usize| {
                cell.subscripts.iter().filter(|it| it.is_affine() && it.uses_iterator(own)).count() < 2
            };
            cell.subscripts.iter().zip(&self[buffer].shape).all(is_long)
                && (0..operator.extents.len()).all(is_used_once)
        };
        self.operators()
            .any(|it| it.loads().into_iter().any(|cell| cell.buffer == buffer && sweeps(it, cell)))
    }

    /// Removes the operators whose results nothing reads. Tells whether there was one.
    pub(crate) fn drop_unread(&mut self) -> bool {
        let (mut read, count) = (HashSet::new(), self.steps.len());
        for step in std::mem::take(&mut self.steps).into_iter().rev() {
            if let Some(operator) = step.operator() {
                if self.is_private(operator.target.buffer) && !read.contains(&operator.target.buffer) {
                    continue;
                }
                read.extend(operator.read_buffers());
            }
            self.steps.push(step);
        }
        self.steps.reverse();
        self.steps.len() < count
    }

    /// Moves operators behind the checks that part them from the next one, if no one could see their stores at a failure.
    pub(crate) fn pass_checks(&mut self) -> bool {
        let (mut has_moved, is_check) = (false, |it: &&Step| matches!(it, Step::Foreign(it) if it.is_check));
        for at in (0..self.steps.len()).rev() {
            let next = at + 1 + self.steps[at + 1..].iter().take_while(is_check).count();
            let is_hidden = self.steps[at].operator().is_some_and(|it| self.is_private(it.target.buffer));
            let anchor = self.steps.get(next).and_then(Step::operator).map(|it| it.anchor);
            if let (Step::Operator(operator), Some(anchor)) = (&mut self.steps[at], anchor)
                && is_hidden
                && next > at + 1
            {
                (operator.anchor, has_moved) = (anchor, true);
                self.steps[at..next].rotate_left(1);
            }
        }
        has_moved
    }
}
