//! A function's regions, and the nests that are in none.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use kiln_nest::limits::STATEMENTS;
use kiln_nest::{Nest, Obstacle};
use kiln_scop::{Found, Host, Region, guarded, with_budget};

use super::dataflow::{self, Action, Dataflow};
use super::errno::{self, Clock};
use super::folding::Foldable;
use super::guard::{self, Guard};
use super::memory;
use super::obstacle::{Result, refuse};
use super::raised::Raised;
use super::ranges::Ranges;
use super::structuring::{self, LoopBlocks};
use super::symbolic::{Evaluator, Parameters};
use super::translate::{in_source, translate};
use super::{calls, limits, names, prepare};
use crate::ir::*;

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
    pub regions: Vec<(Arc<Region>, Raised)>,
    pub misses: Vec<Miss>,
    prefix: String,
}

impl Survey {
    /// `None` unless this is the symbol of one of its kernels, or of a function that was made for one.
    pub fn without_prefix<'a>(&self, symbol: &'a str) -> Option<&'a str> {
        symbol.strip_prefix(&self.prefix)
    }
}

/// A nest that is in no region.
#[derive(Clone)]
pub struct Miss {
    pub nest: Loop,
    pub location: Option<Location>,
    pub reason: String,
}

pub fn survey(analyses: Analyses, function: Function, options: &Options) -> Survey {
    let copy = prepare::tidy_copy(analyses, function);
    let order = in_running_order(copy);
    let loops = order.iter().filter_map(|&block| analyses.loop_headed_by(block));
    let children = loops.into_group_map_by(|it| it.parent());
    let survey = Survey { copy, regions: Vec::new(), misses: Vec::new(), prefix: options.prefix.clone() };
    let name = function.value().source_name();
    let foldable = Foldable::of(analyses, function, copy);
    let mut finder = RegionFinder {
        analyses,
        options,
        name,
        foldable,
        order,
        children,
        closed: HashSet::new(),
        without_model: HashSet::new(),
        survey,
    };
    kiln_scop::find_regions(&mut finder);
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

fn fit_together(shorter: &Raised, longer: &Raised) -> bool {
    let [all, old] = [longer, shorter].map(|it| local_bytes(&it.blocks));
    stores(&longer.dataflow) <= limits::JOINED_STORES
        && all - old.max(all - old) <= limits::JOINED_LOCAL_BYTES
}

fn exemption(analyses: Analyses, blocks: &[Block]) -> Option<&'static str> {
    if blocks.iter().filter_map(|&it| analyses.loop_headed_by(it)).any(Loop::is_exempt) {
        return Some("a pragma forbids transforming one of its loops");
    }
    blocks.iter().all(|&it| analyses.is_cold(it)).then_some("the profile says that it hardly runs")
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
    children: HashMap<Option<Loop>, Vec<Loop>>,
    closed: HashSet<Block>,
    /// Runs that can be raised, and not modelled.
    without_model: HashSet<Loop>,
    survey: Survey,
}

impl Host for RegionFinder<'_> {
    type Item = Loop;
    type Ties = Raised;

    fn runs(&mut self, parent: Option<Loop>) -> Vec<Vec<Loop>> {
        let siblings = self.children.get(&parent).map_or(&[][..], Vec::as_slice);
        siblings.chunk_by(|&left, &right| self.between(left, right).is_some()).map(Vec::from).collect()
    }

    fn is_loop(&self, _: Loop) -> bool {
        true
    }

    fn is_promising(&self, run: &[Loop]) -> bool {
        run.iter().any(|loop_| self.is_nest(loop_))
    }

    fn translate(&mut self, span: &[Loop]) -> Result<(Nest, Raised), Obstacle> {
        let raised = with_budget(limits::ISL_OPERATIONS, || self.raise(span));
        raised.map_err(|it| Obstacle {
            culprit: in_source(it.culprit.and_then(Value::location)),
            reason: it.reason,
        })
    }

    fn may_join(&self, shorter: &Found<Self>, longer: &[Loop], ties: &Raised) -> bool {
        fit_together(&shorter.ties, ties) && longer.iter().map(|&it| self.is_remnant(it)).all_equal()
    }

    fn joined_statements(&self) -> usize {
        usize::MAX
    }

    fn has_no_model(&mut self, run: &[Loop], length: usize) {
        if self.is_remnant(run[0]) {
            return;
        }
        let raised =
            (length..=run.len()).map_while(|length| guarded(|| self.translate(&run[..length])).ok()?.ok());
        let pairs = raised.map(|it| Rc::new(it.1)).tuple_windows();
        let more = pairs.take_while(|(shorter, longer)| fit_together(shorter, longer)).count();
        self.without_model.extend(&run[..length + more]);
    }

    fn accept(&mut self, Found { span, region, ties }: Found<Self>) {
        if self.is_promising(&span) {
            self.closed.extend(&ties.blocks);
            self.survey
                .regions
                .push((Arc::new(region), Raised { is_remnant: self.is_remnant(span[0]), ..ties }));
        }
    }

    fn refuse(&mut self, nest: Loop, obstacle: Obstacle) {
        let (location, reason) = (nest.location(), obstacle.seen_from(in_source(nest.location()).as_ref()));
        self.survey.misses.extend(self.is_nest(&nest).then_some(Miss { nest, location, reason }));
    }
}

impl RegionFinder<'_> {
    fn is_remnant(&self, loop_: Loop) -> bool {
        successors(Some(loop_), |it| it.parent()).any(|it| self.without_model.contains(&it))
    }

    /// Single loops are LLVM's to vectorize, unless they stand next to a nest.
    fn is_nest(&self, loop_: &Loop) -> bool {
        self.children.contains_key(&Some(*loop_))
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

    fn raise(&self, loops: &[Loop]) -> Result<(Nest, Raised)> {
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
        if stores(&dataflow) > STATEMENTS {
            return refuse(first.header().terminator(), format!("it has more than {STATEMENTS} stores"));
        }
        let (mut parameters, mut ranges) = (evaluator.parameters, Ranges::default());
        let memory = memory::arrays(&dataflow, &evaluator.module, &mut parameters, &mut ranges)?;
        let guard = guard::guard(&dataflow, &mut parameters, &mut ranges)?;
        let symbol = format!("{}{}", self.options.prefix, self.survey.regions.len());
        errno::check(&blocks, &dataflow, &mut parameters, &guard.calls)?;
        let (clock, is_hosted) = (Clock::of(&dataflow, &mut ranges)?, self.survey.copy.is_hosted());
        let objection =
            self.foldable.objection(&blocks).or_else(|| cannot_be_spliced(&blocks, &guard, is_hosted));
        let (nest, interface) = translate(&dataflow, &memory, &parameters, &clock, &symbol);
        let (preheader, exit) = (LoopBlocks::of(first)?.preheader, LoopBlocks::of(last)?.exit);
        let (location, thresholds) = (first.location(), self.options.thresholds);
        let line = location.map_or(String::new(), |it| format!(" at line {}", it.get_line()));
        let notice = format!("kiln: `{}` runs its original loops{line}\n", self.name);
        let fallback_notice = self.options.traces_fallbacks.then_some(notice);
        let mut raised = Raised {
            location,
            symbol,
            objection,
            exemption: exemption(analyses, &blocks),
            is_remnant: false,
            preheader,
            exit,
            blocks,
            parameters,
            dataflow,
            memory,
            guard,
            clock,
            interface,
            thresholds,
            fallback_notice,
        };
        raised.check().map(|()| (nest, raised))
    }
}
