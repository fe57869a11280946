//! The versions of a microkernel: full tiles with no tests, masked tiles, and the ragged ends of its loop.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Constraint, Formula};
use kiln_scop::sets;

use super::reach::{Reach, may_run};
use super::registers::{Member, Overlaps, in_registers, plainly_implies};
use super::unit::Unit;
use super::{Microkernel, edge};
use crate::{Code, Finish, Range};
use kiln_scop::bounds::{Bounds, slope};

pub fn code(microkernel: &Microkernel, known: &[Constraint]) -> Result<Code> {
    let unrolled = || Code::Block(microkernel.units.iter().map(|unit| unit.alone(0)).collect());
    let rolled = || edge::rolled(microkernel.setting, microkernel.parts, microkernel.depth, known);
    let full = Full::find(microkernel, known)?;
    let has_middle = full.includes.contains(&true);
    if !has_middle && microkernel.outer == microkernel.depth || microkernel.units.is_empty() {
        return Ok(unrolled());
    }
    let ragged = |first: Formula, last: Formula| {
        let range = Range::of_dimension(microkernel.depth - 1, first, last);
        match microkernel.is_blocked() && has_middle {
            true => range.around(Finish::Edge, rolled()),
            false => range.around(Finish::Anything, unrolled()),
        }
    };
    // Several loops form a microkernel only if they are rectangular, so only a single one can have ragged ends.
    let reach = (microkernel.depth == microkernel.outer + 1).then(|| Reach::of(microkernel));
    if let (false, Some(Reach { first, last, .. })) = (has_middle, &reach) {
        return Ok(ragged(first.clone(), last.clone()));
    }

    let range = |level, bounds: Bounds| Range::of_dimension(level, bounds.first(), bounds.last());
    let own = microkernel.outer..microkernel.depth;
    let loops = own.map(|level| range(level, Bounds::on(level, &full.inside))).collect_vec();
    let Middle { is_whole, whole, masked } = middle(microkernel, known, &full, &loops)?;
    // Where none of its units runs, the middle may lie far from those that do.
    let included = microkernel.units.iter().zip(&full.includes).filter(|it| *it.1);
    let is_live = match reach.as_ref().is_some_and(|it| it.is_scattered) {
        true => Formula::any(included.map(|(unit, _)| may_run(microkernel, unit))),
        false => Formula::TRUE,
    };
    let has_iterations = loops.iter().map(|it| it.first.clone().at_most(it.last.clone()));
    let is_entered = Formula::all(has_iterations.chain([is_live.clone()]));
    let middle =
        |masked: Code| Code::branch(is_entered, Code::branch(is_whole.clone(), whole, masked), Code::NOTHING);
    let (Some(Reach { first, last, is_scattered }), Some(inner)) = (reach, loops.last()) else {
        let edge = || loops.iter().rfold(rolled(), |body, range| range.clone().around(Finish::Edge, body));
        return Ok(middle(masked.unwrap_or_else(edge)));
    };

    let before = (first != inner.first)
        .then(|| ragged(first.clone(), Formula::min([inner.first.clone().plus(-1), last.clone()])));
    // The ragged end does the middle's work where that is not entered, or has no masked version.
    let is_done = if masked.is_none() { is_whole.clone() } else { is_live };
    let past_the_middle = Formula::max([inner.last.clone().plus(1), inner.first.clone()]);
    let rest = is_done.clone().select(past_the_middle, inner.first.clone());
    let rest = Formula::max([rest].into_iter().chain(is_scattered.then_some(first)));
    let after = (last != inner.last || is_done != Formula::TRUE).then(|| ragged(rest, last));
    Ok(Code::Block(
        before.into_iter().chain([middle(masked.unwrap_or(Code::NOTHING))]).chain(after).collect(),
    ))
}

/// Where as many units as possible run in all their lanes.
struct Full {
    /// By unit. The others are rare, such as the statement for a border.
    includes: Vec<bool>,
    /// The bounds of the microkernel's loops.
    inside: Vec<Constraint>,
    /// What the loops around the microkernel must meet.
    outside: Vec<Constraint>,
}

