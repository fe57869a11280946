//! Writes a planned program out in upstream's `scf`, `vector`, `memref`, `arith` and `omp` dialects.

mod access;
mod arrays;
mod buffers;
mod builder;
mod control;
mod disguise;
mod footprint;
mod functions;
mod idle;
mod integers;
mod overlap;
mod provenance;
mod reductions;
mod replace;
mod square_root;
mod statement;
mod symbols;
mod threads;

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::{Program, Register, Variable};
use kiln_scop::{ArrayId, StatementId};
use kiln_target::Machine;

use crate::ir::{Block, Operation, Region, Type, Value};
use crate::lifted::Lifted;
pub(crate) use builder::Builder;
use builder::Comparison;
pub(crate) use footprint::{Layout, footprint};
pub(crate) use functions::capture;
pub use replace::replace_all;
pub use symbols::Symbols;

/// Past this, a value that cancels out of the model takes the original loops, whose arithmetic may wrap.
const LARGEST_PARAMETER: i64 = 1 << 40;

/// Replaces the region by one operation that runs the new loops, or the old ones where an assumption fails.
/// `symbols` has entered its function.
pub(crate) fn write(
    symbols: &mut Symbols,
    lifted: &Lifted,
    program: &Program,
    machine: Machine,
) -> Operation {
    let (first, original) = (lifted.first(), lifted.move_out_invariants());
    let mut writer = Writer::new(lifted, program, symbols, machine);
    let guard = writer.guard();
    let guard = writer.reserve(guard);
    let generated = writer.block(&[], "scf.yield", |writer, _| writer.region());
    let old_results = lifted.results.iter().map(|result| lifted.value(result.0)).collect_vec();
    let types = old_results.iter().map(|result| result.ty()).collect_vec();
    let fallback = Block::new(&[], first.location());
    let regions = [generated, fallback].map(|block| Region::new(&[block]));
    let replacement = writer.builder.create("scf.if", &[guard], &types, &[], &regions);
    writer.builder.finish_before(first);

    for operation in original {
        fallback.append(operation);
    }
    fallback.append(Operation::create("scf.yield", replacement.location(), &old_results, &[], &[], &[]));
    for (old, new) in old_results.into_iter().zip(replacement.results()) {
        let is_outside = |&(user, _): &(Operation, usize)| !user.ancestors().contains(&replacement);
        old.uses().into_iter().filter(is_outside).for_each(|(user, operand)| user.set_operand(operand, new));
    }
    replacement
}

struct Writer<'a> {
    lifted: &'a Lifted,
    program: &'a Program,
    symbols: &'a mut Symbols,
    /// Where the new loops will stand.
    place: Operation,
    machine: Machine,
    builder: Builder,
    heap: Option<buffers::Heap>,
    /// The model's parameters, then the program's extents.
    parameters: Vec<Value>,
    /// By `ArrayId`; `None` for an array that nothing touches.
    elements: Vec<Option<Type>>,
    scope: Scope,
    /// For a value, truth values without any of which it is a quiet NaN, lane by lane.
    nan_unless: HashMap<Value, Vec<Value>>,
    /// For a short vector, one that fills a register with copies of its first lane.
    padded: HashMap<Value, Value>,
}

/// What the block being written can see.
#[derive(Clone, Default)]
struct Scope {
    variables: HashMap<Variable, Value>,
    /// A value that is the same in all lanes may be a scalar.
    registers: HashMap<Register, Value>,
    memrefs: HashMap<ArrayId, Value>,
    pending: HashMap<StatementId, reductions::Pending>,
    /// Whether the innermost loop has copies or lanes already, so that LLVM is not to vectorize it.
    has_copies: bool,
}

impl<'a> Writer<'a> {
    fn new(
        lifted: &'a Lifted,
        program: &'a Program,
        symbols: &'a mut Symbols,
        machine: Machine,
    ) -> Writer<'a> {
        let mut writer = Writer {
            lifted,
            program,
            symbols,
            place: lifted.first(),
            machine,
            builder: Builder::new(lifted.first().location()),
            heap: None,
            parameters: lifted.parameters.iter().map(|&it| lifted.value(it)).collect(),
            elements: arrays::elements(lifted, &program.scop),
            scope: Scope { memrefs: arrays::given(lifted).collect(), ..Scope::default() },
            nan_unless: HashMap::new(),
            padded: HashMap::new(),
        };
        for &(array, dimension) in &program.extents {
            let operands = [writer.scope.memrefs[&array], writer.builder.index(dimension as i64)];
            writer.parameters.push(writer.builder.pure("memref.dim", &operands, operands[1].ty(), &[]));
        }
        writer
    }

    fn guard(&mut self) -> Value {
        let holds = self.formula(&self.program.precondition);
        let mut tests = self.overlap_tests();
        for value in self.lifted.cancelled.iter().map(|&it| self.lifted.value(it)) {
            let [least, most] = [-LARGEST_PARAMETER, LARGEST_PARAMETER].map(|it| self.builder.index(it));
            let pairs = [(least, value), (value, most)];
            tests.extend(pairs.map(|(low, high)| self.builder.compare(Comparison::LessOrEqual, low, high)));
        }
        self.builder.all([holds].into_iter().chain(tests))
    }

    /// The new loops, and the values that they leave.
    fn region(&mut self) -> Vec<Value> {
        self.builder.promise_no_overflow();
        self.place_shared();
        self.code(&self.program.code);
        let results = self.lifted.results.iter().map(|(_, body)| self.result(body)).collect();
        self.release();
        results
    }

    /// A block that `fill` writes, which ends by handing what `fill` returns to `terminator`.
    fn block(
        &mut self,
        arguments: &[Type],
        terminator: &str,
        fill: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Block {
        let outer = self.scope.clone();
        let block = self.builder.enter(arguments);
        let yielded = fill(self, &block.arguments());
        self.builder.create(terminator, &yielded, &[], &[], &[]);
        self.builder.leave();
        self.scope = outer;
        block
    }

    /// An `scf.if` whose sides give values of `types`.
    fn branch(
        &mut self,
        condition: Value,
        types: &[Type],
        mut side: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let regions = [true, false].map(|taken| {
            let block = self.block(&[], "scf.yield", |writer, _| side(writer, taken));
            if !taken && types.is_empty() && block.first_operation() == block.terminator() {
                block.discard();
                return Region::new(&[]);
            }
            Region::new(&[block])
        });
        self.builder.create("scf.if", &[condition], types, &[], &regions).results()
    }

    /// Does what `then` writes only where `condition` holds; `None` is always.
    fn only_if(&mut self, condition: Option<Value>, mut then: impl FnMut(&mut Self)) {
        let Some(condition) = condition else { return then(self) };
        self.branch(condition, &[], |writer, taken| {
            if taken {
                then(writer);
            }
            Vec::new()
        });
    }
}
