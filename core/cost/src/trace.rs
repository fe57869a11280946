//! Runs a few iterations of an innermost loop on made-up sizes. Numbering their values shows what stays in registers,
//! what copies and statements share, and how long a recurrence takes.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::{Itertools, izip};
use kiln_math::Constraint;
use kiln_scop::{Access, ArrayId, Scop, Statement, Term, TermKind};
use kiln_target::Machine;

use crate::Resource::*;
use crate::Table;
use crate::placed::{Cell, Placed};

const ITERATIONS: usize = 3;
/// The cycles for a value to come back from a store: where LLVM may see the way, and where another store hides it.
const FORWARDING: [f64; 2] = [2.0, 7.0];
/// The rows that a loop can run along without spilling their addresses, or losing the prefetchers.
const STREAMS: f64 = 8.0;
/// In a compound statement: the work that vectors add, and the share of the operations that wait for one another.
const DIVERGENCE: f64 = 0.7;
const CHAINED: f64 = 0.3;
/// The widest stride for which LLVM loads whole vectors, and shuffles them.
const WIDEST_INTERLEAVING: i64 = 8;

/// One copy of a piece in the first iteration.
pub struct Unit<'a> {
    pub placed: &'a Placed<'a>,
    pub iterators: Vec<i64>,
    /// What an iteration adds to them, and what a lane does.
    pub advance: Vec<i64>,
    pub across: Vec<i64>,
}

pub struct Loop<'a> {
    pub scop: &'a Scop,
    pub machine: &'a Machine,
    pub sizes: &'a [i64],
    /// In the order in which they run.
    pub units: Vec<Unit<'a>>,
    /// The number of loops around its body, itself included.
    pub depth: usize,
    pub lanes: i64,
    /// Whether the lanes are LLVM's.
    pub is_llvms: bool,
    /// Whether no test has shown the arrays to be apart.
    pub has_aliases: bool,
}

#[derive(Clone)]
pub struct Tally {
    /// For one iteration, and for what is done once in front of the loop and behind it.
    pub each: Table,
    pub once: Table,
    /// For one iteration in which the units share nothing, and have masks.
    pub edge: Table,
    /// The cycles between two iterations.
    pub recurrence: f64,
    /// Whether a written cell stays in a register.
    pub accumulates: bool,
    /// How many scalars LLVM could take side by side without vectorizing the loop.
    pub neighbours: i64,
}

#[derive(Clone, Copy)]
struct Value {
    id: u64,
    ready: f64,
    has_lanes: bool,
}

/// How the lanes of an access lie.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Same,
    Adjacent,
    Every(i64),
    Apart,
}

/// An access in one iteration.
struct Touch {
    key: u64,
    /// That of the next cell in its row.
    next: u64,
    /// That of its row, give or take a few cells. 0 unless it streams along a row of the program's.
    row: u64,
    moves: bool,
    is_register: bool,
    spacing: Spacing,
}

/// Arrays of different types are told apart by those.
pub fn may_clash(scop: &Scop, left: ArrayId, right: ArrayId) -> bool {
    let (own, other) = (&scop[left], &scop[right]);
    left != right && own.may_alias && other.may_alias && own.element_bytes == other.element_bytes
}

/// How many conditions on the subscripts a step may change.
pub fn changing_cases(access: &Access, step: &[i64]) -> usize {
    let moves =
        |it: &Constraint| step.iter().enumerate().any(|(at, &by)| by != 0 && it.expr.uses_iterator(at));
    let changing =
        access.cases.iter().filter(|cases| cases.iter().flat_map(|it| it.0.constraints()).any(moves));
    changing.map(|it| it.len() - 1).sum()
}

fn mix(all: u64, next: u64) -> u64 {
    (all.rotate_left(23) ^ next).wrapping_add(0x9e37_79b9).wrapping_mul(0xff51_afd7_ed55_8ccd)
}

fn moved(point: &[i64], step: &[i64], times: i64) -> Vec<i64> {
    izip!(point, step).map(|(at, by)| at.saturating_add(by.saturating_mul(times))).collect()
}

