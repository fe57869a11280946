//! Finds the operations that LLVM computes in another way once it finds some operands to be constants.
//!
//! Under `-ffp-contract=on`, `a * b + c` is one rounding on a processor that can fuse it. But where unrolling or
//! inlining shows `a` and `b` to be constants, LLVM rounds their product first. Without such a processor it is the other
//! way round: LLVM fuses where all three are constants. And `pow(x, 2)` becomes `x * x`. Only the original code is sure
//! to be treated as it would be.

mod constants;
mod inlining;

use constants::Predictor;
use inkwell::values::FastMathFlags;

use crate::ir::*;

/// The doubtful operations of one function.
pub struct Foldable {
    all: Vec<Value>,
    /// One that depends on whether the function is inlined, which a kernel anywhere in it could change.
    decisive: Option<Value>,
}

impl Foldable {
    /// `copy` is the tidy copy of `function`.
    pub fn of(analyses: Analyses, function: Function, copy: Function) -> Foldable {
        let has_fma = !function.module().triple().starts_with("x86_64")
            || function
                .setting("target-features")
                .is_some_and(|it| it.split(',').any(|it| it.starts_with("+fma")));
        let may_be_inlined = inlining::is_open(analyses, function);
        let bulky: Vec<Block> = copy.get_basic_block_iter().filter(|&it| inlining::is_bulky(it)).collect();
        let mut foldable = Foldable { all: Vec::new(), decisive: None };
        for operation in copy.instructions().filter(|&it| is_contracted(it) || is_power(it)) {
            let (operands, mut predictor) = (operation.operands(), Predictor::new(analyses, function, copy));
            predictor.is_bulky = operation.block().is_some_and(|it| bulky.contains(&it));
            let is_literal = |it: &Value| it.as_float().is_some();
            let may_fold = if is_power(operation) {
                !is_literal(&operands[1])
                    && (predictor.is_constant(operands[1])
                        || !is_literal(&operands[0]) && predictor.may_be(operands[0], is_special_base))
            } else {
                let operands = &operands[..if has_fma { 2 } else { 3 }];
                !operands[..2].iter().any(|it| it.as_float().is_some_and(is_exact))
                    && !operands.iter().all(is_literal)
                    && operands.iter().all(|&it| predictor.is_constant(it))
            };
            if !may_fold {
                continue;
            }
            foldable.all.push(operation);
            let uses_callers = predictor.uses_callers;
            // With a constant to add as well, LLVM gets what the processor would.
            let is_fused_anyway = has_fma && is_contracted(operation) && predictor.is_constant(operands[2]);
            if may_be_inlined && uses_callers && !is_fused_anyway {
                foldable.decisive.get_or_insert(operation);
            }
        }
        foldable
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Why the region of these blocks must stay as it is.
    pub fn objection(&self, blocks: &[Block]) -> Option<String> {
        let own = self.all.iter().copied().find(|it| it.block().is_some_and(|block| blocks.contains(&block)));
        let operation = own.or(self.decisive)?;
        let line =
            operation.location().map_or(String::new(), |it| format!(" (line {})", it.in_caller().get_line()));
        Some(match is_power(operation) {
            true => {
                format!("clang computes `pow`{line} in another way if it finds an argument to be a constant")
            }
            false => format!(
                "clang rounds a product{line} in another way if it finds its factors to be constants; \
                 `-ffp-contract=off` or `=fast` settles that"
            ),
        })
    }
}

fn is_power(instruction: Value) -> bool {
    let name = instruction.callee().filter(|it| it.is_defined_elsewhere()).map(|it| it.name());
    name.is_some_and(|it| matches!(&*it, "pow" | "powf") || it.starts_with("llvm.pow."))
        && instruction.operands().len() == 3
        && !instruction.fast_math().contains(FastMathFlags::ApproxFunc)
}

fn is_contracted(instruction: Value) -> bool {
    instruction.calls("llvm.fmuladd.") && !instruction.fast_math().contains(FastMathFlags::AllowContract)
}

/// LLVM has other functions for the powers of 10, and for those of a power of two.
fn is_special_base(base: f64) -> bool {
    base == 10.0 || is_exact(base)
}

/// Zero or a power of two, with which a product needs no rounding.
fn is_exact(number: f64) -> bool {
    number.to_bits() << 12 == 0
}
