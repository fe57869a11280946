//! How one piece moves through memory as each of its loops advances, and how long those loops are.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use kiln_math::linear::{Span, Vector, dot};
use kiln_math::{Atom, Condition, Constraint, Expr};
use kiln_scop::{Access, ArrayId, Piece, Result, Site, StatementId, Undecided, Work, sets};
use kiln_target::Machine;
use kiln_target::thresholds::TOTAL_LANES;

use crate::affine::pivot;
use crate::region::Analysis;

/// The stride of a subscript that does not move evenly.
const IRREGULAR: i64 = 1 << 20;
/// What the largest array is taken to have, where sizes are known only at run time.
pub const LARGE_CELLS: f64 = 4e6;
pub const MODEST_CELLS: f64 = 65_536.0;
pub const SMALL_CELLS: f64 = 1024.0;
/// Where its size is known only at run time, a loop that slides a window over an image is taken to be this long.
const TYPICAL_WINDOW: i64 = 3;
/// Loops up to this long give too little reuse to plan for.
const SHORT_LOOP: i64 = 8;
/// The first terms of a total change it too much to be taken at once.
const LONG_TOTAL: f64 = 4096.0;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub trips: i64,
    /// Whether `trips` is a bound from the domain, not a guess.
    pub known: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub extent: Extent,
    pub tile: Option<i64>,
    /// Whether the piece has an instance in every iteration.
    pub dense: bool,
}

impl Loop {
    pub fn trips(&self) -> i64 {
        self.extent.trips.min(self.tile.unwrap_or(i64::MAX))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Zero,
    /// To the next or the previous cell.
    Unit,
    /// This many cells along the row, or across short rows.
    Near(i64),
    Far,
}

#[derive(Clone)]
pub struct AccessPattern {
    pub site: Site,
    pub array: ArrayId,
    pub is_write: bool,
    pub bytes: i64,
    pub cell: Vec<Expr>,
    /// Equal for the accesses of one nest whose cells differ by constants alone.
    pub family: usize,
    /// For each loop, the change in each subscript.
    pub deltas: Vec<Vector>,
    pub strides: Vec<Stride>,
    /// Whether the loops come back to no cell, so that it is read from memory as they go.
    pub streams: bool,
    /// Whether it is in a buffer of just one vector's temporaries, which stays close by.
    pub is_at_hand: bool,
    /// Whether it is a scalar that lives within one iteration of all the loops.
    pub is_register: bool,
    /// Whether it is a plain read of values from before the nest.
    pub may_be_copied: bool,
    pub is_indirect: bool,
}

impl AccessPattern {
    /// Gives it this stride in every loop that moves it.
    pub fn set_strides(&mut self, stride: Stride) {
        self.strides.iter_mut().filter(|own| **own != Stride::Zero).for_each(|own| *own = stride);
    }

