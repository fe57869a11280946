//! Units: the copies of a statement, each as wide as one vector register at most.

use itertools::Itertools;
use kiln_math::{Atom, Condition, Constraint, Expr, Formula};
use kiln_scop::legality::Leeway;
use kiln_scop::{Access, Mark, Origin};
use kiln_target::thresholds::TOTAL_LANES;
use num_integer::Integer;

use crate::part::Part;
use crate::{Cell, Code, Instance, Lanes, Register, Setting};
use kiln_scop::bounds::{Bounds, slope};

#[derive(Clone, Debug)]
pub struct Unit {
    pub instance: Instance,
    pub accesses: Vec<Access>,
    pub lanes: Lanes,
    /// Where it runs, lane by lane.
    pub constraints: Vec<Constraint>,
    /// Whether two bounds meet, as on a border.
    pub is_pinned: bool,
    /// Whether it may be evaluated on registers, even where it would not have run.
    pub is_speculable: bool,
    /// The read of a reduction whose terms are in several lanes or threads. Each gathers a partial result.
    pub partial: Option<usize>,
    /// Whether its lanes are the terms of a total. They may fill many registers.
    pub is_total: bool,
}

/// The units of parts that have only copies and lanes from `depth` on, in the order in which they run.
pub fn units(setting: Setting, parts: &[Part], depth: usize) -> Vec<Unit> {
    let Setting { scop, options, .. } = setting;
    let widest = parts.iter().map(|part| scop[part.instance.statement].work.widest_bytes).max().unwrap_or(1);

    let mut maker =
        Maker { setting, variable: depth, native: options.machine.lanes(widest), units: Vec::new() };
    maker.unroll(parts, depth);
    maker.units
}

struct Maker<'a> {
    setting: Setting<'a>,
    variable: usize,
    native: i64,
    units: Vec<Unit>,
}

impl Maker<'_> {
    fn unroll(&mut self, parts: &[Part], depth: usize) {
        for group in parts.chunk_by(|left, right| left.piece.shared_loops(right.piece) > depth) {
            match group[0].piece.dimensions.get(depth).map(|dimension| dimension.mark) {
                Some(Mark::Vector(count)) => group.iter().for_each(|part| self.cut_lanes(part, depth, count)),
                Some(mark) => (0..mark.copies().unwrap_or(1)).for_each(|copy| {
                    self.unroll(&group.iter().map(|part| part.pinned(depth, copy)).collect_vec(), depth + 1);
                }),
                None => self.add(group[0].clone(), 1, false),
            }
        }
    }

    fn cut_lanes(&mut self, part: &Part, depth: usize, count: i64) {
        let work = self.setting.scop[part.instance.statement].work;
        let has_lanes = |it: &Access| it.subscripts.iter().flatten().any(|it| it.uses_iterator(depth));
        let leeway = self.setting.leeways[part.instance.statement.0];
        let is_total = leeway == Leeway::InOrder
            && work.vectorizable
            && work.total.is_some_and(|it| it.fits(&part.accesses) && !has_lanes(&part.accesses[it.read]))
            && part.constraints.iter().all(|it| slope(&it.expr, depth).is_some());
        let is_vector = work.vectorizable
            && leeway != Leeway::InOrder
            && (work.histogram.is_none() || leeway == Leeway::None)
            && part.accesses.iter().all(|access| access.cases.is_empty())
            && (part.accesses.iter().filter(|it| it.is_write()).all(has_lanes)
                || self.partial(part).is_some());
        // The vectors of a compound statement share its loops, and so hide each other's latency.
        let width = if is_total {
            TOTAL_LANES
        } else if !is_vector {
            1
        } else if work.is_compound {
            4 * self.native
        } else {
            self.native
        };
        for first in (0..count).step_by(width as usize) {
            let count = width.min(count - first);
            let lane = Expr::iterator(self.variable) * i64::from(count > 1) + first;
            self.add(part.map(|expr| expr.replace_iterator(depth, &lane)), count, is_total && count > 1);
        }
    }

    fn partial(&self, part: &Part) -> Option<usize> {
        let statement = part.instance.statement;
        let accumulator = self.setting.scop[statement].work.accumulator?;
        (self.setting.leeways[statement.0] > Leeway::None).then_some(accumulator.read)
    }

    fn is_speculable(&self, part: &Part) -> bool {
        let is_plain = |it: &Access| !it.conditional && (it.is_exact() || it.is_indirect() && !it.is_write());
        part.accesses.iter().all(is_plain)
            && match self.setting.scop[part.instance.statement].origin {
                Origin::Source(number) => self.setting.options.speculable[number],
                Origin::Copy => true,
            }
    }

    fn add(&mut self, part: Part, count: i64, is_total: bool) {
        let lanes = Lanes { variable: self.variable, count };
        let part = part.map(|expr| lanes.out_of_floors(expr));
        // A bound that falls between vectors is the same for all their lanes.
        let settle = |constraint: &Constraint| match (lanes.for_all(constraint), lanes.for_some(constraint)) {
            (all, Some(some)) if all == [some.clone()] || some.as_constant() == Some(false) => some,
            (all, _) if all.iter().all(|it| it.as_constant() == Some(true)) => all[0].clone(),
            _ => constraint.clone(),
        };
        let constraints = part.constraints.iter().map(settle).filter(|it| it.as_constant() != Some(true));
        let constraints = constraints.unique().collect_vec();
        if constraints.iter().all(|constraint| constraint.as_constant().is_none()) {
            let (is_speculable, partial) = (self.is_speculable(&part) && !is_total, self.partial(&part));
            let is_pinned = part
                .constraints
                .iter()
                .tuple_combinations()
                .any(|(low, high)| low.expr == -high.expr.clone());
            self.units.push(Unit {
                is_pinned,
                instance: part.instance,
                accesses: part.accesses,
                lanes,
                constraints,
                is_speculable,
                partial,
                is_total,
            });
        }
    }
}

