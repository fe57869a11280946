//! Loops, joins, aliases and the inliner.

use std::iter::successors;

use crate::sys::*;
use crate::{Block, Function, Location, Value, handle};

handle!(
    /// Computes analyses on demand, and keeps them until it is told to forget.
    Analyses(KilnAnalyses)
);
handle!(
    /// Valid until its function's analyses are forgotten.
    Loop(KilnLoop)
);

impl Analyses {
    /// To be called after changing a function.
    pub fn forget(self, function: Function) {
        unsafe { kilnForget(self.0, function.0) }
    }

    pub fn erase(self, function: Function) {
        unsafe { kilnEraseFunction(self.0, function.0) }
    }

    /// Gives `copy` the name, the place and the users of `function`, which is erased.
    pub fn replace(self, function: Function, copy: Function) {
        unsafe { kilnReplaceFunction(self.0, function.0, copy.0) }
    }

    /// Promotes variables to registers, merges equal values and small branches, and tidies the loops.
    pub fn simplify(self, function: Function) {
        unsafe { kilnSimplify(self.0, function.0) }
    }

    pub fn may_inline(self, call: Value) -> bool {
        call.callee().is_some() && unsafe { kilnMayInline(self.0, call.0) }
    }

    /// For a call that [`Analyses::may_inline`] accepts.
    pub fn inline(self, call: Value) -> bool {
        call.callee().is_some() && unsafe { kilnInline(call.0) }
    }

    /// The innermost one.
    pub fn loop_around(self, block: Block) -> Option<Loop> {
        Loop::unless_null(unsafe { kilnLoopAround(self.0, block.0) })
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
        Block::unless_null(unsafe { kilnJoinAfter(self.0, block.0) })
    }

    /// Whether it calls a function of the C library that LLVM knows.
    pub fn calls_library(self, call: Value) -> bool {
        call.callee().is_some() && unsafe { kilnCallsLibrary(self.0, call.0) }
    }

    pub fn may_overwrite(self, writer: Value, load: Value) -> bool {
        assert!(writer.block().is_some() && load.opcode() == Some(LLVMOpcode::LLVMLoad));
        unsafe { kilnMayOverwrite(self.0, writer.0, load.0) }
    }
}

impl Loop {
    fn parts(self) -> KilnLoopParts {
        unsafe { kilnLoopParts(self.0) }
    }

    pub fn header(self) -> Block {
        Block(self.parts().header)
    }

    pub fn preheader(self) -> Option<Block> {
        Block::unless_null(self.parts().preheader)
    }

    pub fn latch(self) -> Option<Block> {
        Block::unless_null(self.parts().latch)
    }

    /// The block that it is left from and the one that it is left for, if there is just one way out.
    pub fn way_out(self) -> Option<(Block, Block)> {
        let parts = self.parts();
        Block::unless_null(parts.exiting).zip(Block::unless_null(parts.exit))
    }

    pub fn parent(self) -> Option<Loop> {
        Loop::unless_null(self.parts().parent)
    }

    pub fn location(self) -> Option<Location> {
        Location::unless_null(self.parts().location)
    }

    /// Whether the source says so, as with `#pragma omp simd`.
    pub fn is_declared_parallel(self) -> bool {
        unsafe { kilnLoopIsParallel(self.0) }
    }
}
