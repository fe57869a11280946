//! A thin wrapper over MLIR's C API.
//!
//! Handles are plain copies of MLIR's pointers, and keep its one rule: a handle is not used after what it
//! names has been erased, or after its [`OwnedContext`] has been dropped.

mod affine;
mod attribute;
mod block;
mod context;
mod cpu;
mod location;
mod operation;
mod pass;
mod text;
mod types;
mod value;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub use attribute::Attribute;
pub use block::{Block, Region};
pub use context::{Context, Diagnostic, OwnedContext, Registry, Severity};
pub use cpu::Cpu;
pub use location::{Location, SourcePosition};
pub use operation::Operation;
pub use pass::{OptionValues, Pass, PassOption};
pub use types::Type;
pub use value::Value;

/// The C API itself, for crates with a shim of their own.
#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
pub mod sys {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// Where the LLVM that Kiln was built against is installed.
pub const LLVM_PREFIX: &str = env!("KILN_LLVM_PREFIX");

/// Defines a handle with the layout of the C API's, so that slices of it can be passed as they are.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident) $(, printed by $print:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) crate::sys::$raw);

        impl $name {
            #[allow(dead_code)]
            pub(crate) fn unless_null(raw: crate::sys::$raw) -> Option<$name> {
                (!raw.ptr.is_null()).then_some($name(raw))
            }

            pub fn raw(self) -> crate::sys::$raw {
                self.0
            }

            /// # Safety
            /// `raw` must name a live object.
            pub unsafe fn from_raw(raw: crate::sys::$raw) -> $name {
                $name(raw)
            }
        }

        $(impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(&crate::text::collect(|callback, data| unsafe {
                    crate::sys::$print(self.0, callback, data)
                }))
            }
        })?
    };
}
use handle;
