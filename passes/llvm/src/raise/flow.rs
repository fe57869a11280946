//! The shape of a function's control flow: where loops are left, and where the sides of a branch meet.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use kiln_nest::Reach;

use super::obstacle::{Result, refuse};
use crate::ir::*;

pub struct Flow {
    pub analyses: Analyses,
    pub reach: Reach,
    /// Reverse postorder, with the sides of a branch as the source has them.
    pub order: Vec<Block>,
    places: HashMap<Block, usize>,
    members: HashMap<Loop, Vec<Block>>,
    /// Those from which the program can only abort or throw. Empty if the reach is affine.
    dead_ends: HashSet<Block>,
}

/// The blocks that matter in a loop with one way in, round and out.
#[derive(Clone, Copy)]
pub struct LoopBlocks {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exiting: Block,
    pub exit: Block,
    /// The condition of the branch that ends `exiting`.
    pub test: Value,
}

impl LoopBlocks {
    /// Whether the body runs before the first test, as in `do ... while`.
    pub fn tests_last(self) -> bool {
        self.exiting == self.latch
    }
}

pub const LEFT_EARLY: &str = "a loop can be left early: by `break`, `return`, `goto` or an exception";

impl Flow {
    pub fn of(analyses: Analyses, function: Function, reach: Reach) -> Flow {
        let order = in_running_order(function);
        let members = order.iter().flat_map(|&block| analyses.loops_around(block).map(move |it| (it, block)));
        let mut dead_ends = HashSet::new();
        for &block in order.iter().rev().filter(|_| reach == Reach::Irregular) {
            let next = normal_successors(block);
            let stops = block.terminator().opcode() == Some(Opcode::Unreachable);
            if stops || !next.is_empty() && next.iter().all(|it| dead_ends.contains(it)) {
                dead_ends.insert(block);
            }
        }
        let places = order.iter().copied().zip(0..).collect();
        Flow { analyses, reach, places, members: members.into_group_map(), dead_ends, order }
    }

    pub fn is_irregular(&self) -> bool {
        self.reach == Reach::Irregular
    }

    pub fn place(&self, block: Block) -> usize {
        self.places[&block]
    }

    /// Those of the loops inside it too.
    pub fn blocks(&self, loop_: Loop) -> &[Block] {
        &self.members[&loop_]
    }

    /// Whether the program can get from this block to anything but its end by a failure.
    pub fn leads_on(&self, block: Block) -> bool {
        !self.dead_ends.contains(&block)
    }

    /// For a block that ends in a check, the block that follows if it passes.
    pub fn past_check(&self, block: Block) -> Option<Block> {
        block.terminator().condition()?;
        block.successors().iter().any(|it| self.dead_ends.contains(it)).then_some(())?;
        let is_way_out =
            self.analyses.loop_around(block).is_some_and(|it| self.exits(it).iter().any(|it| it.0 == block));
        block
            .successors()
            .into_iter()
            .filter(|it| !is_way_out && !self.dead_ends.contains(it))
            .exactly_one()
            .ok()
    }

    /// The edges that leave a loop, but for failed checks.
    pub fn exits(&self, loop_: Loop) -> Vec<(Block, Block)> {
        let edges = self
            .blocks(loop_)
            .iter()
            .flat_map(|&from| normal_successors(from).into_iter().map(move |to| (from, to)));
        let leaving = edges.filter(|it| !self.analyses.loops_around(it.1).contains(&loop_));
        let (failures, exits): (Vec<_>, Vec<_>) = leaving.partition(|it| self.dead_ends.contains(&it.1));
        // A program may well call `exit` behind its last loop.
        let from = |block: Option<Block>| failures.iter().copied().find(|it| Some(it.0) == block);
        if exits.is_empty() {
            from(Some(loop_.header())).or(from(loop_.latch())).into_iter().collect()
        } else {
            exits
        }
    }

    pub fn loop_blocks(&self, loop_: Loop) -> Result<LoopBlocks> {
        let way_out = if self.is_irregular() {
            self.exits(loop_).into_iter().exactly_one().ok()
        } else {
            loop_.way_out()
        };
        self.left_by(loop_, way_out)
    }

