//! The lines that each cache has to fetch. What one iteration of a loop accesses is there for the next if it fits.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use kiln_math::{Atom, Expr};
use kiln_scop::Scop;
use kiln_target::Machine;

use crate::Resource::*;
use crate::Table;
use crate::geometry::Extents;
use crate::placed::Placed;

const LINE: f64 = Machine::LINE_BYTES as f64;
const PAGE: f64 = 4096.0;
/// What one program can count on, of a cache that many cores share.
const L3_BYTES: usize = 20 << 20;
const STACK_BYTES: f64 = 1024.0;
const TLB_PAGES: f64 = 64.0;
/// The C library gets larger blocks straight from the system.
const POOLED_BYTES: f64 = 131_072.0;

/// The accesses of one piece whose cells differ by constants.
struct Family {
    array: usize,
    bytes: f64,
    is_written: bool,
    is_buffer: bool,
    /// For each subscript, how far each axis moves it, and how far the constants lie apart.
    slopes: Vec<Vec<f64>>,
    spreads: Vec<f64>,
    /// How many constants each subscript has.
    constants: Vec<f64>,
    copies: usize,
    home: usize,
    packed: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Footprint {
    cells: f64,
    lines: f64,
    rows: f64,
}

pub struct Traffic {
    /// By piece.
    families: Vec<Vec<Family>>,
    /// For each piece, the number of the whole region and of each loop around it.
    scopes: Vec<Vec<usize>>,
    scope_count: usize,
    extents: Vec<Vec<Option<i64>>>,
}

/// At given sizes.
pub struct Footprints<'a> {
    traffic: &'a Traffic,
    /// By piece, by family, and by the number of loops that stand still.
    own: Vec<Vec<Vec<Footprint>>>,
    /// By array, the bytes from one value of each subscript to the next.
    pitches: Vec<Vec<f64>>,
    /// By scope and array, for one iteration: the lines, and their sum over the pieces.
    shared: Vec<[f64; 2]>,
}

impl Traffic {
    pub fn of(scop: &Scop, pieces: &[Placed]) -> Traffic {
        let mut numbers = HashMap::new();
        let mut number = |at| {
            let count = numbers.len();
            *numbers.entry(at).or_insert(count)
        };
        let scopes = pieces
            .iter()
            .map(|it| (0..=it.piece.depth()).map(|depth| number(&it.piece.position[..depth])).collect())
            .collect();
        Traffic {
            families: pieces.iter().map(|it| families(scop, it)).collect(),
            scopes,
            scope_count: numbers.len().max(1),
            extents: scop.arrays.iter().map(|it| it.extents.clone()).collect(),
        }
    }

    /// How much work it is to look at one set of sizes.
    pub fn effort(&self) -> usize {
        izip!(&self.families, &self.scopes)
            .map(|(families, scopes)| (families.len() + 1) * scopes.len())
            .sum()
    }

    /// `extents` are by piece.
    pub fn at(&self, extents: &[&Extents]) -> Footprints<'_> {
        let mut pitches = self
            .extents
            .iter()
            .map(|it| it.iter().map(|it| it.unwrap_or(1) as f64).collect_vec())
            .collect_vec();
        let mut element = vec![1.0; pitches.len()];
        for (families, extents) in izip!(&self.families, extents).filter(|it| it.1.instances > 0.0) {
            for family in families {
                element[family.array] = family.bytes;
                for (size, subscript) in izip!(&mut pitches[family.array], family.copies..family.slopes.len())
                {
                    *size = size.max(family.span(subscript, &extents.lengths[0]));
                }
            }
        }
        for (sizes, mut pitch) in izip!(&mut pitches, element) {
            sizes.iter_mut().rev().for_each(|size| pitch *= std::mem::replace(size, pitch));
        }

