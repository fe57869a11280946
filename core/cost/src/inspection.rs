//! What the tests in front of new loops cost where they have to look at data. They run on one thread.

use std::collections::{HashMap, HashSet};

use itertools::izip;
use kiln_scop::{Inspection, Scop, Statement, TermKind};

use crate::Resource::*;
use crate::Table;
use crate::geometry::Extents;
use crate::placed::Placed;

/// The instructions for one pointer to a row: to note it, to sort it, and to compare it with its neighbours.
const PER_ROW: f64 = 120.0;
/// What vectors are taken to gain in an inspector's loop, and the instructions for each start of one.
const LANES: f64 = 4.0;
const PER_LOOP: f64 = 30.0;

/// `extents` are by piece.
pub fn add(counts: &mut Table, scop: &Scop, pieces: &[Placed], extents: &[&Extents]) {
    let (mut rows, mut seen) = (HashMap::new(), HashSet::new());
    for (placed, extents) in izip!(pieces, extents).filter(|it| it.1.instances > 0.0) {
        let values = |follows: &dyn Fn(usize) -> bool| {
            let moves = |step: &[i64]| step.iter().enumerate().any(|(at, &by)| by != 0 && follows(at));
            let lengths = izip!(&placed.geometry.axes, &extents.lengths[0]).filter(|it| moves(&it.0.step));
            lengths.map(|it| it.1).product::<f64>().min(extents.instances)
        };
        for (number, access) in placed.statement.accesses.iter().enumerate() {
            match scop[access.array].inspection {
                Inspection::Rows(rank) => {
                    let own = values(&|it| {
                        access.subscripts[..rank].iter().flatten().any(|row| row.uses_iterator(it))
                    });
                    let most: &mut f64 = rows.entry(access.array).or_default();
                    *most = most.max(own);
                }
                Inspection::Subscripts if access.is_indirect() => {
                    let times = values(&|it| access.data_follows(it));
                    let own = slice(placed.statement, number, &mut seen);
                    counts[Instruction] +=
                        times * (own / LANES + PER_LOOP * f64::from(placed.statement.work.is_compound));
                }
                _ => {}
            }
        }
    }
    counts[Instruction] += PER_ROW * scop.array_ids().filter_map(|it| rows.get(&it)).sum::<f64>();
    counts[Allocation] += f64::from(!rows.is_empty());
}

/// The instructions in one instance that give an access its subscripts and are not among those `seen`, and two to note them.
fn slice(statement: &Statement, access: usize, seen: &mut HashSet<usize>) -> f64 {
    let terms = &statement.dataflow;
    let Some(read) = terms.iter().find(|it| it.kind == TermKind::Read(access)) else { return 4.0 };
    let (mut pending, mut own, mut percent) = (read.operands.clone(), HashSet::new(), 2 * read.percent);
    while let Some(number) = pending.pop() {
        let term = &terms[number];
        if own.insert(number) && term.source.is_none_or(|it| seen.insert(it)) {
            percent += term.percent
                * if matches!(term.kind, TermKind::Quotient | TermKind::IntegerQuotient) { 30 } else { 1 };
            pending.extend(&term.operands);
        }
    }
    f64::from(percent) / 100.0
}
