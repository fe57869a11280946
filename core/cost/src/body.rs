//! The pieces that run in each iteration of one loop, as Kiln and then LLVM will compile them.

use itertools::{Itertools, izip};
use kiln_math::{Constraint, Expr};
use kiln_scop::{Access, Mark, Scop, TermKind};
use kiln_target::Machine;

use crate::Resource::{self, *};
use crate::demand::{by_unit, overlapped};
use crate::geometry::Extents;
use crate::placed::Placed;
use crate::total::{self, Attempts};
use crate::trace::{Loop, Tally, Unit, changing_cases, may_clash};
use crate::{Table, Writer};

/// The most operations that LLVM makes by unrolling a loop completely.
const UNROLLED_OPERATIONS: usize = 320;
/// How many instructions a core looks ahead. Short recurrences overlap within them.
const WINDOW: f64 = 120.0;
/// LLVM leaves fewer iterations than this to its scalar loop.
const SMALLEST_EPILOGUE: f64 = 8.0;
/// Of those whose length it knows.
const SHORTEST_VECTOR_LOOP: usize = 16;
/// Of a body that is traced. A script may ask for far more copies than tell anything.
const MOST_UNITS: usize = 512;

pub struct Body {
    /// By number. The first has the deepest loops.
    pub pieces: Vec<usize>,
    /// The number of loops around it, less those that leave no loop in the code.
    pub depth: usize,
    /// The same around the loops that keep updating the same cells.
    outside_reduction: usize,
    /// How many of the first piece's instances an iteration has, apart from blocks.
    copies: f64,
    is_blocked: bool,
    /// The bodies that share its loop, and the bounds that tell them apart.
    sharers: f64,
    bounds: f64,
    /// How often an instruction runs in one iteration, on average.
    repeats: f64,
    tally: Tally,
    by_llvm: Option<Vectorized>,
    pub attempts: Option<Attempts>,
    /// The loops outside those that a total runs through, if that has the innermost two to itself.
    outside_total: Option<usize>,
}

/// What LLVM's loop vectorizer makes of a body.
struct Vectorized {
    tally: Tally,
    lanes: f64,
    /// The vectors in one iteration.
    interleaved: f64,
    /// Pairs of arrays that it tests at each start.
    pairs: f64,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub scop: &'a Scop,
    pub machine: &'a Machine,
    pub pieces: &'a [Placed<'a>],
    pub writer: Writer,
}

impl Body {
    pub fn all(setting: Setting) -> Vec<Body> {
        let pieces = setting.pieces;
        let depths = depths(pieces);
        let place = |number: usize| &pieces[number].piece.position[..depths[number]];
        let mut bodies = Vec::new();
        for at in (0..pieces.len()).map(place).unique() {
            let all = (0..pieces.len()).filter(|&it| place(it) == at).collect_vec();
            let is_innermost = !at.is_empty()
                && pieces.iter().filter(|it| it.piece.position.starts_with(at)).count() == all.len();
            let lanes = if is_innermost { setting.lanes_of_llvm(&all, at.len()) } else { 1 };
            let kinds = all.iter().map(|&it| bounds(&pieces[it], at.len())).unique().collect_vec();
            let tests = all.iter().map(|&it| {
                pieces[it].statement.domain.constraints().count() + pieces[it].piece.conditions.len()
            });
            let (sharers, tests) =
                (kinds.len() as f64, if kinds.len() > 1 { tests.sum::<usize>() as f64 } else { 0.0 });
            for kind in kinds {
                let own = all.iter().copied().filter(|&it| bounds(&pieces[it], at.len()) == kind).collect();
                bodies.push(Body { sharers, bounds: tests, ..Body::new(setting, own, at.len(), lanes) });
            }
        }
        bodies
    }

