//! On real IR the program's own arrays keep their layout. A buffer of Kiln's takes an array's place for the
//! whole region, and whatever the script does not copy in and out itself is copied at the start and the end.
//!
//! Until the script ends, the buffer counts as memory that is already filled, so no position moves.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::sets::Space;
use kiln_scop::{ArrayId, Origin, Schedule, Scop, Site};

use super::arrays::{OWNED, sites};
use super::copies::{Reference, add_copy, first_piece, insert};

pub(crate) struct StandIn {
    pub array: ArrayId,
    pub original: ArrayId,
    /// Subscript `p` of the buffer is subscript `order[p]` of the original.
    pub order: Vec<usize>,
}

impl StandIn {
    /// What a copy of the buffer's cell at `subscripts` reads and writes.
    pub fn cells(&self, subscripts: Vec<Option<Expr>>, is_inward: bool) -> [Reference; 2] {
        let as_declared = self.order.iter().zip(&subscripts).sorted().map(|pair| pair.1.clone()).collect();
        let (outer, inner) = ((self.original, as_declared), (self.array, subscripts));
        if is_inward { [outer, inner] } else { [inner, outer] }
    }

    /// Hands the buffer over to Kiln, and adds the copies that the script has left out.
    pub fn complete(&self, scop: &mut Scop, schedule: &mut Schedule) -> kiln_scop::Result<()> {
        scop.arrays[self.array.0].lifetime = OWNED;
        let (copies, uses): (Vec<_>, Vec<_>) =
            sites(scop, self.array).partition(|site| scop[site.statement].origin == Origin::Copy);
        let space = scop.space(self.order.len());
        for is_inward in [true, false] {
            // Reads need a copy that writes the buffer, and writes need one that reads it.
            let needed =
                footprint(scop, space, uses.iter().filter(|it| it.of(scop).is_write() != is_inward))?;
            let done =
                footprint(scop, space, copies.iter().filter(|it| it.of(scop).is_write() == is_inward))?;
            let missing = space.union(&needed)?.subtract(&space.union(&done)?).simplify().disjoint();
            if missing.is_empty()? {
                continue;
            }
            let iterators = (1..=space.iterators).map(|number| format!("c{number}")).collect();
            let cells =
                self.cells((0..space.iterators).map(|it| Some(Expr::iterator(it))).collect(), is_inward);
            let place = |schedule: &Schedule| if is_inward { 0 } else { schedule.child_count(&[]) };
            let (domain, nest) = (space.condition(&missing)?, place(&scop.original));
            let copy = add_copy(scop, uses[0].statement, iterators, domain, cells, nest);
            insert(schedule, first_piece(scop, copy), place(schedule));
        }
        Ok(())
    }
}

/// The cells that these accesses reach, with an iterator for each subscript.
fn footprint<'a>(
    scop: &Scop,
    cells: Space,
    sites: impl Iterator<Item = &'a Site>,
) -> kiln_scop::Result<Condition> {
    let (rank, mut all) = (cells.iterators, cells.union(&Condition::never())?);
    for site in sites {
        let statement = &scop[site.statement];
        let space = Space { iterators: rank + statement.depth(), ..cells };
        let subscripts = site.of(scop).subscripts.iter().flatten().enumerate();
        let at_cell =
            subscripts.map(|(index, it)| Constraint::equal(Expr::iterator(index), it.offset_iterators(rank)));
        let pairs =
            statement.domain.map(|it| it.offset_iterators(rank)).and(&Condition::all(at_cell.collect()));
        all = all.union(&space.union(&pairs)?.project_out(cells.variables()..space.variables()));
    }
    cells.condition(&all.simplify())
}
