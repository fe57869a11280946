//! Which instances must keep their order.

mod conflict;
mod temporary;

use itertools::Itertools;
use kiln_isl::Result;

pub use conflict::Site;
pub(crate) use conflict::conditions;
use conflict::{Conflict, conflicts, pair_space};
pub use temporary::{Temporary, Web};

use crate::{ArrayId, Condition, Constraint, Expr, Lifetime, Scop, StatementId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

/// Pairs of instances that touch the same cell, of which the source runs first in the original order.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependence {
    pub source: StatementId,
    pub target: StatementId,
    pub array: ArrayId,
    pub kind: DependenceKind,
    pub source_access: usize,
    pub target_access: usize,
    /// Over the source's iterators, then the target's. The context is included.
    pub constraints: Vec<Constraint>,
    /// No value flows along it: it goes away if the array, a temporary, is given more storage.
    pub removable: bool,
    /// It only links two terms of a reduction, which may come in either order, or in different lanes or threads.
    pub commutes: bool,
}

/// A schedule is correct exactly if it respects those that are not removable. Pairs whose order follows from
/// others may be left out.
#[derive(Clone, Debug, Default)]
pub struct Dependences {
    all: Vec<Dependence>,
    temporaries: Vec<Temporary>,
}

impl Dependences {
    /// The dependences of a program for which Kiln chooses the storage of temporaries.
    pub fn of(scop: &Scop) -> Result<Dependences> {
        Dependences::moving(scop, |_| true)
    }

    /// The dependences of a program whose arrays stay as they are declared. None is removable.
    pub fn in_memory(scop: &Scop) -> Result<Dependences> {
        Dependences::moving(scop, |_| false)
    }

    /// The dependences if only some arrays may be given more storage.
    pub fn moving(scop: &Scop, may_move: impl Fn(ArrayId) -> bool) -> Result<Dependences> {
        let mut sites = vec![Vec::new(); scop.arrays.len()];
        for statement in scop.statement_ids() {
            for (access, details) in scop[statement].accesses.iter().enumerate() {
                sites[details.array.0].push(Site { statement, access });
            }
        }
        let mut found = Dependences::default();
        for (array, sites) in scop.array_ids().zip(&sites).filter(|(_, sites)| !sites.is_empty()) {
            let temporary = match may_move(array) {
                true => Temporary::find(scop, array, sites)?,
                false => Temporary::as_declared(scop, array, sites),
            };
            let distinct: Vec<Site> =
                sites.iter().copied().filter(|site| !repeats_a_read(scop, *site)).collect();
            let first = found.all.len();
            for (&source, &target) in distinct.iter().cartesian_product(&distinct) {
                found.add(scop, source, target, temporary.as_ref())?;
            }
            let is_reused = found.all[first..].iter().any(|dependence| dependence.removable);
            // Its final value is copied out as soon as the last term is in.
            if is_reused && scop[array].lifetime == Lifetime::Outside {
                found.all[first..].iter_mut().for_each(|dependence| dependence.commutes = false);
            }
            if is_reused || matches!(scop[array].lifetime, Lifetime::Local { .. }) {
                found.temporaries.extend(temporary);
            }
        }
        Ok(found)
    }

