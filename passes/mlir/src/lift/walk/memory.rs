//! Loads, stores and allocations.

use std::collections::HashSet;

use kiln_scop::{ArrayId, Lifetime};

use super::{Result, Walker, refuse};
use crate::ir::{Operation, Value};
use crate::lift::trace::{Reference, TermKind, TracedArray};
use crate::lift::{Memory, names};

pub fn is_allocation(operation: &Operation) -> bool {
    matches!(operation.name(), "memref.alloc" | "memref.alloca")
}

/// The memref of a load or a store, and whether it is written.
pub fn access_parts(operation: Operation) -> Option<(Value, bool)> {
    match operation.name() {
        "affine.load" | "memref.load" => Some((operation.operand(0), false)),
        "affine.store" | "memref.store" => Some((operation.operand(1), true)),
        _ => None,
    }
}

/// The memref that `memref` is a view of, through any number of views.
pub fn viewed_memref(memref: Value) -> Value {
    let source = |view: &Value| {
        let operation = view.defining_operation().filter(|operation| operation.is_effect_free())?;
        operation.operands().first().copied().filter(|source| source.ty().is_memref())
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

impl Walker<'_> {
    pub(super) fn load(&mut self, operation: Operation) -> Result {
        let (reference, value) = (self.reference(operation, &operation.operands())?, operation.result(0));
        let term = self.add(value.ty(), TermKind::Load(reference));
        self.bind(operation, value, term)
    }

    pub(super) fn store(&mut self, operation: Operation) -> Result {
        let target = self.reference(operation, &operation.operands()[1..])?;
        let value = self.term(operation.operand(0));
        self.write(target, value, operation.location());
        let name = names::statement(operation);
        self.trace.names.extend(name.clone().map(|name| (operation, name)));
        self.trace.stores.last_mut().expect("just written").name = name;
        Ok(())
    }

    pub(super) fn allocate(&mut self, operation: Operation) -> Result {
        let (memref, sizes) = (operation.result(0), operation.operands());
        if self.nesting == 0 && !sizes.iter().any(|&size| self.is_inside(size)) {
            self.trace.hoisted.push(operation);
            return Ok(());
        } else if self.nesting == 0 || !sizes.is_empty() {
            return refuse(operation, "it allocates a buffer whose size is known only at run time");
        } else if !memref.ty().has_identity_layout() {
            return refuse(operation, "it allocates a buffer with a layout of its own");
        }
        let array = describe(operation, memref)?;
        let lifetime = Lifetime::Local { depth: self.scope.loops.len() };
        let array = self.trace.add_array(TracedArray { lifetime, memory: Memory::None, ..array });
        self.local_arrays.insert(memref, array);
        Ok(())
    }

    pub(super) fn free(&mut self, operation: Operation) -> Result {
        if self.nesting == 0 {
            self.trace.sunk.push(operation);
        } else if !self.local_arrays.contains_key(&operation.operand(0)) {
            return refuse(operation, "it frees a buffer that it did not allocate");
        }
        Ok(())
    }

    /// Marks the buffers whose contents matter to nothing but one run of the region.
    pub(super) fn find_scratch(&mut self, inside: &HashSet<Operation>) {
        let is_private = |memref: Value| {
            let is_harmless = |user: Operation| {
                matches!(user.name(), "memref.dealloc" | "memref.dim")
                    || inside.contains(&user) && access_parts(user).is_some_and(|parts| parts.0 == memref)
            };
            memref.defining_operation().is_some_and(|operation| is_allocation(&operation))
                && memref.block() == self.span[0].block()
                && memref.uses().into_iter().all(|(user, _)| is_harmless(user))
        };
        for array in &mut self.trace.arrays {
            if matches!(array.memory, Memory::MemRef(memref) if is_private(memref)) {
                array.lifetime = Lifetime::Scratch;
            }
        }
    }

    /// The memref before any casts, whose type says at least as much.
    pub(super) fn uncast(&self, memref: Value) -> Value {
        let source = |cast: &Value| {
            let operation = self.definition(*cast).filter(|operation| operation.name() == "memref.cast")?;
            Some(operation.operand(0)).filter(|source| source.ty().strides_and_offset().is_some())
        };
        std::iter::successors(Some(memref), source).last().unwrap_or(memref)
    }

    /// The cell that a memref and the indices after it name.
    fn reference(&mut self, operation: Operation, operands: &[Value]) -> Result<Reference> {
        let (array, indices) = (self.array(operation, operands[0])?, &operands[1..]);
        let subscripts = match operation.name().starts_with("affine.") {
            true => self.map_results(operation, indices)?,
            false => indices.iter().map(|&index| self.subscript(index)).collect(),
        };
        Ok(Reference { array, subscripts })
    }

    fn array(&mut self, operation: Operation, memref: Value) -> Result<ArrayId> {
        let memref = self.uncast(memref);
        if let Some(&array) = self.local_arrays.get(&memref).or(self.outside_arrays.get(&memref)) {
            return Ok(array);
        }
        // Each `memref.get_global` of one symbol gives the same memory.
        let same_global = self.trace.arrays.iter().position(|array| {
            matches!(array.memory, Memory::MemRef(other) if global(memref).is_some() && global(other) == global(memref))
        });
        let array = match same_global {
            Some(index) => ArrayId(index),
            None => self.trace.add_array(describe(operation, memref)?),
        };
        self.outside_arrays.insert(memref, array);
        Ok(array)
    }
}

fn global(memref: Value) -> Option<String> {
    let operation =
        memref.defining_operation().filter(|operation| operation.name() == "memref.get_global")?;
    operation.attribute("name")?.as_symbol()
}

fn describe(user: Operation, memref: Value) -> Result<TracedArray> {
    let ty = memref.ty();
    let Some((strides, _)) = ty.strides_and_offset() else {
        return refuse(user, format!("the layout of `{ty}` is not strided"));
    };
    if ty.element().bytes().is_none() {
        return refuse(user, format!("the elements of `{ty}` are not numbers"));
    }
    Ok(TracedArray {
        element: ty.element(),
        extents: ty.shape(),
        contiguous: strides.last().is_none_or(|stride| *stride == Some(1)),
        lifetime: Lifetime::Outside,
        memory: Memory::MemRef(memref),
        namesake: Some(memref),
    })
}
