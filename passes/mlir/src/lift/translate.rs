//! A run of operations as a nest.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_nest::{self as nest, Action, Affine, Detail, Map, Nest, StepId, ValueId, limits};

use super::{Sources, names};
use crate::ir::{Attribute, Block, Operation, Type, Value};
use crate::lifted::Ties;
use crate::operations;

/// Why an operation has no action.
pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) struct Translator<'a> {
    pub nest: Nest,
    pub ties: Ties,
    pub sources: &'a mut Sources,
    pub inside: HashSet<Operation>,
    /// The loops and conditions around the operation at hand.
    pub nesting: usize,
    ids: HashMap<Value, ValueId>,
    types: HashMap<Type, nest::Type>,
    /// The first value for each global.
    pub globals: HashMap<String, Value>,
}

/// `opaque` are values whose definitions are about to be replaced, and must not be looked into.
pub fn translate(span: &[Operation], opaque: &HashSet<Value>, sources: &mut Sources) -> (Nest, Ties) {
    let (nest, ids, types, globals) = Default::default();
    let ties = Ties { operations: span.to_vec(), ..Ties::default() };
    let inside = span.iter().flat_map(|operation| operation.walk()).collect();
    let mut translator = Translator { nest, ties, sources, inside, nesting: 0, ids, types, globals };
    translator.nest.body = translator.steps(span);
    translator.look_back(opaque);

    let Translator { mut nest, ties, inside, ids, .. } = translator;
    let is_used_later = |value: &Value| value.uses().iter().any(|(user, _)| !inside.contains(user));
    let results = span.iter().flat_map(|operation| operation.results()).filter(is_used_later);
    nest.results = results.filter_map(|value| ids.get(&value).copied()).collect();
    nest.array_names = names::arrays(span[0]).unwrap_or_default();
    (nest, ties)
}

impl Translator<'_> {
    pub fn value(&mut self, value: Value) -> ValueId {
        if let Some(&id) = self.ids.get(&value) {
            return id;
        }
        let ty = self.ty(value.ty());
        let id = self.nest.add_value(ty, self.sources.name(value));
        let owner = value.block().and_then(Block::parent_operation);
        let is_argument = value.defining_operation().is_none() && owner.is_some_and(Operation::is_isolated);
        self.nest.values[id.0].argument = is_argument.then(|| value.number());
        self.ids.insert(value, id);
        self.ties.values.insert(id, value);
        id
    }

    pub fn values(&mut self, values: &[Value]) -> Vec<ValueId> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn ty(&mut self, ty: Type) -> nest::Type {
        self.types.entry(ty).or_insert_with(|| operations::lift_type(ty)).clone()
    }

    pub fn add(&mut self, operation: Operation, action: Action) -> StepId {
        let step = self.nest.add_step(action, operations::position(operation.location()));
        self.ties.steps.insert(step, operation);
        step
    }

    fn steps(&mut self, operations: &[Operation]) -> Vec<StepId> {
        let mut steps = Vec::new();
        for &operation in operations {
            let action = self.action(operation, &mut steps).unwrap_or_else(|why| Some(Action::Obstacle(why)));
            steps.extend(action.map(|action| self.add(operation, action)));
        }
        steps
    }

    pub fn block(&mut self, block: Block) -> Result<nest::Block> {
        let mut operations = block.operations();
        let terminator = operations.pop().expect("loops and conditions have terminators");
        self.nested(|translator| {
            let (steps, yields) = (translator.steps(&operations), translator.values(&terminator.operands()));
            Ok(nest::Block { steps, yields, end: operations::position(terminator.location()) })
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
    fn action(&mut self, operation: Operation, earlier: &mut Vec<StepId>) -> Result<Option<Action>> {
        Ok(Some(match operation.name() {
            "affine.for" => self.sequential_loop(operation)?,
            "affine.parallel" => self.parallel_loop(operation, earlier)?,
            "affine.if" | "scf.if" => self.branch(operation)?,
            "affine.load" | "memref.load" => Action::Load {
                element: self.element(operation, &operation.operands())?,
                result: self.value(operation.result(0)),
            },
            "affine.store" | "memref.store" => Action::Store {
                element: self.element(operation, &operation.operands()[1..])?,
                value: self.value(operation.operand(0)),
                name: names::statement(operation),
            },
            "memref.alloc" | "memref.alloca" => self.allocation(operation)?,
            "memref.dealloc" => return self.free(operation).map(|()| None),
            name if !operation.regions().is_empty() => {
                return Err(format!("`{name}` is neither an affine loop nor a condition"));
            }
            _ => self.computation(operation)?,
        }))
    }

    fn computation(&mut self, operation: Operation) -> Result<Action> {
        let (name, operands) = (operation.name(), operation.operands());
        if matches!(name, "affine.apply" | "affine.min" | "affine.max") {
            let (map, result) = (self.map(operation, "map", &operands), self.value(operation.result(0)));
            return Ok(Action::Index { map, is_least: name == "affine.min", result });
        }
        let Some(mut lifted) = operations::lift(operation) else {
            let callee = operation.attribute("callee").and_then(|callee| callee.as_symbol());
            let what = callee.map_or(format!("`{name}`"), |callee| format!("the call of `@{callee}`"));
            return Err(format!("{what} has effects that Kiln cannot model"));
        };
        // These check that their operands are affine, which in generated loops they are not.
        if name.starts_with("affine.") && !name.ends_with("linearize_index") {
            return Err(format!("Kiln does not know `{name}`"));
        }
        let results = self.values(&operation.results());
        match (name == "memref.dim").then(|| self.extent(operation)).flatten() {
            Some(nest::Extent::Fixed(size)) if self.is_local(operands[0]) => {
                let map = Map {
                    operands: self.values(&operands[..1]),
                    results: vec![Affine::Constant(size)],
                    takes_data: true,
                };
                return Ok(Action::Index { map, is_least: false, result: results[0] });
            }
            extent => lifted.detail = extent.map_or(lifted.detail, Detail::Extent),
        }
        Ok(Action::Apply { operation: lifted, operands: self.values(&operands), results })
    }

    /// The map in this attribute, on as many of `operands` as it takes.
    pub fn map(&mut self, operation: Operation, name: &str, operands: &[Value]) -> Map {
        let map =
            operation.attribute(name).and_then(Attribute::as_affine_map).expect("the verifier requires it");
        Map { operands: self.values(&operands[..map.operands]), results: map.results, takes_data: false }
    }

    /// Adds the definitions of the inputs that are constants, indices or truth values, the nearest first.
    fn look_back(&mut self, opaque: &HashSet<Value>) {
        let mut done = 0;
        for _ in 0..=limits::CONNECTIVES + limits::LOOK_BACK + 1 {
            let ids = std::mem::replace(&mut done, self.nest.values.len())..self.nest.values.len();
            let values = ids.filter_map(|id| self.ties.values.get(&ValueId(id)).copied()).collect_vec();
            for value in values.into_iter().filter(|value| !opaque.contains(value)) {
                let is_wanted = |it: &Operation| {
                    let says_something =
                        value.ty().is_index() || value.ty().bits() == Some(1) || it.operands().is_empty();
                    says_something
                        && !self.inside.contains(it)
                        && it.regions().is_empty()
                        && it.results().len() == 1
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
