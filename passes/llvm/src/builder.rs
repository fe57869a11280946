//! Appends instructions to a block.

use std::ffi::c_char;

use crate::sys::*;
use crate::{Block, Function, Location, Module, Opcode, Predicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder {
    raw: LLVMBuilderRef,
    pub module: Module,
}

impl Builder {
    pub fn at_end(block: Block, location: Option<Location>) -> Builder {
        let module = block.function().module();
        let builder = Builder { raw: unsafe { LLVMCreateBuilderInContext(module.context()) }, module };
        builder.move_to(block);
        location.inspect(|location| unsafe { LLVMSetCurrentDebugLocation2(builder.raw, location.0) });
        builder
    }

    /// Puts new instructions at the very start of a block that has some.
    pub fn at_start(block: Block) -> Builder {
        let builder = Builder::at_end(block, None);
        let first = block.instructions().next().expect("the block has instructions");
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.raw, first.0) };
        builder
    }

    pub fn move_to(&self, block: Block) {
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
    }

    pub fn block(&self) -> Block {
        Block(unsafe { LLVMGetInsertBlock(self.raw) })
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED) })
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED) })
    }

    /// Whether a floating-point number is below zero.
    pub fn is_negative(&self, number: Value) -> Value {
        Value(unsafe {
            LLVMBuildFCmp(self.raw, LLVMRealOLT, number.0, LLVMConstNull(number.ty().0), UNNAMED)
        })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, UNNAMED) })
    }

    /// An integer or a pointer as an integer of another width, extending its sign.
    pub fn to_integer(&self, value: Value, ty: Type) -> Value {
        Value(match value.ty().is_pointer() {
            true => unsafe { LLVMBuildPtrToInt(self.raw, value.0, ty.0, UNNAMED) },
            false => unsafe { LLVMBuildIntCast2(self.raw, value.0, ty.0, 1, UNNAMED) },
        })
    }

    pub fn advance(&self, pointer: Value, mut bytes: Value) -> Value {
        Value(unsafe {
            LLVMBuildGEP2(self.raw, self.module.integer(8).0, pointer.0, &mut bytes.0, 1, UNNAMED)
        })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
    }

    pub fn field(&self, aggregate: Value, index: usize) -> Value {
        Value(unsafe { LLVMBuildExtractValue(self.raw, aggregate.0, index as u32, UNNAMED) })
    }

    pub fn text(&self, text: &str) -> Value {
        Value(unsafe { LLVMBuildGlobalString(self.raw, crate::terminated(text).as_ptr(), UNNAMED) })
    }

    pub fn variable(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildAlloca(self.raw, ty.0, UNNAMED) })
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(unsafe { LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED) })
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(unsafe { LLVMBuildStore(self.raw, value.0, pointer.0) })
    }

    /// A load of what other threads may be changing.
    pub fn load_atomically(&self, ty: Type, pointer: Value) -> Value {
        let load = self.load(ty, pointer);
        unsafe { LLVMSetOrdering(load.0, LLVMAtomicOrderingMonotonic) };
        load
    }

    /// Leaves the greater of two unsigned numbers in a cell that threads share.
    pub fn raise_atomically(&self, value: Value, pointer: Value) {
        let (operation, ordering) = (LLVMAtomicRMWBinOpUMax, LLVMAtomicOrderingMonotonic);
        unsafe { LLVMBuildAtomicRMW(self.raw, operation, pointer.0, value.0, ordering, 0) };
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(unsafe { LLVMBuildCall2(self.raw, function.ty().0, function.0, start, count, UNNAMED) })
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value]) -> Value {
        let function = unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "there is no intrinsic `{name}`");
            LLVMGetIntrinsicDeclaration(self.module.0, id, &mut arguments[0].ty().0, 1)
        };
        self.call(Function(function), arguments)
    }

    /// What `instruction` does, on other operands, and with none of its promises about them or its result.
    pub fn repeat(&self, instruction: Value, operands: &[Value]) -> Value {
        assert!(instruction.block().is_some());
        let copy = Value(unsafe { kilnCopyWithoutPromises(instruction.0) });
        unsafe {
            LLVMInstructionSetDebugLoc(copy.0, LLVMGetCurrentDebugLocation2(self.raw));
            LLVMInsertIntoBuilder(self.raw, copy.0);
        }
        operands.iter().enumerate().for_each(|(index, &operand)| copy.set_operand(index, operand));
        copy
    }

    pub fn phi(&self, incoming: &[(Value, Block)]) -> Value {
        let phi = unsafe { LLVMBuildPhi(self.raw, incoming[0].0.ty().0, UNNAMED) };
        for &(mut value, mut block) in incoming {
            unsafe { LLVMAddIncoming(phi, &mut value.0, &mut block.0, 1) };
        }
        Value(phi)
    }

    pub fn jump(&self, block: Block) {
        unsafe { LLVMBuildBr(self.raw, block.0) };
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) {
        unsafe { LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0) };
    }

    /// From a function that returns a struct.
    pub fn give_back_all(&self, fields: &[Value]) {
        unsafe { LLVMBuildAggregateRet(self.raw, fields.as_ptr().cast_mut().cast(), fields.len() as u32) };
    }

    pub fn give_back(&self, value: Value) {
        unsafe { LLVMBuildRet(self.raw, value.0) };
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
