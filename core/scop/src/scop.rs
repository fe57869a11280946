//! A static control part: statements, the points where they run, and the cells that they access.

use std::ops::Index;

use itertools::Itertools;

use crate::sets::Space;
use crate::{Schedule, Term};
use kiln_math::{Condition, Constraint, Expr, Names};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StatementId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArrayId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scop {
    pub parameters: Vec<String>,
    /// What may be assumed of the parameters. Generated code tests it at run time.
    pub context: Condition,
    /// Distinct arrays share no cell; the host proves or tests that.
    pub arrays: Vec<Array>,
    pub statements: Vec<Statement>,
    /// The order of the source, which defines what the program means.
    pub original: Schedule,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Array {
    pub name: String,
    /// Another name that scripts may use.
    pub alias: Option<String>,
    /// One entry per subscript, `None` where the size is known only at run time. A scalar has none.
    pub extents: Vec<Option<i64>>,
    pub element_bytes: usize,
    /// Whether cells that are neighbours in the last subscript are neighbours in memory.
    pub contiguous: bool,
    /// Whether LLVM has to expect, in the original loops, that it overlaps another such array. It only affects prices.
    pub may_alias: bool,
    /// See [`kiln_nest::Array::lower_bounds`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lower_bounds: Option<Vec<i64>>,
    /// See [`kiln_nest::Array::fresh_loops`].
    #[serde(default)]
    pub fresh_loops: usize,
    pub inspection: Inspection,
    pub lifetime: Lifetime,
}

/// What has to be looked at before new loops can count on an array's being apart from others. It only affects prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Inspection {
    #[default]
    None,
    /// Each subscript that comes from data.
    Subscripts,
    /// The pointer to each row, which so many subscripts choose.
    Rows(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lifetime {
    /// The program's own memory: it has contents before the region, and may be read after it.
    Outside,
    /// The program's own memory, but only the region accesses it.
    Scratch,
    /// Has no memory yet. Each iteration of the first `depth` original loops gets a fresh one, with undefined
    /// contents, and every statement that accesses it lies inside those loops.
    Local { depth: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    pub name: String,
    /// Its number, as in `S1`, if it is named after its source. Scripts may use either.
    pub alias: Option<String>,
    /// The names of the original loops around it, outermost first.
    pub iterators: Vec<String>,
    pub domain: Condition,
    /// Within one instance, all reads come before the writes. On real IR there is exactly one write.
    /// A [compound](Work::is_compound) statement is the exception to both.
    pub accesses: Vec<Access>,
    /// The statement as a person would write it, such as `C[i][j] += A[i][k] * B[k][j]`.
    pub text: String,
    pub work: Work,
    /// Empty if only `work` is known.
    pub dataflow: Vec<Term>,
    pub origin: Origin,
}

/// Where a statement's code comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// The host's statement of this number.
    Source(usize),
    /// Added by Kiln: it writes the value of its one read.
    Copy,
}

/// What one instance costs, apart from its loads and stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Work {
    /// Simple arithmetic: additions, multiplications, comparisons, selections and conversions.
    pub simple_operations: usize,
    /// Divisions, square roots, transcendental functions, and operations of unknown cost.
    pub slow_operations: usize,
    /// Those of the slow operations that are calls, of which a vector needs one for each lane.
    pub calls: usize,
    /// The size of the widest value computed with.
    pub widest_bytes: usize,
    /// Whether every value could be a lane of a vector.
    pub vectorizable: bool,
    /// Whether it is a whole loop that ends on data, or a condition on data around loops.
    pub is_compound: bool,
    /// Whether it has a loop with short rounds that each instance leaves at its own time. Masks would cost more than those.
    pub is_search: bool,
    pub accumulator: Option<Accumulator>,
    /// The same for an integer cell that data chooses. Its terms may be in several threads, but never in lanes.
    pub histogram: Option<Accumulator>,
    pub total: Option<Total>,
    /// A bit for each read that goes through arithmetic with nothing but constants, as in `alpha * A[i][k]`. A packed
    /// copy holds the results.
    pub prepared_reads: u64,
}

/// A cell to which a statement only adds a term, by an operation whose terms may come in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Accumulator {
    /// By number among the accesses.
    pub read: usize,
    pub combination: Combination,
}

/// A float into which a statement folds one term after the other. The terms keep their order, in lanes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Total {
    /// By number among the accesses.
    pub read: usize,
    /// Whether one operation adds the term. Otherwise comparisons choose the new value, as for a maximum.
    pub is_sum: bool,
}

