//! A run of loops that has been raised.

use itertools::Itertools;
use kiln_target::thresholds;

use super::dataflow::{Dataflow, Export};
use super::errno::Clock;
use super::guard::Guard;
use super::memory::Memory;
use super::names;
use super::obstacle::{Result, refuse};
use super::symbolic::Parameters;
use super::translate::Interface;
use crate::ir::*;

/// What it takes to put a kernel in the place of its nest.
pub struct Raised {
    pub location: Option<Location>,
    pub symbol: String,
    /// Why it must stay as it is, although it has a model.
    pub objection: Option<String>,
    /// Why only a script of the user's is to transform it.
    pub exemption: Option<&'static str>,
    /// Whether it lies in a run of loops that has no model as a whole. Such regions are numbered last.
    pub is_remnant: bool,
    pub preheader: Block,
    pub exit: Block,
    pub(crate) blocks: Vec<Block>,
    pub(crate) parameters: Parameters,
    pub(crate) dataflow: Dataflow,
    pub(crate) memory: Memory,
    pub(crate) guard: Guard,
    pub(crate) clock: Clock,
    pub(crate) interface: Interface,
    pub(crate) thresholds: bool,
    pub(crate) fallback_notice: Option<String>,
}

impl Raised {
    /// Whether its sizes are constants, and too small for a schedule to matter.
    pub fn is_small(&self) -> bool {
        self.thresholds
            && self.guard.stores.as_constant().is_some_and(|stores| stores < thresholds::MANY_STORES)
    }

    /// What could not be spliced, or would never pass the guard.
    pub(super) fn check(&mut self) -> Result {
        let stores =
            self.blocks.iter().flat_map(|block| block.body()).filter(|it| it.opcode() == Some(Opcode::Store));
        let targets = stores.filter_map(|store| self.parameters.invariant(store.operand(1))).collect_vec();
        if let Some(&load) =
            self.guard.doubtful.iter().find(|&&it| targets.contains(&self.parameters.operands(it)[0]))
        {
            let name = names::quoted(load, "a value");
            return refuse(
                load,
                format!("a bound or a subscript depends on {name}, which the loops change in memory"),
            );
        }
        for (value, export) in &self.dataflow.exports {
            if matches!(export, Export::Known(form) if value.ty().is_pointer() && self.parameters.base(&form.polynomial).is_none())
            {
                return refuse(*value, "an address is made from an integer");
            }
        }
        Ok(())
    }
}
