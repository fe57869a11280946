//! Judges a schedule by listing every instance at given sizes. It shares no reasoning with the dependence
//! analysis, and says nothing about other sizes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use kiln_math::{Constraint, Expr};
use kiln_scop::{
    Access, ArrayId, Lifetime, Mark, Origin, Piece, Schedule, Scop, Site, StatementId, Temporary, sets,
};

/// The values of the subscripts; `None` for one that is unknown.
type Subscripts = Vec<Option<i64>>;

#[derive(Clone, Debug)]
pub struct Instance<'a> {
    pub statement: StatementId,
    pub iterators: Vec<i64>,
    pub piece: &'a Piece,
    pub timestamp: Vec<i64>,
}

/// Every instance, in the order of the schedule. Panics unless each lies in one piece and has a timestamp of its own.
pub fn instances<'a>(scop: &Scop, schedule: &'a Schedule, parameters: &[i64]) -> Vec<Instance<'a>> {
    let mut all = Vec::new();
    for statement in scop.statement_ids() {
        let mut points = BTreeSet::new();
        for case in &scop[statement].domain.cases {
            scan(case, scop[statement].depth(), parameters, &mut Vec::new(), &mut points);
        }
        for iterators in points {
            let holds = |piece: &&Piece| piece.conditions.iter().all(|it| it.holds(&iterators, parameters));
            let Ok(piece) = schedule.pieces_of(statement).filter(holds).exactly_one() else {
                panic!("{}{iterators:?} does not lie in exactly one piece", scop[statement].name)
            };
            all.push(Instance {
                statement,
                timestamp: piece.timestamp(&iterators, parameters),
                iterators,
                piece,
            });
        }
    }
    all.sort_by(|left, right| left.timestamp.cmp(&right.timestamp));
    assert!(
        all.iter().tuple_windows().all(|(left, right)| left.timestamp != right.timestamp),
        "two instances share a timestamp"
    );
    all
}

fn scan(
    case: &[Constraint],
    depth: usize,
    parameters: &[i64],
    outer: &mut Vec<i64>,
    points: &mut BTreeSet<Vec<i64>>,
) {
    if outer.len() == depth {
        points.extend(case.iter().all(|it| it.holds(outer, parameters)).then(|| outer.clone()));
        return;
    }
    let Some((first, last)) = bounds(case, depth, parameters, outer) else { return };
    for value in first..=last {
        outer.push(value);
        scan(case, depth, parameters, outer, points);
        outer.pop();
    }
}

/// A range that holds every value of the next iterator. isl is asked only where the loop's bounds do not tell.
fn bounds(case: &[Constraint], depth: usize, parameters: &[i64], outer: &[i64]) -> Option<(i64, i64)> {
    let level = outer.len();
    let is_bound =
        |it: &&Constraint| it.expr.is_affine() && !(level + 1..depth).any(|k| it.expr.uses_iterator(k));
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    for constraint in case.iter().filter(is_bound) {
        let rest = constraint.expr.evaluate(&[outer, &[0]].concat(), parameters);
        match constraint.expr.iterator_coefficient(level) {
            0 if rest < 0 => return None,
            0 => {}
            factor @ 1.. => firsts.push(-rest.div_euclid(factor)),
            factor => lasts.push(rest.div_euclid(-factor)),
        }
    }
    firsts.into_iter().max().zip(lasts.into_iter().min()).or_else(|| {
        let sizes =
            parameters.iter().enumerate().map(|(k, &value)| Constraint::zero(Expr::parameter(k) - value));
        let place = outer.iter().enumerate().map(|(k, &value)| Constraint::zero(Expr::iterator(k) - value));
        let known = case.iter().cloned().chain(sizes).chain(place).collect_vec();
        let (first, last) = sets::extremes(&known, &Expr::iterator(level)).unwrap();
        assert!(first.zip(last).is_some() || sets::is_empty(&known).unwrap(), "the domain is unbounded");
        first.zip(last)
    })
}

/// Which copy of its array an access uses: one for each web and each iteration of the loops around that.
fn copy(scop: &Scop, temporaries: &[Temporary], site: Site, iterators: &[i64]) -> (ArrayId, usize, Vec<i64>) {
    let array = scop[site.statement].accesses[site.access].array;
    let web = temporaries.iter().flat_map(|it| &it.webs).find_position(|web| web.sites.contains(&site));
    match (web, scop[array].lifetime) {
        (Some((number, web)), _) => (array, number, iterators[..web.depth].to_vec()),
        (None, Lifetime::Local { depth }) => (array, 0, iterators[..depth].to_vec()),
        (None, _) => (array, 0, Vec::new()),
    }
}

fn cell(access: &Access, iterators: &[i64], parameters: &[i64]) -> Subscripts {
    access.subscripts.iter().map(|it| it.as_ref().map(|expr| expr.evaluate(iterators, parameters))).collect()
}

