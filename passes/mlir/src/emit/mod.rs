//! Writes a planned program out in upstream's `scf`, `vector`, `memref`, `arith` and `omp` dialects.

mod access;
mod arrays;
mod buffers;
mod builder;
mod compound;
mod control;
mod disguise;
mod footprint;
mod functions;
mod histograms;
mod idle;
mod integers;
mod overlap;
mod probes;
mod rare;
mod reductions;
mod replace;
mod square_root;
mod statement;
mod symbols;
mod threads;
mod totals;
mod versions;

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::{Program, Register, Variable};
use kiln_scop::{ArrayId, Assumption, Origin, StatementId};
use kiln_target::Machine;
use melior::dialect::scf;

use crate::ir::prelude::*;
use crate::ir::{Block, Operation, Region};
use crate::lifted::Lifted;
pub(crate) use builder::{Builder, Predicate};
pub(crate) use footprint::{Layout, footprint};
pub(crate) use functions::capture;
pub(crate) use rare::RARE;
pub use replace::replace_all;
pub use symbols::Symbols;

/// Past this, a value that cancels out of the model takes the original loops, whose arithmetic may wrap.
const LARGEST_PARAMETER: i64 = 1 << 40;

/// Replaces the region by one operation that runs the new loops, or the old ones where an assumption fails.
/// `symbols` has entered its function.
pub(crate) fn write<'c>(
    symbols: &mut Symbols<'c>,
    lifted: &Lifted<'c>,
    programs: &[&Program],
    machine: Machine,
    instruments: bool,
) -> OperationRef<'c> {
    let (first, original) = (lifted.first(), lifted.move_out_invariants());
    let mut writer = Writer::new(lifted, programs[0], symbols, machine);
    let wanted = instruments.then(|| writer.report_sizes());
    let versions = programs.iter().map(|it| writer.guard(it, wanted)).collect_vec();
    wanted.inspect(|&wanted| writer.report_no_version(wanted, &versions));
    let guard = writer.builder.any(versions.iter().map(|it| it.runs));
    let generated = writer.block(&[], scf::r#yield, |writer, _| writer.versions(&versions));
    let old_results = lifted.results.iter().map(|result| lifted.value(result.0)).collect_vec();
    let otherwise = Region::new();
    let fallback = otherwise.append_block(Block::new(&[]));
    let replacement =
        writer.builder.append(|_, at| scf::r#if(guard, &types_of(&old_results), generated, otherwise, at));
    writer.builder.finish_before(first);

    for operation in original {
        fallback.adopt(operation);
    }
    leave_buffers_to(fallback, replacement, lifted);
    fallback.append_operation(scf::r#yield(&old_results, replacement.location()));
    for (old, new) in old_results.into_iter().zip(replacement.all_results()) {
        let is_outside = |&(user, _): &(OperationRef, usize)| !user.ancestors().contains(&replacement);
        old.uses()
            .into_iter()
            .filter(is_outside)
            .for_each(|(user, operand)| user.edit().set_operand(operand, new));
    }
    replacement
}

/// Moves the allocations that only the original loops still need in among them.
fn leave_buffers_to<'c>(fallback: BlockRef<'c>, replacement: OperationRef<'c>, lifted: &Lifted<'c>) {
    for memref in lifted.memrefs().flatten() {
        let is_beside =
            |it: &OperationRef, name: &str| it.name_str() == name && it.block() == replacement.block();
        let outside = memref
            .uses()
            .into_iter()
            .map(|it| it.0)
            .filter(|it| it.ancestors().all(|it| it.block() != Some(fallback)));
        if let Some(allocation) = memref.defining_operation().filter(|it| is_beside(it, "memref.alloc"))
            && let Ok(release) = outside.exactly_one()
            && is_beside(&release, "memref.dealloc")
        {
            allocation.edit().move_before(fallback.operations()[0]);
            fallback.adopt(release);
        }
    }
}

/// A truth value, and what it is a test of.
type Test<'c> = (Assumption, Value<'c>);

struct Writer<'a, 'c> {
    lifted: &'a Lifted<'c>,
    program: &'a Program,
    symbols: &'a mut Symbols<'c>,
    /// Where the new loops will stand.
    place: OperationRef<'c>,
    machine: Machine,
    builder: Builder<'c>,
    heap: Option<buffers::Heap<'c>>,
    /// How many the versions have been chosen for, if they ask.
    threads: Option<Value<'c>>,
    /// The model's parameters, then the program's extents.
    parameters: Vec<Value<'c>>,
    /// By `ArrayId`; `None` for an array that nothing touches.
    elements: Vec<Option<Type<'c>>>,
    scope: Scope<'c>,
    /// For a value, truth values without any of which it is a quiet NaN, lane by lane.
    nan_unless: HashMap<Key<Value<'c>>, Vec<Value<'c>>>,
    /// For a short vector, one that fills a register with copies of its first lane.
    padded: HashMap<Key<Value<'c>>, Value<'c>>,
}

