//! MLIR through melior, and what melior lacks.
//!
//! References into the IR carry the lifetime of their context alone, since a pass moves operations between owners. What
//! frees IR that they may still name is therefore `unsafe`: see [`OperationExt::detach`].

mod affine;
mod attribute;
mod context;
mod cpu;
mod diagnostic;
mod key;
mod location;
mod operation;
mod pass;
pub mod text;
mod types;
mod value;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub use attribute::{
    elements_attribute, float_attribute, integer_attribute, parse_attribute, string_attribute,
};
pub use context::{new_context, with_registry};
pub use cpu::Cpu;
pub use diagnostic::{Diagnostic, Severity};
pub use key::Key;
pub use kiln_ods as ods;
pub use melior::Context;
pub use melior::dialect::DialectRegistry;
pub use melior::ir::{Attribute, Block, Location, Module, Operation, Region, Type};
pub use operation::{borrowed, segments, with_attributes};
pub use pass::{OptionValues, Pass, PassOption};
pub use types::{DYNAMIC, integer_type, memref_type, vector_type};
pub use value::types_of;

pub type OperationRef<'c> = melior::ir::OperationRef<'c, 'c>;
pub type BlockRef<'c> = melior::ir::BlockRef<'c, 'c>;
pub type RegionRef<'c> = melior::ir::RegionRef<'c, 'c>;
pub type Value<'c> = melior::ir::Value<'c, 'c>;

/// The traits that have the methods, melior's and ours, and the names that most code needs.
pub mod prelude {
    pub use melior::ir::operation::{OperationLike, OperationMutLike};
    pub use melior::ir::{AttributeLike, BlockLike, RegionLike, TypeLike, ValueLike};

    pub use crate::attribute::AttributeExt;
    pub use crate::context::ContextExt;
    pub use crate::location::LocationExt;
    pub use crate::operation::{BlockExt, OperationExt};
    pub use crate::types::TypeExt;
    pub use crate::value::ValueExt;
    pub use crate::{
        Attribute, BlockRef, Key, Location, OperationRef, Type, Value, float_attribute, integer_attribute,
        integer_type, memref_type, parse_attribute, segments, string_attribute, types_of, vector_type,
        with_attributes,
    };
}

/// The C API, and `shim/shim.h`.
#[allow(non_snake_case)]
pub mod sys {
    pub use mlir_sys::*;
    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}

/// Where the LLVM that Kiln was built against is installed.
pub const LLVM_PREFIX: &str = env!("KILN_LLVM_PREFIX");
