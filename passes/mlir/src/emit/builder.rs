//! Appends operations to a block, and never computes the same pure value twice.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_nest::Literal;
pub use melior::dialect::arith::CmpiPredicate as Predicate;
use melior::dialect::{arith, memref};
use melior::ir::attribute::{DenseElementsAttribute, DenseI64ArrayAttribute};
use melior::ir::r#type::{MemRefType, TypeId};

use crate::ir::prelude::*;
use crate::ir::{Block, Context, DYNAMIC, Operation, Region, ods};
use crate::operations;

pub type Binary<'c> = fn(Value<'c>, Value<'c>, Location<'c>) -> Operation<'c>;
pub type Cast<'c> = fn(Value<'c>, Type<'c>, Location<'c>) -> Operation<'c>;

pub struct Builder<'c> {
    pub context: &'c Context,
    pub location: Location<'c>,
    /// The open blocks, outermost first.
    levels: Vec<Level<'c>>,
    /// They stand at the very start, where every block sees them.
    constants: HashMap<Attribute<'c>, Value<'c>>,
    unknown_zero: Option<Value<'c>>,
    no_overflow: Option<Attribute<'c>>,
}

struct Level<'c> {
    /// It owns the block.
    region: Region<'c>,
    block: BlockRef<'c>,
    known: HashMap<Computation<'c>, OperationRef<'c>>,
    seen: Vec<Value<'c>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Computation<'c> {
    New(TypeId<'c>, Vec<Key<Value<'c>>>, Type<'c>, Vec<Attribute<'c>>),
    Like(Key<OperationRef<'c>>, Vec<Key<Value<'c>>>),
    Implied(kiln_nest::Operator, Vec<Key<Value<'c>>>),
}

/// An operation of a statement's.
#[derive(Clone, Copy)]
pub struct Model<'a, 'c> {
    pub operation: &'a kiln_nest::Operation,
    /// `None` if the source does not spell it out.
    pub source: Option<OperationRef<'c>>,
    /// That of the first result.
    pub ty: Type<'c>,
}

impl<'c> Builder<'c> {
    pub fn new(location: Location<'c>) -> Builder<'c> {
        let mut builder = Builder {
            context: location.borrow_context(),
            location,
            levels: Vec::new(),
            constants: HashMap::new(),
            unknown_zero: None,
            no_overflow: None,
        };
        builder.enter(&[]);
        builder
    }

    pub fn finish_before(self, anchor: OperationRef<'c>) {
        for operation in self.levels[0].block.operations() {
            operation.edit().move_before(anchor);
        }
    }

    /// Lets LLVM rely on the range of all index arithmetic from here on.
    pub fn promise_no_overflow(&mut self) {
        self.no_overflow = Some(parse_attribute(self.context, "#arith.overflow<nsw>"));
    }

    pub fn enter(&mut self, arguments: &[Type<'c>]) -> BlockRef<'c> {
        let region = Region::new();
        let block =
            region.append_block(Block::new(&arguments.iter().map(|&ty| (ty, self.location)).collect_vec()));
        self.levels.push(Level { region, block, known: HashMap::new(), seen: Vec::new() });
        block
    }

    /// Gives a region with just the block that was entered last.
    pub fn leave(&mut self) -> Region<'c> {
        self.levels.pop().expect("a block has been entered").region
    }

    pub fn block(&self) -> BlockRef<'c> {
        self.levels[self.levels.len() - 1].block
    }

    pub fn append<T: Into<Operation<'c>>>(
        &mut self,
        make: impl FnOnce(&'c Context, Location<'c>) -> T,
    ) -> OperationRef<'c> {
        self.block().append_operation(make(self.context, self.location).into())
    }

    /// The one result of an operation that has no effects.
    pub fn pure<T: Into<Operation<'c>>>(
        &mut self,
        make: impl FnOnce(&'c Context, Location<'c>) -> T,
    ) -> Value<'c> {
        let new: Operation = make(self.context, self.location).into();
        let id = new.type_id().expect("its dialect is loaded");
        let ty = new.result(0).expect("it has a result").r#type();
        let (operands, attributes) = (new.operands().map(Key), new.attributes().map(|it| it.1));
        let key = Computation::New(id, operands.collect(), ty, attributes.collect());
        self.once(key, || new).result_at(0)
    }

    /// What `model`, which has no effects, computes from other operands.
    pub fn like(
        &mut self,
        model: Model<'_, 'c>,
        operands: &[Value<'c>],
        results: &[Type<'c>],
    ) -> OperationRef<'c> {
        let (Model { operation, source, .. }, location) = (model, self.location);
        let keys = operands.iter().copied().map(Key).collect();
        match source {
            Some(source) => self.once(Computation::Like(Key(source), keys), || {
                operations::recreate(source, operands, results)
            }),
            None => self.once(Computation::Implied(operation.operator, keys), || {
                operations::create(operation, operands, results[0], location)
            }),
        }
    }

    pub fn literal(&mut self, literal: Literal, ty: Type<'c>) -> Value<'c> {
        self.constant(operations::literal(literal, ty))
    }

    fn once(&mut self, key: Computation<'c>, make: impl FnOnce() -> Operation<'c>) -> OperationRef<'c> {
        if let Some(&known) = self.levels.iter().rev().find_map(|level| level.known.get(&key)) {
            return known;
        }
        let level = self.levels.last_mut().expect("the outermost block stays open");
        *level.known.entry(key).or_insert(level.block.append_operation(make()))
    }

    /// Whether no earlier call, in this block or one around it, has had this value. Side effects use it to happen once.
    pub fn is_new(&mut self, value: Value<'c>) -> bool {
        let is_new = !self.levels.iter().any(|level| level.seen.contains(&value));
        self.levels.last_mut().expect("the outermost block stays open").seen.push(value);
        is_new
    }

    pub fn constant(&mut self, value: Attribute<'c>) -> Value<'c> {
        *self.constants.entry(value).or_insert_with(|| {
            let constant = arith::constant(self.context, value, self.location);
            self.levels[0].block.insert_operation(0, constant).result_at(0)
        })
    }

    /// An `i64` that has been through an empty piece of assembly, at the very start.
    pub fn unknown_zero(&mut self) -> Value<'c> {
        let (context, at, start) = (self.context, self.location, self.levels[0].block);
        *self.unknown_zero.get_or_insert_with(|| {
            let ty = integer_type(context, 64);
            let zero = start.insert_operation(0, arith::constant(context, integer_attribute(ty, 0), at));
            start.insert_operation(1, super::disguise::hidden(context, zero.result_at(0), at)).result_at(0)
        })
    }

    pub fn index(&mut self, value: i64) -> Value<'c> {
        self.constant(integer_attribute(Type::index(self.context), value))
    }

    pub fn truth(&mut self, value: bool) -> Value<'c> {
        self.constant(integer_attribute(integer_type(self.context, 1), value.into()))
    }

    pub fn index_vector(&mut self, values: &[i64]) -> Value<'c> {
        let ty = vector_type(values.len() as i64, Type::index(self.context));
        self.constant(DenseElementsAttribute::i64_values(ty, values).into())
    }

    /// A value with no bit set.
    pub fn zero(&mut self, ty: Type<'c>) -> Value<'c> {
        let element = ty.element();
        if ty.is_complex() {
            let part = self.zero(element);
            return self.pure(|context, at| ods::complex::create(context, ty, part, part, at));
        }
        let zero =
            if element.is_float() { float_attribute(element, 0.0) } else { integer_attribute(element, 0) };
        self.constant(if ty.is_vector() { DenseElementsAttribute::splat(ty, zero).into() } else { zero })
    }

    pub fn binary(&mut self, make: Binary<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.pure(|_, at| make(left, right, at))
    }

    pub fn cast(&mut self, make: Cast<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        self.pure(|_, at| make(value, ty, at))
    }

    /// Arithmetic that [`Builder::promise_no_overflow`] speaks of.
    fn in_range(&mut self, make: Binary<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let flags = self.no_overflow.map(|flags| ("overflowFlags", flags));
        self.pure(|_, at| with_attributes(make(left, right, at), flags))
    }

    pub fn add(&mut self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => self.index(left.wrapping_add(right)),
            (Some(0), _) => right,
            (_, Some(0)) => left,
            _ => self.in_range(arith::addi, left, right),
        }
    }

    pub fn subtract(&mut self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match right.as_constant() {
            Some(constant) => self.offset(left, constant.wrapping_neg()),
            None => self.in_range(arith::subi, left, right),
        }
    }

    pub fn offset(&mut self, value: Value<'c>, constant: i64) -> Value<'c> {
        let constant = self.index(constant);
        self.add(value, constant)
    }

    pub fn multiply(&mut self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => self.index(left.wrapping_mul(right)),
            (Some(1), _) => right,
            (_, Some(1)) => left,
            _ => self.in_range(arith::muli, left, right),
        }
    }

    pub fn scale(&mut self, value: Value<'c>, factor: i64) -> Value<'c> {
        let factor = self.index(factor);
        self.multiply(value, factor)
    }

    /// Rounds down. The divisor is positive.
    pub fn divide(&mut self, value: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        match (value.as_constant(), divisor.as_constant()) {
            (_, Some(1)) => value,
            (Some(value), Some(divisor)) => self.index(value.div_euclid(divisor)),
            (_, Some(divisor)) if divisor.count_ones() == 1 => {
                let bits = self.index(divisor.ilog2().into());
                self.binary(arith::shrsi, value, bits)
            }
            _ => {
                // The bits of a negative number, flipped, are a number whose truncated quotient is the right one, flipped.
                let bits = self.index(63);
                let sign = self.binary(arith::shrsi, value, bits);
                let flipped = self.binary(arith::xori, value, sign);
                let quotient = self.binary(arith::divui, flipped, divisor);
                self.binary(arith::xori, quotient, sign)
            }
        }
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.pure(|context, at| arith::cmpi(context, predicate, left, right, at))
    }

    pub fn select(&mut self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        self.pure(|_, at| arith::select(condition, then, otherwise, at))
    }

    /// A memref in a block of bytes.
    pub fn view(
        &mut self,
        block: Value<'c>,
        offset: Value<'c>,
        sizes: &[Value<'c>],
        ty: MemRefType<'c>,
    ) -> Value<'c> {
        let view = self.append(|context, at| memref::view(context, block, offset, sizes, ty, at));
        // melior adds it, though the operation has no segments.
        _ = view.edit().remove_attribute("operand_segment_sizes");
        view.result_at(0)
    }

    /// Where a memref's memory starts.
    pub fn base_address(&mut self, memref: Value<'c>) -> Value<'c> {
        self.pure(|context, at| {
            ods::memref::extract_aligned_pointer_as_index(context, Type::index(context), memref, at)
        })
    }

    pub fn all(&mut self, truths: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        self.join(arith::andi, truths, true)
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        self.join(arith::ori, truths, false)
    }

    /// The result is a vector if some operand is.
    fn join(
        &mut self,
        make: Binary<'c>,
        truths: impl IntoIterator<Item = Value<'c>>,
        neutral: bool,
    ) -> Value<'c> {
        let neutral = self.truth(neutral);
        let truths =
            truths.into_iter().filter(|&truth| truth != neutral).sorted_by_key(|&truth| lanes_of(truth));
        let joined = truths.reduce(|left, right| {
            let left = self.spread(left, lanes_of(right));
            self.binary(make, left, right)
        });
        joined.unwrap_or(neutral)
    }

    /// `value` in each of `count` lanes, unless it has lanes already.
    pub fn spread(&mut self, value: Value<'c>, count: i64) -> Value<'c> {
        match count == 1 || value.ty().is_vector() {
            true => value,
            false => self.broadcast(value, vector_type(count, value.ty())),
        }
    }

    /// A scalar as a value of `ty`, which may be a vector of any shape.
    pub fn broadcast(&mut self, scalar: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if ty.is_vector() {
            self.pure(|context, at| ods::vector::broadcast(context, ty, scalar, at))
        } else {
            scalar
        }
    }

    pub fn assemble(&mut self, lanes: &[Value<'c>]) -> Value<'c> {
        let ty = vector_type(lanes.len() as i64, lanes[0].ty());
        self.pure(|context, at| ods::vector::from_elements(context, ty, lanes, at))
    }

    /// A scalar is the same in every lane.
    pub fn lane(&mut self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        if !value.ty().is_vector() {
            return value;
        }
        let (position, dynamic) = self.position(lane);
        self.pure(|context, at| ods::vector::extract(context, value, dynamic.as_slice(), position, at))
    }

    /// `into`, with `value` in one lane. A scalar has just that lane.
    pub fn insert(&mut self, value: Value<'c>, into: Value<'c>, lane: Value<'c>) -> Value<'c> {
        if !into.ty().is_vector() {
            return value;
        }
        let (position, dynamic) = self.position(lane);
        self.pure(|context, at| {
            ods::vector::insert(context, into.ty(), value, into, dynamic.as_slice(), position, at)
        })
    }

    fn position(&self, lane: Value<'c>) -> (Attribute<'c>, Option<Value<'c>>) {
        let known = lane.as_constant();
        let position = DenseI64ArrayAttribute::new(self.context, &[known.unwrap_or(DYNAMIC)]);
        (position.into(), known.is_none().then_some(lane))
    }

    /// All lanes in one value, by an operation that `#vector.kind` names.
    pub fn fold(&mut self, value: Value<'c>, kind: &str) -> Value<'c> {
        if !value.ty().is_vector() {
            return value;
        }
        let (ty, kind) =
            (value.ty().element(), parse_attribute(self.context, &format!("#vector.kind<{kind}>")));
        self.pure(|context, at| {
            with_attributes(ods::vector::reduction(context, ty, value, kind, at), reassociation(ty))
        })
    }

    pub fn in_any_lane(&mut self, truths: Value<'c>) -> Value<'c> {
        self.fold(truths, "or")
    }

    /// The number of the first in which a truth value holds. There is one.
    pub fn first_lane(&mut self, truths: Value<'c>) -> Value<'c> {
        let ty = vector_type(1, integer_type(self.context, lanes_of(truths) as u32));
        let (bits, zero) =
            (self.pure(|context, at| ods::vector::bitcast(context, ty, truths, at)), self.index(0));
        let bits = self.lane(bits, zero);
        let number = self.pure(|context, at| ods::math::cttz(context, bits, at));
        self.cast(arith::index_castui, number, Type::index(self.context))
    }

    /// The lanes of `mask` in which `condition` is as `expected`. Elsewhere it may be poison, hence no `and`.
    pub fn narrow(&mut self, mask: Option<Value<'c>>, mut condition: Value<'c>, expected: bool) -> Value<'c> {
        let count = mask.map_or(1, lanes_of).max(lanes_of(condition));
        let [no, yes] = [false, true].map(|truth| {
            let truth = self.truth(truth);
            self.spread(truth, count)
        });
        condition = self.spread(condition, count);
        if !expected {
            condition = self.binary(arith::xori, condition, yes);
        }
        mask.map_or(condition, |mask| self.select(mask, condition, no))
    }

    /// The lanes of the two vectors are numbered through.
    pub fn shuffle(&mut self, vectors: [Value<'c>; 2], lanes: impl Iterator<Item = i64>) -> Value<'c> {
        let mask = DenseI64ArrayAttribute::new(self.context, &lanes.collect_vec()).into();
        self.pure(|context, at| ods::vector::shuffle(context, vectors[0], vectors[1], mask, at))
    }
}

impl Drop for Builder<'_> {
    /// After a panic, inner blocks are still open, and use the values of outer ones.
    fn drop(&mut self) {
        while self.levels.pop().is_some() {}
    }
}

/// What lets arithmetic on `ty` take its terms in any order.
pub fn reassociation<'c>(ty: Type<'c>) -> Option<(&'static str, Attribute<'c>)> {
    ty.is_float().then(|| ("fastmath", parse_attribute(ty.borrow_context(), "#arith.fastmath<reassoc>")))
}

/// The type that has `ty` in each of `count` lanes.
pub fn widen(ty: Type, count: i64) -> Type {
    if count == 1 { ty } else { vector_type(count, ty) }
}

pub fn lanes_of(value: Value) -> i64 {
    value.ty().shape().into_iter().flatten().product()
}
