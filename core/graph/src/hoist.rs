//! Gives a slow term an operator of its own if the loops would compute each of its values many times.

use std::rc::Rc;

use itertools::Itertools;
use kiln_nest::Cost;

use crate::subscripts::Sweep;
use crate::{Graph, Memory, Operator, Term};

/// How often a value has to be computed for that.
const REPEATS: i64 = 8;

/// Tells whether it has found any.
pub fn all(graph: &mut Graph) -> bool {
    let count = graph.steps.len();
    graph.replace_each(|graph, mut operator| {
        let (model, mut all) = (operator.clone(), Vec::new());
        let mut hoist = |term: &Rc<Term>, around: usize| {
            let Term::Apply(operation, _) = **term else { return None };
            let (element, loops) = operation.element.zip(loops_of(&model, term, around))?;
            let shape = loops.iter().map(|&it| model.extents[it].clone()).collect();
            let (helper, cell) =
                model.helper(&loops, around, term.clone(), graph.add(shape, element, Memory::Private));
            all.push(Operator { sources: vec![operation.host], ..helper });
            Some(Rc::new(Term::Load(cell)))
        };
        if let Some(reduction) = &mut operator.reduction {
            reduction.step = reduction.step.rewrite(&mut |it| hoist(it, model.extents.len()));
        }
        operator.value = operator.value.rewrite(&mut |it| hoist(it, model.outer().end));
        all.push(operator);
        all
    });
    graph.steps.len() > count
}

/// Those of the loops around it that change a term, if it is worth a buffer.
fn loops_of(operator: &Operator, term: &Term, around: usize) -> Option<Vec<usize>> {
    let parts = term.parts();
    let changes = |&it: &usize| parts.iter().flat_map(|it| it.exprs()).any(|expr| expr.uses_iterator(it));
    let (loops, others): (Vec<usize>, Vec<usize>) = (0..around).partition(changes);
    let repeats = others
        .iter()
        .map(|&it| operator.extents[it].as_constant().unwrap_or(REPEATS))
        .fold(1, i64::saturating_mul);
    // The buffer is no larger than one that the loops read.
    let extents = loops.iter().map(|&it| operator.extents[it].clone()).collect_vec();
    let mut cells =
        parts.iter().filter_map(|it| Some(it.cell()?.map(|it| it.compose(&operator.renumbering(&loops)))));
    let is_modest = cells.any(|cell| Sweep::of(&cell, &extents, 0..loops.len()).is_some());
    let is_worth_it = operator.is_parallel
        && !loops.is_empty()
        && repeats >= REPEATS
        && parts.iter().any(|it| it.cost() > Cost::Simple)
        && !parts.iter().any(|it| matches!(it, Term::Accumulator));
    (is_worth_it && is_modest).then_some(loops)
}
