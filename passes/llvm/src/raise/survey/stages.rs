//! Takes one run of loops through the stages of raising.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_nest::Nest;
use kiln_nest::limits::STATEMENTS;

use super::{RegionFinder, stores};
use crate::ir::*;
use crate::raise::errno::{self, Clock};
use crate::raise::flow::reachable;
use crate::raise::guard::{self, Guard};
use crate::raise::inspection::inspection;
use crate::raise::memory::{self, Entries, Memory};
use crate::raise::obstacle::{Result, refuse};
use crate::raise::raised::{Raised, Rank};
use crate::raise::ranges::Ranges;
use crate::raise::symbolic::{Evaluator, Parameter, Parameters};
use crate::raise::translate::translate;
use crate::raise::{calls, dataflow, names, structuring, twins};

impl RegionFinder<'_> {
    pub(super) fn raise(&self, loops: &[Loop]) -> Result<(Nest, Raised)> {
        let (analyses, flow, module) = (self.analyses, &self.flow, self.survey.copy.module());
        let (first, last) = (loops[0], loops[loops.len() - 1]);
        let items = structuring::items(flow, first, last)?;
        let (preheader, exit) = (flow.loop_blocks(first)?.preheader, flow.loop_blocks(last)?.exit);
        let links =
            loops.iter().tuple_windows().flat_map(|(&left, &right)| self.between(left, right)).concat();
        let blocks = loops.iter().flat_map(|&it| flow.blocks(it)).copied().chain(links);
        let blocks = blocks.sorted_by_key(|&it| flow.place(it)).collect_vec();

        let others = self.survey.regions.iter().map(|it| &it.1.blocks).filter(|it| !it.contains(&blocks[0]));
        let closed = others.flatten().copied().collect();
        let mut evaluator = Evaluator::new(flow.clone(), module, Parameters::new(flow, &blocks, &closed));
        if self.joins_twins {
            evaluator.parameters.adopted = twins::fresh(preheader);
        }
        evaluator.parameters.units =
            self.units.iter().filter_map(|&it| evaluator.parameters.invariant(it)).collect();
        if evaluator.parameters.is_fortran {
            evaluator.parameters.find_descriptors(&blocks, &evaluator.module);
        }
        let used_later = used_later(&blocks, &evaluator.parameters.blocks, exit)?;
        let dataflow = dataflow::build(&mut evaluator, &items, &used_later)?;
        if stores(&dataflow) > STATEMENTS {
            return refuse(first.header().terminator(), format!("it has more than {STATEMENTS} stores"));
        }
        let (mut parameters, mut ranges) = (evaluator.parameters, Ranges::default());
        let mut memory = memory::arrays(&dataflow, &evaluator.module, &mut parameters, &mut ranges)?;
        let guard = guard::guard(&dataflow, preheader, &mut parameters, &mut ranges)?;
        for parameter in &parameters.all {
            if let &Parameter::Width([row, _]) = parameter {
                memory.measured.insert(row, Entries::of(row, &parameters, &mut ranges)?);
            }
        }
        let inspection = inspection(&dataflow, &memory, &parameters, &guard)?;
        let symbol = format!("{}{}", self.options.prefix, self.survey.regions.len());
        errno::check(&blocks, &dataflow, &mut parameters, &guard.calls)?;
        let (clock, is_hosted) = (Clock::of(&dataflow, &mut ranges)?, self.survey.copy.is_hosted());
        let objection = self
            .foldable
            .objection(&blocks)
            .or_else(|| cannot_be_spliced(&blocks, &guard, &memory, is_hosted));
        let (nest, interface) = translate(&dataflow, &memory, &parameters, &clock, &symbol);
        let (location, thresholds) = (first.location(), self.options.thresholds);
        let line = location.map_or(String::new(), |it| format!(" at line {}", it.get_line()));
        let notice = format!("kiln: `{}` runs its original loops{line}\n", self.name);
        let mut raised = Raised {
            location,
            symbol,
            objection,
            exemption: exemption(analyses, &blocks),
            rank: Rank::Affine,
            preheader,
            exit,
            place: flow.place(blocks[0]),
            blocks,
            parameters,
            dataflow,
            memory,
            guard,
            inspection,
            clock,
            interface,
            thresholds,
            fallback_notice: self.options.traces_fallbacks.then_some(notice),
        };
        raised.check().map(|()| (nest, raised))
    }
}

/// The region's values that code behind `exit` uses. What only a failed check leads to has the original loops' values.
fn used_later(blocks: &[Block], region: &HashSet<Block>, exit: Block) -> Result<Vec<Value>> {
    let ways_out =
        blocks.iter().flat_map(|it| it.successors()).filter(|it| !region.contains(it)).collect_vec();
    let failures = ways_out.iter().copied().filter(|&it| it != exit).collect_vec();
    if exit.predecessors().len() > 1 {
        return refuse(blocks[0].terminator(), "a failed check leads to the code behind the loops");
    }
    let behind =
        (!failures.is_empty()).then(|| [vec![exit], failures].map(|starts| reachable(starts, region)));
    let mut found = Vec::new();
    for value in blocks.iter().flat_map(|block| block.instructions()) {
        let mut users =
            value.uses().into_iter().map(|it| it.2).filter(|it| !region.contains(it)).collect_vec();
        if let Some([later, failing]) = &behind {
            users.retain(|it| later.contains(it));
            if users.iter().any(|it| failing.contains(it)) {
                return refuse(value, "what handles a failed check uses a value of the loops");
            }
        }
        found.extend((!users.is_empty()).then_some(value));
    }
    Ok(found)
}

fn exemption(analyses: Analyses, blocks: &[Block]) -> Option<&'static str> {
    if blocks.iter().filter_map(|&it| analyses.loop_headed_by(it)).any(Loop::is_exempt) {
        return Some("a pragma forbids transforming one of its loops");
    }
    blocks.iter().all(|&it| analyses.is_cold(it)).then_some("the profile says that it hardly runs")
}

/// Why a region that has a model can have no kernel all the same.
fn cannot_be_spliced(blocks: &[Block], guard: &Guard, memory: &Memory, is_hosted: bool) -> Option<String> {
    // Only addresses in ordinary memory can be compared with those of the arrays.
    if let Some(&load) = guard.doubtful.iter().find(|load| !load.operand(0).ty().is_pointer()) {
        let name = names::quoted(load, "a value");
        return Some(format!("a bound or a subscript depends on {name}, in another address space"));
    }
    if !is_hosted && memory.arrays.iter().any(|it| it.table.is_some()) {
        return Some("the test of its rows needs `malloc`, which freestanding code does not have".to_owned());
    }
    let lacks_errno = !is_hosted && blocks.iter().flat_map(|it| it.body()).any(calls::sets_errno);
    lacks_errno.then(|| "a call may set `errno`, which freestanding code does not have".to_owned())
}