    /// The bytes of the cache lines accessed if each loop runs so many times.
    pub fn footprint(&self, trips: &[i64]) -> f64 {
        let span = |subscript: usize| {
            let reach = |(deltas, &trips): (&Vector, &i64)| {
                deltas[subscript].abs().min(2) as f64 * (trips - 1) as f64
            };
            1.0 + self.deltas.iter().zip(trips).map(reach).sum::<f64>()
        };
        let Some(last) = self.cell.len().checked_sub(1) else { return 0.0 };
        (0..last).map(span).product::<f64>()
            * (span(last) * self.bytes as f64).max(Machine::LINE_BYTES as f64)
    }
}

#[derive(Clone)]
pub struct Profile {
    pub loops: Vec<Loop>,
    pub accesses: Vec<AccessPattern>,
    pub work: Work,
    /// Whether copies of the piece may be put side by side.
    pub jams: bool,
    pub vectorizes: bool,
    /// For each bound of the domain, the loops that it ties together.
    pub slants: Vec<Vec<usize>>,
    /// Whether data decides on some access. Its cells then stay in memory.
    pub is_guarded: bool,
    /// Whether it folds long runs of terms into a total, with no other total to take turns with.
    pub is_lone_total: bool,
}

impl Profile {
    /// For the loops of the piece past the first `outer`. `extents` has one entry for each iterator.
    pub fn of(region: &Analysis, piece: &Piece, outer: usize, extents: &[Extent]) -> Result<Profile> {
        let statement = &region.scop[piece.statement];
        let directions: Vec<_> =
            (outer..piece.depth()).map(|index| direction(piece, index, statement.depth())).try_collect()?;
        let describe = |(index, direction): (usize, &Option<Vector>)| {
            let dimension = &piece.dimensions[outer + index].expr;
            let moving = direction.as_ref().map(|direction| {
                let own = pivot(dimension).filter(|&iterator| direction[iterator] != 0);
                (own.or(direction.iter().position(|&step| step != 0)).unwrap_or(0), direction)
            });
            let is_pinned = |direction: &Vector| {
                let mut pairs = piece.conditions.iter().map(|condition| &condition.expr).tuple_combinations();
                pairs.any(|(low, high)| {
                    *low == -high.clone()
                        && dot(direction, &low.iterator_coefficients(statement.depth())) != 0
                })
            };
            let moving = moving.filter(|(_, direction)| !is_pinned(direction));
            Loop {
                extent: moving.map_or(Extent { trips: 1, known: true }, |(iterator, _)| extents[iterator]),
                tile: tile_of(piece, outer + index).map(|(_, size)| size),
                dense: moving
                    .is_some_and(|(_, it)| dot(it, &dimension.iterator_coefficients(statement.depth())) == 1),
            }
        };
        let loops = directions.iter().enumerate().map(describe).collect_vec();
        let accesses =
            region.scop.sites(piece.statement).map(|site| pattern(region, site, &directions, &loops));
        let is_affine = statement.domain.constraints().all(|it| it.expr.is_affine());
        let jams = is_affine && statement.domain.cases.len() == 1 && !statement.work.is_compound;
        // Such as `i != j`.
        let has_lanes = is_affine && statement.domain.cases.len() <= 2;
        let is_modelled = statement.accesses.iter().all(|it| it.cases.is_empty());
        let tied = |bound: &Constraint| {
            let factors = bound.expr.iterator_coefficients(statement.depth());
            directions
                .iter()
                .positions(|it| it.as_ref().is_some_and(|it| dot(it, &factors) != 0))
                .collect_vec()
        };
        let written = region.written(piece.statement);
        let running = (0..statement.depth()).filter(|&it| !written.iter().any(|cell| cell.uses_iterator(it)));
        let terms = running.clone().map(|it| extents[it].trips as f64).product::<f64>();
        let is_long = running.count() >= statement.depth().min(2) && terms >= LONG_TOTAL;
        let accesses: Vec<AccessPattern> = accesses.try_collect()?;
        let is_alone =
            accesses.iter().filter(|it| it.is_write).flat_map(|it| &it.strides).all(|&it| it == Stride::Zero);
        let has_rows = loops.last().is_some_and(|it| it.dense && it.trips() >= TOTAL_LANES / 4)
            && accesses.iter().all(|it| it.strides.last() != Some(&Stride::Far));
        Ok(Profile {
            is_lone_total: statement.total().is_some()
                && jams
                && statement.work.vectorizable
                && is_long
                && is_alone
                && has_rows,
            slants: statement.domain.constraints().map(tied).collect(),
            accesses,
            loops,
            work: statement.work,
            jams,
            vectorizes: has_lanes && is_modelled && statement.work.vectorizable && !statement.work.is_search,
            is_guarded: statement.accesses.iter().any(|it| it.conditional),
        })
    }

    pub fn instances(&self) -> f64 {
        self.loops.iter().map(|it| it.trips() as f64).product()
    }

    /// Whether it has just one iteration of some loop that is long in `other`, which has the same loops.
    pub fn is_border_of(&self, other: &Profile) -> bool {
        let pairs = || self.loops.iter().zip(&other.loops).map(|(own, other)| (own.trips(), other.trips()));
        pairs().any(|(own, other)| own == 1 && other > SHORT_LOOP)
            && pairs().all(|(own, other)| other > 1 || own == 1)
    }

    /// Whether the loop keeps updating the same cell.
    pub fn reduces(&self, index: usize) -> bool {
        self.accesses.iter().filter(|it| it.is_write).all(|it| it.strides[index] == Stride::Zero)
    }

    /// Whether neighbouring iterations of the loop may access the same cell of an array.
    pub fn shares(&self, index: usize) -> bool {
        let is_beside = |(one, other): (&AccessPattern, &AccessPattern)| {
            let gap = |(one, other): (&Expr, &Expr)| {
                (one.terms() == other.terms()).then(|| one.constant_term() - other.constant_term())
            };
            let gap = one.cell.iter().zip(&other.cell).map(gap);
            let after = |steps: i64| one.deltas[index].iter().map(move |delta| Some(delta * steps));
            one.array == other.array
                && (1..=SHORT_LOOP).any(|steps| gap.clone().eq(after(steps)) || gap.clone().eq(after(-steps)))
        };
        self.accesses.iter().any(|access| access.strides[index] == Stride::Zero && !access.cell.is_empty())
            || self.accesses.iter().tuple_combinations().any(is_beside)
    }