    fn new(setting: Setting, mut pieces: Vec<usize>, depth: usize, lanes_of_llvm: i64) -> Body {
        let members = pieces.iter().map(|&it| &setting.pieces[it]).collect_vec();
        let has_lanes = members.iter().all(|it| it.lanes().is_some() && it.statement.work.vectorizable);
        let widest = members.iter().map(|it| it.statement.work.widest_bytes).max().unwrap_or(1);
        let block = members[0].lanes().filter(|_| has_lanes).map_or(1, |it| it.1.block);
        let lanes = block.min(setting.machine.lanes(widest));
        let mut tally = setting.trace(&pieces, depth, lanes, false, |it| it.tally());
        let folds = |it: &&Placed| {
            it.statement.total().zip(it.lanes()).is_some_and(|(total, (_, axis))| {
                !it.cells[total.read].subscripts.iter().any(|it| steps(it, &axis.step))
            })
        };
        let attempts = (lanes > 1 && members.iter().all(folds)).then(|| {
            let alone = setting.trace(&pieces, depth, 1, false, |it| it.tally());
            Attempts::new([&tally, &alone], pieces.len(), block, lanes)
        });
        // LLVM finds vectors among the source's accumulators far more surely than among Kiln's.
        if lanes == 1 && tally.neighbours > 1 && (setting.writer == Writer::Source || !tally.accumulates) {
            pair_up(&mut tally, setting.machine.lanes(widest));
        }
        let by_llvm = (lanes_of_llvm > 1).then(|| {
            let tally = setting.trace(&pieces, depth, lanes_of_llvm, true, |it| it.tally());
            let accesses = members.iter().flat_map(|it| &it.statement.accesses);
            let pairs = accesses.clone().filter(|it| it.is_write()).cartesian_product(accesses);
            let pairs =
                pairs.map(|it| (it.0.array, it.1.array)).filter(|it| may_clash(setting.scop, it.0, it.1));
            let interleaved = (64.0 / tally.each[Instruction].max(1.0)).floor().clamp(1.0, 4.0);
            Vectorized {
                tally,
                lanes: lanes_of_llvm as f64,
                interleaved,
                pairs: pairs.unique().count() as f64 * f64::from(setting.writer == Writer::Source),
            }
        });
        let cycles = |it: &Tally| {
            let mut full = it.each;
            full[NarrowLane] = 0.0;
            overlapped(&by_unit(&full, &Table::NOMINAL))
        };
        let by_llvm = by_llvm.filter(|it| {
            it.tally.each[LaneLoad] + it.tally.each[LaneStore] == 0.0
                && cycles(&it.tally) / it.lanes < cycles(&tally)
        });

        let outside = |members: &[&Placed]| {
            let stays = |level: &usize| {
                members.iter().all(|it| {
                    let written = izip!(&it.cells, &it.statement.accesses)
                        .filter(|it| it.1.is_write() && it.0.home < depth);
                    let mut subscripts = written.flat_map(|it| &it.0.subscripts);
                    it.axis(*level).is_some_and(|axis| !subscripts.any(|expr| steps(expr, &axis.1.step)))
                })
            };
            (0..depth).rev().take_while(stays).last()
        };
        let outside_reduction = outside(&members).unwrap_or(depth.saturating_sub(1));
        let totals = members.iter().filter(|it| it.statement.total().is_some());
        let outside_total = totals.filter_map(|&it| outside(&[it])).min().filter(|it| it + 2 <= depth.max(2));
        pieces.sort_by_key(|&it| std::cmp::Reverse(setting.pieces[it].geometry.axes.len()));
        let first = &setting.pieces[pieces[0]];
        let unrolled = first.geometry.axes.iter().filter(|it| it.loop_level >= depth);
        let copies = unrolled
            .filter_map(|it| first.geometry.constant_values(it))
            .map(|it| it.len().max(1) as f64)
            .product();
        let is_blocked = first.geometry.axes.iter().any(|it| it.block > 1);
        let terms = members.iter().flat_map(|it| &it.statement.dataflow);
        let repeats =
            terms.clone().map(|it| f64::from(it.percent) / 100.0).sum::<f64>() / terms.count().max(1) as f64;
        Body {
            repeats: repeats.max(1.0),
            pieces,
            depth,
            outside_reduction,
            copies,
            is_blocked,
            sharers: 1.0,
            bounds: 0.0,
            tally,
            by_llvm,
            attempts,
            outside_total,
        }
    }

    /// About how many instructions it is compiled to.
    pub fn size(&self) -> f64 {
        if let Some(attempts) = &self.attempts {
            return attempts.size() * self.pieces.len() as f64;
        }
        let own = (self.tally.each[Instruction] + self.tally.once[Instruction]) / self.repeats;
        match &self.by_llvm {
            Some(it) => own + it.tally.each[Instruction] * (it.interleaved + 1.0),
            None if self.is_blocked => 2.0 * own + 20.0 * self.tally.edge[MaskedLane].sqrt(),
            None => own,
        }
    }