impl Lanes {
    /// The same value, without the lane in those floors that all lanes agree on, as they do on their tile.
    fn out_of_floors(self, expr: &Expr) -> Expr {
        expr.substitute(&|atom| {
            let Atom::Floor(inner, divisor) = atom else { return None };
            let reach = slope(inner, self.variable).filter(|&it| it != 0)?.checked_mul(self.count - 1)?;
            let first = self.pick(0, inner);
            let grid = first.terms().iter().fold(*divisor, |all, term| all.gcd(&term.1));
            let [low, high] = [0, reach].map(|it| first.constant_term().saturating_add(it).div_euclid(grid));
            (low == high).then(|| first.floor_div(*divisor))
        })
    }

    /// Constraints without the lane that hold exactly where this one holds in all lanes.
    pub(super) fn for_all(self, constraint: &Constraint) -> Vec<Constraint> {
        let at = |lane: i64| constraint.map(|expr| self.pick(lane, expr)).tightened();
        match slope(&constraint.expr, self.variable) {
            Some(0) => vec![constraint.clone()],
            Some(factor) if !constraint.is_equality => vec![at(if factor > 0 { 0 } else { self.count - 1 })],
            _ => (0..self.count).map(at).unique().collect(),
        }
    }

    /// The constraint without the lane that holds exactly where this one holds in some lane, if there is one.
    fn for_some(self, constraint: &Constraint) -> Option<Constraint> {
        let at = |lane: i64| constraint.map(|expr| self.pick(lane, expr)).tightened();
        match slope(&constraint.expr, self.variable)? {
            0 => Some(constraint.clone()),
            factor => (!constraint.is_equality).then(|| at(if factor > 0 { self.count - 1 } else { 0 })),
        }
    }

    /// Constraints without the lane that hold at least where these hold in some lane.
    pub(super) fn relax(self, constraints: &[Constraint]) -> Vec<Constraint> {
        let relax = |constraint: &Constraint| match self.for_some(constraint) {
            Some(exact) => vec![exact],
            None => [1, -1]
                .iter()
                .filter(|_| constraint.is_equality)
                .filter_map(|&sign| self.for_some(&Constraint::non_negative(constraint.expr.clone() * sign)))
                .collect(),
        };
        constraints.iter().flat_map(relax).collect()
    }

    /// Exactly where the constraints hold together in some lane.
    pub(super) fn somewhere(self, constraints: &[Constraint]) -> Condition {
        if constraints.iter().all(|it| slope(&it.expr, self.variable).is_some()) {
            let Bounds { lower, upper } = Bounds::on(self.variable, constraints);
            let meet =
                lower.into_iter().cartesian_product(upper).map(|(low, high)| Constraint::at_least(high, low));
            return Condition::all(self.relax(constraints).into_iter().chain(meet).collect());
        }
        let at = |lane: i64| constraints.iter().map(|it| it.map(|expr| self.pick(lane, expr))).collect();
        Condition { cases: (0..self.count).map(at).collect() }
    }
}

