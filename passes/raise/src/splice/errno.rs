//! Calls from a kernel, and `errno`. Each thread has its own, so the kernel notes failures in a cell of the caller's.

use itertools::Itertools;
use kiln_llvm::{Builder, Effects, Function, Module, Predicate, Type, Value};

pub fn knows_errno(module: Module) -> bool {
    let triple = module.triple();
    triple.contains("linux") && !triple.contains("android")
}

/// Whether the kernel hands this operand to the function that stands for `instruction`. Constants stay with the
/// instruction, which may need them to be so.
pub fn is_passed(instruction: Value, operand: Value) -> bool {
    let is_callee = instruction.callee().is_some_and(|callee| callee.value() == operand);
    !is_callee && operand.as_integer().is_none() && operand.as_float().is_none()
}

fn location(builder: &Builder) -> Value {
    let module = builder.module;
    let function = module.declare("__errno_location", Type::function(module.pointer(), &[]));
    // As <errno.h> declares it, so that the call can leave a loop. A bare `memory` is `memory(none)`.
    ["memory", "nounwind", "willreturn"].into_iter().for_each(|attribute| function.add(attribute));
    builder.call(function, &[])
}

/// Calls the kernel, and leaves `errno` as the original loops would have.
pub fn call(
    builder: &Builder,
    kernel: Function,
    mut arguments: Vec<Value>,
    opaque: &[(Value, String)],
    has_threads: bool,
) -> Value {
    let (module, int) = (builder.module, builder.module.integer(32));
    if opaque.is_empty() && !has_threads {
        return builder.call(kernel, &arguments);
    }
    let entry = builder.block().function().blocks().next().expect("the function has a body");
    let cell = Builder::at_start(entry).variable(int);
    arguments.extend((!opaque.is_empty()).then_some(cell));
    for (instruction, symbol) in opaque {
        module
            .function(symbol)
            .inspect(|&function| define(function, *instruction, builder.block().function()));
    }
    if !knows_errno(module) {
        return builder.call(kernel, &arguments);
    }
    // Starting threads may set it too.
    let errno = location(builder);
    builder.store(builder.load(int, errno), cell);
    let returned = builder.call(kernel, &arguments);
    builder.store(builder.load(int, cell), errno);
    returned
}

fn define(function: Function, instruction: Value, caller: Function) {
    function.make_internal();
    function.copy_target(caller);
    function.add("alwaysinline");
    let builder = Builder::at_end(function.append_block(), None);
    let mut parameters = function.parameters();
    let cell = parameters.pop().expect("the last parameter is for `errno`");
    let mut parameters = parameters.into_iter();
    let pass = |operand: Value| {
        is_passed(instruction, operand).then(|| parameters.next()).flatten().unwrap_or(operand)
    };
    let operands = instruction.operands().into_iter().map(pass).collect_vec();
    if instruction.effects() != Some(Effects::KilnEffectsErrno) {
        return builder.give_back(builder.repeat(instruction, &operands));
    }
    let (result, has_failed, code) = attempt(&builder, instruction, &operands);
    let [failed, done] = [(); 2].map(|()| function.append_block());
    builder.branch(has_failed, failed, done);
    builder.move_to(failed);
    builder.store_atomically(code, cell);
    builder.jump(done);
    builder.move_to(done);
    builder.give_back(result);
}

/// The result of a call, whether it has failed, and with which code.
fn attempt(builder: &Builder, call: Value, operands: &[Value]) -> (Value, Value, Value) {
    const EDOM: i64 = 33;
    let int = builder.module.integer(32);
    // In this form LLVM can drop the test where it knows the sign, as it does for the source's call.
    if is_square_root(call) {
        return (
            builder.intrinsic("llvm.sqrt", &operands[..1]),
            builder.is_negative(operands[0]),
            int.constant(EDOM),
        );
    }
    let errno = location(builder);
    builder.store(int.constant(0), errno);
    let result = builder.repeat(call, operands);
    let code = builder.load(int, errno);
    (result, builder.compare(Predicate::LLVMIntNE, code, int.constant(0)), code)
}

/// Whether it calls the C library's `sqrt`, which sets `errno` only for a negative number.
pub fn is_square_root(call: Value) -> bool {
    let is_it = |callee: Function| {
        matches!(&*callee.value().name(), "sqrt" | "sqrtf") && callee.is_defined_elsewhere()
    };
    call.callee().is_some_and(is_it)
}
