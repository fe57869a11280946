//! The memory behind each array of the model.

use itertools::Itertools;
use kiln_codegen::{Buffer, Program};
use kiln_nest::Action;
use kiln_scop::{ArrayId, Memory, NodeKind, Origin};

use super::Writer;
use crate::ir::prelude::*;
use crate::lifted::Lifted;

/// The arrays that the program itself has memory for.
pub fn given<'c>(lifted: &Lifted<'c>) -> impl Iterator<Item = (ArrayId, Value<'c>)> {
    lifted.memrefs().enumerate().filter_map(|(number, memref)| Some((ArrayId(number), memref?)))
}

/// The scalars that stand for the region's results.
pub fn cells(lifted: &Lifted) -> impl Iterator<Item = ArrayId> {
    lifted.storage.iter().positions(|it| it.memory == Memory::Result).map(ArrayId)
}

/// An array that Kiln added has the type of whatever it stands in for.
pub fn elements<'c>(lifted: &Lifted<'c>, program: &Program) -> Vec<Option<Type<'c>>> {
    let scop = &program.scop;
    let mut elements =
        scop.array_ids().map(|id| lifted.storage.get(id.0).map(|it| &it.element)).collect_vec();
    let mut copies = program.histograms.iter().map(|it| [it.target.0, it.bins.0]).collect_vec();
    for statement in &scop.statements {
        let Origin::Source(number) = statement.origin else {
            copies.push([0, 1].map(|access| statement.accesses[access].array.0));
            continue;
        };
        let body = &lifted.bodies[number];
        if let Some(compound) = body.compound() {
            let moved = compound.accesses.iter().map(|(&it, &access)| match &lifted.nest[it].action {
                Action::Load { result: value, .. } | Action::Store { value, .. } => (*value, access),
                _ => unreachable!("only loads and stores have accesses"),
            });
            for (value, access) in moved.chain(compound.outputs.iter().copied()) {
                elements[statement.accesses[access].array.0] = Some(&lifted.nest[value].ty);
            }
        }
        for node in &body.nodes {
            if let NodeKind::Load { access, .. } = node.kind {
                elements[statement.accesses[access].array.0] = Some(&node.ty);
            }
        }
        for write in statement.accesses.iter().filter(|access| access.is_write() && body.compound().is_none())
        {
            elements[write.array.0] = Some(&body.nodes[body.value.0].ty);
        }
    }
    while let Some(&[left, right]) =
        copies.iter().find(|it| elements[it[0]].is_some() != elements[it[1]].is_some())
    {
        let element = elements[left].or(elements[right]);
        (elements[left], elements[right]) = (element, element);
    }
    elements.into_iter().map(|element| Some(lifted.ty(element?))).collect()
}

impl<'a, 'c> Writer<'a, 'c> {
    /// Where the rows of an array start, if they are reached through pointers.
    pub(super) fn offsets_of_rows(&self, array: ArrayId) -> Option<Value<'c>> {
        let Memory::Given(own) = self.lifted.storage.get(array.0)?.memory else { return None };
        Some(self.lifted.value(self.lifted.nest.arrays[&own].table?.offsets?))
    }

    pub(super) fn is_packed_copy(&self, array: ArrayId) -> bool {
        let mut copies = self.program.scop.statements.iter().filter(|it| it.origin == Origin::Copy);
        copies.any(|copy| copy.accesses.iter().any(|access| access.is_write() && access.array == array))
    }

    pub(super) fn buffer(&self, array: ArrayId) -> Option<&'a Buffer> {
        self.program.buffers.iter().find(|buffer| buffer.array == array)
    }
}