impl Unit {
    /// Whether this access goes to a partial result.
    pub fn is_partial(&self, access: usize) -> bool {
        self.partial.is_some_and(|read| access == read || self.accesses[access].is_write())
    }

    /// What comes before and after the terms of a partial result.
    pub fn start_and_combine(&self, register: Register, cell: &Cell) -> [Code; 2] {
        let statement = self.instance.statement;
        [
            Code::Start { register, statement, lanes: self.lanes },
            Code::Combine { register, statement, cell: cell.clone(), mask: self.mask(cell) },
        ]
    }

    /// The lanes of `cell` that this unit accesses.
    pub fn mask(&self, cell: &Cell) -> Condition {
        match cell.lanes == self.lanes {
            true => Condition::all(self.constraints.clone()),
            false => self.lanes.somewhere(&self.constraints),
        }
    }

    /// Limits on a dimension outside which no lane runs.
    pub fn reach(&self, dimension: usize) -> Bounds {
        Bounds::on(dimension, &self.lanes.relax(&self.constraints))
    }

    pub fn in_all_lanes(&self, keep: impl Fn(&Constraint) -> bool) -> Vec<Constraint> {
        self.constraints.iter().filter(|it| keep(it)).flat_map(|it| self.lanes.for_all(it)).collect()
    }

    pub fn keeping(&self, keep: impl Fn(&Constraint) -> bool) -> Unit {
        Unit { constraints: self.constraints.iter().filter(|it| keep(it)).cloned().collect(), ..self.clone() }
    }

    /// The unit by itself, under its own test and straight against memory. It uses registers from `first` on.
    pub fn alone(&self, first: usize) -> Code {
        let instance = self.instance.clone();
        let (varying, uniform): (Vec<_>, Vec<_>) =
            self.constraints.iter().cloned().partition(|it| it.expr.uses_iterator(self.lanes.variable));
        let runs = Formula::all([Formula::holds(&uniform), (&self.lanes.somewhere(&varying)).into()]);
        let (lanes, mask) = (self.lanes, Condition::all(varying.clone()));
        if self.partial.is_none() && (lanes.count == 1 || !self.is_speculable) {
            let accesses = self.accesses.clone();
            let run = match self.is_total {
                true => Code::Total { instance, lanes, accesses, mask },
                false => Code::Run { instance, lanes, accesses, mask },
            };
            return Code::branch(runs, run, Code::NOTHING);
        }
        let register = |access: usize| {
            Register(first + self.partial.filter(|_| self.is_partial(access)).unwrap_or(access))
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (index, access) in self.accesses.iter().enumerate() {
            let (register, Some(cell)) = (register(index), Cell::of(access, lanes)) else { continue };
            let mask = if cell.lanes.count == 1 { Condition::always() } else { mask.clone() };
            match (self.is_partial(index), access.is_write()) {
                (true, false) => before.push(Code::Start { register, statement: instance.statement, lanes }),
                (true, true) => {
                    after.push(Code::Combine { register, statement: instance.statement, cell, mask })
                }
                (false, false) => before.push(Code::Load { register, cell, mask }),
                (false, true) => after.push(Code::Store { register, cell, mask }),
            }
        }
        let registers = (0..self.accesses.len()).map(register).collect();
        let (accesses, merges) = (self.accesses.clone(), self.partial.is_some());
        let compute = Code::Compute { instance, lanes, registers, accesses, mask, merges };
        Code::branch(runs, Code::Block([before, vec![compute], after].concat()), Code::NOTHING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_floor_loses_the_lane_only_where_all_lanes_agree() {
        let (block, lane, lanes) = (Expr::iterator(0), Expr::iterator(1), Lanes { variable: 1, count: 4 });
        for (factor, slope, offset, divisor) in
            itertools::iproduct!([4, 6, 8], [-1, 1, 2], -5..6, [2, 4, 12, 32])
        {
            let floor = (block.clone() * factor + lane.clone() * slope + offset).floor_div(divisor);
            let plain = lanes.out_of_floors(&floor);
            for (block, lane) in itertools::iproduct!(-9..9, 0..4) {
                assert_eq!(
                    plain.evaluate(&[block, lane], &[]),
                    floor.evaluate(&[block, lane], &[]),
                    "{floor:?}"
                );
            }
        }
        assert!(!lanes.out_of_floors(&(block * 4 + lane).floor_div(32)).uses_iterator(1));
    }
}
