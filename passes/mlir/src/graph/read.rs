//! A block as a graph.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_graph::{
    BufferId, Cell, Element, Foreign, Graph, Memory, Operation, Operator, Repetition, Step, Term,
};
use kiln_math::{Atom, Expr};
use kiln_nest::{Hazard, limits};

use super::constants::Globals;
use super::views::{View, is_modest};
use crate::ir::prelude::*;
use crate::operations;
use crate::provenance::Provenance;

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter<'c> {
    Value(Value<'c>),
    /// Of a memref, in one dimension.
    Extent(Value<'c>, usize),
}

/// The graph, with the tables that its numbers refer to.
pub struct Reading<'c> {
    pub graph: Graph,
    pub block: BlockRef<'c>,
    function: OperationRef<'c>,
    /// Whether an operator stands for a copy, goes through a view, or has held a check.
    pub has_glue: bool,
    /// By the number of each buffer that the host has.
    pub memrefs: Vec<Value<'c>>,
    pub parameters: Vec<Parameter<'c>>,
    pub outside: Vec<Value<'c>>,
    pub operations: Vec<OperationRef<'c>>,
    pub elements: Vec<Type<'c>>,
    /// What the operators have been read from, with whether it holds checks.
    pub nests: Vec<(OperationRef<'c>, bool)>,
    /// For each `memref.get_global` of a constant, whether its contents are at hand.
    pub(super) constants: HashMap<Key<OperationRef<'c>>, bool>,
    pub(super) views: HashMap<Key<Value<'c>>, Option<View>>,
    pub(super) exprs: HashMap<Key<Value<'c>>, Expr>,
    /// How many definitions are being followed.
    pub(super) depth: usize,
    /// The operations of the nest at hand.
    inside: HashSet<Key<OperationRef<'c>>>,
}

fn place<T: PartialEq>(table: &mut Vec<T>, entry: T) -> usize {
    table.iter().position(|it| *it == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    })
}

fn is_loop(operation: OperationRef) -> bool {
    matches!(operation.name_str(), "affine.for" | "scf.for")
}

/// The operands that an operation without regions may write or free. `None` if it may do so to others.
pub fn written(operation: OperationRef) -> Option<Option<Value>> {
    match operation.name_str() {
        "affine.store" | "memref.store" | "memref.copy" => Some(Some(operation.operand_at(1))),
        "memref.dealloc" => Some(Some(operation.operand_at(0))),
        "affine.load" | "memref.load" | "memref.alloc" | "memref.alloca" | "cf.assert" | "func.return" => {
            Some(None)
        }
        "affine.for" | "affine.if" | "affine.parallel" | "scf.for" | "scf.if" | "scf.while" => Some(None),
        _ => operation.is_effect_free().then_some(None),
    }
}

impl<'c> Reading<'c> {
    pub fn of(block: BlockRef<'c>, function: OperationRef<'c>, globals: &mut Globals<'c>) -> Reading<'c> {
        let around = block
            .parent_operation()
            .into_iter()
            .flat_map(|it| it.ancestors())
            .take_while(|&it| it != function);
        let blocks = around.filter_map(|it| it.block()).chain([block]);
        let constants = blocks
            .flat_map(|it| it.operations())
            .filter_map(|it| Some((Key(it), globals.constant(it)?.is_some())));
        let mut reading = Reading {
            graph: Graph::default(),
            block,
            function,
            has_glue: false,
            memrefs: Vec::new(),
            parameters: Vec::new(),
            outside: Vec::new(),
            operations: Vec::new(),
            elements: Vec::new(),
            nests: Vec::new(),
            constants: constants.collect(),
            views: HashMap::new(),
            exprs: HashMap::new(),
            depth: 0,
            inside: HashSet::new(),
        };
        block.operations().into_iter().for_each(|it| reading.step(it));
        reading.uses_elsewhere();
        reading.graph.repetition = block.parent_operation().and_then(|it| reading.repetition(it));
        reading
    }

    /// The blocks that this one branches to see its buffers too.
    fn uses_elsewhere(&mut self) {
        let is_elsewhere = |user: OperationRef<'c>| user.ancestors().all(|it| it.block() != Some(self.block));
        let local = self.views.iter().filter_map(|(memref, view)| {
            Some((memref.0, view.as_ref()?.buffer)).filter(|it| self.graph[it.1].memory == Memory::Local)
        });
        let seen = local.filter(|it| it.0.uses().into_iter().any(|it| is_elsewhere(it.0)));
        let uses = seen.map(|it| it.1).sorted().dedup().collect();
        self.graph.steps.push(Step::Foreign(Foreign { uses, ..Foreign::default() }));
    }

    fn repetition(&mut self, around: OperationRef<'c>) -> Option<Repetition> {
        (around.name_str() == "scf.for" && !around.has_attribute("unsignedCmp")).then_some(())?;
        let span = self.expr(around.operand_at(1))? - self.expr(around.operand_at(0))?;
        (self.is_symbolic(&span) && span.as_constant().is_none_or(|it| it > 1)).then_some(())?;
        (span.as_constant().is_some() || around.operand_at(0).ty().is_index()).then_some(())?;
        let all = around.descendants();
        let stores = all.iter().filter(|it| it.name_str() != "memref.dealloc").map(|&it| written(it));
        let stores =
            stores.collect::<Option<Vec<_>>>()?.into_iter().flatten().map(Provenance::of).collect_vec();
        self.inside = all.into_iter().map(Key).collect();
        let is_steady = |&memref: &Value<'c>| {
            !self.is_inside(memref) && stores.iter().all(|it| it.is_apart_from(&Provenance::of(memref)))
        };
        let steady = self.memrefs.iter().positions(is_steady).map(BufferId).collect();
        self.inside.clear();
        Some(Repetition { anchor: self.operation(around), span, steady })
    }

