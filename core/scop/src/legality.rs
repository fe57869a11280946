//! Whether a schedule, with its parallel and vector marks, computes what the original does.

use std::collections::HashSet;
use std::hash::Hash;

use itertools::{Itertools, iproduct};
use kiln_isl::{Result, Undecided};

use crate::sets;
use crate::{
    Dependence, DependenceKind, Dependences, Dimension, Mark, Piece, Schedule, Scop, Site, StatementId, Web,
};
use kiln_math::Constraint;

/// Two instances that a schedule runs in the wrong order, or at the same time.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub dependence: Dependence,
    /// The iterators of the instance that must run first.
    pub source: Vec<i64>,
    pub target: Vec<i64>,
    pub parameters: Vec<i64>,
    /// The subscripts of the cell that both reach; `None` where neither access is modelled.
    pub cell: Vec<Option<i64>>,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The source no longer runs first.
    Reversed,
    /// They are in different iterations of the parallel loop at this position.
    Parallel { at: Vec<usize> },
    /// They are different lanes of the vector loop at this position.
    Lanes { at: Vec<usize> },
    /// The target reads a copy that the loop at this position made before the source ran.
    Stale { at: Vec<usize> },
}

pub fn check(scop: &Scop, dependences: &Dependences, schedule: &Schedule) -> Result<Option<Violation>> {
    match check_each(scop, dependences.iter().filter(|dependence| !dependence.removable), schedule)? {
        // Its two instances may not even access the same cell.
        Some(violation) if violation.dependence.is_assumed => Err(Undecided::OverBudget),
        verdict => Ok(verdict),
    }
}

/// Checks just these dependences, removable or not.
pub fn check_each<'a>(
    scop: &Scop,
    dependences: impl IntoIterator<Item = &'a Dependence>,
    schedule: &Schedule,
) -> Result<Option<Violation>> {
    let mut pieces = vec![Vec::new(); scop.statements.len()];
    schedule.pieces.iter().for_each(|piece| pieces[piece.statement.0].push(piece));
    let mut answered = HashSet::new();
    for given in dependences {
        let in_order = (given.commutes && packs_an_accumulator(scop, schedule, given))
            .then(|| Dependence { commutes: false, ..given.clone() });
        let dependence = in_order.as_ref().unwrap_or(given);
        for (&source, &target) in iproduct!(&pieces[dependence.source.0], &pieces[dependence.target.0]) {
            let leeway = match dependence.commutes {
                false if is_within_total(scop, dependence) => Leeway::InOrder,
                false => Leeway::None,
                true if is_alone_in_threads(scop, schedule, source, dependence) => Leeway::Threads,
                true => Leeway::Lanes,
            };
            if answered
                .insert((&given.constraints, circumstances(scop, dependence, [source, target], leeway)))
                && let Some((fault, pairs)) = find_fault(scop, dependence, [source, target], leeway)?
            {
                return example(scop, dependence, fault, &pairs);
            }
        }
    }
    Ok(None)
}

/// A copy of a partial result is right only for terms in the source's order.
fn packs_an_accumulator(scop: &Scop, schedule: &Schedule, dependence: &Dependence) -> bool {
    [dependence.source, dependence.target].into_iter().any(|statement| {
        let mut packed =
            schedule.pieces_of(statement).flat_map(|piece| &piece.dimensions).flat_map(|it| &it.packed);
        packed.any(|&read| scop[statement].combination_in(read).is_some())
    })
}

/// How far apart the terms of a reduction may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Leeway {
    None,
    /// In the lanes of one vector, which then take turns.
    InOrder,
    Lanes,
    Threads,
}

