//! What all parts of the search share: the region, the answers that isl has given, and the budget.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use kiln_isl::Polyhedron;
use kiln_math::{Constraint, Expr};
use kiln_scop::{Piece, StatementId, sets, with_budget};

use super::farkas::{Generator, Pairs};
use crate::Strategy;
use crate::region::Analysis;

/// The matrix entries that one search may hand to the solver. Past that, hyperplanes come from the source.
const ENTRIES: usize = 2_000_000;
const ENTRIES_PER_PROGRAM: usize = 150_000;
/// The isl operations for one program, or for the generators of one dependence.
const OPERATIONS_PER_CALL: u64 = 100_000;
/// What finding the generators of a dependence is charged, and what a call that runs out of operations is.
const FARKAS_COST: usize = 2_000;
const FAILURE_COST: usize = ENTRIES / 4;

/// The most iterations of a window.
const WINDOW: i64 = 9;

type Generators = Option<Rc<[Generator]>>;

pub struct Search<'a> {
    pub region: &'a Analysis<'a>,
    pub strategy: Strategy,
    /// The source's one piece for each statement.
    source: Vec<&'a Piece>,
    generators: RefCell<HashMap<Rc<Pairs>, Generators>>,
    budget: Cell<usize>,
}

impl<'a> Search<'a> {
    /// `None` if the source order is itself split or tiled, and so gives no hyperplanes to fall back on.
    pub fn new(region: &'a Analysis, strategy: Strategy) -> Option<Search<'a>> {
        let only_piece = |statement| {
            let piece = region.scop.original.pieces_of(statement).exactly_one().ok()?;
            piece.dimensions.iter().all(|it| it.expr.is_affine()).then_some(piece)
        };
        Some(Search {
            region,
            strategy,
            source: region.scop.statement_ids().map(only_piece).collect::<Option<_>>()?,
            generators: RefCell::default(),
            budget: Cell::new(ENTRIES),
        })
    }

    pub fn source(&self, statement: StatementId) -> &'a Piece {
        self.source[statement.0]
    }

    pub fn depth(&self, statement: StatementId) -> usize {
        self.region.scop[statement].depth()
    }

    /// The subscripts of the statement's largest array that move with its loops.
    pub fn sides(&self, statement: StatementId) -> usize {
        let moves = |it: &&Option<Expr>| it.as_ref().is_none_or(|it| it.is_affine() && it.uses_iterators());
        let accesses = self.region.scop[statement].accesses.iter();
        accesses.map(|access| access.subscripts.iter().filter(moves).count()).max().unwrap_or(0)
    }

    /// The loops of a product that pick its terms, and not its cell. It has two others at least.
    pub fn sums(&self, statement: StatementId) -> impl Iterator<Item = usize> {
        let (cell, accesses) = (self.region.written(statement), &self.region.scop[statement].accesses);
        let picks = |subscripts: &[Expr], iterator: usize| {
            subscripts.iter().any(|it| it.is_affine() && it.uses_iterator(iterator))
        };
        let is_product = (0..self.depth(statement)).filter(|&it| picks(&cell, it)).count() > 1;
        let all = accesses.iter().flat_map(|access| &access.subscripts).flatten().cloned().collect_vec();
        (0..self.depth(statement)).filter(move |&it| is_product && !picks(&cell, it) && picks(&all, it))
    }

    /// The statement's innermost loops that add up a few terms for one cell. They have no place in a skewed band.
    pub fn windows(&self, statement: StatementId) -> impl Iterator<Item = usize> {
        let (cell, domain) = (self.region.written(statement), &self.region.scop[statement].domain);
        let is_short = |iterator: usize| {
            let ends = |case: &Vec<Constraint>| sets::extremes(case, &Expr::iterator(iterator));
            domain
                .cases
                .iter()
                .all(|case| matches!(ends(case), Ok((Some(low), Some(high))) if high - low < WINDOW))
        };
        (0..self.depth(statement))
            .rev()
            .take_while(move |&it| !cell.iter().any(|at| at.uses_iterator(it)) && is_short(it))
    }

    /// The number of source loops around all of these statements.
    pub fn shared_loops(&self, statements: impl Iterator<Item = StatementId> + Clone) -> usize {
        let Some(first) = statements.clone().next() else { return 0 };
        statements.map(|other| self.source(first).shared_loops(self.source(other))).min().unwrap_or(0)
    }

    /// `None` if they are too costly to find.
    pub fn generators(&self, pairs: &Rc<Pairs>) -> Generators {
        let compute =
            || self.charged(FARKAS_COST, || pairs.generators(self.region.scop.parameters.len()).ok());
        self.generators.borrow_mut().entry(pairs.clone()).or_insert_with(|| compute().map(Rc::from)).clone()
    }

    pub fn may_solve(variables: usize, rows: usize) -> bool {
        variables * rows <= ENTRIES_PER_PROGRAM
    }

    /// The least solution; `None` if there is none, or it is too costly to find.
    pub fn solve(&self, program: &Polyhedron) -> Option<Vec<i64>> {
        let rows = program.equalities.len() + program.inequalities.len();
        let least = || self.charged(program.variables * rows, || program.least_point().ok());
        Search::may_solve(program.variables, rows).then(least)??
    }

    fn charged<T>(&self, cost: usize, call: impl FnOnce() -> Option<T>) -> Option<T> {
        self.budget.set(self.budget.get().checked_sub(cost)?);
        let answer = with_budget(OPERATIONS_PER_CALL, call);
        if answer.is_none() {
            self.budget.set(self.budget.get().saturating_sub(FAILURE_COST));
        }
        answer
    }
}
