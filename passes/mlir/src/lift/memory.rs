//! Memrefs as arrays.

use itertools::{Itertools, izip};
use kiln_nest::{Action, Affine, AffineOperator, Array, Element, Extent, Map, Reach, Table, ValueId};

use super::loops::integers;
use super::translate::{Result, Translator};
use crate::ir::DYNAMIC;
use crate::ir::prelude::*;
use crate::provenance::Provenance;

fn allocation_of(memref: Value) -> Option<OperationRef> {
    memref.defining_operation().filter(|it| matches!(it.name_str(), "memref.alloc" | "memref.alloca"))
}

/// The memref of a load or a store, and whether it is written.
fn access_parts(operation: OperationRef) -> Option<(Value, bool)> {
    match operation.name_str() {
        "affine.load" | "memref.load" => Some((operation.operand_at(0), false)),
        "affine.store" | "memref.store" => Some((operation.operand_at(1), true)),
        _ => None,
    }
}

/// The memref that `memref` is a view of, through any number of views.
fn viewed_memref<'c>(memref: Value<'c>) -> Value<'c> {
    let source = |view: &Value<'c>| {
        let operation = view.defining_operation().filter(|operation| operation.is_effect_free())?;
        operation.all_operands().first().copied().filter(|source| source.ty().is_mem_ref())
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

/// The memref before any casts, whose type says at least as much.
fn uncast<'c>(memref: Value<'c>) -> Value<'c> {
    let source = |cast: &Value<'c>| {
        let operation =
            cast.defining_operation().filter(|operation| operation.name_str() == "memref.cast")?;
        Some(operation.operand_at(0)).filter(|source| source.ty().strides_and_offset().is_some())
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

fn accesses<'c>(span: &[OperationRef<'c>]) -> Vec<(Value<'c>, bool)> {
    let parts = span.iter().flat_map(|operation| operation.descendants()).filter_map(access_parts);
    parts.unique_by(|&(memref, writes)| (Key(memref), writes)).collect()
}

/// For operators that have been fused as far as that needs no test. One with a reduction has taken in all that it can
/// use. Others may still gain from a neighbour whose data they read, and the sides of one border make one region.
pub fn belong_together<'c>(earlier: &[OperationRef<'c>], later: &[OperationRef<'c>]) -> bool {
    let reduces = |it: &OperationRef| it.name_str() == "affine.for" && it.result_count() > 0;
    let (old, new) = (accesses(earlier), accesses(later));
    let shares = new.iter().any(|&(memref, writes)| !writes && old.iter().any(|it| it.0 == memref));
    (shares || old == new)
        && !earlier.iter().chain(later).flat_map(|it| it.descendants()).any(|it| reduces(&it))
}

/// Whether one side writes a buffer that the other sees through another view. As one region, they would fail the
/// overlap test on every run.
pub fn share_memory_through_views<'c>(left: &[OperationRef<'c>], right: &[OperationRef<'c>]) -> bool {
    let with_roots = |span| {
        accesses(span)
            .into_iter()
            .map(|(memref, writes)| (memref, viewed_memref(memref), writes))
            .collect_vec()
    };
    let (left, right) = (with_roots(left), with_roots(right));
    let mut pairs = left.iter().cartesian_product(&right);
    pairs.any(|(left, right)| left.0 != right.0 && left.1 == right.1 && (left.2 || right.2))
}

