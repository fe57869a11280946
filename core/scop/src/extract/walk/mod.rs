//! One pass over a nest, which evaluates it symbolically into a [`Trace`].

mod branches;
mod compound;
mod indices;
mod loops;
mod memory;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Condition, Expr};
use kiln_nest::{
    Action, Block, Hazard, InstructionId, Nest, Obstacle, Operation, SourceLocation, Type, ValueId, limits,
};

use super::Result;
use super::trace::{Place, Reference, Scope, Store, TermId, TermKind, Trace};
use crate::{ArrayId, Lifetime, Memory};

struct Walker<'a> {
    nest: &'a Nest,
    trace: Trace,
    scope: Rc<Scope>,
    time: usize,
    /// The instruction at hand, and those around it from the outside in.
    path: Vec<InstructionId>,
    uses: HashMap<ValueId, usize>,
    /// The values that the region defines and that are not hoisted, but for its own arrays.
    terms: HashMap<ValueId, TermId>,
    outside_terms: HashMap<ValueId, TermId>,
    affine_values: HashMap<ValueId, Option<Expr>>,
    /// The parameter for each dimension of an array, however often the program asks for it.
    sizes: HashMap<(ValueId, usize), Expr>,
    arrays: HashMap<ValueId, ArrayId>,
    local_arrays: HashSet<ValueId>,
    /// The scalar behind each value that a loop or a branch hands over.
    carriers: HashMap<ValueId, ArrayId>,
    /// What each of the scalars that the innermost loop may reuse holds at this point of the walk.
    contents: HashMap<ArrayId, ValueId>,
}

pub fn trace(nest: &Nest) -> Result<Trace> {
    let actions =
        nest.walk(&nest.body).into_iter().map(|instruction| &nest[instruction].action).collect_vec();
    if actions.len() > limits::OPERATIONS {
        return super::refuse(format!("it has more than {} operations", limits::OPERATIONS));
    }
    let yielded = actions.iter().flat_map(|it| it.blocks()).flat_map(|block| block.yields.iter().copied());
    let mut walker = Walker {
        nest,
        trace: Trace::default(),
        scope: Rc::new(Scope {
            path: Vec::new(),
            loops: Vec::new(),
            domain: Condition::always(),
            guards: Vec::new(),
        }),
        time: 0,
        path: Vec::new(),
        uses: actions.iter().flat_map(|it| it.operands()).chain(yielded).counts(),
        terms: HashMap::new(),
        outside_terms: HashMap::new(),
        affine_values: HashMap::new(),
        sizes: HashMap::new(),
        arrays: HashMap::new(),
        local_arrays: HashSet::new(),
        carriers: HashMap::new(),
        contents: HashMap::new(),
    };
    for &instruction in &nest.body {
        walker.instruction(instruction)?;
        for value in nest[instruction].action.results() {
            if walker.is_inside(value) && nest.results.contains(&value) {
                walker.keep_for_later(value, &nest[instruction].location);
            }
        }
    }
    Ok(walker.trace)
}

