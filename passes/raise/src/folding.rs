//! Finds the contracted products that LLVM may turn into constants.
//!
//! Under `-ffp-contract=on`, `a * b + c` is one rounding on a processor that can fuse it. But where unrolling or
//! inlining shows `a` and `b` to be constants, LLVM rounds their product first. Without such a processor it is the other
//! way round: LLVM fuses where all three are constants. Only the original code is sure to be treated as it would be.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_llvm::{Analyses, Block, Function, Loop, Module, Opcode, Value};

/// A loop with others inside it is unrolled whole only up to about so many iterations.
const MOST_UNROLLED_TRIPS: i64 = 64;
/// A function with more instructions is not inlined for its size.
const MOST_INLINED_INSTRUCTIONS: usize = 400;
/// A product whose search meets more values is taken to be of data.
const MOST_VALUES: usize = 1024;
/// A larger local struct holds arrays.
const MOST_BYTES_OF_SETTINGS: i64 = 256;

/// The doubtful products of one function.
pub struct Products {
    all: Vec<Value>,
    /// One that depends on whether the function is inlined, which a kernel anywhere in it could change.
    decisive: Option<Value>,
}

impl Products {
    /// `copy` is the tidy copy of `function`.
    pub fn of(analyses: Analyses, function: Function, copy: Function) -> Products {
        let has_fma = !function.module().triple().starts_with("x86_64")
            || function
                .setting("target-features")
                .is_some_and(|it| it.split(',').any(|it| it.starts_with("+fma")));
        let is_sure =
            function.value().is_internal() && function.calls().count() == 1 || function.has("alwaysinline");
        let may_be_inlined = !is_sure
            && function.instructions().nth(MOST_INLINED_INSTRUCTIONS).is_none()
            && function.calls().any(|call| analyses.may_inline(call));
        let mut products = Products { all: Vec::new(), decisive: None };
        for product in copy.instructions().filter(|&it| is_contracted(it)) {
            let operands = &product.operands()[..if has_fma { 2 } else { 3 }];
            let mut search = Search::new(analyses, function, copy);
            if operands[..2].iter().any(|&it| is_exact_factor(it))
                || operands.iter().all(|it| it.as_float().is_some())
                || !operands.iter().all(|&it| search.is_constant(it))
            {
                continue;
            }
            products.all.push(product);
            // With a constant to add as well, LLVM gets what the processor would.
            if may_be_inlined && search.uses_callers && !(has_fma && search.is_constant(product.operand(2))) {
                products.decisive.get_or_insert(product);
            }
        }
        products
    }

    /// Why the region of these blocks must stay as it is.
    pub fn objection(&self, blocks: &[Block]) -> Option<String> {
        let own = self.all.iter().copied().find(|it| it.block().is_some_and(|block| blocks.contains(&block)));
        let location = own.or(self.decisive)?.location();
        let line = location.map_or(String::new(), |it| format!(" (line {})", it.in_caller().line()));
        Some(format!(
            "clang rounds a product{line} in another way if it finds its factors to be constants; \
             `-ffp-contract=off` or `=fast` settles that"
        ))
    }
}

fn is_contracted(instruction: Value) -> bool {
    instruction.callee().is_some_and(|it| it.value().name().starts_with("llvm.fmuladd."))
        && !instruction.fast_math().contains(&"contract")
}

/// Zero or a power of two, with which a product needs no rounding.
fn is_exact_factor(factor: Value) -> bool {
    factor.as_float().is_some_and(|it| it.to_bits() << 12 == 0)
}

/// Follows values back to constants. What is under way counts as one, as a counter depends on itself.
struct Search {
    analyses: Analyses,
    function: Function,
    copy: Function,
    seen: HashSet<Value>,
    /// The greatest magnitude of the integers on the way.
    largest: i64,
    uses_callers: bool,
    room: usize,
}

impl Search {
    fn new(analyses: Analyses, function: Function, copy: Function) -> Search {
        Search {
            analyses,
            function,
            copy,
            seen: HashSet::new(),
            largest: 0,
            uses_callers: false,
            room: MOST_VALUES,
        }
    }

