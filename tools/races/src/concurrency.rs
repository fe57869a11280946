//! When two accesses can happen at once, as OpenMP defines it.

use kiln_math::Expr;

use crate::rewrite::Rewrite;
use crate::{Access, Formula, Frame, Lanes, Origin, Share, Time, Trace};

/// An access as one thread or lane does it, with its frames from the fork inwards.
pub struct Instance {
    pub access: Access,
    pub depth: usize,
    /// Its place in the text.
    pub order: usize,
}

impl Instance {
    pub fn new(trace: &mut Trace, order: usize, depth: usize, rewrite: &mut Rewrite) -> Instance {
        let (mut access, terms) = (trace.accesses[order].clone(), &mut trace.terms);
        access.path.iter_mut().for_each(|it| *it = rewrite.formula(terms, it));
        let mut exprs: Vec<&mut Expr> = access.rows.iter_mut().chain([&mut access.offset]).collect();
        exprs.extend(access.locks.iter_mut().map(|lock| &mut lock.offset));
        for frame in &mut access.frames {
            match frame {
                Frame::Site(_) => {}
                Frame::Loop { counter: value, .. } | Frame::Named(_, value) => exprs.push(value),
                Frame::Team(team) => exprs.extend([&mut team.thread, &mut team.phase]),
                Frame::Share(share) => {
                    exprs.extend(share.portion.iter_mut().chain(share.placement.iter_mut().flatten()));
                    exprs.extend(share.turn.iter_mut().flat_map(|(at, stage)| at.iter_mut().chain([stage])));
                }
                Frame::Lanes(lanes) => {
                    lanes.is_enabled = rewrite.formula(terms, &lanes.is_enabled);
                    exprs.extend(lanes.iteration.iter_mut().chain([&mut lanes.stage]));
                    exprs.extend(lanes.limit.iter_mut().flat_map(|(number, distance)| [number, distance]));
                }
            }
        }
        exprs.into_iter().for_each(|expr| *expr = rewrite.expr(terms, expr));
        Instance { access, depth, order }
    }

    pub fn fork(&self) -> &Frame {
        &self.access.frames[self.depth]
    }

    pub fn inside(&self) -> &[Frame] {
        &self.access.frames[self.depth + 1..]
    }

    /// The work of the fork's team that this is a part of, and the frames between the two.
    pub fn share(&self) -> Option<(&Share, &[Frame])> {
        let at = self.inside().iter().position(|frame| matches!(frame, Frame::Share(_) | Frame::Team(_)))?;
        match &self.inside()[at] {
            Frame::Share(share) => Some((share, &self.inside()[..at])),
            _ => None,
        }
    }
}

pub fn at_once(trace: &mut Trace, first: &Instance, second: &Instance) -> Formula {
    if first.access.is_atomic && second.access.is_atomic {
        return Formula::constant(false);
    }
    match (first.fork(), second.fork()) {
        (Frame::Team(one), Frame::Team(other)) => Formula::all([
            !on_one_thread(first, second),
            Formula::equal(&one.phase, &other.phase),
            if one.is_league { Formula::constant(true) } else { !locked(trace, one.start, first, second) },
        ]),
        (Frame::Lanes(one), Frame::Lanes(other)) => {
            Formula::any([overtakes((one, first), (other, second)), overtakes((other, second), (one, first))])
        }
        _ => unreachable!("both are in the same fork"),
    }
}

/// The rest of being at once. It seldom decides anything, so the solver should come to it last.
pub fn on_two_threads(first: &Instance, second: &Instance) -> Formula {
    match (first.fork(), second.fork()) {
        (Frame::Team(one), Frame::Team(other)) => !Formula::equal(&one.thread, &other.thread),
        _ => Formula::constant(true),
    }
}

/// Also where they take turns.
fn on_one_thread(first: &Instance, second: &Instance) -> Formula {
    let (Some((one, around_one)), Some((other, around_other))) = (first.share(), second.share()) else {
        return Formula::constant(false);
    };
    let mut cases = Vec::new();
    if let (Some(one), Some(other)) = (&one.placement, &other.placement) {
        cases.push(Formula::all_equal(one, other));
    }
    if one.start == other.start {
        let mut ordered = vec![Formula::all_equal(&one.portion, &other.portion)];
        if let (Some(one), Some(other)) = (&one.turn, &other.turn) {
            ordered.extend([(one, other), (other, one)].map(|(early, late)| {
                Formula::all([Formula::precedes(&early.0, &late.0), waits_for(&late.1, &early.1)])
            }));
        }
        let (one, other) = common_counters(around_one, around_other);
        cases.push(Formula::all([Formula::all_equal(&one, &other), Formula::any(ordered)]));
    }
    Formula::any(cases)
}

/// Whether a later iteration at one stage of its ordered block waits for an earlier one at another.
fn waits_for(late: &Expr, early: &Expr) -> Formula {
    let inside = Expr::constant(1);
    Formula::all([Formula::at_least(late, &inside), Formula::at_least(&inside, early)])
}

fn common_counters(first: &[Frame], second: &[Frame]) -> (Vec<Expr>, Vec<Expr>) {
    let as_loop = |frame: &Frame| match frame {
        Frame::Loop { start, counter } => Some((*start, counter.clone())),
        _ => None,
    };
    let pairs = first.iter().filter_map(as_loop).zip(second.iter().filter_map(as_loop));
    pairs.take_while(|(one, other)| one.0 == other.0).map(|(one, other)| (one.1, other.1)).unzip()
}

/// Whether both hold one lock, which they took after the fork.
fn locked(trace: &mut Trace, fork: Time, first: &Instance, second: &Instance) -> Formula {
    let [first, second] = [first, second].map(|it| it.access.locks.iter().filter(|lock| lock.since > fork));
    Formula::any(itertools::iproduct!(first, second).map(|(one, other)| {
        let is_unknown = |object| matches!(trace.object(object).origin, Origin::Unknown(_));
        if one.object == other.object && trace.object(one.object).born < fork {
            Formula::equal(&one.offset, &other.offset)
        } else if is_unknown(one.object) || is_unknown(other.object) {
            trace.terms.perhaps("which lock is held")
        } else {
            Formula::constant(false)
        }
    }))
}

/// Whether vectors may do the access of a later iteration before that of an earlier one, or with it.
fn overtakes((early, first): (&Lanes, &Instance), (late, second): (&Lanes, &Instance)) -> Formula {
    let is_near = match (&early.limit, &late.limit) {
        (Some((from, distance)), Some((to, _))) => Formula::less(&(to.clone() - from.clone()), distance),
        _ => Formula::constant(true),
    };
    let (one, other) = common_counters(first.inside(), second.inside());
    let is_backward = Formula::constant(!early.keeps_order || second.order <= first.order);
    Formula::all([
        Formula::precedes(&early.iteration, &late.iteration),
        is_near,
        Formula::any([is_backward, Formula::precedes(&other, &one)]),
        !waits_for(&late.stage, &early.stage),
        early.is_enabled.clone(),
    ])
}
