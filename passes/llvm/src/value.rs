//! Values, instructions among them. A question that does not apply to a value gets `None` or `false`.

use std::iter::successors;

use crate::sys::*;
use crate::{Block, Effects, Function, Module, Opcode, PointerUse, Predicate, Type, counted, handle, taken};

handle!(Value(LLVMValueRef));
handle!(Use(LLVMUseRef));
handle!(
    /// A place in the source.
    Location(LLVMMetadataRef)
);

impl Value {
    fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        unsafe { counted(|length| LLVMGetValueName2(self.0, length)) }
    }

    /// Its name, with a C++ symbol spelled as in the source, less the parameters.
    pub fn source_name(self) -> String {
        unsafe { taken(kilnSourceName(self.0)) }
    }

    /// Keeps a `select` from becoming a branch.
    pub fn mark_unpredictable(self) {
        const KIND: &std::ffi::CStr = c"unpredictable";
        assert!(self.is(LLVMIsAInstruction), "only an instruction has metadata");
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let kind = LLVMGetMDKindIDInContext(context, KIND.as_ptr(), KIND.count_bytes() as u32);
            let empty = LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0);
            LLVMSetMetadata(self.0, kind, LLVMMetadataAsValue(context, empty));
        }
    }

    /// Lets a `getelementptr` start outside its object. It still does not wrap.
    pub fn allow_out_of_bounds(self) {
        assert!(self.is(LLVMIsAGetElementPtrInst), "only a `getelementptr` is in bounds");
        unsafe { LLVMGEPSetNoWrapFlags(self.0, LLVMGEPGetNoWrapFlags(self.0) & !LLVMGEPFlagInBounds) }
    }

    /// Of an instruction, or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is(LLVMIsAInstruction) {
            Some(unsafe { LLVMGetInstructionOpcode(self.0) })
        } else {
            self.is(LLVMIsAConstantExpr).then(|| unsafe { LLVMGetConstOpcode(self.0) })
        }
    }

    /// A call's last one is what it calls.
    pub fn operands(self) -> Vec<Value> {
        let count = if self.opcode().is_some() { unsafe { LLVMGetNumOperands(self.0) } } else { 0 };
        (0..count as u32).map(|index| Value(unsafe { LLVMGetOperand(self.0, index) })).collect()
    }

    pub fn operand(self, index: usize) -> Value {
        self.operands()[index]
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(self.block().is_some() && self.operand(index).ty() == value.ty());
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    pub fn uses(self) -> Vec<Use> {
        let first = Use::unless_null(unsafe { LLVMGetFirstUse(self.0) });
        successors(first, |used| Use::unless_null(unsafe { LLVMGetNextUse(used.0) })).collect()
    }

    pub fn block(self) -> Option<Block> {
        self.is(LLVMIsAInstruction)
            .then(|| Block::unless_null(unsafe { LLVMGetInstructionParent(self.0) }))?
    }

    pub fn location(self) -> Option<Location> {
        self.is(LLVMIsAInstruction)
            .then(|| Location::unless_null(unsafe { LLVMInstructionGetDebugLoc(self.0) }))?
    }

    /// An integer constant of at most 64 bits, read as signed.
    pub fn as_integer(self) -> Option<i64> {
        let fits = self.is(LLVMIsAConstantInt) && self.ty().integer_bits()? <= 64;
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// A `float` or `double` constant that is a number.
    pub fn as_float(self) -> Option<f64> {
        let fits = self.is(LLVMIsAConstantFP) && self.ty().float_bits().is_some();
        fits.then(|| unsafe { LLVMConstRealGetDouble(self.0, &mut 0) }).filter(|number| !number.is_nan())
    }

    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    /// The type of what a global variable holds.
    pub fn global_type(self) -> Option<Type> {
        self.is(LLVMIsAGlobalVariable).then(|| Type(unsafe { LLVMGlobalGetValueType(self.0) }))
    }

    /// The type that the indices of a `getelementptr` step through.
    pub fn indexed_type(self) -> Option<Type> {
        (self.opcode()? == Opcode::LLVMGetElementPtr)
            .then(|| Type(unsafe { LLVMGetGEPSourceElementType(self.0) }))
    }

    /// The value of a phi when control comes from `block`.
    pub fn incoming(self, block: Block) -> Option<Value> {
        unsafe {
            let count = if self.is(LLVMIsAPHINode) { LLVMCountIncoming(self.0) } else { 0 };
            let index = (0..count).find(|&index| LLVMGetIncomingBlock(self.0, index) == block.0)?;
            Some(Value(LLVMGetIncomingValue(self.0, index)))
        }
    }

    /// The condition of a conditional branch.
    pub fn condition(self) -> Option<Value> {
        let is_conditional = self.is(LLVMIsABranchInst) && unsafe { LLVMIsConditional(self.0) } != 0;
        is_conditional.then(|| Value(unsafe { LLVMGetCondition(self.0) }))
    }

    pub fn predicate(self) -> Option<Predicate> {
        self.is(LLVMIsAICmpInst).then(|| unsafe { LLVMGetICmpPredicate(self.0) })
    }

    /// From 0 for `false` to 15 for `true`.
    pub fn float_predicate(self) -> Option<u32> {
        self.is(LLVMIsAFCmpInst).then(|| unsafe { LLVMGetFCmpPredicate(self.0) })
    }

    pub fn never_wraps_signed(self) -> bool {
        use Opcode::*;
        let may_say =
            self.block().is_some() && matches!(self.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl));
        may_say && unsafe { LLVMGetNSW(self.0) } != 0
    }

    /// The names of its fast-math flags.
    pub fn fast_math(self) -> Vec<&'static str> {
        let applies = self.block().is_some() && unsafe { LLVMCanValueUseFastMathFlags(self.0) } != 0;
        let flags = if applies { unsafe { LLVMGetFastMathFlags(self.0) } } else { 0 };
        let names = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"].into_iter().enumerate();
        names.filter(|(bit, _)| flags >> bit & 1 == 1).map(|(_, name)| name).collect()
    }

    /// The alignment of a load or a store that is neither volatile nor atomic.
    pub fn plain_alignment(self) -> Option<u32> {
        let is_access = self.is(LLVMIsALoadInst) || self.is(LLVMIsAStoreInst);
        let is_plain = is_access && unsafe { LLVMGetVolatile(self.0) == 0 && LLVMIsAtomic(self.0) == 0 };
        is_plain.then(|| unsafe { LLVMGetAlignment(self.0) })
    }

    /// The function that a call or an invoke names.
    pub fn callee(self) -> Option<Function> {
        let called =
            (self.is(LLVMIsACallInst) || self.is(LLVMIsAInvokeInst)).then(|| self.operands().pop())??;
        let fits = || unsafe { LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(called.0) };
        (called.is(LLVMIsAFunction) && fits()).then_some(Function(called.0))
    }

    /// What a direct call does besides giving a value.
    pub fn effects(self) -> Option<Effects> {
        self.callee().map(|_| unsafe { kilnCallEffects(self.0) })
    }

    /// Whether LLVM finds that it only gives a value. It takes no account of floating-point exceptions.
    pub fn has_no_effects(self) -> bool {
        self.block().is_some() && unsafe { kilnHasNoEffects(self.0) }
    }

    /// Promises of a call that it returns, keeps no pointer, and does no more than this, with a use for each argument.
    pub fn declare_effects(self, uses: &[PointerUse], sets_errno: bool) {
        assert!(self.callee().is_some() && uses.len() + 1 == self.operands().len());
        unsafe { kilnDeclareEffects(self.0, uses.as_ptr(), sets_errno) }
    }

    /// For a parameter, its function and its place among the others.
    pub fn as_parameter(self) -> Option<(Function, usize)> {
        let function = self.is(LLVMIsAArgument).then(|| Function(unsafe { LLVMGetParamParent(self.0) }))?;
        Some((function, function.parameters().iter().position(|&it| it == self)?))
    }

    /// Whether it is a global variable whose first contents, other than zeros, no other file can change.
    pub fn has_known_contents(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
            && unsafe {
                let contents = LLVMGetInitializer(self.0);
                let is_closed = LLVMIsGlobalConstant(self.0) != 0 || self.is_internal();
                is_closed && !contents.is_null() && LLVMIsNull(contents) == 0
            }
    }

    /// Whether it is a function or a global variable that only this file sees.
    pub fn is_internal(self) -> bool {
        self.is(LLVMIsAGlobalValue) && unsafe { LLVMGetLinkage(self.0) } == LLVMInternalLinkage
    }

    /// The type of what an `alloca` holds.
    pub fn variable_type(self) -> Option<Type> {
        self.is(LLVMIsAAllocaInst).then(|| Type(unsafe { LLVMGetAllocatedType(self.0) }))
    }

    /// Whether two instructions differ only in their operands.
    pub fn is_same_operation(self, other: Value) -> bool {
        self.block().and(other.block()).is_some() && unsafe { kilnIsSameOperation(self.0, other.0) }
    }

    /// Whether a floating-point value is known not to be below zero.
    pub fn is_never_negative(self, module: Module) -> bool {
        self.ty().float_bits().is_some() && unsafe { kilnIsNeverNegative(self.0, module.0) }
    }

    /// Erases an instruction that has no users.
    pub fn erase(self) {
        assert!(self.block().is_some() && self.uses().is_empty());
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }
}

impl Use {
    pub fn user(self) -> Value {
        Value(unsafe { LLVMGetUser(self.0) })
    }

    pub fn replace(self, value: Value) {
        unsafe { kilnReplaceUse(self.0, value.0) }
    }
}

impl Location {
    pub fn file(self) -> String {
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0));
            if file.is_null() { String::new() } else { counted(|length| LLVMDIFileGetFilename(file, length)) }
        }
    }

    pub fn line(self) -> u32 {
        unsafe { LLVMDILocationGetLine(self.0) }
    }

    pub fn column(self) -> u32 {
        unsafe { LLVMDILocationGetColumn(self.0) }
    }

    /// For inlined code, the place of the outermost call.
    pub fn in_caller(self) -> Location {
        let caller = |inner: &Location| Location::unless_null(unsafe { LLVMDILocationGetInlinedAt(inner.0) });
        successors(Some(self), caller).last().unwrap_or(self)
    }
}
