//! Values, instructions among them. A question that does not apply to a value gets `None` or `false`.

use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::mem::ManuallyDrop;

use super::function::kind;
use inkwell::AtomicOrdering;
use inkwell::attributes::AttributeLoc;
use inkwell::values::CallSiteValue;
use inkwell::values::{AsValueRef, BasicValueEnum, BasicValueUse, FastMathFlags, StructValue};
use itertools::Itertools;
use llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMDIFileGetFilename, LLVMDILocationGetInlinedAt, LLVMDIScopeGetFile};
use llvm_sys::prelude::{LLVMMetadataRef, LLVMModuleRef, LLVMValueRef};

use super::*;

/// What a call does besides giving a value.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Effects {
    None,
    Errno,
    Unknown,
}

unsafe extern "C" {
    safe fn kilnHasNoEffects(instruction: Instruction) -> bool;
    safe fn kilnIsSameOperation(left: Instruction, right: Instruction) -> bool;
    safe fn kilnIsSameLocation(left: Instruction, right: Instruction) -> bool;
    safe fn kilnShareStruct(left: Instruction, right: Instruction) -> bool;
    fn kilnCallEffects(call: Instruction) -> Effects;
    fn kilnIsNeverNegative(number: LLVMValueRef, module: LLVMModuleRef) -> bool;
    fn kilnIsIdentifiedObject(pointer: LLVMValueRef) -> bool;
    fn kilnSourceName(global: LLVMValueRef) -> *mut c_char;
}

/// A value that inkwell has no variant for, such as a label, a token or metadata, passes as a struct, which nothing
/// looks into.
pub(super) unsafe fn wrap(raw: LLVMValueRef) -> Value {
    unsafe {
        match types::wrap(LLVMTypeOf(raw)) {
            Type::VoidType(_) if LLVMIsAInstruction(raw).is_null() => StructValue::new(raw).into(),
            Type::VoidType(_) => Instruction::new(raw).into(),
            _ => Value::new(raw),
        }
    }
}