        let (arrays, mut own) = (pitches.len(), Vec::new());
        let mut shared = vec![[0.0_f64; 2]; self.scope_count * arrays];
        for (families, extents, scopes) in izip!(&self.families, extents, &self.scopes) {
            let levels = |it: &Family| {
                let at =
                    |level: usize| it.footprint(&extents.lengths[level.max(it.home)], &pitches[it.array]);
                (0..scopes.len())
                    .map(|level| if extents.instances > 0.0 { at(level) } else { Footprint::default() })
                    .collect_vec()
            };
            let footprints = families.iter().map(levels).collect_vec();
            for (level, scope) in scopes.iter().enumerate() {
                for (family, footprint) in izip!(families, &footprints) {
                    let [most, sum] = &mut shared[scope * arrays + family.array];
                    (*most, *sum) = (most.max(footprint[level].lines), *sum + footprint[level].lines);
                }
            }
            own.push(footprints);
        }
        Footprints { traffic: self, own, pitches, shared }
    }
}

impl Footprints<'_> {
    /// Of one iteration of so many loops around a piece.
    pub fn bytes(&self, piece: usize, level: usize) -> f64 {
        let (arrays, scope) = (self.pitches.len(), self.traffic.scopes[piece][level]);
        LINE * self.shared[scope * arrays..][..arrays].iter().map(|it| it[0]).sum::<f64>()
    }

    pub fn needs_heap(&self) -> bool {
        let mut all = izip!(self.traffic.families.iter().flatten(), self.own.iter().flatten());
        all.any(|(it, own)| {
            it.packed.is_some() || it.is_buffer && it.copies > it.home && LINE * own[0].lines > STACK_BYTES
        })
    }

    /// Adds the traffic of a piece whose innermost loop in the code is at `depth`, with its packing and its buffers.
    pub fn add(
        &self,
        counts: &mut Table,
        machine: &Machine,
        piece: usize,
        placed: &Placed,
        extents: &Extents,
        depth: usize,
    ) {
        let scopes = &self.traffic.scopes[piece];
        let inner = depth.checked_sub(1).and_then(|it| placed.axis(it)).map(|it| it.0);
        let members = || izip!(&self.traffic.families[piece], &self.own[piece]);
        let stride = |family: &Family, axis: Option<usize>| {
            axis.map_or(0.0, |it| family.stride(it, &self.pitches[family.array]))
        };
        let caches = [
            (machine.l1_bytes, L2Line, L2Row),
            (machine.l2_bytes, L3Line, L3Row),
            (L3_BYTES, MemoryLine, MemoryRow),
        ];
        let sizes = (0..scopes.len()).map(|level| self.bytes(piece, level)).collect_vec();
        for (capacity, line, row) in caches {
            let fits = |level: usize| {
                sizes.get(level).map_or(1.0, |it| (1.7 - 1.1 * it / capacity as f64).clamp(0.0, 1.0))
            };
            let mut outside = fits(0);
            for level in 0..scopes.len() {
                let chance = (fits(level + 1) - outside).max(0.0);
                outside += chance;
                for (family, footprints) in members().filter(|_| chance > 0.0) {
                    let scope = scopes[(level + 1).min(scopes.len() - 1)];
                    let [most, sum] = self.shared[scope * self.pitches.len() + family.array];
                    let times = chance * extents.runs[level] * most / sum.max(f64::MIN_POSITIVE)
                        * if family.is_written { 1.5 } else { 1.0 };
                    let Footprint { lines, rows, .. } = footprints[level];
                    counts[line] += times * lines;
                    counts[row] += times
                        * match family.packed {
                            Some(packed) if level > packed => 0.0,
                            None if stride(family, inner) > 2.0 * LINE => lines,
                            _ => rows,
                        };
                }
            }
        }

        let lanes = placed.lanes().map(|it| it.0);
        for (family, footprints) in members() {
            if let Some(level) = family.packed.map(|it| it + 1) {
                let cells = extents.runs[level] * footprints[level].cells;
                let is_along_rows = stride(family, lanes) == family.bytes;
                counts[PackedVector] += cells * family.bytes / machine.vector_bytes as f64;
                counts[PackedCell] += cells * f64::from(!is_along_rows);
            } else if let Some(level) = depth.checked_sub(1) {
                let Footprint { rows, .. } = footprints[level];
                let pages = rows * (stride(family, inner) / PAGE).min(1.0);
                counts[Jump] += extents.runs[level] * rows * (pages / TLB_PAGES - 0.5).clamp(0.0, 1.0);
            }
            let bytes = LINE * footprints[0].lines;
            counts[Page] +=
                f64::from(family.is_buffer && family.is_written && bytes > POOLED_BYTES) * bytes / PAGE;
        }
    }
}

