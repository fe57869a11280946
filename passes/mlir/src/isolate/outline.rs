//! A module that holds one region alone.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_clay::Outcome;
use kiln_scop::Phase;

use super::{Isolated, call, from_word, is_errno, to_word};
use crate::fault::guarded;
use crate::generate::{self, Builder};
use crate::ir::{Block, Operation, Type, Value};
use crate::{lift, road};

/// The function that takes the recorded words. It hands each scalar result to `kiln_replay_result`.
pub const KERNEL: &str = "kiln_kernel";

/// Generates `outcome` for a region of `module`, and erases the rest of the program. After an error the module is of no use.
pub fn outline(
    module: Operation,
    region: Isolated,
    outcome: &Outcome,
    options: &road::Options,
) -> Result<(), String> {
    module.context().load_dialect("clay");
    let Isolated { lifted, inputs, .. } = region;
    let (first, last) = (lifted.operations[0], lifted.operations[lifted.operations.len() - 1]);
    let (location, end) = (first.location(), last.next().expect("a block has a terminator"));
    let program = lift::functions(module).into_iter().filter(|it| !it.blocks().is_empty()).collect_vec();

    let mut before = Builder::new(location);
    let marker = before.index(0).defining_operation().expect("it is a constant");
    before.finish_before(first);
    let mut after = Builder::new(location);
    for &(result, _) in &lifted.results {
        let word = to_word(&mut after, result);
        call(&mut after, module, "kiln_replay_result", &[word]);
    }
    after.finish_before(end);
    let dependences = outcome.dependences.as_ref().expect("the script was checked");
    let replace = || {
        generate::replace(&lifted, &outcome.scop, &outcome.schedule, dependences, &options.for_generator())
    };
    guarded(|| Phase::Generation.run(&outcome.scop, replace)).flatten()?;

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
    for function in program {
        function.erase();
    }
    Ok(())
}
