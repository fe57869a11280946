//! Which functions are worth a look, and the copy that is looked at.

use itertools::Itertools;

use super::folding::Foldable;
use super::symbolic::likely_values;
use super::{calls, limits};
use crate::ir::*;

/// An intrinsic that stands where a large helper was called, or a loop went through a table. No affine region can hold it,
/// so those keep their numbers.
pub const IRREGULAR_MARK: &str = "llvm.sideeffect";
/// The arithmetic that makes a single loop worth threads, in additions.
const HEAVY: usize = 16;

/// Why the function must be compiled as it is, if it must.
pub fn exemption(function: Function) -> Option<&'static str> {
    const SANITIZERS: [&str; 7] = [
        "sanitize_address",
        "sanitize_hwaddress",
        "sanitize_memory",
        "sanitize_thread",
        "sanitize_type",
        "sanitize_numerical_stability",
        "sanitize_realtime",
    ];
    const SPECIAL_MODES: [&str; 4] =
        ["interrupt", "aarch64_pstate_sm_enabled", "aarch64_pstate_sm_body", "aarch64_pstate_sm_compatible"];
    let has_any = |attributes: &[&str]| attributes.iter().any(|attribute| function.has(attribute));
    Some(match () {
        () if !knows_target(&function.module()) => "Kiln knows only 64-bit Linux on x86 and Arm",
        () if has_any(&["optnone", "optdebug"]) => "the function is not to be optimized",
        () if function.is_annotated("no_kiln") => "the function is annotated with `no_kiln`",
        // The only trace of `-Og`.
        () if function.instructions().any(|it| it.calls("llvm.fake.use")) => {
            "the function keeps its variables for a debugger"
        }
        () if function.has("cold") => "the function is marked as cold",
        () if has_any(&["optsize", "minsize"]) => "the function is optimized for size",
        () if has_any(&SANITIZERS) => "a sanitizer checks the function's accesses",
        () if function.has("strictfp") => "the function may watch the floating-point environment",
        () if has_any(&["noimplicitfloat", "naked"]) => "the function may not use vector registers",
        () if SPECIAL_MODES.iter().any(|key| function.setting(key).is_some()) => {
            "the function handles interrupts, or runs in a streaming mode"
        }
        () if function.has("presplitcoroutine") => "the function is a coroutine",
        () if function.get_basic_block_iter().any(Block::has_address) => {
            "the function takes the address of a label"
        }
        () => return None,
    })
}

/// Kernels count on the target's vectors, its C library and its way of calling.
fn knows_target(module: &Module) -> bool {
    let triple = module.triple();
    ["x86_64-", "aarch64-"].iter().any(|start| triple.starts_with(start))
        && triple.contains("-linux")
        && !triple.contains("android")
        && module.layout().get_pointer_byte_size(None) == 8
}

/// An outermost loop that holds another, or calls a helper that has one.
pub fn first_nest(analyses: Analyses, function: Function) -> Option<Loop> {
    if function.is_defined_elsewhere() || function.get_basic_block_iter().nth(2).is_none() {
        return None;
    }
    let is_deep = |block: &Block| match analyses.loops_around(*block).count() {
        0 => false,
        1 => block.body().any(|call| calls_a_loop(analyses, call, 2)),
        _ => true,
    };
    analyses.loops_around(function.get_basic_block_iter().find(is_deep)?).last()
}

/// Where there is no such nest, a loop that may be worth a region all the same.
pub fn first_heavy_loop(analyses: Analyses, function: Function) -> Option<Loop> {
    if function.is_defined_elsewhere() || function.get_basic_block_iter().nth(2).is_none() {
        return None;
    }
    let blocks =
        function.get_basic_block_iter().filter_map(|it| Some((analyses.loop_around(it)?, it))).collect_vec();
    let own = |loop_: Loop| blocks.iter().filter(|it| it.0 == loop_).map(|it| it.1).collect_vec();
    blocks.iter().map(|it| it.0).unique().find(|&it| is_heavy(&own(it)))
}

