//! Finds the longest runs of loops that can be raised together.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use kiln_scop::with_budget;

use super::dataflow::{self, Action, Dataflow};
use super::errno::{self, Clock};
use super::folding::Foldable;
use super::guard::{self, Guard};
use super::memory;
use super::obstacle::{Obstacle, Result, refuse};
use super::ranges::Ranges;
use super::region::Region;
use super::structuring::{self, LoopBlocks};
use super::symbolic::{Evaluator, Parameters};
use super::text::{self, Host};
use super::{calls, limits, names, prepare};
use crate::ir::*;

/// A nest with more would be too large for the optimizer, which cannot hand the nests inside it back.
const MOST_STORES: usize = 256;

pub struct Options {
    /// The kernels' symbols start with this, which no other symbol of the module may.
    pub prefix: String,
    /// Whether small sizes take the original loops.
    pub thresholds: bool,
    /// Whether the program says so on its standard error when it takes the original loops.
    pub traces_fallbacks: bool,
}

pub struct Survey {
    /// What the regions lie in. It is in the function's module, and is either erased or put in its place.
    pub copy: Function,
    /// In the order in which they run. A region may use the values of earlier ones, so they are spliced backwards.
    pub regions: Vec<Region>,
    pub misses: Vec<Miss>,
    prefix: String,
}

impl Survey {
    /// Whether this is the symbol of one of its kernels, or of a function that was made for one.
    pub fn owns(&self, symbol: &str) -> bool {
        symbol.starts_with(&self.prefix)
    }
}

/// A nest that is in no region.
pub struct Miss {
    pub location: Option<Location>,
    pub reason: String,
}

pub fn survey(analyses: Analyses, function: Function, options: &Options) -> Survey {
    let copy = prepare::tidy_copy(analyses, function);
    let order = in_running_order(copy);
    let loops = order.iter().filter_map(|&block| analyses.loop_headed_by(block)).collect();
    let survey = Survey { copy, regions: Vec::new(), misses: Vec::new(), prefix: options.prefix.clone() };
    let name = function.value().source_name();
    let foldable = Foldable::of(analyses, function, copy);
    let mut finder =
        RegionFinder { analyses, options, name, foldable, order, loops, closed: HashSet::new(), survey };
    finder.inside(None);
    finder.survey
}

fn stores(dataflow: &Dataflow) -> usize {
    dataflow.all_steps().iter().filter(|step| matches!(step.action, Action::Store(..))).count()
}

/// The stack that the variables of these blocks take once they all live at the same time.
fn local_bytes(blocks: &[Block]) -> i64 {
    let variables = calls::lifetime_markers(blocks).into_iter().map(|marker| marker.operand(0)).unique();
    variables.filter_map(Value::variable_type).map(|ty| blocks[0].function().module().bytes(ty)).sum()
}

/// Why a region that has a model can have no kernel all the same.
fn cannot_be_spliced(blocks: &[Block], guard: &Guard, is_hosted: bool) -> Option<String> {
    // Only addresses in ordinary memory can be compared with those of the arrays.
    if let Some(&load) = guard.doubtful.iter().find(|load| !load.operand(0).ty().is_pointer()) {
        let name = names::quoted(load, "a value");
        return Some(format!("a bound or a subscript depends on {name}, in another address space"));
    }
    let lacks_errno = !is_hosted && blocks.iter().flat_map(|it| it.body()).any(calls::sets_errno);
    lacks_errno.then(|| "a call may set `errno`, which freestanding code does not have".to_owned())
}

/// Reverse postorder, with the sides of a branch as the source has them.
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

struct RegionFinder<'a> {
    analyses: Analyses,
    options: &'a Options,
    name: String,
    foldable: Foldable,
    order: Vec<Block>,
    loops: Vec<Loop>,
    closed: HashSet<Block>,
    survey: Survey,
}