/// The leeway that a legal schedule takes with a statement.
pub fn leeway_taken(
    scop: &Scop,
    dependences: &Dependences,
    schedule: &Schedule,
    statement: StatementId,
) -> Result<Leeway> {
    let own = dependences.iter().filter(|it| {
        (it.commutes || is_within_total(scop, it))
            && [it.source, it.target] == [statement; 2]
            && it.kind == DependenceKind::Output
    });
    let own = own.collect_vec();
    let has_lanes = schedule.pieces_of(statement).any(|it| it.lanes().is_some());
    let steps: &[_] = match scop[statement].total() {
        Some(_) if has_lanes => &[(Leeway::None, Leeway::InOrder)],
        Some(_) => &[],
        None => &[(Leeway::Lanes, Leeway::Threads), (Leeway::None, Leeway::Lanes)],
    };
    for &(less, taken) in steps {
        let pieces = schedule.pieces_of(statement);
        for (dependence, source, target) in iproduct!(&own, pieces.clone(), pieces) {
            if find_fault(scop, dependence, [source, target], less)?.is_some() {
                return Ok(taken);
            }
        }
    }
    Ok(Leeway::None)
}

/// How many outer loops of a legal schedule, up to `most`, hold all of a web and carry none of these dependences in it.
pub fn private_loops(
    scop: &Scop,
    schedule: &Schedule,
    web: &Web,
    dependences: &[&Dependence],
    most: usize,
) -> Result<usize> {
    let pieces = web.sites.iter().flat_map(|site| schedule.pieces_of(site.statement)).collect_vec();
    let mut loops = pieces.iter().map(|piece| pieces[0].shared_loops(piece)).fold(most, usize::min);
    let in_web =
        |it: &&&Dependence| web.sites.contains(&Site { statement: it.source, access: it.source_access });
    for dependence in dependences.iter().filter(in_web) {
        for (source, target) in
            iproduct!(schedule.pieces_of(dependence.source), schedule.pieces_of(dependence.target))
        {
            let pairs = dependence.between(scop, source, target);
            'loops: for depth in 0..loops {
                let earlier = source.dimensions[depth].expr.clone();
                let later = target.dimensions[depth].expr.offset_iterators(scop[dependence.source].depth());
                // The first distance that is not zero is positive, unless the two commute.
                let reversed = dependence.commutes.then(|| Constraint::less(later.clone(), earlier.clone()));
                for apart in [Constraint::less(earlier, later)].into_iter().chain(reversed) {
                    if !sets::is_empty(&[&pairs[..], &[apart]].concat())? {
                        loops = depth;
                        break 'loops;
                    }
                }
            }
        }
    }
    Ok(loops)
}

/// Threads hand in their partial results when they end, so nothing else in their loop may access the array.
fn is_alone_in_threads(scop: &Scop, schedule: &Schedule, piece: &Piece, dependence: &Dependence) -> bool {
    let outermost = piece.dimensions.iter().position(|dimension| dimension.mark == Mark::Parallel);
    outermost.is_some_and(|depth| {
        schedule.under(&piece.position[..=depth]).all(|other| {
            let mut sharing =
                scop[other.statement].accesses.iter().positions(|it| it.array == dependence.array);
            sharing.all(|access| {
                other.statement == piece.statement && scop[other.statement].combination_in(access).is_some()
            })
        })
    })
}

/// All lanes read before any writes. A domain with several cases runs them one after the other, so it cannot
/// count on that. Nor can a compound statement.
pub fn fits_lanes(scop: &Scop, dependence: &Dependence) -> bool {
    let source = &scop[dependence.source];
    dependence.kind == DependenceKind::Anti && source.domain.cases.len() == 1 && !source.work.is_compound
}

/// Whether it only keeps the terms of a total in order.
pub fn is_within_total(scop: &Scop, dependence: &Dependence) -> bool {
    let source = &scop[dependence.source];
    dependence.source == dependence.target
        && !dependence.removable
        && source.total().is_some_and(|it| source.accesses[it.read].array == dependence.array)
}

fn is_packed(dependence: &Dependence, dimension: &Dimension) -> bool {
    dependence.kind == DependenceKind::Flow && dimension.packed.contains(&dependence.target_access)
}

