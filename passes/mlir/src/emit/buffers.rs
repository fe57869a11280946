//! Memory for buffers: the stack while they fit, and else one block from the heap. That is taken before the new
//! loops start, so that the old ones can run if there is none to be had.

use itertools::Itertools;
use kiln_codegen::{Code, PLAIN_BYTES, STACK_BYTES};
use kiln_scop::{ArrayId, Combination};
use melior::dialect::{arith, memref};
use melior::ir::attribute::IntegerAttribute;
use melior::ir::r#type::MemRefType;

use super::builder::Predicate;
use super::{Writer, arrays};
use crate::ir::prelude::*;
use crate::ir::{Context, Operation, ods};

/// A cache line, which is also the widest vector.
const ALIGNMENT: i64 = kiln_target::Machine::LINE_BYTES as i64;
/// Sizes stop growing here, so that they cannot overflow. No address space has this much to spare.
const TOO_MANY_BYTES: i64 = 1 << 52;

/// A counter of threads comes first, then the shared buffers, and then a share for each thread.
#[derive(Clone, Copy)]
pub struct Heap<'c> {
    memory: Value<'c>,
    shared_end: Value<'c>,
    bytes_per_thread: Value<'c>,
    /// How many shares there are.
    pub threads: Value<'c>,
}

/// The block that starts the stack frame in which `place` runs, unless other threads may share it.
fn frame(place: OperationRef) -> Option<BlockRef> {
    const SEQUENTIAL: [&str; 7] = [
        "affine.for",
        "affine.if",
        "scf.for",
        "scf.if",
        "scf.while",
        "scf.index_switch",
        "scf.execute_region",
    ];
    let owner = place.ancestors().skip(1).find(|ancestor| !SEQUENTIAL.contains(&ancestor.name_str()))?;
    matches!(owner.name_str(), "func.func" | "omp.parallel").then(|| owner.blocks()[0])
}

fn alignment(context: &Context) -> Option<IntegerAttribute<'_>> {
    Some(IntegerAttribute::new(integer_type(context, 64), ALIGNMENT))
}

/// The private buffers of each parallel loop.
fn teams(code: &Code) -> Vec<&[ArrayId]> {
    match code {
        Code::Threads(threads) => vec![&threads.private],
        _ => code.children().into_iter().flat_map(teams).collect(),
    }
}