/// The pointer, if one of the C API's `LLVMIsA` functions accepts the value.
fn cast(value: Value, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> Option<LLVMValueRef> {
    Some(unsafe { test(value.as_value_ref()) }).filter(|raw| !raw.is_null())
}

#[easy_ext::ext(ValueExt)]
pub impl Value {
    /// Unlike `into`, it gives equal results for any two views of one value.
    fn of(value: impl AsValueRef) -> Value {
        unsafe { wrap(value.as_value_ref()) }
    }

    /// For a number, a pointer or an aggregate.
    fn basic(self) -> BasicValueEnum<'static> {
        unsafe { BasicValueEnum::new(self.as_value_ref()) }
    }

    fn instruction(self) -> Option<Instruction> {
        cast(self, LLVMIsAInstruction).map(|raw| unsafe { Instruction::new(raw) })
    }

    fn ty(self) -> Type {
        unsafe { types::wrap(LLVMTypeOf(self.as_value_ref())) }
    }

    fn name(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetValueName2(self.as_value_ref(), &mut 0)) }.to_string_lossy().into()
    }

    /// That of an instruction, a parameter, a function or the address of a global variable.
    fn module(self) -> Option<ManuallyDrop<Module>> {
        if cast(self, LLVMIsAConstantExpr).is_some() {
            return self.operands().first()?.module();
        }
        let function = self.block().map(Block::function).or_else(|| Some(self.as_parameter()?.0));
        let global = cast(function.map_or(self, Value::from), LLVMIsAGlobalValue)?;
        Some(ManuallyDrop::new(unsafe { Module::new(LLVMGetGlobalParent(global)) }))
    }

    /// Its name, with a symbol of C++ or Fortran spelled as in the source, less the parameters.
    fn source_name(self) -> String {
        if self.module().is_some_and(|it| it.is_fortran()) {
            return fortran::demangle(&self.name());
        }
        unsafe {
            let message = kilnSourceName(self.as_value_ref());
            let name = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeMessage(message);
            name
        }
    }

    /// Of an instruction, or of a constant expression.
    fn opcode(self) -> Option<Opcode> {
        let of_constant =
            || cast(self, LLVMIsAConstantExpr).map(|raw| unsafe { LLVMGetConstOpcode(raw) }.into());
        self.instruction().map(Instruction::get_opcode).or_else(of_constant)
    }

    /// A call's last one is what it calls.
    fn operands(self) -> Vec<Value> {
        let raw = self.as_value_ref();
        let count = if self.opcode().is_some() { unsafe { LLVMGetNumOperands(raw) } } else { 0 };
        (0..count as u32).map(|index| unsafe { wrap(LLVMGetOperand(raw, index)) }).collect()
    }

    fn operand(self, index: usize) -> Value {
        self.operands()[index]
    }

    /// One for each use.
    fn users(self) -> Vec<Value> {
        let first = unsafe { LLVMGetFirstUse(self.as_value_ref()) };
        let first = (!first.is_null()).then(|| unsafe { BasicValueUse::new(first) });
        let uses = successors(first, |used| used.get_next_use());
        uses.map(|used| unsafe { wrap(LLVMGetUser(used.as_mut_ptr())) }).collect()
    }

    /// Each use by an instruction: that, the number of its operand, and the block in which the value is needed.
    fn uses(self) -> Vec<(Value, usize, Block)> {
        let own = |user: Value| {
            let needed_in = move |index: usize| match cast(user, LLVMIsAPHINode) {
                Some(phi) => unsafe { Block::new(LLVMGetIncomingBlock(phi, index as u32)) },
                None => user.block(),
            };
            let indices = user.operands().into_iter().positions(move |it| it == self);
            indices.filter_map(move |index| Some((user, index, needed_in(index)?)))
        };
        self.users().into_iter().unique().flat_map(own).collect()
    }

    fn set_operand(self, index: usize, new: Value) {
        assert!(self.block().is_some() && self.operand(index).ty() == new.ty());
        unsafe { LLVMSetOperand(self.as_value_ref(), index as u32, new.as_value_ref()) }
    }

    /// Has these instructions use `new` in its place.
    fn replace_in(self, users: Vec<Value>, new: Value) {
        for user in users {
            user.set_operand(user.operands().iter().position(|&it| it == self).expect("it is a user"), new);
        }
    }

    /// Erases an instruction that has no users.
    fn erase(self) {
        assert!(self.users().is_empty());
        self.instruction().expect("it is an instruction").erase_from_basic_block()
    }

    fn block(self) -> Option<Block> {
        self.instruction()?.get_parent()
    }

    fn location(self) -> Option<Location> {
        self.instruction()?.get_debug_location()
    }

    /// An integer constant of at most 64 bits, read as signed.
    fn as_integer(self) -> Option<i64> {
        self.is_int_value().then(|| self.into_int_value().get_sign_extended_constant())?
    }

    /// A `float` or `double` constant that is a number.
    fn as_float(self) -> Option<f64> {
        cast(self, LLVMIsAConstantFP).and(self.ty().float_bits())?;
        Some(self.into_float_value().get_constant()?.0).filter(|number| !number.is_nan())
    }

    fn is_undefined(self) -> bool {
        cast(self, LLVMIsAUndefValue).is_some()
    }

    /// The type of what a global variable holds.
    fn global_type(self) -> Option<Type> {
        cast(self, LLVMIsAGlobalVariable).map(|raw| unsafe { types::wrap(LLVMGlobalGetValueType(raw)) })
    }

    /// The type of what an `alloca` holds.
    fn variable_type(self) -> Option<Type> {
        cast(self, LLVMIsAAllocaInst).map(|raw| unsafe { types::wrap(LLVMGetAllocatedType(raw)) })
    }

    /// The type that the indices of a `getelementptr` step through.
    fn indexed_type(self) -> Option<Type> {
        (self.opcode()? == Opcode::GetElementPtr)
            .then(|| unsafe { types::wrap(LLVMGetGEPSourceElementType(self.as_value_ref())) })
    }

    /// The value of a phi when control comes from `block`.
    fn incoming(self, block: Block) -> Option<Value> {
        let (phi, block) = (cast(self, LLVMIsAPHINode)?, block.as_mut_ptr());
        unsafe {
            let index =
                (0..LLVMCountIncoming(phi)).find(|&index| LLVMGetIncomingBlock(phi, index) == block)?;
            Some(wrap(LLVMGetIncomingValue(phi, index)))
        }
    }

    /// The condition of a conditional branch.
    fn condition(self) -> Option<Value> {
        self.instruction()?.is_conditional().ok()?.then(|| self.operand(0))
    }

    fn predicate(self) -> Option<IntPredicate> {
        self.instruction()?.get_icmp_predicate()
    }

    /// Whether a pointer, and those computed from it, serve only as the addresses of such loads and stores, and such others.
    fn is_only_accessed(self, access: &dyn Fn(Value) -> bool, other: &dyn Fn(Value) -> bool) -> bool {
        self.users().into_iter().all(|user| match user.opcode() {
            Some(Opcode::GetElementPtr) => user.is_only_accessed(access, other),
            Some(Opcode::Load) => access(user),
            Some(Opcode::Store) => user.operand(0) != self && access(user),
            _ => other(user),
        })
    }

    fn never_wraps_signed(self) -> bool {
        self.instruction().is_some_and(|it| it.get_no_signed_wrap_flag() == Ok(true))
    }

    fn fast_math(self) -> FastMathFlags {
        self.instruction().and_then(|it| it.get_fast_math_flags().ok()).unwrap_or(FastMathFlags::empty())
    }

    /// The alignment of a load or a store that is neither volatile nor atomic.
    fn plain_alignment(self) -> Option<u32> {
        let access = self.instruction()?;
        let is_plain =
            !access.get_volatile().ok()? && access.get_atomic_ordering() == Ok(AtomicOrdering::NotAtomic);
        access.get_alignment().ok().filter(|_| is_plain)
    }

    /// What a call says of a pointer that it passes, in bytes.
    fn alignment_of_argument(self, number: u32) -> i64 {
        let call = cast(self, LLVMIsACallInst).expect("it is a call");
        let own = unsafe { LLVMGetCallSiteEnumAttribute(call, number + 1, function::kind("align")) };
        if own.is_null() { 1 } else { unsafe { LLVMGetEnumAttributeValue(own) as i64 } }
    }

    /// The function that a call or an invoke names.
    fn callee(self) -> Option<Function> {
        let call = cast(self, LLVMIsACallInst).or_else(|| cast(self, LLVMIsAInvokeInst))?;
        let fits = |it: &Function| unsafe {
            LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(it.as_value_ref())
        };
        unsafe { Function::new(LLVMGetCalledValue(call)) }.filter(fits)
    }

    fn direct_call(self) -> Option<Instruction> {
        self.callee().and(self.instruction())
    }

    /// Whether it calls a function whose name starts so.
    fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|it| it.get_name().to_bytes().starts_with(prefix.as_bytes()))
    }

    /// Whether this call is marked so, as those in a function with `flatten` are.
    fn must_be_inlined(self) -> bool {
        let call = self.direct_call().and_then(|it| CallSiteValue::try_from(it).ok());
        call.is_some_and(|it| it.get_enum_attribute(AttributeLoc::Function, kind("alwaysinline")).is_some())
    }

    /// Whether it is a call that gives memory to which nothing else points, as `malloc` and `new` do.
    fn allocates(self) -> bool {
        let Some(callee) = self.callee() else { return false };
        let (place, noalias) = (llvm_sys::LLVMAttributeReturnIndex, kind("noalias"));
        let own = unsafe { LLVMGetCallSiteEnumAttribute(self.as_value_ref(), place, noalias) };
        !own.is_null() || callee.get_enum_attribute(AttributeLoc::Return, noalias).is_some()
    }

    fn effects(self) -> Option<Effects> {
        self.direct_call().map(|call| unsafe { kilnCallEffects(call) })
    }

    /// Whether LLVM finds that it only gives a value. It takes no account of floating-point exceptions.
    fn has_no_effects(self) -> bool {
        self.instruction().is_some_and(|it| kilnHasNoEffects(it))
    }

    /// For a parameter, its function and its place among the others.
    fn as_parameter(self) -> Option<(Function, usize)> {
        let raw = cast(self, LLVMIsAArgument)?;
        let earlier =
            successors(Some(raw), |&it| Some(unsafe { LLVMGetPreviousParam(it) }).filter(|it| !it.is_null()));
        Some((unsafe { Function::new(LLVMGetParamParent(raw)) }?, earlier.count() - 1))
    }

    /// Whether it is a global variable whose first contents, other than zeros, no other file can change.
    fn has_known_contents(self) -> bool {
        cast(self, LLVMIsAGlobalVariable).is_some_and(|global| unsafe {
            let contents = LLVMGetInitializer(global);
            let is_closed = LLVMIsGlobalConstant(global) != 0 || self.is_internal();
            is_closed && !contents.is_null() && LLVMIsNull(contents) == 0
        })
    }

    /// Whether it is a function or a global variable that only this file sees.
    fn is_internal(self) -> bool {
        cast(self, LLVMIsAGlobalValue)
            .is_some_and(|raw| unsafe { LLVMGetLinkage(raw) } == LLVMInternalLinkage)
    }

    /// Whether it points into an object that alias analysis tells from all others.
    fn is_identified_object(self) -> bool {
        unsafe { kilnIsIdentifiedObject(self.as_value_ref()) }
    }

    /// For two accesses, whether alias analysis has the same to say of both.
    fn is_same_location(self, other: Value) -> bool {
        self.instruction()
            .zip(other.instruction())
            .is_some_and(|(left, right)| kilnIsSameLocation(left, right))
    }

    /// Whether two instructions differ only in their operands.
    fn is_same_operation(self, other: Value) -> bool {
        self.instruction()
            .zip(other.instruction())
            .is_some_and(|(own, other)| kilnIsSameOperation(own, other))
    }

    /// For two accesses, whether both are to members of one type of struct.
    fn shares_struct_with(self, other: Value) -> bool {
        self.instruction().zip(other.instruction()).is_some_and(|(own, other)| kilnShareStruct(own, other))
    }

    /// The number of the part that an instruction takes from, or puts into, a flat struct or a vector.
    fn part(self) -> Option<usize> {
        match self.opcode()? {
            Opcode::ExtractValue | Opcode::InsertValue => unsafe {
                let raw = self.instruction()?.as_value_ref();
                (LLVMGetNumIndices(raw) == 1).then(|| *LLVMGetIndices(raw) as usize)
            },
            Opcode::ExtractElement | Opcode::InsertElement => {
                self.operands().last()?.as_integer()?.try_into().ok()
            }
            _ => None,
        }
    }

    /// A part of a constant struct or vector.
    fn constant_part(self, number: usize) -> Option<Value> {
        let part = unsafe { LLVMGetAggregateElement(cast(self, LLVMIsAConstant)?, number as u32) };
        (!part.is_null()).then(|| unsafe { wrap(part) })
    }

    /// Whether a floating-point value is known not to be below zero.
    fn is_never_negative(self, module: &Module) -> bool {
        self.ty().float_bits().is_some()
            && unsafe { kilnIsNeverNegative(self.as_value_ref(), module.as_mut_ptr()) }
    }
}

#[easy_ext::ext(LocationExt)]
pub impl Location {
    fn file(self) -> String {
        let (file, mut length) = (unsafe { LLVMDIScopeGetFile(self.get_scope().as_mut_ptr()) }, 0);
        let start = (!file.is_null()).then(|| unsafe { LLVMDIFileGetFilename(file, &mut length) });
        let Some(start) = start.filter(|_| length > 0) else { return String::new() };
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length as usize) }).into()
    }

    /// For inlined code, the place of the outermost call.
    fn in_caller(self) -> Location {
        // SAFETY: inkwell has no constructor, but a location is transparently a pointer that is not null.
        let caller = |inner: &Location| unsafe {
            std::mem::transmute::<LLVMMetadataRef, Option<Location>>(LLVMDILocationGetInlinedAt(
                inner.as_mut_ptr(),
            ))
        };
        successors(Some(self), caller).last().unwrap_or(self)
    }
}
