//! Blocks and regions.

use std::iter::successors;

use crate::sys::*;
use crate::{Location, Operation, Type, Value, handle};

handle!(Block(MlirBlock));
handle!(Region(MlirRegion));

impl Region {
    /// A region that waits to be given to [`Operation::create`], which ends this handle's life.
    pub fn new(blocks: &[Block]) -> Region {
        let region = Region(unsafe { mlirRegionCreate() });
        blocks.iter().for_each(|&block| region.append(block));
        region
    }

    pub fn append(self, block: Block) {
        unsafe { mlirRegionAppendOwnedBlock(self.0, block.0) }
    }

    pub fn first_block(self) -> Option<Block> {
        Block::unless_null(unsafe { mlirRegionGetFirstBlock(self.0) })
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(self.first_block(), |block| {
            Block::unless_null(unsafe { mlirBlockGetNextInRegion(block.0) })
        })
        .collect()
    }

    /// Erases this region's blocks, and moves those of `source` here.
    pub fn take_body(self, source: Region) {
        unsafe { mlirRegionTakeBody(self.0, source.0) }
    }
}

impl Block {
    /// A block that belongs to no region yet.
    pub fn new(arguments: &[Type], location: Location) -> Block {
        let locations = vec![location.0; arguments.len()];
        Block(unsafe {
            mlirBlockCreate(arguments.len() as isize, arguments.as_ptr().cast(), locations.as_ptr())
        })
    }

    /// Erases a block that belongs to no region, with its operations.
    pub fn discard(self) {
        assert!(unsafe { mlirBlockGetParentRegion(self.0) }.ptr.is_null(), "the block has an owner");
        unsafe { mlirBlockDestroy(self.0) }
    }

    pub fn add_argument(self, ty: Type, location: Location) -> Value {
        Value(unsafe { mlirBlockAddArgument(self.0, ty.0, location.0) })
    }

    pub fn arguments(self) -> Vec<Value> {
        unsafe {
            (0..mlirBlockGetNumArguments(self.0))
                .map(|index| Value(mlirBlockGetArgument(self.0, index)))
                .collect()
        }
    }

    pub fn argument(self, index: usize) -> Value {
        self.arguments()[index]
    }

    pub fn first_operation(self) -> Option<Operation> {
        Operation::unless_null(unsafe { mlirBlockGetFirstOperation(self.0) })
    }

    pub fn operations(self) -> Vec<Operation> {
        successors(self.first_operation(), |operation| operation.next()).collect()
    }

    pub fn terminator(self) -> Option<Operation> {
        Operation::unless_null(unsafe { mlirBlockGetTerminator(self.0) })
    }

    pub fn parent_operation(self) -> Option<Operation> {
        Operation::unless_null(unsafe { mlirBlockGetParentOperation(self.0) })
    }

    /// Puts `operation` at the end, taking it out of the block that it may be in.
    pub fn append(self, operation: Operation) -> Operation {
        operation.detach();
        unsafe { mlirBlockAppendOwnedOperation(self.0, operation.0) };
        operation
    }

    /// Puts `operation` at the start, taking it out of the block that it may be in.
    pub fn prepend(self, operation: Operation) -> Operation {
        operation.detach();
        unsafe { mlirBlockInsertOwnedOperation(self.0, 0, operation.0) };
        operation
    }
}