/// An associative and commutative operation. A sum of floats counts as one only where the program allows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Combination {
    Add,
    AddFloats,
    And,
    Or,
    Xor,
    Max { is_signed: bool },
    Min { is_signed: bool },
}

impl Total {
    /// Whether these accesses are plain, and use the total's array for nothing else.
    pub fn fits(self, accesses: &[Access]) -> bool {
        let Some(read) = accesses.get(self.read) else { return false };
        let own = accesses.iter().filter(|it| it.array == read.array).collect_tuple();
        accesses.iter().all(|it| it.is_exact() && !it.conditional)
            && own.is_some_and(|(first, last)| {
                !first.is_write() && last.is_write() && first.subscripts == last.subscripts
            })
    }
}

impl Work {
    /// Its accumulator, wherever that lies.
    pub fn reduction(self) -> Option<Accumulator> {
        self.accumulator.or(self.histogram)
    }

    pub fn prepares(self, access: usize) -> bool {
        access < u64::BITS as usize && self.prepared_reads >> access & 1 == 1
    }

    /// That of a statement which only copies one of this one's values.
    pub fn of_a_copy(self) -> Work {
        Work { widest_bytes: self.widest_bytes, vectorizable: self.vectorizable, ..Work::default() }
    }
}

impl Default for Work {
    fn default() -> Work {
        Work {
            simple_operations: 0,
            slow_operations: 0,
            calls: 0,
            widest_bytes: 8,
            vectorizable: true,
            is_compound: false,
            is_search: false,
            accumulator: None,
            histogram: None,
            total: None,
            prepared_reads: 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub array: ArrayId,
    pub kind: AccessKind,
    /// `None` is a subscript that cannot be modelled, and may have any value.
    pub subscripts: Vec<Option<Expr>>,
    /// Whether data decides if the access happens at all.
    pub conditional: bool,
    /// Where the iterators choose among several values, as at a clamp: for each subscript that is `None`, those values
    /// with their conditions. Otherwise empty.
    pub cases: Vec<Vec<(Condition, Expr)>>,
    /// A bit for each iterator that cannot change any subscript that is `None`. It only affects prices.
    pub steady: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AccessKind {
    Read,
    Write,
}

/// One access in the text of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub statement: StatementId,
    pub access: usize,
}

impl Site {
    pub fn of(self, scop: &Scop) -> &Access {
        &scop[self.statement].accesses[self.access]
    }
}

impl Array {
    /// In its language's notation. A subscript that is not modelled comes as text.
    pub fn show_cell(&self, subscripts: Vec<Result<Expr, String>>, names: Names) -> String {
        let Some(bounds) = self.lower_bounds.as_ref().filter(|it| it.len() == subscripts.len()) else {
            let each = subscripts
                .into_iter()
                .map(|it| format!("[{}]", it.map_or_else(|text| text, |it| it.show(names))));
            return format!("{}{}", self.name, { each }.join(""));
        };
        let show = |(subscript, &first): (Result<Expr, String>, &i64)| match subscript {
            Ok(expr) => (expr + first).show(names),
            Err(text) if first == 0 || text == "?" => text,
            Err(text) => format!("{text} + {first}"),
        };
        format!("{}({})", self.name, subscripts.into_iter().zip(bounds).map(show).rev().join(", "))
    }

    /// The same for subscripts that are numbers, where they are known.
    pub fn show_numbered_cell(&self, subscripts: impl IntoIterator<Item = Option<i64>>) -> String {
        let subscripts =
            subscripts.into_iter().map(|it| it.map(Expr::constant).ok_or_else(|| "?".to_owned()));
        self.show_cell(subscripts.collect(), Names { iterators: &[], parameters: &[] })
    }

    /// Whether only the region uses it, and it would be worth shrinking.
    pub fn is_large_scratch(&self) -> bool {
        const SMALL_BYTES: i64 = 16 << 10;
        let bytes = self
            .extents
            .iter()
            .try_fold(self.element_bytes as i64, |all, it| Some(all.saturating_mul((*it)?)));
        self.lifetime == Lifetime::Scratch && bytes.is_none_or(|it| it > SMALL_BYTES)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.lifetime, Lifetime::Local { .. })
    }
}

impl Access {
    /// The subscripts that choose the row, as far as they are modelled.
    pub fn rows(&self) -> impl Iterator<Item = &Expr> + Clone {
        self.subscripts.iter().rev().skip(1).flatten()
    }

