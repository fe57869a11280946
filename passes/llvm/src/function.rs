//! Functions.

use std::iter::successors;

use crate::sys::*;
use crate::{Block, Module, Type, Value, counted, handle, terminated};

handle!(Function(LLVMValueRef));

impl Function {
    pub fn value(self) -> Value {
        Value(self.0)
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0) })
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn parameters(self) -> Vec<Value> {
        unsafe { (0..LLVMCountParams(self.0)).map(|index| Value(LLVMGetParam(self.0, index))).collect() }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let first = Block::unless_null(unsafe { LLVMGetFirstBasicBlock(self.0) });
        successors(first, |block| Block::unless_null(unsafe { LLVMGetNextBasicBlock(block.0) }))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn append_block(self) -> Block {
        Block(unsafe { LLVMAppendBasicBlockInContext(self.module().context(), self.0, c"".as_ptr()) })
    }

    /// Whether its body is here only to be looked at, or not at all.
    pub fn is_defined_elsewhere(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 || LLVMGetLinkage(self.0) == LLVMAvailableExternallyLinkage }
    }

    pub fn has_debug_info(self) -> bool {
        !unsafe { LLVMGetSubprogram(self.0) }.is_null()
    }

    pub fn make_internal(self) {
        unsafe { LLVMSetLinkage(self.0, LLVMInternalLinkage) }
    }

    /// A copy in the same module, under another name.
    pub fn copy(self) -> Function {
        Function(unsafe { kilnCloneFunction(self.0) })
    }

    /// Whether it has an attribute such as `optnone`.
    pub fn has(self, attribute: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.0, WHOLE_FUNCTION, kind(attribute)) }.is_null()
    }

    pub fn add(self, attribute: &str) {
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.module().context(), kind(attribute), 0);
            LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute);
        }
    }

    /// The value of an attribute such as `"target-cpu"`.
    pub fn setting(self, key: &str) -> Option<String> {
        unsafe {
            let found =
                LLVMGetStringAttributeAtIndex(self.0, WHOLE_FUNCTION, key.as_ptr().cast(), key.len() as u32);
            (!found.is_null()).then(|| counted(|length| LLVMGetStringAttributeValue(found, length)))
        }
    }

    /// Takes on the floating-point modes, the hardening and the processor of `model`. It keeps any features and width
    /// of vectors that it has.
    pub fn inherit_settings(self, model: Function) {
        unsafe { kilnInheritSettings(model.0, self.0) }
    }

    /// The calls that name it.
    pub fn calls(self) -> impl Iterator<Item = Value> {
        self.value().uses().into_iter().map(|used| used.user()).filter(move |it| it.callee() == Some(self))
    }

    /// Attaches metadata that holds these strings.
    pub fn annotate(self, key: &str, strings: &[String]) {
        let context = self.module().context();
        unsafe {
            let string = |text: &String| LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
            let mut strings: Vec<_> = strings.iter().map(string).collect();
            let kind = LLVMGetMDKindIDInContext(context, terminated(key).as_ptr(), key.len() as u32);
            LLVMGlobalSetMetadata(
                self.0,
                kind,
                LLVMMDNodeInContext2(context, strings.as_mut_ptr(), strings.len()),
            );
        }
    }
}

const WHOLE_FUNCTION: LLVMAttributeIndex = LLVMAttributeFunctionIndex as LLVMAttributeIndex;

fn kind(attribute: &str) -> u32 {
    let kind = unsafe { LLVMGetEnumAttributeKindForName(attribute.as_ptr().cast(), attribute.len()) };
    assert!(kind != 0, "there is no attribute `{attribute}`");
    kind
}
