//! The call of a kernel, and the calls from it. Each thread has an `errno` of its own, so the kernel notes failures in
//! a record of words: the latest failure as its time above its code, and then the settings of the clock.

use inkwell::attributes::AttributeLoc;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValue, CallSiteValue};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate};
use itertools::Itertools;

use super::stubs::stub_for;
use super::{Basic, Integer, Pointer};
use crate::ir::*;
use crate::raise::calls::{complex_call_behind, is_passed, is_square_root, repairs_product, sets_errno};
use crate::raise::errno::Clock;
use crate::raise::translate::Call;

/// Linux has no code that needs more.
pub const CODE_BITS: u64 = 8;

/// What a call does through a pointer.
#[derive(Clone, Copy, Default)]
pub struct PointerUse {
    pub reads: bool,
    pub writes: bool,
}

/// What it writes besides.
#[derive(Clone, Copy)]
pub enum Beyond {
    Nothing,
    Errno,
    /// Such as the records of `kiln profile`, or rows.
    Anything,
}

fn errno(builder: &Builder) -> Built<Pointer> {
    let ty = builder.context().ptr_type(AddressSpace::default()).fn_type(&[], false);
    let function = builder.block().function().module().declare("__errno_location", ty);
    // As <errno.h> declares it, so that the call can leave a loop. A bare `memory` is `memory(none)`.
    ["memory", "nounwind", "willreturn"].into_iter().for_each(|attribute| function.add(attribute));
    Ok(builder.call(function, &[])?.into_pointer_value())
}

fn word(builder: &Builder, record: Pointer, number: usize) -> Built<Pointer> {
    builder.advance(record, builder.context().i64_type().const_int(8 * number as u64, false))
}

/// Whether it, or a task of its, calls the C library or the OpenMP runtime. Either may set `errno`.
fn calls_out(function: Function) -> bool {
    let mut callees = function.instructions().filter_map(Value::callee);
    callees.any(|it| if it.is_defined_elsewhere() { !it.name().starts_with("llvm.") } else { calls_out(it) })
}

/// The function to call in place of `kernel`, which leaves `errno` as the original loops would. It takes `arguments`:
/// the kernel's, with the settings of the clock in place of the record.
pub fn entry(
    kernel: Function,
    arguments: &[Basic],
    calls: &[Call],
    clock: &Clock,
    caller: Function,
) -> Built<Function> {
    let module = kernel.module();
    for call in calls {
        module
            .get_function(&call.symbol)
            .map_or(Ok(()), |function| define(function, call, clock, [kernel, caller]))?;
    }
    let has_errno = caller.is_hosted() && calls_out(kernel);
    let notes = calls.iter().any(|call| sets_errno(call.instruction));
    if calls.is_empty() && !has_errno {
        return Ok(kernel);
    }
    let result = kernel.get_type().get_return_type().expect("a kernel says whether it ran");
    let entry = helper(&format!("{}.entry", kernel.name()), result, arguments, caller);

    let (builder, context) = (Builder::at_end(entry.append_block()), module.get_context());
    let (int, long, mut parameters) = (context.i32_type(), context.i64_type(), entry.get_params());
    let settings = parameters.split_off(parameters.len() - clock.settings().len());
    let record = builder.build_alloca(long.array_type(1 + settings.len() as u32), "")?;
    for (number, &value) in [long.const_zero().into()].iter().chain(&settings).enumerate() {
        builder.build_store::<Basic>(word(&builder, record, number)?, value)?;
    }
    parameters.extend((!calls.is_empty()).then_some(Basic::from(record)));
    let errno = (has_errno || notes).then(|| errno(&builder)).transpose()?;
    let before = errno.map(|errno| builder.build_load(int, errno, "")).transpose()?;
    let returned = builder.call(kernel, &parameters)?;
    if let Some((errno, before)) = errno.zip(before) {
        let latest = builder.build_load(long, record, "")?.into_int_value();
        let code = builder.build_and(latest, long.const_int((1 << CODE_BITS) - 1, false), "")?;
        let code = builder.build_int_truncate(code, int, "")?;
        let has_failed = builder.build_int_compare(IntPredicate::NE, code, int.const_zero(), "")?;
        let counts = builder.build_and(has_failed, has_run(&builder, returned)?, "")?;
        builder.build_store(errno, builder.build_select(counts, code.into(), before, "")?)?;
    }
    builder.build_return(Some(&returned))?;
    Ok(entry)
}

