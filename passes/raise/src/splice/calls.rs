//! The call of a kernel, and the calls from it. Each thread has an `errno` of its own, so the kernel notes failures in
//! a record of words: the latest failure as its time above its code, and then the settings of the clock.

use itertools::Itertools;
use kiln_llvm::Opcode::*;
use kiln_llvm::Predicate::*;
use kiln_llvm::{Builder, Function, PointerUse, Type, Value};

use crate::errno::{self, Clock};
use crate::text::Call;

/// Linux has no code that needs more.
pub const CODE_BITS: i64 = 8;

/// Whether the kernel hands this operand to the function that stands for `instruction`. Constants stay with the
/// instruction, which may need them to be so.
pub fn is_passed(instruction: Value, operand: Value) -> bool {
    let is_callee = instruction.callee().is_some_and(|callee| callee.value() == operand);
    !is_callee && operand.as_integer().is_none() && operand.as_float().is_none()
}

fn errno(builder: &Builder) -> Value {
    let module = builder.module;
    let function = module.declare("__errno_location", Type::function(module.pointer(), &[]));
    // As <errno.h> declares it, so that the call can leave a loop. A bare `memory` is `memory(none)`.
    ["memory", "nounwind", "willreturn"].into_iter().for_each(|attribute| function.add(attribute));
    builder.call(function, &[])
}

fn word(builder: &Builder, record: Value, number: usize) -> Value {
    builder.advance(record, builder.module.integer(64).constant(8 * number as i64))
}

/// Whether it, or a task of its, calls the C library or the OpenMP runtime. Either may set `errno`.
fn calls_out(function: Function) -> bool {
    let mut callees = function.instructions().filter_map(Value::callee);
    callees.any(|it| {
        if it.is_defined_elsewhere() { !it.value().name().starts_with("llvm.") } else { calls_out(it) }
    })
}

/// The function to call in place of `kernel`, which leaves `errno` as the original loops would. It takes `arguments`:
/// the kernel's, with the settings of the clock in place of the record.
pub fn entry(
    kernel: Function,
    arguments: &[Value],
    calls: &[Call],
    clock: &Clock,
    caller: Function,
) -> Function {
    let module = kernel.module();
    for call in calls {
        module.function(&call.symbol).inspect(|&function| define(function, call, clock, caller));
    }
    let has_errno = crate::is_hosted(caller) && calls_out(kernel);
    let notes = calls.iter().any(|call| errno::is_set_by(call.instruction));
    if calls.is_empty() && !has_errno {
        return kernel;
    }
    let ty = Type::function(kernel.ty().result(), &arguments.iter().map(|it| it.ty()).collect_vec());
    let entry = module.declare(&format!("{}.entry", kernel.value().name()), ty);
    entry.make_internal();
    entry.inherit_settings(caller);
    entry.add("noinline");

    let builder = Builder::at_end(entry.append_block(), None);
    let (int, long, mut parameters) = (module.integer(32), module.integer(64), entry.parameters());
    let settings = parameters.split_off(parameters.len() - clock.settings().len());
    let record = builder.variable(long.array(1 + settings.len()));
    for (number, &value) in [long.constant(0)].iter().chain(&settings).enumerate() {
        builder.store(value, word(&builder, record, number));
    }
    parameters.extend((!calls.is_empty()).then_some(record));
    let saved = (has_errno || notes).then(|| errno(&builder)).map(|it| (it, builder.load(int, it)));
    let returned = builder.call(kernel, &parameters);
    if let Some((errno, before)) = saved {
        let latest = builder.load(long, record);
        let code =
            builder.to_integer(builder.binary(LLVMAnd, latest, long.constant((1 << CODE_BITS) - 1)), int);
        let has_failed = builder.compare(LLVMIntNE, code, int.constant(0));
        let counts = builder.binary(LLVMAnd, has_failed, has_run(&builder, returned));
        builder.store(builder.select(counts, code, before), errno);
    }
    builder.give_back(returned);
    entry
}

pub fn has_run(builder: &Builder, returned: Value) -> Value {
    if returned.ty().is_struct() { builder.field(returned, 0) } else { returned }
}

