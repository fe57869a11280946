//! `dimprivatize` and `dimcontract` on real IR. Kiln sizes a temporary once the schedule is known, with as many
//! copies and as few cells as that needs. So these two rewrite nothing: they make sure that the array is such a
//! temporary, and that it can have the shape asked for.

use kiln_scop::sets::Space;
use kiln_scop::{ArrayId, Dependence, DependenceKind, Dependences, Lifetime, Scop, Site};

use super::arrays::{OWNED, show, sites};
use super::draft::Draft;
use super::layout::require_whole;
use super::reshaped::Reshaped;
use crate::call::{Call, Result};
use crate::step::counted;

impl Draft<'_> {
    pub(super) fn require_plain_shape(&self, call: &Call, array: ArrayId) -> Result {
        if self.reshaped.iter().any(|it| it.array == array) {
            return Err(
                call.error("on real IR, `dimreorder` must come before `dimprivatize` and `dimcontract`")
            );
        }
        Ok(())
    }

    fn shape(&mut self, array: ArrayId) -> &mut Reshaped {
        let index = self.reshaped.iter().position(|it| it.array == array).unwrap_or_else(|| {
            let subscripts = (0..self.scop[array].extents.len()).map(Some).collect();
            self.reshaped.push(Reshaped { array, subscripts, deleted: Vec::new() });
            self.reshaped.len() - 1
        });
        &mut self.reshaped[index]
    }

    pub(super) fn privatize(
        &mut self,
        call: &Call,
        array: ArrayId,
        iterator: usize,
        chosen: &[Site],
    ) -> Result {
        self.shape(array).subscripts.push(None);
        if self.options.skip_check {
            return Ok(());
        }
        let dependences = self.dependences().map_err(|why| call.error(why))?;
        let webs = dependences.temporaries().iter().flat_map(|temporary| &temporary.webs);
        let is_private = |site: &Site| {
            let is_alone = dependences.iter().all(|it| it.array != array) && site.of(call.scop).is_write();
            is_alone || webs.clone().any(|web| web.depth > iterator && web.sites.contains(site))
        };
        if let Some(site) = chosen.iter().find(|site| !is_private(site)) {
            let (name, iterator) = (&call.scop[array].name, &call.scop[site.statement].iterators[iterator]);
            return Err(call.error(format!(
                "`{name}` cannot be private to loop {iterator}: a value in it may come from another iteration, or \
                 from outside the loop"
            )));
        }
        Ok(())
    }

    pub(super) fn contract(
        &mut self,
        call: &Call,
        array: ArrayId,
        subscript: usize,
        chosen: &[Site],
    ) -> Result {
        let (scop, directive) = (call.scop, self.states.len());
        let name = &scop[array].name;
        require_whole(call, array, chosen)?;
        let refuse = |reason: String| Err(call.error(format!("`{name}` cannot lose a subscript: {reason}")));
        if let Some(&site) = chosen.iter().find(|site| !site.of(scop).is_exact()) {
            return refuse(format!("it is not known which cells are touched by {}", show(scop, site)));
        }
        match scop[array].lifetime {
            Lifetime::Outside => {
                return refuse("the program may use all its cells outside the region".to_owned());
            }
            Lifetime::Scratch if self.options.skip_check => self.edit_scop().arrays[array.0].lifetime = OWNED,
            Lifetime::Scratch => match call.decide(|| read_of_old_contents(scop, array))? {
                Some(site) => {
                    return refuse(format!("{} may read what it held before the region", show(scop, site)));
                }
                None => self.edit_scop().arrays[array.0].lifetime = OWNED,
            },
            Lifetime::Local { .. } => {}
        }
        let shape = self.shape(array);
        if subscript >= shape.subscripts.len() {
            let count = counted(shape.subscripts.len(), "subscript");
            return Err(call.error_in(
                "subscript",
                format!("`{name}` has {count}, so there is no subscript {}", subscript + 1),
            ));
        }
        shape.deleted.extend(shape.subscripts.remove(subscript).map(|deleted| (deleted, directive)));
        Ok(())
    }
}

fn read_of_old_contents(scop: &Scop, array: ArrayId) -> kiln_scop::Result<Option<Site>> {
    let dependences = Dependences::in_memory(scop)?;
    for read in sites(scop, array).filter(|site| !site.of(scop).is_write()) {
        let reader = &scop[read.statement];
        let space = scop.space(reader.depth());
        let mut unserved = space.union(&reader.domain.and(&scop.context))?;
        // A read that repeats another has no dependences of its own.
        let serves = |it: &&Dependence| {
            (it.kind, it.target) == (DependenceKind::Flow, read.statement)
                && reader.accesses[it.target_access] == *read.of(scop)
                && !scop[it.source].accesses[it.source_access].conditional
        };
        for flow in dependences.iter().filter(serves) {
            let writers = scop[flow.source].depth();
            let pairs = Space { iterators: writers + space.iterators, ..space }.set(&flow.constraints)?;
            unserved = unserved.subtract(&pairs.project_out(space.parameters..space.parameters + writers));
        }
        if !unserved.is_empty()? {
            return Ok(Some(read));
        }
    }
    Ok(None)
}