    pub fn streams(&self) -> bool {
        self.accesses.iter().any(|it| it.streams)
    }
}

/// The index of the innermost loop that counts tiles of the loop at `index`, and their size.
pub fn tile_of(piece: &Piece, index: usize) -> Option<(usize, i64)> {
    let dimension = &piece.dimensions[index].expr;
    let size = |(atom, _): &(Atom, i64)| match atom {
        Atom::Floor(inner, size) if **inner == *dimension => Some(*size),
        _ => None,
    };
    (0..index).rev().find_map(|tile| Some((tile, piece.dimensions[tile].expr.terms().iter().find_map(size)?)))
}

/// The change in the iterators when one loop advances and the others stand still; `None` if it cannot.
fn direction(piece: &Piece, index: usize, iterators: usize) -> Result<Option<Vector>> {
    let coefficients = |index: usize| piece.dimensions[index].expr.iterator_coefficients(iterators);
    let others =
        (0..piece.depth()).filter(|&other| other != index && piece.dimensions[other].expr.is_affine());
    let normals = Span::of(iterators, others.map(coefficients)).and_then(|span| span.normals());
    let forward = |normal: &Vector| match dot(normal, &coefficients(index)).signum() as i64 {
        0 => None,
        sign => Some(normal.iter().map(|step| step * sign).collect()),
    };
    Ok(normals.or(Err(Undecided::Overflow))?.iter().find_map(forward))
}

fn pattern(
    region: &Analysis,
    site: Site,
    directions: &[Option<Vector>],
    loops: &[Loop],
) -> Result<AccessPattern> {
    let (access, cell) = (site.of(region.scop), region.cell(site));
    let array = &region.scop[access.array];
    let delta = |subscript: &Option<Expr>, direction: &Vector| {
        let Some(subscript) = subscript else {
            let follows = direction.iter().enumerate().any(|(at, &by)| by != 0 && access.data_follows(at));
            return if follows || !access.is_indirect() { IRREGULAR } else { 0 };
        };
        let moves = |atom: &Atom| matches!(atom, Atom::Iterator(index) if direction[*index] != 0);
        match subscript.mentions(&|atom| matches!(atom, Atom::Floor(inner, _) if inner.mentions(&moves))) {
            true => IRREGULAR,
            false => dot(direction, &subscript.iterator_coefficients(direction.len()))
                .clamp(-i128::from(IRREGULAR), IRREGULAR.into()) as i64,
        }
    };
    let along = |direction: &Option<Vector>| {
        cell.iter().map(|subscript| direction.as_ref().map_or(0, |it| delta(subscript, it))).collect_vec()
    };
    let mut deltas = directions.iter().map(along).collect_vec();

    let is_scalar = array.extents.is_empty();
    let stride = |deltas: &Vector| match deltas.split_last() {
        _ if deltas.iter().all(|&delta| delta == 0) => Stride::Zero,

        Some((last, rest)) if array.contiguous || is_scalar => {
            let across = match (rest.split_last(), array.extents.last()) {
                (Some((row, outer)), Some(Some(width)))
                    if array.extents.len() > 1 && outer.iter().all(|&it| it == 0) =>
                {
                    row.saturating_mul(*width)
                }
                _ if rest.iter().all(|&it| it == 0) => 0,
                _ => IRREGULAR,
            };
            match last.abs().saturating_add(across.saturating_abs()) {
                1 if across == 0 => Stride::Unit,
                cells @ 2..=Machine::WIDEST_SPACING => Stride::Near(cells),
                _ => Stride::Far,
            }
        }
        _ => Stride::Far,
    };
    let strides = deltas.iter().map(stride).collect();
    // A subscript such as `t % 2` keeps coming back.
    for (index, subscript) in cell.iter().enumerate() {
        if subscript.as_ref().is_some_and(is_periodic) {
            deltas.iter_mut().for_each(|deltas| deltas[index] = 0);
        }
    }
    let long =
        deltas.iter().zip(loops).filter(|(_, it)| it.trips() > SHORT_LOOP).map(|it| it.0).collect_vec();
    let rank = Span::of(cell.len(), &long).map_or(cell.len(), |span| span.rank());
    Ok(AccessPattern {
        family: site.access,
        is_at_hand: false,
        is_register: false,
        is_indirect: access.is_indirect(),
        site,
        may_be_copied: !access.is_write() && !access.conditional && access.is_exact() && !is_scalar,
        array: access.array,
        is_write: access.is_write(),
        bytes: array.element_bytes as i64,
        cell: cell.iter().map(|subscript| subscript.clone().unwrap_or_default()).collect(),
        strides,
        streams: !is_scalar && rank == long.len(),
        deltas,
    })
}

/// Whether it is a short remainder: `x - n * floor(x / n)`, give or take constants.
fn is_periodic(subscript: &Expr) -> bool {
    subscript.terms().iter().any(|(atom, _)| {
        matches!(atom, Atom::Floor(inner, divisor) if *divisor <= SHORT_LOOP && inner.modulo(*divisor).variable_part() == subscript.variable_part())
    })
}

/// How far each iterator of a statement can run while the others stand still, where `conditions` hold. Where that is
/// not known, the largest array is taken to have so many `cells`.
pub fn extents(
    region: &Analysis,
    id: StatementId,
    conditions: &[Constraint],
    cells: f64,
) -> Result<Vec<Extent>> {
    let (statement, context) = (&region.scop[id], &region.scop.context);
    let known = |iterator: usize| -> Result<Option<i64>> {
        let moved = Expr::iterator(statement.depth());
        let mut longest = Some(0);
        for case in &statement.domain.and(context).and(&Condition::all(conditions.to_vec())).cases {
            let again = case.iter().filter(|it| it.expr.uses_iterator(iterator));
            let again = again.map(|it| it.map(|expr| expr.replace_iterator(iterator, &moved)));
            let both: Vec<Constraint> = case.iter().cloned().chain(again).collect();
            let question = (both, moved.clone() - Expr::iterator(iterator));
            let most = match region.greatest.borrow_mut().entry(question) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let (_, most) = sets::extremes(&new.key().0, &new.key().1)?;
                    *new.insert(most)
                }
            };
            longest = longest.zip(most).map(|(longest, most)| most.max(longest));
        }
        Ok(longest.filter(|&longest| longest < i64::from(i32::MAX) / 2).map(|longest| longest + 1))
    };
    let known: Vec<Option<i64>> = (0..statement.depth()).map(known).try_collect()?;
    let extent = |(iterator, trips): (usize, &Option<i64>)| Extent {
        trips: trips.unwrap_or_else(|| guess(region, id, iterator, &known, cells)),
        known: trips.is_some(),
    };
    Ok(known.iter().enumerate().map(extent).collect())
}

