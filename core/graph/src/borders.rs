//! Padding fills a buffer and then overwrites most of it. Only the border needs the fill.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use kiln_math::Expr;

use crate::subscripts::Sweep;
use crate::{BufferId, Cell, Graph, Memory, Operator, Step, Term};

/// A smaller interior does not repay the loops of the sides.
const LEAST_CELLS: i64 = 1024;

pub fn trim(graph: &mut Graph) {
    // The fills that nothing has touched since, and what has then overwritten some of them, by the number of the fill.
    let (mut fills, mut interiors) = (HashMap::<BufferId, usize>::new(), HashMap::new());
    let mut number = 0;
    for step in &graph.steps {
        let Step::Operator(operator) = step else {
            fills.retain(|&it, _| graph.is_private(it));
            continue;
        };
        let (target, read) = (operator.target.buffer, operator.read_buffers());
        fills.retain(|&fill, _| !read.iter().any(|&it| graph.may_overlap(it, fill)));
        let sweep = Sweep::of(&operator.target, &operator.extents, operator.outer());
        let sweep = sweep.filter(|_| operator.is_parallel && operator.conditions.is_empty());
        let is_fill = matches!(*operator.value, Term::Outside(_))
            && matches!(graph[target].memory, Memory::Private | Memory::Local)
            && sweep.as_ref().is_some_and(|it| it.covers(&graph[target]));
        interiors.extend(fills.remove(&target).zip(sweep));
        fills.extend(is_fill.then_some((target, number)));
        number += 1;
    }
    let mut numbers = 0..;
    graph.replace_each(|graph, fill| {
        let interior = numbers.next().and_then(|it| interiors.remove(&it));
        interior
            .and_then(|it| sides(&fill, &graph[fill.target.buffer].shape, &it))
            .unwrap_or_else(|| vec![fill])
    });
}

fn sides(fill: &Operator, shape: &[Expr], interior: &Sweep) -> Option<Vec<Operator>> {
    let cells = interior.sizes.iter().filter_map(Expr::as_constant).fold(1, i64::saturating_mul);
    let (mut sides, mut ranges) =
        (Vec::new(), shape.iter().map(|it| (Expr::constant(0), it.clone())).collect_vec());
    for (dimension, (whole, start, size)) in izip!(shape, &interior.starts, &interior.sizes).enumerate() {
        let end = start.clone() + size.clone();
        for (from, width) in [(Expr::constant(0), start.clone()), (end.clone(), whole.clone() - end)] {
            // A size that is known only at run time might be negative.
            let is_sure = size.as_constant() > Some(0) || size == whole;
            if width.as_constant().filter(|&it| it >= 0 && is_sure)? > 0 {
                ranges[dimension] = (from, width);
                let subscripts = ranges.iter().enumerate().map(|(at, it)| it.0.clone() + Expr::iterator(at));
                let target = Cell { buffer: fill.target.buffer, subscripts: subscripts.collect() };
                let side = Operator {
                    extents: ranges.iter().map(|it| it.1.clone()).collect(),
                    target,
                    ..fill.clone()
                };
                sides.push(side.without_single_trips());
            }
        }
        ranges[dimension] = (start.clone(), size.clone());
    }
    (cells >= LEAST_CELLS).then_some(sides)
}