impl Loop<'_> {
    pub fn tally(&self) -> Tally {
        let (mut counts, mut edge) = ([Table::ZERO; ITERATIONS], Table::ZERO);
        let (mut seen, mut stored) = (HashMap::<u64, Value>::new(), HashMap::<u64, (Value, usize)>::new());
        let (mut ends, mut accumulates, mut rows) = ([0.0_f64; ITERATIONS], false, [Vec::new(), Vec::new()]);
        for (iteration, (number, unit)) in (0..ITERATIONS).cartesian_product(self.units.iter().enumerate()) {
            let (counts, statement) = (&mut counts[iteration], unit.placed.statement);
            let at = moved(&unit.iterators, &unit.advance, iteration as i64);
            let mut unshared = Table::ZERO;
            let mut values: Vec<Value> = Vec::new();
            let is_prepared = |term: &Term| matches!(term.kind, TermKind::Read(it) if statement.work.prepares(it) && unit.placed.cells[it].packed.is_some());
            let terms = terms(statement);
            for term in terms.iter() {
                let operands = term.operands.iter().map(|&it| values[it]);
                // Scalar code may branch, and then need not wait for the condition.
                let is_predicted = self.lanes == 1
                    && matches!(term.kind, TermKind::Select | TermKind::Choice)
                    && term.operands.len() > 1;
                let mut value = Value {
                    id: operands
                        .clone()
                        .fold(term.source.map_or(0, |it| it as u64 + 1), |all, it| mix(all, it.id)),
                    ready: operands
                        .clone()
                        .skip(usize::from(is_predicted))
                        .map(|it| it.ready)
                        .fold(0.0, f64::max)
                        + latency(term.kind),
                    has_lanes: operands.clone().any(|it| it.has_lanes),
                };
                let mut own = Table::ZERO;
                match term.kind {
                    TermKind::Read(access) if access < statement.accesses.len() => {
                        let touch = self.touch(unit, number, access, &at);
                        self.count_access(&mut own, &mut unshared, unit, access, &touch);
                        let is_hidden = self.meets_alias(unit, access, true);
                        let is_kept = !touch.moves && !is_hidden;
                        match stored.get(&touch.key) {
                            Some(&(known, when)) if when == iteration || is_kept => value = known,
                            known => {
                                value.id =
                                    mix(mix(value.id, touch.key), (usize::from(!is_kept) * iteration) as u64);
                                value.ready = known.map_or(value.ready, |it| {
                                    it.0.ready + FORWARDING[usize::from(is_hidden)]
                                });
                                value.has_lanes = touch.spacing != Spacing::Same;
                                rows[0].extend(
                                    (iteration == 0 && touch.moves)
                                        .then_some((touch.key, touch.next, touch.row)),
                                );
                            }
                        }
                    }
                    TermKind::Index(mask) => {
                        let used = (0..at.len().min(64)).filter(|it| mask >> it & 1 == 1);
                        value.id = used.clone().fold(mask, |all, it| mix(all, at[it] as u64));
                        value.has_lanes = used.clone().any(|it| unit.across[it] != 0);
                        self.count_operation(&mut own, TermKind::Integer, value.has_lanes, statement);
                    }
                    _ if matches!(term.operands[..], [only] if is_prepared(&terms[only])) => {}
                    kind => self.count_operation(&mut own, kind, value.has_lanes, statement),
                }
                unshared[EdgeOperation] += own[Instruction] * f64::from(term.percent.div_ceil(100));
                for resource in [Call, Quotient, VectorQuotient, IntegerQuotient] {
                    unshared[resource] += own[resource];
                }
                if seen.insert(value.id, value).is_none() {
                    let times = f64::from(term.percent) / 100.0;
                    counts.add(&own, if self.lanes > 1 { times.max(1.0) } else { times });
                    if statement.work.is_compound {
                        // Lanes wait for the longest of their loops, under masks.
                        counts.add(&own, times * DIVERGENCE * f64::from(value.has_lanes));
                        counts[Latency] += times * latency(term.kind) * CHAINED * f64::from(self.lanes == 1);
                    }
                }
                values.push(value);
            }

            let ready = values.iter().map(|it| it.ready).fold(0.0, f64::max);
            let result = values.last().copied().unwrap_or(Value { id: 1, ready, has_lanes: false });
            for access in statement.accesses.iter().positions(|it| it.is_write()) {
                let (touch, mut own) = (self.touch(unit, number, access, &at), Table::ZERO);
                self.count_access(&mut own, &mut unshared, unit, access, &touch);
                let has_lanes = touch.spacing != Spacing::Same;
                seen.insert(result.id, result);
                let before = stored.insert(touch.key, (Value { ready, has_lanes, ..result }, iteration));
                let is_kept = !touch.moves && !self.meets_alias(unit, access, false);
                if before.is_none_or(|it| it.1 < iteration && !is_kept) {
                    counts.add(&own, 1.0);
                    rows[1].extend((iteration == 0).then_some((touch.key, touch.next, touch.row)));
                }
                accumulates |= !touch.moves && !touch.is_register;
                ends[iteration] = ends[iteration].max(ready);
                unshared[EdgeOperation] += own[Instruction];
            }
            unshared[EdgeUnit] += 1.0;
            edge.add(&unshared, f64::from(iteration == 0));
        }
        let (mut each, mut once) = (counts[ITERATIONS - 1], counts[0]);
        once.add(&each, -1.0);
        crate::Resource::ALL.iter().for_each(|&it| once[it] = once[it].max(0.0));
        let streams = rows.iter().flatten().map(|it| it.2).unique().count() as f64;
        each[Stream] = (streams - STREAMS).max(0.0);
        let [read, written] = rows.each_ref().map(|it| longest_row(it));
        let neighbours = if written == 1 && accumulates { read.min(rows[1].len() as i64) } else { written };
        // Terms that may come in any order need not wait for each other.
        let commutes = self.units.iter().any(|it| it.placed.statement.work.accumulator.is_some());
        let neighbours = if commutes && read >= 4 { read.max(neighbours) } else { neighbours };
        let recurrence = ends[ITERATIONS - 1] - ends[ITERATIONS - 2];
        Tally { each, once, edge, recurrence, accumulates, neighbours }
    }

    /// Whether a later iteration may run a unit before an earlier iteration has run the units behind it.
    pub fn allows_lanes(&self) -> bool {
        let mut earlier: HashMap<u64, Vec<(usize, usize, bool)>> = HashMap::new();
        for (iteration, (number, unit)) in
            (0..ITERATIONS + 1).cartesian_product(self.units.iter().enumerate())
        {
            let (statement, at) =
                (unit.placed.statement, moved(&unit.iterators, &unit.advance, iteration as i64));
            for (index, access) in statement.accesses.iter().enumerate() {
                let (touch, is_write) = (self.touch(unit, number, index, &at), access.is_write());
                if statement.combination_in(index).is_some() && !touch.moves {
                    continue;
                }
                let (uses, place) =
                    (earlier.entry(touch.key).or_default(), 2 * number + usize::from(is_write));
                if uses.iter().any(|it| it.0 < iteration && it.1 >= place && (it.2 || is_write)) {
                    return false;
                }
                uses.push((iteration, place, is_write));
            }
        }
        true
    }

    /// Whether the loop accesses, or with `only_writes` writes, another array that LLVM cannot tell from this one.
    fn meets_alias(&self, unit: &Unit, access: usize, only_writes: bool) -> bool {
        let id = unit.placed.statement.accesses[access].array;
        let mut others = self
            .units
            .iter()
            .map(|it| it.placed.statement)
            .dedup_by(|left, right| std::ptr::eq(*left, *right))
            .flat_map(|it| &it.accesses);
        self.has_aliases
            && others.any(|it| (it.is_write() || !only_writes) && may_clash(self.scop, id, it.array))
    }

    fn touch(&self, unit: &Unit, number: usize, access: usize, at: &[i64]) -> Touch {
        let (cell, statement) = (&unit.placed.cells[access], unit.placed.statement);
        let (own, array) = (&statement.accesses[access], &self.scop[cell.array]);
        let place =
            |point: &[i64]| cell.subscripts.iter().map(|it| it.evaluate(point, self.sizes)).collect_vec();
        let here = place(at);
        let change = |step: &[i64]| {
            izip!(place(&moved(at, step, 1)), &here).map(|(to, from)| to.saturating_sub(*from)).collect_vec()
        };
        let (along, across) = (change(&unit.advance), change(&unit.across));
        let is_gathered = unit.across.iter().enumerate().any(|(at, &by)| by != 0 && own.data_follows(at));
        let mut spacing = if is_gathered { Spacing::Apart } else { self.spacing(cell, &across) };
        // Each vector of a reduction's terms has a partial result of its own.
        let is_partial =
            self.lanes > 1 && spacing == Spacing::Same && statement.combination_in(access).is_some();
        if is_partial {
            spacing = Spacing::Adjacent;
        }
        let start = mix(cell.array.0 as u64 + 1, (usize::from(is_partial) * number) as u64);
        let start = if own.is_indirect() && !own.is_write() { mix(start, access as u64) } else { start };
        let key = |shift: i64| {
            let shifted = here
                .iter()
                .enumerate()
                .map(|(index, it)| it.wrapping_add(shift * i64::from(index + 1 == here.len())));
            shifted.fold(start, |all, it| mix(all, it as u64))
        };
        let stays_put = along[cell.copies..].iter().all(|&it| it == 0);
        let is_kept_in_memory = own.conditional && self.lanes > 1 && !self.is_llvms;
        Touch {
            key: key(0),
            next: key(1),
            row: here.split_last().filter(|_| !stays_put && cell.packed.is_none()).map_or(0, |it| {
                it.1.iter().fold(mix(start, (it.0 >> 8) as u64), |all, it| mix(all, *it as u64))
            }),
            moves: along.iter().any(|&it| it != 0) || statement.work.is_compound || is_kept_in_memory,
            is_register: cell.home >= self.depth.max(1)
                && stays_put
                && (array.is_local() || array.extents.is_empty()),
            spacing,
        }
    }

    fn spacing(&self, cell: &Cell, across: &[i64]) -> Spacing {
        let array = &self.scop[cell.array];
        let (copy, own) = across.split_at(cell.copies);
        if across.iter().all(|&it| it == 0) {
            return Spacing::Same;
        } else if cell.packed.is_some() {
            return Spacing::Adjacent;
        } else if let Some(moving) = copy.iter().position(|&it| it != 0) {
            let is_last = moving + 1 == across.len();
            return if cell.has_lanes_together || is_last { Spacing::Adjacent } else { Spacing::Apart };
        }
        let (mut cells, mut pitch) = (0_i64, array.contiguous.then_some(1_i64));
        for (&change, extent) in izip!(own.iter().rev(), array.extents.iter().rev()) {
            let Some(known) = pitch.or((change == 0).then_some(0)) else { return Spacing::Apart };
            (cells, pitch) = (
                cells.saturating_add(known.saturating_mul(change)),
                pitch.zip(*extent).map(|it| it.0.saturating_mul(it.1)),
            );
        }
        match cells {
            1 | -1 => Spacing::Adjacent,
            2.. if cells
                <= if self.is_llvms { WIDEST_INTERLEAVING } else { self.machine.widest_spacing() } =>
            {
                Spacing::Every(cells)
            }
            _ => Spacing::Apart,
        }
    }

    /// `masked` gets what it needs beyond that in a partial vector.
    fn count_access(
        &self,
        counts: &mut Table,
        masked: &mut Table,
        unit: &Unit,
        number: usize,
        touch: &Touch,
    ) {
        let access = &unit.placed.statement.accesses[number];
        let [scalar, vector, lane, under_mask] = match access.is_write() {
            true => [Store, VectorStore, LaneStore, MaskedStore],
            false => [Load, VectorLoad, LaneLoad, MaskedLoad],
        };
        let (lanes, mask) = (self.lanes as f64, if self.machine.has_cheap_masks { 0.15 } else { 1.0 });
        let mut count = |resource, times: f64| {
            counts[resource] += times;
            counts[Instruction] += times;
        };
        // Each condition of a clamp is a comparison and a selection.
        count(Operation, 3.0 * changing_cases(access, &unit.advance) as f64);
        match touch.spacing {
            _ if touch.is_register => return,
            Spacing::Same => return count(scalar, 1.0),
            Spacing::Adjacent => count(vector, 1.0),
            Spacing::Every(cells) if self.is_llvms => {
                count(vector, 1.0);
                count(Interleave, if cells > 4 { 2.0 } else { 1.0 });
            }
            Spacing::Every(cells) => [vector, Shuffle].into_iter().for_each(|it| count(it, cells as f64)),
            Spacing::Apart => match self.transposed_columns(unit, number) {
                Some(columns) => {
                    count(vector, lanes / columns as f64);
                    count(Transposition, f64::from(columns.ilog2()) + lanes / columns as f64 - 1.0);
                }
                None => count(lane, lanes),
            },
        }
        // AVX2 has no masks for cells of under four bytes.
        let is_narrow = !self.machine.has_cheap_masks && self.scop[access.array].element_bytes < 4;
        counts[NarrowLane] += lanes * f64::from(is_narrow);
        let (resource, times) = if touch.spacing == Spacing::Apart || is_narrow {
            (MaskedLane, lanes)
        } else {
            (under_mask, mask)
        };
        masked[resource] += times;
        // The copies are a loop there, and so cannot be transposed.
        masked[EdgeLane] += lanes * f64::from(touch.spacing == Spacing::Apart);
        if access.conditional && (!self.is_llvms || access.is_write()) {
            counts[resource] += times;
        }
    }

    /// Where the lanes cross rows along which the copies lie, blocks are transposed in registers.
    fn transposed_columns(&self, unit: &Unit, access: usize) -> Option<i64> {
        let jam = unit.placed.geometry.axes.iter().find(|it| it.block > 1 && !it.is_lanes)?;
        (!unit.placed.statement.accesses[access].is_indirect()).then_some(())?;
        let (before, after) = (&unit.iterators, moved(&unit.iterators, &jam.step, 1));
        let subscripts = unit.placed.cells[access].subscripts.iter();
        let across = subscripts
            .map(|it| it.evaluate(&after, self.sizes).saturating_sub(it.evaluate(before, self.sizes)));
        let is_row = self.spacing(&unit.placed.cells[access], &across.collect_vec()) == Spacing::Adjacent;
        (is_row && !self.is_llvms && jam.block.count_ones() == 1).then_some(jam.block.min(self.lanes))
    }

    fn count_operation(&self, counts: &mut Table, kind: TermKind, has_lanes: bool, statement: &Statement) {
        let lanes = if has_lanes { self.lanes as f64 } else { 1.0 };
        // LLVM narrows arithmetic on small integers, though seldom as far as their own width.
        let registers =
            (lanes * statement.work.widest_bytes as f64 / self.machine.vector_bytes as f64).max(1.0);
        let registers = if kind == TermKind::Integer { (registers / 2.0).max(1.0) } else { registers };
        let (resource, times) = match (kind, has_lanes) {
            (TermKind::Call, _) => (Call, lanes),
            (TermKind::IntegerQuotient, _) => (IntegerQuotient, lanes),
            (TermKind::Quotient | TermKind::Root, true) => (VectorQuotient, registers),
            (TermKind::Quotient | TermKind::Root, false) => (Quotient, 1.0),
            (TermKind::Choice, false) => (Choice, 1.0),
            (_, true) => (VectorOperation, registers),
            (_, false) => (Operation, 1.0),
        };
        counts[resource] += times;
        counts[Instruction] += times;
    }
}

