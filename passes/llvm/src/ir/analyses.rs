//! Loops, joins, aliases and the inliner, which only C++ has.

use std::ffi::c_void;
use std::iter::successors;
use std::ptr::NonNull;

use super::*;

/// A `FunctionAnalysisManager`. It computes analyses on demand, and keeps them until it is told to forget.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Analyses(NonNull<c_void>);

/// Valid until its function's analyses are forgotten.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Loop(NonNull<c_void>);

#[repr(C)]
struct LoopParts {
    preheader: Option<Block>,
    header: Block,
    latch: Option<Block>,
    exiting: Option<Block>,
    exit: Option<Block>,
    parent: Option<Loop>,
    location: Option<Location>,
}

unsafe extern "C" {
    safe fn kilnForget(analyses: Analyses, function: Function);
    safe fn kilnTakePlace(copy: Function, old: Function);
    safe fn kilnSimplify(analyses: Analyses, function: Function);
    safe fn kilnAlignShortLoops(analyses: Analyses, function: Function);
    safe fn kilnHasLoopOverTables(analyses: Analyses, function: Function) -> bool;
    safe fn kilnUnrollOverTables(analyses: Analyses, function: Function, mark: Function);
    safe fn kilnLoopAround(analyses: Analyses, block: Block) -> Option<Loop>;
    safe fn kilnJoinAfter(analyses: Analyses, block: Block) -> Option<Block>;
    safe fn kilnLoopParts(of: Loop) -> LoopParts;
    safe fn kilnLoopIsParallel(of: Loop) -> bool;
    safe fn kilnLoopIsExempt(of: Loop) -> bool;
    safe fn kilnIsCold(analyses: Analyses, block: Block) -> bool;
    fn kilnMergeEquals(analyses: Analyses, functions: *const Function, count: usize);
    fn kilnMayInline(analyses: Analyses, call: Instruction) -> bool;
    fn kilnInline(call: Instruction) -> bool;
    fn kilnCallsLibrary(analyses: Analyses, call: Instruction) -> bool;
    fn kilnMayOverwrite(analyses: Analyses, writer: Instruction, load: Instruction) -> bool;
    fn kilnMayEverOverwrite(analyses: Analyses, writer: Instruction, load: Instruction) -> bool;
}

impl Analyses {
    /// To be called after changing a function.
    pub fn forget(self, function: Function) {
        kilnForget(self, function)
    }

    pub fn erase(self, function: Function) {
        self.forget(function);
        unsafe { function.delete() }
    }

    /// Gives `copy` the name, the place and the users of `function`, which is erased.
    pub fn replace(self, function: Function, copy: Function) {
        kilnTakePlace(copy, function);
        self.erase(function)
    }

    /// Promotes variables to registers, merges equal values and small branches, and tidies the loops.
    pub fn simplify(self, function: Function) {
        kilnSimplify(self, function)
    }

    /// Keeps one of each set of equal functions, and erases the others. All have internal linkage.
    pub fn merge_equals(self, functions: Vec<Function>) {
        unsafe { kilnMergeEquals(self, functions.as_ptr(), functions.len()) }
    }

    pub fn align_short_loops(self, function: Function) {
        kilnAlignShortLoops(self, function)
    }

    /// Whether a short loop takes offsets from a constant table.
    pub fn has_loop_over_tables(self, function: Function) -> bool {
        kilnHasLoopOverTables(self, function)
    }

    /// Leaves a call of `mark` in the place of each such loop.
    pub fn unroll_over_tables(self, function: Function, mark: Function) {
        kilnUnrollOverTables(self, function, mark)
    }

    pub fn may_inline(self, call: Value) -> bool {
        call.direct_call().is_some_and(|call| unsafe { kilnMayInline(self, call) })
    }

    /// For a call that [`Analyses::may_inline`] accepts.
    pub fn inline(self, call: Value) -> bool {
        call.direct_call().is_some_and(|call| unsafe { kilnInline(call) })
    }

    /// The innermost one.
    pub fn loop_around(self, block: Block) -> Option<Loop> {
        kilnLoopAround(self, block)
    }

    /// From the innermost outwards.
    pub fn loops_around(self, block: Block) -> impl Iterator<Item = Loop> {
        successors(self.loop_around(block), |inner| inner.parent())
    }

    pub fn loop_headed_by(self, block: Block) -> Option<Loop> {
        self.loop_around(block).filter(|found| found.header() == block)
    }

    /// The first block that every way on from `block` passes through.
    pub fn join_after(self, block: Block) -> Option<Block> {
        kilnJoinAfter(self, block)
    }

    /// Whether the build is guided by a profile, and that has not seen the block branch often.
    pub fn is_cold(self, block: Block) -> bool {
        kilnIsCold(self, block)
    }

    /// Whether it calls a function of the C library that LLVM knows.
    pub fn calls_library(self, call: Value) -> bool {
        call.direct_call().is_some_and(|call| unsafe { kilnCallsLibrary(self, call) })
    }

    pub fn may_overwrite(self, writer: Value, load: Value) -> bool {
        assert_eq!(load.opcode(), Some(Opcode::Load));
        let [writer, load] = [writer, load].map(|it| it.instruction().expect("both are instructions"));
        unsafe { kilnMayOverwrite(self, writer, load) }
    }

    /// The same for a load whose address changes, and whichever iterations the two are in.
    pub fn may_ever_overwrite(self, writer: Value, load: Value) -> bool {
        let [writer, own] = [writer, load].map(|it| it.instruction().expect("both are instructions"));
        load.opcode() != Some(Opcode::Load) || unsafe { kilnMayEverOverwrite(self, writer, own) }
    }
}

impl Loop {
    pub fn header(self) -> Block {
        kilnLoopParts(self).header
    }

    pub fn preheader(self) -> Option<Block> {
        kilnLoopParts(self).preheader
    }

    pub fn latch(self) -> Option<Block> {
        kilnLoopParts(self).latch
    }

    /// The block that it is left from and the one that it is left for, if there is just one way out.
    pub fn way_out(self) -> Option<(Block, Block)> {
        let parts = kilnLoopParts(self);
        parts.exiting.zip(parts.exit)
    }

    pub fn parent(self) -> Option<Loop> {
        kilnLoopParts(self).parent
    }

    pub fn location(self) -> Option<Location> {
        kilnLoopParts(self).location
    }

    /// Whether a pragma forbids transforming it.
    pub fn is_exempt(self) -> bool {
        kilnLoopIsExempt(self)
    }

    /// Whether the source says so, as with `#pragma omp simd`.
    pub fn is_declared_parallel(self) -> bool {
        kilnLoopIsParallel(self)
    }
}
