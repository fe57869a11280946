//! The limits that the source itself sets to an integer from data, by a clamp or by the conditions around its use.

use std::iter::successors;

use itertools::Itertools;
use kiln_math::Formula;

use super::Evaluator;
use crate::ir::IntPredicate::*;
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::ranges::Range;

const MOST_STEPS: usize = 5;
const MOST_BLOCKS: usize = 16;

/// `low + gap <= high`, with both read as signed.
#[derive(Clone, Copy)]
struct Fact {
    low: Value,
    high: Value,
    gap: i64,
}

/// What follows from a condition's having this value.
fn facts_of(condition: Value, holds: bool, steps: usize) -> Vec<Fact> {
    let Some(steps) = steps.checked_sub(1) else { return Vec::new() };
    let both = |left: Value, right: Value| [left, right].map(|it| facts_of(it, holds, steps)).concat();
    let is = |value: Value, truth: bool| value.as_integer().is_some_and(|it| (it != 0) == truth);
    match (condition.opcode(), &condition.operands()[..], holds) {
        (Some(And), &[left, right], true) | (Some(Or), &[left, right], false) => both(left, right),
        (Some(Select), &[left, right, no], true) if is(no, false) => both(left, right),
        (Some(Select), &[left, yes, right], false) if is(yes, true) => both(left, right),
        (Some(ICmp), &[left, right], _) => {
            let (low, high, gap) = match condition.predicate() {
                Some(SLT) => (left, right, 1),
                Some(SLE) => (left, right, 0),
                Some(SGT) => (right, left, 1),
                Some(SGE) => (right, left, 0),
                _ => return Vec::new(),
            };
            vec![if holds { Fact { low, high, gap } } else { Fact { low: high, high: low, gap: 1 - gap } }]
        }
        _ => Vec::new(),
    }
}

fn facts_on_edge(from: Block, to: Block) -> Vec<Fact> {
    let condition = from.terminator().condition().filter(|_| from.successors().iter().all_unique());
    condition.map_or_else(Vec::new, |it| facts_of(it, from.successors()[0] == to, 2 * MOST_STEPS))
}

fn facts_in(block: Block) -> Vec<Fact> {
    let way = successors(Some(block), |it| it.predecessors().into_iter().exactly_one().ok());
    way.take(MOST_BLOCKS).tuple_windows().flat_map(|(to, from)| facts_on_edge(from, to)).collect()
}

impl Evaluator {
    /// `None` unless the value has both a least and a greatest where `user` runs.
    pub fn fenced_range(&mut self, value: Value, user: Value) -> Option<Range> {
        let facts = facts_in(user.block()?);
        let least = self.fence(value, false, &facts, MOST_STEPS)?;
        Some(Range { least, greatest: self.fence(value, true, &facts, MOST_STEPS)? })
    }

    fn fence(&mut self, value: Value, is_upper: bool, facts: &[Fact], steps: usize) -> Option<Formula> {
        if let Some(own) = self.fixed_size(value) {
            return Some(own);
        }
        let stated = facts.iter().find_map(|it| match is_upper {
            true if it.low == value => Some(self.fixed_size(it.high)?.plus(-it.gap)),
            false if it.high == value => Some(self.fixed_size(it.low)?.plus(it.gap)),
            _ => None,
        });
        if stated.is_some() {
            return stated;
        }
        let steps = steps.checked_sub(1)?;
        let sides = match (value.opcode()?, &value.operands()[..]) {
            (SExt, &[narrow]) => vec![(narrow, Vec::new())],
            (Add, &[own, constant]) if value.never_wraps_signed() => {
                let offset = constant.as_integer().filter(|it| it.unsigned_abs() < 1 << 31)?;
                return Some(self.fence(own, is_upper, facts, steps)?.plus(offset));
            }
            (Select, &[condition, then, otherwise]) => [(then, true), (otherwise, false)]
                .map(|(side, holds)| (side, facts_of(condition, holds, 2 * MOST_STEPS)))
                .into(),
            (Phi, _) => {
                let join = value.block().filter(|&it| self.flow.analyses.loop_headed_by(it).is_none())?;
                let side = |from| {
                    Some((value.incoming(from)?, [facts_on_edge(from, join), facts_in(from)].concat()))
                };
                join.predecessors().into_iter().map(side).collect::<Option<_>>()?
            }
            _ => return None,
        };
        let fences =
            sides.into_iter().map(|(side, own)| self.fence(side, is_upper, &[&own, facts].concat(), steps));
        let fences: Vec<Formula> = fences.collect::<Option<_>>()?;
        Some(if is_upper { Formula::max(fences) } else { Formula::min(fences) })
    }

    /// One that the test in front can have for nothing.
    fn fixed_size(&mut self, value: Value) -> Option<Formula> {
        let invariant = self.parameters.invariant(value).filter(|_| value.ty().integer_bits() <= Some(64))?;
        (self.parameters.is_harmless(invariant) && self.parameters.is_certain(invariant)).then_some(())?;
        let form =
            self.signed(invariant).ok().filter(|it| it.needs.is_empty() && it.polynomial.is_fixed())?;
        Some(Formula::from(&form.polynomial)).filter(|_| !self.parameters.has_probe(&form.polynomial))
    }
}