    /// Each value of each subscript, with the subscript's number and the instances that have it.
    pub fn known_subscripts(&self) -> impl Iterator<Item = (usize, Option<&Condition>, &Expr)> {
        let exact =
            self.subscripts.iter().enumerate().filter_map(|(index, it)| Some((index, None, it.as_ref()?)));
        let chosen = self.subscripts.iter().positions(Option::is_none).zip(&self.cases);
        exact.chain(chosen.flat_map(|(index, cases)| cases.iter().map(move |it| (index, Some(&it.0), &it.1))))
    }

    /// Whether data gives some subscript.
    pub fn is_indirect(&self) -> bool {
        self.cases.is_empty() && self.subscripts.contains(&None)
    }

    /// Whether a step of this iterator may change what data gives.
    pub fn data_follows(&self, iterator: usize) -> bool {
        self.is_indirect() && self.steady.checked_shr(iterator as u32).is_none_or(|it| it & 1 == 0)
    }

    pub fn is_write(&self) -> bool {
        self.kind == AccessKind::Write
    }

    /// Whether each subscript is one affine expression.
    pub fn is_exact(&self) -> bool {
        !self.subscripts.contains(&None)
    }

    /// The subscripts, if all of them are modelled.
    pub fn exact_subscripts(&self) -> Option<Vec<Expr>> {
        self.subscripts.iter().cloned().collect()
    }
}

impl Statement {
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    pub fn depth(&self) -> usize {
        self.iterators.len()
    }

    /// A rough measure of one instance, by which generated code sizes its tasks.
    pub fn operations(&self) -> i64 {
        let slow = kiln_target::costs::SLOW_OPERATION * self.work.slow_operations;
        (self.accesses.len() + self.work.simple_operations + slow) as i64
    }

    /// The operation, if this access is the read or the write of an [`Accumulator`].
    pub fn combination_in(&self, access: usize) -> Option<Combination> {
        let Accumulator { read, combination } = self.work.reduction()?;
        let cell = |it: &Access| (it.array, it.exact_subscripts());
        let same = self.accesses.iter().positions(|it| cell(it) == cell(&self.accesses[read])).collect_vec();
        let is_intact =
            matches!(same[..], [first, write] if first == read && self.accesses[write].is_write());
        (is_intact && same.contains(&access)).then_some(combination)
    }

    /// Its total, unless a directive has changed the accesses since.
    pub fn total(&self) -> Option<Total> {
        self.work.total.filter(|it| it.fits(&self.accesses))
    }
}

impl Scop {
    /// The same loops where no parameter is above its size.
    pub fn up_to(&self, sizes: &[i64]) -> Scop {
        let at_most = |(index, &size)| Constraint::at_least(Expr::constant(size), Expr::parameter(index));
        let bounds = Condition::all(sizes.iter().enumerate().map(at_most).collect());
        Scop { context: self.context.and(&bounds), ..self.clone() }
    }

    pub fn statement_ids(&self) -> impl Iterator<Item = StatementId> + Clone + use<> {
        (0..self.statements.len()).map(StatementId)
    }

    pub fn array_ids(&self) -> impl Iterator<Item = ArrayId> + Clone + use<> {
        (0..self.arrays.len()).map(ArrayId)
    }

    pub fn sites(&self, statement: StatementId) -> impl Iterator<Item = Site> + Clone + use<> {
        (0..self[statement].accesses.len()).map(move |access| Site { statement, access })
    }

    /// That of the parameters and so many iterators.
    pub fn space(&self, iterators: usize) -> Space {
        Space { parameters: self.parameters.len(), iterators }
    }

    /// The names for showing an expression over the iterators of `statement`.
    pub fn names(&self, statement: StatementId) -> Names<'_> {
        Names { iterators: &self[statement].iterators, parameters: &self.parameters }
    }

    /// An access of `statement` as a person would write it, such as `A[i][j - 1]`.
    pub fn show_access(&self, statement: StatementId, access: &Access) -> String {
        let subscripts = access.subscripts.iter().map(|it| it.clone().ok_or_else(|| "?".to_owned()));
        self[access.array].show_cell(subscripts.collect(), self.names(statement))
    }
}

impl Index<StatementId> for Scop {
    type Output = Statement;

    fn index(&self, id: StatementId) -> &Statement {
        &self.statements[id.0]
    }
}

impl Index<ArrayId> for Scop {
    type Output = Array;

    fn index(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0]
    }
}
