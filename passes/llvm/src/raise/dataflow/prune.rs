//! Drops what no store and no later code depends on.

use std::collections::HashSet;

use super::{Action, Dataflow, Definition, Export, NodeId, Step};
use crate::raise::obstacle::{Result, refuse};

pub fn prune(mut dataflow: Dataflow) -> Result<Dataflow> {
    let mut pending = Vec::new();
    for step in dataflow.all_steps() {
        match &step.action {
            Action::Store(_, value) => pending.push(*value),
            // The steps inside count on the condition, even if all they do is need something.
            Action::Branch(branch) => pending.push(branch.condition),
            _ => {}
        }
    }
    let results = dataflow.exports.iter().filter_map(|export| match export.1 {
        Export::Result(node) => Some(node),
        Export::Known(_) => None,
    });
    pending.extend(results);
    pending.reverse();
    let mut live = HashSet::new();
    while let Some(node) = pending.pop() {
        match &dataflow[node].definition {
            _ if !live.insert(node) => {}
            Definition::Failed(obstacle) => return Err(obstacle.clone()),
            Definition::Apply(_, operands)
            | Definition::Opaque { operands, .. }
            | Definition::Handed(operands) => {
                pending.extend(operands);
            }
            _ => {}
        }
    }
    keep(&mut dataflow.steps, &live);

    // Whatever follows the last loop would also run where the kernel's own test has failed.
    for step in dataflow.steps.iter().rev().take_while(|step| !matches!(step.action, Action::Loop(_))) {
        match &step.action {
            Action::Define(node) => {
                return refuse(dataflow[*node].source, "what a loop's test computes is used after it");
            }
            Action::Store(access, _) => return refuse(access.instruction, "a loop's test writes to memory"),
            _ => {}
        }
    }
    Ok(dataflow)
}

fn keep(steps: &mut Vec<Step>, live: &HashSet<NodeId>) {
    steps.retain_mut(|step| {
        match &mut step.action {
            Action::Define(node) => return live.contains(node),
            Action::Loop(loop_) => {
                loop_.carried.retain(|carried| live.contains(&carried.current));
                keep(&mut loop_.body, live);
            }
            Action::Branch(branch) => {
                branch.results.retain(|result| live.contains(&result.0));
                branch.sides.iter_mut().for_each(|side| keep(side, live));
            }
            Action::Store(..) | Action::Need(..) | Action::Pass(_) => {}
        }
        true
    });
}
