//! Inspectors: slices of a region that run in front of it, and write nothing. One makes sure that no check on data will
//! fail. The others find the least and the greatest value of what goes into subscripts.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use kiln_math::{Expr, Polynomial};

use super::calls::{complex_call_behind, sets_errno};
use super::dataflow::{Action, Check, Dataflow, Definition, NodeId, Step, all_steps, keep};
use super::guard::Guard;
use super::memory::Memory;
use super::names;
use super::obstacle::{Result, refuse};
use super::symbolic::Parameters;
use crate::ir::*;

#[derive(Default)]
pub struct Inspection {
    /// In the order in which they run.
    pub inspectors: Vec<Inspector>,
    /// The arrays, by number, that they read and that the guard has to find apart from all written ones.
    pub read: BTreeSet<usize>,
}

pub struct Inspector {
    /// By number.
    pub data: Vec<usize>,
    pub steps: Vec<Step>,
    read: Vec<usize>,
}

/// Where an inspector takes a datum's value.
#[derive(Clone, Copy, PartialEq)]
enum Noted {
    /// In each access, and so past any test that keeps it within its array.
    AtUses,
    AtDefinition,
}

struct Slicer<'a> {
    dataflow: &'a Dataflow,
    memory: &'a Memory,
    parameters: &'a Parameters,
}

pub fn inspection(
    dataflow: &Dataflow,
    memory: &Memory,
    parameters: &Parameters,
    guard: &Guard,
) -> Result<Inspection> {
    let (slicer, mut inspectors) = (Slicer { dataflow, memory, parameters }, Vec::new());
    if dataflow.all_steps().iter().any(|it| matches!(it.action, Action::Check(_, Check::Data(..)))) {
        inspectors.push(slicer.inspector(&[])?);
    }
    // Data that need the same loops share them.
    let mut groups: Vec<(Vec<Value>, Vec<_>)> = Vec::new();
    for number in memory.arrays.iter().flat_map(|it| it.inspected.clone()).unique() {
        let attempt = |noted| slicer.inspector(&[(number, noted)]).map(|it| (it.loops(), noted));
        let (loops, noted) = attempt(Noted::AtUses).or_else(|_| attempt(Noted::AtDefinition))?;
        match groups.iter_mut().find(|it| it.0 == loops) {
            Some(group) => group.1.push((number, noted)),
            None => groups.push((loops, vec![(number, noted)])),
        }
    }
    for (_, data) in groups {
        inspectors.push(slicer.inspector(&data)?);
    }

    // The guard would read memory by a size that the source has changed by then.
    if let Some(&load) =
        guard.doubtful.first().filter(|_| !memory.has_plain_writes() || !memory.measured.is_empty())
    {
        let name = names::quoted(load, "a size or a pointer");
        return refuse(load, format!("the loops' stores might change {name}"));
    }
    Ok(Inspection { read: inspectors.iter().flat_map(|it| it.read.clone()).collect(), inspectors })
}

impl Inspector {
    /// The branches of those that run more than once.
    fn loops(&self) -> Vec<Value> {
        let branch = |step: &Step| match &step.action {
            Action::Loop(it) if !it.upper.contains(&(it.lower[0].clone() + 1)) => Some(it.branch),
            Action::While(it) => Some(it.branch),
            _ => None,
        };
        all_steps(&self.steps).into_iter().filter_map(branch).collect()
    }
}