impl<'a> Walker<'a> {
    fn instruction(&mut self, instruction: InstructionId) -> Result {
        self.path.push(instruction);
        match &self.nest[instruction].action {
            action if self.is_invariant(action) => self.trace.hoisted.push(instruction),
            Action::Apply { operation, operands, results } => self.operation(operation, operands, results)?,
            Action::Index { map, extreme, result } => self.extreme(map, *extreme, *result)?,
            Action::Load { element, result } => self.load(element, *result)?,
            Action::Store { element, value, name } => self.store(element, *value, name)?,
            Action::Allocate { sizes, array } => self.allocate(sizes, *array)?,
            Action::Loop(it) => self.repeat(it)?,
            Action::While(_) => self.keep_whole()?,
            Action::Branch(it) => self.branch(it)?,
            Action::Obstacle(reason) => self.refuse(reason)?,
        }
        self.path.pop();
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result {
        block.instructions.iter().try_for_each(|&instruction| self.instruction(instruction))
    }

    fn at_hand(&self) -> InstructionId {
        self.path[self.path.len() - 1]
    }

    fn location(&self) -> &'a Option<SourceLocation> {
        &self.nest[self.at_hand()].location
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Result<T> {
        Err(Obstacle { culprit: self.location().clone(), reason: reason.into() })
    }

    fn within<T>(&mut self, mut scope: Scope, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        scope.path.push(self.place().time);
        let outer = std::mem::replace(&mut self.scope, Rc::new(scope));
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Whether the instruction at hand can run once, in front of the loops.
    fn is_invariant(&self, action: &Action) -> bool {
        let runs_once = self.path.len() == 1;
        let is_harmless = match action {
            Action::Apply { operation, .. } => runs_once || operation.hazard == Hazard::None,
            Action::Index { map, .. } => runs_once || !map.may_trap(),
            Action::Allocate { .. } => runs_once,
            _ => false,
        };
        is_harmless && !action.operands().into_iter().any(|operand| self.is_inside(operand))
    }

    fn operation(&mut self, operation: &Operation, operands: &[ValueId], results: &[ValueId]) -> Result {
        let name = &operation.name;
        if operands.iter().any(|operand| self.local_arrays.contains(operand)) {
            return self.refuse(format!("`{name}` uses a buffer that the loop allocates"));
        }
        let (operands, instruction) =
            (operands.iter().map(|&it| self.term(it)).collect_vec(), Some(self.at_hand()));
        for (result, &value) in results.iter().enumerate() {
            let ty = &self.nest[value].ty;
            // Any value may have to wait in memory between its definition and its use.
            if ty.bytes().is_none() {
                return self.refuse(format!("`{name}` makes a `{ty}` that changes inside the loop"));
            }
            let (operation, operands) = (operation.clone(), operands.clone());
            let term = self.add(ty, TermKind::Apply { operation, instruction, result, operands });
            self.bind(value, term)?;
        }
        Ok(())
    }

    fn is_inside(&self, value: ValueId) -> bool {
        self.terms.contains_key(&value) || self.local_arrays.contains(&value)
    }

    fn term(&mut self, value: ValueId) -> TermId {
        if let Some(&term) = self.terms.get(&value).or(self.outside_terms.get(&value)) {
            return term;
        }
        let term = self.add(&self.nest[value].ty, TermKind::Outside(value));
        self.outside_terms.insert(value, term);
        term
    }

    fn bind(&mut self, value: ValueId, term: TermId) -> Result {
        if self.trace[term].height > limits::CHAIN {
            return self.refuse(format!("it has a chain of more than {} operations", limits::CHAIN));
        }
        self.terms.insert(value, term);
        // Asked now, while the scope is that of the definition and the operands' answers are at hand.
        self.affine(value);
        Ok(())
    }

    fn place(&mut self) -> Place {
        self.time += 4;
        Place { time: self.time, scope: self.scope.clone() }
    }

    fn add(&mut self, ty: &Type, kind: TermKind) -> TermId {
        let place = self.place();
        self.trace.add_term(ty.clone(), kind, place)
    }

    fn write(&mut self, target: Reference, value: TermId, location: &Option<SourceLocation>) {
        let (place, location) = (self.place(), location.clone());
        let label = self.path.last().and_then(|it| self.nest.labels.get(it)).cloned();
        self.trace.stores.push(Store { target, value, place, location, is_spill: false, name: None, label });
    }

    /// Makes each scalar hold its value, unless it does already.
    fn assign(&mut self, scalars: &[ArrayId], values: &[ValueId], location: &Option<SourceLocation>) {
        for (&scalar, &value) in scalars.iter().zip(values) {
            if self.contents.insert(scalar, value) != Some(value) {
                let own =
                    self.nest[value].definition.map(|it| &self.nest[it].location).filter(|it| it.is_some());
                let term = self.term(value);
                self.write(
                    Reference::scalar(scalar),
                    term,
                    if location.is_some() { location } else { own.unwrap_or(location) },
                );
            }
        }
    }

    /// The scalar that still holds `value`. If the old value is needed after a write, it gets spilled.
    fn holder(&self, value: ValueId) -> Option<ArrayId> {
        self.carriers.get(&value).copied().filter(|scalar| self.contents.get(scalar) == Some(&value))
    }

    fn bind_carried(&mut self, values: impl IntoIterator<Item = ValueId>, scalars: &[ArrayId]) -> Result {
        for (value, &scalar) in values.into_iter().zip(scalars) {
            let term = self.add(&self.nest[value].ty, TermKind::Load(Reference::scalar(scalar)));
            self.bind(value, term)?;
            self.carriers.insert(value, scalar);
            self.contents.insert(scalar, value);
        }
        Ok(())
    }

    fn new_scalar(&mut self, namesake: ValueId) -> ArrayId {
        let namesake = &self.nest[namesake];
        self.trace.add_scalar(namesake.ty.clone(), self.scope.loops.len(), namesake.name.clone())
    }

    /// A new scalar that holds `value`.
    fn keep(&mut self, value: ValueId, namesake: ValueId, location: &Option<SourceLocation>) -> ArrayId {
        let (scalar, term) = (self.new_scalar(namesake), self.term(value));
        self.write(Reference::scalar(scalar), term, location);
        scalar
    }

    fn keep_for_later(&mut self, value: ValueId, location: &Option<SourceLocation>) {
        let scalar = self.carriers.get(&value).copied().unwrap_or_else(|| self.keep(value, value, location));
        let array = &mut self.trace.arrays[scalar.0];
        (array.lifetime, array.storage.memory) = (Lifetime::Outside, Memory::Result);
        self.trace.results.push((value, scalar));
    }
}
