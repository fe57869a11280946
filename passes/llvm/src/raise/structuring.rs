//! Control-flow structuring: from blocks and branches to nested loops and conditions.

use std::collections::HashSet;

use itertools::Itertools;

use super::flow::{Flow, LEFT_EARLY, LoopBlocks};
use super::limits;
use super::obstacle::{Result, refuse};
use crate::ir::*;

pub enum Item {
    Instruction(Value),
    /// On the way taken here, each phi has this value.
    Phis(Vec<(Value, Value)>),
    /// If it is left from its header, the header's instructions run once more `after` it.
    Loop {
        loop_: Loop,
        body: Vec<Item>,
        after: Vec<Item>,
    },
    /// A loop that has several ways out, or is left from its middle. It gives the phis of their join their values.
    While(Loop),
    /// Each side ends by giving the phis of `join` their values.
    Branch {
        branch: Value,
        sides: [Vec<Item>; 2],
        join: Block,
    },
    /// The program goes on only if the branch's condition is this.
    Check {
        branch: Value,
        holds: bool,
    },
    /// In an [`Iteration`], a branch whose sides do not meet again.
    Fork {
        branch: Value,
        sides: [Vec<Item>; 2],
    },
    /// In an [`Iteration`], the way back to the header from this block.
    Again(Block),
}

/// One round of a loop that ends on data. Each way through it ends in `Again`, or has left the loop.
pub struct Iteration {
    pub items: Vec<Item>,
    /// What later code needs of the last round.
    pub results: Vec<Value>,
}

/// The loops from `first` to `last`, which follow one another, with what stands between them.
pub fn items(flow: &Flow, first: Loop, last: Loop) -> Result<Vec<Item>> {
    let (from, end) = (flow.loop_blocks(first)?.preheader, flow.loop_blocks(last)?.exit);
    let mut items = Structurer::new(flow, None).path(from, first.header(), end, false)?;
    items.pop();
    Ok(items)
}

pub fn iteration(flow: &Flow, loop_: Loop) -> Result<Iteration> {
    let (header, join) = (loop_.header(), join_of_exits(flow, loop_)?);
    let (mut structurer, mut items) = (Structurer::new(flow, Some(header)), Vec::new());
    if let Some((next, is_join)) = structurer.block(header, join, &mut items)? {
        items.extend(structurer.path(header, next, join, is_join)?);
    }
    let inside: HashSet<Block> = structurer.seen.iter().chain(flow.blocks(loop_)).copied().collect();
    let escapes =
        |value: &Value| value.uses().iter().any(|it| !inside.contains(&it.2) && flow.leads_on(it.2));
    let own =
        flow.blocks(loop_).iter().flat_map(|it| it.instructions()).filter(|it| !header.phis().contains(it));
    Ok(Iteration { items, results: join.phis().chain(own.filter(escapes)).collect() })
}

fn join_of_exits(flow: &Flow, loop_: Loop) -> Result<Block> {
    let join = flow.join_of_exits(loop_).filter(|_| loop_.preheader().is_some());
    join.map_or_else(|| refuse(loop_.header().terminator(), LEFT_EARLY), Ok)
}

fn unstructured<T>(terminator: Value) -> Result<T> {
    match terminator.opcode() {
        Some(Opcode::Switch) => refuse(terminator, "it has a `switch`"),
        _ => refuse(terminator, "it has a call that may throw, or a computed jump"),
    }
}

struct Structurer<'a> {
    flow: &'a Flow,
    /// The header of the loop whose [`Iteration`] is being followed.
    again: Option<Block>,
    seen: Vec<Block>,
    room: usize,
    nesting: usize,
}