impl<'c> Translator<'_, 'c> {
    /// The element that a memref and the indices after it name.
    pub(super) fn element(&mut self, access: OperationRef<'c>, operands: &[Value<'c>]) -> Result<Element> {
        let (mut memref, mut subscripts) = match access.name_str().starts_with("affine.") {
            true => (operands[0], self.map(access, "map", &operands[1..])),
            false => (operands[0], Map::of_values(self.values(&operands[1..]))),
        };
        while let Some(view) = self.sees_through(memref) {
            (memref, subscripts) = (view.operand_at(0), self.in_source_of(view, subscripts));
        }
        Ok(Element { array: self.array(memref)?, subscripts })
    }

    /// The `memref.subview` behind a memref, if it is in the nest's loops, as that of a tile is, and serves only accesses.
    pub(super) fn sees_through(&self, memref: Value<'c>) -> Option<OperationRef<'c>> {
        let view = memref
            .defining_operation()
            .filter(|it| it.name_str() == "memref.subview" && self.nest.reach == Reach::Irregular)?;
        let has_fixed_strides = |view: OperationRef<'c>| !integers(view, "static_strides").contains(&DYNAMIC);
        let is_followed = |(user, _): (OperationRef<'c>, usize)| {
            access_parts(user).is_some_and(|it| it.0 == memref)
                || user.name_str() == "memref.subview"
                    && has_fixed_strides(user)
                    && user.result_at(0).uses().into_iter().all(|it| access_parts(it.0).is_some())
        };
        let is_inside = view.parent_operation().is_some_and(|it| self.inside.contains(&Key(it)));
        (is_inside && has_fixed_strides(view) && memref.uses().into_iter().all(is_followed)).then_some(view)
    }

    fn in_source_of(&mut self, view: OperationRef<'c>, Map { mut operands, results, .. }: Map) -> Map {
        let [offsets, sizes, strides] =
            ["static_offsets", "static_sizes", "static_strides"].map(|it| integers(view, it));
        let mut kept = view.result_at(0).ty().shape().into_iter().zip(results).peekable();
        let mut given = view.all_operands().into_iter().skip(1);
        let subscript = |(offset, size, stride): (i64, i64, i64)| {
            let start = match (offset == DYNAMIC).then(|| given.next()).flatten() {
                Some(value) => {
                    operands.push(self.value(value));
                    Affine::Operand(operands.len() - 1)
                }
                None => Affine::Constant(offset),
            };
            // The view may lack dimensions of one cell.
            let own =
                kept.next_if(|it| it.0.unwrap_or(DYNAMIC) == size).map_or(Affine::Constant(0), |it| it.1);
            start.binary(AffineOperator::Add, own.binary(AffineOperator::Mul, Affine::Constant(stride)))
        };
        let results = izip!(offsets, sizes, strides).map(subscript).collect();
        Map { operands, results, takes_data: false }
    }

    pub(super) fn allocation(&mut self, operation: OperationRef<'c>) -> Result<Action> {
        let (memref, sizes) = (operation.result_at(0), self.values(&operation.all_operands()));
        let array = match self.nesting > 0 && sizes.is_empty() {
            true if !memref.ty().has_identity_layout() => {
                return Err("it allocates a buffer with a layout of its own".to_owned());
            }
            true => self.array(memref)?,
            false => self.value(memref),
        };
        Ok(Action::Allocate { sizes, array })
    }

    pub(super) fn free(&mut self, operation: OperationRef<'c>) -> Result<()> {
        if self.nesting == 0 {
            self.ties.sunk.push(operation);
        } else if !self.is_local(operation.operand_at(0)) {
            return Err("it frees a buffer that it did not allocate".to_owned());
        }
        Ok(())
    }

    /// Whether a loop or a condition of the nest's allocates it.
    pub(super) fn is_local(&self, memref: Value<'c>) -> bool {
        allocation_of(memref)
            .and_then(|it| it.parent_operation())
            .is_some_and(|owner| self.inside.contains(&Key(owner)))
    }

    /// What a `memref.dim` asks for.
    pub(super) fn extent(&mut self, question: OperationRef<'c>) -> Option<Extent> {
        let memref = uncast(question.operand_at(0));
        let shape = memref.ty().shape();
        let dimension: usize = question.operand_at(1).as_constant()?.try_into().ok()?;
        Some(match (*shape.get(dimension)?, allocation_of(memref)) {
            (Some(size), _) => Extent::Fixed(size),
            (None, Some(allocation)) => {
                let earlier = shape[..dimension].iter().filter(|size| size.is_none()).count();
                Extent::Value(self.value(allocation.operand_at(earlier)))
            }
            (None, None) => Extent::Of(self.value(memref), dimension),
        })
    }

    fn array(&mut self, memref: Value<'c>) -> Result<ValueId> {
        let memref = uncast(memref);
        // Each `memref.get_global` of one symbol gives the same memory.
        let global = memref.defining_operation().filter(|it| it.name_str() == "memref.get_global");
        let symbol = global.and_then(|it| it.attribute("name").ok()?.as_symbol());
        let memref = symbol.map_or(memref, |symbol| *self.globals.entry(symbol).or_insert(memref));
        let (id, ty) = (self.value(memref), memref.ty());
        if self.nest.arrays.contains_key(&id) {
            return Ok(id);
        }
        let (strides, _) =
            ty.strides_and_offset().ok_or_else(|| format!("the layout of `{ty}` is not strided"))?;
        ty.element().bytes().ok_or_else(|| format!("the elements of `{ty}` are not numbers"))?;
        let provenance = Provenance::of(memref);
        let array = Array {
            element: self.ty(ty.element()),
            extents: ty.shape(),
            strides,
            family: None,
            is_identified: provenance.is_identified(),
            fresh_loops: provenance.fresh_loops(),
            lower_bounds: provenance.lower_bounds(),
            footprint: provenance.footprint(),
            table: provenance.table_rank().map(|rank| Table { rank, offsets: None }),
            is_scratch: self.is_scratch(memref) || provenance.is_scratch(),
        };
        self.nest.arrays.insert(id, array);
        Ok(id)
    }

    fn is_scratch(&self, memref: Value<'c>) -> bool {
        let is_harmless = |user: OperationRef<'c>| {
            matches!(user.name_str(), "memref.dealloc" | "memref.dim")
                || self.inside.contains(&Key(user))
                    && access_parts(user).is_some_and(|parts| parts.0 == memref)
        };
        allocation_of(memref).is_some()
            && memref.block() == self.ties.operations[0].block()
            && memref.uses().into_iter().all(|(user, _)| is_harmless(user))
    }
}
