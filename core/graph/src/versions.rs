//! Finds each operator's parallel loops, and gives each value of a local buffer a private buffer of its own.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::subscripts::Sweep;
use crate::{BufferId, Cell, Graph, Memory, Operator, Reduction, Step, Term};

/// Tells whether some product starts its sums from another operator's result.
pub fn separate(graph: &mut Graph) -> bool {
    // Steps name a buffer's latest version. The last one in the end gets the host's name, if something else knows of it.
    let mut latest = (0..graph.buffers.len()).map(BufferId).collect_vec();
    let (mut steps, mut has_product) = (std::mem::take(&mut graph.steps), false);
    let (mut hidden, mut written) = (HashSet::new(), HashSet::new());
    for own in latest.iter_mut().filter(|it| graph.buffers[it.0].memory == Memory::Local).collect_vec() {
        hidden.insert(*own);
        *own = another(graph, *own);
    }
    let mut exposed = Vec::new();
    for step in &mut steps {
        let operator = match step {
            Step::Operator(operator) => operator,
            Step::Foreign(foreign) => {
                for &buffer in foreign.uses.iter().filter(|it| hidden.remove(it)) {
                    exposed.push((std::mem::replace(&mut latest[buffer.0], buffer), buffer));
                }
                continue;
            }
        };
        let own = operator.target.buffer;
        operator.change_cells(&|cell| Cell { buffer: latest[cell.buffer.0], ..cell.clone() });
        let Some((parallel, sweep)) = in_parallel(graph, operator) else { continue };
        *operator = parallel;
        if hidden.contains(&own) && sweep.covers(&graph[own]) {
            has_product |= !written.insert(own) && operator.is_product();
            latest[own.0] = another(graph, own);
            operator.target.buffer = latest[own.0];
        }
    }
    graph.steps = steps;
    let mut names = (0..graph.buffers.len()).map(BufferId).collect_vec();
    exposed.into_iter().for_each(|(version, buffer)| names[version.0] = buffer);
    graph
        .operators_mut()
        .for_each(|it| it.change_cells(&|cell| Cell { buffer: names[cell.buffer.0], ..cell.clone() }));
    hidden.into_iter().for_each(|it| graph.buffers[it.0].memory = Memory::Private);
    has_product
}

fn another(graph: &mut Graph, like: BufferId) -> BufferId {
    graph.add(graph[like].shape.clone(), graph[like].element, Memory::Private)
}

/// The operator with the loops that keep to one cell as its reduction, unless its iterations may meet in another way.
fn in_parallel(graph: &Graph, operator: &Operator) -> Option<(Operator, Sweep)> {
    let target = &operator.target;
    let is_apart = |&buffer: &BufferId| buffer == target.buffer || !graph.may_overlap(buffer, target.buffer);
    let keeps_to_its_cell = |term: &&Term| match term {
        Term::Load(cell) => cell.buffer != target.buffer || cell == target,
        Term::Gather(buffer, _) => *buffer != target.buffer,
        _ => true,
    };
    let is_free = graph[target.buffer].is_contiguous
        && target.stays_in_rows(&graph[target.buffer].shape, &operator.extents)
        && operator.read_buffers().iter().all(is_apart)
        && operator.terms().iter().all(keeps_to_its_cell);
    let (outer, inner): (Vec<_>, Vec<_>) = (0..operator.extents.len()).partition(|&it| target.uses(it));
    let mut new = is_free.then(|| operator.with_loops(&[&outer[..], &inner].concat()))?;
    let sweep = Sweep::of(&new.target, &new.extents, 0..outer.len())?;
    if !inner.is_empty() {
        // Without any term the source would not touch the cells.
        let may_be_idle = inner.iter().any(|&it| operator.extents[it].as_constant() < Some(1));
        (!may_be_idle || graph.is_private(target.buffer)).then_some(())?;
        let sum = Rc::new(Term::Accumulator);
        let step = new.value.rewrite(&mut |it| (it.cell() == Some(&new.target)).then(|| sum.clone()));
        let initial = Rc::new(Term::Load(new.target.clone()));
        new.reduction = Some(Reduction { loops: inner.len(), initial, step, source: new.sources[0] });
        new.value = sum;
    }
    Some((Operator { is_parallel: true, ..new }, sweep))
}