impl<'c> Writer<'_, 'c> {
    fn shared(&self) -> Vec<ArrayId> {
        arrays::cells(self.lifted).chain(self.program.shared.iter().copied()).collect()
    }

    /// Takes what is needed from the heap, where `guard` holds. Gives whether it holds and there is memory.
    pub(super) fn reserve(&mut self, guard: Value<'c>) -> Value<'c> {
        let shared = self.on_heap(&self.shared(), frame(self.place).is_some());
        let teams = teams(&self.program.code).into_iter().map(|private| self.on_heap(private, true));
        let teams = teams.filter(|private| !private.is_empty()).collect_vec();
        if shared.is_empty() && teams.is_empty() {
            return guard;
        }
        let (zero, context) = (self.builder.index(0), self.builder.context);
        let bytes = memref_type(&[None], integer_type(context, 8));
        let nothing = |writer: &mut Self| {
            let memory =
                writer.builder.append(|context, at| ods::ub::poison(context, bytes.into(), at)).result_at(0);
            vec![writer.builder.truth(false), memory]
        };
        let types = [guard.ty(), bytes.into(), zero.ty(), zero.ty(), zero.ty()];
        let results = self.branch(guard, &types, |writer, holds| {
            if !holds {
                return [nothing(writer), vec![zero; 3]].concat();
            }
            let start = writer.builder.index(ALIGNMENT);
            let (shared_end, mut each) = (writer.offsets(&shared, start)[shared.len()], zero);
            for private in &teams {
                let own = writer.offsets(private, zero)[private.len()];
                each = writer.builder.binary(arith::maxsi, each, own);
            }
            let allowance = writer.formula(&writer.program.allowance);
            let room = writer.builder.subtract(allowance, shared_end);
            let fits = writer.builder.compare(Predicate::Sle, each, room);
            let threads = if teams.is_empty() { zero } else { writer.affordable_threads(each, room) };
            let outcome = writer.branch(fits, &types[..2], |writer, fits| {
                if !fits {
                    return nothing(writer);
                }
                let private = writer.builder.multiply(each, threads);
                let total = writer.builder.add(shared_end, private);
                let memory = writer
                    .builder
                    .append(|context, at| {
                        memref::alloc(context, bytes, &[total], &[], alignment(context), at)
                    })
                    .result_at(0);
                let start = writer.builder.base_address(memory);
                let has_failed = writer.builder.compare(Predicate::Eq, start, zero);
                vec![writer.builder.narrow(None, has_failed, false), memory]
            });
            [outcome, vec![shared_end, each, threads]].concat()
        });
        let [holds, memory, shared_end, bytes_per_thread, threads] = results[..] else { unreachable!() };
        self.heap = Some(Heap { memory, shared_end, bytes_per_thread, threads });
        holds
    }

    /// Any number of threads may have a tile each. Larger shares are only as many as there is room for.
    fn affordable_threads(&mut self, each: Value<'c>, room: Value<'c>) -> Value<'c> {
        let (wanted, tile) = (self.team_size(), self.builder.index(PLAIN_BYTES));
        let most = self.builder.divide(room, each);
        let fewer = self.builder.binary(arith::minsi, wanted, most);
        let is_tile = self.builder.compare(Predicate::Sle, each, tile);
        self.builder.select(is_tile, wanted, fewer)
    }

    /// The heap, if some of these buffers of a thread's are in it.
    pub(super) fn heap_for(&self, private: &[ArrayId]) -> Option<Heap<'c>> {
        self.heap.filter(|_| !self.on_heap(private, true).is_empty())
    }

    /// Starts the count from which each thread of a new team takes the number of its share. The OpenMP runtime that
    /// would tell a thread its number need not be the one that has started it.
    pub(super) fn start_counting(&mut self, heap: Heap<'c>) -> Value<'c> {
        let ty = integer_type(self.builder.context, 64);
        let start = self.builder.index(0);
        let counter = self.builder.view(heap.memory, start, &[], memref_type(&[], ty));
        let zero = self.builder.zero(ty);
        self.write(zero, &[counter]);
        counter
    }

    pub(super) fn take_a_number(&mut self, counter: Value<'c>) -> Value<'c> {
        let ty = counter.ty().element();
        let one = self.builder.constant(integer_attribute(ty, 1));
        let number = self.update_atomically(Combination::Add, one, &[counter]);
        self.builder.cast(arith::index_cast, number, Type::index(ty.borrow_context()))
    }

    pub(super) fn place_shared(&mut self) {
        self.place_all(&self.shared(), frame(self.place), |writer, _| writer.builder.index(ALIGNMENT));
    }

    /// For the thread of this number, whose frame starts with the current block.
    pub(super) fn place_private(&mut self, arrays: &[ArrayId], thread: Value<'c>) {
        self.place_all(arrays, Some(self.builder.block()), |writer, heap| {
            let earlier = writer.builder.multiply(thread, heap.bytes_per_thread);
            writer.builder.add(heap.shared_end, earlier)
        });
    }

    pub(super) fn release(&mut self) {
        if let Some(heap) = self.heap {
            self.builder.append(|_, at| memref::dealloc(heap.memory, at));
        }
    }

    fn place_all(
        &mut self,
        arrays: &[ArrayId],
        frame: Option<BlockRef<'c>>,
        start: impl FnOnce(&mut Self, Heap<'c>) -> Value<'c>,
    ) {
        let on_heap = self.on_heap(arrays, frame.is_some());
        for (&array, frame) in arrays.iter().filter(|array| !on_heap.contains(array)).cartesian_product(frame)
        {
            let allocation = self.on_stack(self.buffer_type(array));
            self.scope.memrefs.insert(array, frame.insert_operation(0, allocation).result_at(0));
        }
        let Some(heap) = self.heap.filter(|_| !on_heap.is_empty()) else { return };
        let start = start(self, heap);
        for (&array, offset) in on_heap.iter().zip(self.offsets(&on_heap, start)) {
            let sizes = self.unknown_extents(array);
            let view = self.builder.view(heap.memory, offset, &sizes, self.buffer_type(array));
            self.scope.memrefs.insert(array, view);
        }
    }

    pub(super) fn on_stack(&self, ty: MemRefType<'c>) -> Operation<'c> {
        let context = self.builder.context;
        memref::alloca(context, ty, &[], &[], alignment(context), self.builder.location)
    }

    pub(super) fn on_heap(&self, arrays: &[ArrayId], has_frame: bool) -> Vec<ArrayId> {
        let mut room = if has_frame { STACK_BYTES } else { 0 };
        let overflows = |&array: &ArrayId| {
            // A result of the region ends up in a register.
            if has_frame && self.buffer(array).is_none() {
                return false;
            }
            let bytes = self.known_bytes(array);
            let fits = bytes <= room && self.shape(array).iter().all(Option::is_some);
            room -= if fits { bytes } else { 0 };
            !fits
        };
        arrays.iter().copied().filter(overflows).collect()
    }

    /// Where each array starts, and where the last one ends.
    fn offsets(&mut self, arrays: &[ArrayId], start: Value<'c>) -> Vec<Value<'c>> {
        let mut offsets = vec![start];
        for &array in arrays {
            let known = self.builder.index(self.known_bytes(array));
            let bytes = self
                .unknown_extents(array)
                .into_iter()
                .fold(known, |bytes, it| self.capped_product(bytes, it));
            let (padded, line) = (self.builder.offset(bytes, ALIGNMENT - 1), self.builder.index(ALIGNMENT));
            let lines = self.builder.divide(padded, line);
            let bytes = self.builder.scale(lines, ALIGNMENT);
            offsets.push(self.builder.add(offsets[offsets.len() - 1], bytes));
        }
        offsets
    }

    /// Both factors are positive.
    fn capped_product(&mut self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let cap = self.builder.index(TOO_MANY_BYTES);
        let right = self.builder.binary(arith::minsi, right, cap);
        let most = self.builder.divide(cap, right);
        let left = self.builder.binary(arith::minsi, left, most);
        self.builder.multiply(left, right)
    }

    fn shape(&self, array: ArrayId) -> Vec<Option<i64>> {
        self.buffer(array).iter().flat_map(|buffer| &buffer.extents).map(|it| it.as_constant()).collect()
    }

    fn buffer_type(&self, array: ArrayId) -> MemRefType<'c> {
        memref_type(&self.shape(array), self.elements[array.0].expect("a statement touches the array"))
    }

    /// The size, but for the extents that are known only at run time.
    fn known_bytes(&self, array: ArrayId) -> i64 {
        let element = self.program.scop[array].element_bytes as i64;
        self.shape(array).into_iter().flatten().fold(element, i64::saturating_mul).clamp(1, TOO_MANY_BYTES)
    }

    fn unknown_extents(&mut self, array: ArrayId) -> Vec<Value<'c>> {
        let extents = self.buffer(array).into_iter().flat_map(|buffer| &buffer.extents);
        extents.filter(|extent| extent.as_constant().is_none()).map(|extent| self.formula(extent)).collect()
    }
}