/// A new function for `caller` to call with `arguments`, which is never inlined.
fn helper(name: &str, result: impl BasicType<'static>, arguments: &[Basic], caller: Function) -> Function {
    let types = arguments.iter().map(|it| it.get_type().into()).collect_vec();
    let function = caller.module().add_function(name, result.fn_type(&types, false), None);
    function.make_helper_of(caller);
    function.add("noinline");
    function
}

pub fn has_run(builder: &Builder, returned: Basic) -> Built<Integer> {
    match returned {
        Basic::StructValue(fields) => Ok(builder.build_extract_value(fields, 0, "")?.into_int_value()),
        _ => Ok(returned.into_int_value()),
    }
}

/// The operands of `call`, with the next of `parameters` for each that is passed.
pub fn substitute(
    call: Value,
    operands: &[Value],
    parameters: &mut impl Iterator<Item = Basic>,
) -> Vec<Value> {
    let pass = |&it: &Value| is_passed(call, it).then(|| parameters.next()).flatten().map_or(it, Value::of);
    operands.iter().map(pass).collect()
}

/// Its callers keep their vectors in registers across the call.
fn make_rare(function: Function) {
    let convention = llvm_sys::LLVMCallConv::LLVMPreserveAllCallConv as u32;
    ["cold", "noinline"].into_iter().for_each(|it| function.add(it));
    function.set_call_conventions(convention);
    if function.module().triple().starts_with("x86_64") {
        // LLVM would clear the upper halves of the vectors that it has just restored.
        let features =
            function.setting("target-features").into_iter().chain(["-vzeroupper".to_owned()]).join(",");
        let setting = function.module().get_context().create_string_attribute("target-features", &features);
        function.add_attribute(AttributeLoc::Function, setting);
    }
    for call in function.call_sites().filter_map(|it| CallSiteValue::try_from(it.instruction()?).ok()) {
        call.set_call_convention(convention);
    }
}

/// Its parameters are the operands, the record, and the iterators if the clock has digits.
fn define(function: Function, call: &Call, clock: &Clock, [kernel, caller]: [Function; 2]) -> Built {
    function.make_helper_of(caller);
    function.drop_lines();
    let (instruction, complex) = (call.instruction, complex_call_behind(call.instruction));
    match complex.is_some_and(repairs_product) {
        true => make_rare(function),
        false => function.add("alwaysinline"),
    }
    let builder = Builder::at_end(function.append_block());
    let (long, mut parameters) = (builder.context().i64_type(), function.get_param_iter());
    let made = complex.unwrap_or(instruction);
    let operands = substitute(made, &made.operands(), &mut parameters);
    let own_part = |whole: Value| {
        if made == instruction { whole } else { builder.repeat(instruction, &[whole]) }.basic()
    };
    if !sets_errno(instruction) {
        let whole = builder.repeat(made, &operands);
        complex.into_iter().for_each(|_| declare_pure(whole));
        return builder.build_return(Some(&own_part(whole))).map(drop);
    }
    let record = parameters.next().expect("the record follows the operands").into_pointer_value();
    let (whole, has_failed, code) = match made == instruction {
        true => attempt(&builder, made, &operands)?,
        false => attempt_once(&builder, made, &operands, [kernel, caller])?,
    };
    let result = own_part(Value::of(whole));
    let [failed, later, done] = [(); 3].map(|()| function.append_block());
    builder.build_conditional_branch(has_failed, failed, done)?;

    builder.position_at_end(failed);
    let places = clock.places.get(&call.node).map_or(&[][..], Vec::as_slice);
    let time = time(&builder, clock, record, places, &parameters.map(Basic::into_int_value).collect_vec())?;
    let shifted = builder.build_left_shift(time, long.const_int(CODE_BITS, false), "")?;
    let failure = builder.build_or(shifted, builder.build_int_s_extend(code, long, "")?, "")?;
    // Threads that only read the record do not take its cache line from one another.
    let latest = builder.build_load(long, record, "")?.into_int_value();
    let ordered =
        latest.as_instruction_value().map(|load| load.set_atomic_ordering(AtomicOrdering::Monotonic));
    assert_eq!(ordered, Some(Ok(())));
    let is_later = builder.build_int_compare(IntPredicate::UGT, failure, latest, "")?;
    builder.build_conditional_branch(is_later, later, done)?;
    builder.position_at_end(later);
    builder.build_atomicrmw(AtomicRMWBinOp::UMax, record, failure, AtomicOrdering::Monotonic)?;
    builder.build_unconditional_branch(done)?;

    builder.position_at_end(done);
    builder.build_return(Some(&result)).map(drop)
}

