//! Address arithmetic, and what its types say about an array's shape.

use super::{Evaluator, Form};
use crate::ir::*;
use crate::raise::obstacle::{Result, refuse};
use kiln_math::Polynomial;

/// Hints for delinearization. They decide speed alone, never results.
#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The sizes, in bytes, of the declared rows and structs that the address steps through.
    pub strides: Vec<i64>,
    /// The offset of the member of a struct that the address lies in.
    pub member: i64,
    /// Whether it steps through an array of structs, whose members then lie between one another.
    pub is_interleaved: bool,
}

/// flang has no types for rows. It adds up a product for each dimension, the last one first.
fn fixed_strides(index: Value) -> impl Iterator<Item = i64> {
    let sums =
        std::iter::successors(Some(index), |it| (it.opcode() == Some(Opcode::Add)).then(|| it.operand(1)));
    let terms =
        sums.take(MOST_RANK).map(|it| if it.opcode() == Some(Opcode::Add) { it.operand(0) } else { it });
    terms
        .filter(|it| it.opcode() == Some(Opcode::Mul))
        .filter_map(|it| it.operand(1).as_integer())
        .filter(|&it| it > 1)
}

fn is_common_block(base: Value) -> bool {
    base.global_type().and_then(Type::array_element).is_some_and(|it| it.integer_bits() == Some(8))
}

impl Evaluator {
    pub(super) fn address(&mut self, value: Value) -> Result<Form> {
        self.address_by(value, &mut |evaluator, it| {
            if it.ty().is_pointer() { evaluator.form(it) } else { evaluator.signed(it) }
        })
    }

    /// `read` gives the form of the pointer that it starts from, and of each index as signed.
    pub(super) fn address_by(
        &mut self,
        value: Value,
        read: &mut dyn FnMut(&mut Evaluator, Value) -> Result<Form>,
    ) -> Result<Form> {
        let (operands, mut ty) = (value.operands(), value.indexed_type().expect("it is a getelementptr"));
        if matches!(ty, Type::ScalableVectorType(_)) {
            return refuse(value, "the length of the processor's vectors");
        }
        let mut form = read(self, operands[0])?;
        let mut is_member = false;
        for (position, &index) in operands[1..].iter().enumerate() {
            if position > 0 && ty.is_struct_type() {
                let offset;
                (offset, ty) = self.module.fields(ty)[index.as_integer().unwrap_or(0) as usize];
                form.polynomial = form.polynomial + Polynomial::constant(offset);
                form.path.member += offset;
                // A descriptor's strides lead to the struct in bytes.
                form.path.is_interleaved |= self.parameters.is_fortran && !form.polynomial.is_fixed();
                is_member = true;
                continue;
            } else if position > 0 {
                let Some(element) = ty.array_element() else { return refuse(value, "a lane of a vector") };
                ty = element;
            }
            if self.parameters.is_fortran {
                form.path
                    .strides
                    .extend(fixed_strides(index).map(|it| it.saturating_mul(self.module.bytes(ty))));
            }
            let (index, bytes) = (read(self, index)?, self.module.bytes(ty));
            form.path.is_interleaved |= ty.is_struct_type() && index.polynomial.as_constant().is_none();
            if ty.is_struct_type() && index.polynomial.as_constant() != Some(0)
                || ty.array_element().is_some()
            {
                form.path.strides.push(bytes);
            }
            form.polynomial = form.polynomial + index.polynomial * bytes;
            form = form.needing(index.needs);
        }
        // A constant address in a global has lost its types.
        if let (Some(whole), Some(offset), false) = (operands[0].global_type(), self.offset(&form), is_member)
        {
            form.path.member = match self.parameters.is_fortran && is_common_block(operands[0]) {
                true => self.array_at(operands[0], offset),
                false => self.member_at(whole, offset),
            };
        }
        Ok(form)
    }

    fn offset(&self, form: &Form) -> Option<i64> {
        (form.polynomial.terms().count() <= 2).then(|| form.polynomial.factor(&[]).as_constant())?
    }

    /// A common block has no types. Its arrays start where addresses with subscripts do.
    fn array_at(&self, block: Value, offset: i64) -> i64 {
        let has_subscripts =
            |it: &Value| it.users().iter().any(|it| it.block().is_some() && it.indexed_type().is_some());
        let starts =
            block.users().into_iter().filter(|it| it.indexed_type().is_some()).filter(has_subscripts);
        let starts = starts.map(|it| self.module.address_of(it)).filter(|it| it.0 == block && it.1 <= offset);
        starts.map(|it| it.1).max().unwrap_or(0)
    }

    fn member_at(&self, ty: Type, offset: i64) -> i64 {
        let found = self.module.fields(ty).into_iter().rfind(|field| field.0 <= offset);
        found.map_or(0, |(start, field)| start + self.member_at(field, offset - start))
    }
}
