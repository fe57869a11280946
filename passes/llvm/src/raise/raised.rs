//! A run of loops that has been raised.

use itertools::Itertools;
use kiln_target::thresholds;

use super::dataflow::{Dataflow, Export};
use super::errno::Clock;
use super::guard::Guard;
use super::inspection::Inspection;
use super::memory::Memory;
use super::names;
use super::obstacle::{Result, refuse};
use super::symbolic::{Parameter, Parameters};
use super::translate::Interface;
use crate::ir::*;

/// Scripts number a function's regions in this order, and then in that of the text. So a region keeps its number when
/// Kiln comes to take loops of a later rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Affine,
    /// It lies in a run of affine loops that has no model as a whole.
    Remnant,
    Irregular,
    /// A second region of the same loops, for the usual strides and lower bounds, or with two arrays taken as one.
    Again,
    SingleLoop,
}

/// What it takes to put a kernel in the place of its nest.
pub struct Raised {
    pub location: Option<Location>,
    pub symbol: String,
    /// Why it must stay as it is, although it has a model.
    pub objection: Option<String>,
    /// Why only a script of the user's is to transform it.
    pub exemption: Option<&'static str>,
    pub rank: Rank,
    pub preheader: Block,
    pub exit: Block,
    /// The header of its first loop comes first.
    pub blocks: Vec<Block>,
    /// That header's, in the order in which blocks run.
    pub place: usize,
    pub(crate) parameters: Parameters,
    pub(crate) dataflow: Dataflow,
    pub(crate) memory: Memory,
    pub(crate) guard: Guard,
    pub(crate) inspection: Inspection,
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

    pub fn is_irregular(&self) -> bool {
        self.rank >= Rank::Irregular
    }

    pub fn overlaps(&self, other: &Raised) -> bool {
        self.blocks.contains(&other.blocks[0]) || other.blocks.contains(&self.blocks[0])
    }

    /// Whether the other region lies in its original loops, and so runs only where this one falls back.
    pub fn holds(&self, other: &Raised) -> bool {
        self.overlaps(other) && (self.blocks.len(), self.rank) > (other.blocks.len(), other.rank)
    }

    /// Whether it takes a value of the other region's loops that the other's kernel would not give.
    pub(super) fn looks_into(&self, other: &Raised) -> bool {
        let is_exported = |value: Value| other.dataflow.exports.iter().any(|it| it.0 == value);
        let is_lost = |it: &Parameter| matches!(*it, Parameter::Value(it) if other.parameters.is_inside(it) && !is_exported(it));
        !self.overlaps(other) && self.parameters.all.iter().any(is_lost)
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
            let forms = match export {
                Export::Known(form) => std::slice::from_ref(form),
                Export::Swapped(forms, _) => forms,
                Export::Result(_) => &[],
            };
            if value.ty().is_pointer()
                && forms.iter().any(|it| self.parameters.base(&it.polynomial).is_none())
            {
                return refuse(*value, "an address is made from an integer");
            }
            let mut values = forms.iter().flat_map(|it| self.parameters.values(&it.polynomial));
            if values.any(|it| it.opcode() == Some(Opcode::Alloca) && self.parameters.is_inside(it)) {
                return refuse(*value, "memory from `alloca` is used after the loops");
            }
        }
        Ok(())
    }
}
