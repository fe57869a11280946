//! `replace_array` and `dimreorder` on real IR, where a buffer stands in for the array.

use itertools::Itertools;
use kiln_scop::{Array, ArrayId, Lifetime, Site};

use super::arrays::{add_array, is_taken, show, sites};
use super::draft::Draft;
use super::layout::{Edit, require_whole};
use super::stand_in::StandIn;
use crate::call::{Call, Result};

impl Draft<'_> {
    pub(super) fn replace(&mut self, call: &Call, original: ArrayId, array: ArrayId) -> Result {
        let scop = self.scop.clone();
        let name = &scop[original].name;

        if !scop[array].is_local() || sites(&scop, array).next().is_some() {
            let message = format!(
                "`{}` is in use, so putting it in the place of `{name}` would change the results",
                scop[array].name
            );
            return Err(call.error_in("other_array", message).with_help("make a new array with `add_array`"));
        }
        if scop[original].is_local()
            || self.stand_ins.iter().any(|it| it.array == original || it.original == original)
        {
            return Err(call.error_in("array", format!("`{name}` already lives in a buffer of Kiln's")));
        }
        let all = sites(&scop, original).collect_vec();
        for &site in &all {
            let reason = match site.of(&scop) {
                access if !access.is_exact() => "it is not known which cells are touched by",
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
        if !self.scop[array].is_local() && self.stand_ins.iter().all(|it| it.array != array) {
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
}
