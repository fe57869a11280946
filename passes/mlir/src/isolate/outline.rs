//! A module that holds one region alone.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::Program;
use kiln_scop::guarded;
use kiln_target::Machine;
use melior::dialect::func;

use super::{Isolated, call, from_word, is_errno, to_word};
use crate::emit::{self, Builder, Symbols};
use crate::ir::Module;
use crate::ir::prelude::*;
use crate::{Twins, lift};

/// The function that takes the recorded words. It hands each scalar result to `kiln_replay_result`.
pub const KERNEL: &str = "kiln_kernel";

/// A copy of the region's module that has `program` for it, or else its original loops, and nothing else of the user's.
pub fn outline<'c>(
    region: &Isolated<'c>,
    program: Option<&Program>,
    machine: Machine,
) -> Result<Module<'c>, String> {
    let original = region.lifted.first().ancestors().last().expect("it is among its ancestors");
    let module = original.clone_module();
    let twin = Twins::of(original, module.as_operation()).of_region(&region.lifted);
    let copy = Isolated::new(region.header.clone(), twin);
    guarded(|| cut_down(module.as_operation(), copy, program, machine)).flatten()?;
    Ok(module)
}

fn cut_down<'c>(
    module: OperationRef<'c>,
    region: Isolated<'c>,
    program: Option<&Program>,
    machine: Machine,
) -> Result<(), String> {
    module.borrow_context().get_or_load_dialect("clay");
    let Isolated { lifted, inputs, .. } = region;
    let (first, last) = (lifted.first(), lifted.last());
    let (location, end) = (first.location(), last.next_in_block().expect("a block has a terminator"));
    let others = lift::functions(module).into_iter().filter(|it| !it.blocks().is_empty()).collect_vec();

    let mut before = Builder::new(location);
    let marker = before.index(0).defining_operation().expect("it is a constant");
    before.finish_before(first);
    let mut after = Builder::new(location);
    for &(result, _) in &lifted.results {
        let word = to_word(&mut after, lifted.value(result));
        call(&mut after, module, "kiln_replay_result", &[word]);
    }
    after.finish_before(end);
    let mut symbols = Symbols::default();
    symbols.enter(first);
    program.inspect(|program| _ = emit::write(&mut symbols, &lifted, &[program], machine, false));

    let mut builder = Builder::new(location);
    let as_passed = |it: &Value<'c>| {
        if it.ty().is_mem_ref() || is_errno(it.ty()) { it.ty() } else { Type::index(module.borrow_context()) }
    };
    let types = inputs.iter().map(as_passed).collect_vec();
    let body = builder.enter(&types);
    let own = |(&input, argument): (&Value<'c>, Value<'c>)| match input.ty() == argument.ty() {
        true => (Key(input), argument),
        false => (Key(input), from_word(&mut builder, argument, input.ty())),
    };
    let own: HashMap<Key<Value>, Value> = inputs.iter().zip(body.arguments()).map(own).collect();
    let region = builder.leave();
    module.blocks()[0].append_operation(builder.function(KERNEL, [&types, &[]], region));
    let new = std::iter::successors(marker.next_in_block(), |it| it.next_in_block())
        .take_while(|&it| it != end)
        .collect_vec();
    for operation in new.into_iter().flat_map(|operation| body.adopt(operation).descendants()) {
        for (index, operand) in operation.operands().enumerate() {
            own.get(&Key(operand)).inspect(|&&argument| operation.edit().set_operand(index, argument));
        }
    }
    body.append_operation(func::r#return(&[], location));
    if !emit::capture(body).is_empty() {
        return Err("the new loops use a value that was not recorded".to_owned());
    }
    for function in others {
        // SAFETY: the kernel is closed, and nothing else of the copy is looked at again.
        drop(unsafe { function.detach() });
    }
    Ok(())
}