/// Whether these blocks count in a histogram, or store or total the results of much arithmetic on floats, and call nothing that has other effects.
pub fn is_heavy(blocks: &[Block]) -> bool {
    let instructions = || blocks.iter().flat_map(|it| it.body());
    let is_float_store =
        |it: Value| it.opcode() == Some(Opcode::Store) && it.operand(0).ty().float_bits().is_some();
    let has_total =
        || blocks.iter().take(1).flat_map(|it| it.phis()).any(|it| it.ty().float_bits().is_some());
    let Some(weight) = instructions().map(|it| weight(it, 2)).sum::<Option<usize>>() else { return false };
    weight >= HEAVY && (instructions().any(|it| is_float_store(it) || inlinable(it).is_some()) || has_total())
        || instructions().any(counts_by_data)
}

/// Whether it adds to an integer, whose subscript comes from a byte or a mask.
fn counts_by_data(store: Value) -> bool {
    let (Some(Opcode::Store), &[sum, cell]) = (store.opcode(), &store.operands()[..]) else { return false };
    let reads_cell = |it: &Value| it.opcode() == Some(Opcode::Load) && it.operand(0) == cell;
    sum.opcode() == Some(Opcode::Add)
        && sum.operands().iter().any(reads_cell)
        && cell.opcode() == Some(Opcode::GetElementPtr)
        && cell.operands()[1..].iter().any(|&it| it.as_integer().is_none() && likely_values(it).is_some())
}

/// `None` for a call with effects.
fn weight(instruction: Value, levels: usize) -> Option<usize> {
    if let Some(helper) = inlinable(instruction) {
        let levels = levels.checked_sub(1)?;
        return returning(helper).map(|it| weight(it, levels)).sum();
    }
    Some(match instruction.opcode()? {
        Opcode::FAdd | Opcode::FSub | Opcode::FMul => 1,
        Opcode::FDiv => HEAVY / 4,
        Opcode::Call if instruction.calls("llvm.") => {
            2 * usize::from(instruction.ty().float_bits().is_some())
        }
        Opcode::Call if calls::is_complex_function(instruction) && !calls::repairs_product(instruction) => {
            HEAVY
        }
        Opcode::Call | Opcode::Invoke => {
            instruction.effects().filter(|&it| it != Effects::Unknown).map(|_| HEAVY)?
        }
        _ => 0,
    })
}

fn calls_a_loop(analyses: Analyses, call: Value, levels: usize) -> bool {
    helper(call).is_some_and(|helper| {
        helper.get_basic_block_iter().nth(2).is_some()
            && helper.get_basic_block_iter().any(|block| analyses.loop_around(block).is_some())
            || levels > 1 && helper.instructions().any(|inner| calls_a_loop(analyses, inner, levels - 1))
    })
}

fn defined_callee(call: Value, most_instructions: usize) -> Option<Function> {
    let is_small = |callee: &Function| callee.instructions().nth(most_instructions).is_none();
    call.callee().filter(|callee| callee.get_basic_block_iter().next().is_some() && is_small(callee))
}

fn helper(call: Value) -> Option<Function> {
    defined_callee(call, limits::HELPER_INSTRUCTIONS)
}

fn inlinable(call: Value) -> Option<Function> {
    defined_callee(call, limits::LARGE_HELPER_INSTRUCTIONS)
}

/// Its instructions, but for those that report a failed check.
fn returning(function: Function) -> impl Iterator<Item = Value> {
    let blocks =
        function.get_basic_block_iter().filter(|it| it.terminator().opcode() != Some(Opcode::Unreachable));
    blocks.flat_map(Block::instructions)
}

/// Intrinsics such as the markers of lifetimes go away with their variables.
fn is_opaque(call: Value) -> bool {
    let is_known = helper(call).is_some() || call.calls("llvm.") || calls::is_complex_function(call);
    call.effects() == Some(Effects::Unknown) && !is_known
}

