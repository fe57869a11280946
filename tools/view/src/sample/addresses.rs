//! Lays the arrays out, each as the smallest box around the cells that are accessed.

use itertools::Itertools;
use kiln_scop::{Access, ArrayId, Scop};

use super::Instances;

pub struct Addresses {
    /// By array: the least value and the number of values of each subscript.
    boxes: Vec<Vec<(i64, i64)>>,
}

impl Addresses {
    pub fn of(scop: &Scop, sizes: &[i64], instances: &Instances) -> Addresses {
        let mut limits: Vec<Vec<Option<(i64, i64)>>> =
            scop.arrays.iter().map(|array| vec![None; array.extents.len()]).collect();
        for statement in scop.statement_ids() {
            for access in &scop[statement].accesses {
                for (limits, subscript) in limits[access.array.0].iter_mut().zip(&access.subscripts) {
                    let Some(subscript) = subscript else { continue };
                    let value = |instance| subscript.evaluate(instances.iterators(instance), sizes);
                    let known = limits.iter().flat_map(|&(least, most)| [least, most]);
                    *limits =
                        instances.of_statement(statement).map(value).chain(known).minmax().into_option();
                }
            }
        }
        let side = |limits: Option<(i64, i64)>| {
            limits.map_or((0, 1), |(least, most)| (least, most.saturating_sub(least).saturating_add(1)))
        };
        Addresses { boxes: limits.into_iter().map(|it| it.into_iter().map(side).collect()).collect() }
    }

    pub fn cells(&self, array: ArrayId) -> i64 {
        self.boxes[array.0].iter().fold(1, |cells, side| cells.saturating_mul(side.1))
    }

    pub fn sides(&self, array: ArrayId) -> &[(i64, i64)] {
        &self.boxes[array.0]
    }

    /// Counted row by row from the start of the array's box. A subscript that is not modelled counts as the least.
    pub fn cell(&self, access: &Access, iterators: &[i64], sizes: &[i64]) -> i64 {
        self.boxes[access.array.0].iter().zip(&access.subscripts).fold(0, |cell: i64, (side, subscript)| {
            let offset =
                subscript.as_ref().map_or(0, |it| it.evaluate(iterators, sizes).saturating_sub(side.0));
            cell.saturating_mul(side.1).saturating_add(offset)
        })
    }
}
