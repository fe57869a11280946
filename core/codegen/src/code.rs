//! The program that a host writes out, with every decision made.

use kiln_math::{Condition, Expr, Formula};
use kiln_scop::{Access, ArrayId, Assumption, Scop, Site, StatementId};

pub struct Program {
    /// The model, with the buffers added to its arrays, and the statements that copy values out of them.
    pub scop: Scop,
    pub buffers: Vec<Buffer>,
    pub histograms: Vec<Histogram>,
    /// The buffers that `code` needs outside any [`Threads`] that has its own.
    pub shared: Vec<ArrayId>,
    /// The bytes that the shared buffers and one thread's may take. With more, the original loops must run.
    pub allowance: Formula,
    /// Further parameters, after the model's: the extent of this subscript of this array.
    pub extents: Vec<(ArrayId, usize)>,
    /// Where this version is the one to run. The parameter after the model's is the number of threads.
    pub is_chosen: Formula,
    /// For each subscript of an array, a value that it is never below, where that may be far above 0.
    pub starts: Vec<(ArrayId, Vec<Formula>)>,
    /// The arrays that the source writes. A buffer may have taken the place of one.
    pub written: Vec<ArrayId>,
    /// Where one fails, the original loops must run instead. Arrays that overlap are the host's to rule out.
    pub assumptions: Vec<(Assumption, Formula)>,
    pub code: Code,
    /// Whether some loops have idle iterations, because tight bounds would have taken too long to find.
    pub is_loose: bool,
}

impl Program {
    /// Runs it just where `is_chosen` holds, however small the sizes are there.
    pub fn only_where(mut self, is_chosen: Formula) -> Program {
        self.assumptions.retain(|it| it.0 != Assumption::EnoughWork);
        Program { is_chosen, ..self }
    }

    pub fn precondition(&self) -> Formula {
        Formula::all(self.assumptions.iter().map(|it| it.1.clone()))
    }
}

/// Memory for a temporary. It starts with undefined contents.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub array: ArrayId,
    /// The first subscript along each dimension.
    pub origin: Vec<Formula>,
    pub extents: Vec<Formula>,
    /// The loop, by position, in each iteration of which it is used afresh.
    pub(crate) home: Vec<usize>,
}

/// A statement that counts in `bins` in place of `target`, in the threads that have that buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Histogram {
    pub statement: StatementId,
    pub target: ArrayId,
    pub bins: ArrayId,
}

impl Buffer {
    /// Its size, if that is the same in every run.
    pub fn constant_bytes(&self, scop: &Scop) -> Option<i64> {
        let element = scop[self.array].element_bytes as i64;
        self.extents
            .iter()
            .try_fold(element, |bytes, extent| Some(bytes.saturating_mul(extent.as_constant()?)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Code {
    /// One after the other.
    Block(Vec<Code>),
    /// Of the registers that the body sets, only `carried` outlive an iteration. If it `is_independent`, no iteration
    /// accesses a cell that another writes, but in buffers that each iteration uses afresh.
    For { range: Range, carried: Vec<Register>, finish: Finish, is_independent: bool, body: Box<Code> },
    /// Parallel loops.
    Threads(Threads),
    /// No register that a branch sets outlives it.
    If { condition: Formula, then: Box<Code>, otherwise: Box<Code> },
    /// Sets the schedule dimensions, from depth 0 on.
    At { dimensions: Vec<Formula>, body: Box<Code> },
    /// Lanes outside the mask get a value that is harmless to compute with.
    Load { register: Register, cell: Cell, mask: Condition },
    /// Writes the lanes in the mask.
    Store { register: Register, cell: Cell, mask: Condition },
    /// Evaluates a statement on registers, one for each access. Outside the mask the result is of no use, unless
    /// it `merges`: then the written register keeps its value there. A read without exact subscripts goes to memory.
    Compute {
        instance: Instance,
        lanes: Lanes,
        registers: Vec<Register>,
        accesses: Vec<Access>,
        mask: Condition,
        merges: bool,
    },
    /// Runs one instance in each lane of the mask against memory, as the source would.
    Run { instance: Instance, lanes: Lanes, accesses: Vec<Access>, mask: Condition },
    /// The same for a [total](kiln_scop::Total), whose lanes take turns. The mask only bounds them, and holds in some.
    Total { instance: Instance, lanes: Lanes, accesses: Vec<Access>, mask: Condition },
    /// Asks for a cell that will soon be needed. It may lie outside its array.
    Prefetch { cell: Cell },
    /// Takes the last `by` lanes of `earlier`, and then the first ones of `later`.
    Slide { register: Register, earlier: Register, later: Register, by: i64 },
    /// Takes these lanes of the two sources, which are numbered through.
    Shuffle { register: Register, sources: [Register; 2], lanes: Vec<i64> },
    /// Starts a partial result of the statement's reduction in each lane, with no terms.
    Start { register: Register, statement: StatementId, lanes: Lanes },
    /// Adds the partial results to the cell, which may be one for all lanes.
    Combine { register: Register, statement: StatementId, cell: Cell, mask: Condition },
}

/// What is left for the host's compiler to do with a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Anything,
    /// Its body has copies or lanes enough.
    Blocked,
    /// It covers an edge, and is to stay small.
    Edge,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub variable: Variable,
    pub first: Formula,
    pub last: Formula,
    pub step: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Counter(usize),
    Dimension(usize),
}

/// Iterations that may run at the same time.
#[derive(Clone, Debug, PartialEq)]
pub struct Threads {
    /// Nested loops whose bounds do not depend on each other.
    pub ranges: Vec<Range>,
    /// How many iterations are worth handing to a thread; at least 1.
    pub grain: Formula,
    /// How many to hand over at once where each thread would still get several tasks; at least `grain`.
    pub long_grain: Formula,
    /// Fewer iterations than this are dealt out to the threads at the start.
    pub dealt: Formula,
    /// So many stay on the calling thread; at least `grain`.
    pub alone: Formula,
    /// The buffers of which each thread has its own.
    pub private: Vec<ArrayId>,
    /// The statements whose [`Code::Combine`] may meet another thread's. Nothing else here accesses their arrays.
    pub reductions: Vec<StatementId>,
    /// Nor does anything else access the targets of these.
    pub histograms: Vec<Histogram>,
    pub body: Box<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub usize);

/// Expressions and masks use iterator number `variable` for the lane. With a count of 1 they do not mention it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub variable: usize,
    pub count: i64,
}

/// One cell for each lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
    pub lanes: Lanes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub statement: StatementId,
    /// The statement's own iterators, from the dimensions.
    pub iterators: Vec<Expr>,
    /// The reads that come from a copy whose values are [prepared](kiln_scop::Work::prepared_reads).
    pub prepared: Vec<usize>,
    /// For the statement that makes such a copy, the read that it serves.
    pub prepares: Option<Site>,
}

impl Lanes {
    pub const NONE: Lanes = Lanes { variable: usize::MAX, count: 1 };

