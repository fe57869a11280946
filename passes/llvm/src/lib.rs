//! A thin wrapper over LLVM's C API and analyses.
//!
//! Handles are plain copies of LLVM's pointers, and are not used after what they name has been erased.

mod analyses;
mod block;
mod builder;
mod function;
mod module;
mod plugin;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use analyses::{Analyses, Loop};
pub use block::Block;
pub use builder::Builder;
pub use function::Function;
pub use module::Module;
pub use plugin::{Run, add_pass, option};
pub use sys::{
    KilnEffects as Effects, KilnPointerUse as PointerUse, LLVMIntPredicate as Predicate, LLVMOpcode as Opcode,
};
pub use types::Type;
pub use value::{Location, Use, Value};

#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code, clippy::enum_variant_names)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// Defines a handle with the layout of the C API's, so that slices of it can be passed as they are.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) crate::sys::$raw);

        impl $name {
            #[allow(dead_code)]
            pub(crate) fn unless_null(raw: crate::sys::$raw) -> Option<$name> {
                (!raw.is_null()).then_some($name(raw))
            }
        }
    };
}
use handle;

/// The text for C, which would take a zero byte for its end.
fn terminated(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("no zero byte is left")
}

/// What `get` returns, given a place for the length.
unsafe fn counted<Length: Default + TryInto<usize>>(
    get: impl FnOnce(*mut Length) -> *const c_char,
) -> String {
    let mut length = Length::default();
    let start = get(&raw mut length);
    match length.try_into() {
        Ok(length @ 1..) => {
            String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
        }
        _ => String::new(),
    }
}

/// Takes over a message that LLVM has allocated.
unsafe fn taken(message: *mut c_char) -> String {
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        sys::LLVMDisposeMessage(message);
        text
    }
}
