//! Control-flow structuring: from blocks and branches to nested loops and conditions.

use super::limits;
use super::obstacle::{Result, refuse};
use crate::ir::*;

pub enum Item {
    Instruction(Value),
    /// On the way taken here, each phi has this value.
    Phis(Vec<(Value, Value)>),
    /// If it is left from its header, the header's instructions follow it once more.
    Loop(Loop, Vec<Item>),
    /// Each side ends by giving the phis of `join` their values.
    Branch {
        branch: Value,
        sides: [Vec<Item>; 2],
        join: Block,
    },
}

/// The blocks that matter in a loop with one way in, round and out.
#[derive(Clone, Copy)]
pub struct LoopBlocks {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exiting: Block,
    pub exit: Block,
}

impl LoopBlocks {
    pub fn of(loop_: Loop) -> Result<LoopBlocks> {
        let header = loop_.header();
        let Some(((preheader, latch), (exiting, exit))) =
            loop_.preheader().zip(loop_.latch()).zip(loop_.way_out())
        else {
            return refuse(
                header.terminator(),
                "a loop can be left early: by `break`, `return`, `goto` or an exception",
            );
        };
        if exiting != header && exiting != latch || exiting.terminator().condition().is_none() {
            return refuse(exiting.terminator(), "a loop is left from the middle of its body");
        }
        Ok(LoopBlocks { preheader, header, latch, exiting, exit })
    }

    /// Whether the body runs before the first test, as in `do ... while`.
    pub fn tests_last(self) -> bool {
        self.exiting == self.latch
    }
}

/// The loops from `first` to `last`, which follow one another, with what stands between them.
pub fn items(analyses: Analyses, first: Loop, last: Loop) -> Result<Vec<Item>> {
    let mut structurer = Structurer { analyses, room: limits::INSTRUCTIONS, nesting: 0 };
    let (from, end) = (LoopBlocks::of(first)?.preheader, LoopBlocks::of(last)?.exit);
    let mut items = structurer.path(from, first.header(), end)?;
    items.pop();
    Ok(items)
}

struct Structurer {
    analyses: Analyses,
    room: usize,
    nesting: usize,
}

impl Structurer {
    /// Follows the edge from `from` to `block`, and on until it reaches `end`. The last item is the phis of `end`.
    fn path(&mut self, mut from: Block, mut block: Block, end: Block) -> Result<Vec<Item>> {
        self.nesting += 1;
        if self.nesting > limits::NESTING {
            return refuse(from.terminator(), format!("it is nested more than {} deep", limits::NESTING));
        }
        let mut items = Vec::new();
        let mut has_phis = false;
        loop {
            let loop_ = self.analyses.loop_headed_by(block).filter(|_| block != end);
            if loop_.is_none() {
                let phis = block.phis().filter(|_| !has_phis);
                items.push(Item::Phis(phis.filter_map(|phi| Some((phi, phi.incoming(from)?))).collect()));
            }
            if block == end {
                self.nesting -= 1;
                return Ok(items);
            }
            (from, block, has_phis) = match loop_ {
                Some(loop_) => self.natural_loop(loop_, &mut items).map(|it| (it.exiting, it.exit, false))?,
                None => self.block(block, &mut items).map(|(next, is_join)| (block, next, is_join))?,
            };
        }
    }

    /// Returns the next block, and whether the sides of a branch have joined there.
    fn block(&mut self, block: Block, items: &mut Vec<Item>) -> Result<(Block, bool)> {
        self.instructions(block, items)?;
        let branch = block.terminator();
        match (branch.opcode(), &block.successors()[..]) {
            (Some(Opcode::Br), &[next]) => Ok((next, false)),
            (Some(Opcode::Br), &[then, otherwise]) => {
                let is_beside = |join: &Block| {
                    self.analyses.loop_around(*join) == self.analyses.loop_around(block)
                        && self.analyses.loop_headed_by(*join).is_none()
                };
                let Some(join) = self.analyses.join_after(block).filter(is_beside) else {
                    return refuse(branch, "the sides of a condition do not come together again");
                };
                let sides = [self.path(block, then, join)?, self.path(block, otherwise, join)?];
                items.push(Item::Branch { branch, sides, join });
                Ok((join, true))
            }
            (Some(Opcode::Switch), _) => refuse(branch, "it has a `switch`"),
            _ => refuse(branch, "it has a call that may throw, or a computed jump"),
        }
    }

    fn instructions(&mut self, block: Block, items: &mut Vec<Item>) -> Result {
        let Some(room) = self.room.checked_sub(1 + block.body().count()) else {
            return refuse(
                block.terminator(),
                format!("it has more than {} instructions", limits::INSTRUCTIONS),
            );
        };
        self.room = room;
        items.extend(block.body().map(Item::Instruction));
        Ok(())
    }

    fn natural_loop(&mut self, loop_: Loop, items: &mut Vec<Item>) -> Result<LoopBlocks> {
        let blocks @ LoopBlocks { header, latch, exit, .. } = LoopBlocks::of(loop_)?;
        if loop_.is_declared_parallel() {
            return refuse(latch.terminator(), "a pragma already says how a loop is to run");
        }
        let mut body = Vec::new();
        if !blocks.tests_last() {
            self.instructions(header, &mut body)?;
            let inside = header.successors().into_iter().find(|&next| next != exit).expect("it goes round");
            body.extend(self.path(header, inside, latch)?);
        } else if header != latch {
            let (next, is_join) = self.block(header, &mut body)?;
            let mut rest = self.path(header, next, latch)?;
            body.extend(rest.drain(usize::from(is_join)..));
        }
        self.instructions(latch, &mut body)?;
        items.push(Item::Loop(loop_, body));
        if !blocks.tests_last() {
            self.instructions(header, items)?;
        }
        Ok(blocks)
    }
}
