//! Turns a schedule into loops, register tiles and buffers.

mod bounds;
mod code;
mod formula;
mod nest;
mod part;
mod show;

pub use code::{Buffer, Cell, Code, Instance, Lanes, Program, Range, Register, Threads, Variable};
pub use formula::{Formula, Operator};
pub use show::show;
