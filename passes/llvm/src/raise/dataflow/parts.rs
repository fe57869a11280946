//! Complex numbers, which clang passes as pairs. Each part is a number of its own.

use kiln_math::Polynomial;

use super::walk::{Walker, failure};
use super::{Access, Definition, NodeId};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::calls;
use crate::raise::obstacle::Result;
use crate::raise::symbolic::Form;

impl Walker<'_> {
    /// Says whether the instruction makes a pair, stores one, or takes one apart.
    pub(super) fn pair(&mut self, instruction: Value) -> Result<bool> {
        let operands = instruction.operands();
        match (instruction.opcode(), instruction.part()) {
            _ if let Some(call) = calls::complex_call_behind(instruction) => {
                let passed = call.operands().into_iter().filter(|&it| calls::is_passed(call, it));
                let operands = passed.map(|it| self.data(it)).collect();
                let node = self.define(instruction, Definition::Opaque { operands, stays_on_thread: false });
                self.data.insert(instruction, node);
            }
            _ if calls::is_complex_function(instruction) => {}
            (Some(Load), _) if let Some(half) = instruction.ty().half() => {
                let parts = match self.halves(instruction, operands[0], half) {
                    Ok(accesses) => accesses.map(Definition::Load),
                    Err(why) if instruction.plain_alignment().is_none() => return Err(why),
                    Err(why) => [why.clone(), why].map(Definition::Failed),
                };
                let parts = parts.map(|it| self.typed(half, instruction, it));
                self.parts.insert(instruction, parts);
            }
            (Some(Store), _) if let Some(half) = operands[0].ty().half() => {
                for (number, access) in self.halves(instruction, operands[1], half)?.into_iter().enumerate() {
                    let value = self.part(operands[0], number, half, instruction);
                    self.store(access, value)?;
                }
            }
            (Some(ExtractValue | ExtractElement), Some(number)) => {
                let node = match self.evaluator.parameters.invariant(instruction) {
                    Some(invariant) if !self.evaluator.parameters.is_inside(operands[0]) => {
                        self.give(invariant)
                    }
                    _ => self.part(operands[0], number, instruction.ty(), instruction),
                };
                self.data.insert(instruction, node);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn halves(&mut self, instruction: Value, pointer: Value, half: Type) -> Result<[Access; 2]> {
        let first = self.access_of(instruction, pointer, half, instruction.opcode() == Some(Store))?;
        let polynomial =
            first.address.polynomial.clone() + Polynomial::constant(self.evaluator.module.bytes(half));
        let second = Access { address: Form { polynomial, ..first.address.clone() }, ..first.clone() };
        Ok([first, second])
    }

    fn part(&mut self, mut pair: Value, number: usize, ty: Type, user: Value) -> NodeId {
        loop {
            pair = self.evaluator.scope.resolve(pair);
            match (pair.opcode(), pair.part()) {
                (Some(InsertValue | InsertElement), Some(own)) if own == number => {
                    return self.data(pair.operand(1));
                }
                (Some(InsertValue | InsertElement), Some(_)) => pair = pair.operand(0),
                _ if let Some(constant) = pair.constant_part(number) => return self.data(constant),
                _ if let Some(&node) = self.parts.get(&pair).and_then(|it| it.get(number)) => return node,
                _ => {
                    return self.typed(
                        ty,
                        user,
                        failure(user, "it computes with pointers, vectors or structs as values"),
                    );
                }
            }
        }
    }
}
