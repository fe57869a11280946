//! Memrefs as arrays.

use itertools::Itertools;
use kiln_nest::{Action, Array, Element, Extent, Map, ValueId};

use super::translate::{Result, Translator};
use crate::ir::{Operation, Value};

fn allocation_of(memref: Value) -> Option<Operation> {
    memref.defining_operation().filter(|it| matches!(it.name(), "memref.alloc" | "memref.alloca"))
}

/// The memref of a load or a store, and whether it is written.
fn access_parts(operation: Operation) -> Option<(Value, bool)> {
    match operation.name() {
        "affine.load" | "memref.load" => Some((operation.operand(0), false)),
        "affine.store" | "memref.store" => Some((operation.operand(1), true)),
        _ => None,
    }
}

/// The memref that `memref` is a view of, through any number of views.
fn viewed_memref(memref: Value) -> Value {
    let source = |view: &Value| {
        let operation = view.defining_operation().filter(|operation| operation.is_effect_free())?;
        operation.operands().first().copied().filter(|source| source.ty().is_memref())
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

/// The memref before any casts, whose type says at least as much.
fn uncast(memref: Value) -> Value {
    let source = |cast: &Value| {
        let operation = cast.defining_operation().filter(|operation| operation.name() == "memref.cast")?;
        Some(operation.operand(0)).filter(|source| source.ty().strides_and_offset().is_some())
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

/// Whether one side writes a buffer that the other sees through another view. As one region, they would fail the
/// overlap test on every run.
pub fn share_memory_through_views(left: &[Operation], right: &[Operation]) -> bool {
    let accesses = |span: &[Operation]| {
        let parts = span.iter().flat_map(|operation| operation.walk()).filter_map(access_parts).unique();
        parts.map(|(memref, writes)| (memref, viewed_memref(memref), writes)).collect_vec()
    };
    let (left, right) = (accesses(left), accesses(right));
    let mut pairs = left.iter().cartesian_product(&right);
    pairs.any(|(left, right)| left.0 != right.0 && left.1 == right.1 && (left.2 || right.2))
}

impl Translator<'_> {
    /// The element that a memref and the indices after it name.
    pub(super) fn element(&mut self, access: Operation, operands: &[Value]) -> Result<Element> {
        let array = self.array(operands[0])?;
        let subscripts = match access.name().starts_with("affine.") {
            true => self.map(access, "map", &operands[1..]),
            false => Map::of_values(self.values(&operands[1..])),
        };
        Ok(Element { array, subscripts })
    }

    pub(super) fn allocation(&mut self, operation: Operation) -> Result<Action> {
        let (memref, sizes) = (operation.result(0), self.values(&operation.operands()));
        let array = match self.nesting > 0 && sizes.is_empty() {
            true if !memref.ty().has_identity_layout() => {
                return Err("it allocates a buffer with a layout of its own".to_owned());
            }
            true => self.array(memref)?,
            false => self.value(memref),
        };
        Ok(Action::Allocate { sizes, array })
    }

    pub(super) fn free(&mut self, operation: Operation) -> Result<()> {
        if self.nesting == 0 {
            self.ties.sunk.push(operation);
        } else if !self.is_local(operation.operand(0)) {
            return Err("it frees a buffer that it did not allocate".to_owned());
        }
        Ok(())
    }

    /// Whether a loop or a condition of the nest's allocates it.
    pub(super) fn is_local(&self, memref: Value) -> bool {
        allocation_of(memref).and_then(Operation::parent).is_some_and(|owner| self.inside.contains(&owner))
    }

    /// What a `memref.dim` asks for.
    pub(super) fn extent(&mut self, question: Operation) -> Option<Extent> {
        let memref = uncast(question.operand(0));
        let shape = memref.ty().shape();
        let dimension: usize = question.operand(1).as_constant()?.try_into().ok()?;
        Some(match (*shape.get(dimension)?, allocation_of(memref)) {
            (Some(size), _) => Extent::Fixed(size),
            (None, Some(allocation)) => {
                let earlier = shape[..dimension].iter().filter(|size| size.is_none()).count();
                Extent::Value(self.value(allocation.operand(earlier)))
            }
            (None, None) => Extent::Of(self.value(memref), dimension),
        })
    }

    fn array(&mut self, memref: Value) -> Result<ValueId> {
        let memref = uncast(memref);
        // Each `memref.get_global` of one symbol gives the same memory.
        let global = memref.defining_operation().filter(|it| it.name() == "memref.get_global");
        let symbol = global.and_then(|it| it.attribute("name")?.as_symbol());
        let memref = symbol.map_or(memref, |symbol| *self.globals.entry(symbol).or_insert(memref));
        let (id, ty) = (self.value(memref), memref.ty());
        if self.nest.arrays.contains_key(&id) {
            return Ok(id);
        }
        let (strides, _) =
            ty.strides_and_offset().ok_or_else(|| format!("the layout of `{ty}` is not strided"))?;
        ty.element().bytes().ok_or_else(|| format!("the elements of `{ty}` are not numbers"))?;
        let array = Array {
            element: self.ty(ty.element()),
            extents: ty.shape(),
            strides,
            family: None,
            is_scratch: self.is_scratch(memref),
        };
        self.nest.arrays.insert(id, array);
        Ok(id)
    }

    fn is_scratch(&self, memref: Value) -> bool {
        let is_harmless = |user: Operation| {
            matches!(user.name(), "memref.dealloc" | "memref.dim")
                || self.inside.contains(&user) && access_parts(user).is_some_and(|parts| parts.0 == memref)
        };
        allocation_of(memref).is_some()
            && memref.block() == self.ties.operations[0].block()
            && memref.uses().into_iter().all(|(user, _)| is_harmless(user))
    }
}
