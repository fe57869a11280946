//! LLVM's arithmetic as MLIR's.

use itertools::Itertools;

use super::walk::{Walker, failure};
use super::{Definition, NodeId};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::calls;
use crate::raise::obstacle::{Result, refuse};

/// Intrinsics with an operation that lowers to just the same, and the number of operands that it takes.
const INTRINSICS: [(&str, &str, usize); 26] = [
    ("fmuladd", "llvm.intr.fmuladd", 3),
    ("fma", "math.fma", 3),
    ("fabs", "math.absf", 1),
    ("copysign", "math.copysign", 2),
    ("sqrt", "math.sqrt", 1),
    ("floor", "math.floor", 1),
    ("ceil", "math.ceil", 1),
    ("trunc", "math.trunc", 1),
    ("round", "math.round", 1),
    ("roundeven", "math.roundeven", 1),
    ("exp", "math.exp", 1),
    ("exp2", "math.exp2", 1),
    ("log", "math.log", 1),
    ("log2", "math.log2", 1),
    ("log10", "math.log10", 1),
    ("sin", "math.sin", 1),
    ("cos", "math.cos", 1),
    ("pow", "math.powf", 2),
    ("minnum", "arith.minnumf", 2),
    ("maxnum", "arith.maxnumf", 2),
    ("smin", "arith.minsi", 2),
    ("smax", "arith.maxsi", 2),
    ("umin", "arith.minui", 2),
    ("umax", "arith.maxui", 2),
    ("abs", "math.absi", 1),
    ("ctpop", "math.ctpop", 1),
];

/// An undefined value may be anything, so it is 0.
pub fn constant(value: Value) -> Option<String> {
    let ty = value.ty();
    match (ty.float_bits(), value.is_undefined()) {
        (Some(_), true) => Some("0.0".to_owned()),
        (Some(32), _) => value.as_float().map(|number| format!("{:#010x}", (number as f32).to_bits())),
        (Some(_), _) => value.as_float().map(|number| format!("{:#018x}", number.to_bits())),
        (None, true) => Some("0".to_owned()),
        (None, _) => value.as_integer().map(|number| number.to_string()),
    }
}

pub fn require_no_effects(instruction: Value) -> Result {
    match (instruction.opcode(), instruction.callee()) {
        (Some(Call), _) if instruction.effects().is_some_and(|it| it != Effects::Unknown) => Ok(()),
        (Some(Call), Some(callee)) => {
            let name = callee.value().source_name();
            let name = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(&name);
            refuse(instruction, format!("it calls `{name}`, whose effects Kiln cannot model"))
        }
        (Some(Call), None) => refuse(instruction, "it calls through a pointer, or has inline assembly"),
        (Some(Load), _) if instruction.plain_alignment().is_some() => Ok(()),
        (Some(Load | Fence | AtomicRMW | AtomicCmpXchg), _) => {
            refuse(instruction, "it has a volatile or atomic access")
        }
        (Some(Alloca), _) => refuse(instruction, "it declares an array whose size is known only at run time"),
        (Some(SDiv | UDiv | SRem | URem | Freeze), _) => Ok(()),
        _ if instruction.has_no_effects() => Ok(()),
        _ => refuse(instruction, "it has an operation with effects that Kiln cannot model"),
    }
}

impl Walker<'_> {
    pub(super) fn operation(&mut self, instruction: Value) -> NodeId {
        let mut operands = instruction.operands();
        if instruction.opcode() == Some(Freeze) {
            return self.data(operands[0]);
        }
        let definition = match self.counterpart(instruction) {
            Some((name, count)) => {
                let operands = operands[..count].iter().map(|&operand| self.data(operand)).collect();
                Definition::Apply(name, properties(instruction, name), operands)
            }
            None if matches!(instruction.opcode(), Some(Call | FRem)) => {
                operands.retain(|&operand| calls::is_passed(instruction, operand));
                let operands = operands.into_iter().map(|operand| self.data(operand)).collect();
                Definition::Opaque { operands, stays_on_thread: !self.is_arithmetic(instruction) }
            }
            None => failure(instruction, "it computes with pointers, vectors or structs as values"),
        };
        self.define(instruction, definition)
    }

    /// Whether it is known to compute from its operands alone.
    fn is_arithmetic(&self, instruction: Value) -> bool {
        instruction.callee().is_none_or(|callee| callee.name().starts_with("llvm."))
            || calls::sets_errno(instruction)
            || self.evaluator.analyses.calls_library(instruction)
    }

    fn counterpart(&self, instruction: Value) -> Option<(&'static str, usize)> {
        if let Some(callee) = instruction.callee() {
            let name = callee.name();
            let name = match name.as_str() {
                _ if calls::is_square_root(instruction) => {
                    instruction.operand(0).is_never_negative(&self.evaluator.module).then_some("sqrt")?
                }
                other => other.strip_prefix("llvm.")?.split_once('.')?.0,
            };
            return INTRINSICS.iter().find(|intrinsic| intrinsic.0 == name).map(|it| (it.1, it.2));
        }
        let name = match instruction.opcode()? {
            Add => "arith.addi",
            Sub => "arith.subi",
            Mul => "arith.muli",
            SDiv => "arith.divsi",
            UDiv => "arith.divui",
            SRem => "arith.remsi",
            URem => "arith.remui",
            Shl => "arith.shli",
            AShr => "arith.shrsi",
            LShr => "arith.shrui",
            And => "arith.andi",
            Or => "arith.ori",
            Xor => "arith.xori",
            FNeg => "arith.negf",
            FAdd => "arith.addf",
            FSub => "arith.subf",
            FMul => "arith.mulf",
            FDiv => "arith.divf",
            ICmp => "arith.cmpi",
            FCmp => "arith.cmpf",
            Select => "arith.select",
            Trunc => "arith.trunci",
            SExt => "arith.extsi",
            ZExt => "arith.extui",
            FPExt => "arith.extf",
            FPTrunc => "arith.truncf",
            SIToFP => "arith.sitofp",
            UIToFP => "arith.uitofp",
            FPToSI => "arith.fptosi",
            FPToUI => "arith.fptoui",
            BitCast => "arith.bitcast",
            _ => return None,
        };
        Some((name, instruction.operands().len()))
    }
}

fn properties(instruction: Value, name: &str) -> String {
    use Predicate::*;
    let order = [EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE];
    let of_integers = instruction.predicate().and_then(|own| order.iter().position(|&other| other == own));
    // MLIR has `uno` after the other unordered comparisons, where LLVM has it before them.
    let of_floats = instruction.instruction().and_then(Instruction::get_fcmp_predicate);
    let of_floats = of_floats.map(|own| match Into::<llvm_sys::LLVMRealPredicate>::into(own) as usize {
        8 => 14,
        own @ 9..=14 => own - 1,
        own => own,
    });
    let predicate = of_integers.or(of_floats).map(|number| format!("predicate = {number} : i64"));
    // With flags, MLIR would drop a rounding that LLVM keeps: that of a narrowing which is widened again.
    let takes_flags = !matches!(name, "arith.select" | "arith.truncf" | "arith.extf");
    let names = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
    let mut flags = instruction.fast_math().iter().map(|flag| names[flag.bits().ilog2() as usize]);
    let flags = Some(flags.join(", ")).filter(|flags| !flags.is_empty() && takes_flags);
    let flags = flags.map(|flags| match name.starts_with("llvm.") {
        true => format!("fastmathFlags = #llvm.fastmath<{flags}>"),
        false => format!("fastmath = #arith.fastmath<{flags}>"),
    });
    predicate.into_iter().chain(flags).join(", ")
}