fn latency(kind: TermKind) -> f64 {
    match kind {
        TermKind::Read(_) | TermKind::Index(_) => 0.0,
        TermKind::Integer | TermKind::Select | TermKind::Choice => 1.0,
        TermKind::Float => 3.5,
        TermKind::Quotient | TermKind::IntegerQuotient | TermKind::Root => 14.0,
        TermKind::Call => 40.0,
    }
}

/// Where only counts are known, the reads meet in the last operation, and the others work on the last read.
fn terms(statement: &Statement) -> Cow<'_, [Term]> {
    let work = statement.work;
    if !statement.dataflow.is_empty() {
        return Cow::Borrowed(&statement.dataflow);
    }
    let term = |kind, source, operands| Term { kind, source, operands, percent: 100 };
    let reads = statement.accesses.iter().positions(|it| !it.is_write());
    let mut terms = reads.map(|it| term(TermKind::Read(it), None, Vec::new())).collect_vec();
    let counts = [work.calls, work.slow_operations - work.calls, work.simple_operations];
    let kinds = izip!([TermKind::Call, TermKind::Quotient, TermKind::Float], counts);
    for (number, kind) in kinds.flat_map(|(kind, count)| vec![kind; count]).enumerate() {
        let first = if number + 1 == counts.iter().sum() { 0 } else { terms.len().saturating_sub(1) };
        terms.push(term(kind, Some(number), (first..terms.len()).collect()));
    }
    Cow::Owned(terms)
}

/// The most cells that follow one another, of pairs of a cell and the next. A scalar is its own next.
fn longest_row(cells: &[(u64, u64, u64)]) -> i64 {
    let next: HashMap<u64, u64> = cells.iter().map(|it| (it.0, it.1)).filter(|it| it.0 != it.1).collect();
    let from = |first: &u64| std::iter::successors(next.get(first), |it| next.get(it)).take(64).count();
    next.keys().map(from).max().unwrap_or(1) as i64
}