/// All that decides whether [`find_fault`] finds one, but for the pairs. Statements of one loop mostly agree in it.
fn circumstances<'a>(
    scop: &Scop,
    dependence: &Dependence,
    [source, target]: [&'a Piece; 2],
    leeway: Leeway,
) -> impl Hash + Eq + use<'a> {
    let shared = source.dimensions.iter().zip(&target.dimensions).take(source.shared_loops(target));
    let loops =
        shared.map(|(first, second)| (&first.expr, &second.expr, first.mark, is_packed(dependence, second)));
    let sides = [source, target].map(|piece| (scop[piece.statement].depth(), &piece.conditions));
    let in_text_order = source.position < target.position;
    (loops.collect_vec(), sides, in_text_order, dependence.commutes, fits_lanes(scop, dependence), leeway)
}

/// Walks down the loops that two pieces share, keeping the pairs that no loop has ordered yet.
fn find_fault(
    scop: &Scop,
    dependence: &Dependence,
    [source, target]: [&Piece; 2],
    leeway: Leeway,
) -> Result<Option<(Fault, Vec<Constraint>)>> {
    let shared = source.shared_loops(target);
    let in_text_order = source.position < target.position;
    if shared == 0 && (in_text_order || dependence.commutes) {
        return Ok(None);
    }
    let offset = scop[dependence.source].depth();
    let space = scop.space(offset + scop[dependence.target].depth());
    let mut constraints = dependence.between(scop, source, target);
    let mut tied = space.set(&constraints)?;
    for (depth, (first, second)) in source.dimensions.iter().zip(&target.dimensions).take(shared).enumerate()
    {
        if tied.is_empty()? {
            return Ok(None);
        }
        let distance = second.expr.offset_iterators(offset) - first.expr.clone();
        let at = source.position[..=depth].to_vec();
        let if_carried = match first.mark {
            Mark::Parallel if leeway < Leeway::Threads => Some(Fault::Parallel { at }),
            Mark::Vector(_) if leeway == Leeway::None && !fits_lanes(scop, dependence) => {
                Some(Fault::Lanes { at })
            }
            _ => None,
        };
        let if_reversed = if dependence.commutes { if_carried.clone() } else { Some(Fault::Reversed) };
        for (fault, gap) in [(if_reversed, -distance.clone()), (if_carried, distance.clone())] {
            let Some(fault) = fault else { continue };
            let apart = [Constraint::non_negative(gap - 1)];
            if !tied.clone().intersect(&space.set(&apart)?).is_empty()? {
                return Ok(Some((fault, [&constraints[..], &apart].concat())));
            }
        }
        let together = [Constraint::zero(distance)];
        tied = tied.intersect(&space.set(&together)?);
        constraints.extend(together);
        if is_packed(dependence, second) && !tied.is_empty()? {
            return Ok(Some((Fault::Stale { at: target.position[..=depth].to_vec() }, constraints)));
        }
    }
    Ok((!in_text_order && !dependence.commutes && !tied.is_empty()?)
        .then_some((Fault::Reversed, constraints)))
}