    pub fn pick(self, lane: i64, expr: &Expr) -> Expr {
        expr.replace_iterator(self.variable, &Expr::constant(lane))
    }

    /// What `expr` gains from one lane to the next, if that is a constant.
    pub fn stride(self, expr: &Expr) -> Option<i64> {
        kiln_scop::bounds::slope(expr, self.variable)
    }
}

impl Cell {
    /// `None` if a subscript is not modelled.
    pub fn of(access: &Access, lanes: Lanes) -> Option<Cell> {
        let subscripts = access.exact_subscripts()?;
        let varies = subscripts.iter().any(|subscript| subscript.uses_iterator(lanes.variable));
        let lanes = Lanes { count: if varies { lanes.count } else { 1 }, ..lanes };
        Some(Cell { array: access.array, subscripts, lanes })
    }
}

impl Range {
    pub(crate) fn of_dimension(dimension: usize, first: Formula, last: Formula) -> Range {
        Range { variable: Variable::Dimension(dimension), first, last, step: 1 }
    }

    /// A loop that keeps no register.
    pub(crate) fn around(self, finish: Finish, body: Code) -> Code {
        Code::For { range: self, carried: Vec::new(), finish, is_independent: false, body: Box::new(body) }
    }
}

impl Code {
    pub const NOTHING: Code = Code::Block(Vec::new());

    pub(crate) fn branch(condition: Formula, then: Code, otherwise: Code) -> Code {
        match condition {
            _ if condition == Formula::TRUE => then,
            _ if condition == Formula::FALSE => otherwise,
            _ => Code::If { condition, then: Box::new(then), otherwise: Box::new(otherwise) },
        }
    }

    pub fn children(&self) -> Vec<&Code> {
        match self {
            Code::Block(children) => children.iter().collect(),
            Code::For { body, .. } | Code::At { body, .. } | Code::Threads(Threads { body, .. }) => {
                vec![body]
            }
            Code::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    /// Whether it accesses `array`, other than in threads that have their own.
    pub(crate) fn shares(&self, array: ArrayId) -> bool {
        match self {
            Code::Load { cell, .. }
            | Code::Store { cell, .. }
            | Code::Combine { cell, .. }
            | Code::Prefetch { cell } => cell.array == array,
            Code::Run { accesses, .. } | Code::Total { accesses, .. } => {
                accesses.iter().any(|access| access.array == array)
            }
            Code::Compute { accesses, .. } => accesses.iter().any(|it| it.array == array && !it.is_exact()),
            Code::Threads(threads) if threads.private.contains(&array) => false,
            _ => self.children().into_iter().any(|child| child.shares(array)),
        }
    }
}

/// How much of a thread's stack the buffers of one region, or of one parallel loop, may take.
pub const STACK_BYTES: i64 = 1 << 10;

impl Program {
    pub fn fits_on_the_stack(&self) -> bool {
        let mut bytes = self.buffers.iter().map(|buffer| buffer.constant_bytes(&self.scop));
        bytes
            .try_fold(0, |sum: i64, own| Some(sum.saturating_add(own?)))
            .is_some_and(|sum| sum <= STACK_BYTES)
    }
}
