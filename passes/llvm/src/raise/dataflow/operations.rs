//! LLVM's arithmetic as the nest's.

use inkwell::FloatPredicate;
use kiln_nest::{Comparison, Detail, FastMath, Literal, Operation, Operator, Relation};

use super::walk::{Walker, failure};
use super::{Definition, NodeId};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::calls;
use crate::raise::obstacle::{Result, refuse};

/// Intrinsics with an operation that lowers to just the same, and the number of operands that it takes.
const INTRINSICS: [(&str, Operator, usize); 26] = [
    ("fmuladd", Operator::MulAdd, 3),
    ("fma", Operator::Fma, 3),
    ("fabs", Operator::AbsF, 1),
    ("copysign", Operator::CopySign, 2),
    ("sqrt", Operator::Sqrt, 1),
    ("floor", Operator::Floor, 1),
    ("ceil", Operator::Ceil, 1),
    ("trunc", Operator::Trunc, 1),
    ("round", Operator::Round, 1),
    ("roundeven", Operator::RoundEven, 1),
    ("exp", Operator::Exp, 1),
    ("exp2", Operator::Exp2, 1),
    ("log", Operator::Log, 1),
    ("log2", Operator::Log2, 1),
    ("log10", Operator::Log10, 1),
    ("sin", Operator::Sin, 1),
    ("cos", Operator::Cos, 1),
    ("pow", Operator::Pow, 2),
    ("minnum", Operator::MinNumber, 2),
    ("maxnum", Operator::MaxNumber, 2),
    ("smin", Operator::MinS, 2),
    ("smax", Operator::MaxS, 2),
    ("umin", Operator::MinU, 2),
    ("umax", Operator::MaxU, 2),
    ("abs", Operator::AbsI, 1),
    ("ctpop", Operator::CountOnes, 1),
];

/// An undefined value may be anything, so it is 0.
pub fn constant(value: Value) -> Option<Literal> {
    let zero = value.is_undefined().then_some(0);
    match value.ty().float_bits() {
        Some(bits) => value.as_float().or(zero.map(f64::from)).map(|value| Literal::Float { value, bits }),
        None => value.as_integer().or(zero.map(i64::from)).map(Literal::Integer),
    }
}

const VARIABLE_LENGTH: &str = "it declares an array whose size changes in the loops";

/// What the source has, if clang has made up the call.
fn in_the_sources_terms(callee: Function) -> Option<&'static str> {
    const MADE_UP: [(&str, &str); 7] = [
        ("llvm.stack", VARIABLE_LENGTH),
        ("llvm.memcpy", "it copies a struct or an array as a whole"),
        ("llvm.memmove", "it copies a struct or an array as a whole"),
        ("llvm.memset", "it fills a struct or an array as a whole"),
        ("__kmpc_", "it holds an OpenMP construct"),
        ("__divsc3", "it divides complex numbers"),
        ("__divdc3", "it divides complex numbers"),
    ];
    MADE_UP.iter().find(|it| callee.name().starts_with(it.0)).map(|it| it.1)
}

pub fn require_no_effects(instruction: Value) -> Result {
    match (instruction.opcode(), instruction.callee()) {
        (Some(Call), _) if instruction.effects().is_some_and(|it| it != Effects::Unknown) => Ok(()),
        (Some(Call), Some(callee)) => {
            let name = callee.value().source_name();
            let name = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(&name);
            refuse(
                instruction,
                in_the_sources_terms(callee).map_or_else(
                    || format!("it calls `{name}`, whose effects Kiln cannot model"),
                    String::from,
                ),
            )
        }
        (Some(Call), None) => refuse(instruction, "it calls through a pointer, or has inline assembly"),
        (Some(Load), _) if instruction.plain_alignment().is_some() => Ok(()),
        (Some(Load | Fence | AtomicRMW | AtomicCmpXchg), _) => {
            refuse(instruction, "it has a volatile or atomic access")
        }
        (Some(Alloca), _) => refuse(instruction, VARIABLE_LENGTH),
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
            Some((operator, count)) => {
                let operands = operands[..count].iter().map(|&operand| self.data(operand)).collect();
                Definition::Apply(operation(instruction, operator), operands)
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

    fn counterpart(&self, instruction: Value) -> Option<(Operator, usize)> {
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
        let operator = match instruction.opcode()? {
            Add => Operator::AddI,
            Sub => Operator::SubI,
            Mul => Operator::MulI,
            SDiv => Operator::DivS,
            UDiv => Operator::DivU,
            SRem => Operator::RemS,
            URem => Operator::RemU,
            Shl => Operator::ShiftLeft,
            AShr => Operator::ShiftRightS,
            LShr => Operator::ShiftRightU,
            And => Operator::And,
            Or => Operator::Or,
            Xor => Operator::Xor,
            FNeg => Operator::NegateF,
            FAdd => Operator::AddF,
            FSub => Operator::SubF,
            FMul => Operator::MulF,
            FDiv => Operator::DivF,
            ICmp => Operator::CompareI,
            FCmp => Operator::CompareF,
            Select => Operator::Select,
            Trunc => Operator::TruncateI,
            SExt => Operator::ExtendS,
            ZExt => Operator::ExtendU,
            FPExt => Operator::ExtendF,
            FPTrunc => Operator::TruncateF,
            SIToFP => Operator::SToFloat,
            UIToFP => Operator::UToFloat,
            FPToSI => Operator::FloatToS,
            FPToUI => Operator::FloatToU,
            BitCast => Operator::Bitcast,
            _ => return None,
        };
        Some((operator, instruction.operands().len()))
    }
}

fn operation(instruction: Value, operator: Operator) -> Operation {
    // With flags, MLIR would drop a rounding that LLVM keeps: that of a narrowing which is widened again.
    let takes_flags = !matches!(operator, Operator::Select | Operator::TruncateF | Operator::ExtendF);
    let fast_math = FastMath(if takes_flags { instruction.fast_math().bits() as u8 } else { 0 });
    Operation {
        fast_math,
        ..Operation::new(operator, comparison(instruction).map_or(Detail::None, Detail::Comparison))
    }
}

fn comparison(instruction: Value) -> Option<Comparison> {
    use Relation::*;
    let (relation, is_unsigned) = if let Some(predicate) = instruction.predicate() {
        use IntPredicate::*;
        let relation = match predicate {
            EQ => Equal,
            NE => Unequal,
            SLT | ULT => Less,
            SLE | ULE => LessOrEqual,
            SGT | UGT => Greater,
            SGE | UGE => GreaterOrEqual,
        };
        (relation, matches!(predicate, ULT | ULE | UGT | UGE))
    } else {
        let predicate: FloatPredicate = instruction.instruction()?.get_fcmp_predicate()?;
        // A bit each for equal, greater, less and unordered.
        let bits = Into::<llvm_sys::LLVMRealPredicate>::into(predicate) as usize;
        ([Never, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Unequal, Always][bits % 8], bits >= 8)
    };
    Some(Comparison { relation, is_unsigned })
}
