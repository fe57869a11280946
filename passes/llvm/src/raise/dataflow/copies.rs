//! `memcpy`, `memmove` and `memset`, and so assignments of structs, as loads and stores of the numbers that they move.

use itertools::Itertools;
use kiln_math::{Expr, Polynomial};
use kiln_nest::Literal;

use super::walk::Walker;
use super::{Access, Action, Definition, NodeId};
use crate::ir::*;
use crate::raise::names;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::symbolic::Form;

/// Up to so many numbers are moved one by one, without a loop.
const MOST_FIELDS: usize = 8;

/// Where a call's bytes come from.
enum Source {
    Memory(Value, Form),
    Byte(u8),
}

impl Walker<'_> {
    /// Says whether the instruction is such a call.
    pub(super) fn copy_or_fill(&mut self, call: Value) -> Result<bool> {
        let is_fill = call.calls("llvm.memset.p");
        if !is_fill && !call.calls("llvm.memcpy.p") && !call.calls("llvm.memmove.p") {
            return Ok(false);
        }
        let [to, from, size, is_volatile, _] = call.operands()[..] else { return Ok(false) };
        let follow = |walker: &mut Self, pointer: Value| {
            walker.address(pointer, call).map_err(|it| it.in_the_way_of("an address", call))
        };
        let source = match from.as_integer() {
            _ if is_volatile.as_integer() != Some(0) || !to.ty().is_pointer() => return Ok(false),
            Some(byte) => Source::Byte(byte as u8),
            None if from.ty().is_pointer() => Source::Memory(from, follow(self, from)?),
            None => return Ok(false),
        };
        let (target, size) =
            (follow(self, to)?, self.evaluator.signed(size).map_err(|it| it.in_the_way_of("a size", call))?);
        self.act(Action::Need(call, [&size.needs[..], std::slice::from_ref(&size.polynomial)].concat()));
        let (fields, period) = self.layout(call, &size.polynomial);
        let count = size.polynomial.divide_exactly(period).expect("the layout fits the size");
        if let Some(count) =
            count.as_constant().filter(|&it| (0..=(MOST_FIELDS / fields.len()) as i64).contains(&it))
        {
            let all = (0..count)
                .cartesian_product(&fields)
                .map(|(number, &(offset, ty))| (Polynomial::constant(number * period + offset), ty));
            self.move_fields(call, (to, &target), &source, all.collect())?;
            return Ok(true);
        }
        // Different arrays are tested to be apart. Within one, `memmove` may have to go backward.
        let is_shared = |it: &Form| {
            it.polynomial.parameters().iter().any(|&it| {
                self.evaluator.parameters.is_pointer(it) && target.polynomial.parameters().contains(&it)
            })
        };
        let has_rows = self.evaluator.parameters.row_of(&target.polynomial).is_some();
        if call.calls("llvm.memmove") && matches!(&source, Source::Memory(_, it) if is_shared(it) || has_rows)
        {
            return refuse(call, "it moves a part of an array within that array");
        }
        let count = self.evaluator.affine(call, &count).map_err(|it| it.in_the_way_of("a size", call))?;
        let start = Expr::iterator(self.place.depth) * period;
        let all =
            fields.iter().map(|&(offset, ty)| (Polynomial::from(&(start.clone() + offset)), ty)).collect();
        self.plain_loop(call, (None, call.location()), [Expr::constant(0), count], |walker| {
            walker.move_fields(call, (to, &target), &source, all)
        })?;
        Ok(true)
    }

    fn move_fields(
        &mut self,
        call: Value,
        (to, target): (Value, &Form),
        source: &Source,
        fields: Vec<(Polynomial, Type)>,
    ) -> Result {
        let access =
            |pointer: Value, start: &Form, (offset, element): &(Polynomial, Type), is_write: bool| {
                let address = Form { polynomial: start.polynomial.clone() + offset.clone(), ..start.clone() };
                Access { instruction: call, pointer, address, element: *element, is_write }
            };
        let value = |field: &(Polynomial, Type)| -> Result<NodeId> {
            let definition = match source {
                Source::Memory(from, start) => Definition::Load(access(*from, start, field, false)),
                Source::Byte(byte) => Definition::Constant(
                    repeated(*byte, field.1)
                        .map_or_else(|| refuse(call, "it fills an array with NaN"), Ok)?,
                ),
            };
            Ok(self.typed(field.1, call, definition))
        };
        let values: Vec<NodeId> = fields.iter().map(value).try_collect()?;
        fields
            .iter()
            .zip(values)
            .try_for_each(|(field, value)| self.store(access(to, target, field, true), value))
    }

    /// The numbers in what is moved, with their offsets, and after how many bytes they repeat. Their types have to be
    /// those of other accesses, with which they share an array.
    fn layout(&self, call: Value, size: &Polynomial) -> (Vec<(i64, Type)>, i64) {
        let module = &self.evaluator.module;
        let pointers = call.operands().into_iter().take(2).filter(|it| it.ty().is_pointer()).collect_vec();
        let declared = pointers.iter().filter_map(|&it| pointee(it, module));
        let declared =
            declared.filter_map(|ty| std::iter::successors(Some(ty), |it| it.array_element()).last());
        let roots = pointers.iter().map(|&it| names::root(it)).collect_vec();
        let accessed =
            call.block().into_iter().flat_map(|it| it.function().instructions()).filter_map(|it| {
                match it.opcode()? {
                    Opcode::Load => roots.contains(&names::root(it.operand(0))).then(|| it.ty()),
                    Opcode::Store => roots.contains(&names::root(it.operand(1))).then(|| it.operand(0).ty()),
                    _ => None,
                }
            });
        let fits = |ty: Type| {
            let (fields, bytes) = (numbers(ty, module)?, module.bytes(ty));
            let is_dense = fields.iter().map(|it| module.bytes(it.1)).sum::<i64>() == bytes;
            let is_uniform = fields.iter().map(|it| it.1).all_equal();
            let (fields, bytes) = if is_uniform {
                (vec![*fields.first()?], module.bytes(fields[0].1))
            } else {
                (fields, bytes)
            };
            let is_aligned = |at: u32| {
                call.alignment_of_argument(at)
                    >= fields.iter().map(|it| module.bytes(it.1)).max().unwrap_or(1)
            };
            (is_dense && size.divide_exactly(bytes).is_some() && (0..pointers.len() as u32).all(is_aligned))
                .then_some((fields, bytes))
        };
        declared
            .chain(accessed)
            .find_map(fits)
            .unwrap_or_else(|| (vec![(0, module.get_context().i8_type().into())], 1))
    }
}

