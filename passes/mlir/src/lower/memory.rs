//! The buffers of a fused function share one block, in which those that are never alive together take the same place.
//! Each allocation of its own would be new pages, with a fault for each, in every call.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use kiln_dialect::FUSED;
use kiln_target::Machine;
use melior::dialect::{arith, memref};
use melior::ir::attribute::IntegerAttribute;

use crate::emit::Builder;
use crate::ir::prelude::*;
use crate::lift::functions;
use crate::operations;

const LINE: i64 = Machine::LINE_BYTES as i64;
/// Past this, sums of sizes might overflow.
const MOST_BYTES: i64 = 1 << 40;

struct Buffer<'c> {
    allocation: OperationRef<'c>,
    release: OperationRef<'c>,
    /// The places of those two in their block.
    life: [usize; 2],
    /// But for the extents that are known only at run time.
    bytes: i64,
    /// Where it lies if each of those is 1.
    offset: i64,
}

/// # Safety
/// It erases allocations, to which no reference may be used again.
pub unsafe fn plan(module: OperationRef) {
    let fused = functions(module).into_iter().filter(|it| it.has_attribute(FUSED));
    for block in fused.flat_map(|it| it.descendants()).flat_map(|it| it.blocks()).collect_vec() {
        let operations = block.operations();
        let places: HashMap<Key<OperationRef>, usize> =
            operations.iter().copied().map(Key).zip(0..).collect();
        let mut buffers = operations.iter().filter_map(|&it| Buffer::of(it, &places)).collect_vec();
        let Some(first) = buffers.first().map(|it| it.allocation) else { continue };
        buffers.retain(|it| it.allocation.all_operands().into_iter().all(|size| is_known_at(size, first, 0)));
        if buffers.len() > 1 {
            lay_out(&mut buffers);
            unsafe { share(&buffers, first) };
        }
    }
}

impl<'c> Buffer<'c> {
    fn of(
        allocation: OperationRef<'c>,
        places: &HashMap<Key<OperationRef<'c>>, usize>,
    ) -> Option<Buffer<'c>> {
        let memref = (allocation.name_str() == "memref.alloc").then(|| allocation.result_at(0))?;
        let (ty, users) = (memref.ty(), memref.uses().into_iter().map(|it| it.0).collect_vec());
        let release = *users.iter().filter(|it| it.name_str() == "memref.dealloc").exactly_one().ok()?;
        let alignment = allocation.attribute("alignment").ok().and_then(Attribute::as_integer);
        let bytes =
            ty.shape().into_iter().flatten().try_fold(ty.element().bytes()? as i64, i64::checked_mul)?;
        let is_plain = ty == memref_type(&ty.shape(), ty.element()).into()
            && alignment <= Some(LINE)
            && bytes < MOST_BYTES;
        let life = [places[&Key(allocation)], *places.get(&Key(release))?];
        is_plain.then_some(Buffer { allocation, release, life, bytes, offset: 0 })
    }

    fn meets(&self, other: &Buffer) -> bool {
        self.life[0] < other.life[1] && other.life[0] < self.life[1]
    }

    fn end(&self) -> i64 {
        self.offset + (self.bytes.max(1) + LINE - 1) / LINE * LINE
    }
}

/// Gives the largest first the lowest gap that is free throughout its life, and sorts them by their places.
fn lay_out(buffers: &mut [Buffer]) {
    buffers.sort_by_key(|it| Reverse(it.bytes));
    for count in 0..buffers.len() {
        let (placed, [next, ..]) = buffers.split_at_mut(count) else { unreachable!("one is left") };
        for other in placed.iter().filter(|it| it.meets(next)).sorted_by_key(|it| it.offset) {
            if next.end() > other.offset {
                next.offset = next.offset.max(other.end());
            }
        }
    }
    buffers.sort_by_key(|it| it.offset);
}

/// The operation to repeat for a value that is not there in front of `place`.
fn later_definition<'c>(value: Value<'c>, place: OperationRef<'c>) -> Option<OperationRef<'c>> {
    value.defining_operation().filter(|it| it.block() == place.block() && !it.is_before_in_block(place))
}

fn is_known_at<'c>(value: Value<'c>, place: OperationRef<'c>, depth: usize) -> bool {
    later_definition(value, place).is_none_or(|it| {
        let is_plain =
            it.is_effect_free() && it.is_speculatable() && it.region_count() == 0 && it.result_count() == 1;
        is_plain && depth < 8 && it.all_operands().into_iter().all(|it| is_known_at(it, place, depth + 1))
    })
}

fn early<'c>(builder: &mut Builder<'c>, value: Value<'c>, place: OperationRef<'c>) -> Value<'c> {
    let Some(definition) = later_definition(value, place) else { return value };
    let operands = definition.all_operands().into_iter().map(|it| early(builder, it, place)).collect_vec();
    builder.pure(|_, _| operations::recreate(definition, &operands, &[value.ty()]))
}

unsafe fn share<'c>(buffers: &[Buffer<'c>], first: OperationRef<'c>) {
    let mut builder = Builder::new(first.location());
    let greatest = |builder: &mut Builder<'c>, values: Vec<Value<'c>>| {
        let known = builder.index(values.iter().filter_map(|it| it.as_constant()).max().unwrap_or(0));
        let others = values.into_iter().filter(|it| it.as_constant().is_none());
        others.fold(known, |most, it| builder.binary(arith::maxsi, most, it))
    };
    // At any sizes, each lies above those that it lies above in the plan.
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for buffer in buffers {
        let below = buffers.iter().zip(&ends).filter(|it| it.0.meets(buffer)).map(|it| *it.1).collect();
        let (start, mut bytes) = (greatest(&mut builder, below), builder.index(buffer.bytes));
        for size in buffer.allocation.all_operands() {
            let size = early(&mut builder, size, first);
            let size = greatest(&mut builder, vec![size]);
            bytes = builder.multiply(bytes, size);
        }
        let [spare, mask] = [LINE - 1, -LINE].map(|it| builder.index(it));
        let padded = builder.add(bytes, spare);
        bytes = match padded.as_constant() {
            Some(known) => builder.index(known & -LINE),
            None => builder.binary(arith::andi, padded, mask),
        };
        starts.push(start);
        ends.push(builder.add(start, bytes));
    }
    let (total, context) = (greatest(&mut builder, ends), builder.context);
    let (bytes, line) = (
        memref_type(&[None], integer_type(context, 8)),
        IntegerAttribute::new(integer_type(context, 64), LINE),
    );
    let memory = builder
        .append(|context, at| memref::alloc(context, bytes, &[total], &[], Some(line), at))
        .result_at(0);
    builder.finish_before(first);
    let last = buffers.iter().max_by_key(|it| it.life[1]).expect("there are several").release;
    for (Buffer { allocation, release, .. }, start) in buffers.iter().zip(starts) {
        let (old, mut builder) = (allocation.result_at(0), Builder::new(allocation.location()));
        let view = builder.view(
            memory,
            start,
            &allocation.all_operands(),
            old.ty().try_into().expect("it is a memref"),
        );
        builder.finish_before(*allocation);
        old.uses().into_iter().for_each(|(user, operand)| user.edit().set_operand(operand, view));
        match *release == last {
            true => release.edit().set_operand(0, memory),
            false => drop(unsafe { release.detach() }),
        }
        drop(unsafe { allocation.detach() });
    }
}