/// What the block being written can see.
#[derive(Clone, Default)]
struct Scope<'c> {
    variables: HashMap<Variable, Value<'c>>,
    /// A value that is the same in all lanes may be a scalar.
    registers: HashMap<Register, Value<'c>>,
    memrefs: HashMap<ArrayId, Value<'c>>,
    /// The dimensions that stand for subscripts of the latest indirect access, where those are vectors.
    gathered: Vec<(usize, Value<'c>)>,
    pending: HashMap<StatementId, reductions::Pending<'c>>,
    /// Whether the innermost loop has copies or lanes already, so that LLVM is not to vectorize it.
    has_copies: bool,
    /// Whether a condition stands between here and the innermost loop.
    is_under_test: bool,
}

impl<'a, 'c> Writer<'a, 'c> {
    fn new(
        lifted: &'a Lifted<'c>,
        program: &'a Program,
        symbols: &'a mut Symbols<'c>,
        machine: Machine,
    ) -> Self {
        Writer {
            lifted,
            program,
            symbols,
            place: lifted.first(),
            machine,
            builder: Builder::new(lifted.first().location()),
            heap: None,
            threads: None,
            parameters: lifted.parameters.iter().map(|&it| lifted.value(it)).collect(),
            elements: Vec::new(),
            scope: Scope { memrefs: arrays::given(lifted).collect(), ..Scope::default() },
            nan_unless: HashMap::new(),
            padded: HashMap::new(),
        }
    }

    /// Those that the program leaves to its host.
    fn tests(&mut self) -> Vec<Test<'c>> {
        let mut tests = self.overlap_tests();
        for value in self.lifted.cancelled.iter().map(|&it| self.lifted.value(it)) {
            let [least, most] = [-LARGEST_PARAMETER, LARGEST_PARAMETER].map(|it| self.builder.index(it));
            let pairs = [(least, value), (value, most)];
            tests.extend(pairs.map(|(low, high)| {
                (Assumption::NoOverflow, self.builder.compare(Predicate::Sle, low, high))
            }));
        }
        tests
    }

    /// What is written from here on has the line of this statement.
    fn take_line_of(&mut self, statement: StatementId) {
        if let Origin::Source(number) = self.program.scop[statement].origin
            && let Some(at) = &self.lifted.locations[number]
        {
            self.builder.location = Location::new(self.builder.context, &at.file, at.line, at.column);
        }
    }

    /// The same for the first statement that reads or writes the array.
    fn take_line_of_user(&mut self, array: ArrayId, writes: bool) {
        let scop = &self.program.scop;
        let uses = |id: &StatementId| {
            scop[*id].accesses.iter().any(|it| it.array == array && it.is_write() == writes)
        };
        scop.statement_ids().find(uses).inspect(|&id| self.take_line_of(id));
    }

    /// The new loops, and the values that they leave.
    fn region(&mut self) -> Vec<Value<'c>> {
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
        arguments: &[Type<'c>],
        terminator: impl FnOnce(&[Value<'c>], Location<'c>) -> Operation<'c>,
        fill: impl FnOnce(&mut Self, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Region<'c> {
        let outer = self.scope.clone();
        let block = self.builder.enter(arguments);
        let yielded = fill(self, &block.arguments());
        self.builder.append(|_, at| terminator(&yielded, at));
        self.scope = outer;
        self.builder.leave()
    }

    /// An `scf.if` whose sides give values of `types`.
    fn branch(
        &mut self,
        condition: Value<'c>,
        types: &[Type<'c>],
        mut side: impl FnMut(&mut Self, bool) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let [then, otherwise] =
            [true, false].map(|taken| self.block(&[], scf::r#yield, |writer, _| side(writer, taken)));
        let is_idle = otherwise.first_block().is_some_and(|it| it.first_operation() == it.terminator());
        let otherwise = if is_idle && types.is_empty() { Region::new() } else { otherwise };
        self.builder.append(|_, at| scf::r#if(condition, types, then, otherwise, at)).all_results()
    }

    /// Does what `then` writes only where `condition` holds; `None` is always.
    fn only_if(&mut self, condition: Option<Value<'c>>, mut then: impl FnMut(&mut Self)) {
        let Some(condition) = condition else { return then(self) };
        self.branch(condition, &[], |writer, taken| {
            if taken {
                then(writer);
            }
            Vec::new()
        });
    }
}
