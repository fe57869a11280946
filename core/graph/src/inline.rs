//! Computes a value where it is read, so that its buffer goes. Only a plain copy is ever made twice.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;
use kiln_nest::Cost;

use crate::subscripts::{Sweep, simplify};
use crate::{BufferId, Cell, Graph, Operator, Step, Term};

/// Tells whether it has inlined any.
pub fn all(graph: &mut Graph) -> bool {
    // Copies go first, or a product would store its results transposed for a reader that does not care.
    let has_copied = each(graph, is_copy);
    graph.drop_unread();
    each(graph, |_| true) | has_copied
}

fn is_copy(operator: &Operator) -> bool {
    matches!(*operator.value, Term::Load(_) | Term::Outside(_)) && operator.reduction.is_none()
}

fn each(graph: &mut Graph, is_wanted: fn(&Operator) -> bool) -> bool {
    let writers = graph.operators().map(|it| it.target.buffer).counts();
    let mut readers: HashMap<BufferId, BTreeSet<usize>> = HashMap::new();
    for (at, step) in graph.steps.iter().enumerate() {
        let read = step.operator().into_iter().flat_map(Operator::read_buffers);
        read.for_each(|it| _ = readers.entry(it).or_default().insert(at));
    }
    let mut has_inlined = false;
    for at in 0..graph.steps.len() {
        let is_only_writer =
            |it: &&Operator| graph.is_private(it.target.buffer) && writers[&it.target.buffer] == 1;
        let Some(producer) =
            graph.steps[at].operator().filter(is_only_writer).filter(|it| is_wanted(it)).cloned()
        else {
            continue;
        };
        let (own, inputs) =
            (readers.remove(&producer.target.buffer).unwrap_or_default(), producer.read_buffers());
        for &later in own.iter().filter(|&&it| it > at && (own.len() == 1 || is_copy(&producer))) {
            let between = graph.steps[at..=later].iter().cartesian_product(&inputs);
            let reader = graph.steps[later]
                .operator()
                .filter(|_| !between.clone().any(|it| graph.may_change(it.0, *it.1)));
            let Some(fused) = reader.and_then(|reader| fuse(graph, &producer, reader)) else { continue };
            graph.steps[later] = Step::Operator(fused);
            inputs.iter().for_each(|it| _ = readers.entry(*it).or_default().insert(later));
            has_inlined = true;
        }
    }
    has_inlined
}

fn fuse(graph: &Graph, producer: &Operator, reader: &Operator) -> Option<Operator> {
    let buffer = producer.target.buffer;
    let written = Sweep::of(&producer.target, &producer.extents, producer.outer());
    let written = written.filter(|it| producer.is_parallel && it.covers(&graph[buffer]))?;
    let cells = reader.loads().into_iter().filter(|it| it.buffer == buffer).collect_vec();
    let mut whole = None;
    if let [cell] = cells[..] {
        let loops = if reader.operands().contains(&cell) { 0..reader.extents.len() } else { reader.outer() };
        whole = Sweep::of(cell, &reader.extents, loops);
    }
    (whole.is_some() || is_copy(producer)).then_some(())?;
    // A library call would spill the accumulators.
    let takes_sums = reader.is_parallel
        && reader.reduction.is_none()
        && reader.terms().iter().all(|it| it.cost() < Cost::Call);
    (takes_sums || producer.reduction.is_none()).then_some(())?;

    // Where the reader's loops would have to be divided, it takes the producer's.
    let in_producers_loops = || {
        let read = whole
            .filter(|it| it.covers(&graph[buffer]) && reader.is_parallel && reader.reduction.is_none())?;
        let extents = producer.extents[producer.outer()].to_vec();
        let reader = reader.reindexed(&read.iteration_at(&producer.target), extents);
        substitute(producer, &written, &reader)
    };
    let fused = substitute(producer, &written, reader).or_else(in_producers_loops)?;
    (fused.terms().len() <= Operator::TERMS).then_some(fused)
}

/// `None` if some subscript would have a division.
fn substitute(producer: &Operator, written: &Sweep, reader: &Operator) -> Option<Operator> {
    let mut fused = reader.clone();
    fused.extents.extend_from_slice(&producer.extents[producer.inner()]);
    let (extents, mut reduction) = (fused.extents.clone(), None);
    let mut value_at = |cell: &Cell| {
        let inner = (reader.extents.len()..extents.len()).map(Expr::iterator);
        let values =
            written.iteration_at(cell).iter().map(|it| simplify(it, &extents)).chain(inner).collect_vec();
        let moved = producer.reindexed(&values, extents.clone());
        reduction = moved.reduction;
        moved.value
    };
    let mut known: HashMap<Cell, Rc<Term>> = HashMap::new();
    fused.rewrite(&mut |term| {
        let cell = term.cell().filter(|it| it.buffer == producer.target.buffer)?;
        Some(known.entry(cell.clone()).or_insert_with(|| value_at(cell)).clone())
    });
    fused.reduction = fused.reduction.or(reduction);
    // A copy says little of what is computed.
    let [first, last] =
        if is_copy(reader) && !is_copy(producer) { [reader, producer] } else { [producer, reader] };
    fused.sources = first.sources.iter().chain(&last.sources).copied().unique().collect();
    fused.exprs().all(Expr::is_affine).then(|| fused.clone())
}