    /// All but its traffic. `extents` are those of `first`, its first piece.
    pub fn demand(&self, first: &Placed, extents: &Extents, is_original: bool) -> Table {
        let (mut counts, tally) = (Table::ZERO, &self.tally);
        let (mut iterations, mut whole, mut whole_vectors, mut filled) =
            (extents.instances / self.copies, 1.0, 1.0, 1.0);
        for (axis, &[all, full]) in
            izip!(&first.geometry.axes, &extents.blocks).filter(|it| it.0.block > 1 && it.1[0] > 0.0)
        {
            iterations *= all;
            whole *= full / all;
            whole_vectors *= if axis.is_lanes { full / all } else { 1.0 };
            filled *= (1.0 / all / axis.block as f64).min(1.0);
        }
        let runs = extents.runs[self.depth.saturating_sub(1)].min(iterations).max(f64::MIN_POSITIVE);
        let reductions = extents.runs[self.outside_reduction].min(runs);
        if let Some(attempts) = &self.attempts {
            return attempts.demand(extents.instances, runs, reductions);
        }
        counts[if self.is_blocked { BlockStart } else { LoopStart }] += runs / self.sharers;
        counts[LoopStart] += extents.runs[self.depth.saturating_sub(2)] / self.sharers;
        counts[Bound] += runs * self.bounds / self.sharers.sqrt() * f64::from(!is_original);
        let merged =
            first.piece.dimensions.iter().enumerate().filter(|it| it.1.mark == Mark::Parallel).skip(1);
        counts[IntegerQuotient] += merged.map(|it| extents.runs[it.0 + 1]).sum::<f64>() / self.sharers;
        counts.add(&tally.once, if tally.accumulates { reductions } else { runs });
        let wait = |tally: &Tally| {
            let length = iterations / reductions.max(f64::MIN_POSITIVE);
            let is_long = |outside: usize| iterations > total::FIRST_TERMS * extents.runs[outside];
            let is_lone = self.copies == 1.0 && !self.is_blocked && self.outside_total.is_some_and(is_long);
            let unhidden = if is_lone { total::UNHIDDEN } else { 1.0 };
            unhidden * tally.recurrence * length / (length + WINDOW / tally.each[Instruction].max(1.0))
        };

        let mut scalar = iterations;
        if let Some((inner, axis)) = self.depth.checked_sub(1).and_then(|it| first.axis(it)) {
            let ragged = (runs * first.geometry.ragged(inner) / axis.block as f64).min(iterations);
            counts.add(&tally.edge, ragged);
            scalar -= ragged;
        }
        if let Some(vector) = &self.by_llvm {
            let (iterations, trips, least) = (scalar, scalar / runs, vector.lanes.min(SMALLEST_EPILOGUE));
            let is_whole = (trips - trips.round()).abs() < 1e-6;
            scalar = runs * if is_whole { trips.round() % least } else { trips.min((least - 1.0) / 2.0) };
            let vectors = (iterations - scalar) / vector.lanes
                + runs * f64::from(vector.lanes > least && trips >= least);
            counts.add(&vector.tally.each, vectors);
            counts[Iteration] += vectors / vector.interleaved;
            counts[Latency] += vectors * wait(&vector.tally) / vector.interleaved;
            counts[VectorLoopStart] += runs * f64::from(trips >= least);
            counts[AliasCheck] += runs * f64::from(trips >= least) * vector.pairs;
        }
        counts[Iteration] += scalar;
        counts[Latency] += scalar * wait(tally);
        if tally.accumulates {
            // Partial blocks keep their registers, and do all the work of full ones under masks.
            counts.add(&tally.each, scalar);
            counts[MaskedLoad] += scalar * (1.0 - whole_vectors) * tally.each[VectorLoad];
            counts[Branch] += scalar * (1.0 - whole) * tally.each[Load];
            for resource in [MaskedStore, MaskedLane] {
                counts[resource] += reductions * (1.0 - whole) * tally.edge[resource];
            }
            counts[MaskedLane] += scalar
                * (1.0 - whole)
                * (tally.each[LaneLoad]
                    + tally.each[LaneStore]
                    + tally.each[Shuffle] / 2.0
                    + 2.5 * tally.each[Transposition]);
        } else {
            counts.add(&tally.each, scalar * whole);
            let live = ((filled - whole) * 1.5).clamp(0.5 * (1.0 - whole), 1.0 - whole + 1e-9);
            for &resource in Resource::ALL {
                let is_mask = matches!(resource, MaskedLoad | MaskedStore | MaskedLane);
                counts[resource] += scalar
                    * tally.edge[resource]
                    * if is_mask { live.min(1.0 - whole_vectors) } else { live };
            }
        }
        counts[NarrowLane] =
            scalar * (1.0 - whole_vectors) * tally.each[NarrowLane] * f64::from(tally.accumulates);
        if !is_original {
            counts[NewChoice] = std::mem::take(&mut counts[Choice]);
        }
        counts[Rewritten] = counts[Instruction] * f64::from(!is_original && !self.is_blocked);
        counts
    }
}

