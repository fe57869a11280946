//! A rectangular nest with one store.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;

use crate::subscripts::simplify;
use crate::term::Change;
use crate::{BufferId, Cell, Term};

#[derive(Clone, Debug)]
pub struct Operator {
    /// Each loop counts from 0. Those of the reduction are the last.
    pub extents: Vec<Expr>,
    /// It runs only if these are positive.
    pub conditions: Vec<Expr>,
    pub reduction: Option<Reduction>,
    pub target: Cell,
    pub value: Rc<Term>,
    /// Whether the other loops may run in any order, each iteration for a cell of its own.
    pub is_parallel: bool,
    /// The host's operation in front of which it runs.
    pub anchor: usize,
    /// The host's operations that it stands for. The last says the most.
    pub sources: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub loops: usize,
    pub initial: Rc<Term>,
    pub step: Rc<Term>,
    pub source: usize,
}

impl Operator {
    /// The most terms that one may have.
    pub const TERMS: usize = 256;

    pub fn new(
        extents: Vec<Expr>,
        target: Cell,
        value: Rc<Term>,
        anchor: usize,
        sources: Vec<usize>,
    ) -> Operator {
        let (conditions, reduction) = Default::default();
        Operator { extents, conditions, reduction, target, value, is_parallel: false, anchor, sources }
    }

    /// The loops around the store.
    pub fn outer(&self) -> Range<usize> {
        0..self.extents.len() - self.reduction.as_ref().map_or(0, |it| it.loops)
    }

    pub fn inner(&self) -> Range<usize> {
        self.outer().end..self.extents.len()
    }

    pub(crate) fn terms(&self) -> Vec<&Term> {
        let roots = self.reduction.iter().flat_map(|it| [&it.initial, &it.step]).chain([&self.value]);
        roots.flat_map(|it| it.parts()).collect()
    }

    pub(crate) fn loads(&self) -> Vec<&Cell> {
        self.terms().into_iter().filter_map(Term::cell).unique().collect()
    }

    /// Those in the reduction's loops.
    pub(crate) fn operands(&self) -> Vec<&Cell> {
        self.reduction.iter().flat_map(|it| it.step.parts()).filter_map(Term::cell).unique().collect()
    }

    pub fn read_buffers(&self) -> Vec<BufferId> {
        let buffer = |term: &Term| match *term {
            Term::Load(Cell { buffer, .. }) | Term::Gather(buffer, _) => Some(buffer),
            _ => None,
        };
        self.terms().into_iter().filter_map(buffer).unique().collect()
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.terms().into_iter().flat_map(Term::exprs).chain(&self.target.subscripts)
    }

    /// Whether each operand of its reduction serves many cells.
    pub(crate) fn is_product(&self) -> bool {
        let operands = self.operands();
        operands.len() > 1 && operands.iter().all(|cell| self.outer().any(|it| !cell.uses(it)))
    }

    fn roots_mut(&mut self) -> impl Iterator<Item = &mut Rc<Term>> {
        self.reduction.iter_mut().flat_map(|it| [&mut it.initial, &mut it.step]).chain([&mut self.value])
    }

    pub(crate) fn rewrite(&mut self, change: &mut Change) {
        self.roots_mut().for_each(|root| *root = root.rewrite(change));
    }

    pub(crate) fn change_loads(&mut self, change: &dyn Fn(&Cell) -> Cell) {
        self.rewrite(&mut |term| Some(Rc::new(Term::Load(change(term.cell()?)))));
    }

    pub(crate) fn change_cells(&mut self, change: &dyn Fn(&Cell) -> Cell) {
        self.change_loads(change);
        self.target = change(&self.target);
    }

    /// The same work in loops of other extents, by whose iterators `values` gives its own.
    pub(crate) fn reindexed(&self, values: &[Expr], extents: Vec<Expr>) -> Operator {
        let change = |expr: &Expr| simplify(&expr.compose(values), &extents);
        let mut new = Operator { target: self.target.map(change), extents: extents.clone(), ..self.clone() };
        new.roots_mut().for_each(|root| *root = root.map_exprs(&change));
        new
    }

    /// With only these loops, in this order. The others stay at 0.
    pub(crate) fn with_loops(&self, loops: &[usize]) -> Operator {
        let extents = loops.iter().map(|&it| self.extents[it].clone()).collect();
        self.reindexed(&self.renumbering(loops), extents)
    }

    /// It has no reduction.
    pub(crate) fn without_single_trips(&self) -> Operator {
        self.with_loops(&self.extents.iter().positions(|it| *it != Expr::constant(1)).collect_vec())
    }

    pub(crate) fn renumbering(&self, loops: &[usize]) -> Vec<Expr> {
        let value =
            |old: usize| loops.iter().position(|&it| it == old).map_or(Expr::constant(0), Expr::iterator);
        (0..self.extents.len()).map(value).collect()
    }

    /// One that runs just before it, and stores `value` for each iteration of `loops`. Gives the cell to read it from too.
    /// The value is needed only if the first `around` loops run.
    pub(crate) fn helper(
        &self,
        loops: &[usize],
        around: usize,
        value: Rc<Term>,
        buffer: BufferId,
    ) -> (Operator, Cell) {
        let cell = Cell { buffer, subscripts: loops.iter().map(|&it| Expr::iterator(it)).collect() };
        let others = (0..around).filter(|it| !loops.contains(it)).map(|it| &self.extents[it]);
        let conditions =
            others.filter(|it| it.as_constant() < Some(1)).chain(&self.conditions).cloned().collect();
        let whole = Operator { target: cell.clone(), value, reduction: None, conditions, ..self.clone() };
        (whole.with_loops(loops), cell)
    }
}