fn example(
    scop: &Scop,
    dependence: &Dependence,
    fault: Fault,
    pairs: &[Constraint],
) -> Result<Option<Violation>> {
    let Some(mut point) = sets::sample(pairs)? else { return Ok(None) };
    let (from, to) = (&scop[dependence.source], &scop[dependence.target]);
    point.parameters.resize(scop.parameters.len(), 0);
    point.iterators.resize(from.depth() + to.depth(), 0);
    let target = point.iterators.split_off(from.depth());
    let (source, parameters) = (point.iterators, point.parameters);
    let subscripts = (from.accesses[dependence.source_access].subscripts.iter())
        .zip(&to.accesses[dependence.target_access].subscripts);
    let cell = subscripts
        .map(|(first, second)| {
            let of_source = first.as_ref().map(|expr| expr.evaluate(&source, &parameters));
            of_source.or(second.as_ref().map(|expr| expr.evaluate(&target, &parameters)))
        })
        .collect();
    Ok(Some(Violation { dependence: dependence.clone(), source, target, parameters, cell, fault }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::sketch;
    use crate::{Accumulator, Combination};

    fn verdict(text: &str, change: impl Fn(&mut Piece)) -> Option<Violation> {
        let scop = sketch(text);
        let mut schedule = scop.original.clone();
        schedule.pieces.iter_mut().for_each(change);
        check(&scop, &Dependences::of(&scop).unwrap(), &schedule).unwrap()
    }

    #[test]
    fn an_illegal_interchange_comes_with_two_instances() {
        let text = "for i in 1..N { for j in 0..N { A[i][j] = A[i - 1][j + 1]; } }";
        assert_eq!(verdict(text, |_| ()), None);
        let violation = verdict(text, |piece| piece.dimensions.swap(0, 1)).unwrap();
        assert_eq!((violation.source, violation.target), (vec![1, 1], vec![2, 0]));
        assert_eq!((violation.cell, violation.fault), (vec![Some(1), Some(1)], Fault::Reversed));
    }

    #[test]
    fn a_temporary_does_not_stop_threads_but_a_carried_value_does() {
        let parallel = |piece: &mut Piece| piece.dimensions[0].mark = Mark::Parallel;
        assert_eq!(verdict("for i in 0..N { t = x[i]; y[i] = t; }", parallel), None);
        let violation = verdict("for i in 0..N { y[i] = t; t = x[i]; }", parallel).unwrap();
        assert_eq!(violation.fault, Fault::Parallel { at: vec![0] });
    }

    #[test]
    fn terms_in_any_order_may_take_threads_unless_another_statement_looks_on() {
        let verdict = |text: &str, accumulator: Option<usize>| {
            let mut scop = sketch(text);
            scop.statements[0].work.accumulator =
                accumulator.map(|read| Accumulator { read, combination: Combination::Add });
            let mut schedule = scop.original.clone();
            schedule.pieces.iter_mut().for_each(|piece| piece.dimensions[0].mark = Mark::Parallel);
            let dependences = Dependences::of(&scop).unwrap();
            let is_legal = check(&scop, &dependences, &schedule).unwrap().is_none();
            is_legal.then(|| leeway_taken(&scop, &dependences, &schedule, StatementId(0)).unwrap())
        };
        assert_eq!(verdict("for i in 0..N { s = s + x[i]; }", Some(0)), Some(Leeway::Threads));
        assert_eq!(verdict("for i in 0..N { y[i] = y[i] + x[i]; }", Some(0)), Some(Leeway::None));
        assert_eq!(verdict("for i in 0..N { s = s + x[i]; }", None), None);
        assert_eq!(verdict("for i in 0..N { s = s + x[i]; if i == N - 1 { t = s; } }", Some(0)), None);
    }

    #[test]
    fn a_copy_must_not_miss_a_write() {
        let pack = |piece: &mut Piece| piece.dimensions[0].packed = vec![0];
        assert_eq!(verdict("for i in 1..N { for j in 1..N { A[i][j] = A[i - 1][j]; } }", pack), None);
        assert_eq!(verdict("for i in 1..N { for j in 1..N { A[i][j] = A[i][j + 1]; } }", pack), None);
        let violation = verdict("for i in 1..N { for j in 1..N { A[i][j] = A[i][j - 1]; } }", pack);
        assert_eq!(violation.unwrap().fault, Fault::Stale { at: vec![0] });
    }

    #[test]
    fn lanes_may_read_ahead_but_not_behind() {
        let lanes = |piece: &mut Piece| piece.dimensions[0].mark = Mark::Vector(8);
        assert_eq!(verdict("for i in 0..8 { x[i] = x[i + 1]; }", lanes), None);
        assert_eq!(
            verdict("for i in 0..8 { x[i + 1] = x[i]; }", lanes).unwrap().fault,
            Fault::Lanes { at: vec![0] }
        );
    }
}
