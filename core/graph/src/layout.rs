//! The order of a private buffer's dimensions. A convolution has its lanes along its output channels, whatever the size
//! of the image, so those go last; the operators behind it keep them there.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_math::Expr;
use kiln_target::Machine;

use crate::{BufferId, Cell, Graph, Operator};

const FEWEST_CHANNELS: i64 = 8;
/// Rows whose length is a multiple of this meet in a few sets of a cache.
const CONFLICTING_BYTES: i64 = 1024;

pub fn choose(graph: &mut Graph) {
    let mut channels: HashMap<BufferId, usize> = HashMap::new();
    for operator in graph.operators().filter(|it| it.is_parallel && graph.is_private(it.target.buffer)) {
        let is_wide = |&it: &usize| operator.extents[it].as_constant() >= Some(FEWEST_CHANNELS);
        let lanes = channel_loop(operator, &channels).filter(is_wide);
        let is_it = |it: &Expr| lanes.map(Expr::iterator) == Some(it.variable_part());
        channels
            .extend(operator.target.subscripts.iter().position(is_it).map(|it| (operator.target.buffer, it)));
    }
    let order = |(number, buffer): (usize, &crate::Buffer)| {
        let (id, all) = (BufferId(number), 0..buffer.shape.len());
        let kept = all.filter(|&it| !graph.is_private(id) || buffer.shape[it] != Expr::constant(1));
        kept.sorted_by_key(|it| channels.get(&id) == Some(it)).collect_vec()
    };
    let orders = graph.buffers.iter().enumerate().map(order).collect_vec();
    let arranged =
        |exprs: &[Expr], buffer: usize| orders[buffer].iter().map(|&it| exprs[it].clone()).collect();
    for (number, buffer) in graph.buffers.iter_mut().enumerate() {
        buffer.shape = arranged(&buffer.shape, number);
    }
    for operator in graph.operators_mut() {
        operator.change_cells(&|it| Cell {
            buffer: it.buffer,
            subscripts: arranged(&it.subscripts, it.buffer.0),
        });
        if operator.is_parallel {
            *operator = in_storage_order(operator);
        }
    }
}

fn in_storage_order(operator: &Operator) -> Operator {
    let place = |&iterator: &usize| {
        let own = operator.target.subscripts.iter().find_position(|it| it.uses_iterator(iterator));
        own.map(|(dimension, it)| (dimension, Reverse(it.iterator_coefficient(iterator))))
    };
    operator.with_loops(&operator.outer().sorted_by_key(place).chain(operator.inner()).collect_vec())
}

/// `channels` has the dimension of each buffer that is known to have them.
fn channel_loop(operator: &Operator, channels: &HashMap<BufferId, usize>) -> Option<usize> {
    let only_missing = |cell: &Cell| operator.outer().filter(|&it| !cell.uses(it)).exactly_one().ok();
    let slides = |it: &Expr| {
        [operator.outer(), operator.inner()].map(|mut own| own.any(|own| it.uses_iterator(own))) == [true; 2]
    };
    let operands = operator.operands();
    let image = operands.iter().find(|it| it.subscripts.iter().any(slides) && operator.is_product());
    image.and_then(|it| only_missing(it)).or_else(|| {
        operands.iter().chain(&operator.loads()).find_map(|cell| {
            let subscript = &cell.subscripts[*channels.get(&cell.buffer)?];
            let own =
                (0..operator.extents.len()).filter(|&it| subscript.uses_iterator(it)).exactly_one().ok()?;
            if operator.outer().contains(&own) { Some(own) } else { only_missing(cell) }
        })
    })
}

/// Lengthens the rows of which a product reads several at a time by a cache line, where they would conflict.
pub fn pad_rows(graph: &mut Graph) {
    let products = graph.operators().filter(|it| it.is_product());
    let read: HashSet<BufferId> = products.flat_map(Operator::operands).map(|it| it.buffer).collect();
    for id in read.into_iter().filter(|&it| graph.is_private(it)).collect_vec() {
        let (bytes, shape) = (graph[id].element.bytes, &mut graph.buffers[id.0].shape);
        if let [_, .., row] = &mut shape[..]
            && row.as_constant().is_some_and(|it| it > 0 && it * bytes % CONFLICTING_BYTES == 0)
        {
            *row = row.clone() + Machine::LINE_BYTES as i64 / bytes;
        }
    }
}