impl Setting<'_> {
    /// 1 if LLVM cannot vectorize the innermost loop that has just these pieces.
    fn lanes_of_llvm(self, pieces: &[usize], depth: usize) -> i64 {
        let members = || pieces.iter().map(|&it| &self.pieces[it]);
        let is_plain = members().all(|it| {
            let has_calls =
                it.statement.dataflow.iter().any(|it| matches!(it.kind, TermKind::Root | TermKind::Call));
            it.lanes().is_none()
                && it.statement.work.vectorizable
                && !it.statement.work.is_compound
                && !it.statement.accesses.iter().any(|it| it.is_indirect() && it.is_write())
                && it.statement.work.calls == 0
                && !has_calls
        });
        let is_plain = is_plain && members().all(|it| self.suits_llvm(it, depth));
        let arrays = members().flat_map(|it| &it.statement.accesses).map(|it| &self.scop[it.array]);
        let widest = arrays.filter(|it| !it.extents.is_empty()).map(|it| it.element_bytes).max().unwrap_or(8);
        if is_plain && self.trace(pieces, depth, 1, false, |it| it.allows_lanes()) {
            self.machine.lanes(widest)
        } else {
            1
        }
    }

    fn suits_llvm(self, placed: &Placed, depth: usize) -> bool {
        let Some((_, axis)) = placed.axis(depth - 1) else { return true };
        if placed.geometry.constant_values(axis).is_some_and(|it| it.len() < SHORTEST_VECTOR_LOOP) {
            return false;
        }
        let Placed { statement, piece, .. } = placed;
        // LLVM peels the first iterations of a loop off, unless another counter moves them. The last ones stay in it.
        let is_moved = |it: &Constraint| steps(&it.expr, &axis.step) && it.expr.terms().len() > 1;
        let is_clamped = |access: &Access| {
            let mut conditions = access.cases.iter().flatten().flat_map(|it| it.0.constraints());
            changing_cases(access, &axis.step) > 0 && conditions.any(is_moved)
        };
        if statement.accesses.iter().any(is_clamped) {
            return false;
        }
        if self.writer == Writer::Kiln {
            // Kiln hides the conditions of slow operations, and numbers the iterations of nested parallel loops through.
            let is_hidden =
                statement.dataflow.iter().any(|it| it.percent < 100 && matches!(it.kind, TermKind::Quotient));
            let is_merged =
                piece.dimensions[..depth].iter().rev().take_while(|it| it.mark == Mark::Parallel).count() > 1;
            return !is_hidden && !is_merged;
        }
        // LLVM tests a whole nest for overlaps at once, and fails if it reads one cell of the very row that it writes.
        let reads_own_row = |(write, read): (&Access, &Access)| {
            let (own, other) = (write.rows().map(Expr::variable_part), read.rows().map(Expr::variable_part));
            let stays = !read.subscripts.iter().flatten().any(|it| it.uses_iterator(depth - 1));
            write.is_write()
                && write.array == read.array
                && write.subscripts != read.subscripts
                && write.subscripts.len() > 1
                && stays
                && own.eq(other)
        };
        !statement.accesses.iter().cartesian_product(&statement.accesses).any(reads_own_row)
    }

    fn trace<T>(
        self,
        pieces: &[usize],
        depth: usize,
        lanes: i64,
        is_llvms: bool,
        ask: impl FnOnce(&Loop) -> T,
    ) -> T {
        // Nothing coincides at these sizes and places, unless it always does.
        let sizes = (1..=self.scop.parameters.len() as i64).map(|it| 100_003 * it * it).collect_vec();
        let mut units = Vec::new();
        for placed in pieces.iter().map(|&it| &self.pieces[it]) {
            let (geometry, still) = (&placed.geometry, vec![0; placed.statement.depth()]);
            let values = geometry.axes.iter().map(|axis| {
                let first = 5040 * (axis.loop_level as i64 + 1).pow(2);
                match geometry.constant_values(axis).filter(|_| axis.loop_level >= depth) {
                    Some(values) => values,
                    None => (first..first + axis.block)
                        .step_by(if axis.is_lanes { lanes as usize } else { 1 })
                        .collect(),
                }
            });
            let inner = depth.checked_sub(1).and_then(|it| placed.axis(it)).map(|it| it.1);
            let times = inner.map_or(1, |it| it.block) * if is_llvms { lanes } else { 1 };
            let advance = inner.map_or(still.clone(), |it| it.step.iter().map(|by| by * times).collect());
            let across = if is_llvms { inner } else { placed.lanes().map(|it| it.1) };
            let across = across.filter(|_| lanes > 1).map_or(still, |it| it.step.clone());
            for values in values.multi_cartesian_product().take(MOST_UNITS) {
                let iterators = geometry.instance(&values, &sizes);
                units.push(Unit { placed, iterators, advance: advance.clone(), across: across.clone() });
            }
        }
        units.sort_by_cached_key(|it| it.placed.piece.timestamp(&it.iterators, &sizes).split_off(2 * depth));
        let has_aliases = self.writer == Writer::Source && !is_llvms;
        ask(&Loop {
            scop: self.scop,
            machine: self.machine,
            sizes: &sizes,
            units,
            depth,
            lanes,
            is_llvms,
            has_aliases,
        })
    }
}

