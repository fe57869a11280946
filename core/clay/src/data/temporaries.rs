//! `dimprivatize` and `dimcontract` on real IR. Kiln sizes a temporary once the schedule is known, with as many
//! copies and as few cells as that needs. So these two rewrite nothing: they make sure that the array is such a
//! temporary, and that it can have the shape asked for.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::sets::{self, Space};
use kiln_scop::{ArrayId, Dependence, DependenceKind, Dependences, Lifetime, Piece, Schedule, Scop, Site};

use super::stand_in::require_whole;
use super::{OWNED, show, sites};
use crate::run::Interpreter;
use crate::run::call::{Call, Result};
use crate::step::counted;

/// A temporary whose subscripts the script has added to or deleted.
pub(crate) struct Reshaped {
    array: ArrayId,
    /// Those that the script sees. `None` is one that it has added.
    subscripts: Vec<Option<usize>>,
    /// Each deleted subscript, with the index of the directive.
    deleted: Vec<(usize, usize)>,
}

impl Interpreter<'_> {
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
        if let Some(&site) = chosen.iter().find(|site| site.of(scop).exact_subscripts().is_none()) {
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
        let space = Space { parameters: scop.parameters.len(), iterators: reader.depth() };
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

impl Reshaped {
    /// A `dimcontract` that the final schedule does not allow: the index of the directive, and why.
    pub fn refusal(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
    ) -> kiln_scop::Result<Option<(usize, String)>> {
        let webs =
            dependences.temporaries().iter().filter(|it| it.array == self.array).flat_map(|it| &it.webs);
        for (&(subscript, directive), web) in self.deleted.iter().cartesian_product(webs) {
            let uses = web
                .sites
                .iter()
                .flat_map(|&site| schedule.pieces_of(site.statement).map(move |it| (site, it)));
            let uses = uses.collect_vec();
            let loops = private_loops(scop, dependences, &uses)?;
            for (&(one, first), &(other, second)) in uses.iter().cartesian_product(&uses) {
                let offset = scop[one.statement].depth();
                let value = |site: Site| site.of(scop).subscripts[subscript].clone().unwrap_or_default();
                let mut pairs = together(first, second, offset, loops);
                pairs.extend(
                    (0..web.depth).map(|index| {
                        Constraint::equal(Expr::iterator(index), Expr::iterator(offset + index))
                    }),
                );
                pairs.push(Constraint::less(value(one), value(other).offset_iterators(offset)));
                let domains = scop[one.statement]
                    .domain
                    .and(&scop[other.statement].domain.map(|it| it.offset_iterators(offset)));
                for case in domains.and(&scop.context).and(&Condition::all(pairs)).cases {
                    if !sets::is_empty(&case)? {
                        let users =
                            [one, other].into_iter().dedup().map(|site| show(scop, site)).join(" and ");
                        let message = format!(
                            "`{}` cannot lose that subscript: in the final order, {users} may need cells that \
                             differ in it at the same time",
                            scop[self.array].name
                        );
                        return Ok(Some((directive, message)));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// How many outer loops hold all the uses, and pass no value from one iteration to another.
fn private_loops(
    scop: &Scop,
    dependences: &Dependences,
    uses: &[(Site, &Piece)],
) -> kiln_scop::Result<usize> {
    let mut loops = uses.iter().map(|it| it.1.shared_loops(uses[0].1)).min().unwrap_or(0);
    for dependence in dependences.iter().filter(|it| !it.removable) {
        let at = |statement, access| {
            uses.iter().filter(move |it| it.0 == Site { statement, access }).map(|it| it.1)
        };
        let offset = scop[dependence.source].depth();
        let sources = at(dependence.source, dependence.source_access);
        for (source, target) in sources.cartesian_product(at(dependence.target, dependence.target_access)) {
            let pairs = [dependence.constraints.clone(), together(source, target, offset, 0)].concat();
            for (depth, tie) in ties(source, target, offset).take(loops).enumerate() {
                if !sets::implies(&pairs, &tie)? {
                    loops = depth;
                    break;
                }
            }
        }
    }
    Ok(loops)
}

fn ties(first: &Piece, second: &Piece, offset: usize) -> impl Iterator<Item = Constraint> {
    let dimensions = first.dimensions.iter().zip(&second.dimensions);
    dimensions
        .map(move |(one, other)| Constraint::equal(one.expr.clone(), other.expr.offset_iterators(offset)))
}

/// That two instances, the second's iterators starting at `offset`, lie in these pieces and agree in `loops` dates.
fn together(first: &Piece, second: &Piece, offset: usize, loops: usize) -> Vec<Constraint> {
    let moved = second.conditions.iter().map(|condition| condition.map(|it| it.offset_iterators(offset)));
    first.conditions.iter().cloned().chain(moved).chain(ties(first, second, offset).take(loops)).collect()
}
