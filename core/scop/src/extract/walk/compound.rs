//! What data controls stays whole, as one statement. A subscript that changes inside it may have any value.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;
use kiln_nest::{Action, Affine, Element, InstructionId, Map, Nest, Reach, Type, ValueId};

use super::indices::evaluate;
use super::{Result, Walker};
use crate::extract::trace::{Cause, Reference, TermKind, Touch, TracedCompound};

/// What an instruction holds, itself included.
struct Inside<'a> {
    nest: &'a Nest,
    instructions: Vec<InstructionId>,
    /// For each value that it defines, the instruction that does.
    owners: HashMap<ValueId, InstructionId>,
}

impl Walker<'_> {
    /// For the instruction at hand.
    pub(super) fn keep_whole(&mut self) -> Result {
        let (nest, instruction) = (self.nest, self.at_hand());
        let inside = Inside::of(nest, instruction);
        if nest.reach == Reach::Affine || self.scope.loops.is_empty() {
            return self.refuse("a loop ends on data");
        } else if inside.has_affine_nest() {
            return self.refuse("data decides whether a nest inside it runs");
        }
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for &own in &inside.instructions {
            match &nest[own].action {
                Action::Obstacle(reason) => {
                    self.path.push(own);
                    return self.refuse(reason);
                }
                Action::Allocate { .. } => {
                    return self.refuse("it allocates a buffer under a condition on data");
                }
                Action::Apply { operands, .. }
                    if operands.iter().any(|it| self.local_arrays.contains(it)) =>
                {
                    return self.refuse("an operation uses a buffer that the loop allocates");
                }
                Action::Load { element, .. } | Action::Store { element, .. }
                    if inside.owners.contains_key(&element.array) =>
                {
                    return self.refuse("it makes a view under a condition on data");
                }
                Action::Load { element, .. } => reads.push((own, element)),
                Action::Store { element, .. } => writes.push((own, element)),
                _ => {}
            }
        }
        let numbers: HashMap<InstructionId, usize> = reads.iter().map(|it| it.0).zip(0..).collect();
        let all = reads.iter().map(|it| (it, false)).chain(writes.iter().map(|it| (it, true)));
        let mut touches = all
            .map(|(&(own, element), is_write)| self.touch(&inside, own, element, is_write, &numbers))
            .collect_vec();

        let is_used = |it: &ValueId| self.uses.contains_key(it);
        let results = nest[instruction].action.results().into_iter().filter(is_used).collect_vec();
        let scalars = results.iter().map(|&it| self.new_scalar(it)).collect_vec();
        touches.extend(results.iter().zip(&scalars).map(|(&value, &array)| Touch {
            cause: Cause::Result(value),
            array,
            subscripts: Vec::new(),
            is_write: true,
            inputs: Vec::new(),
            sources: Vec::new(),
        }));
        let Some(target) = touches.last().filter(|it| it.is_write).map(|it| Reference::scalar(it.array))
        else {
            return self.refuse("a loop that ends on data has no effect");
        };
        let used = inside.instructions.iter().flat_map(|&it| uses(&nest[it].action)).unique();
        let inputs = used.filter_map(|it| Some((it, *self.terms.get(&it)?))).collect();
        let compound = TermKind::Compound(Rc::new(TracedCompound { instruction, inputs, touches }));
        let term = self.add(&Type::Integer(1), compound);
        self.write(target, term, self.location());
        self.bind_carried(results, &scalars)
    }

    /// `numbers` are those of the loads among the touches.
    fn touch(
        &mut self,
        inside: &Inside,
        instruction: InstructionId,
        element: &Element,
        is_write: bool,
        numbers: &HashMap<InstructionId, usize>,
    ) -> Touch {
        let map = &element.subscripts;
        let subscripts = map.results.iter().map(|it| self.affine_outside(inside, it, map)).collect_vec();
        let unmodelled = map.results.iter().zip(&subscripts).filter(|it| it.1.is_none());
        let slice =
            inside.slice(unmodelled.flat_map(|it| it.0.operands()).map(|it| map.operands[it]).collect());
        let load = |value: &ValueId| numbers.get(inside.owners.get(value)?).copied();
        Touch {
            cause: Cause::Instruction(instruction),
            array: self.array(element.array),
            subscripts,
            is_write,
            inputs: slice.iter().filter_map(|it| self.terms.get(it).copied()).collect(),
            sources: slice.iter().filter_map(load).collect(),
        }
    }

    /// `None` unless it is affine, and stays the same throughout the statement.
    fn affine_outside(&mut self, inside: &Inside, expr: &Affine, map: &Map) -> Option<Expr> {
        evaluate(expr, &mut |operand| {
            let value = map.operands[operand];
            match inside.owners.get(&value).map(|&it| &inside.nest[it].action) {
                None => self.affine(value),
                Some(Action::Index { map, extreme: None, .. }) => {
                    self.affine_outside(inside, &map.results[0], map)
                }
                Some(_) => self
                    .nest
                    .literal(value)?
                    .as_integer()
                    .and_then(|it| evaluate(&Affine::Constant(it), &mut |_| None)),
            }
        })
    }
}

/// With what its blocks yield.
fn uses(action: &Action) -> Vec<ValueId> {
    action.mentioned().into_iter().chain(action.blocks().iter().flat_map(|it| it.yields.clone())).collect()
}

impl<'a> Inside<'a> {
    fn of(nest: &'a Nest, instruction: InstructionId) -> Inside<'a> {
        let instructions = nest.walk(&[instruction]);
        let defined = |&own: &InstructionId| {
            let action = &nest[own].action;
            [action.arguments(), action.results()].concat().into_iter().map(move |it| (it, own))
        };
        Inside { nest, owners: instructions.iter().flat_map(defined).collect(), instructions }
    }

    /// Such loops do better as a region of their own.
    fn has_affine_nest(&self) -> bool {
        let is_affine =
            |it: &InstructionId| matches!(&self.nest[*it].action, Action::Loop(it) if !it.lower.takes_data);
        let mut loops = self.instructions.iter().filter(|it| is_affine(it));
        loops.any(|&outer| self.nest.walk(&[outer])[1..].iter().any(is_affine))
    }

    /// The values that these are computed from. A carried one is taken to go on as it starts.
    fn slice(&self, mut pending: Vec<ValueId>) -> Vec<ValueId> {
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            found.push(value);
            let Some(action) = self.owners.get(&value).map(|&it| &self.nest[it].action) else { continue };
            let carried = match action {
                Action::Loop(it) => &it.carried[..],
                Action::While(it) => &it.carried,
                _ => &[],
            };
            match (carried.iter().find(|it| it.current == value), action) {
                (Some(own), _) => pending.push(own.initial),
                (_, Action::Loop(it)) if it.counter == value => pending.extend(it.lower.mentioned()),
                _ => pending.extend(uses(action)),
            }
        }
        found
    }
}