impl Family {
    fn span(&self, subscript: usize, lengths: &[f64]) -> f64 {
        1.0 + self.spreads[subscript]
            + izip!(&self.slopes[subscript], lengths).map(|(by, it)| by * (it - 1.0)).sum::<f64>()
    }

    /// In bytes. A buffer is laid out to suit its loops.
    fn stride(&self, axis: usize, pitches: &[f64]) -> f64 {
        izip!(&self.slopes[self.copies..], pitches).map(|(slopes, pitch)| slopes[axis] * pitch).sum()
    }

    fn footprint(&self, lengths: &[f64], pitches: &[f64]) -> Footprint {
        let values = |subscript: usize| {
            let steps = izip!(&self.slopes[subscript], lengths)
                .filter(|it| *it.0 != 0.0)
                .map(|it| it.1)
                .product::<f64>();
            let gaps = (self.constants[subscript] - 1.0) * steps.min(self.spreads[subscript]);
            self.span(subscript, lengths).min(steps + gaps)
        };
        let moving = (0..lengths.len()).filter(|&axis| self.slopes.iter().any(|it| it[axis] != 0.0));
        let most = moving.map(|it| lengths[it]).chain(self.constants.iter().copied()).product::<f64>();
        let cells = (0..self.slopes.len()).map(values).product::<f64>().min(most);
        if self.is_buffer {
            return Footprint { cells, lines: cells * self.bytes / LINE, rows: 0.0 };
        }
        // Rows that leave no wide gaps between them are one stream.
        let (mut stream, mut rows) = (self.bytes, 1.0);
        for (subscript, pitch) in izip!(self.copies..self.slopes.len(), pitches).rev() {
            let (count, span) = (values(subscript), self.span(subscript, lengths));
            match rows == 1.0 && pitch * span / count <= 1.25 * stream + 2.0 * LINE {
                true => stream += pitch * (span - 1.0),
                false => rows *= count,
            }
        }
        let lines = (rows * (1.0 + (stream - self.bytes) / LINE)).min(cells);
        Footprint { cells, lines, rows: rows.min(lines) }
    }
}

fn families(scop: &Scop, placed: &Placed) -> Vec<Family> {
    let accesses =
        || izip!(&placed.cells, &placed.statement.accesses).filter(|it| !it.0.subscripts.is_empty());
    let key = |cell: &crate::placed::Cell| {
        (cell.array, cell.packed, cell.subscripts.iter().map(Expr::variable_part).collect_vec())
    };
    let family = |(cell, _): (&crate::placed::Cell, _)| {
        let members = accesses().filter(|it| key(it.0) == key(cell)).collect_vec();
        let constants =
            |subscript: usize| members.iter().map(move |it| it.0.subscripts[subscript].constant_term());
        let spread =
            |subscript| constants(subscript).minmax().into_option().map_or(0.0, |it| (it.1 - it.0) as f64);
        let slopes =
            |expr: &Expr| placed.geometry.axes.iter().map(|it| slope(expr, &it.step).abs()).collect();
        let array = &scop[cell.array];
        Family {
            array: cell.array.0,
            bytes: array.element_bytes as f64,
            is_written: members.iter().any(|it| it.1.is_write()),
            is_buffer: cell.copies > 0 || array.is_local(),
            slopes: cell.subscripts.iter().map(slopes).collect(),
            spreads: (0..cell.subscripts.len()).map(spread).collect(),
            constants: (0..cell.subscripts.len()).map(|it| constants(it).unique().count() as f64).collect(),
            copies: cell.copies,
            home: cell.home,
            packed: cell.packed,
        }
    };
    accesses().unique_by(|it| key(it.0)).map(family).collect()
}

/// What a step adds in the long run, which is nothing for a remainder.
fn slope(expr: &Expr, step: &[i64]) -> f64 {
    let own = |atom: &Atom| match atom {
        Atom::Iterator(index) => step[*index] as f64,
        Atom::Parameter(_) => 0.0,
        Atom::Floor(numerator, divisor) => slope(numerator, step) / *divisor as f64,
    };
    expr.terms().iter().map(|(atom, factor)| own(atom) * *factor as f64).sum()
}
