//! Whether the final schedule lets a temporary do without the subscripts that a script has deleted.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::{ArrayId, Dependences, Schedule, Scop, Site, legality, sets};

use super::arrays::show;

/// A temporary whose subscripts the script has added to or deleted.
pub(crate) struct Reshaped {
    pub array: ArrayId,
    /// Those that the script sees. `None` is one that it has added.
    pub subscripts: Vec<Option<usize>>,
    /// Each deleted subscript, with the index of the directive.
    pub deleted: Vec<(usize, usize)>,
}

impl Reshaped {
    /// A `dimcontract` that the final schedule does not allow: the index of the directive, and why.
    pub fn refusal(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
    ) -> kiln_scop::Result<Option<(usize, String)>> {
        let kept = dependences.iter().filter(|it| !it.removable).collect_vec();
        let webs =
            dependences.temporaries().iter().filter(|it| it.array == self.array).flat_map(|it| &it.webs);
        for (&(subscript, directive), web) in self.deleted.iter().cartesian_product(webs) {
            let uses = web
                .sites
                .iter()
                .flat_map(|&site| schedule.pieces_of(site.statement).map(move |it| (site, it)));
            let uses = uses.collect_vec();
            let loops = legality::private_loops(scop, schedule, web, &kept, usize::MAX)?;
            for (&(one, first), &(other, second)) in uses.iter().cartesian_product(&uses) {
                let offset = scop[one.statement].depth();
                let value = |site: Site| site.of(scop).subscripts[subscript].clone().unwrap_or_default();
                let dimensions = first
                    .dimensions
                    .iter()
                    .zip(&second.dimensions)
                    .take(loops)
                    .map(|(one, other)| (one.expr.clone(), other.expr.clone()));
                let tied = dimensions
                    .chain((0..web.depth).map(|index| (Expr::iterator(index), Expr::iterator(index))));
                let mut pairs = first.conditions_with(second, offset);
                pairs.extend(tied.map(|(one, other)| Constraint::equal(one, other.offset_iterators(offset))));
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
