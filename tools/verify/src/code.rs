//! The form in which functions are interpreted. It knows only scalars: a vector is a list of registers, so that
//! most operations on its lanes vanish when it is decoded.

use std::rc::Rc;

use kiln_ir::prelude::*;

use crate::scalar::{Arithmetic, Number, Scalar};

/// A place in the frame of a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Register(pub u32);

/// The number of an operation in [`Program::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

#[derive(Default)]
pub struct Program<'c> {
    /// The one to call comes first.
    pub functions: Vec<Function>,
    pub sites: Vec<Location<'c>>,
    pub regions: Vec<NewLoops<'c>>,
    /// The largest constant in the new loops that may be the size of a tile.
    pub longest_tile: i64,
}

pub struct NewLoops<'c> {
    pub location: Location<'c>,
    pub stores: Vec<Site>,
}

#[derive(Default)]
pub struct Function {
    /// A fresh frame, with the constants in place.
    pub frame: Vec<Scalar>,
    pub body: Block,
    /// Which of the results are memrefs.
    pub returns_memref: Vec<bool>,
}

#[derive(Default)]
pub struct Block {
    pub arguments: Vec<Register>,
    pub instructions: Vec<(Site, Instruction)>,
    pub yielded: Vec<Register>,
}

pub enum Instruction {
    Arithmetic {
        to: Register,
        arithmetic: Arithmetic,
        operands: [Register; 2],
    },
    /// An operation without effects, of which only this is known: like operands give like results.
    Opaque {
        to: Register,
        number: Number,
        salt: i64,
        operands: Box<[Register]>,
    },
    Select {
        to: Register,
        condition: Register,
        sides: [Register; 2],
    },
    Pick {
        to: Register,
        index: Register,
        lanes: Box<[Register]>,
    },
    /// `to` keeps the value of `otherwise` where the mask is off.
    Load {
        to: Register,
        access: Access,
        otherwise: Register,
    },
    Store {
        value: Register,
        access: Access,
    },
    /// The block gets the cell's old value, and yields its new one.
    Atomic(Box<(Access, Block)>),
    Memref {
        to: Register,
        operation: Box<MemrefOperation>,
    },
    Free(Register),
    /// An assertion has failed.
    Abort,
    For(Box<Loop>),
    While(Box<While>),
    If {
        condition: Register,
        sides: Box<[Block; 2]>,
        results: Box<[Register]>,
    },
    /// Each thread runs the block, which has one loop that they share.
    Team(Box<Block>),
    Call {
        function: usize,
        arguments: Box<[Register]>,
        results: Box<[Register]>,
    },
    Foreign(Box<Foreign>),
    /// The checker has no meaning for the operation of this name.
    Unknown(String),
}

pub struct Access {
    pub memref: Register,
    pub subscripts: Box<[Register]>,
    pub number: Number,
    /// For a lane of a vector of cells, how many cells it lies past the subscripts. It may leave their row.
    pub lane: Option<i32>,
    /// For a lane of a cell that is itself a vector, how many bytes it lies into the cell.
    pub part: i32,
    pub mask: Option<Register>,
}

pub enum MemrefOperation {
    Allocate {
        name: Rc<str>,
        sizes: Vec<Register>,
        cell_bytes: i64,
        on_stack: bool,
    },
    /// The number of a global among the arrays of the call.
    Global(usize),
    /// The memory of `source`, from `shift` bytes on, under another layout.
    Recast {
        source: Register,
        shift: Register,
        cell_bytes: i64,
        layout: Layout,
    },
    Size {
        memref: Register,
        dimension: Register,
    },
    Stride {
        memref: Register,
        dimension: usize,
    },
    Offset(Register),
    Address(Register),
}

pub struct Layout {
    pub offset: Register,
    pub sizes: Vec<Register>,
    pub strides: Vec<Register>,
}

/// The body gets the counter and the carried values.
pub struct Loop {
    /// The first value, the end and the step.
    pub range: [Register; 3],
    pub is_shared: bool,
    pub initial: Vec<Register>,
    pub body: Block,
    pub results: Vec<Register>,
}

/// `test` yields whether to go on, and then the values for `body` or the results.
pub struct While {
    pub initial: Vec<Register>,
    pub test: Block,
    pub body: Block,
    pub results: Vec<Register>,
}

/// An operation of the source with unknown effects. It sees its operands and all of the caller's memory, and
/// overwrites the memrefs that it is given.
pub struct Foreign {
    pub scalars: Vec<Register>,
    pub memrefs: Vec<(Register, Number)>,
    pub results: Vec<(Register, Number)>,
}