    /// As if this edge were the only way out.
    pub fn left_by(&self, loop_: Loop, way_out: Option<(Block, Block)>) -> Result<LoopBlocks> {
        let header = loop_.header();
        let Some(((preheader, latch), (exiting, exit))) = loop_.preheader().zip(loop_.latch()).zip(way_out)
        else {
            return refuse(header.terminator(), LEFT_EARLY);
        };
        let is_at_an_end = [header, latch, self.checks_at_head(loop_).1].contains(&exiting);
        match exiting.terminator().condition().filter(|_| is_at_an_end) {
            Some(test) => Ok(LoopBlocks { preheader, header, latch, exiting, exit, test }),
            None => refuse(exiting.terminator(), "a loop is left from the middle of its body"),
        }
    }

    /// The blocks at the start of a loop that only make checks which need no counter, and the block after them. A
    /// hardened library has such a check in `j < rows[i].size()`.
    pub fn checks_at_head(&self, loop_: Loop) -> (Vec<Block>, Block) {
        let (phis, mut checks, mut block) = (loop_.header().phis().collect_vec(), Vec::new(), loop_.header());
        let only_reads = |it: Value| {
            (it.has_no_effects() || matches!(it.opcode(), Some(Opcode::Load | Opcode::Br)))
                && it.operands().iter().all(|it| !phis.contains(it))
        };
        while self.is_irregular()
            && block.body().chain([block.terminator()]).all(only_reads)
            && let Some(next) = self.past_check(block).or(block.successors().into_iter().exactly_one().ok())
            && self.analyses.loop_headed_by(next).is_none()
            && next.phis().next().is_none()
        {
            checks.push(std::mem::replace(&mut block, next));
        }
        (checks, block)
    }

    /// Where the sides of the branch that ends `block` meet, within one iteration of the loop around it.
    pub fn join_after(&self, block: Block) -> Option<Block> {
        let around = self.analyses.loop_around(block);
        let join = if self.is_irregular() {
            self.meeting(block.successors(), around)
        } else {
            self.analyses.join_after(block)
        };
        join.filter(|&it| {
            self.analyses.loop_around(it) == around && self.analyses.loop_headed_by(it).is_none()
        })
    }

    /// Where the ways out of a loop meet.
    pub fn join_of_exits(&self, loop_: Loop) -> Option<Block> {
        let join = self.meeting(self.exits(loop_).into_iter().map(|it| it.1).collect(), loop_.parent());
        join.filter(|&it| {
            self.analyses.loop_around(it) == loop_.parent() && self.analyses.loop_headed_by(it).is_none()
        })
    }

    /// The first block on all ways from these, unless one of them leaves the iteration of `around` before.
    fn meeting(&self, mut next: Vec<Block>, around: Option<Loop>) -> Option<Block> {
        let mut open = BTreeMap::new();
        loop {
            let stays = |it: Block| {
                around.is_none_or(|own| it != own.header() && self.analyses.loops_around(it).contains(&own))
            };
            for block in next.into_iter().filter(|it| !self.dead_ends.contains(it)) {
                open.insert(self.place(stays(block).then_some(block)?), block);
            }
            let (_, first) = open.pop_first()?;
            if open.is_empty() {
                return Some(first);
            }
            next = match self.analyses.loop_headed_by(first) {
                Some(inner) => self.exits(inner).into_iter().map(|it| it.1).collect(),
                None => normal_successors(first),
            };
            // Only a jump into the middle of a cycle leads back.
            next.iter().all(|&it| self.place(it) > self.place(first) || !stays(it)).then_some(())?;
        }
    }
}

/// All that can be reached from `starts` without entering `region`.
pub fn reachable(mut starts: Vec<Block>, region: &HashSet<Block>) -> HashSet<Block> {
    let mut seen = HashSet::new();
    while let Some(block) = starts.pop() {
        if !region.contains(&block) && seen.insert(block) {
            starts.extend(block.successors());
        }
    }
    seen
}

/// Without the one for an exception.
fn normal_successors(block: Block) -> Vec<Block> {
    let count = if block.terminator().opcode() == Some(Opcode::Invoke) { 1 } else { usize::MAX };
    block.successors().into_iter().take(count).collect()
}

fn in_running_order(function: Function) -> Vec<Block> {
    let (mut finished, mut seen) = (Vec::new(), HashSet::new());
    let mut path =
        function.get_basic_block_iter().take(1).map(|entry| (entry, entry.successors())).collect_vec();
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.into_iter().rev().collect()
}
