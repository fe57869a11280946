//! Basic blocks.

use std::ffi::c_char;

use inkwell::values::AsValueRef;
use llvm_sys::core::{LLVMBasicBlockAsValue, LLVMGetNumSuccessors, LLVMGetSuccessor};

use super::value::wrap;
use super::*;

unsafe extern "C" {
    fn kilnSplitBefore(first: Instruction) -> Block;
    fn kilnRemark(block: Block, location: Option<Location>, passed: bool, message: *const c_char);
}

#[easy_ext::ext(BlockExt)]
pub impl Block {
    fn function(self) -> Function {
        self.get_parent().expect("the block is in a function")
    }

    fn instructions(self) -> impl Iterator<Item = Value> {
        self.get_instructions().map(Value::of)
    }

    fn phis(self) -> impl Iterator<Item = Value> {
        self.get_instructions().take_while(|it| it.get_opcode() == Opcode::Phi).map(Value::of)
    }

    /// The instructions between the phis and the terminator.
    fn body(self) -> impl Iterator<Item = Value> {
        let is_between = |it: &Instruction| it.get_opcode() != Opcode::Phi && !it.is_terminator();
        self.get_instructions().filter(is_between).map(Value::of)
    }

    fn terminator(self) -> Value {
        Value::of(self.get_terminator().expect("the block is complete"))
    }

    /// A conditional branch goes to the first if its condition holds.
    fn successors(self) -> Vec<Block> {
        let terminator = self.terminator().as_value_ref();
        let successor = |index| unsafe { Block::new(LLVMGetSuccessor(terminator, index)) };
        (0..unsafe { LLVMGetNumSuccessors(terminator) }).filter_map(successor).collect()
    }

    fn predecessors(self) -> Vec<Block> {
        label(self).users().into_iter().filter_map(Value::block).collect()
    }

    /// Whether code may jump to it through a pointer.
    fn has_address(self) -> bool {
        label(self).users().into_iter().any(|user| user.block().is_none())
    }

    /// Moves `first` and all after it to a new block, which this one then falls into.
    fn split_before(self, first: Option<Instruction>) -> Block {
        let first = first.filter(|it| it.get_parent() == Some(self)).expect("the block has the instruction");
        unsafe { kilnSplitBefore(first) }
    }

    /// An optimization remark about the loop that this block heads.
    fn remark(self, location: Option<Location>, passed: bool, message: &str) {
        unsafe { kilnRemark(self, location, passed, terminated(message).as_ptr()) }
    }
}

fn label(block: Block) -> Value {
    unsafe { wrap(LLVMBasicBlockAsValue(block.as_mut_ptr())) }
}