fn time(
    builder: &Builder,
    clock: &Clock,
    record: Pointer,
    places: &[i64],
    iterators: &[Integer],
) -> Built<Integer> {
    let long = builder.context().i64_type();
    let place = |depth: usize| long.const_int(places.get(depth).copied().unwrap_or(0) as u64, true);
    let setting =
        |number| builder.build_load(long, word(builder, record, number)?, "").map(Basic::into_int_value);
    let append =
        |time, radix, digit| builder.build_int_add(builder.build_int_mul(time, radix, "")?, digit, "");
    (0..clock.iterators.len()).try_fold(place(0), |time, depth| {
        let (least, width) = (setting(2 * depth + 1)?, setting(2 * depth + 2)?);
        let digit =
            iterators.get(depth).map_or(Ok(long.const_zero()), |&it| builder.build_int_sub(it, least, ""))?;
        append(append(time, width, digit)?, long.const_int(clock.radix() as u64, true), place(depth + 1))
    })
}

/// The result of a call, whether it has failed, and with which code.
fn attempt(builder: &Builder, call: Value, operands: &[Value]) -> Built<(Basic, Integer, Integer)> {
    const EDOM: u64 = 33;
    let int = builder.context().i32_type();
    // In this form LLVM can drop the test where it knows the sign, as it does for the source's call.
    if is_square_root(call) && is_passed(call, call.operand(0)) {
        let number = operands[0].into_float_value();
        let root = builder.intrinsic("llvm.sqrt", &[number.into()])?;
        let is_negative =
            builder.build_float_compare(FloatPredicate::OLT, number, number.get_type().const_zero(), "")?;
        return Ok((root, is_negative, int.const_int(EDOM, false)));
    }
    let errno = errno(builder)?;
    builder.build_store(errno, int.const_zero())?;
    let result = builder.repeat(call, operands).basic();
    let code = builder.build_load(int, errno, "")?.into_int_value();
    Ok((result, builder.build_int_compare(IntPredicate::NE, code, int.const_zero(), "")?, code))
}

/// The same for a call that each of two parts makes. Behind a function without effects, LLVM makes it only once.
fn attempt_once(
    builder: &Builder,
    call: Value,
    operands: &[Value],
    [kernel, caller]: [Function; 2],
) -> Built<(Basic, Integer, Integer)> {
    let (callee, numbers) = operands.split_last().expect("it has a callee");
    let (name, int) = (format!("{}.{}", kernel.name(), callee.name()), builder.context().i32_type());
    let numbers = numbers.iter().map(|it| it.basic()).collect_vec();
    let function = match kernel.module().get_function(&name) {
        Some(function) => function,
        None => {
            let result = builder.context().struct_type(&[call.basic().get_type(), int.into()], false);
            let function = helper(&name, result, &numbers, caller);
            let inside = Builder::at_end(function.append_block());
            let operands = function.get_param_iter().map(Value::of).chain([*callee]).collect_vec();
            let errno = errno(&inside)?;
            let before = inside.build_load(int, errno, "")?;
            let (whole, _, code) = attempt(&inside, call, &operands)?;
            inside.build_store(errno, before)?;
            inside.build_aggregate_return(&[whole, code.into()])?;
            function
        }
    };
    let both = builder.call(function, &numbers)?;
    declare_pure(Value::of(both));
    let [whole, code] = [0, 1].map(|it| builder.build_extract_value(both.into_struct_value(), it, ""));
    let code = code?.into_int_value();
    Ok((whole?, builder.build_int_compare(IntPredicate::NE, code, int.const_zero(), "")?, code))
}

fn declare_pure(call: Value) {
    let (site, module) = (call.instruction().and_then(|it| CallSiteValue::try_from(it).ok()), call.module());
    let (site, module) = site.zip(module).expect("it is a call");
    for name in ["memory", "nounwind", "willreturn"] {
        site.add_attribute(AttributeLoc::Function, module.attribute(name, 0));
    }
}

/// The result of a call, and whether it has failed. `errno` stays as it was.
pub fn attempt_quietly(builder: &Builder, call: Value, operands: &[Value]) -> Built<(Value, Integer)> {
    let passed = operands.iter().filter(|&&it| is_passed(call, it)).map(|it| it.basic()).collect_vec();
    let types = [call.basic().get_type(), builder.context().bool_type().into()];
    let results = apart(builder, &passed, &types, |builder, parameters| {
        let errno = errno(builder)?;
        let before = builder.build_load(builder.context().i32_type(), errno, "")?;
        let operands = substitute(call, operands, &mut parameters.into_iter());
        let (result, has_failed, _) = attempt(builder, call, &operands)?;
        builder.build_store(errno, before)?;
        Ok(vec![result, has_failed.into()])
    })?;
    Ok((Value::of(results[0]), results[1].into_int_value()))
}