impl RegionFinder<'_> {
    fn children(&self, parent: Option<Loop>) -> Vec<Loop> {
        self.loops.iter().copied().filter(|loop_| loop_.parent() == parent).collect()
    }

    /// Single loops are LLVM's to vectorize, unless they stand next to a nest.
    fn is_nest(&self, loop_: &Loop) -> bool {
        !self.children(Some(*loop_)).is_empty()
    }

    fn inside(&mut self, parent: Option<Loop>) {
        let siblings = self.children(parent);
        let runs = siblings.chunk_by(|&left, &right| self.between(left, right).is_some()).collect_vec();
        for mut run in runs {
            while run.iter().any(|loop_| self.is_nest(loop_)) {
                let taken = match self.raise(&run[..1]) {
                    Ok(region) => self.extend(region, run),
                    Err(obstacle) => {
                        self.miss(run[0], obstacle);
                        self.inside(Some(run[0]));
                        1
                    }
                };
                run = &run[taken..];
            }
        }
    }

    /// Adds the following loops of `run` for as long as that works, and says how many it has taken.
    fn extend(&mut self, mut region: Region, run: &[Loop]) -> usize {
        let mut taken = 1;
        while let Some(Ok(longer)) = run.get(..=taken).map(|loops| self.raise(loops)) {
            let locals = [&longer, &region].map(|it| local_bytes(&it.blocks));
            let added = locals[0] - locals[1].max(locals[0] - locals[1]);
            if stores(&longer.dataflow) > limits::JOINED_STORES || added > limits::JOINED_LOCAL_BYTES {
                break;
            }
            (region, taken) = (longer, taken + 1);
        }
        if run[..taken].iter().any(|loop_| self.is_nest(loop_)) {
            self.closed.extend(&region.blocks);
            self.survey.regions.push(region);
        }
        taken
    }

    fn miss(&mut self, loop_: Loop, obstacle: Obstacle) {
        let line = |location: Option<Location>| {
            location.map(|it| it.in_caller().get_line()).filter(|&line| line > 0)
        };
        let elsewhere =
            line(obstacle.culprit.and_then(Value::location)).filter(|&it| Some(it) != line(loop_.location()));
        let reason = obstacle.reason + &elsewhere.map_or(String::new(), |line| format!(" (line {line})"));
        self.survey.misses.extend(self.is_nest(&loop_).then(|| Miss { location: loop_.location(), reason }));
    }

    /// The blocks that lead straight from one loop to the next.
    fn between(&self, left: Loop, right: Loop) -> Option<Vec<Block>> {
        let mut blocks = vec![left.way_out()?.1];
        loop {
            let last = blocks[blocks.len() - 1];
            let next = last
                .successors()
                .into_iter()
                .exactly_one()
                .ok()
                .filter(|_| last.predecessors().len() == 1)?;
            if next == right.header() {
                return Some(blocks);
            }
            blocks.push(next);
        }
    }

    fn raise(&self, loops: &[Loop]) -> Result<Region> {
        let attempt = AssertUnwindSafe(|| with_budget(limits::ISL_OPERATIONS, || self.attempt(loops)));
        catch_unwind(attempt)
            .unwrap_or_else(|_| refuse(loops[0].header().terminator(), "internal error in Kiln"))
    }

    fn attempt(&self, loops: &[Loop]) -> Result<Region> {
        let (analyses, module) = (self.analyses, self.survey.copy.module());
        let (first, last) = (loops[0], loops[loops.len() - 1]);
        let items = structuring::items(analyses, first, last)?;
        let links =
            loops.iter().tuple_windows().flat_map(|(&left, &right)| self.between(left, right)).concat();
        let is_inside = |block: &Block| {
            links.contains(block) || analyses.loops_around(*block).any(|it| loops.contains(&it))
        };
        let blocks = self.order.iter().copied().filter(is_inside).collect_vec();

        let mut evaluator =
            Evaluator::new(analyses, module, Parameters::new(analyses, &blocks, &self.closed));
        let escapes =
            |value: &Value| value.users().into_iter().any(|user| !evaluator.parameters.is_inside(user));
        let used_later = blocks.iter().flat_map(|block| block.instructions()).filter(escapes).collect_vec();
        let dataflow = dataflow::build(&mut evaluator, &items, &used_later)?;
        if stores(&dataflow) > MOST_STORES {
            return refuse(first.header().terminator(), format!("it has more than {MOST_STORES} stores"));
        }
        let (mut parameters, mut ranges) = (evaluator.parameters, Ranges::default());
        let memory = memory::arrays(&dataflow, &evaluator.module, &mut parameters, &mut ranges)?;
        let guard = guard::guard(&dataflow, &mut parameters, &mut ranges)?;
        let symbol = format!("{}{}", self.options.prefix, self.survey.regions.len());
        errno::check(&blocks, &dataflow, &mut parameters, &guard.calls)?;
        let (clock, has_heap) = (Clock::of(&dataflow, &mut ranges)?, self.survey.copy.is_hosted());
        let objection =
            self.foldable.objection(&blocks).or_else(|| cannot_be_spliced(&blocks, &guard, has_heap));
        let host = Host { name: &self.name, has_heap, objection: objection.as_deref() };
        let kernel = text::kernel(&dataflow, &memory, &parameters, &clock, &symbol, &host);
        let (preheader, exit) = (LoopBlocks::of(first)?.preheader, LoopBlocks::of(last)?.exit);
        let (location, thresholds) = (first.location(), self.options.thresholds);
        let line = location.map_or(String::new(), |it| format!(" at line {}", it.get_line()));
        let notice = format!("kiln: `{}` runs its original loops{line}\n", self.name);
        let fallback_notice = self.options.traces_fallbacks.then_some(notice);
        let mut region = Region {
            location,
            preheader,
            exit,
            blocks,
            parameters,
            dataflow,
            memory,
            guard,
            clock,
            kernel,
            thresholds,
            fallback_notice,
        };
        region.check().map(|()| region)
    }
}