    fn step(&mut self, operation: OperationRef<'c>) {
        let (all, had_glue) = (operation.descendants(), self.has_glue);
        // Views that a nest uses have been met before it, so nothing that is kept of them depends on its loops.
        self.inside = all.iter().copied().filter(|_| is_loop(operation)).map(Key).collect();
        let operator =
            if operation.name_str() == "memref.copy" { self.copy(operation) } else { self.nest(operation) };
        self.inside.clear();
        let Some(operator) = operator else {
            self.has_glue = had_glue;
            return self.foreign(operation, &all);
        };
        let checks = all.iter().copied().filter(|it| it.name_str() == "cf.assert").collect_vec();
        if !checks.is_empty() {
            // They run first, in a copy of the nest, which needs what it reads.
            let uses =
                operator.read_buffers().into_iter().filter(|&it| self.graph[it].memory == Memory::Local);
            self.graph.steps.push(Step::Foreign(Foreign { uses: uses.collect(), ..Foreign::default() }));
            self.has_glue = true;
        }
        self.nests.push((operation, !checks.is_empty()));
        self.graph.steps.push(Step::Operator(operator));
    }

    fn foreign(&mut self, operation: OperationRef<'c>, all: &[OperationRef<'c>]) {
        let is_answered = operation.name_str() == "memref.dim"
            && operation
                .operand_at(1)
                .as_constant()
                .is_some_and(|it| (0..operation.operand_at(0).ty().shape().len() as i64).contains(&it));
        if self.is_followed(operation) || is_answered {
            return;
        }
        let mut step = Foreign { is_check: operation.name_str() == "cf.assert", ..Foreign::default() };
        let inside: HashSet<_> = all.iter().copied().map(Key).collect();
        let is_outer = |it: &Value<'c>| {
            !it.block().and_then(|it| it.parent_operation()).is_some_and(|it| inside.contains(&Key(it)))
        };
        for &own in all {
            let memrefs = own
                .all_operands()
                .into_iter()
                .filter(|it| it.ty().is_mem_ref())
                .filter(is_outer)
                .collect_vec();
            let frees = own == operation && own.name_str() == "memref.dealloc";
            for memref in memrefs {
                let buffer =
                    self.view(memref).map(|it| it.buffer).filter(|it| !frees || self.memrefs[it.0] != memref);
                step.uses.extend(buffer.filter(|&it| self.graph[it].memory == Memory::Local));
            }
            match written(own).map(|it| it.map(|it| Some(it).filter(is_outer).and_then(|it| self.view(it)))) {
                Some(None) => {}
                Some(Some(Some(view))) => step.writes.push(view.buffer),
                _ => step.writes_anything = true,
            }
        }
        let is_idle =
            step.uses.is_empty() && (operation.is_effect_free() || operation.name_str() == "memref.alloc");
        self.graph.steps.extend((!is_idle).then_some(Step::Foreign(step)));
    }

    fn copy(&mut self, copy: OperationRef<'c>) -> Option<Operator> {
        let extents = self.view(copy.operand_at(0))?.shape;
        let iterators = (0..extents.len()).map(Expr::iterator).collect_vec();
        let [source, target] = [0, 1].map(|it| self.cell(copy.operand_at(it), &iterators, &extents));
        (extents.len() <= limits::DEPTH && extents.iter().all(|it| self.is_symbolic(it))).then_some(())?;
        let number = self.operation(copy);
        self.has_glue = true;
        Some(Operator::new(extents, target?, Rc::new(Term::Load(source?)), number, vec![number]))
    }

    fn nest(&mut self, nest: OperationRef<'c>) -> Option<Operator> {
        let (mut extents, mut body) = (Vec::new(), vec![nest]);
        while let Some(&last) = body.last().filter(|it| is_loop(**it)) {
            body.pop();
            let (extent, start, step) = self.range(last).filter(|_| extents.len() < limits::DEPTH)?;
            self.exprs
                .insert(Key(last.blocks()[0].arguments()[0]), start + Expr::iterator(extents.len()) * step);
            extents.push(extent);
            // What stands in front of a loop would not run if that had no iterations.
            body.iter().all(|it| it.is_effect_free() && it.is_speculatable()).then_some(())?;
            body.extend(last.blocks()[0].operations().into_iter().dropping_back(1));
        }
        let store = body.pop().filter(|it| matches!(it.name_str(), "affine.store" | "memref.store"))?;
        (!extents.is_empty() && body.len() <= Operator::TERMS).then_some(())?;
        let mut terms: HashMap<Key<Value<'c>>, Rc<Term>> = HashMap::new();
        for &operation in body.iter().filter(|it| it.name_str() != "cf.assert") {
            let [result] = operation.all_results()[..] else { return None };
            let term = self.term(operation, &terms, &extents)?;
            terms.insert(Key(result), Rc::new(term));
        }
        let (value, target) = (self.operand(store.operand_at(0), &terms)?, self.access(store, 1, &extents)?);
        let (anchor, source) = (self.operation(nest), self.operation(store));
        let operator = Operator::new(extents, target, value, anchor, vec![source]);
        // Checks may go first if they cannot see its stores, and no one else can when one fails.
        let is_hidden = |it: BufferId| self.graph[it].memory == Memory::Local;
        let loaded = terms.values().filter_map(|it| match **it {
            Term::Load(Cell { buffer, .. }) | Term::Gather(buffer, _) => Some(buffer),
            _ => None,
        });
        let is_plain = |it: BufferId| {
            matches!(self.graph[it].memory, Memory::Given(kiln_graph::Origin::Argument) | Memory::Constant(_))
        };
        let may_check = is_hidden(operator.target.buffer) && loaded.into_iter().all(is_plain);
        (may_check || body.iter().all(|it| it.name_str() != "cf.assert")).then_some(operator)
    }

    /// Its trips, its first value and its step.
    fn range(&mut self, counted: OperationRef<'c>) -> Option<(Expr, Expr, i64)> {
        let operands = Some(counted.all_operands()).filter(|_| counted.result_count() == 0)?;
        let (start, end, step) = if counted.name_str() == "affine.for" {
            let skipped = counted.attribute("lowerBoundMap").ok()?.as_affine_map()?.operands;
            let lower = self.mapped(counted, "lowerBoundMap", &operands)?.into_iter().exactly_one().ok()?;
            let upper = self
                .mapped(counted, "upperBoundMap", &operands[skipped..])?
                .into_iter()
                .exactly_one()
                .ok()?;
            (lower, upper, counted.attribute("step").ok()?.as_integer()?)
        } else {
            (operands[0].ty().is_index() && !counted.has_attribute("unsignedCmp")).then_some(())?;
            (self.expr(operands[0])?, self.expr(operands[1])?, operands[2].as_constant()?)
        };
        let trips =
            (1..=Expr::MAX_MAGNITUDE).contains(&step).then(|| (end - start.clone()).ceil_div(step))?;
        (self.is_symbolic(&trips) && !start.uses_iterators()).then_some((trips, start, step))
    }

    fn term(
        &mut self,
        operation: OperationRef<'c>,
        terms: &HashMap<Key<Value<'c>>, Rc<Term>>,
        extents: &[Expr],
    ) -> Option<Term> {
        let (operands, result) = (operation.all_operands(), operation.result_at(0));
        let each = |reading: &mut Self, values: &[Value<'c>]| -> Option<Vec<_>> {
            values.iter().map(|&it| reading.operand(it, terms)).collect()
        };
        if matches!(operation.name_str(), "affine.load" | "memref.load") {
            let is_on_data = operation.name_str() == "memref.load"
                && operands[1..].iter().any(|&it| self.expr(it).is_none());
            if !is_on_data {
                return self.access(operation, 0, extents).map(Term::Load);
            }
            let buffer = self.view(operands[0])?.buffer;
            let is_whole = self.memrefs[buffer.0] == operands[0]
                || operands[0].defining_operation().is_some_and(|it| {
                    it.name_str() == "memref.cast" && it.operand_at(0) == self.memrefs[buffer.0]
                });
            let subscripts = each(self, &operands[1..])
                .filter(|_| is_whole && self.graph[buffer].memory != Memory::Local)?;
            return Some(Term::Gather(buffer, subscripts));
        } else if let Some(expr) = result.ty().is_index().then(|| self.expr(result)).flatten() {
            return Some(Term::Index(expr));
        }
        let is_plain = operation.region_count() == 0
            && !operation.name_str().starts_with("affine.")
            && operands.iter().chain([&result]).all(|it| it.ty().bytes().is_some());
        let lifted = is_plain.then(|| operations::lift(operation))??;
        let element = self
            .element(result.ty())
            .filter(|_| !matches!(lifted.hazard, Hazard::Unknown) && result.ty().bits() >= Some(8));
        let own = Operation { host: self.operation(operation), cost: lifted.cost, element };
        Some(Term::Apply(own, each(self, &operands)?))
    }

    fn operand(&mut self, value: Value<'c>, terms: &HashMap<Key<Value<'c>>, Rc<Term>>) -> Option<Rc<Term>> {
        terms.get(&Key(value)).cloned().or_else(|| {
            Some(Rc::new(if value.ty().is_index() {
                Term::Index(self.expr(value)?)
            } else {
                self.outside.push(value);
                Term::Outside(self.outside.len() - 1)
            }))
        })
    }

    /// The memref is the operand of this number.
    fn access(&mut self, access: OperationRef<'c>, memref: usize, extents: &[Expr]) -> Option<Cell> {
        let operands = access.all_operands();
        let subscripts = match access.name_str().starts_with("affine.") {
            true => self.mapped(access, "map", &operands[memref + 1..])?,
            false => operands[memref + 1..].iter().map(|&it| self.expr(it)).collect::<Option<_>>()?,
        };
        self.cell(operands[memref], &subscripts, extents)
    }

    fn cell(&mut self, memref: Value<'c>, subscripts: &[Expr], extents: &[Expr]) -> Option<Cell> {
        let view = self.view(memref)?;
        let (buffer, is_view) = (&self.graph[view.buffer], view.shape != self.graph[view.buffer].shape);
        let own = Cell { buffer: view.buffer, subscripts: subscripts.to_vec() };
        let cell =
            Cell { subscripts: view.subscripts.iter().map(|it| it.compose(subscripts)).collect(), ..own };
        // Only then may the buffer get another shape.
        let is_inside = |cell: &Cell, shape: &[Expr]| cell.stays_in_rows(shape, extents);
        let is_safe = buffer.memory != Memory::Local && !is_view
            || is_inside(&own, &view.shape)
                && (buffer.memory != Memory::Local || is_inside(&cell, &buffer.shape));
        self.has_glue |= is_view && self.graph[view.buffer].memory == Memory::Local;
        (is_safe && cell.subscripts.iter().all(is_modest)).then_some(cell)
    }

    pub(super) fn is_inside(&self, value: Value<'c>) -> bool {
        value.block().and_then(|it| it.parent_operation()).is_some_and(|it| self.inside.contains(&Key(it)))
    }

    /// Whether affine maps may have it among their symbols.
    pub fn is_symbol(&self, parameter: usize) -> bool {
        let (Parameter::Value(value) | Parameter::Extent(value, _)) = self.parameters[parameter];
        value.block().and_then(|it| it.parent_operation()) == Some(self.function)
    }

    fn is_symbolic(&self, expr: &Expr) -> bool {
        !expr.mentions(&|atom| match *atom {
            Atom::Parameter(it) => !self.is_symbol(it),
            Atom::Iterator(_) => true,
            Atom::Floor(..) => false,
        })
    }

    pub(super) fn parameter(&mut self, parameter: Parameter<'c>) -> Expr {
        Expr::parameter(place(&mut self.parameters, parameter))
    }

    pub(super) fn element(&mut self, ty: Type<'c>) -> Option<Element> {
        Some(Element { bytes: ty.bytes()? as i64, host: place(&mut self.elements, ty) })
    }

    fn operation(&mut self, operation: OperationRef<'c>) -> usize {
        self.operations.push(operation);
        self.operations.len() - 1
    }
}