impl<'a> Structurer<'a> {
    fn new(flow: &'a Flow, again: Option<Block>) -> Structurer<'a> {
        Structurer { flow, again, seen: Vec::new(), room: limits::INSTRUCTIONS, nesting: 0 }
    }

    /// Follows the edge from `from` to `block`, and on until it reaches `end`. The last item is the phis of `end`.
    /// If `block` `has_phis`, a branch has given them their values.
    fn path(
        &mut self,
        mut from: Block,
        mut block: Block,
        end: Block,
        mut has_phis: bool,
    ) -> Result<Vec<Item>> {
        self.nesting += 1;
        if self.nesting > limits::NESTING {
            return refuse(from.terminator(), format!("it is nested more than {} deep", limits::NESTING));
        }
        let mut items = Vec::new();
        loop {
            if Some(block) == self.again {
                items.push(Item::Again(from));
                break;
            }
            let loop_ = self.flow.analyses.loop_headed_by(block).filter(|_| block != end);
            if loop_.is_none() {
                let phis = block.phis().filter(|_| !has_phis);
                items.push(Item::Phis(phis.filter_map(|phi| Some((phi, phi.incoming(from)?))).collect()));
            }
            if block == end {
                break;
            }
            (from, block, has_phis) = match loop_ {
                Some(loop_) => self.natural_loop(loop_, &mut items)?,
                None => match self.block(block, end, &mut items)? {
                    Some((next, is_join)) => (block, next, is_join),
                    None => break,
                },
            };
        }
        self.nesting -= 1;
        Ok(items)
    }

    /// Returns the next block, and whether the sides of a branch have joined there. `None` after a fork.
    fn block(&mut self, block: Block, end: Block, items: &mut Vec<Item>) -> Result<Option<(Block, bool)>> {
        self.instructions(block, items)?;
        let branch = block.terminator();
        if let Some(next) = self.check(block, items) {
            return Ok(Some((next, false)));
        }
        match (branch.opcode(), &block.successors()[..]) {
            (Some(Opcode::Br), &[next]) => Ok(Some((next, false))),
            (Some(Opcode::Br), &[then, otherwise]) => {
                let (join, is_in_iteration) = (self.flow.join_after(block), self.again.is_some());
                let Some(end) = join.or(is_in_iteration.then_some(end)) else {
                    return refuse(branch, "the sides of a condition do not come together again");
                };
                let sides = [self.path(block, then, end, false)?, self.path(block, otherwise, end, false)?];
                items.push(match join {
                    Some(join) => Item::Branch { branch, sides, join },
                    None => Item::Fork { branch, sides },
                });
                Ok(join.map(|it| (it, true)))
            }
            _ => unstructured(branch),
        }
    }

    /// If the block ends in a check, adds that and gives the block that follows.
    fn check(&self, block: Block, items: &mut Vec<Item>) -> Option<Block> {
        let next = self.flow.past_check(block)?;
        items.push(Item::Check { branch: block.terminator(), holds: block.successors()[0] == next });
        Some(next)
    }

    fn instructions(&mut self, block: Block, items: &mut Vec<Item>) -> Result {
        let Some(room) = self.room.checked_sub(1 + block.body().count()) else {
            return refuse(
                block.terminator(),
                format!("it has more than {} instructions", limits::INSTRUCTIONS),
            );
        };
        self.room = room;
        self.seen.push(block);
        items.extend(block.body().map(Item::Instruction));
        Ok(())
    }

    /// Gives the edge that follows it, and whether the phis there have their values.
    fn natural_loop(&mut self, loop_: Loop, items: &mut Vec<Item>) -> Result<(Block, Block, bool)> {
        // The compiler may reorder such a loop's sums, in a way that Kiln cannot foresee.
        let has_sums = || loop_.header().phis().any(|it| it.ty().float_bits().is_some());
        let blocks = self.flow.loop_blocks(loop_);
        let Ok(blocks @ LoopBlocks { header, latch, exiting, exit, .. }) = blocks else {
            blocks.map(drop).or_else(|why| if self.flow.is_irregular() { Ok(()) } else { Err(why) })?;
            items.push(Item::While(loop_));
            return Ok((loop_.header(), join_of_exits(self.flow, loop_)?, true));
        };
        if loop_.is_declared_parallel() && (!self.flow.is_irregular() || has_sums()) {
            return refuse(latch.terminator(), "a pragma already says how a loop is to run");
        }
        let (again, mut body, mut after) = (self.again.take(), Vec::new(), Vec::new());
        if !blocks.tests_last() {
            // The checks come before the test that says whether the loop runs at all.
            let checks = if exiting == header { Vec::new() } else { self.flow.checks_at_head(loop_).0 };
            for own in [&mut *items, &mut body, &mut after] {
                for &block in &checks {
                    self.instructions(block, own)?;
                    self.check(block, own);
                }
            }
            self.instructions(exiting, &mut body)?;
            let inside = exiting.successors().into_iter().find(|&next| next != exit).expect("it goes round");
            body.extend(self.path(exiting, inside, latch, false)?);
            self.instructions(exiting, &mut after)?;
        } else if header != latch {
            let (next, is_join) = self.block(header, latch, &mut body)?.expect("only an iteration has forks");
            body.extend(self.path(header, next, latch, is_join)?);
        }
        self.instructions(latch, &mut body)?;
        let ends_in_branch = latch.terminator().opcode() == Some(Opcode::Br);
        let has_check = self.check(latch, &mut body).is_some();
        if !ends_in_branch || !(has_check || blocks.tests_last() || latch.successors().len() == 1) {
            return unstructured(latch.terminator());
        }
        self.again = again;
        items.push(Item::Loop { loop_, body, after });
        Ok((exiting, exit, false))
    }
}
