//! Appends operations to a block, and never computes the same pure value twice.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_nest::Literal;

use crate::ir::{Attribute, Block, Context, Location, Operation, Region, Type, Value};

pub type Attributes<'a> = &'a [(&'static str, Attribute)];

pub struct Builder {
    pub location: Location,
    /// The open blocks, outermost first.
    levels: Vec<Level>,
    /// They stand at the very start, where every block sees them.
    constants: HashMap<Attribute, Value>,
    unknown_zero: Option<Value>,
    no_overflow: Option<Attribute>,
}

struct Level {
    block: Block,
    known: HashMap<Computation, Operation>,
    seen: Vec<Value>,
}

#[derive(PartialEq, Eq, Hash)]
enum Computation {
    New(&'static str, Vec<Value>, Type, Vec<Attribute>),
    Like(Operation, Vec<Value>),
    Implied(kiln_nest::Operator, Vec<Value>),
}

/// An operation of a statement's.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub operation: &'a kiln_nest::Operation,
    /// `None` if the source does not spell it out.
    pub source: Option<Operation>,
    /// That of the first result.
    pub ty: Type,
}

/// The predicates of `arith.cmpi` on signed numbers.
#[derive(Clone, Copy)]
pub enum Comparison {
    Equal = 0,
    Less = 2,
    LessOrEqual = 3,
    Greater = 4,
    GreaterOrEqual = 5,
}

impl Builder {
    pub fn new(location: Location) -> Builder {
        let mut builder = Builder {
            location,
            levels: Vec::new(),
            constants: HashMap::new(),
            unknown_zero: None,
            no_overflow: None,
        };
        builder.enter(&[]);
        builder
    }

    pub fn finish_before(self, anchor: Operation) {
        let block = self.levels[0].block;
        block.operations().into_iter().for_each(|operation| operation.move_before(anchor));
        block.discard();
    }

    /// Lets LLVM rely on the range of all index arithmetic from here on.
    pub fn promise_no_overflow(&mut self) {
        self.no_overflow = Some(self.attribute("#arith.overflow<nsw>"));
    }

    pub fn enter(&mut self, arguments: &[Type]) -> Block {
        let block = Block::new(arguments, self.location);
        self.levels.push(Level { block, known: HashMap::new(), seen: Vec::new() });
        block
    }

    pub fn leave(&mut self) {
        self.levels.pop();
    }

    pub fn block(&self) -> Block {
        self.levels[self.levels.len() - 1].block
    }

    pub fn context(&self) -> Context {
        self.location.context()
    }

    pub fn attribute(&self, text: &str) -> Attribute {
        Attribute::parse(self.context(), text).unwrap_or_else(|| panic!("`{text}` is not an attribute"))
    }

    /// How many operands each group of an operation's has.
    pub fn segments(&self, sizes: &[i32]) -> (&'static str, Attribute) {
        ("operandSegmentSizes", Attribute::i32_array(self.context(), sizes))
    }

    pub fn create(
        &mut self,
        name: &str,
        operands: &[Value],
        results: &[Type],
        attributes: Attributes,
        regions: &[Region],
    ) -> Operation {
        self.block().append(Operation::create(name, self.location, operands, results, attributes, regions))
    }

    pub fn pure(
        &mut self,
        name: &'static str,
        operands: &[Value],
        ty: Type,
        attributes: Attributes,
    ) -> Value {
        let key = Computation::New(name, operands.to_vec(), ty, attributes.iter().map(|it| it.1).collect());
        let location = self.location;
        self.once(key, || Operation::create(name, location, operands, &[ty], attributes, &[])).result(0)
    }

    /// What `model`, which has no effects, computes from other operands.
    pub fn like(&mut self, model: Model, operands: &[Value], results: &[Type]) -> Operation {
        let (Model { operation, source, .. }, location) = (model, self.location);
        match source {
            Some(source) => {
                self.once(Computation::Like(source, operands.to_vec()), || source.recreate(operands, results))
            }
            None => self.once(Computation::Implied(operation.operator, operands.to_vec()), || {
                crate::operations::create(operation, operands, results[0], location)
            }),
        }
    }

    pub fn literal(&mut self, literal: Literal, ty: Type) -> Value {
        self.constant(crate::operations::literal(literal, ty), ty)
    }

    fn once(&mut self, key: Computation, make: impl FnOnce() -> Operation) -> Operation {
        if let Some(&known) = self.levels.iter().rev().find_map(|level| level.known.get(&key)) {
            return known;
        }
        let level = self.levels.last_mut().expect("the outermost block stays open");
        *level.known.entry(key).or_insert(level.block.append(make()))
    }

    /// Whether no earlier call, in this block or one around it, has had this value. Side effects use it to happen once.
    pub fn is_new(&mut self, value: Value) -> bool {
        let is_new = !self.levels.iter().any(|level| level.seen.contains(&value));
        self.levels.last_mut().expect("the outermost block stays open").seen.push(value);
        is_new
    }

    pub fn constant(&mut self, value: Attribute, ty: Type) -> Value {
        *self.constants.entry(value).or_insert_with(|| {
            let constant =
                Operation::create("arith.constant", self.location, &[], &[ty], &[("value", value)], &[]);
            self.levels[0].block.prepend(constant).result(0)
        })
    }

    /// An `i64` that has been through an empty piece of assembly, at the very start.
    pub fn unknown_zero(&mut self) -> Value {
        let (ty, start) = (Type::integer(self.context(), 64), self.levels[0].block);
        let text = [("asm_string", ""), ("constraints", "=r,0")]
            .map(|it| (it.0, Attribute::string(ty.context(), it.1)));
        *self.unknown_zero.get_or_insert_with(|| {
            let value = [("value", Attribute::integer(ty, 0))];
            let zero = Operation::create("arith.constant", self.location, &[], &[ty], &value, &[]);
            let hidden = start.prepend(Operation::create(
                "llvm.inline_asm",
                self.location,
                &[zero.result(0)],
                &[ty],
                &text,
                &[],
            ));
            start.prepend(zero);
            hidden.result(0)
        })
    }

    pub fn index(&mut self, value: i64) -> Value {
        let ty = Type::index(self.context());
        self.constant(Attribute::integer(ty, value), ty)
    }

    pub fn truth(&mut self, value: bool) -> Value {
        let ty = Type::integer(self.context(), 1);
        self.constant(Attribute::integer(ty, value.into()), ty)
    }

    pub fn index_vector(&mut self, values: &[i64]) -> Value {
        let ty = Type::vector(values.len() as i64, Type::index(self.context()));
        self.constant(self.attribute(&format!("dense<[{}]> : {ty}", values.iter().join(", "))), ty)
    }

    /// A value with no bit set.
    pub fn zero(&mut self, ty: Type) -> Value {
        let number = if ty.element().is_float() { "0.0" } else { "0" };
        if ty.is_complex() {
            let part = self.zero(ty.element());
            return self.pure("complex.create", &[part, part], ty, &[]);
        }
        let text =
            if ty.is_vector() { format!("dense<{number}> : {ty}") } else { format!("{number} : {ty}") };
        self.constant(self.attribute(&text), ty)
    }

    /// An operation whose operands and result have one type.
    pub fn binary(&mut self, name: &'static str, left: Value, right: Value) -> Value {
        let may_wrap = matches!(name, "arith.addi" | "arith.subi" | "arith.muli");
        let flags = self.no_overflow.filter(|_| may_wrap).map(|flags| ("overflowFlags", flags));
        self.pure(name, &[left, right], left.ty(), flags.as_slice())
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => self.index(left.wrapping_add(right)),
            (Some(0), _) => right,
            (_, Some(0)) => left,
            _ => self.binary("arith.addi", left, right),
        }
    }

    pub fn subtract(&mut self, left: Value, right: Value) -> Value {
        match right.as_constant() {
            Some(constant) => self.offset(left, constant.wrapping_neg()),
            None => self.binary("arith.subi", left, right),
        }
    }

    pub fn offset(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.index(constant);
        self.add(value, constant)
    }

    pub fn multiply(&mut self, left: Value, right: Value) -> Value {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => self.index(left.wrapping_mul(right)),
            (Some(1), _) => right,
            (_, Some(1)) => left,
            _ => self.binary("arith.muli", left, right),
        }
    }

    pub fn scale(&mut self, value: Value, factor: i64) -> Value {
        let factor = self.index(factor);
        self.multiply(value, factor)
    }

    /// Rounds down. The divisor is positive.
    pub fn divide(&mut self, value: Value, divisor: Value) -> Value {
        match (value.as_constant(), divisor.as_constant()) {
            (_, Some(1)) => value,
            (Some(value), Some(divisor)) => self.index(value.div_euclid(divisor)),
            (_, Some(divisor)) if divisor.count_ones() == 1 => {
                let bits = self.index(divisor.ilog2().into());
                self.binary("arith.shrsi", value, bits)
            }
            _ => {
                // The bits of a negative number, flipped, are a number whose truncated quotient is the right one, flipped.
                let bits = self.index(63);
                let sign = self.binary("arith.shrsi", value, bits);
                let flipped = self.binary("arith.xori", value, sign);
                let quotient = self.binary("arith.divui", flipped, divisor);
                self.binary("arith.xori", quotient, sign)
            }
        }
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        let predicate = Attribute::integer(Type::integer(self.context(), 64), comparison as i64);
        let truth = widen(Type::integer(self.context(), 1), lanes_of(left));
        self.pure("arith.cmpi", &[left, right], truth, &[("predicate", predicate)])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure("arith.select", &[condition, then, otherwise], then.ty(), &[])
    }

    pub fn all(&mut self, truths: impl IntoIterator<Item = Value>) -> Value {
        self.join("arith.andi", truths, true)
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Value>) -> Value {
        self.join("arith.ori", truths, false)
    }

    /// The result is a vector if some operand is.
    fn join(&mut self, name: &'static str, truths: impl IntoIterator<Item = Value>, neutral: bool) -> Value {
        let neutral = self.truth(neutral);
        let truths =
            truths.into_iter().filter(|&truth| truth != neutral).sorted_by_key(|&truth| lanes_of(truth));
        let joined = truths.reduce(|left, right| {
            let left = self.spread(left, lanes_of(right));
            self.binary(name, left, right)
        });
        joined.unwrap_or(neutral)
    }

    /// `value` in each of `count` lanes, unless it has lanes already.
    pub fn spread(&mut self, value: Value, count: i64) -> Value {
        match count == 1 || value.ty().is_vector() {
            true => value,
            false => self.pure("vector.broadcast", &[value], Type::vector(count, value.ty()), &[]),
        }
    }

    /// A scalar as a value of `ty`, which may be a vector of any shape.
    pub fn broadcast(&mut self, scalar: Value, ty: Type) -> Value {
        if ty.is_vector() { self.pure("vector.broadcast", &[scalar], ty, &[]) } else { scalar }
    }

    pub fn assemble(&mut self, lanes: &[Value]) -> Value {
        self.pure("vector.from_elements", lanes, Type::vector(lanes.len() as i64, lanes[0].ty()), &[])
    }

    /// A scalar is the same in every lane.
    pub fn lane(&mut self, value: Value, lane: Value) -> Value {
        if !value.ty().is_vector() {
            return value;
        }
        let (position, dynamic) = self.position(lane);
        self.pure(
            "vector.extract",
            &[&[value], dynamic.as_slice()].concat(),
            value.ty().element(),
            &[position],
        )
    }

    /// `into`, with `value` in one lane. A scalar has just that lane.
    pub fn insert(&mut self, value: Value, into: Value, lane: Value) -> Value {
        if !into.ty().is_vector() {
            return value;
        }
        let (position, dynamic) = self.position(lane);
        self.pure("vector.insert", &[&[value, into], dynamic.as_slice()].concat(), into.ty(), &[position])
    }

    fn position(&self, lane: Value) -> ((&'static str, Attribute), Option<Value>) {
        const DYNAMIC: i64 = i64::MIN;
        let known = lane.as_constant();
        let position = Attribute::i64_array(self.context(), &[known.unwrap_or(DYNAMIC)]);
        (("static_position", position), known.is_none().then_some(lane))
    }

    /// All lanes in one value, by an operation that `#vector.kind` names.
    pub fn fold(&mut self, value: Value, kind: &str) -> Value {
        if !value.ty().is_vector() {
            return value;
        }
        let mut attributes = vec![("kind", self.attribute(&format!("#vector.kind<{kind}>")))];
        attributes.extend(
            value.ty().element().is_float().then(|| ("fastmath", self.attribute("#arith.fastmath<reassoc>"))),
        );
        self.pure("vector.reduction", &[value], value.ty().element(), &attributes)
    }

    pub fn in_any_lane(&mut self, truths: Value) -> Value {
        self.fold(truths, "or")
    }

    /// The lanes of `mask` in which `condition` is as `expected`. Elsewhere it may be poison, hence no `and`.
    pub fn narrow(&mut self, mask: Option<Value>, mut condition: Value, expected: bool) -> Value {
        let count = mask.map_or(1, lanes_of).max(lanes_of(condition));
        let [no, yes] = [false, true].map(|truth| {
            let truth = self.truth(truth);
            self.spread(truth, count)
        });
        condition = self.spread(condition, count);
        if !expected {
            condition = self.binary("arith.xori", condition, yes);
        }
        mask.map_or(condition, |mask| self.select(mask, condition, no))
    }

    /// The lanes of the two vectors are numbered through.
    pub fn shuffle(&mut self, vectors: [Value; 2], lanes: impl Iterator<Item = i64>) -> Value {
        let lanes = lanes.collect_vec();
        let ty = Type::vector(lanes.len() as i64, vectors[0].ty().element());
        self.pure("vector.shuffle", &vectors, ty, &[("mask", Attribute::i64_array(self.context(), &lanes))])
    }
}

/// The type that has `ty` in each of `count` lanes.
pub fn widen(ty: Type, count: i64) -> Type {
    if count == 1 { ty } else { Type::vector(count, ty) }
}

pub fn lanes_of(value: Value) -> i64 {
    value.ty().shape().into_iter().flatten().product()
}
