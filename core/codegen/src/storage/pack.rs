//! Packing: a read goes to a copy whose subscripts are the dimensions that it depends on, so it has unit stride.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::{
    Access, AccessKind, Array, ArrayId, Dimension, Lifetime, Mark, Origin, Piece, Schedule, Scop, Site,
    Statement, StatementId, Work,
};
use kiln_target::Machine;

use crate::microkernel::WIDEST_BLOCK;
use crate::part::Part;
use kiln_scop::bounds::slope;

#[derive(Default)]
pub struct Copies {
    /// When they are made.
    schedule: Schedule,
    /// The read whose arithmetic a copy does.
    prepared: HashMap<StatementId, Site>,
}

impl Copies {
    pub fn parts(&self, scop: &Scop) -> Result<Vec<Part<'_>>> {
        let mut parts = Part::all(scop, &self.schedule)?;
        for Part { instance, .. } in &mut parts {
            instance.prepares = self.prepared.get(&instance.statement).copied();
        }
        Ok(parts)
    }
}

/// Adds the copies to `scop` and `homes`, and sends the reads of `parts` there.
pub fn pack(
    scop: &mut Scop,
    parts: &mut [Part],
    homes: &mut Vec<(ArrayId, Vec<usize>)>,
    machine: &Machine,
) -> Result<Copies> {
    let Copies { schedule: mut copies, mut prepared } = Copies::default();
    for parts in parts.chunk_by_mut(|left, right| left.piece.position == right.piece.position) {
        let piece = parts[0].piece;
        for (depth, dimension) in piece.dimensions.iter().enumerate().filter(|it| it.1.is_real()) {
            for &number in &dimension.packed {
                let (read, home) = (parts[0].accesses[number].clone(), piece.position[..=depth].to_vec());
                // Nothing has been written to a buffer that lives further inside.
                let is_alive = homes.iter().all(|(array, own)| *array != read.array || home.starts_with(own));
                let Some(subscripts) = read.exact_subscripts().filter(|_| is_alive && !read.conditional)
                else {
                    continue;
                };
                let moves =
                    |&level: &usize| subscripts.iter().any(|subscript| subscript.uses_iterator(level));
                let inner = (depth + 1..piece.depth()).filter(moves).collect_vec();
                let packed = Access {
                    array: add_array(scop, read.array, inner.len()),
                    subscripts: inner.iter().map(|&level| Some(Expr::iterator(level))).collect(),
                    ..read.clone()
                };
                let levels = (0..=depth).chain(inner).collect_vec();
                let write = Access { kind: AccessKind::Write, ..packed.clone() };
                let statement = add_statement(scop, piece, &levels, [read, write])?;
                let mut dimensions = loops(piece, &levels, depth);
                cut_into_blocks(&mut dimensions, &scop[statement], home.len(), machine);
                let position =
                    [home.clone(), vec![copies.pieces.len()], vec![0; dimensions.len() - home.len()]]
                        .concat();
                copies.pieces.push(Piece { statement, conditions: Vec::new(), position, dimensions });
                homes.push((packed.array, home));
                parts.iter_mut().for_each(|part| part.accesses[number] = packed.clone());
                if scop[piece.statement].work.prepares(number)
                    && !parts[0].instance.prepared.contains(&number)
                {
                    prepared.insert(statement, Site { statement: piece.statement, access: number });
                    parts.iter_mut().for_each(|part| part.instance.prepared.push(number));
                }
            }
        }
    }
    Ok(Copies { schedule: copies, prepared })
}

fn add_array(scop: &mut Scop, original: ArrayId, rank: usize) -> ArrayId {
    let extents = vec![None; rank];
    scop.arrays.push(Array {
        extents,
        contiguous: true,
        inspection: Default::default(),
        lifetime: Lifetime::Scratch,
        ..scop[original].clone()
    });
    ArrayId(scop.arrays.len() - 1)
}

