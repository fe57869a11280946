//! A view that joins dimensions divides its subscript among them. Joining the buffer's own gets rid of the divisions.

use itertools::Itertools;
use kiln_math::Expr;

use crate::{Buffer, Cell, Graph};

pub fn absorb(graph: &mut Graph) {
    graph.operators_mut().for_each(|it| *it = it.without_single_trips());
    // By buffer, whether each dimension joins the one before it.
    let mut joins = graph.buffers.iter().map(|it| vec![false; it.shape.len()]).collect_vec();
    for cell in graph.operators().flat_map(|it| it.loads().into_iter().chain([&it.target])) {
        let (buffer, mut first) = (&graph[cell.buffer], 0);
        while let Some(start) = (first..cell.subscripts.len()).find(|&it| !cell.subscripts[it].is_affine()) {
            let is_whole = |&last: &usize| {
                let run = (start + 1..=last)
                    .map(|it| Some((&cell.subscripts[it], buffer.shape[it].as_constant()?)));
                let mut run = run.map(|it| it.filter(|_| buffer.is_contiguous));
                let joined =
                    run.try_fold(cell.subscripts[start].clone(), |all, it| Some(all * it?.1 + it?.0.clone()));
                joined.is_some_and(|it| it.is_affine())
            };
            let last = (start + 1..cell.subscripts.len()).find(is_whole).unwrap_or(start);
            joins[cell.buffer.0][start + 1..last + 1].fill(true);
            first = last + 1;
        }
    }
    let old = graph.buffers.clone();
    let join = |cell: &Cell| Cell {
        buffer: cell.buffer,
        subscripts: joined(&cell.subscripts, &old[cell.buffer.0], &joins[cell.buffer.0], true),
    };
    graph.operators_mut().for_each(|it| it.change_cells(&join));
    for (buffer, joins) in graph.buffers.iter_mut().zip(&joins) {
        buffer.shape = joined(&buffer.shape, buffer, joins, false);
        buffer.merged = joins.chunk_by(|_, &next| next).map(<[bool]>::len).collect();
    }
}

/// Subscripts if it `adds`, and else sizes.
fn joined(exprs: &[Expr], buffer: &Buffer, joins: &[bool], adds: bool) -> Vec<Expr> {
    let mut all: Vec<Expr> = Vec::new();
    for ((expr, size), joins) in exprs.iter().zip(&buffer.shape).zip(joins) {
        let own = match size.as_constant().filter(|_| *joins).and_then(|size| Some(all.pop()? * size)) {
            Some(outer) if adds => outer + expr.clone(),
            outer => outer.unwrap_or_else(|| expr.clone()),
        };
        all.push(own);
    }
    all
}
