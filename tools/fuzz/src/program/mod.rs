//! Random affine programs. Every tree of these types is a valid program: a reference to an iterator, variable or
//! array wraps around those in scope, and arrays are sized to fit their accesses. So any part can be cut out.

mod grow;
mod shrink;
mod values;
mod write;

use kiln_harness::Element;

/// The largest value of the two sizes, `n` and `m`.
pub const MAX_SIZE: i64 = 37;

#[derive(Clone, Debug)]
pub struct Program {
    arrays: Vec<Array>,
    body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug)]
struct Array {
    element: Element,
    rank: usize,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Static,
    Dynamic,
    Strided,
}

#[derive(Clone, Debug)]
enum Statement {
    Store(Access, Value),
    /// A value for later statements, which may have overwritten what it was loaded from.
    Let(Element, Value),
    For(Loop),
    If(Test, Vec<Statement>, Vec<Statement>),
    /// An allocation, filled with `initial`, that lives for `body`. Without a length it is a scalar.
    Scratch {
        element: Element,
        length: Option<i64>,
        on_heap: bool,
        initial: Value,
        body: Vec<Statement>,
    },
}

#[derive(Clone, Debug)]
struct Loop {
    lower: Vec<Affine>,
    upper: Vec<Affine>,
    step: i64,
    /// `iter_args`. Each is a variable in the body, and its result is one after the loop.
    carried: Vec<Carried>,
    body: Vec<Statement>,
}

#[derive(Clone, Debug)]
struct Carried {
    element: Element,
    initial: Value,
    next: Value,
}

#[derive(Clone, Debug)]
enum Test {
    /// `affine.if`, on whether each expression is zero (`true`) or at least zero.
    Affine(Vec<(Affine, bool)>),
    /// `scf.if`, on the value's sign.
    Data(Value),
}

#[derive(Clone, Debug)]
struct Access {
    /// Counts from the innermost scratch array outwards, and on through the arguments.
    array: usize,
    /// An array of lower rank takes the last ones.
    subscripts: [Affine; 2],
    /// Replaces the last subscript by one that depends on data.
    indirect: Option<Box<Value>>,
}

/// Floats stay within [-1, 1], so there is no NaN, whose bits are unspecified.
#[derive(Clone, Debug)]
enum Value {
    Constant(i8),
    Index(Affine),
    /// Counts from the latest.
    Variable(usize),
    Load(Access),
    Combine(Operator, Box<[Value; 2]>),
    /// The second or the third, by the sign of the first: as an `scf.if` (`true`) or a `select`.
    Choose(bool, Box<[Value; 3]>),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Sum,
    Product,
    Maximum,
    /// For integers, a division that traps unless it stays under its `scf.if`.
    Quotient,
}

#[derive(Clone, Debug, Default)]
struct Affine {
    terms: Vec<(i64, Unknown)>,
    constant: i64,
    /// `mod`, `floordiv` or `ceildiv`, of the whole sum.
    division: Option<(&'static str, i64)>,
}

#[derive(Clone, Copy, Debug)]
enum Unknown {
    /// Counts from the innermost.
    Iterator(usize),
    Size(&'static str),
}
