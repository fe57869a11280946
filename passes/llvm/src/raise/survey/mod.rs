//! A function's regions, and the nests that are in none.

mod irregular;
mod stages;
mod strides;

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use kiln_nest::{Nest, Obstacle, Reach};
use kiln_scop::{Found, Host, Region, guarded, with_budget};

use super::dataflow::{Action, Dataflow};
use super::flow::Flow;
use super::folding::Foldable;
use super::raised::{Raised, Rank};
use super::translate::in_source;
use super::{calls, limits, prepare};
use crate::ir::*;

pub struct Options {
    /// The kernels' symbols start with this, which no other symbol of the module may.
    pub prefix: String,
    /// Whether small sizes take the original loops.
    pub thresholds: bool,
    /// Whether new loops may start any.
    pub threads: bool,
    /// Whether the program says so on its standard error when it takes the original loops.
    pub traces_fallbacks: bool,
}

pub struct Survey {
    /// What the regions lie in. It is in the function's module, and is either erased or put in its place.
    pub copy: Function,
    /// The affine ones in the order in which they run, and then the others.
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
    let flow = Rc::new(Flow::of(analyses, copy, Reach::Affine));
    let loops = flow.order.iter().filter_map(|&block| analyses.loop_headed_by(block));
    let children = loops.into_group_map_by(|it| it.parent());
    let survey = Survey { copy, regions: Vec::new(), misses: Vec::new(), prefix: options.prefix.clone() };
    let name = function.value().source_name();
    let foldable = Foldable::of(analyses, function, copy);
    let mut finder = RegionFinder {
        analyses,
        options,
        name,
        foldable,
        flow,
        children,
        without_model: HashSet::new(),
        units: Vec::new(),
        joins_twins: false,
        survey,
    };
    kiln_scop::find_regions(&mut finder);
    finder.take_irregular();
    prepare::erase_marks(copy);
    // One of flang's versions of a loop may be refused, and another taken.
    let Survey { regions, misses, .. } = &mut finder.survey;
    let has_versions = copy.module().is_fortran();
    misses.retain(|miss| {
        !has_versions || miss.location.is_none() || regions.iter().all(|it| it.1.location != miss.location)
    });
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

struct RegionFinder<'a> {
    analyses: Analyses,
    options: &'a Options,
    name: String,
    foldable: Foldable,
    flow: Rc<Flow>,
    children: HashMap<Option<Loop>, Vec<Loop>>,
    /// Runs that can be raised, and not modelled.
    without_model: HashSet<Loop>,
    /// What the region at hand takes to be 1.
    units: Vec<Value>,
    /// Whether it takes a pointer that is read before it and in it to be one.
    joins_twins: bool,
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

    fn may_join(&self, shorter: &Found<Self>, longer: &[Loop], ties: &Raised) -> Result<(), &'static str> {
        let fits =
            fit_together(&shorter.ties, ties) && longer.iter().map(|&it| self.is_remnant(it)).all_equal();
        fits.then_some(()).ok_or("with the next loop, it would be too large")
    }

    fn joined_statements(&self) -> usize {
        usize::MAX
    }

    fn has_no_model(&mut self, run: &[Loop], length: usize) {
        if self.is_remnant(run[0]) || self.flow.is_irregular() {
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
            let rank = if self.is_remnant(span[0]) { Rank::Remnant } else { Rank::Affine };
            self.survey.regions.push((Arc::new(region), Raised { rank, ..ties }));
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
}