impl Slicer<'_> {
    /// That of the checks, if there are no data.
    fn inspector(&self, data: &[(usize, Noted)]) -> Result<Inspector> {
        let (mut steps, mut roots) = (self.dataflow.steps.clone(), Vec::new());
        self.add_notes(&mut steps, &[], data);
        let live = loop {
            let live: HashSet<NodeId> =
                self.dataflow.sources(roots.clone(), &self.parameters.data).into_iter().collect();
            let mut sliced = steps.clone();
            keep(&mut sliced, &live);
            drop_idle(&mut sliced, data.is_empty());
            let needed = all_steps(&sliced).into_iter().filter_map(|step| match step.action {
                Action::Note(number) => Some(self.parameters.data[number].node),
                ref other => steering(other),
            });
            let needed = needed.collect_vec();
            if needed.iter().all(|it| live.contains(it)) {
                steps = sliced;
                break live;
            }
            roots = needed;
        };
        let read = self.arrays_read(&steps, &live)?;
        self.shorten(&mut steps);
        Ok(Inspector { data: data.iter().map(|it| it.0).collect(), steps, read })
    }

    /// `given` are the nodes that have their values at the start of these steps.
    fn add_notes(&self, steps: &mut Vec<Step>, given: &[NodeId], data: &[(usize, Noted)]) {
        let defined = |nodes: &[NodeId]| {
            let own = data
                .iter()
                .filter(|it| it.1 == Noted::AtDefinition && nodes.contains(&self.parameters.data[it.0].node));
            own.map(|it| it.0).collect_vec()
        };
        for (position, mut step) in std::mem::take(steps).into_iter().enumerate() {
            let place = step.place.clone();
            let note = |number: usize| Step { place: place.clone(), action: Action::Note(number) };
            steps.extend(defined(if position == 0 { given } else { &[] }).into_iter().map(note));
            let used = self.dataflow.access(&step).into_iter().flat_map(|it| it.data());
            steps.extend(used.filter(|&it| data.contains(&(it, Noted::AtUses))).map(note));
            let (current, results) =
                (step.action.carried().iter().map(|it| it.current).collect_vec(), step.action.results());
            step.action.blocks_mut().iter_mut().for_each(|block| self.add_notes(block, &current, data));
            steps.push(step);
            steps.extend(defined(&results).into_iter().map(note));
        }
    }

    /// Refuses a slice that could do anything that the source does not.
    fn arrays_read(&self, slice: &[Step], live: &HashSet<NodeId>) -> Result<Vec<usize>> {
        let (dataflow, data) = (self.dataflow, &self.parameters.data);
        let mut decisive = all_steps(slice).into_iter().filter_map(|it| steering(&it.action)).collect_vec();
        for node in live.iter().sorted_by_key(|it| it.0).map(|&it| &dataflow[it]) {
            match &node.definition {
                Definition::Load(access) => decisive.extend(access.data().map(|it| data[it].node)),
                Definition::Apply(operation, operands) if operation.hazard == kiln_nest::Hazard::Division => {
                    decisive.extend(operands)
                }
                Definition::Opaque { .. }
                    if sets_errno(node.source) || complex_call_behind(node.source).is_some() =>
                {
                    return refuse(
                        node.source,
                        "a subscript or a check depends on a call that may set `errno`",
                    );
                }
                _ => {}
            }
        }
        let (decisive, mut read) = (dataflow.sources(decisive, data), Vec::new());
        let accesses =
            dataflow.all_steps().into_iter().filter_map(|step| Some((step, dataflow.access(step)?)));
        for ((step, access), &(number, _)) in accesses.zip(&self.memory.subscripts) {
            let (Action::Define(node), array) = (&step.action, &self.memory.arrays[number]) else { continue };
            if !live.contains(node) {
                continue;
            }
            let is_fixed = !self.parameters.may_be_overwritten(access.instruction);
            // A stale value does no harm if it is only noted, or if the test for overlaps can come first.
            let is_harmless = !decisive.contains(node) || array.is_plain() && self.memory.has_plain_writes();
            if array.table.as_ref().is_some_and(|it| it.may_change)
                || !is_fixed && (array.is_written || !is_harmless)
            {
                let name = names::quoted(access.pointer, "an array");
                return refuse(
                    access.instruction,
                    format!("a subscript or a check depends on {name}, which the loops might change"),
                );
            }
            read.extend((!is_fixed).then_some(number));
        }
        Ok(read)
    }

    /// Cuts each loop to one iteration if all of them would do the same.
    fn shorten(&self, steps: &mut [Step]) {
        for step in steps {
            step.action.blocks_mut().iter_mut().for_each(|block| self.shorten(block));
            let Action::Loop(loop_) = &mut step.action else { continue };
            let is_used = all_steps(&loop_.body)
                .into_iter()
                .flat_map(|it| self.exprs(it))
                .any(|it| it.uses_iterator(step.place.depth));
            if let ([first], [], false) = (&loop_.lower[..], &loop_.carried[..], is_used) {
                loop_.upper.push(first.clone() + 1);
            }
        }
    }

    fn exprs(&self, step: &Step) -> Vec<Expr> {
        let factors = |it: &Polynomial| it.terms().map(|it| it.1.clone()).collect_vec();
        match &step.action {
            Action::Loop(it) => [&it.lower[..], &it.upper].concat(),
            Action::Define(node) => match &self.dataflow[*node].definition {
                Definition::Load(access) => {
                    let row = self.parameters.row_of(&access.address.polynomial);
                    let subscripts =
                        row.into_iter().flat_map(|it| self.parameters.rows.all[it.0].subscripts.clone());
                    subscripts.chain(factors(&access.address.polynomial)).collect()
                }
                Definition::Integer(form) => factors(&form.polynomial),
                Definition::Holds(test, _) => test.exprs().into_iter().cloned().collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

/// The node that decides what follows a step, or what it runs.
fn steering(action: &Action) -> Option<NodeId> {
    if let Action::Check(_, Check::Data(node, _)) = action { Some(*node) } else { action.condition() }
}

fn drop_idle(steps: &mut Vec<Step>, keeps_checks: bool) {
    steps.retain_mut(|step| {
        step.action.blocks_mut().iter_mut().for_each(|block| drop_idle(block, keeps_checks));
        match &step.action {
            Action::Note(_) => true,
            Action::Check(_, Check::Data(..)) => keeps_checks,
            other => !other.results().is_empty() || other.blocks().iter().any(|it| !it.is_empty()),
        }
    });
}
