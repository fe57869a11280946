//! Random programs, which can be written as MLIR or as C. Every tree of these types is a valid program: a reference to an iterator, variable or
//! array wraps around those in scope, and arrays are sized to fit their accesses. So any part can be cut out.

mod c;
mod grow;
mod mlir;
mod operations;
mod shapes;
mod shrink;
mod write;

pub use c::PRELUDE;
use kiln_harness::Element;
pub use mlir::ONLY_IN_THE_REFERENCE;
pub use write::{Listing, Operand};

/// What an [`Access`] names to read the last array. Nothing else reaches it, and it holds only safe divisors.
const DIVISORS: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct Program {
    arrays: Vec<Array>,
    body: Vec<Statement>,
    /// Whether plain sums of floats may be reordered, so that only the checker can judge the results.
    pub reassociates: bool,
    /// Whether the sizes `n` and `m` go far enough for the scheduler's own tiles.
    is_large: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Array {
    element: Element,
    rank: usize,
    layout: Layout,
    is_global: bool,
    /// Whether C reaches its rows through a table of pointers.
    has_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Static,
    Dynamic,
    Strided,
    /// One dimension, in which rows start this many cells apart, however long they are.
    Flat(i64),
}

#[derive(Clone, Debug)]
enum Statement {
    Store(Access, Value),
    /// A value for later statements, which may have overwritten what it was loaded from.
    Let(Element, Value),
    For(Loop),
    If(Test, Vec<Statement>, Vec<Statement>),
    Repeat(Repeat),
    /// Ends a call of C, by a function that does not return, for a few values.
    Check(Value),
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
    /// A further upper bound, which C reads again before each iteration.
    limit: Option<Access>,
    /// C leaves the loop once this is negative.
    exit: Option<Value>,
    style: Style,
    /// `iter_args`. Each is a variable in the body, and its result is one after the loop.
    carried: Vec<Carried>,
    body: Vec<Statement>,
}

/// A loop that runs as often as the low bits of `trips` say, or until `exit` is negative. Its counter is a variable.
#[derive(Clone, Debug)]
struct Repeat {
    trips: Value,
    exit: Option<Value>,
    carried: Carried,
    body: Vec<Statement>,
}

/// How a loop is spelled. A language ignores what it cannot say, or cannot say safely for the bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Style {
    form: Form,
    counter: Counter,
    /// Whether the counter starts from an argument that may be near the limit of its type.
    is_far: bool,
    /// Whether the counter's last value is a variable after the loop.
    escapes: bool,
    /// Whether the first two arrays trade places after each iteration, if they are alike.
    swaps: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Form {
    #[default]
    Up,
    Inclusive,
    Down,
    /// A second counter holds the trips that are left.
    Countdown,
    UntilEqual,
    DoWhile,
    Parallel,
    /// With a step that is known only at run time.
    Stepped,
    /// In tiles of such a size.
    Tiled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Counter {
    #[default]
    Int,
    Long,
    Unsigned,
    Size,
    Byte,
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
    /// Replaces a subscript, mostly the last, by one that depends on data.
    indirect: Option<Box<Value>>,
    handle: Handle,
    manner: Manner,
}

/// The name by which an array is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Handle {
    Own,
    /// A cast, or a second handle to a global.
    Alias,
    /// A view that starts one cell further in its first dimension.
    Shifted,
}

/// Those after `Computed` differ from it only in a store.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Plain,
    /// With subscripts from `arith`, whose divisions truncate.
    Computed,
    Call,
    Atomic,
    Volatile,
    /// With `memcpy`.
    Copy,
    /// Adds the value to this cell and the next three.
    Vector,
}

/// The bits of a NaN are unspecified, so none becomes an integer.
#[derive(Clone, Debug)]
enum Value {
    Constant(i8),
    Index(Affine),
    /// Counts from the latest.
    Variable(usize),
    Load(Access),
    Combine(Operator, Box<[Value; 2]>),
    /// Computed in another type, and converted as a number that is signed (`true`) or not.
    Convert(Element, bool, Box<Value>),
    /// The second or the third, by the sign of the first: as an `scf.if` (`true`) or a `select`.
    Choose(bool, Box<[Value; 3]>),
    /// The first where the expression is at least zero, and else the second.
    Clamp(Affine, Box<[Value; 2]>),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    /// It is not associative, so that the order of terms shows even in integers.
    Sum,
    Product,
    /// Without a further factor, so that a matrix product gets its usual register tile.
    Multiply,
    /// The plain operations, of which Kiln makes reductions. For floats, `Bits` is a subtraction.
    Add,
    Bits,
    Minimum,
    Maximum,
    /// For floats, a square root that may fail. For integers, a sum of the lanes of a vector.
    Exotic,
    /// One of the language's [`operations`], by a number that wraps around them.
    Total(usize),
    /// One that traps or fails for some second operands. The guard is left out if that is one of the [`DIVISORS`].
    Partial(usize, Guard),
}

/// How an operation is kept from a bad operand.
#[derive(Clone, Copy, Debug)]
enum Guard {
    /// It is not, where that is no undefined behaviour.
    Absent,
    /// It is skipped.
    Branch,
    /// It gets another.
    Select,
    /// Arithmetic makes every operand a good one.
    Offset,
}

#[derive(Clone, Debug, Default)]
struct Affine {
    terms: Vec<(i64, Unknown)>,
    constant: i64,
    /// `mod`, `floordiv` or `ceildiv`, of the whole sum. C has `%` and `/` for them.
    division: Option<(&'static str, i64)>,
}

#[derive(Clone, Copy, Debug)]
enum Unknown {
    /// Counts from the innermost.
    Iterator(usize),
    Size(&'static str),
}
