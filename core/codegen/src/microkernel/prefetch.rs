//! Prefetches where the next cells are in another row, which the processor cannot foresee.

use kiln_math::Expr;
use kiln_scop::{Lifetime, Scop};
use kiln_target::Machine;

use crate::{Cell, Code, Lanes};

/// How many rows ahead a copy asks for its source.
pub const ROWS_AHEAD: i64 = 8;

/// For a vector that lies along a row of the program's memory, the one that comes `steps` later in the loop at `level`.
pub fn ahead(scop: &Scop, cell: &Cell, level: usize, steps: i64) -> Option<Code> {
    let (array, (column, rows)) = (&scop[cell.array], cell.subscripts.split_last()?);
    let is_vector = cell.lanes.stride(column) == Some(1)
        && rows.iter().all(|row| !row.uses_iterator(cell.lanes.variable))
        && 2 * cell.lanes.count as usize * array.element_bytes >= Machine::LINE_BYTES;
    let changes_row = rows.iter().any(|row| row.uses_iterator(level));
    // Where a vector straddles two lines, the first is also its left neighbour's.
    let later = |subscript: &Expr| {
        cell.lanes
            .pick(cell.lanes.count - 1, &subscript.replace_iterator(level, &(Expr::iterator(level) + steps)))
    };
    let cell = Cell {
        array: cell.array,
        subscripts: cell.subscripts.iter().map(later).collect(),
        lanes: Lanes::NONE,
    };
    (is_vector && changes_row && array.contiguous && array.lifetime == Lifetime::Outside)
        .then_some(Code::Prefetch { cell })
}
