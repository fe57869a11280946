//! Finds the longest runs of loops that can be modelled together.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_dialect::{APPLIED, SCRIPT};
use kiln_scop::{Dependences, with_budget};

use super::assemble::assemble;
use super::names::Sources;
use super::walk::{self, Obstacle, access_parts, viewed_memref};
use super::{Lifted, limits};
use crate::fault::guarded;
use crate::ir::{Block, Location, Operation, Value};

/// What one function holds, in the order of its text.
pub struct Function {
    pub name: String,
    pub operation: Operation,
    /// A region may use the results of earlier ones, so they are to be replaced from the last to the first.
    pub regions: Vec<Lifted>,
    pub refusals: Vec<Refusal>,
}

/// A loop that is in no region.
pub struct Refusal {
    pub location: Location,
    pub reason: String,
}

/// Changes nothing.
pub fn survey(module: Operation, sources: &mut Sources) -> Vec<Function> {
    functions(module).into_iter().map(|function| survey_function(function, sources)).collect()
}

/// Those whose loops are Kiln's business, in the order of the text.
pub fn functions(module: Operation) -> Vec<Operation> {
    let functions = module.walk().into_iter().filter(|operation| operation.name() == "func.func");
    functions.filter(|function| !function.ancestors().any(is_for_a_device)).collect()
}

/// The nests that [`survey`] does not look at.
pub(crate) fn foreign_nests(module: Operation) -> Vec<Refusal> {
    let refusal = |nest: Operation| {
        let owner = nest.ancestors().find(|it| it.is_isolated());
        let host = nest.ancestors().find(|&it| is_for_a_device(it)).or(owner)?;
        let mut around = nest.ancestors().skip(1).take_while(|&it| it != host);
        (host.name() != "func.func" && !around.any(|it| is_affine_loop(&it))).then(|| Refusal {
            location: nest.location(),
            reason: format!("it is in `{}`, and Kiln takes only the host's `func.func`", host.name()),
        })
    };
    module.walk().into_iter().filter(is_affine_loop).filter_map(refusal).collect()
}

pub fn survey_function(operation: Operation, sources: &mut Sources) -> Function {
    let name = raised_from(operation).or(operation.symbol()).unwrap_or_default();
    let function = Function { name, operation, regions: Vec::new(), refusals: Vec::new() };
    let mut search = Search { function, sources, results: HashSet::new() };
    operation.blocks().into_iter().for_each(|block| search.block(block, 0, false));
    search.function
}

/// The C or C++ function that the clang plugin has taken this one's loops from.
pub fn raised_from(function: Operation) -> Option<String> {
    function.attribute("kiln.raised_from")?.as_string()
}

impl Function {
    /// clang falls back on a raised function as a whole, so it must be just one region. Says why it is not.
    pub fn why_partial(&self) -> Option<String> {
        let many = || (self.regions.len() > 1).then(|| "its loops have too many statements".to_owned());
        self.refusals.first().map(|refusal| refusal.reason.clone()).or_else(many)
    }
}

impl Lifted {
    pub(crate) fn is_raised(&self) -> bool {
        self.operations[0].ancestors().any(|it| raised_from(it).is_some())
    }

    /// Whether there is a `malloc` to call.
    pub(crate) fn has_heap(&self) -> bool {
        self.operations[0].ancestors().all(|it| it.attribute("kiln.no_heap").is_none())
    }

    /// Why the host wants the region to stay as it is, whatever its script.
    pub(crate) fn objection(&self) -> Option<String> {
        self.operations[0].ancestors().find_map(|it| it.attribute("kiln.objection")?.as_string())
    }
}

fn is_for_a_device(operation: Operation) -> bool {
    operation.name().starts_with("gpu.")
}

fn is_affine_loop(operation: &Operation) -> bool {
    matches!(operation.name(), "affine.for" | "affine.parallel")
}

struct Search<'a> {
    function: Function,
    sources: &'a mut Sources,
    /// The results of the regions so far.
    results: HashSet<Value>,
}

