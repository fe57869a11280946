//! Which values differ from lane to lane.

use std::collections::HashSet;

use crate::{Action, InstructionId, Nest, Test, ValueId};

/// Adds those inside `root` to `varying`, which has its inputs that do. `has_lanes` says it of the modelled subscripts of a load.
pub fn complete_varying(
    varying: &mut HashSet<ValueId>,
    nest: &Nest,
    root: InstructionId,
    has_lanes: impl Fn(InstructionId) -> bool,
) {
    let instructions = nest.walk(&[root]);
    loop {
        let known = varying.len();
        for &instruction in &instructions {
            let action = &nest[instruction].action;
            let mut pass = |to: &[ValueId], from: &[ValueId]| {
                if from.iter().any(|it| varying.contains(it)) {
                    varying.extend(to);
                }
            };
            match action {
                Action::Load { result, .. } if has_lanes(instruction) => _ = varying.insert(*result),
                Action::Loop(it) => {
                    let bounds = [it.lower.mentioned(), it.upper.mentioned()].concat();
                    pass(&[it.counter], &it.lower.mentioned());
                    pass(&action.results(), &bounds);
                    for (own, &next) in it.carried.iter().zip(&it.body.yields) {
                        pass(&[own.current, own.last], &[own.initial, next]);
                    }
                }
                Action::While(it) => {
                    for (result, &value) in action.results().into_iter().zip(&it.body.yields[1..]) {
                        pass(&[result], &[it.body.yields[0], value]);
                    }
                    for (own, &next) in it.carried.iter().zip(&it.body.yields[1..]) {
                        pass(&[own.current], &[own.initial, next]);
                    }
                }
                Action::Branch(it) => {
                    let test = match &it.test {
                        Test::Value(value) => vec![*value],
                        Test::Affine(map, _) => map.mentioned(),
                    };
                    for (index, &result) in it.results.iter().enumerate() {
                        pass(
                            &[result],
                            &[&test[..], &it.sides.each_ref().map(|it| it.yields[index])].concat(),
                        );
                    }
                }
                _ => pass(&action.results(), &action.mentioned()),
            }
        }
        if varying.len() == known {
            return;
        }
    }
}
