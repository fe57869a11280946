//! The memory behind each array of the model.

use itertools::Itertools;
use kiln_loops::Buffer;
use kiln_model::{ArrayId, Origin, Scop};

use super::Writer;
use crate::ir::{Attribute, Block, Operation, Type, Value};
use crate::lift::{Lifted, Memory, NodeKind};

/// How much of a thread's stack the buffers of one region, or of one parallel loop, may take.
const STACK_BYTES: i64 = 64 << 10;
/// A cache line, which is also the widest vector.
const ALIGNMENT: i64 = 64;

/// The arrays that the program itself has memory for.
pub fn given(lifted: &Lifted) -> impl Iterator<Item = (ArrayId, Value)> {
    lifted.arrays.iter().enumerate().filter_map(|(number, array)| match array.memory {
        Memory::MemRef(memref) => Some((ArrayId(number), memref)),
        Memory::Cell | Memory::None => None,
    })
}

/// The scalars that stand for the region's results.
pub fn cells(lifted: &Lifted) -> impl Iterator<Item = ArrayId> {
    lifted.arrays.iter().positions(|array| matches!(array.memory, Memory::Cell)).map(ArrayId)
}

/// An array that Kiln added has the type of whatever it stands in for.
pub fn elements(lifted: &Lifted, scop: &Scop) -> Vec<Option<Type>> {
    let mut elements = scop.array_ids().map(|id| lifted.arrays.get(id.0).map(|it| it.element)).collect_vec();
    let mut copies = Vec::new();
    for statement in &scop.statements {
        let Origin::Source(number) = statement.origin else {
            copies.push([0, 1].map(|access| statement.accesses[access].array.0));
            continue;
        };
        let body = &lifted.bodies[number];
        for node in &body.nodes {
            if let NodeKind::Load { access, .. } = node.kind {
                elements[statement.accesses[access].array.0] = Some(node.ty);
            }
        }
        for write in statement.accesses.iter().filter(|access| access.is_write()) {
            elements[write.array.0] = Some(body.nodes[body.value.0].ty);
        }
    }
    while let Some(&[left, right]) =
        copies.iter().find(|it| elements[it[0]].is_some() != elements[it[1]].is_some())
    {
        let element = elements[left].or(elements[right]);
        (elements[left], elements[right]) = (element, element);
    }
    elements
}

/// The block that starts the stack frame in which `place` runs, unless other threads may share it.
pub fn frame(place: Operation) -> Option<Block> {
    const SEQUENTIAL: [&str; 7] = [
        "affine.for",
        "affine.if",
        "scf.for",
        "scf.if",
        "scf.while",
        "scf.index_switch",
        "scf.execute_region",
    ];
    let owner = place.ancestors().skip(1).find(|ancestor| !SEQUENTIAL.contains(&ancestor.name()))?;
    matches!(owner.name(), "func.func" | "omp.parallel").then(|| owner.blocks()[0])
}

impl<'a> Writer<'a> {
    pub(super) fn buffer(&self, array: ArrayId) -> Option<&'a Buffer> {
        self.program.buffers.iter().find(|buffer| buffer.array == array)
    }

    /// Gives the arrays memory, in `frame` while they fit. Returns what must be freed.
    pub(super) fn allocate(&mut self, arrays: &[ArrayId], frame: Option<Block>) -> Vec<Value> {
        let (mut room, mut on_heap) = (STACK_BYTES, Vec::new());
        for &array in arrays {
            let extents = self.buffer(array).map_or(&[][..], |buffer| &buffer.extents);
            let shape = extents.iter().map(|extent| extent.as_constant()).collect_vec();
            let ty = Type::memref(&shape, self.elements[array.0].expect("a statement touches the array"));
            let element_bytes = self.program.scop[array].element_bytes as i64;
            let bytes = shape.iter().try_fold(element_bytes, |bytes, &extent| bytes.checked_mul(extent?));
            let unknown = extents.iter().filter(|extent| extent.as_constant().is_none());
            let sizes = unknown.map(|extent| self.formula(extent)).collect_vec();

            let alignment = Attribute::integer(Type::integer(ty.context(), 64), ALIGNMENT);
            let attributes = [("alignment", alignment), self.builder.segments(&[sizes.len() as i32, 0])];
            let allocation = match frame.zip(bytes.filter(|&bytes| bytes <= room)) {
                Some((frame, bytes)) => {
                    room -= bytes;
                    frame
                        .prepend(self.builder.create("memref.alloca", &[], &[ty], &attributes, &[]))
                        .result(0)
                }
                None => {
                    on_heap
                        .push(self.builder.create("memref.alloc", &sizes, &[ty], &attributes, &[]).result(0));
                    on_heap[on_heap.len() - 1]
                }
            };
            self.scope.memrefs.insert(array, allocation);
        }
        on_heap
    }

    pub(super) fn free(&mut self, on_heap: &[Value]) {
        for &memref in on_heap {
            self.builder.create("memref.dealloc", &[memref], &[], &[], &[]);
        }
    }
}
