//! One pass over a region's operations, which evaluates them symbolically into a [`Trace`].

mod branches;
mod indices;
mod loops;
mod memory;
mod reduction;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kiln_math::{Condition, Expr};
use kiln_scop::{ArrayId, Lifetime};

pub use memory::{access_parts, viewed_memref};

use super::trace::{Place, Reference, Scope, Store, TermId, TermKind, Trace};
use super::{Hazard, Memory, Sources, limits};
use crate::ir::{Block, Location, Operation, Type, Value};

/// Why some loops cannot be modelled.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub culprit: Location,
    pub reason: String,
}

pub type Result<T = ()> = std::result::Result<T, Obstacle>;

pub fn refuse<T>(culprit: Operation, reason: impl Into<String>) -> Result<T> {
    Err(Obstacle { culprit: culprit.location(), reason: reason.into() })
}

struct Walker<'a> {
    trace: Trace,
    /// The region's outermost operations.
    span: &'a [Operation],
    /// Outside values whose definitions are about to be replaced, and must not be looked into.
    opaque: &'a HashSet<Value>,
    sources: &'a mut Sources,
    scope: Rc<Scope>,
    time: usize,
    nesting: usize,
    /// The values that the region defines and that are not hoisted, but for its own memrefs.
    terms: HashMap<Value, TermId>,
    outside_terms: HashMap<Value, TermId>,
    affine_values: HashMap<Value, Option<Expr>>,
    /// The parameter for each dimension of a memref, however often the program asks for it.
    sizes: HashMap<(Value, usize), Expr>,
    outside_arrays: HashMap<Value, ArrayId>,
    local_arrays: HashMap<Value, ArrayId>,
    /// The scalar behind each iteration argument and loop result.
    carriers: HashMap<Value, ArrayId>,
    /// What each of the scalars that the innermost loop may reuse holds at this point of the walk.
    contents: HashMap<ArrayId, Value>,
}

/// Traces `span`, which is a run of operations in one block.
pub fn trace(span: &[Operation], opaque: &HashSet<Value>, sources: &mut Sources) -> Result<Trace> {
    let inside: HashSet<Operation> = span.iter().flat_map(|operation| operation.walk()).collect();
    if inside.len() > limits::OPERATIONS {
        return refuse(span[0], format!("it has more than {} operations", limits::OPERATIONS));
    }
    let mut walker = Walker {
        trace: Trace::default(),
        span,
        opaque,
        sources,
        scope: Rc::new(Scope {
            path: Vec::new(),
            loops: Vec::new(),
            domain: Condition::always(),
            guards: Vec::new(),
        }),
        time: 0,
        nesting: 0,
        terms: HashMap::new(),
        outside_terms: HashMap::new(),
        affine_values: HashMap::new(),
        sizes: HashMap::new(),
        outside_arrays: HashMap::new(),
        local_arrays: HashMap::new(),
        carriers: HashMap::new(),
        contents: HashMap::new(),
    };
    for &operation in span {
        walker.operation(operation)?;
        for value in operation.results() {
            if walker.is_inside(value) && value.uses().iter().any(|(user, _)| !inside.contains(user)) {
                walker.keep_for_later(value, operation.location());
            }
        }
    }
    walker.find_scratch(&inside);
    Ok(walker.trace)
}