/// Whether such a step of the iterators may change `expr`.
fn steps(expr: &Expr, step: &[i64]) -> bool {
    step.iter().enumerate().any(|(at, &by)| by != 0 && expr.uses_iterator(at))
}

/// What tells pieces that run in the same iterations from others in their loop, give or take a few at the ends.
fn bounds(placed: &Placed, depth: usize) -> (Vec<Constraint>, usize, Vec<Expr>) {
    let outer = placed.geometry.axes.iter().filter(|it| it.loop_level < depth).count();
    let constraints =
        placed.statement.domain.constraints().filter(|it| kiln_scop::bounds::stays_within(&it.expr, outer));
    (
        placed.piece.conditions.clone(),
        outer,
        constraints.map(|it| it.expr.variable_part()).sorted().dedup().collect(),
    )
}

/// For each piece, the loops that are left around it once LLVM has unrolled the short ones of constant length.
fn depths(pieces: &[Placed]) -> Vec<usize> {
    let real =
        |it: &Placed| it.piece.dimensions.iter().rposition(|it| it.is_real()).map_or(0, |last| last + 1);
    let mut depths = pieces.iter().map(real).collect_vec();
    let copies = |it: &Placed| {
        it.geometry
            .axes
            .iter()
            .filter(|it| !it.is_lanes)
            .map(|it| it.block as usize)
            .fold(1, usize::saturating_mul)
    };
    let mut sizes = pieces
        .iter()
        .map(|it| {
            // About one operation in three is a conversion, which LLVM takes to be free.
            let operations = (2 * it.statement.work.simple_operations).div_ceil(3);
            copies(it).saturating_mul(it.statement.accesses.len() + operations)
        })
        .collect_vec();
    for depth in (1..=depths.iter().copied().max().unwrap_or(0)).rev() {
        let numbers = (0..pieces.len()).filter(|&it| pieces[it].piece.depth() >= depth).collect_vec();
        for inside in
            numbers.chunk_by(|&left, &right| pieces[left].piece.shared_loops(pieces[right].piece) >= depth)
        {
            let trips = |&number: &usize| {
                let placed = &pieces[number];
                let is_plain =
                    depths[number] == depth && placed.piece.dimensions[depth - 1].mark == Mark::Sequential;
                let is_whole = placed.piece.dimensions[depth - 1].expr.is_affine();
                let is_tiled = |axis: &crate::geometry::Axis| {
                    placed.piece.dimensions[..depth]
                        .iter()
                        .flat_map(|it| it.expr.floors())
                        .any(|it| steps(it.1, &axis.step))
                };
                let (_, axis) =
                    placed.axis(depth - 1).filter(|it| is_plain && is_whole && !is_tiled(it.1))?;
                Some(placed.geometry.constant_values(axis)?.len().saturating_mul(sizes[number]))
            };
            let unrolled: Option<Vec<usize>> = inside.iter().map(trips).collect();
            if let Some(unrolled) = unrolled
                .filter(|it| it.iter().fold(0, |all, it| it.saturating_add(all)) <= UNROLLED_OPERATIONS)
            {
                izip!(inside, unrolled)
                    .for_each(|(&number, size)| (depths[number], sizes[number]) = (depth - 1, size));
            }
        }
    }
    depths
}

/// LLVM makes vectors of like operations on neighbouring cells, with some shuffles between them.
fn pair_up(tally: &mut Tally, lanes: i64) {
    let share = 1.3 / f64::from(1 << tally.neighbours.min(lanes).ilog2());
    for resource in [Load, Store, Operation, Quotient, Instruction] {
        tally.each[resource] *= share.min(1.0);
    }
}
