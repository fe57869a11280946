//! A run of operations as a nest.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_nest::{
    self as nest, Action, Affine, Detail, InstructionId, Map, Nest, Operator, Reach, ValueId, limits,
};

use super::{Sources, names};
use crate::ir::prelude::*;
use crate::lifted::{Ties, raised_from};
use crate::operations;

/// Why an operation has no action.
pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) struct Translator<'a, 'c> {
    pub nest: Nest,
    pub ties: Ties<'c>,
    pub sources: &'a mut Sources,
    pub inside: HashSet<Key<OperationRef<'c>>>,
    /// The loops and conditions around the operation at hand.
    pub nesting: usize,
    ids: HashMap<Key<Value<'c>>, ValueId>,
    types: HashMap<Type<'c>, nest::Type>,
    /// The first value for each global.
    pub globals: HashMap<String, Value<'c>>,
}

/// `opaque` are values whose definitions are about to be replaced, and must not be looked into.
pub fn translate<'c>(
    span: &[OperationRef<'c>],
    opaque: &HashSet<Key<Value<'c>>>,
    sources: &mut Sources,
    reach: Reach,
) -> (Nest, Ties<'c>) {
    let numbers_scalars = span[0].ancestors().any(|it| raised_from(it).is_some());
    let (nest, (ids, types, globals)) =
        (Nest { reach, numbers_scalars, ..Nest::default() }, Default::default());
    let ties = Ties { operations: span.to_vec(), ..Ties::default() };
    let inside = span.iter().flat_map(|operation| operation.descendants()).map(Key).collect();
    let mut translator = Translator { nest, ties, sources, inside, nesting: 0, ids, types, globals };
    translator.nest.body = translator.instructions(span);
    translator.look_back(opaque);

    let Translator { mut nest, ties, inside, ids, .. } = translator;
    let is_used_later =
        |value: &Value<'c>| value.uses().iter().any(|(user, _)| !inside.contains(&Key(*user)));
    let results = span.iter().flat_map(|operation| operation.all_results()).filter(is_used_later);
    nest.results = results.filter_map(|value| ids.get(&Key(value)).copied()).collect();
    nest.array_names = names::arrays(span[0]).unwrap_or_default();
    (nest, ties)
}

