//! Makes a module report to `kiln profile`. `kiln cc` links the probes' runtime into its LLVM IR.

use itertools::Itertools;
use kiln_driver::{Options, Plan};
use kiln_protocol::profile::{ENTER, LEAVE, Layout, Nest, UNIT, Unit};
use melior::dialect::llvm;
use melior::ir::attribute::{StringAttribute, TypeAttribute};

use crate::emit::{Builder, Symbols};
use crate::ir::prelude::*;
use crate::ir::{Region, ods};
use crate::lift::Survey;

/// Puts probes around each region and each refused loop, before any is replaced.
pub fn surround(survey: &Survey) {
    let (mut layout, mut symbols) = (Layout::default(), Symbols::default());
    let refused = survey.refused.iter().map(|&(nest, _)| (nest, nest, 0));
    for (first, last, sizes) in
        refused.chain(survey.regions.iter().map(|it| (it.first(), it.last(), it.parameters.len())))
    {
        symbols.enter(first);
        let (mut before, mut after) = (Builder::new(first.location()), Builder::new(first.location()));
        let record = before.index(layout.add(sizes));
        let outer = before.probe(&mut symbols, ENTER, &[record], 1);
        before.finish_before(first);
        after.probe(&mut symbols, LEAVE, &outer, 0);
        after.finish_before(last.next_in_block().expect("a block has a terminator"));
    }
}

pub fn refused_nests(survey: &Survey) -> Vec<Nest> {
    let nest = |(nest, why): &(OperationRef, String)| {
        let function = nest.ancestors().find(|it| it.is_isolated()).and_then(|it| it.symbol());
        Nest::left_alone(nest.location().in_source().as_ref(), &function.unwrap_or_default(), why)
    };
    survey.refused.iter().map(nest).collect()
}

/// Adds the global that tells `kiln profile` of the nests.
pub fn describe(module: OperationRef, refused: Vec<Nest>, plan: &Plan, options: &Options) {
    let nests = refused.into_iter().chain(plan.regions.iter().map(|it| Nest::of(it, options))).collect_vec();
    let Some(source) = nests.first().map(|it| it.file.clone()) else { return };
    let (context, text) = (module.borrow_context(), Unit { source, nests }.text() + "\0");
    context.get_or_load_dialect("llvm");
    let global = ods::llvm::GlobalOperation::builder(context, module.location())
        .initializer(Region::new())
        .global_type(TypeAttribute::new(llvm::r#type::array(integer_type(context, 8), text.len() as u32)))
        .sym_name(StringAttribute::new(context, UNIT))
        .linkage(llvm::attributes::linkage(context, llvm::attributes::Linkage::External))
        .constant(Attribute::unit(context))
        .value(string_attribute(context, &text));
    module.blocks()[0].append_operation(global.build().into());
}