    fn is_constant(&mut self, value: Value) -> bool {
        if let Some(integer) = value.as_integer() {
            self.largest = self.largest.max(integer.saturating_abs());
            return true;
        } else if value.as_float().is_some() || value.is_undefined() || !self.seen.insert(value) {
            return true;
        }
        self.room = self.room.saturating_sub(1);
        let found = self.room > 0 && self.look_into(value);
        if !found {
            self.seen.remove(&value);
        }
        found
    }

    fn look_into(&mut self, value: Value) -> bool {
        if let Some((owner, number)) = value.as_parameter() {
            let owner = if owner == self.copy { self.function } else { owner };
            let is_open = owner.value().is_internal() || !owner.has("noinline");
            let is_passed = is_open && owner.calls().any(|call| self.is_constant(call.operand(number)));
            self.uses_callers |= is_passed;
            return is_passed;
        }
        let mut operands = value.operands();
        match value.opcode() {
            None => value.has_known_contents() && !is_assigned(value),
            Some(Opcode::LLVMAlloca) => is_set_up_once(value, self.function.module()),
            Some(Opcode::LLVMLoad) if value.ty().is_pointer() => false,
            Some(Opcode::LLVMPHI) => {
                let cycle = value.block().and_then(|block| self.analyses.loop_headed_by(block));
                cycle.is_none_or(|it| self.may_be_unrolled(it))
                    && operands.into_iter().all(|it| self.is_constant(it))
            }
            Some(Opcode::LLVMCall) => {
                operands.pop();
                let is_arithmetic = value.callee().is_some_and(|it| it.value().name().starts_with("llvm."))
                    || self.analyses.calls_library(value);
                is_arithmetic
                    && !value.ty().is_pointer()
                    && operands.into_iter().all(|it| self.is_constant(it))
            }
            Some(Opcode::LLVMInvoke) => false,
            Some(_) => operands.into_iter().all(|it| self.is_constant(it)),
        }
    }

    /// A long loop counts too if it is, or may become, innermost: its vectors are unrolled, and so is what they leave over.
    fn may_be_unrolled(&mut self, cycle: Loop) -> bool {
        let Some(trips) = self.trips(cycle) else { return false };
        let loops = cycle.header().function().blocks().filter_map(|it| self.analyses.loop_headed_by(it));
        let inner = loops.filter(|it| it.parent() == Some(cycle)).collect_vec();
        trips <= MOST_UNROLLED_TRIPS
            || inner.into_iter().all(|it| self.trips(it).is_some_and(|trips| trips <= MOST_UNROLLED_TRIPS))
    }

    /// About how many iterations the loop has, if its test is made of constants.
    fn trips(&mut self, cycle: Loop) -> Option<i64> {
        let test = cycle.way_out()?.0.terminator().condition()?;
        let mut own = Search { room: self.room, ..Search::new(self.analyses, self.function, self.copy) };
        own.seen = self.seen.iter().copied().filter(|it| it.opcode() == Some(Opcode::LLVMPHI)).collect();
        own.seen.extend(cycle.header().phis());
        let starts = cycle.header().phis().filter(|it| it.ty().integer_bits().is_some());
        let starts = starts.filter_map(|it| it.incoming(cycle.preheader()?)?.as_integer());
        own.largest = starts.map(i64::saturating_abs).max().unwrap_or(0);
        let is_constant = own.is_constant(test);
        self.room = own.room;
        self.uses_callers |= is_constant && own.uses_callers;
        is_constant.then_some(own.largest)
    }
}

fn is_assigned(global: Value) -> bool {
    let mut users = global.uses().into_iter().map(|used| used.user());
    users.any(|it| it.opcode() == Some(Opcode::LLVMStore) && it.operand(1) == global)
}

/// Whether a local is a struct of settings, or an array with an initializer.
fn is_set_up_once(local: Value, module: Module) -> bool {
    let is_initializer = |user: Value| {
        user.callee().is_some_and(|it| it.value().name().starts_with("llvm.memcpy."))
            && user.operand(1).global_type().is_some()
    };
    local.variable_type().is_some_and(|ty| ty.is_struct() && module.bytes(ty) <= MOST_BYTES_OF_SETTINGS)
        || local.uses().iter().any(|it| is_initializer(it.user()))
}