/// Its parameters are the operands, the record, and the iterators if the clock has digits.
fn define(function: Function, call: &Call, clock: &Clock, caller: Function) {
    function.make_internal();
    function.inherit_settings(caller);
    function.add("alwaysinline");
    let builder = Builder::at_end(function.append_block(), None);
    let (instruction, long) = (call.instruction, builder.module.integer(64));
    let mut parameters = function.parameters().into_iter();
    let pass = |operand: Value| {
        is_passed(instruction, operand).then(|| parameters.next()).flatten().unwrap_or(operand)
    };
    let operands = instruction.operands().into_iter().map(pass).collect_vec();
    if !errno::is_set_by(instruction) {
        return builder.give_back(builder.repeat(instruction, &operands));
    }
    let record = parameters.next().expect("the record follows the operands");
    let (result, has_failed, code) = attempt(&builder, instruction, &operands);
    let [failed, later, done] = [(); 3].map(|()| function.append_block());
    builder.branch(has_failed, failed, done);

    builder.move_to(failed);
    let places = clock.places.get(&call.node).map_or(&[][..], Vec::as_slice);
    let time = time(&builder, clock, record, places, &parameters.collect_vec());
    let shifted = builder.binary(LLVMShl, time, long.constant(CODE_BITS));
    let failure = builder.binary(LLVMOr, shifted, builder.to_integer(code, long));
    // Threads that only read the record do not take its cache line from one another.
    builder.branch(builder.compare(LLVMIntUGT, failure, builder.load_atomically(long, record)), later, done);
    builder.move_to(later);
    builder.raise_atomically(failure, record);
    builder.jump(done);

    builder.move_to(done);
    builder.give_back(result);
}

fn time(builder: &Builder, clock: &Clock, record: Value, places: &[i64], iterators: &[Value]) -> Value {
    let long = builder.module.integer(64);
    let place = |depth: usize| long.constant(places.get(depth).copied().unwrap_or(0));
    let append = |time: Value, radix: Value, digit: Value| {
        builder.binary(LLVMAdd, builder.binary(LLVMMul, time, radix), digit)
    };
    (0..clock.iterators.len()).fold(place(0), |time, depth| {
        let [least, width] = [1, 2].map(|it| builder.load(long, word(builder, record, 2 * depth + it)));
        let digit = iterators.get(depth).map_or(long.constant(0), |&it| builder.binary(LLVMSub, it, least));
        append(append(time, width, digit), long.constant(clock.radix()), place(depth + 1))
    })
}

/// The result of a call, whether it has failed, and with which code.
fn attempt(builder: &Builder, call: Value, operands: &[Value]) -> (Value, Value, Value) {
    const EDOM: i64 = 33;
    let int = builder.module.integer(32);
    // In this form LLVM can drop the test where it knows the sign, as it does for the source's call.
    if errno::is_square_root(call) {
        return (
            builder.intrinsic("llvm.sqrt", &operands[..1]),
            builder.is_negative(operands[0]),
            int.constant(EDOM),
        );
    }
    let errno = errno(builder);
    builder.store(int.constant(0), errno);
    let result = builder.repeat(call, operands);
    let code = builder.load(int, errno);
    (result, builder.compare(LLVMIntNE, code, int.constant(0)), code)
}

/// The result of a call, and whether it has failed. `errno` stays as it was.
pub fn attempt_quietly(builder: &Builder, call: Value, operands: &[Value]) -> (Value, Value) {
    let passed = operands.iter().copied().filter(|&it| is_passed(call, it)).collect_vec();
    let returned = apart(builder, &passed, &[call.ty(), builder.module.integer(1)], |builder, parameters| {
        let errno = errno(builder);
        let before = builder.load(builder.module.integer(32), errno);
        let mut parameters = parameters.iter().copied();
        let pass = |&it: &Value| is_passed(call, it).then(|| parameters.next()).flatten().unwrap_or(it);
        let (result, has_failed, _) = attempt(builder, call, &operands.iter().map(pass).collect_vec());
        builder.store(before, errno);
        vec![result, has_failed]
    });
    (builder.field(returned, 0), builder.field(returned, 1))
}

/// Whether the first address is not between the other two.
pub fn is_outside(builder: &Builder, addresses: [Value; 3]) -> Value {
    let returned = apart(builder, &addresses, &[builder.module.integer(1)], |builder, it| {
        let [below, above] =
            [builder.compare(LLVMIntULE, it[0], it[1]), builder.compare(LLVMIntUGE, it[0], it[2])];
        vec![builder.binary(LLVMOr, below, above)]
    });
    builder.field(returned, 0)
}

/// Does a part of the guard in a function of its own, which is declared to have no effects. In the user's function it
/// would spoil what LLVM infers: that addresses are not looked at, or that only `errno` is written.
fn apart(
    builder: &Builder,
    arguments: &[Value],
    results: &[Type],
    body: impl FnOnce(&Builder, &[Value]) -> Vec<Value>,
) -> Value {
    let (module, types) = (builder.module, arguments.iter().map(|it| it.ty()).collect_vec());
    let function = module.add_function("__kiln.guard", Type::function(module.structure(results), &types));
    function.make_internal();
    function.inherit_settings(builder.block().function());
    ["noinline", "norecurse"].into_iter().for_each(|attribute| function.add(attribute));
    let inside = Builder::at_end(function.append_block(), None);
    inside.give_back_all(&body(&inside, &function.parameters()));
    let call = builder.call(function, arguments);
    call.declare_effects(&vec![PointerUse { reads: false, writes: false }; arguments.len()], false);
    call
}
