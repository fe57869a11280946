//! Puts the weights of a reduction in the order in which vectors read them. The scheduler can pack an operand too, but
//! only for a product, and in every call.

use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;
use kiln_target::Machine;

use crate::subscripts::{Sweep, range};
use crate::{Cell, Graph, Memory, Operator, Repetition, Term};

/// Tells whether it has packed any once for many runs of the block.
pub fn arrange(graph: &mut Graph) -> bool {
    graph.replace_each(|graph, operator| {
        let Some(lanes) = operator.outer().last().filter(|_| operator.is_parallel) else {
            return vec![operator];
        };
        let (along, others): (Vec<&Cell>, Vec<&Cell>) =
            operator.operands().into_iter().partition(|it| it.uses(lanes));
        let is_last =
            |cell: &Cell| cell.subscripts.last().is_some_and(|it| it.iterator_coefficient(lanes) == 1);
        let new = match along[..] {
            [weights] if !others.is_empty() => in_panels(graph, &operator, weights, lanes),
            [one, other] if is_last(one) != is_last(other) => {
                transposed(graph, &operator, if is_last(one) { other } else { one }, lanes)
            }
            _ => None,
        };
        new.unwrap_or_else(|| vec![operator])
    });
    graph.buffers.iter().any(|it| matches!(it.memory, Memory::Packed(_)))
        || graph.operators().any(|it| graph.repetition.as_ref().is_some_and(|own| own.anchor == it.anchor))
}

/// The loops that move an operand, with `lanes` last, if they read each of its cells once.
fn loops_of(operator: &Operator, cell: &Cell, lanes: usize) -> Option<Vec<usize>> {
    let loops = (0..operator.extents.len())
        .filter(|&it| cell.uses(it))
        .sorted_by_key(|&it| it == lanes)
        .collect_vec();
    let extents = loops.iter().map(|&it| operator.extents[it].clone()).collect_vec();
    let sweep =
        Sweep::of(&cell.map(|it| it.compose(&operator.renumbering(&loops))), &extents, 0..loops.len())?;
    sweep.starts.iter().chain(&sweep.sizes).all(|it| it.as_constant() >= Some(0)).then_some(loops)
}

/// Makes the operator read a copy of the operand, which has a dimension for each of `loops`.
fn redirect(graph: &mut Graph, mut operator: Operator, cell: &Cell, loops: &[usize]) -> Vec<Operator> {
    let shape = loops.iter().map(|&it| operator.extents[it].clone()).collect();
    let buffer = graph.add(shape, graph[cell.buffer].element, Memory::Private);
    let (copy, new) =
        operator.helper(loops, operator.extents.len(), Rc::new(Term::Load(cell.clone())), buffer);
    operator.change_loads(&|it| if it == cell { &new } else { it }.clone());
    let source = copy.value.cell().expect("it is a copy");
    match Lifetime::of(graph, source, &copy.extents) {
        Lifetime::Program => {
            graph.buffers[buffer.0].memory = Memory::Packed(source.clone());
            vec![operator]
        }
        Lifetime::Loop(anchor, span) => {
            let conditions = [span].into_iter().filter(|it| it.as_constant().is_none()).collect();
            vec![Operator { anchor, conditions, ..copy }, operator]
        }
        Lifetime::Operator => vec![copy, operator],
    }
}

/// For how long a copy of an operand would hold.
#[derive(PartialEq)]
enum Lifetime {
    Program,
    /// With its anchor and its span.
    Loop(usize, Expr),
    Operator,
}

impl Lifetime {
    fn of(graph: &Graph, cell: &Cell, extents: &[Expr]) -> Lifetime {
        // An early copy reads the cells whether or not the source gets to them.
        let is_inside = |(subscript, size): (&Expr, &Expr)| {
            size.as_constant().is_some()
                && (size.clone() - range(subscript, extents)[1].clone()).as_constant() > Some(0)
        };
        let buffer = &graph[cell.buffer];
        match &graph.repetition {
            _ if !cell.subscripts.iter().zip(&buffer.shape).all(is_inside) => Lifetime::Operator,
            _ if buffer.memory == Memory::Constant(true) => Lifetime::Program,
            Some(Repetition { anchor, span, steady })
                if steady.contains(&cell.buffer) && buffer.merged.iter().all(|&it| it == 1) =>
            {
                Lifetime::Loop(*anchor, span.clone())
            }
            _ => Lifetime::Operator,
        }
    }
}

/// For a depthwise convolution, whose image has its channels last.
fn transposed(graph: &mut Graph, operator: &Operator, cell: &Cell, lanes: usize) -> Option<Vec<Operator>> {
    let is_reused = operator.outer().any(|it| !cell.uses(it)) && operator.inner().any(|it| cell.uses(it));
    let loops = loops_of(operator, cell, lanes).filter(|_| is_reused)?;
    Some(redirect(graph, operator.clone(), cell, &loops))
}

/// An operand that outlasts the operator becomes panels that are a cache line wide, each of which a reduction reads from end to end.
fn in_panels(graph: &mut Graph, operator: &Operator, cell: &Cell, lanes: usize) -> Option<Vec<Operator>> {
    let width = Machine::LINE_BYTES as i64 / graph[cell.buffer].element.bytes;
    let length = operator.extents[lanes].as_constant().filter(|it| width > 1 && it % width == 0)?;
    loops_of(operator, cell, lanes)
        .filter(|_| Lifetime::of(graph, cell, &operator.extents) != Lifetime::Operator)?;
    let mut extents = operator.extents.clone();
    extents.splice(lanes..=lanes, [length / width, width].map(Expr::constant));
    let mut values = (0..extents.len()).map(Expr::iterator).collect_vec();
    values.splice(lanes..lanes + 2, [Expr::iterator(lanes) * width + Expr::iterator(lanes + 1)]);
    let (split, cell) = (operator.reindexed(&values, extents), cell.map(|it| it.compose(&values)));
    let loops = loops_of(&split, &cell, lanes + 1)?;
    Some(redirect(graph, split, &cell, &loops))
}
