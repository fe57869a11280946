//! Functions, and their attributes.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Linkage;
use inkwell::values::AsValueRef;
use itertools::Itertools;
use llvm_sys::core::{LLVMGetGlobalParent, LLVMSetSection};

use super::*;

unsafe extern "C" {
    safe fn kilnCloneFunction(old: Function) -> Function;
    fn kilnAdoptLines(helper: Function, model: Function, suffix: *const c_char);
    fn kilnIsAnnotated(function: Function, word: *const c_char) -> bool;
}

#[easy_ext::ext(FunctionExt)]
pub impl Function {
    fn value(self) -> Value {
        self.into()
    }

    fn name(self) -> String {
        self.get_name().to_string_lossy().into_owned()
    }

    fn module(self) -> ManuallyDrop<Module> {
        ManuallyDrop::new(unsafe { Module::new(LLVMGetGlobalParent(self.as_value_ref())) })
    }

    fn instructions(self) -> impl Iterator<Item = Value> {
        self.get_basic_block_iter().flat_map(Block::instructions)
    }

    fn append_block(self) -> Block {
        self.module().get_context().append_basic_block(self, "")
    }

    /// Whether its body is here only to be looked at, or not at all.
    fn is_defined_elsewhere(self) -> bool {
        self.as_global_value().is_declaration() || self.get_linkage() == Linkage::AvailableExternally
    }

    /// Whether there is a C library to call. `-ffreestanding` and `-fno-builtin` look the same from here.
    fn is_hosted(self) -> bool {
        ["no-builtins", "no-builtin-malloc", "no-builtin-free"].iter().all(|key| self.setting(key).is_none())
    }

    /// A copy in the same module, under another name.
    fn copy(self) -> Function {
        kilnCloneFunction(self)
    }

    /// Whether it has an attribute such as `optnone`.
    fn has(self, attribute: &str) -> bool {
        self.get_enum_attribute(AttributeLoc::Function, kind(attribute)).is_some()
    }

    fn add(self, attribute: &str) {
        self.add_attribute(AttributeLoc::Function, self.module().attribute(attribute, 0))
    }

    /// The value of an attribute such as `"target-cpu"`.
    fn setting(self, key: &str) -> Option<String> {
        let found = self.get_string_attribute(AttributeLoc::Function, key)?;
        Some(found.get_string_value().to_string_lossy().into_owned())
    }

    /// Becomes internal, and takes on the floating-point modes, the hardening and the processor of `model`. It keeps any
    /// features and width of vectors that it has.
    fn make_helper_of(self, model: Function) {
        const FLAGS: &str = "alignstack disable_sanitizer_instrumentation fn_ret_thunk_extern noprofile noredzone \
            nosanitize_bounds nosanitize_coverage null_pointer_is_valid safestack sanitize_memtag shadowcallstack \
            skipprofile speculative_load_hardening ssp sspreq sspstrong uwtable vscale_range";
        let is_inherited = |setting: &Attribute| match &*setting.get_string_kind_id().to_string_lossy() {
            "target-features" => self.setting("target-features").is_none(),
            "warn-stack-size" | "alloc-family" | "modular-format" => false,
            key => !key.ends_with("vector-width") && !key.starts_with("dontcall-"),
        };
        let settings = model.attributes(AttributeLoc::Function).into_iter().filter(|it| it.is_string());
        let flags =
            FLAGS.split(' ').filter_map(|it| model.get_enum_attribute(AttributeLoc::Function, kind(it)));
        for attribute in settings.filter(is_inherited).chain(flags) {
            self.add_attribute(AttributeLoc::Function, attribute);
        }
        self.set_linkage(Linkage::Internal);
        // inkwell sets only a name that is UTF-8.
        unsafe { LLVMSetSection(self.as_value_ref(), model.get_section().unwrap_or_default().as_ptr()) }
    }

    /// A declaration's debug information is not valid on a definition.
    fn drop_lines(self) {
        unsafe { llvm_sys::core::LLVMGlobalClearMetadata(self.as_value_ref()) }
    }

    /// Moves its lines into the compile unit of `model`, where it has the name of that with a suffix.
    fn adopt_lines(self, model: Function, suffix: &str) {
        unsafe { kilnAdoptLines(self, model, terminated(suffix).as_ptr()) }
    }

    /// Whether it has `__attribute__((annotate(word)))`.
    fn is_annotated(self, word: &str) -> bool {
        unsafe { kilnIsAnnotated(self, terminated(word).as_ptr()) }
    }

    /// The calls that name it.
    fn call_sites(self) -> impl Iterator<Item = Value> {
        self.value().users().into_iter().filter(move |it| it.callee() == Some(self))
    }

    /// Attaches metadata that holds these strings.
    fn annotate(self, key: &str, strings: &[String]) {
        let context = self.module().get_context();
        let strings = strings.iter().map(|text| context.metadata_string(text).into()).collect_vec();
        self.as_global_value().set_metadata(context.metadata_node(&strings), context.get_kind_id(key))
    }
}

pub(super) fn kind(attribute: &str) -> u32 {
    let kind = Attribute::get_named_enum_kind_id(attribute);
    assert!(kind != 0, "there is no attribute `{attribute}`");
    kind
}
