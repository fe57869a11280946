//! The `vector` dialect. Lanes are numbered row by row, and moving them only renames registers.

use itertools::{Itertools, izip};
use kiln_ir::prelude::*;

use super::{Decoder, has_flag, integers};
use crate::code::{Instruction, Register};
use crate::scalar::Operator::{Equal, Less};
use crate::signature::lanes;

impl<'c> Decoder<'_, 'c> {
    pub(super) fn vector(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (operands, result) = (operation.all_operands(), operation.all_results().first().copied());
        match (operation.name_str(), &operands[..]) {
            ("vector.load", [memref, subscripts @ ..]) => {
                self.load(result?, *memref, &self.all(subscripts), None)
            }
            ("vector.maskedload", [memref, subscripts @ .., mask, idle]) => {
                self.load(result?, *memref, &self.all(subscripts), Some([*mask, *idle]))
            }
            ("vector.store", [value, memref, subscripts @ ..]) => {
                self.store(*value, *memref, &self.all(subscripts), None)
            }
            ("vector.maskedstore", [memref, subscripts @ .., mask, value]) => {
                self.store(*value, *memref, &self.all(subscripts), Some(*mask))
            }
            _ => {
                let registers = self
                    .rearranged(operation, result?.ty())
                    .or_else(|| self.computed(operation, result?.ty()))?;
                self.bind(result?, registers)
            }
        }
    }

    fn rearranged(&mut self, operation: OperationRef<'c>, ty: Type<'c>) -> Option<Vec<Register>> {
        let operands = operation.all_operands();
        let (all, count, from) = (self.all(&operands), lanes(ty), operands.first()?.ty());
        let (first, to) = (self.lanes(operands[0]), shape(ty));
        let gathered = |source: &dyn Fn(Vec<usize>) -> Vec<usize>| {
            (0..count)
                .map(|lane| first.get(flat(&shape(from), &source(position(&to, lane)))).copied())
                .collect()
        };
        let numbers = |name| {
            integers(operation, name)?
                .into_iter()
                .map(|it| it.try_into().ok())
                .collect::<Option<Vec<usize>>>()
        };
        match operation.name_str() {
            "vector.from_elements" | "vector.shape_cast" => Some(all),
            "vector.broadcast" => gathered(&|at| {
                izip!(&at[to.len() - shape(from).len()..], shape(from))
                    .map(|(index, size)| index % size)
                    .collect()
            }),
            "vector.transpose" => {
                let order = numbers("permutation")?;
                gathered(&|at| izip!(&order, at).sorted().map(|it| it.1).collect())
            }
            "vector.extract_strided_slice" => {
                let offsets = numbers("offsets")?;
                gathered(&|at| {
                    at.iter().enumerate().map(|(it, index)| index + offsets.get(it).unwrap_or(&0)).collect()
                })
            }
            "vector.interleave" => {
                Some(izip!(&all[..count / 2], &all[count / 2..]).flat_map(|it| [*it.0, *it.1]).collect())
            }
            "vector.shuffle" => {
                let (mask, poison) = (integers(operation, "mask")?, self.fresh());
                let row = count / mask.len();
                let lane = |lane: usize| {
                    usize::try_from(mask[lane / row]).map_or(poison, |it| all[it * row + lane % row])
                };
                Some((0..count).map(lane).collect())
            }
            "vector.extract" if operands.len() == 1 => {
                Some(first.get(flat(&shape(from), &numbers("static_position")?)..)?.get(..count)?.to_vec())
            }
            name @ ("vector.insert" | "vector.insert_strided_slice") if operands.len() == 2 => {
                let start =
                    flat(&to, &numbers(if name == "vector.insert" { "static_position" } else { "offsets" })?);
                let mut merged = all[first.len()..].to_vec();
                merged.get_mut(start..start + first.len())?.copy_from_slice(&first);
                (name == "vector.insert" || shape(from).len() == 1).then_some(merged)
            }
            _ => None,
        }
    }

    fn computed(&mut self, operation: OperationRef<'c>, ty: Type<'c>) -> Option<Vec<Register>> {
        let operands = operation.all_operands();
        let all = self.all(&operands);
        let is_flat = |ty: Type| ty.shape().len() == 1;
        let mut each_lane = |each: &dyn Fn(&mut Self, usize, Register) -> Register| {
            let lane = |lane: usize| {
                let number = self.constant(lane as i64);
                each(self, lane, number)
            };
            is_flat(ty).then(|| (0..lanes(ty)).map(lane).collect())
        };
        match operation.name_str() {
            "vector.step" => each_lane(&|_, _, number| number),
            "vector.create_mask" => each_lane(&|decoder, _, number| decoder.index(Less, number, all[0])),
            "vector.insert" if operands.len() == 3 => each_lane(&|decoder, lane, number| {
                let is_here = decoder.index(Equal, number, all[all.len() - 1]);
                decoder.select(is_here, all[0], all[1 + lane])
            }),
            "vector.extract" if operands.len() == 2 && is_flat(operands[0].ty()) => {
                let (&index, lanes) = all.split_last()?;
                Some(vec![self.compute(|to| Instruction::Pick { to, index, lanes: lanes.into() })])
            }
            "vector.reduction" => {
                const KINDS: [&str; 9] =
                    ["add", "mul", "and", "or", "xor", "minsi", "minui", "maxsi", "maxui"];
                let kind = KINDS.into_iter().find(|kind| has_flag(operation, "kind", &[kind]))?;
                let suffix = if ty.is_float() {
                    "f"
                } else if kind.len() < 5 {
                    "i"
                } else {
                    ""
                };
                let name = format!("arith.{kind}{suffix}");
                let terms = operands.iter().rev().flat_map(|it| self.all(&[*it])).collect_vec();
                Some(vec![
                    terms
                        .into_iter()
                        .reduce(|left, right| self.combine(&name, ty, operation, [left, right]))?,
                ])
            }
            _ => None,
        }
    }
}

fn shape(ty: Type) -> Vec<usize> {
    ty.shape().into_iter().flatten().map(|size| size as usize).collect()
}

/// The first lane at a position, which may leave out the last dimensions.
fn flat(shape: &[usize], position: &[usize]) -> usize {
    shape
        .iter()
        .enumerate()
        .fold(0, |lane, (dimension, size)| lane * size + position.get(dimension).unwrap_or(&0))
}

fn position(shape: &[usize], lane: usize) -> Vec<usize> {
    (0..shape.len()).map(|it| lane / shape[it + 1..].iter().product::<usize>() % shape[it]).collect()
}
