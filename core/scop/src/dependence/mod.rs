//! Which instances must keep their order.

mod conflict;
mod coverage;
mod temporary;

use std::cmp::Reverse;

use itertools::Itertools;
use kiln_isl::{Result, Undecided, spend, with_budget};
use rustc_hash::FxHashMap;

use conflict::{Conflict, Emptiness, conflicts, orderings};
pub use temporary::{Temporary, Web};

use crate::{ArrayId, Phase, Piece, Scop, Site, StatementId};
use kiln_math::{Condition, Constraint, Expr};

/// Ordered pairs of accesses to one array, of which at least one writes.
const MOST_PAIRS: usize = 200_000;
/// One temporary, or one pair, may take this part of its phase's budget.
const SHARE: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

/// Pairs of instances that access the same cell, of which the source runs first in the original order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    /// Finding the pairs was too costly, so it has all that could be among them.
    pub is_assumed: bool,
}

impl Dependence {
    /// Its pairs whose ends lie in these pieces.
    pub fn between(&self, scop: &Scop, source: &Piece, target: &Piece) -> Vec<Constraint> {
        [self.constraints.clone(), source.conditions_with(target, scop[self.source].depth())].concat()
    }
}

/// A schedule is correct exactly if it respects those that are not removable. Pairs whose order follows from
/// others may be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependences {
    all: Vec<Dependence>,
    temporaries: Vec<Temporary>,
    is_approximate: bool,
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

    /// The dependences if only some arrays may be given more storage. This has budgets of its own, so that every
    /// caller gets the same answer. Past them, arrays stay where they are and dependences are assumed.
    pub fn moving(scop: &Scop, may_move: impl Fn(ArrayId) -> bool) -> Result<Dependences> {
        if !Dependences::can_be_listed(scop) {
            return Err(Undecided::OverBudget);
        }
        let (sites, mut found) = (sites_by_array(scop), Dependences::default());
        let temporary = |(array, sites): (ArrayId, &Vec<Site>)| match may_move(array) {
            _ if sites.is_empty() => Ok(None),
            true => Ok(found
                .within(Phase::Temporaries.operations(scop) / SHARE, || Temporary::find(scop, array, sites))?
                .unwrap_or_else(|| Temporary::as_declared(scop, array, sites))),
            false => Ok(Temporary::as_declared(scop, array, sites)),
        };
        let temporaries: Vec<_> = Phase::Temporaries
            .run(scop, || scop.array_ids().zip(&sites).map(temporary).collect::<Result<_>>())?;
        found.all = Phase::Dependences.run(scop, || found.between_all(scop, &sites, &temporaries))?;
        // The caller's budget may have run out before these did.
        spend(0)?;

        let mut by_array = found.all.chunk_by_mut(|left, right| left.array == right.array).peekable();
        for temporary in temporaries.into_iter().flatten() {
            while by_array.next_if(|own| own[0].array < temporary.array).is_some() {}
            let own = by_array.next_if(|own| own[0].array == temporary.array).unwrap_or_default();
            let is_reused = own.iter().any(|it| it.removable);
            // Its final value is copied out as soon as the last term is in.
            if is_reused && temporary.outlives_region(scop) {
                own.iter_mut().for_each(|dependence| dependence.commutes = false);
            }
            if is_reused || scop[temporary.array].is_local() || scop[temporary.array].is_large_scratch() {
                found.temporaries.push(temporary);
            }
        }
        Ok(found)
    }

    /// Whether the region has few enough accesses for its dependences to be found, or at least assumed.
    pub fn can_be_listed(scop: &Scop) -> bool {
        sites_by_array(scop).iter().flat_map(|sites| pairs(scop, sites)).nth(MOST_PAIRS).is_none()
    }

    /// Whether a budget has made them stricter than they need be.
    pub fn is_approximate(&self) -> bool {
        self.is_approximate
    }

    /// `None` if the answer costs more than `operations`.
    fn within<T>(&mut self, operations: u64, question: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        match spend(0).and_then(|()| with_budget(operations, question)) {
            Err(Undecided::OverBudget) => {
                self.is_approximate = true;
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// The pairs with the most loops in common go first. So if the budget runs out, it is the order between nests
    /// that is assumed, and each can still be optimized alone.
    fn between_all(
        &mut self,
        scop: &Scop,
        sites: &[Vec<Site>],
        temporaries: &[Option<Temporary>],
    ) -> Result<Vec<Dependence>> {
        let pieces = scop.statement_ids().map(|id| scop.original.pieces_of(id).next()).collect_vec();
        let shared_loops = |(source, target): (Site, Site)| {
            Some(pieces[source.statement.0]?.shared_loops(pieces[target.statement.0]?))
        };
        let pairs = sites.iter().flat_map(|sites| pairs(scop, sites)).collect_vec();
        let (mut found, mut answers) = (vec![Vec::new(); pairs.len()], Answers::default());
        let share = Phase::Dependences.operations(scop) / SHARE;
        for index in (0..pairs.len()).sorted_by_key(|&index| Reverse(shared_loops(pairs[index]))) {
            let (source, target) = pairs[index];
            let exact = self.within(share, || exact_pairs(scop, source, target, &mut answers))?;
            let (is_assumed, array) = (exact.is_none(), source.of(scop).array);
            let kind = match (source.of(scop).is_write(), target.of(scop).is_write()) {
                (true, false) => DependenceKind::Flow,
                (false, _) => DependenceKind::Anti,
                (true, true) => DependenceKind::Output,
            };
            let [first, second] = [source, target].map(|it| scop[it.statement].combination_in(it.access));
            let dependence = |Conflict { same_loops, constraints, .. }| {
                let temporary = temporaries[array.0].as_ref();
                let removable = temporary.is_some_and(|it| !it.shares_copy(source, target, same_loops));
                Dependence {
                    source: source.statement,
                    target: target.statement,
                    array,
                    kind,
                    source_access: source.access,
                    target_access: target.access,
                    constraints,
                    removable,
                    commutes: first.is_some() && first == second && !removable,
                    is_assumed,
                }
            };
            let conflicts = exact.unwrap_or_else(|| orderings(scop, source, target, &[]));
            found[index] = conflicts.into_iter().map(dependence).collect();
        }
        Ok(found.into_iter().flatten().collect())
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Dependence> {
        self.all.iter()
    }

    /// The arrays whose storage is chosen after scheduling. Every local array that is used is among them.
    pub fn temporaries(&self) -> &[Temporary] {
        &self.temporaries
    }
}

fn sites_by_array(scop: &Scop) -> Vec<Vec<Site>> {
    let mut sites = vec![Vec::new(); scop.arrays.len()];
    for site in scop.statement_ids().flat_map(|statement| scop.sites(statement)) {
        sites[site.of(scop).array.0].push(site);
    }
    sites
}

/// Among the accesses of one array, each source and target that may depend on each other.
fn pairs(scop: &Scop, sites: &[Site]) -> impl Iterator<Item = (Site, Site)> {
    let distinct = sites.iter().copied().filter(|site| !repeats_a_read(scop, *site)).collect_vec();
    let writes = distinct.iter().copied().filter(|site| site.of(scop).is_write()).collect_vec();
    distinct.clone().into_iter().flat_map(move |source| {
        let targets = if source.of(scop).is_write() { distinct.clone() } else { writes.clone() };
        targets.into_iter().map(move |target| (source, target))
    })
}

/// What isl has said. Statements of one loop mostly raise the same few questions.
#[derive(Default)]
struct Answers {
    emptiness: Emptiness,
    /// By the pairs, the depths of source and target, and whether the source writes.
    nearest: FxHashMap<(Vec<Constraint>, [usize; 2], bool), Cases>,
}

type Cases = Option<Vec<Vec<Constraint>>>;

fn exact_pairs(scop: &Scop, source: Site, target: Site, answers: &mut Answers) -> Result<Vec<Conflict>> {
    let mut found = Vec::new();
    for conflict in conflicts(scop, source, target, &mut answers.emptiness)? {
        match nearest_pairs(scop, source, target, &conflict, answers)? {
            Some(cases) => {
                found.extend(cases.into_iter().map(|constraints| Conflict { constraints, ..conflict }))
            }
            None => found.push(conflict),
        }
    }
    Ok(found)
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
    answers: &mut Answers,
) -> Result<Cases> {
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
        || [source, target].iter().any(|site| scop[site.statement].work.is_compound)
        || [source, target].iter().any(|site| !site.of(scop).is_exact())
        || !conflict.constraints.iter().all(is_affine)
    {
        return Ok(None);
    }

    let depths = [source, target].map(|site| scop[site.statement].depth());
    let question = (conflict.constraints.clone(), depths, source.of(scop).is_write());
    if let Some(known) = answers.nearest.get(&question) {
        return Ok(known.clone());
    }

    // isl keeps the last point of the trailing variables: put the write there, negated if the first is wanted.
    let space = scop.space(depths[0] + depths[1]);
    let given = space.iterators - depth;
    let rotate = |by: usize| move |index: usize| Expr::iterator((index + by) % space.iterators);
    let negate = |index: usize| Expr::iterator(index) * if index < given { 1 } else { -1 };
    let (there, back): (&dyn Fn(usize) -> Expr, &dyn Fn(usize) -> Expr) =
        if source.of(scop).is_write() { (&rotate(given), &rotate(depth)) } else { (&negate, &negate) };
    let pairs = Condition::all(conflict.constraints.clone()).map(|expr| expr.map_iterators(there));
    let nearest = space.union(&pairs)?.last_for_each(space.parameters + given).simplify();
    let nearest = space.condition(&nearest)?.map(|expr| expr.map_iterators(back));
    let is_simple = nearest.cases.len() <= MOST_CASES && nearest.constraints().all(is_affine);
    Ok(answers.nearest.entry(question).or_insert(is_simple.then_some(nearest.cases)).clone())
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
        assert_eq!(web_depths("for i in 0..N { t[0] = y[i]; for k in 0..M { A[i][k] = t[k]; } }"), []);
    }

    #[test]
    fn a_scratch_row_is_a_temporary_at_the_sizes_that_fill_it() {
        let assumed = |text: &str| {
            let scop = sketch(text);
            let dependences = Dependences::of(&scop).unwrap();
            let [temporary] = dependences.temporaries() else { panic!("{dependences:?}") };
            assert!(temporary.webs.iter().all(|it| it.depth == 1));
            Condition::all(temporary.assumed.clone())
        };
        let scalar = assumed("for i in 0..N { for k in 0..M { s = y[k]; } x[i] = s; }");
        assert_eq!([0, 1].map(|m| scalar.holds(&[], &[5, m])), [false, true]);
        let row = "for i in 0..N { for k in 0..M { t[k] = A[i][k]; } for k in 0..K { B[i][k] = t[k + 1]; } }";
        assert_eq!([7, 8, 9].map(|m| assumed(row).holds(&[], &[5, m, 7])), [false, true, true]);
    }

    #[test]
    fn statements_that_are_alike_cost_little_more_than_one() {
        let cost = |count: usize| {
            let body = "A[i][j] = A[i][j - 1] + A[i - 1][j]; ".repeat(count);
            let scop = sketch(&format!("for i in 1..N {{ for j in 1..N {{ {body} }} }}"));
            crate::count_operations(1 << 30, || assert!(!Dependences::of(&scop).unwrap().is_approximate())).1
        };
        assert!(cost(20) < 20 * cost(1), "{} and {}", cost(20), cost(1));
    }

    #[test]
    fn past_the_budget_the_order_between_nests_is_assumed_first() {
        let nest = |index: usize| {
            let reads = (0..12).map(|read| format!("A[i + {}][j + {read}]", 13 * index + read)).join(" + ");
            format!("for i in 0..N + {index} {{ for j in 0..N {{ A[i][j] = {reads}; }} }}")
        };
        let scop = sketch(&format!("for t in 0..N {{ {} }}", (0..12).map(nest).join(" ")));
        let dependences = Dependences::of(&scop).unwrap();
        assert!(dependences.is_approximate());
        assert!(dependences.iter().any(|it| it.is_assumed));
        assert!(dependences.iter().all(|it| !it.is_assumed || it.source != it.target));
        assert_eq!(crate::legality::check(&scop, &dependences, &scop.original), Ok(None));
        assert_eq!(with_budget(100_000, || Dependences::of(&scop)).err(), Some(Undecided::OverBudget));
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