/// Inlines the large helpers of the loops that call nothing else with effects. Says whether there were any.
fn inline_large_helpers(analyses: Analyses, copy: Function, room: &mut usize) -> bool {
    let is_large_helper = |call: &Value| {
        let is_plain = |it: Function| !returning(it).any(is_opaque) && first_nest(analyses, it).is_none();
        inlinable(*call).is_some_and(is_plain) && analyses.may_inline(*call)
    };
    let in_loops = copy.get_basic_block_iter().filter_map(|it| Some((analyses.loop_around(it)?, it)));
    let calls = in_loops.flat_map(|(loop_, block)| {
        block.instructions().filter(|&it| is_opaque(it)).map(move |it| (loop_, it))
    });
    let (mut wanted, hopeless): (Vec<_>, Vec<_>) = calls.partition(|it| is_large_helper(&it.1));
    wanted.retain(|it| hopeless.iter().all(|other| other.0 != it.0));
    let before = *room;
    for (_, call) in wanted {
        let Some(rest) = inlinable(call).and_then(|it| room.checked_sub(it.instructions().count())) else {
            continue;
        };
        let builder = Builder::at_end(call.block().expect("it is an instruction"));
        builder.position_before(&call.instruction().expect("it is an instruction"));
        builder.build_call(irregular_mark(&copy.module()), &[], "").expect("the builder has a position");
        if analyses.inline(call) {
            *room = rest;
        }
    }
    analyses.forget(copy);
    *room < before
}

fn irregular_mark(module: &Module) -> Function {
    module.declare(IRREGULAR_MARK, module.get_context().void_type().fn_type(&[], false))
}

pub fn erase_marks(copy: Function) {
    let marks = copy.instructions().filter(|it| it.calls(IRREGULAR_MARK));
    marks.collect_vec().into_iter().for_each(Value::erase);
}

/// A copy with the helpers of its loops inlined, and its variables in registers.
pub fn tidy_copy(analyses: Analyses, function: Function) -> Function {
    const ROUNDS: usize = 12;
    let copy = function.copy();
    let mut room = limits::INLINED_INSTRUCTIONS;
    for _ in 0..ROUNDS {
        // A helper is optimized once, on its own, rather than in every loop that cannot be raised anyway.
        let hopeless = copy.get_basic_block_iter().filter(|block| block.body().any(is_opaque));
        let hopeless = hopeless.flat_map(|block| analyses.loops_around(block)).collect_vec();
        let in_loops = copy
            .get_basic_block_iter()
            .filter(|&it| analyses.loop_around(it).is_some_and(|it| !hopeless.contains(&it)));
        let is_wanted =
            |call: &Value| helper(*call).is_some_and(|it| it != function) && analyses.may_inline(*call);
        let calls = in_loops.flat_map(Block::instructions).filter(is_wanted).collect_vec();
        let before = room;
        for call in calls {
            let size = helper(call).map_or(usize::MAX, |helper| helper.instructions().count());
            if size <= room && analyses.inline(call) {
                room -= size;
            }
        }
        analyses.forget(copy);
        if room == before && !inline_large_helpers(analyses, copy, &mut room) {
            break;
        }
    }
    if copy.module().is_fortran() {
        analyses.simplify_fortran(copy);
    } else {
        analyses.simplify(copy);
    }
    // LLVM might not unroll them, and then round a product of their constants in another way.
    if analyses.has_loop_over_tables(copy) && Foldable::of(analyses, function, copy).is_empty() {
        analyses.unroll_over_tables(copy, irregular_mark(&copy.module()));
        analyses.simplify(copy);
    }
    for phi in copy.get_basic_block_iter().flat_map(Block::phis).collect_vec() {
        if let [only] = phi.operands()[..] {
            phi.replace_in(phi.users(), only);
            phi.erase();
        }
    }
    copy
}