    fn add(&mut self, scop: &Scop, source: Site, target: Site, temporary: Option<&Temporary>) -> Result<()> {
        let kind = match (source.of(scop).is_write(), target.of(scop).is_write()) {
            (true, false) => DependenceKind::Flow,
            (false, true) => DependenceKind::Anti,
            (true, true) => DependenceKind::Output,
            (false, false) => return Ok(()),
        };
        let [first, second] = [source, target].map(|site| scop[site.statement].combination_in(site.access));
        let is_reduction = first.is_some() && first == second;
        for conflict in conflicts(scop, source, target)? {
            let removable = temporary.is_some_and(|it| !it.shares_copy(source, target, conflict.same_loops));
            let nearest = nearest_pairs(scop, source, target, &conflict)?;
            self.all.extend(nearest.unwrap_or(vec![conflict.constraints]).into_iter().map(|constraints| {
                Dependence {
                    source: source.statement,
                    target: target.statement,
                    array: source.of(scop).array,
                    kind,
                    source_access: source.access,
                    target_access: target.access,
                    constraints,
                    removable,
                    commutes: is_reduction && !removable,
                }
            }));
        }
        Ok(())
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Dependence> {
        self.all.iter()
    }

    /// The arrays whose storage is chosen after scheduling. Every local array that is used is among them.
    pub fn temporaries(&self) -> &[Temporary] {
        &self.temporaries
    }
}

fn repeats_a_read(scop: &Scop, site: Site) -> bool {
    !site.of(scop).is_write() && scop[site.statement].accesses[..site.access].contains(site.of(scop))
}

/// Keeps only the nearest instance of the write: the farther ones are ordered through it, by the write's
/// dependence on itself. This leaves constant distances where there are any. `None` if it is not that simple.
fn nearest_pairs(
    scop: &Scop,
    source: Site,
    target: Site,
    conflict: &Conflict,
) -> Result<Option<Vec<Vec<Constraint>>>> {
    const MOST_CASES: usize = 2;
    let is_affine = |constraint: &Constraint| constraint.expr.is_affine();
    let write = if source.of(scop).is_write() { source } else { target };
    let depth = scop[write.statement].depth();
    let in_iterator_order = scop.original.pieces_of(write.statement).all(|piece| {
        piece.conditions.is_empty()
            && piece.dimensions.iter().map(|it| it.expr.clone()).eq((0..depth).map(Expr::iterator))
    });
    // The terms of a reduction may change their order, so that none stands for the others.
    if !in_iterator_order
        || scop[write.statement].combination_in(write.access).is_some()
        || [source, target].iter().any(|site| site.of(scop).exact_subscripts().is_none())
        || !conflict.constraints.iter().all(is_affine)
    {
        return Ok(None);
    }

    // isl keeps the last point of the trailing variables: put the write there, negated if the first is wanted.
    let space = pair_space(scop, source.statement, target.statement);
    let given = space.iterators - depth;
    let rotate = |by: usize| move |index: usize| Expr::iterator((index + by) % space.iterators);
    let negate = |index: usize| Expr::iterator(index) * if index < given { 1 } else { -1 };
    let (there, back): (&dyn Fn(usize) -> Expr, &dyn Fn(usize) -> Expr) =
        if source.of(scop).is_write() { (&rotate(given), &rotate(depth)) } else { (&negate, &negate) };
    let pairs = Condition::all(conflict.constraints.clone()).map(|expr| expr.map_iterators(there));
    let nearest = space.union(&pairs)?.last_for_each(space.parameters + given).simplify();
    let nearest = space.condition(&nearest)?.map(|expr| expr.map_iterators(back));
    Ok((nearest.cases.len() <= MOST_CASES && nearest.constraints().all(is_affine)).then_some(nearest.cases))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sets::extremes;
    use crate::sketch::sketch;

    fn web_depths(text: &str) -> Vec<(String, Vec<usize>)> {
        let scop = sketch(text);
        let depths =
            |it: &Temporary| (scop[it.array].name.clone(), it.webs.iter().map(|web| web.depth).collect());
        Dependences::of(&scop).unwrap().temporaries().iter().map(depths).collect()
    }

    #[test]
    fn a_reduction_depends_only_on_its_previous_step() {
        let scop = sketch("for i in 0..N { for k in 0..N { x[i] += A[i][k]; } }");
        let dependences = Dependences::of(&scop).unwrap();
        assert_eq!(dependences.iter().count(), 3);
        for dependence in dependences.iter() {
            let distance = Expr::iterator(3) - Expr::iterator(1);
            assert_eq!(extremes(&dependence.constraints, &distance), Ok((Some(1), Some(1))));
        }
    }

    #[test]
    fn a_reused_scalar_splits_into_webs() {
        let text = "for i in 0..N {
            for j in 0..N { s = 0; for k in 0..N { s += A[i][k]; } B[i][j] = s; }
            s = 1; for k in 0..N { s *= A[i][k]; } x[i] = s;
        }";
        assert_eq!(web_depths(text), [("s".to_owned(), vec![2, 1])]);
    }

    #[test]
    fn a_value_from_before_the_region_pins_its_array() {
        assert_eq!(web_depths("for i in 0..N { x[i] = s; s = y[i]; }"), []);
        assert_eq!(web_depths("for i in 0..N { for k in 0..M { s = y[k]; } x[i] = s; }"), []);
    }

    #[test]
    fn the_final_write_is_the_last_iteration() {
        let scop = sketch("for i in 0..N { s = y[i]; x[i] = s; }");
        let dependences = Dependences::of(&scop).unwrap();
        let last =
            dependences.temporaries()[0].final_writes(&scop, Site { statement: StatementId(0), access: 1 });
        let last = last.unwrap();
        assert_eq!([0, 3, 4].map(|i| last.holds(&[i], &[5])), [false, false, true]);
    }
}