/// What an address points to, as far as its arithmetic says.
fn pointee(pointer: Value, module: &Module) -> Option<Type> {
    let Some(indexed) = pointer.indexed_type() else {
        return pointer.variable_type().or(pointer.global_type());
    };
    pointer.operands().iter().skip(2).try_fold(indexed, |ty, index| {
        ty.array_element()
            .or_else(|| Some(module.fields(ty).get(usize::try_from(index.as_integer()?).ok()?)?.1))
    })
}

/// `None` if it has anything else, or too many.
fn numbers(ty: Type, module: &Module) -> Option<Vec<(i64, Type)>> {
    if ty.float_bits().or(ty.integer_bits()).is_some_and(|bits| [8, 16, 32, 64].contains(&bits)) {
        return Some(vec![(0, ty)]);
    }
    let parts = match ty.array_element() {
        Some(element) => (0..module.bytes(ty))
            .step_by(module.bytes(element).max(1) as usize)
            .map(|it| (it, element))
            .take(MOST_FIELDS + 1)
            .collect(),
        None => module.fields(ty),
    };
    let shifted = |(start, part): (i64, Type)| {
        Some(numbers(part, module)?.into_iter().map(|it| (start + it.0, it.1)).collect_vec())
    };
    let all = parts.into_iter().map(shifted).collect::<Option<Vec<_>>>()?.concat();
    (1..=MOST_FIELDS).contains(&all.len()).then_some(all)
}

/// The number all of whose bytes are this one, unless that is a NaN.
fn repeated(byte: u8, ty: Type) -> Option<Literal> {
    let (bits, value) = match (ty.float_bits(), ty.integer_bits()) {
        (Some(32), _) => (32, f32::from_ne_bytes([byte; 4]).into()),
        (Some(bits), _) => (bits, f64::from_ne_bytes([byte; 8])),
        (_, bits) => return Some(Literal::Integer(i64::from_ne_bytes([byte; 8]) >> (64 - bits?))),
    };
    (!value.is_nan()).then_some(Literal::Float { value, bits })
}