impl Walker<'_> {
    fn operation(&mut self, operation: Operation) -> Result {
        match operation.name() {
            "affine.for" => self.sequential_loop(operation),
            "affine.parallel" => self.parallel_loop(operation),
            "affine.if" | "scf.if" => self.branch(operation),
            "affine.load" | "memref.load" => self.load(operation),
            "affine.store" | "memref.store" => self.store(operation),
            "memref.alloc" | "memref.alloca" => self.allocate(operation),
            "memref.dealloc" => self.free(operation),
            name if !operation.regions().is_empty() => {
                refuse(operation, format!("`{name}` is neither an affine loop nor a condition"))
            }
            name if !operation.is_effect_free() && operation.attribute("kiln.pure").is_none() => {
                let callee = operation.attribute("callee").and_then(|callee| callee.as_symbol());
                let what = callee.map_or(format!("`{name}`"), |callee| format!("the call of `@{callee}`"));
                refuse(operation, format!("{what} has effects that Kiln cannot model"))
            }
            _ => self.pure(operation),
        }
    }

    /// Walks a block in the current scope, and returns what it yields.
    fn block(&mut self, block: Block) -> Result<Vec<Value>> {
        let mut operations = block.operations();
        let terminator = operations.pop().expect("loops and conditions have terminators");
        if self.nesting == limits::NESTING {
            return refuse(terminator, format!("it is nested more than {} deep", limits::NESTING));
        }
        self.nesting += 1;
        operations.into_iter().try_for_each(|operation| self.operation(operation))?;
        self.nesting -= 1;
        Ok(terminator.operands())
    }

    fn within<T>(&mut self, mut scope: Scope, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        scope.path.push(self.place().time);
        let outer = std::mem::replace(&mut self.scope, Rc::new(scope));
        let result = work(self);
        self.scope = outer;
        result
    }

    fn pure(&mut self, operation: Operation) -> Result {
        let operands = operation.operands();
        let is_harmless = self.nesting == 0 || Hazard::of(operation) == Hazard::None;
        if is_harmless && !operands.iter().any(|&operand| self.is_inside(operand)) {
            self.trace.hoisted.push(operation);
            return Ok(());
        }
        if self.index_operation(operation)? {
            return Ok(());
        }
        let name = operation.name();
        if operands.iter().any(|operand| self.local_arrays.contains_key(operand)) {
            return refuse(operation, format!("`{name}` uses a buffer that the loop allocates"));
        }
        let operands: Vec<TermId> = operands.into_iter().map(|operand| self.term(operand)).collect();
        for (result, value) in operation.results().into_iter().enumerate() {
            require_storable(operation, value.ty())?;
            let term =
                self.add(value.ty(), TermKind::Apply { operation, result, operands: operands.clone() });
            self.bind(operation, value, term)?;
        }
        Ok(())
    }

    fn is_inside(&self, value: Value) -> bool {
        self.terms.contains_key(&value) || self.local_arrays.contains_key(&value)
    }

    fn term(&mut self, value: Value) -> TermId {
        if let Some(&term) = self.terms.get(&value).or(self.outside_terms.get(&value)) {
            return term;
        }
        let term = self.add(value.ty(), TermKind::Outside(value));
        self.outside_terms.insert(value, term);
        term
    }

    fn bind(&mut self, definition: Operation, value: Value, term: TermId) -> Result {
        if self.trace[term].height > limits::CHAIN {
            return refuse(definition, format!("it has a chain of more than {} operations", limits::CHAIN));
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

    fn add(&mut self, ty: Type, kind: TermKind) -> TermId {
        let place = self.place();
        self.trace.add_term(ty, kind, place)
    }

    /// Applies an operation that the program does not spell out.
    fn apply(&mut self, name: &str, location: Location, ty: Type, operands: &[TermId]) -> TermId {
        let types: Vec<Type> = operands.iter().map(|&operand| self.trace[operand].ty).collect();
        let operation = self.trace.templates.add(name, location, &types, ty, &[]);
        self.add(ty, TermKind::Apply { operation, result: 0, operands: operands.to_vec() })
    }

    fn write(&mut self, target: Reference, value: TermId, location: Location) {
        let place = self.place();
        self.trace.stores.push(Store { target, value, place, location, is_spill: false, name: None });
    }

    /// Makes each scalar hold its value, unless it does already.
    fn assign(&mut self, scalars: &[ArrayId], values: &[Value], location: Location) {
        for (&scalar, &value) in scalars.iter().zip(values) {
            if self.contents.insert(scalar, value) != Some(value) {
                let term = self.term(value);
                self.write(Reference::scalar(scalar), term, location);
            }
        }
    }

    /// The scalar that still holds `value`. If the old value is needed after a write, it gets spilled.
    fn holder(&self, value: Value) -> Option<ArrayId> {
        self.carriers.get(&value).copied().filter(|scalar| self.contents.get(scalar) == Some(&value))
    }

    fn read_scalar(&mut self, scalar: ArrayId) -> TermId {
        self.add(self.trace.arrays[scalar.0].element, TermKind::Load(Reference::scalar(scalar)))
    }

    fn new_scalar(&mut self, namesake: Value) -> ArrayId {
        self.trace.add_scalar(namesake.ty(), self.scope.loops.len(), Some(namesake))
    }

    fn keep_for_later(&mut self, value: Value, location: Location) {
        let scalar = self.carriers.get(&value).copied().unwrap_or_else(|| {
            let (scalar, term) = (self.new_scalar(value), self.term(value));
            self.write(Reference::scalar(scalar), term, location);
            scalar
        });
        let array = &mut self.trace.arrays[scalar.0];
        (array.lifetime, array.memory) = (Lifetime::Outside, Memory::Cell);
        self.trace.results.push((value, scalar));
    }
}

/// Any value may have to wait in memory between its definition and its use.
fn require_storable(operation: Operation, ty: Type) -> Result {
    match ty.bytes() {
        Some(_) => Ok(()),
        None => {
            refuse(operation, format!("`{}` makes a `{ty}` that changes inside the loop", operation.name()))
        }
    }
}
