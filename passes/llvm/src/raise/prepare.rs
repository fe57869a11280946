//! Which functions are worth a look, and the copy that is looked at.

use itertools::Itertools;

use super::limits;
use crate::ir::*;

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
        () if has_any(&["optsize", "minsize", "cold"]) => "the function is optimized for size",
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

fn calls_a_loop(analyses: Analyses, call: Value, levels: usize) -> bool {
    helper(call).is_some_and(|helper| {
        helper.get_basic_block_iter().nth(2).is_some()
            && helper.get_basic_block_iter().any(|block| analyses.loop_around(block).is_some())
            || levels > 1 && helper.instructions().any(|inner| calls_a_loop(analyses, inner, levels - 1))
    })
}

fn helper(call: Value) -> Option<Function> {
    let is_small = |callee: &Function| callee.instructions().nth(limits::HELPER_INSTRUCTIONS).is_none();
    call.callee().filter(|callee| callee.get_basic_block_iter().next().is_some() && is_small(callee))
}

/// A copy with the helpers of its loops inlined, and its variables in registers.
pub fn tidy_copy(analyses: Analyses, function: Function) -> Function {
    const ROUNDS: usize = 12;
    let copy = function.copy();
    let mut room = limits::INLINED_INSTRUCTIONS;
    for _ in 0..ROUNDS {
        // A helper is optimized once, on its own, rather than in every loop that cannot be raised anyway.
        // Intrinsics such as the markers of lifetimes go away with their variables.
        let is_opaque = |call: Value| {
            call.effects() == Some(Effects::Unknown) && helper(call).is_none() && !call.calls("llvm.")
        };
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
        if room == before {
            break;
        }
    }
    analyses.simplify(copy);
    for phi in copy.get_basic_block_iter().flat_map(Block::phis).collect_vec() {
        if let [only] = phi.operands()[..] {
            phi.replace_in(phi.users(), only);
            phi.erase();
        }
    }
    copy
}
