//! Calls that report to `kiln profile`.

use inkwell::types::BasicType;
use itertools::Itertools;
use kiln_protocol::profile::{ENTER, LEAVE};

use super::{Basic, Integer};
use crate::ir::*;
use crate::raise::Raised;

/// Calls a function of the runtime, which takes words and may give one.
pub(super) fn call(builder: &Builder, name: &str, words: &[Integer], gives: bool) -> Built<Option<Integer>> {
    let (context, function) = (builder.context(), builder.block().function());
    let parameters = vec![context.i64_type().into(); words.len()];
    let ty = match gives {
        true => context.i64_type().as_basic_type_enum().fn_type(&parameters, false),
        false => context.void_type().fn_type(&parameters, false),
    };
    let words = words.iter().map(|&it| it.into()).collect_vec();
    let call = builder.build_call(function.module().declare(name, ty), &words, "")?;
    Ok(call.try_as_basic_value().basic().map(Basic::into_int_value))
}

pub(super) fn word(builder: &Builder, number: i64) -> Integer {
    builder.context().i64_type().const_int(number as u64, true)
}

/// The one way into some loops, and the blocks that only they lead to.
pub struct Extent {
    pub preheader: Block,
    pub exits: Vec<Block>,
}

impl Raised {
    /// With the ways out that failed checks take, where those lead nowhere else.
    pub fn extent(&self) -> Extent {
        let is_inside = |block: &Block| self.parameters.blocks.contains(block);
        let exits = self.blocks.iter().flat_map(|it| it.successors()).filter(|it| !is_inside(it)).unique();
        Extent {
            preheader: self.preheader,
            exits: exits.filter(|it| it.predecessors().iter().all(is_inside)).collect(),
        }
    }
}

impl Extent {
    /// `None` if other code shares an entry or an exit.
    pub fn of(analyses: Analyses, nest: Loop) -> Option<Extent> {
        let is_inside = |block: &Block| analyses.loops_around(*block).contains(&nest);
        let blocks = nest.header().function().get_basic_block_iter().filter(is_inside);
        let exits = blocks.flat_map(Block::successors).filter(|it| !is_inside(it)).unique().collect_vec();
        let is_closed = exits.iter().flat_map(|it| it.predecessors()).all(|it| is_inside(&it));
        Some(Extent { preheader: nest.preheader().filter(|_| is_closed)?, exits })
    }

    /// Loops that share an exit must be surrounded from the outside in.
    pub fn surround(&self, record: i64) -> Built {
        let builder = Builder::at_end(self.preheader);
        builder.position_before(&self.preheader.get_terminator().expect("the block is complete"));
        let outer = call(&builder, ENTER, &[word(&builder, record)], true)?;
        for exit in &self.exits {
            let is_free = |it: &Instruction| ![Opcode::Phi, Opcode::LandingPad].contains(&it.get_opcode());
            builder.position_before(&exit.get_instructions().find(is_free).expect("the block is complete"));
            call(&builder, LEAVE, outer.as_slice(), false)?;
        }
        Ok(())
    }
}
