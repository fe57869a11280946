//! Drops what no store and no later code depends on.

use std::collections::HashSet;

use super::{Action, Check, Dataflow, Definition, Export, NodeId, Step};
use crate::raise::obstacle::{Obstacle, Result, refuse};
use crate::raise::symbolic::Datum;

pub fn prune(mut dataflow: Dataflow, data: &[Datum]) -> Result<Dataflow> {
    let mut needed = Vec::new();
    for step in dataflow.all_steps() {
        match &step.action {
            Action::Store(access, value) => {
                needed.extend([*value].into_iter().chain(access.data().map(|it| data[it].node)))
            }
            Action::Check(_, Check::Data(node, _)) => needed.push(*node),
            // The steps inside count on the condition, even if all they do is need something.
            other => needed.extend(other.condition()),
        }
    }
    needed.extend(
        dataflow
            .exports
            .iter()
            .filter_map(|it| if let Export::Result(node) = it.1 { Some(node) } else { None }),
    );
    needed.reverse();
    let needed = dataflow.sources(needed, data);
    for &node in &needed {
        if let Definition::Failed(obstacle) = &dataflow[node].definition {
            return Err(obstacle.clone());
        }
    }
    let live = needed.into_iter().collect();
    keep(&mut dataflow.steps, &live);

    // Whatever follows the last loop would also run where the kernel's own test has failed.
    for step in dataflow.steps.iter().rev().take_while(|step| !matches!(step.action, Action::Loop(_))) {
        match &step.action {
            Action::Define(node) => {
                return refuse(dataflow[*node].source, "what a loop's test computes is used after it");
            }
            Action::Store(access, _) => return refuse(access.instruction, "a loop's test writes to memory"),
            Action::While(_) | Action::Branch(_) => return Err(not_counted()),
            _ => {}
        }
    }
    let first =
        dataflow.steps.iter().find(|it| !it.action.results().is_empty() || !it.action.blocks().is_empty());
    match first.map(|it| &it.action) {
        Some(Action::Loop(_)) => Ok(dataflow),
        _ => Err(not_counted()),
    }
}

pub fn not_counted() -> Obstacle {
    Obstacle { culprit: None, reason: "it does not start and end with a loop that counts".to_owned() }
}

/// Leaves of the definitions, carried values and results only those that are `live`.
pub fn keep(steps: &mut Vec<Step>, live: &HashSet<NodeId>) {
    steps.retain_mut(|step| {
        match &mut step.action {
            Action::Define(node) => return live.contains(node),
            Action::Loop(loop_) => loop_.carried.retain(|carried| live.contains(&carried.current)),
            Action::While(loop_) => {
                loop_.carried.retain(|carried| live.contains(&carried.current));
                loop_.results.retain(|result| live.contains(&result.0));
            }
            Action::Branch(branch) => branch.results.retain(|result| live.contains(&result.0)),
            _ => {}
        }
        step.action.blocks_mut().iter_mut().for_each(|block| keep(block, live));
        true
    });
}