impl Full {
    fn find(microkernel: &Microkernel, known: &[Constraint]) -> Result<Full> {
        let mut includes = vec![false; microkernel.units.len()];
        let mut all: Vec<Constraint> = Vec::new();
        let is_thin = |unit: &Unit| unit.is_pinned || unit.constraints.iter().any(|it| it.is_equality);
        let all_are_thin = microkernel.units.iter().all(is_thin);
        for (index, unit) in microkernel.units.iter().enumerate() {
            let own = unit.in_all_lanes(|_| true);
            let has_holes = own.iter().any(|it| {
                (microkernel.outer..microkernel.depth).any(|dimension| slope(&it.expr, dimension).is_none())
            });
            // A total finds its own ends.
            if has_holes || unit.is_total || is_thin(unit) && !all_are_thin {
                continue;
            }
            let mut added = own
                .into_iter()
                .filter(|claim| !all.iter().any(|it| plainly_implies(it, claim)))
                .collect_vec();
            if added.is_empty() || !sets::is_empty(&[known, &all, &added].concat())? {
                all.retain(|claim| !added.iter().any(|it| plainly_implies(it, claim)));
                all.append(&mut added);
                includes[index] = true;
            }
        }
        if let (Some(unit), true) =
            (microkernel.units.first(), all.is_empty() && microkernel.depth > microkernel.outer + 1)
        {
            all = unit.in_all_lanes(|constraint| microkernel.is_own(constraint));
        }
        let (inside, outside) = all.into_iter().partition(|constraint| microkernel.is_own(constraint));
        Ok(Full { includes, inside, outside })
    }
}

/// The iterations in which no bound of the microkernel's loops cuts through the included units.
struct Middle {
    /// That no other bound does.
    is_whole: Formula,
    whole: Code,
    /// `None` if it is not worth a version of its own.
    masked: Option<Code>,
}

fn middle(microkernel: &Microkernel, known: &[Constraint], full: &Full, loops: &[Range]) -> Result<Middle> {
    let facts = [known, &full.inside].concat();
    let overlaps = Overlaps { outer: microkernel.outer, facts: facts.clone(), answers: Default::default() };
    let (mut whole, mut masked) = (Vec::new(), Vec::new());
    let mut is_whole = vec![Formula::holds(&full.outside)];
    for (unit, &is_included) in microkernel.units.iter().zip(&full.includes) {
        let member = |rest: Unit| Member {
            in_registers: unit.is_speculable && !rest.constraints.iter().any(|it| microkernel.is_own(it)),
            facts: unit.constraints.clone(),
            unit: rest,
        };
        if is_included {
            whole.push(member(unit.keeping(|_| false)));
            masked.push(member(unit.keeping(|it| !microkernel.is_own(it))));
            continue;
        }
        let needs = unit.lanes.relax(&unit.constraints);
        if sets::is_empty(&[&facts[..], &needs].concat())? {
            continue;
        }
        masked.push(member(unit.clone()));
        let outside = needs.iter().filter(|it| !microkernel.is_own(it)).cloned().collect_vec();
        if outside.iter().any(|it| it.is_equality) {
            is_whole.push(Formula::fails(&outside));
        } else if !sets::is_empty(&[&facts[..], &full.outside, &needs].concat())? {
            whole.push(member(unit.clone()));
        }
    }

    let is_whole = Formula::all(is_whole);
    let finish = if microkernel.is_blocked() { Finish::Blocked } else { Finish::Anything };
    let (whole, accumulates) = in_registers(microkernel.setting, &whole, loops, finish, &overlaps)?;
    let masked = match () {
        () if is_whole == Formula::TRUE => Some(Code::NOTHING),
        // Masks pay only where they keep accumulators in registers.
        () if accumulates => Some(in_registers(microkernel.setting, &masked, loops, finish, &overlaps)?.0),
        () if microkernel.is_blocked() && !sheds_masks(microkernel) => None,
        () => {
            let body = Code::Block(masked.iter().map(|it| it.unit.alone(0)).collect());
            Some(loops.iter().rfold(body, |body, range| range.clone().around(finish, body)))
        }
    };
    Ok(Middle { is_whole, whole, masked })
}

/// Whether vectors run along the microkernel's own loop, so that the middle of a partial block needs no masks.
fn sheds_masks(microkernel: &Microkernel) -> bool {
    let with_lanes = microkernel.units.iter().flat_map(|unit| {
        unit.constraints
            .iter()
            .filter(|it| unit.lanes.count > 1 && it.expr.uses_iterator(unit.lanes.variable))
    });
    with_lanes.map(|it| microkernel.is_own(it)).dedup().eq([true])
}
