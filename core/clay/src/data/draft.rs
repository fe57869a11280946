//! A region as far as a script has changed it.

use std::sync::Arc;

use kiln_scop::{Dependences, Dimension, Schedule, Scop, legality, with_budget};

use super::block::Blocks;
use super::reshaped::Reshaped;
use super::stand_in::StandIn;
use crate::call::{Call, Result};
use crate::{Diagnostic, Options, Span, Storage, limits};

#[derive(Clone, Debug)]
pub struct State {
    pub scop: Arc<Scop>,
    pub schedule: Schedule,
}

pub(crate) struct Draft<'a> {
    pub options: Options<'a>,
    pub scop: Arc<Scop>,
    /// Without the statements that `block` has attached to others.
    pub schedule: Schedule,
    /// After each directive that has run.
    pub states: Vec<State>,
    pub warnings: Vec<Diagnostic>,
    /// Those of `scop`, once they have been asked for.
    dependences: Option<Arc<Dependences>>,
    pub blocks: Blocks,
    pub stand_ins: Vec<StandIn>,
    pub reshaped: Vec<Reshaped>,
    /// The directives before this index are known to be legal.
    pub settled: usize,
    /// The index of the written directive at hand.
    pub current: usize,
}

impl<'a> Draft<'a> {
    pub fn new(scop: &Scop, options: Options<'a>) -> Draft<'a> {
        Draft {
            options,
            scop: Arc::new(scop.clone()),
            schedule: scop.original.clone(),
            states: Vec::new(),
            warnings: Vec::new(),
            dependences: options.dependences.cloned().map(Arc::new),
            blocks: Blocks::default(),
            stand_ins: Vec::new(),
            reshaped: Vec::new(),
            settled: 0,
            current: 0,
        }
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(span, message).in_directive(self.current));
    }

    pub fn is_managed(&self) -> bool {
        self.options.storage == Storage::Managed
    }

    pub fn dependences(&mut self) -> kiln_scop::Result<Arc<Dependences>> {
        let is_copied = |array| self.stand_ins.iter().any(|it| it.array == array || it.original == array);
        let is_managed = self.is_managed();
        let find = |scop| Dependences::moving(scop, |array| is_managed && !is_copied(array));
        let found = match self.dependences.take() {
            Some(known) => known,
            None => Arc::new(with_budget(limits::OPERATIONS, || find(&self.scop))?),
        };
        Ok(self.dependences.insert(found).clone())
    }

    /// Rewriting declared arrays may change what the program means. If the schedule is legal so far, the new
    /// meaning is that of the present order, so that an array may be contracted after a fusion.
    pub(super) fn settle(&mut self, call: &Call) -> Result {
        let mut order = self.blocks.expand(&self.schedule);
        if self.options.skip_check || order == self.scop.original {
            return Ok(());
        }
        let dependences = self.dependences().map_err(|why| call.error(why))?;
        if call.decide(|| legality::check(&self.scop, &dependences, &order))?.is_none() {
            let dimensions = order.pieces.iter_mut().flat_map(|piece| &mut piece.dimensions);
            dimensions
                .for_each(|dimension| *dimension = Dimension::new(dimension.expr.clone(), &dimension.name));
            self.edit_scop().original = order;
            self.settled = self.states.len();
        }
        Ok(())
    }

    pub(super) fn edit_scop(&mut self) -> &mut Scop {
        self.dependences = None;
        Arc::make_mut(&mut self.scop)
    }
}
