//! Operations without effects that act on each lane alone.

use itertools::Itertools;
use kiln_ir::prelude::*;

use super::{Decoder, has_flag};
use crate::code::{Instruction, Register};
use crate::scalar::Operator::{self, *};
use crate::scalar::{Arithmetic, Number, fingerprint};
use crate::signature::lanes;

/// A constant above this is not taken for the size of a tile.
const LONGEST_TILE: i64 = 4096;

/// The operator for a name in `arith` or `index`, and whether it is unsigned.
fn operator(name: &str) -> Option<(Operator, bool)> {
    let name = name.strip_prefix("index.").or_else(|| name.strip_prefix("arith.")?.strip_suffix('i'))?;
    Some(match name {
        "add" => (Add, false),
        "sub" => (Subtract, false),
        "mul" => (Multiply, false),
        "and" => (And, false),
        "or" => (Or, false),
        "xor" => (Xor, false),
        "shl" => (ShiftLeft, false),
        "shrs" | "shru" => (ShiftRight, name == "shru"),
        "mins" | "minu" => (Min, name == "minu"),
        "maxs" | "maxu" => (Max, name == "maxu"),
        "divs" | "divu" => (Divide, name == "divu"),
        "rems" | "remu" => (Remainder, name == "remu"),
        "floordivs" => (FloorDivide, false),
        "ceildivs" | "ceildivu" => (CeilDivide, name == "ceildivu"),
        _ => return None,
    })
}