/// Whether the first address is not between the other two.
pub fn is_outside(builder: &Builder, addresses: [Pointer; 3]) -> Built<Integer> {
    let types = [builder.context().bool_type().into()];
    let results = apart(builder, &addresses.map(Basic::from), &types, |builder, parameters| {
        let [address, low, high] = [0, 1, 2].map(|it| parameters[it].into_pointer_value());
        let below = builder.build_int_compare(IntPredicate::ULE, address, low, "")?;
        let above = builder.build_int_compare(IntPredicate::UGE, address, high, "")?;
        Ok(vec![builder.build_or(below, above, "")?.into()])
    })?;
    Ok(results[0].into_int_value())
}

/// How many threads a kernel would ask for.
pub fn team_size(builder: &Builder) -> Built<Integer> {
    let (module, context) = (builder.block().function().module(), builder.context());
    let ask = |name: &str| {
        builder
            .call(module.declare(name, context.i32_type().fn_type(&[], false)), &[])
            .map(Basic::into_int_value)
    };
    let is_alone = builder.build_int_compare(
        IntPredicate::EQ,
        ask("omp_get_level")?,
        context.i32_type().const_zero(),
        "",
    )?;
    let most = builder.build_int_s_extend(ask(kiln_protocol::MOST_THREADS)?, context.i64_type(), "")?;
    builder
        .build_select(is_alone, most, context.i64_type().const_int(1, false), "")
        .map(Basic::into_int_value)
}

/// Pointers as integers that are only ever compared.
pub fn addresses(builder: &Builder, pointers: &[Basic]) -> Built<Vec<Integer>> {
    if pointers.is_empty() {
        return Ok(Vec::new());
    }
    let word = builder.context().i64_type();
    let results = apart(builder, pointers, &vec![word.into(); pointers.len()], |builder, parameters| {
        parameters
            .into_iter()
            .map(|it| builder.build_ptr_to_int(it.into_pointer_value(), word, "").map(Basic::from))
            .collect()
    })?;
    Ok(results.into_iter().map(Basic::into_int_value).collect())
}

/// Does a part of the guard in a function of its own, which is declared to have no effects. In the user's function it
/// would spoil what LLVM infers: that addresses are not looked at, or that only `errno` is written.
fn apart(
    builder: &Builder,
    arguments: &[Basic],
    results: &[BasicTypeEnum<'static>],
    body: impl FnOnce(&Builder, Vec<Basic>) -> Built<Vec<Basic>>,
) -> Built<Vec<Basic>> {
    let result = builder.context().struct_type(results, false);
    let function = helper("__kiln.guard", result, arguments, builder.block().function());
    let inside = Builder::at_end(function.append_block());
    inside.build_aggregate_return(&body(&inside, function.get_params())?)?;
    let returned = call_with_effects(builder, function, arguments, &[], Beyond::Nothing)?.into_struct_value();
    (0..results.len() as u32).map(|it| builder.build_extract_value(returned, it, "")).collect()
}

/// A call that promises to return, to keep no pointer, and to do no more than this. `uses` are of the first arguments.
pub fn call_with_effects(
    builder: &Builder,
    callee: Function,
    arguments: &[Basic],
    uses: &[PointerUse],
    beyond: Beyond,
) -> Built<Basic> {
    // `memory` has a bit to read and one to write for each kind of memory, starting with that behind arguments.
    const WRITES_ERRNO: u64 = 2 << 4;
    let (module, mut memory) = (callee.module(), if let Beyond::Errno = beyond { WRITES_ERRNO } else { 0 });
    let call =
        builder.build_call(stub_for(callee), &arguments.iter().map(|&it| it.into()).collect_vec(), "")?;
    for number in arguments.iter().positions(|it| it.is_pointer_value()) {
        let PointerUse { reads, writes } = uses.get(number).copied().unwrap_or_default();
        let bits = usize::from(reads) + 2 * usize::from(writes);
        memory |= bits as u64;
        // A bare `captures` is `captures(none)`.
        for name in ["captures"].iter().chain(["readnone", "readonly", "writeonly"].get(bits)) {
            call.add_attribute(AttributeLoc::Param(number as u32), module.attribute(name, 0));
        }
    }
    if !matches!(beyond, Beyond::Anything) {
        call.add_attribute(AttributeLoc::Function, module.attribute("memory", memory));
    }
    for name in ["nocallback", "nofree", "nosync", "nounwind", "willreturn"] {
        call.add_attribute(AttributeLoc::Function, module.attribute(name, 0));
    }
    Ok(call.try_as_basic_value().unwrap_basic())
}
