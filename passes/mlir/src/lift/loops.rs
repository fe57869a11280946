//! The loops and the conditions of `affine` and `scf`.

use itertools::{Itertools, izip};
use kiln_nest::{
    self as nest, Action, Affine, Branch, Carried, InstructionId, Loop, Map, Operator, Test, ValueId, While,
};

use super::reduction;
use super::translate::{Result, Translator};
use crate::ir::DYNAMIC;
use crate::ir::prelude::*;
use crate::lifted::CARRIED;

pub(crate) fn integers(operation: OperationRef, name: &str) -> Vec<i64> {
    operation.attribute(name).ok().and_then(Attribute::as_integers).expect("the verifier requires it")
}

/// Any value may have to wait in memory between its definition and its use.
fn require_storable_results(operation: OperationRef) -> Result<()> {
    match operation.all_results().into_iter().map(Value::ty).find(|ty| ty.bytes().is_none()) {
        Some(ty) => Err(format!("`{}` makes a `{ty}` that changes inside the loop", operation.name_str())),
        None => Ok(()),
    }
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn sequential_loop(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        require_storable_results(operation)?;
        let (body, operands) = (operation.blocks()[0], operation.all_operands());
        let lower = self.map(operation, "lowerBoundMap", &operands);
        let upper = self.map(operation, "upperBoundMap", &operands[lower.operands.len()..]);
        let initial = self.values(&operands[lower.operands.len() + upper.operands.len()..]);
        let (arguments, results) = (self.values(&body.arguments()), self.values(&operation.all_results()));
        let names = operation.attribute(CARRIED).ok().and_then(Attribute::as_string).unwrap_or_default();
        for (name, current) in names.split_terminator(',').zip(&arguments[1..]) {
            self.nest.values[current.0].name = nest::identifier(name);
        }
        let carried = izip!(initial, &arguments[1..], results);
        Ok(Action::Loop(Loop {
            counter: arguments[0],
            names: self.sources.iterator(operation, body.arguments()[0]),
            lower,
            upper,
            step: operation.attribute("step").ok().and_then(Attribute::as_integer).unwrap_or(1),
            carried: carried.map(|(initial, &current, last)| Carried { initial, current, last }).collect(),
            body: self.block(body)?,
        }))
    }

    /// An `scf.for`. Its bounds may turn out to be affine.
    pub(super) fn loop_on_data(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        require_storable_results(operation)?;
        let (body, operands) = (operation.blocks()[0], operation.all_operands());
        let is_plain = operands[0].ty().is_index() && !operation.has_attribute("unsignedCmp");
        let Some(step) = operands[2].as_constant().filter(|&it| it > 0 && is_plain) else {
            return Err("an `scf.for` has a variable step, or does not count in signed indices".to_owned());
        };
        let [lower, upper] =
            [(0, "affine.max"), (1, "affine.min")].map(|(at, extreme)| self.bound(operands[at], extreme));
        let (arguments, results) = (self.values(&body.arguments()), self.values(&operation.all_results()));
        let carried = izip!(self.values(&operands[3..]), &arguments[1..], results);
        Ok(Action::Loop(Loop {
            counter: arguments[0],
            names: self.sources.iterator(operation, body.arguments()[0]),
            lower,
            upper,
            step,
            carried: carried.map(|(initial, &current, last)| Carried { initial, current, last }).collect(),
            body: self.block(body)?,
        }))
    }

    /// The results of the `extreme` that a bound is, as that of a tile, or else the value.
    fn bound(&mut self, value: Value<'c>, extreme: &str) -> Map {
        match value.defining_operation().filter(|it| it.name_str() == extreme) {
            Some(own) => Map { takes_data: true, ..self.map(own, "map", &own.all_operands()) },
            None => Map::of_values(self.values(&[value])),
        }
    }

    /// An `scf.parallel` or an `scf.forall`, in the order in which MLIR's own lowering runs it.
    pub(super) fn unordered_loop(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        require_storable_results(operation)?;
        let (counters, mut operands) =
            (operation.blocks()[0].arguments(), operation.all_operands().into_iter());
        let lists =
            [("staticLowerBound", "affine.max"), ("staticUpperBound", "affine.min"), ("staticStep", "")];
        let [lower, upper, steps] = lists.map(|(name, extreme)| {
            let numbers = operation.attribute(name).ok().and_then(Attribute::as_integers);
            let numbers = numbers.unwrap_or_else(|| vec![DYNAMIC; counters.len()]).into_iter();
            let bound = |number: i64| {
                let value = (number == DYNAMIC).then(|| operands.next()).flatten();
                match value.filter(|it| it.as_constant().is_none()) {
                    Some(value) => Map { takes_data: false, ..self.bound(value, extreme) },
                    None => Map {
                        results: vec![Affine::Constant(value.and_then(Value::as_constant).unwrap_or(number))],
                        ..Map::default()
                    },
                }
            };
            numbers.map(bound).collect_vec()
        });
        let header = |(counter, lower, upper, step): (Value<'c>, Map, Map, Map)| {
            let [Affine::Constant(step @ 1..)] = step.results[..] else {
                return Err(format!("an `{}` has a variable step", operation.name_str()));
            };
            let (names, (carried, body)) = (self.sources.iterator(operation, counter), Default::default());
            Ok(Loop { counter: self.value(counter), names, lower, upper, step, carried, body })
        };
        let headers: Vec<Loop> = izip!(counters, lower, upper, steps).map(header).try_collect()?;
        if headers.is_empty() {
            return Err(format!("an `{}` has no variable", operation.name_str()));
        }
        let (initial, results) =
            (self.values(&operands.collect_vec()), self.values(&operation.all_results()));
        self.each_variable(operation, &headers, &[], &initial, &results)
    }

    /// The second block of an `scf.while` becomes a branch at the end of the first, unless it only passes values on.
    pub(super) fn while_loop(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        require_storable_results(operation)?;
        let [before, after] = operation.blocks()[..] else { unreachable!("it has two blocks") };
        let (initial, current) = (self.values(&operation.all_operands()), self.values(&before.arguments()));
        let (mut body, mut results) = (self.block(before)?, self.values(&operation.all_results()));
        let passed = after.operations()[0].all_operands();
        let last = if after.operations().len() == 1 && after.arguments().starts_with(&passed) {
            results.drain(..current.len()).collect_vec()
        } else {
            izip!(after.arguments(), &body.yields[1..])
                .for_each(|(argument, &id)| self.identify(argument, id));
            let next = current.iter().map(|&it| self.another(it)).collect_vec();
            let sides =
                [self.block(after)?, nest::Block { yields: current.clone(), ..nest::Block::default() }];
            let branch = Branch { test: Test::Value(body.yields[0]), sides, results: next.clone() };
            body.instructions.push(self.nest.add_instruction(Action::Branch(branch), body.end.clone()));
            body.yields.splice(1..1, next);
            current.iter().map(|&it| self.another(it)).collect()
        };
        let carried =
            izip!(initial, current, last).map(|(initial, current, last)| Carried { initial, current, last });
        Ok(Action::While(While { carried: carried.collect(), results, body }))
    }

    /// A loop for each variable. Reductions keep the order in which MLIR's own lowering runs them.
    pub(super) fn parallel_loop(
        &mut self,
        operation: OperationRef<'c>,
        earlier: &mut Vec<InstructionId>,
    ) -> Result<Action> {
        if operation.blocks()[0].argument_count() == 0 && operation.result_count() == 0 {
            let sides = [self.block(operation.blocks()[0])?, nest::Block::default()];
            let always = Test::Affine(Map::default(), Vec::new());
            return Ok(Action::Branch(Branch { test: always, sides, results: Vec::new() }));
        }
        let (results, mut initial, mut combiners) =
            (self.values(&operation.all_results()), Vec::new(), Vec::new());
        for (&result, kind) in results.iter().zip(integers(operation, "reductions")) {
            let ty = self.ties.values[&result].ty();
            let unknown = || format!("its reduction of `{ty}` is of a kind that Kiln does not know");
            let (combiner, neutral) = reduction::combiner_and_neutral(kind, ty).ok_or_else(unknown)?;
            let (instruction, neutral) =
                self.implied(operation, nest::Operation::constant(neutral), Vec::new(), result);
            earlier.push(instruction);
            initial.push(neutral);
            combiners.push(combiner);
        }
        let headers = self.headers(operation);
        self.each_variable(operation, &headers, &combiners, &initial, &results)
    }

    /// The loops without their bodies. With no variable, the body runs once.
    fn headers(&mut self, operation: OperationRef<'c>) -> Vec<Loop> {
        let operands = operation.all_operands();
        let lower = self.map(operation, "lowerBoundsMap", &operands);
        let upper = self.map(operation, "upperBoundsMap", &operands[lower.operands.len()..]);
        let grouped = |map: Map, groups: &str| {
            let mut results = map.results.clone().into_iter();
            let group =
                move |size| Map { results: results.by_ref().take(size as usize).collect(), ..map.clone() };
            integers(operation, groups).into_iter().map(group)
        };
        let header = |counter, names, lower, upper, step| Loop {
            counter,
            names,
            lower,
            upper,
            step,
            carried: Vec::new(),
            body: nest::Block::default(),
        };
        let (lower, upper) = (grouped(lower, "lowerBoundsGroups"), grouped(upper, "upperBoundsGroups"));
        let variables = izip!(operation.blocks()[0].arguments(), lower, upper, integers(operation, "steps"));
        let own = variables.map(|(variable, lower, upper, step)| {
            header(self.value(variable), self.sources.iterator(operation, variable), lower, upper, step)
        });
        Some(own.collect_vec()).filter(|own| !own.is_empty()).unwrap_or_else(|| {
            let [lower, upper] =
                [0, 1].map(|it| Map { results: vec![Affine::Constant(it)], ..Map::default() });
            vec![header(self.nest.add_value(nest::Type::Index, None), Vec::new(), lower, upper, 1)]
        })
    }

    fn each_variable(
        &mut self,
        operation: OperationRef<'c>,
        headers: &[Loop],
        combiners: &[Operator],
        initial: &[ValueId],
        last: &[ValueId],
    ) -> Result<Action> {
        let current = last.iter().map(|&it| self.another(it)).collect_vec();
        let body = if headers.len() > 1 {
            let yields = last.iter().map(|&it| self.another(it)).collect_vec();
            let inner =
                self.nested(|it| it.each_variable(operation, &headers[1..], combiners, &current, &yields))?;
            nest::Block { instructions: vec![self.add(operation, inner)], yields, end: None }
        } else {
            let mut body = self.block(operation.blocks()[0])?;
            for (term, &sum, &combiner) in izip!(&mut body.yields, &current, combiners) {
                let (instruction, combined) = self.implied(operation, combiner.into(), vec![sum, *term], sum);
                body.instructions.push(instruction);
                *term = combined;
            }
            // Those of an `scf.parallel` are blocks of its terminator.
            let blocks = operation.blocks()[0].terminator().map(|it| it.blocks()).unwrap_or_default();
            for (term, &sum, block) in izip!(&mut body.yields, &current, blocks) {
                izip!(block.arguments(), [sum, *term]).for_each(|(argument, id)| self.identify(argument, id));
                let own = self.block(block)?;
                body.instructions.extend(own.instructions);
                *term = own.yields[0];
            }
            nest::Block { end: operation.location().in_source(), ..body }
        };
        let carried = izip!(initial, current, last).map(|(&initial, current, &last)| Carried {
            initial,
            current,
            last,
        });
        Ok(Action::Loop(Loop { carried: carried.collect(), body, ..headers[0].clone() }))
    }

    /// A value of the same type and name.
    fn another(&mut self, like: ValueId) -> ValueId {
        self.nest.add_value(self.nest[like].ty.clone(), self.nest[like].name.clone())
    }

    /// An operation that `owner` does not spell out, and its result.
    fn implied(
        &mut self,
        owner: OperationRef<'c>,
        operation: nest::Operation,
        operands: Vec<ValueId>,
        like: ValueId,
    ) -> (InstructionId, ValueId) {
        let result = self.another(like);
        let action = Action::Apply { operation, operands, results: vec![result] };
        (self.nest.add_instruction(action, owner.location().in_source()), result)
    }

    pub(super) fn branch(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        require_storable_results(operation)?;
        let operands = self.values(&operation.all_operands());
        let test = match operation.attribute("condition").ok().and_then(Attribute::as_integer_set) {
            Some(set) if operation.name_str() == "affine.if" => {
                let (results, equalities) = set.constraints.into_iter().unzip();
                Test::Affine(Map { operands, results, takes_data: false }, equalities)
            }
            _ => Test::Value(operands[0]),
        };
        let mut sides = <[nest::Block; 2]>::default();
        for (side, block) in sides.iter_mut().zip(operation.blocks()) {
            *side = self.block(block)?;
        }
        Ok(Action::Branch(Branch { test, sides, results: self.values(&operation.all_results()) }))
    }
}