impl<'c> Translator<'_, 'c> {
    pub fn value(&mut self, value: Value<'c>) -> ValueId {
        if let Some(&id) = self.ids.get(&Key(value)) {
            return id;
        }
        let ty = self.ty(value.ty());
        let id = self.nest.add_value(ty, self.sources.name(value));
        let owner = value.block().and_then(|block| block.parent_operation());
        let is_argument =
            value.defining_operation().is_none() && owner.is_some_and(OperationRef::is_isolated);
        self.nest.values[id.0].argument = is_argument.then(|| value.number());
        self.ids.insert(Key(value), id);
        self.ties.values.insert(id, value);
        id
    }

    /// Makes a block's argument another name for what it is always given.
    pub fn identify(&mut self, argument: Value<'c>, id: ValueId) {
        self.ids.insert(Key(argument), id);
    }

    pub fn values(&mut self, values: &[Value<'c>]) -> Vec<ValueId> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn ty(&mut self, ty: Type<'c>) -> nest::Type {
        self.types.entry(ty).or_insert_with(|| operations::lift_type(ty)).clone()
    }

    pub fn add(&mut self, operation: OperationRef<'c>, action: Action) -> InstructionId {
        let instruction = self.nest.add_instruction(action, operation.location().in_source());
        self.ties.instructions.insert(instruction, operation);
        let makes_statements = matches!(&self.nest[instruction].action, Action::Store { .. })
            || matches!(&self.nest[instruction].action, Action::Loop(it) if !it.carried.is_empty());
        if makes_statements && !self.nest.numbers_scalars {
            self.nest.labels.extend(names::source(operation).map(|it| (instruction, it)));
        }
        instruction
    }

    fn instructions(&mut self, operations: &[OperationRef<'c>]) -> Vec<InstructionId> {
        let mut instructions = Vec::new();
        for &operation in operations {
            let action =
                self.action(operation, &mut instructions).unwrap_or_else(|why| Some(Action::Obstacle(why)));
            instructions.extend(action.map(|action| self.add(operation, action)));
        }
        instructions
    }

    pub fn block(&mut self, block: BlockRef<'c>) -> Result<nest::Block> {
        let mut operations = block.operations();
        let terminator = operations.pop().expect("loops and conditions have terminators");
        self.nested(|translator| {
            let (instructions, yields) =
                (translator.instructions(&operations), translator.values(&terminator.all_operands()));
            Ok(nest::Block { instructions, yields, end: terminator.location().in_source() })
        })
    }

    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            return Err(format!("it is nested more than {} deep", limits::NESTING));
        }
        self.nesting += 1;
        let done = work(self);
        self.nesting -= 1;
        done
    }

    /// What has to come first is added to `earlier`.
    fn action(
        &mut self,
        operation: OperationRef<'c>,
        earlier: &mut Vec<InstructionId>,
    ) -> Result<Option<Action>> {
        Ok(Some(match operation.name_str() {
            "affine.for" => self.sequential_loop(operation)?,
            "affine.parallel" => self.parallel_loop(operation, earlier)?,
            "scf.for" if self.nest.reach == Reach::Irregular => self.loop_on_data(operation)?,
            "scf.parallel" | "scf.forall" if self.nest.reach == Reach::Irregular => {
                self.unordered_loop(operation)?
            }
            "memref.subview" if self.sees_through(operation.result_at(0)).is_some() => return Ok(None),
            "scf.while" if self.nest.reach == Reach::Irregular => self.while_loop(operation)?,
            "affine.if" | "scf.if" => self.branch(operation)?,
            "affine.load" | "memref.load" => Action::Load {
                element: self.element(operation, &operation.all_operands())?,
                result: self.value(operation.result_at(0)),
            },
            "affine.store" | "memref.store" => Action::Store {
                element: self.element(operation, &operation.all_operands()[1..])?,
                value: self.value(operation.operand_at(0)),
                name: names::statement(operation),
            },
            "memref.alloc" | "memref.alloca" => self.allocation(operation)?,
            "memref.dealloc" => return self.free(operation).map(|()| None),
            name if operation.region_count() > 0 => {
                return Err(format!("`{name}` is neither an affine loop nor a condition"));
            }
            _ => self.computation(operation)?,
        }))
    }

    fn computation(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        let (name, operands) = (operation.name_str(), operation.all_operands());
        if matches!(name, "affine.apply" | "affine.min" | "affine.max") {
            let (map, result) = (self.map(operation, "map", &operands), self.value(operation.result_at(0)));
            let extreme = if name == "affine.min" { Operator::MinS } else { Operator::MaxS };
            return Ok(Action::Index { map, extreme: (name != "affine.apply").then_some(extreme), result });
        }
        let Some(mut lifted) = operations::lift(operation) else {
            let callee = operation.attribute("callee").ok().and_then(|callee| callee.as_symbol());
            let what = callee.map_or(format!("`{name}`"), |callee| format!("the call of `@{callee}`"));
            return Err(format!("{what} has effects that Kiln cannot model"));
        };
        // These check that their operands are affine, which in generated loops they are not.
        if name.starts_with("affine.") && !name.ends_with("linearize_index") {
            return Err(format!("Kiln does not know `{name}`"));
        }
        let results = self.values(&operation.all_results());
        match (name == "memref.dim").then(|| self.extent(operation)).flatten() {
            Some(nest::Extent::Fixed(size)) if self.is_local(operands[0]) => {
                let map = Map {
                    operands: self.values(&operands[..1]),
                    results: vec![Affine::Constant(size)],
                    takes_data: true,
                };
                return Ok(Action::Index { map, extreme: None, result: results[0] });
            }
            extent => lifted.detail = extent.map_or(lifted.detail, Detail::Extent),
        }
        Ok(Action::Apply { operation: lifted, operands: self.values(&operands), results })
    }

    /// The map in this attribute, on as many of `operands` as it takes.
    pub fn map(&mut self, operation: OperationRef<'c>, name: &str, operands: &[Value<'c>]) -> Map {
        let map = operation
            .attribute(name)
            .ok()
            .and_then(Attribute::as_affine_map)
            .expect("the verifier requires it");
        Map { operands: self.values(&operands[..map.operands]), results: map.results, takes_data: false }
    }

    /// Adds the definitions of the inputs that are constants, indices or truth values, the nearest first.
    fn look_back(&mut self, opaque: &HashSet<Key<Value<'c>>>) {
        let mut done = 0;
        for _ in 0..=limits::CONNECTIVES + limits::LOOK_BACK + 1 {
            let ids = std::mem::replace(&mut done, self.nest.values.len())..self.nest.values.len();
            let values = ids.filter_map(|id| self.ties.values.get(&ValueId(id)).copied()).collect_vec();
            for value in values.into_iter().filter(|value| !opaque.contains(&Key(*value))) {
                let is_wanted = |it: &OperationRef<'c>| {
                    let says_something =
                        value.ty().is_index() || value.ty().bits() == Some(1) || it.operand_count() == 0;
                    says_something
                        && !self.inside.contains(&Key(*it))
                        && it.region_count() == 0
                        && it.result_count() == 1
                };
                if let Some(definition) = value.defining_operation().filter(is_wanted)
                    && let Ok(action) = self.computation(definition)
                {
                    self.add(definition, action);
                }
            }
        }
    }
}
