//! What the tests in front of new loops cost where they have to look at data. They run on one thread.

use std::collections::{HashMap, HashSet};

use itertools::{Itertools, izip};
use kiln_scop::{Access, ArrayId, Inspection, Scop, Statement, TermKind};

use crate::Resource::*;
use crate::Table;
use crate::geometry::Extents;
use crate::placed::Placed;

/// The instructions for one pointer to a row: to note it, to sort it, and to compare it with its neighbours.
const PER_ROW: f64 = 120.0;
/// What vectors are taken to gain in an inspector's loop, and the instructions for each start of one.
const LANES: f64 = 4.0;
const PER_LOOP: f64 = 30.0;
/// The cycles between two updates of a sum.
const PER_UPDATE: f64 = 3.5;

/// `extents` are by piece.
pub fn add(counts: &mut Table, scop: &Scop, pieces: &[Placed], extents: &[&Extents]) {
    let (mut rows, mut seen, mut needed) = (HashMap::new(), HashSet::new(), Vec::new());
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
                    let (own, reads) = slice(placed.statement, number, &mut seen);
                    needed.extend(reads);
                    counts[Instruction] +=
                        times * (own / LANES + PER_LOOP * f64::from(placed.statement.work.is_compound));
                }
                _ => {}
            }
        }
    }
    for piece in feeders(scop, pieces, needed) {
        let (statement, instances) = (pieces[piece].statement, extents[piece].instances);
        let is_update = statement
            .accesses
            .iter()
            .tuple_combinations()
            .any(|(left, right)| left.array == right.array && left.is_write() != right.is_write());
        counts[Instruction] += instances * statement.operations() as f64;
        counts[Latency] += instances * PER_UPDATE * f64::from(is_update);
    }
    counts[Instruction] += PER_ROW * scop.array_ids().filter_map(|it| rows.get(&it)).sum::<f64>();
    counts[Allocation] += f64::from(!rows.is_empty());
}

/// The pieces that compute the scalars among the `needed` arrays. An inspector repeats all their work.
fn feeders(scop: &Scop, pieces: &[Placed], mut needed: Vec<ArrayId>) -> Vec<usize> {
    let mut found = Vec::new();
    while let Some(array) = needed.pop() {
        let writes = |it: &Placed| it.statement.accesses.iter().any(|it| it.is_write() && it.array == array);
        for piece in pieces.iter().positions(writes).filter(|_| scop[array].extents.is_empty()) {
            if !found.contains(&piece) {
                found.push(piece);
                needed.extend(
                    pieces[piece].statement.accesses.iter().filter(|it| !it.is_write()).map(|it| it.array),
                );
            }
        }
    }
    found
}

/// The instructions in one instance that give an access its subscripts and are not among those `seen`, and two to note them.
/// With the arrays that decide those subscripts, and whether the access is made.
fn slice(statement: &Statement, access: usize, seen: &mut HashSet<usize>) -> (f64, Vec<ArrayId>) {
    let terms = &statement.dataflow;
    let may_guard = |it: &&Access| {
        statement.accesses[access].conditional && !statement.work.is_compound && !it.is_write()
    };
    let mut arrays = statement.accesses.iter().filter(may_guard).map(|it| it.array).collect_vec();
    let Some(read) = terms.iter().find(|it| it.kind == TermKind::Read(access)) else { return (4.0, arrays) };
    let (mut pending, mut own, mut percent) = (read.operands.clone(), HashSet::new(), 2 * read.percent);
    while let Some(number) = pending.pop() {
        let term = &terms[number];
        if own.insert(number) && term.source.is_none_or(|it| seen.insert(it)) {
            percent += term.percent
                * if matches!(term.kind, TermKind::Quotient | TermKind::IntegerQuotient) { 30 } else { 1 };
            pending.extend(&term.operands);
            if let TermKind::Read(read) = term.kind {
                arrays.extend(statement.accesses.get(read).map(|it| it.array));
            }
        }
    }
    (f64::from(percent) / 100.0, arrays)
}
