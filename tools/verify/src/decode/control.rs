//! Loops, branches, teams and calls.

use itertools::{Itertools, izip};
use kiln_ir::DYNAMIC;
use kiln_ir::prelude::*;

use super::{Decoder, integers};
use crate::APPLIED;
use crate::code::{Block, Instruction, Loop, NewLoops, Register, While};
use crate::machine::THREADS;

impl<'c> Decoder<'_, 'c> {
    pub(super) fn control(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (operands, blocks) = (operation.all_operands(), operation.blocks());
        match operation.name_str() {
            "scf.for" if !operation.has_attribute("unsignedCmp") => {
                self.counted(operation, self.all(&operands[..3]).try_into().ok()?, &operands[3..], false)
            }
            "scf.parallel" | "scf.forall" if operation.all_results().iter().all(|it| it.ty().is_scalar()) => {
                let (counters, mut given) =
                    (self.define_all(&blocks[0].arguments()), self.all(&operands).into_iter());
                let [lower, upper, steps] =
                    ["staticLowerBound", "staticUpperBound", "staticStep"].map(|name| {
                        self.mixed(
                            &integers(operation, name).unwrap_or(vec![DYNAMIC; counters.len()]),
                            &mut given,
                        )
                    });
                let ranges = izip!(lower?, upper?, steps?).map(<[Register; 3]>::from);
                let finals =
                    self.nest(operation, &izip!(counters, ranges).collect_vec(), &[], given.collect());
                izip!(operation.all_results(), finals).try_for_each(|(result, it)| self.bind(result, [it]))
            }
            "cf.assert" => {
                let failure = self.nested(Vec::new(), |decoder| {
                    decoder.emit(Instruction::Abort);
                    Vec::new()
                });
                let (condition, sides) = (self.one(operands[0]), Box::new([Block::default(), failure]));
                self.emit(Instruction::If { condition, sides, results: Box::default() });
                Some(())
            }
            "scf.if" => self.branch(operation, self.one(operands[0])),
            "scf.while" => {
                let (initial, test, body) =
                    (self.all(&operands), self.block(blocks[0]), self.block(blocks[1]));
                let results = self.define_all(&operation.all_results());
                self.emit(Instruction::While(Box::new(While { initial, test, body, results })));
                Some(())
            }
            "scf.execute_region" if blocks.len() == 1 => {
                let always = self.constant(-1);
                self.branch(operation, always)
            }
            "omp.parallel" if blocks.len() == 1 && blocks[0].arguments().is_empty() => {
                // Threads run one after the other, which no barrier allows. Any other team has one thread.
                let shares = shared_loops(blocks[0]) == Some(1);
                let outer = std::mem::replace(&mut self.is_in_team, shares);
                let body = self.block(blocks[0]);
                self.is_in_team = outer;
                self.emit(Instruction::Team(Box::new(body)));
                Some(())
            }
            "omp.wsloop" if blocks[0].arguments().is_empty() => {
                let nest = blocks[0].first_operation().filter(|it| it.name_str() == "omp.loop_nest")?;
                let range = self
                    .all(&nest.all_operands())
                    .try_into()
                    .ok()
                    .filter(|_| !nest.has_attribute("loop_inclusive"))?;
                let is_shared = std::mem::take(&mut self.is_in_team);
                let decoded = self.counted(nest, range, &[], is_shared);
                self.is_in_team = is_shared;
                decoded
            }
            "func.call" if !operation.has_attribute("kiln.pure") => self.call(operation),
            _ => None,
        }
    }

    pub(super) fn counted(
        &mut self,
        operation: OperationRef<'c>,
        range: [Register; 3],
        initial: &[Value<'c>],
        is_shared: bool,
    ) -> Option<()> {
        let (initial, body) = (self.all(initial), self.block(operation.blocks()[0]));
        let results = self.define_all(&operation.all_results());
        self.emit(Instruction::For(Box::new(Loop { range, is_shared, initial, body, results })));
        Some(())
    }

    pub(super) fn branch(&mut self, operation: OperationRef<'c>, condition: Register) -> Option<()> {
        let (blocks, outer) = (operation.blocks(), self.region);
        // The regions of a function that this one calls get their reports when it has its own turn.
        let is_own = |function| self.functions.get(&Key(function)) == Some(&0);
        if operation.has_attribute(APPLIED) && operation.ancestors().any(is_own) {
            self.region = Some(self.program.regions.len());
            self.program.regions.push(NewLoops { location: operation.location(), stores: Vec::new() });
        }
        let then = self.block(blocks[0]);
        self.region = outer;
        let sides = Box::new([then, blocks.get(1).map_or_else(Block::default, |&it| self.block(it))]);
        let results = self.define_all(&operation.all_results()).into();
        self.emit(Instruction::If { condition, sides, results });
        Some(())
    }

    fn call(&mut self, call: OperationRef<'c>) -> Option<()> {
        match (call.attribute("callee").ok()?.as_symbol()?.as_str(), &call.all_results()[..]) {
            ("omp_get_max_threads", &[result]) => {
                let threads = self.constant(THREADS);
                self.bind(result, [threads])
            }
            ("omp_get_level", &[result]) => {
                let no = self.constant(0);
                self.bind(result, [no])
            }
            (_, results) => {
                let (callee, site) = (self.symbols.callee(call)?, self.site);
                let function = self.function(callee);
                self.site = site;
                let (arguments, results) =
                    (self.all(&call.all_operands()).into(), self.define_all(results).into());
                self.emit(Instruction::Call { function, arguments, results });
                Some(())
            }
        }
    }
}

/// How many worksharing loops a thread meets in a team's block. `None` if that depends on its way, or if it meets any
/// other construct.
fn shared_loops(block: BlockRef) -> Option<usize> {
    let own = |operation: OperationRef| match operation.name_str() {
        "omp.wsloop" => Some(1),
        "omp.terminator" => Some(0),
        "scf.if" => operation.blocks().into_iter().map(shared_loops).all_equal_value().ok()?,
        name => (!name.starts_with("omp.")).then_some(0),
    };
    block.operations().into_iter().map(own).sum()
}
