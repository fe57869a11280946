//! Whether the final schedule lets a temporary do without the subscripts that a script has deleted.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::{ArrayId, Dependences, Piece, Schedule, Scop, Site, sets};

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

/// That two instances, the second's iterators starting at `offset`, lie in these pieces and agree in `loops` dimensions.
fn together(first: &Piece, second: &Piece, offset: usize, loops: usize) -> Vec<Constraint> {
    let moved = second.conditions.iter().map(|condition| condition.map(|it| it.offset_iterators(offset)));
    first.conditions.iter().cloned().chain(moved).chain(ties(first, second, offset).take(loops)).collect()
}
