//! Basic blocks.

use std::iter::successors;

use crate::sys::*;
use crate::{Function, Location, Opcode, Value, handle, terminated};

handle!(Block(LLVMBasicBlockRef));

impl Block {
    pub fn function(self) -> Function {
        Function(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = Value::unless_null(unsafe { LLVMGetFirstInstruction(self.0) });
        successors(first, |instruction| Value::unless_null(unsafe { LLVMGetNextInstruction(instruction.0) }))
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.opcode() == Some(Opcode::LLVMPHI))
    }

    /// The instructions between the phis and the terminator.
    pub fn body(self) -> impl Iterator<Item = Value> {
        let terminator = self.terminator();
        self.instructions().skip(self.phis().count()).filter(move |&instruction| instruction != terminator)
    }

    pub fn terminator(self) -> Value {
        Value::unless_null(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("the block is complete")
    }

    /// A conditional branch goes to the first if its condition holds.
    pub fn successors(self) -> Vec<Block> {
        let terminator = self.terminator().0;
        unsafe {
            (0..LLVMGetNumSuccessors(terminator))
                .map(|index| Block(LLVMGetSuccessor(terminator, index)))
                .collect()
        }
    }

    pub fn predecessors(self) -> Vec<Block> {
        let uses = Value(unsafe { LLVMBasicBlockAsValue(self.0) }).uses();
        uses.into_iter().filter_map(|used| used.user().block()).collect()
    }

    /// Whether code may jump to it through a pointer.
    pub fn has_address(self) -> bool {
        Value(unsafe { LLVMBasicBlockAsValue(self.0) })
            .uses()
            .iter()
            .any(|used| used.user().block().is_none())
    }

    /// Moves `instruction` and all after it to a new block, which this one then falls into.
    pub fn split_before(self, instruction: Value) -> Block {
        assert_eq!(instruction.block(), Some(self));
        Block(unsafe { kilnSplitBefore(instruction.0) })
    }

    /// An optimization remark about the loop that this block heads.
    pub fn remark(self, location: Option<Location>, passed: bool, message: &str) {
        let location = location.map_or(std::ptr::null_mut(), |location| location.0);
        unsafe { kilnRemark(self.0, location, passed, terminated(message).as_ptr()) }
    }
}