/// Whether every two instances that may access one cell, one of them writing, still run in their original order.
/// `temporaries` says which arrays get several copies.
pub fn is_legal(scop: &Scop, temporaries: &[Temporary], schedule: &Schedule, parameters: &[i64]) -> bool {
    let now = instances(scop, schedule, parameters);
    let now: HashMap<_, _> = now.iter().map(|it| ((it.statement, &it.iterators), it)).collect();
    let all_accesses = scop.statements.iter().flat_map(|statement| &statement.accesses);
    let vague: BTreeSet<_> =
        all_accesses.filter(|it| it.subscripts.contains(&None)).map(|it| it.array).collect();
    let mut earlier: HashMap<_, Vec<(&Instance, bool, Subscripts)>> = HashMap::new();
    for Instance { statement, iterators, .. } in instances(scop, &scop.original, parameters) {
        let second = now[&(statement, &iterators)];
        for (index, access) in scop[statement].accesses.iter().enumerate() {
            let cell = cell(access, &iterators, parameters);
            let copy = copy(scop, temporaries, Site { statement, access: index }, &iterators);
            let rivals =
                earlier.entry((copy, (!vague.contains(&access.array)).then(|| cell.clone()))).or_default();
            for (first, writes, other) in rivals.iter().filter(|rival| rival.0.timestamp != second.timestamp)
            {
                let may_meet =
                    cell.iter().zip(other).all(|(one, other)| one.zip(*other).is_none_or(|(a, b)| a == b));
                let is_stale = *writes && is_packed_before(first, second, index);
                if may_meet
                    && (*writes || access.is_write())
                    && (is_stale || !runs_before(first, second, !writes))
                {
                    return false;
                }
            }
            rivals.push((second, access.is_write(), cell));
        }
    }
    true
}

/// Whether the reader takes this access from a copy made in an iteration that also holds the writer.
fn is_packed_before(writer: &Instance, reader: &Instance, access: usize) -> bool {
    let packing = reader.piece.dimensions.iter().position(|dimension| dimension.packed.contains(&access));
    packing.is_some_and(|depth| writer.timestamp.starts_with(&reader.timestamp[..2 * depth + 2]))
}

fn runs_before(first: &Instance, second: &Instance, first_reads: bool) -> bool {
    let fork =
        first.timestamp.iter().zip(&second.timestamp).take_while(|(left, right)| left == right).count();
    let mark = if fork % 2 == 1 { first.piece.dimensions[fork / 2].mark } else { Mark::Sequential };
    first.timestamp < second.timestamp
        && match mark {
            Mark::Sequential | Mark::Unrolled(_) => true,
            Mark::Parallel => false,
            // Every lane reads before any lane writes.
            Mark::Vector(_) => first_reads,
        }
}

/// What a run computes, with a hash of its history in the place of each value.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// For each instance of a statement from the source.
    pub computed: BTreeMap<(StatementId, Vec<i64>), u64>,
    /// For each cell that outlives the region and was written, outside `temporaries`.
    pub memory: BTreeMap<(ArrayId, Subscripts), u64>,
}

/// Runs the instances one after the other. An unknown subscript counts as one more value of its own.
pub fn execute(scop: &Scop, temporaries: &[Temporary], schedule: &Schedule, parameters: &[i64]) -> Results {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let (mut memory, mut results) = (HashMap::new(), Results::default());
    for Instance { statement, iterators, .. } in instances(scop, schedule, parameters) {
        let places = scop[statement].accesses.iter().enumerate().map(|(index, access)| {
            let copy = copy(scop, temporaries, Site { statement, access: index }, &iterators);
            (access.is_write(), (copy, cell(access, &iterators, parameters)))
        });
        let (writes, reads): (Vec<_>, Vec<_>) = places.partition(|place| place.0);
        let initial = |place: &((ArrayId, _, _), _)| match scop[place.0.0].lifetime {
            Lifetime::Local { .. } => 0,
            _ => hasher.hash_one((place.0.0, &place.1)),
        };
        let inputs =
            reads.iter().map(|(_, place)| memory.get(place).copied().unwrap_or_else(|| initial(place)));
        let inputs = inputs.collect_vec();
        let value = match scop[statement].origin {
            Origin::Copy => inputs[0],
            Origin::Source(_) => {
                let value = hasher.hash_one((statement, &iterators, inputs));
                *results.computed.entry((statement, iterators.clone())).or_insert(value)
            }
        };
        for (_, place) in writes {
            let array = place.0.0;
            if scop[array].lifetime == Lifetime::Outside && temporaries.iter().all(|it| it.array != array) {
                results.memory.insert((array, place.1.clone()), value);
            }
            memory.insert(place, value);
        }
    }
    results
}