impl Search<'_> {
    /// `explained` says that a loop of another dialect around the block has had its remark.
    fn block(&mut self, block: Block, nesting: usize, explained: bool) {
        let operations = block.operations();
        let mut rest = &operations[..];
        while let Some(&first) = rest.first() {
            match is_affine_loop(&first).then(|| self.lift(&rest[..1])) {
                Some(Ok(nest)) => {
                    let region = self.extend(nest, rest);
                    rest = &rest[region.operations.len()..];
                    self.results.extend(region.results.iter().map(|result| result.0));
                    self.function.regions.push(region);
                    continue;
                }
                Some(Err(obstacle)) => self.refuse(first, obstacle),
                None => {}
            }
            self.descend(first, nesting, explained);
            rest = &rest[1..];
        }
    }

    fn descend(&mut self, operation: Operation, nesting: usize, explained: bool) {
        let (name, blocks) = (operation.name(), operation.blocks());
        if blocks.is_empty()
            || operation.is_isolated()
            || is_for_a_device(operation)
            || operation.attribute(APPLIED).is_some()
        {
            return;
        }
        let mut remark =
            |reason| self.function.refusals.push(Refusal { location: operation.location(), reason });
        if nesting == limits::NESTING {
            return remark(format!("it is nested more than {} deep", limits::NESTING));
        }
        let is_linalg = name.starts_with("linalg.");
        let is_loop = is_linalg || matches!(name, "scf.for" | "scf.while" | "scf.parallel" | "scf.forall");
        if is_loop && !explained {
            let advice = if is_linalg { "; `convert-linalg-to-affine-loops` makes one of it" } else { "" };
            remark(format!("`{name}` is not an affine loop{advice}"));
        }
        blocks.into_iter().for_each(|block| self.block(block, nesting + 1, explained || is_loop));
    }

    /// Adds the following nests of `operations`, which starts with `region`, for as long as that works.
    fn extend(&mut self, mut region: Lifted, operations: &[Operation]) -> Lifted {
        // Whoever raised a function has chosen its extent already.
        let is_raised = raised_from(self.function.operation).is_some();
        while let Some(gap) = operations[region.operations.len()..].iter().position(is_affine_loop) {
            let span = &operations[..=region.operations.len() + gap];
            let (old, new) = span.split_at(region.operations.len());
            let has_own_script = span[span.len() - 1].attribute(SCRIPT).is_some();
            match (!has_own_script && !share_memory_through_views(old, new)).then(|| self.lift(span)) {
                Some(Ok(longer)) if longer.bodies.len() <= limits::JOINED_STATEMENTS || is_raised => {
                    region = longer
                }
                _ => break,
            }
        }
        region
    }

    fn lift(&mut self, span: &[Operation]) -> walk::Result<Lifted> {
        let lift = || {
            let lifted = assemble(span, walk::trace(span, &self.results, self.sources)?, self.sources)?;
            match Dependences::can_be_listed(&lifted.scop) {
                true => Ok(lifted),
                false => walk::refuse(span[0], "too many pairs of its accesses may touch the same cell"),
            }
        };
        guarded(|| with_budget(limits::ISL_OPERATIONS, lift))
            .unwrap_or_else(|fault| walk::refuse(span[0], fault))
    }

    fn refuse(&mut self, nest: Operation, obstacle: Obstacle) {
        let elsewhere = obstacle.culprit.position().filter(|_| obstacle.culprit != nest.location());
        let line = elsewhere.map_or(String::new(), |position| format!(" (line {})", position.line));
        self.function.refusals.push(Refusal { location: nest.location(), reason: obstacle.reason + &line });
    }
}

/// Whether one side writes a buffer that the other sees through another view. As one region, they would fail the
/// overlap test on every run.
fn share_memory_through_views(left: &[Operation], right: &[Operation]) -> bool {
    let accesses = |span: &[Operation]| {
        let parts = span.iter().flat_map(|operation| operation.walk()).filter_map(access_parts).unique();
        parts.map(|(memref, writes)| (memref, viewed_memref(memref), writes)).collect_vec()
    };
    let (left, right) = (accesses(left), accesses(right));
    let mut pairs = left.iter().cartesian_product(&right);
    pairs.any(|(left, right)| left.0 != right.0 && left.1 == right.1 && (left.2 || right.2))
}
