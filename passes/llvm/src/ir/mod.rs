//! inkwell's types, and what they lack. Meant to be imported whole.
//!
//! The compiler owns the context, which outlives the pass, so the handles are `'static`. None is used after what it
//! names has been erased.

#![allow(clippy::wrong_self_convention, reason = "the traits are for handles, which are `Copy`")]

mod analyses;
mod block;
mod builder;
mod fortran;
mod function;
mod module;
mod plugin;
mod types;
mod value;

use std::ffi::CString;

pub use analyses::{Analyses, Loop};
pub use block::BlockExt;
pub use builder::{BuilderExt, Built};
pub use fortran::{FortranExt, MOST_RANK};
pub use function::FunctionExt;
pub use inkwell::IntPredicate;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use module::ModuleExt;
pub use plugin::{Run, add_passes, option};
pub use types::TypeExt;
pub use value::{Effects, LocationExt, ValueExt};

pub type Block = inkwell::basic_block::BasicBlock<'static>;
pub type Builder = inkwell::builder::Builder<'static>;
pub type Function = inkwell::values::FunctionValue<'static>;
pub type Instruction = inkwell::values::InstructionValue<'static>;
pub type Location = inkwell::debug_info::DILocation<'static>;
/// It is disposed of when dropped, so the compiler's own is always in a `ManuallyDrop`.
pub type Module = inkwell::module::Module<'static>;
/// inkwell panics on some of a program's types and values, so they are reached through [`TypeExt`] and [`ValueExt`].
pub type Type = inkwell::types::AnyTypeEnum<'static>;
pub type Value = inkwell::values::AnyValueEnum<'static>;

/// The text for C, which would take a zero byte for its end.
fn terminated(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("no zero byte is left")
}
