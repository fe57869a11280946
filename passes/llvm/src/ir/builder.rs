//! What inkwell's builder lacks.

use inkwell::builder::BuilderError;
use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, IntValue, PointerValue};
use itertools::Itertools;
use llvm_sys::core::{LLVMBuildFreeze, LLVMPositionBuilderBeforeInstrAndDbgRecords};

use super::*;

pub type Built<T = ()> = Result<T, BuilderError>;

unsafe extern "C" {
    safe fn kilnDropPromises(instruction: Instruction);
}

#[easy_ext::ext(BuilderExt)]
pub impl Builder {
    fn at_end(block: Block) -> Builder {
        let builder = block.get_context().create_builder();
        builder.position_at_end(block);
        builder
    }

    /// Puts new instructions at the very start of a block that has some.
    fn at_start(block: Block) -> Builder {
        let builder = Builder::at_end(block);
        let first = block.get_first_instruction().expect("the block has instructions");
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.as_mut_ptr(), first.as_value_ref()) };
        builder
    }

    /// For variables that live as long as the function does.
    fn in_frame(function: Function) -> Builder {
        let entry = function.get_first_basic_block().expect("the function has a body");
        if entry.get_first_instruction().is_some() {
            Builder::at_start(entry)
        } else {
            Builder::at_end(entry)
        }
    }

    fn block(&self) -> Block {
        self.get_insert_block().expect("the builder has a position")
    }

    fn context(&self) -> ContextRef<'static> {
        self.block().get_context()
    }

    fn advance(
        &self,
        pointer: PointerValue<'static>,
        bytes: IntValue<'static>,
    ) -> Built<PointerValue<'static>> {
        unsafe { self.build_gep(self.context().i8_type(), pointer, &[bytes], "") }
    }

    fn freeze(&self, value: impl BasicValue<'static>) -> BasicValueEnum<'static> {
        unsafe { BasicValueEnum::new(LLVMBuildFreeze(self.as_mut_ptr(), value.as_value_ref(), c"".as_ptr())) }
    }

    /// Calls a function that gives a value.
    fn call(
        &self,
        callee: Function,
        arguments: &[BasicValueEnum<'static>],
    ) -> Built<BasicValueEnum<'static>> {
        let arguments = arguments.iter().map(|&it| it.into()).collect_vec();
        Ok(self.build_call(callee, &arguments, "")?.try_as_basic_value().unwrap_basic())
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    fn intrinsic(&self, name: &str, arguments: &[BasicValueEnum<'static>]) -> Built<BasicValueEnum<'static>> {
        let (module, ty) = (self.block().function().module(), arguments[0].get_type());
        let callee = Intrinsic::find(name).and_then(|it| it.get_declaration(&module, &[ty]));
        self.call(callee.expect("LLVM has the intrinsic"), arguments)
    }

    /// What `instruction` does, on other operands, and with none of its promises about them or its result.
    fn repeat(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = instruction.instruction().expect("it is an instruction").explicit_clone();
        kilnDropPromises(copy);
        copy.set_debug_location(self.get_current_debug_location());
        self.insert_instruction(&copy, None);
        operands.iter().enumerate().for_each(|(index, &operand)| Value::of(copy).set_operand(index, operand));
        Value::of(copy)
    }
}