/// The more dimensions an array has, the shorter each is. `known` has the trips of the iterators that need no guess.
fn guess(region: &Analysis, id: StatementId, iterator: usize, known: &[Option<i64>], cells: f64) -> i64 {
    const LONGEST_WINDOW: i64 = 64;
    let accesses = &region.scop[id].accesses;
    let uses = |subscript: &Option<Expr>| subscript.as_ref().is_some_and(|it| it.uses_iterator(iterator));
    let is_long = |other: usize| known[other].is_none_or(|trips| trips > LONGEST_WINDOW);
    let long_ones = |subscript: &Option<Expr>| {
        let subscript = subscript.as_ref().filter(|it| !is_periodic(it));
        (0..known.len())
            .filter(|&other| is_long(other) && subscript.is_some_and(|it| it.uses_iterator(other)))
            .count()
    };
    let picks_result = region.written(id).iter().any(|it| it.uses_iterator(iterator));
    let slides = |subscript: &Option<Expr>| uses(subscript) && long_ones(subscript) > 1;
    if !picks_result && accesses.iter().any(|it| it.subscripts.len() > 1 && it.subscripts.iter().any(slides))
    {
        return TYPICAL_WINDOW;
    }
    // A reduction that turns out long still needs its tiles.
    let cells = if picks_result { cells } else { LARGE_CELLS };
    let rank = |access: &Access| {
        access
            .subscripts
            .iter()
            .filter(|it| it.is_none() && !access.is_indirect() || long_ones(it) > 0)
            .count()
    };
    let ranks = accesses.iter().filter(|access| access.subscripts.iter().any(uses)).map(rank);
    let subscripts = region.scop.sites(id).flat_map(|site| region.cell(site)).collect_vec();
    let used = (0..known.len())
        .filter(|&it| is_long(it) && subscripts.iter().flatten().any(|cell| cell.uses_iterator(it)));
    let used = used.count();
    let rank = ranks
        .max()
        .unwrap_or(if used == 1 && subscripts.iter().any(uses) { 1 } else { 2 })
        .max(used.clamp(1, 2));
    // Found by counting, since the last bits of a root differ between maths libraries.
    (0..)
        .map(|power| 1_i64 << power)
        .find(|&side| (0..rank).map(|_| side as f64).product::<f64>() >= cells)
        .unwrap_or(1)
}
