//! What an operator computes for one cell.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kiln_math::Expr;
use kiln_nest::Cost;

use crate::BufferId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub buffer: BufferId,
    pub subscripts: Vec<Expr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub host: usize,
    pub bytes: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub host: usize,
    pub cost: Cost,
    /// That of its result, if a buffer can hold it.
    pub element: Option<Element>,
}

/// A term may be an operand of several others.
#[derive(Debug)]
pub enum Term {
    Outside(usize),
    Index(Expr),
    Load(Cell),
    /// A load whose subscripts are data, from a buffer that is not local, in the host's shape.
    Gather(BufferId, Vec<Rc<Term>>),
    Apply(Operation, Vec<Rc<Term>>),
    /// The reduction's result so far, or in the end.
    Accumulator,
}

/// Gives the terms that are to take the place of others. Their operands are not looked into.
pub(crate) type Change<'a> = dyn FnMut(&Rc<Term>) -> Option<Rc<Term>> + 'a;

impl Cell {
    pub fn uses(&self, iterator: usize) -> bool {
        self.subscripts.iter().any(|it| it.uses_iterator(iterator))
    }

    pub(crate) fn map(&self, change: impl Fn(&Expr) -> Expr) -> Cell {
        Cell { buffer: self.buffer, subscripts: self.subscripts.iter().map(change).collect() }
    }
}

impl Term {
    pub fn operands(&self) -> &[Rc<Term>] {
        match self {
            Term::Gather(_, operands) | Term::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    pub(crate) fn cell(&self) -> Option<&Cell> {
        if let Term::Load(cell) = self { Some(cell) } else { None }
    }

    pub(crate) fn cost(&self) -> Cost {
        if let Term::Apply(operation, _) = self { operation.cost } else { Cost::Simple }
    }

    /// Its own, not its operands'.
    pub(crate) fn exprs(&self) -> &[Expr] {
        match self {
            Term::Index(expr) => std::slice::from_ref(expr),
            Term::Load(cell) => &cell.subscripts,
            _ => &[],
        }
    }

    /// It and all that it is made of, each once.
    pub(crate) fn parts(&self) -> Vec<&Term> {
        let (mut seen, mut parts, mut done) = (HashSet::new(), vec![self], 0);
        while let Some(&next) = parts.get(done) {
            parts.extend(next.operands().iter().filter(|it| seen.insert(Rc::as_ptr(it))).map(|it| &**it));
            done += 1;
        }
        parts
    }

    pub(crate) fn rewrite(self: &Rc<Term>, change: &mut Change) -> Rc<Term> {
        self.rewrite_once(change, &mut HashMap::new())
    }

    fn rewrite_once(
        self: &Rc<Term>,
        change: &mut Change,
        known: &mut HashMap<*const Term, Rc<Term>>,
    ) -> Rc<Term> {
        if let Some(known) = known.get(&Rc::as_ptr(self)) {
            return known.clone();
        }
        let new = change(self).unwrap_or_else(|| {
            let operands = self.operands().iter().map(|it| it.rewrite_once(change, known)).collect();
            match **self {
                Term::Gather(buffer, _) => Rc::new(Term::Gather(buffer, operands)),
                Term::Apply(operation, _) => Rc::new(Term::Apply(operation, operands)),
                _ => self.clone(),
            }
        });
        known.insert(Rc::as_ptr(self), new.clone());
        new
    }

    pub(crate) fn map_exprs(self: &Rc<Term>, change: &dyn Fn(&Expr) -> Expr) -> Rc<Term> {
        self.rewrite(&mut |term| match &**term {
            Term::Index(expr) => Some(Rc::new(Term::Index(change(expr)))),
            Term::Load(cell) => Some(Rc::new(Term::Load(cell.map(change)))),
            _ => None,
        })
    }
}