/// The copy, whose iterators are these dimensions of `piece`. It runs for exactly the cells that are read.
fn add_statement(
    scop: &mut Scop,
    piece: &Piece,
    levels: &[usize],
    mut accesses: [Access; 2],
) -> Result<StatementId> {
    let rank_of = |level: usize| Expr::iterator(levels.partition_point(|&other| other < level));
    for subscript in accesses.iter_mut().flat_map(|access| &mut access.subscripts).flatten() {
        *subscript = subscript.map_iterators(&rank_of);
    }
    let reader = &scop[piece.statement];
    let behind = |expr: &Expr| expr.offset_iterators(levels.len());
    let in_schedule =
        |&level: &usize| Constraint::equal(rank_of(level), behind(&piece.dimensions[level].expr));
    let instances = reader.domain.and(&Condition::all(piece.conditions.clone())).map(behind);
    let space = scop.space(levels.len() + reader.depth());
    let pairs = space.union(&instances.and(&Condition::all(levels.iter().map(in_schedule).collect())))?;
    let domain = pairs.project_out(space.variables() - reader.depth()..space.variables()).simplify();
    scop.statements.push(Statement {
        iterators: levels.iter().map(|&level| piece.dimensions[level].name.clone()).collect(),
        domain: space.condition(&domain)?,
        work: Work { widest_bytes: scop[accesses[0].array].element_bytes, ..Work::default() },
        dataflow: Vec::new(),
        accesses: accesses.into(),
        origin: Origin::Copy,
        ..reader.clone()
    });
    let copy = scop.statements.len() - 1;
    scop.statements[copy].work.vectorizable = scop[piece.statement].work.vectorizable;
    Ok(StatementId(copy))
}

/// Where threads wait for a copy, they also share in making it.
fn loops(piece: &Piece, levels: &[usize], depth: usize) -> Vec<Dimension> {
    let mut wants_threads = piece.dimensions[depth + 1..].iter().any(|inner| inner.mark == Mark::Parallel);
    let each = levels.iter().enumerate().map(|(index, &level)| {
        let Dimension { name, mark, .. } = &piece.dimensions[level];
        let mark = match mark {
            _ if level <= depth || mark.copies().is_some() => *mark,
            _ if std::mem::take(&mut wants_threads) => Mark::Parallel,
            _ => Mark::Sequential,
        };
        Dimension { mark, ..Dimension::new(Expr::iterator(index), name) }
    });
    each.collect()
}

/// A copy whose lanes cross rows takes one register's worth of rows at a time, and several columns of those.
fn cut_into_blocks(dimensions: &mut Vec<Dimension>, copy: &Statement, home: usize, machine: &Machine) {
    let [.., along, across] = &dimensions[home..] else { return };
    let (native, lane) = (machine.lanes(copy.work.widest_bytes), dimensions.len() - 1);
    let Some(Some(column)) = copy.accesses[0].subscripts.last() else { return };
    let has_whole_vectors = matches!(across.mark, Mark::Vector(lanes) if native > 1 && lanes % native == 0);
    let runs_along_rows =
        slope(column, lane - 1).is_some_and(|it| it.abs() == 1) && !column.uses_iterator(lane);
    if has_whole_vectors && runs_along_rows && along.mark == Mark::Sequential && copy.work.vectorizable {
        let width = native.min(WIDEST_BLOCK);
        let cut = |whole: &Dimension, expr: Expr, mark: Mark| Dimension { expr, mark, ..whole.clone() };
        let blocks = [
            cut(across, across.expr.floor_div(native), Mark::Sequential),
            cut(along, along.expr.floor_div(width), Mark::Sequential),
            cut(along, along.expr.modulo(width), Mark::Unrolled(width)),
            cut(across, across.expr.modulo(native), Mark::Vector(native)),
        ];
        dimensions.splice(lane - 1.., blocks);
    }
}
