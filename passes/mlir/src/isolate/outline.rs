//! A module that holds one region alone.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_codegen::Program;
use kiln_scop::guarded;
use kiln_target::Machine;

use super::{Isolated, call, from_word, is_errno, to_word};
use crate::generate::{self, Builder, Symbols};
use crate::ir::{Block, Operation, Type, Value};
use crate::{Twins, lift};

/// The function that takes the recorded words. It hands each scalar result to `kiln_replay_result`.
pub const KERNEL: &str = "kiln_kernel";

/// A copy of the region's module that has `program` for it, and nothing else of the user's.
pub fn outline(region: &Isolated, program: &Program, machine: Machine) -> Result<Operation, String> {
    let original = region.lifted.first().ancestors().last().expect("it is among its ancestors");
    let module = original.deep_clone();
    let copy = Isolated::new(region.header.clone(), Twins::of(original, module).of_region(&region.lifted));
    guarded(|| cut_down(module, copy, program, machine))
        .flatten()
        .map(|()| module)
        .inspect_err(|_| module.erase())
}

fn cut_down(module: Operation, region: Isolated, program: &Program, machine: Machine) -> Result<(), String> {
    module.context().load_dialect("clay");
    let Isolated { lifted, inputs, .. } = region;
    let (first, last) = (lifted.first(), lifted.last());
    let (location, end) = (first.location(), last.next().expect("a block has a terminator"));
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
    generate::write(&mut symbols, &lifted, program, machine);

    let mut builder = Builder::new(location);
    let as_passed = |it: &Value| {
        if it.ty().is_memref() || is_errno(it.ty()) { it.ty() } else { Type::index(module.context()) }
    };
    let types = inputs.iter().map(as_passed).collect_vec();
    let body: Block = builder.enter(&types);
    let own = |(&input, argument): (&Value, Value)| match input.ty() == argument.ty() {
        true => (input, argument),
        false => (input, from_word(&mut builder, argument, input.ty())),
    };
    let own: HashMap<Value, Value> = inputs.iter().zip(body.arguments()).map(own).collect();
    let new = std::iter::successors(marker.next(), |it| it.next()).take_while(|&it| it != end).collect_vec();
    for operation in new.into_iter().flat_map(|operation| body.append(operation).walk()) {
        for (index, operand) in operation.operands().iter().enumerate() {
            own.get(operand).inspect(|&&argument| operation.set_operand(index, argument));
        }
    }
    builder.create("func.return", &[], &[], &[], &[]);
    let is_closed = generate::capture(body).is_empty();
    module.blocks()[0].append(builder.function(KERNEL, [&types, &[]], &[], &[body]));
    if !is_closed {
        return Err("the new loops use a value that was not recorded".to_owned());
    }
    for function in others {
        function.erase();
    }
    Ok(())
}
