//! Who accesses which cell.

use itertools::Itertools;
use kiln_scop::{Access, Array, StatementId};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::sample::{Order, Sample};

/// So many cells count as one line of a cache, which is few because the picture's arrays are small.
const LINE_CELLS: i64 = 2;

/// The instances that reach the same cell as one access of an instance.
#[derive(Serialize)]
pub struct Neighbours {
    cell: String,
    is_write: bool,
    same: Vec<usize>,
    /// Those that access the cell before it in its row, and the one after.
    previous: Vec<usize>,
    next: Vec<usize>,
}

/// One access of a statement, as lines from its instances to its cells.
#[derive(Serialize)]
pub struct Lines {
    access: String,
    is_write: bool,
    /// The least value and the number of values of each subscript.
    sides: Vec<(i64, i64)>,
    /// In the order of execution: the instance, and the cell counted row by row.
    lines: Vec<(u32, i64)>,
    /// The name of each line's cell.
    cells: Vec<String>,
    /// What its language calls the cells that share their slowest subscript.
    row: &'static str,
}

pub fn neighbours(sample: &Sample, instance: usize) -> Vec<Neighbours> {
    let (scop, instances) = (&sample.scop, &sample.instances);
    let subscripts = |access: &Access, instance: usize| -> Option<Vec<i64>> {
        let value = |expr: &Option<kiln_math::Expr>| {
            Some(expr.as_ref()?.evaluate(instances.iterators(instance), &sample.sizes))
        };
        access.subscripts.iter().map(value).collect()
    };
    let describe = |own: &Access| {
        let cell = subscripts(own, instance)?;
        let accessing = |distance: i64| {
            let mut wanted = cell.clone();
            match wanted.last_mut() {
                Some(last) => *last += distance,
                None if distance != 0 => return Vec::new(),
                None => {}
            }
            let reaches = |&other: &usize| {
                let mut accesses = scop[instances.statement(other)].accesses.iter();
                accesses.any(|it| it.array == own.array && subscripts(it, other).as_ref() == Some(&wanted))
            };
            (0..instances.len()).filter(reaches).collect()
        };
        Some(Neighbours {
            cell: scop[own.array].show_numbered_cell(cell.iter().copied().map(Some)),
            is_write: own.is_write(),
            same: accessing(0),
            previous: accessing(-1),
            next: accessing(1),
        })
    };
    distinct_accesses(sample, instances.statement(instance)).filter_map(describe).collect()
}

pub fn lines(sample: &Sample, order: &Order, statement: StatementId) -> Vec<Lines> {
    let instances = &sample.instances;
    let own = order.sequence.iter().filter(|&&it| instances.statement(it as usize) == statement);
    let describe = |access: &Access| Lines {
        access: sample.scop.show_access(statement, access),
        is_write: access.is_write(),
        sides: sample.addresses.sides(access.array).to_vec(),
        lines: (own.clone())
            .map(|&it| (it, sample.addresses.cell(access, instances.iterators(it as usize), &sample.sizes)))
            .collect(),
        cells: own.clone().map(|&it| sample.show_cell(access, it as usize)).collect(),
        row: row_word(&sample.scop[access.array]),
    };
    distinct_accesses(sample, statement).map(describe).collect()
}

pub fn row_word(array: &Array) -> &'static str {
    if array.lower_bounds.is_some() { "column" } else { "row" }
}

/// Writes first, and no read of a cell that is written too.
fn distinct_accesses(sample: &Sample, statement: StatementId) -> impl Iterator<Item = &Access> {
    let accesses = sample.scop[statement].accesses.iter().sorted_by_key(|access| !access.is_write());
    accesses.unique_by(|access| (access.array, &access.subscripts))
}

/// The mean logarithm of how many instances pass before a line of memory is accessed again. Less is better.
pub fn reuse_gap(sample: &Sample, order: &Order) -> f64 {
    let (mut latest, mut sum, mut count) = (FxHashMap::default(), 0.0, 0_u32);
    for (&instance, time) in order.sequence.iter().zip(0_u32..) {
        let iterators = sample.instances.iterators(instance as usize);
        for access in &sample.scop[sample.instances.statement(instance as usize)].accesses {
            let line = sample.addresses.cell(access, iterators, &sample.sizes) / LINE_CELLS;
            if let Some(earlier) = latest.insert((access.array, line), time) {
                sum += f64::from(1 + time - earlier).log2();
                count += 1;
            }
        }
    }
    sum / f64::from(count.max(1))
}
