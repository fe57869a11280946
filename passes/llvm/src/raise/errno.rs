//! `errno` ends with the code of the last call that fails, in the source's order. The new loops have another order, so
//! each failure is noted with its time in the source's, and the latest wins.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_math::{Expr, Formula};

use super::calls::{callee_behind, sets_errno};
use super::dataflow::{Action, Dataflow, Definition, NodeId, Step, all_steps};
use super::obstacle::{Result, refuse};
use super::ranges::{Range, Ranges};
use super::symbolic::Parameters;
use crate::ir::*;

/// The functions that can only fail with `EDOM`, and those that can only fail with `ERANGE`.
const ONE_CODE: [&[&str]; 2] = [
    &["acos", "acosh", "asin", "cos", "fmod", "remainder", "sin", "sqrt", "tan"],
    &[
        "atan2", "cabs", "carg", "cexp", "cosh", "erfc", "exp", "exp10", "exp2", "expm1", "hypot", "ldexp",
        "sinh",
    ],
];

/// Refuses loops that look at `errno`, or have a call that would be lost with its result. `hoisted` are the guard's calls.
pub fn check(
    blocks: &[Block],
    dataflow: &Dataflow,
    parameters: &mut Parameters,
    hoisted: &[Value],
) -> Result {
    let instructions = || blocks.iter().flat_map(|block| block.body());
    let is_errno = |pointer: &Value| pointer.callee().is_some_and(|it| it.name() == "__errno_location");
    if let Some(access) = instructions().find(|it| it.operands().iter().any(is_errno)) {
        return refuse(access, "it uses `errno`, of which each thread has its own");
    }
    let kept: HashSet<NodeId> = calls(dataflow).into_iter().collect();
    for call in instructions().filter(|&it| sets_errno(it)) {
        let nodes = dataflow.nodes.iter().positions(|node| node.source == call).map(NodeId).collect_vec();
        let is_made = |node: &NodeId| {
            kept.contains(node) || matches!(dataflow[*node].definition, Definition::Apply(..))
        };
        let is_hoisted = parameters.invariant(call).is_some_and(|it| hoisted.contains(&it));
        if !is_hoisted && (nodes.is_empty() || !nodes.iter().all(is_made)) {
            return refuse(call, "it calls a function only to set `errno`");
        }
    }
    Ok(())
}

fn calls(dataflow: &Dataflow) -> Vec<NodeId> {
    dataflow.all_steps().into_iter().filter_map(|step| call(dataflow, step)).collect()
}

fn call(dataflow: &Dataflow, step: &Step) -> Option<NodeId> {
    let Action::Define(node) = step.action else { return None };
    (matches!(dataflow[node].definition, Definition::Opaque { .. }) && sets_errno(dataflow[node].source))
        .then_some(node)
}

/// A time is a number whose digits are a call's place in each loop around it, with the iterators of those in between.
/// It has no digits if all calls fail alike.
#[derive(Default)]
pub struct Clock {
    /// For each call, one more place than it has loops around it.
    pub places: HashMap<NodeId, Vec<i64>>,
    /// The values of the iterators, by depth.
    pub iterators: Vec<Range>,
}

impl Clock {
    pub fn of(dataflow: &Dataflow, ranges: &mut Ranges) -> Result<Clock> {
        let names =
            calls(dataflow).into_iter().filter_map(|node| Some(callee_behind(dataflow[node].source)?.name()));
        let names = names.collect_vec();
        let is_among = |list: &[&str], name: &str| {
            list.contains(&name) || name.strip_suffix('f').is_some_and(|stem| list.contains(&stem))
        };
        let mut clock = Clock::default();
        if !ONE_CODE.iter().any(|list| names.iter().all(|name| is_among(list, name))) {
            clock.number(dataflow, &dataflow.steps, &mut vec![0], ranges)?;
        }
        Ok(clock)
    }

    fn number(
        &mut self,
        dataflow: &Dataflow,
        steps: &[Step],
        place: &mut Vec<i64>,
        ranges: &mut Ranges,
    ) -> Result {
        for step in steps {
            let before = self.places.len();
            match &step.action {
                Action::Branch(branch) => {
                    branch.sides.iter().try_for_each(|side| self.number(dataflow, side, place, ranges))?;
                    continue;
                }
                Action::While(loop_) => {
                    let Some(node) = all_steps(&loop_.body).into_iter().find_map(|it| call(dataflow, it))
                    else {
                        continue;
                    };
                    return refuse(
                        dataflow[node].source,
                        "calls in a loop that ends on data may set `errno` to different codes",
                    );
                }
                Action::Loop(loop_) => {
                    self.number(dataflow, &loop_.body, &mut [&place[..], &[0]].concat(), ranges)?
                }
                _ => {
                    let Some(node) = call(dataflow, step) else { continue };
                    self.places.insert(node, place.clone());
                    self.cover(step, ranges)?;
                }
            }
            place[step.place.depth] += i64::from(self.places.len() > before);
        }
        Ok(())
    }

    fn cover(&mut self, step: &Step, ranges: &mut Ranges) -> Result {
        for depth in 0..step.place.depth {
            let own = ranges.of_expr(&Expr::iterator(depth), &step.place.domain)?;
            match self.iterators.get_mut(depth) {
                Some(range) => *range = Range::around(vec![range.clone(), own]),
                None => self.iterators.push(own),
            }
        }
        Ok(())
    }

    /// One more than any place.
    pub fn radix(&self) -> i64 {
        self.places.values().flatten().max().map_or(1, |last| last + 1)
    }

    /// For each depth, the least iterator and then the number of them.
    pub fn settings(&self) -> Vec<Formula> {
        let both = |range: &Range| [range.least.clone(), Formula::max([range.width(), Formula::constant(1)])];
        self.iterators.iter().flat_map(both).collect()
    }

    /// One more than any time.
    pub fn end(&self) -> Formula {
        let radix = || Formula::constant(self.radix());
        let widths = self.settings().into_iter().skip(1).step_by(2);
        widths.flat_map(|width| [width, radix()]).fold(radix(), |all, digit| all * digit)
    }
}
