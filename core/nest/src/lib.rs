//! The one loop IR: a run of loops as plain data, in SSA form. Both front ends translate into it, and all that follows
//! reads only this. A host keeps tables from [`InstructionId`] and [`ValueId`] to its own operations and values.

mod affine;
pub mod limits;
mod nest;
mod operation;
#[cfg(feature = "parse")]
mod parse;
mod print;
mod source;
mod types;
mod varying;

pub use affine::{Affine, AffineOperator, Map};
pub use nest::{
    Action, Array, Block, Branch, Carried, Element, Footprint, Instruction, InstructionId, Loop, Nest, Reach,
    Table, Test, Value, ValueId, While,
};
pub use operation::{
    Call, Comparison, Cost, Detail, Extent, FastMath, Hazard, Literal, Operation, Operator, Relation,
};
#[cfg(feature = "parse")]
pub use parse::parse;
pub use source::{Obstacle, SourceLocation, identifier};
pub use types::{Foreign, Type};
pub use varying::complete_varying;