impl<'c> Decoder<'_, 'c> {
    pub(super) fn arithmetic(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (name, operands, [result]) =
            (operation.name_str(), operation.all_operands(), operation.all_results().try_into().ok()?);
        let (to, from) = (Number::of(result.ty()), Number::of(operands.last().unwrap_or(&result).ty()));
        let is_exact = to.is_exact && from.is_exact;
        let registers = match name {
            "arith.constant" | "index.constant" => {
                self.literal(operation.attribute("value").ok()?, result.ty())?
            }
            "ub.poison" => self.define_all(&[result]),
            "arith.bitcast" => self.all(&operands),
            "arith.select" => {
                self.lanewise(&operands, result, |decoder, it| decoder.select(it[0], it[1], it[2]))
            }
            "arith.extsi" | "arith.extui" | "arith.trunci" | "arith.index_cast" | "arith.index_castui"
            | "index.casts" | "index.castu"
                if is_exact =>
            {
                let kept = self.constant(if name.ends_with(['u', 'i']) && name != "arith.extsi" {
                    from.unsigned(-1) as i64
                } else {
                    -1
                });
                self.lanewise(&operands, result, |decoder, it| {
                    decoder.apply(Arithmetic::signed(And, to), it[0], kept)
                })
            }
            "arith.cmpi" if is_exact => {
                // `eq`, `ne`, then `slt`, `sle`, `sgt`, `sge`, and the same unsigned.
                let predicate = operation.attribute("predicate").ok()?.as_integer()?;
                let operator = [[Equal, Unequal], [Less, LessOrEqual]][usize::from(predicate > 1)]
                    [predicate as usize % 2];
                let test = Arithmetic { is_unsigned: predicate > 5, ..Arithmetic::signed(operator, from) };
                let left = usize::from(matches!(predicate, 4 | 5 | 8 | 9));
                self.lanewise(&operands, result, |decoder, it| decoder.apply(test, it[left], it[1 - left]))
            }
            "math.absi" if is_exact => self.lanewise(&operands, result, |decoder, it| {
                let zero = decoder.constant(0);
                let negated = decoder.apply(Arithmetic::signed(Subtract, to), zero, it[0]);
                decoder.apply(Arithmetic::signed(Max, to), it[0], negated)
            }),
            _ => {
                let arithmetic = Self::meaning(name, to, operation)?;
                self.lanewise(&operands, result, |decoder, it| decoder.apply(arithmetic, it[0], it[1]))
            }
        };
        self.bind(result, registers)
    }

    /// What the binary operation of this name computes, with the flags of `operation`, if not a plain hash.
    fn meaning(name: &str, number: Number, operation: OperationRef<'c>) -> Option<Arithmetic> {
        if matches!(name, "arith.addf" | "arith.subf")
            && has_flag(operation, "fastmath", &["reassoc", "fast"])
        {
            return Some(Arithmetic::signed(
                if name == "arith.addf" { AddTerm } else { SubtractTerm },
                number,
            ));
        }
        let (operator, is_unsigned) = operator(name).filter(|_| number.is_exact)?;
        let never_wraps = ["nsw", "nuw"].map(|flag| has_flag(operation, "overflowFlags", &[flag]));
        Some(Arithmetic { operator, number, is_unsigned, never_wraps })
    }

    /// A step of a reduction that `operation` stands for, as the binary operation of this name would take it.
    pub(super) fn combine(
        &mut self,
        name: &str,
        ty: Type<'c>,
        operation: OperationRef<'c>,
        operands: [Register; 2],
    ) -> Register {
        let number = Number::of(ty);
        match Self::meaning(name, number, operation) {
            Some(arithmetic) => self.apply(arithmetic, operands[0], operands[1]),
            None => {
                let salt = salt(name, &[], ty, 0);
                self.compute(|to| Instruction::Opaque { to, number, salt, operands: operands.into() })
            }
        }
    }

    /// Any other operation without effects hashes its operands: lane by lane if it can, and else all at once.
    pub(super) fn opaque(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (mut name, mut operands, results) =
            (operation.name_str(), operation.all_operands(), operation.all_results());
        let mut attributes = operation.named_attributes();
        attributes
            .retain(|it| !["fastmath", "overflow", "clay."].iter().any(|start| it.0.starts_with(start)));
        let is_pure = operation.is_effect_free() || operation.has_attribute("kiln.pure");
        if operation.has_attribute("kiln.square_root") {
            (name, operands, attributes) = ("math.sqrt", vec![*operands.first()?], Vec::new());
        }
        let types = || operands.iter().chain(&results).map(|it| it.ty());
        let is_lanewise = !name.starts_with("vector.") && types().map(lanes).all_equal();
        let is_shared = is_lanewise && operation.is_elementwise()
            || name == "complex.create"
            || self.source.names.contains(operation.name_str());
        if !(is_pure && is_shared && operation.region_count() == 0)
            || results.is_empty()
            || types().any(|ty| ty.is_mem_ref() || ty.is_unranked_mem_ref())
        {
            return None;
        }
        for (index, &result) in results.iter().enumerate() {
            let (number, salt) = (Number::of(result.ty()), salt(name, &attributes, result.ty(), index));
            let hash = |decoder: &mut Self, operands: &[Register]| {
                decoder.compute(|to| Instruction::Opaque { to, number, salt, operands: operands.into() })
            };
            let registers = if is_lanewise {
                self.lanewise(&operands, result, hash)
            } else {
                let whole = self.all(&operands);
                let whole = self.compute(|to| Instruction::Opaque {
                    to,
                    number: Number { width: 64, is_exact: false },
                    salt,
                    operands: whole.into(),
                });
                let lane = |lane: usize| {
                    let lane = self.constant(lane as i64);
                    hash(self, &[whole, lane])
                };
                (0..lanes(result.ty())).map(lane).collect()
            };
            self.bind(result, registers)?;
        }
        Some(())
    }

    fn literal(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Option<Vec<Register>> {
        let elements = if ty.is_vector() { value.as_elements()? } else { vec![value] };
        if let Some(size) = value.as_integer().filter(|size| ty.is_index() && *size <= LONGEST_TILE) {
            self.program.longest_tile = self.program.longest_tile.max(size);
        }
        Some(elements.into_iter().map(|element| self.number(element, ty.element())).collect())
    }

    /// A float constant is its own fingerprint, so that `-0.0` is neutral and a bit cast can tell.
    pub(super) fn number(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Register {
        let bits = match (value.as_float(), ty.bits()) {
            (Some(float), Some(64)) => float.to_bits() as i64,
            (Some(float), Some(32)) => (float as f32).to_bits().into(),
            _ => value.as_integer().unwrap_or_else(|| fingerprint(value.to_string())),
        };
        self.constant(Number::of(ty).fit(bits))
    }

    /// A scalar operand goes to every lane.
    fn lanewise(
        &mut self,
        operands: &[Value<'c>],
        result: Value<'c>,
        mut each: impl FnMut(&mut Self, &[Register]) -> Register,
    ) -> Vec<Register> {
        let operands = operands.iter().map(|&operand| self.lanes(operand)).collect_vec();
        let lane = |lane: usize| each(self, &operands.iter().map(|it| it[lane % it.len()]).collect_vec());
        (0..lanes(result.ty())).map(lane).collect()
    }

    pub(super) fn apply(&mut self, arithmetic: Arithmetic, left: Register, right: Register) -> Register {
        self.compute(|to| Instruction::Arithmetic { to, arithmetic, operands: [left, right] })
    }

    pub(super) fn index(&mut self, operator: Operator, left: Register, right: Register) -> Register {
        self.apply(Arithmetic::signed(operator, Number::INDEX), left, right)
    }

    pub(super) fn select(&mut self, condition: Register, then: Register, otherwise: Register) -> Register {
        self.compute(|to| Instruction::Select { to, condition, sides: [then, otherwise] })
    }
}

fn salt<'c>(name: &str, attributes: &[(String, Attribute<'c>)], result: Type<'c>, index: usize) -> i64 {
    let attributes = attributes.iter().map(|(name, value)| (name, value.to_string())).collect_vec();
    fingerprint((name, attributes, result.element().to_string(), index))
}

/// The operation behind each `arith::AtomicRMWKind`.
pub fn combiner(kind: Attribute) -> Option<String> {
    const NAMES: [&str; 16] = [
        "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf", "minnumf",
        "minsi", "minui", "mulf", "muli", "ori", "xori",
    ];
    NAMES.get(kind.as_integer()? as usize).map(|name| format!("arith.{name}"))
}
