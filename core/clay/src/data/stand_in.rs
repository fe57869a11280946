//! On real IR the program's own arrays keep their layout. A buffer of Kiln's takes an array's place for the
//! whole region, and whatever the script does not copy in and out itself is copied at the start and the end.
//!
//! Until the script ends, the buffer counts as memory that is already filled, so no position moves.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::sets::Space;
use kiln_scop::{Access, Array, ArrayId, Lifetime, Origin, Schedule, Scop, Site};

use super::copies::{Cell, add_copy, first_piece, insert};
use super::layout::Edit;
use super::{OWNED, add_array, is_taken, show, sites};
use crate::run::Interpreter;
use crate::run::call::{Call, Result};

pub(crate) struct StandIn {
    pub array: ArrayId,
    pub original: ArrayId,
    /// Subscript `p` of the buffer is subscript `order[p]` of the original.
    order: Vec<usize>,
}

impl Interpreter<'_> {
    pub(super) fn replace(&mut self, call: &Call, original: ArrayId, array: ArrayId) -> Result {
        let scop = self.scop.clone();
        let name = &scop[original].name;
        let is_local = |id: ArrayId| matches!(scop[id].lifetime, Lifetime::Local { .. });
        if !is_local(array) || sites(&scop, array).next().is_some() {
            let message = format!(
                "`{}` is in use, so putting it in the place of `{name}` would change the results",
                scop[array].name
            );
            return Err(call.error_in("other_array", message).with_help("make a new array with `add_array`"));
        }
        if is_local(original)
            || self.stand_ins.iter().any(|it| it.array == original || it.original == original)
        {
            return Err(call.error_in("array", format!("`{name}` already lives in a buffer of Kiln's")));
        }
        let all = sites(&scop, original).collect_vec();
        for &site in &all {
            let reason = match site.of(&scop) {
                access if access.exact_subscripts().is_none() => "it is not known which cells are touched by",
                access if access.is_write() && access.conditional => {
                    "data decides which cells are written by"
                }
                _ => continue,
            };
            return Err(
                call.error(format!("`{name}` cannot be copied in and out: {reason} {}", show(&scop, site)))
            );
        }
        let changed = self.edit_scop();
        let (name, lifetime) = (scop[array].name.clone(), Lifetime::Outside);
        changed.arrays[array.0] = Array { name, lifetime, contiguous: true, ..scop[original].clone() };
        Edit::Replace(array).apply(changed, original, &all);
        self.stand_ins.push(StandIn { array, original, order: (0..scop[original].extents.len()).collect() });
        Ok(())
    }

    pub(super) fn reorder_subscripts(
        &mut self,
        call: &Call,
        mut array: ArrayId,
        order: &[usize],
        chosen: &[Site],
    ) -> Result {
        require_whole(call, array, chosen)?;
        let is_local = matches!(self.scop[array].lifetime, Lifetime::Local { .. });
        if !is_local && self.stand_ins.iter().all(|it| it.array != array) {
            let mut name = format!("{}_copy", self.scop[array].name);
            while is_taken(&self.scop, &name) {
                name.push('_');
            }
            let buffer = add_array(self.edit_scop(), name);
            self.replace(call, std::mem::replace(&mut array, buffer), buffer)?;
        }
        let all = sites(&self.scop, array).collect_vec();
        // The host matches the code of unknown subscripts to their places by counting.
        let swaps_unknowns = |site: &&Site| {
            !order.iter().filter(|&&old| site.of(&self.scop).subscripts[old].is_none()).is_sorted()
        };
        if let Some(&site) = all.iter().find(swaps_unknowns) {
            return Err(call.error(format!(
                "the unknown subscripts of {} must keep their order",
                show(&self.scop, site)
            )));
        }
        Edit::Reorder(order.to_vec()).apply(self.edit_scop(), array, &all);
        if let Some(stand_in) = self.stand_ins.iter_mut().find(|it| it.array == array) {
            stand_in.order = order.iter().map(|&old| stand_in.order[old]).collect();
        }
        Ok(())
    }

    /// What a `datacopy` reads and writes.
    pub(super) fn cells_of_stand_in(&self, call: &Call, to: ArrayId, from: ArrayId) -> Result<[Cell; 2]> {
        let is_pair = |it: &&StandIn| [(to, from), (from, to)].contains(&(it.array, it.original));
        let stand_in = self.stand_ins.iter().find(is_pair).ok_or_else(|| {
            let (to, from) = (&call.scop[to].name, &call.scop[from].name);
            call.error(format!("neither of `{to}` and `{from}` has taken the other's place, so the copy could change the results"))
                .with_help("call `add_array` and `replace_array` first")
        })?;
        let is_inward = stand_in.array == to;
        let need =
            format!("{} `{}`", if is_inward { "access" } else { "write" }, call.scop[stand_in.array].name);
        let fits = |access: &Access| access.array == stand_in.array && (is_inward || access.is_write());
        let site = self.model_site(call, fits, &need)?;
        if call.scop[site.statement].origin == Origin::Copy {
            return Err(call.error_in("other_statement", "name a statement of the program, not another copy"));
        }
        Ok(stand_in.cells(site.of(call.scop).subscripts.clone(), is_inward))
    }
}

/// An array has one layout throughout the region.
pub(super) fn require_whole(call: &Call, array: ArrayId, chosen: &[Site]) -> Result {
    let is_missed = |site: &Site| call.scop[site.statement].origin != Origin::Copy && !chosen.contains(site);
    sites(call.scop, array).find(is_missed).map_or(Ok(()), |site| {
        let message =
            format!("{} lies outside the target and would keep the old layout", show(call.scop, site));
        Err(call.error_in("target", message).with_help("aim at the whole region, `[]`"))
    })
}

impl StandIn {
    /// What a copy of the buffer's cell at `subscripts` reads and writes.
    fn cells(&self, subscripts: Vec<Option<Expr>>, is_inward: bool) -> [Cell; 2] {
        let as_declared = self.order.iter().zip(&subscripts).sorted().map(|pair| pair.1.clone()).collect();
        let (outer, inner) = ((self.original, as_declared), (self.array, subscripts));
        if is_inward { [outer, inner] } else { [inner, outer] }
    }

    /// Hands the buffer over to Kiln, and adds the copies that the script has left out.
    pub fn complete(&self, scop: &mut Scop, schedule: &mut Schedule) -> kiln_scop::Result<()> {
        scop.arrays[self.array.0].lifetime = OWNED;
        let (copies, uses): (Vec<_>, Vec<_>) =
            sites(scop, self.array).partition(|site| scop[site.statement].origin == Origin::Copy);
        let space = Space { parameters: scop.parameters.len(), iterators: self.order.len() };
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

/// The cells that these accesses touch, with an iterator for each subscript.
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
