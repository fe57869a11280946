//! The guard's arithmetic. Whatever overflows sends the program to the original loops.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_math::{Atom, Expr, Formula, Operator, Polynomial};
use kiln_protocol::profile::NOTE_FAILURE;
use kiln_scop::Assumption;

use super::{Basic, Integer, Pointer, calls, probes};
use crate::ir::*;
use crate::raise::calls::sets_errno;
use crate::raise::memory::Memory;
use crate::raise::symbolic::{Parameter, Parameters};

pub struct Numbers<'a> {
    pub builder: &'a Builder,
    pub parameters: &'a Parameters,
    pub memory: &'a Memory,
    fallback: Block,
    /// Whether failures are reported to `kiln profile`.
    instruments: bool,
    pub invariants: HashMap<Value, Value>,
    numbered: HashMap<usize, Integer>,
    formulas: HashMap<Formula, Integer>,
    /// Truth values that must fail, and that no branch has looked at yet.
    faults: Vec<Integer>,
    /// Those of the guard's own loops around the place, and the values of data.
    pub iterators: HashMap<usize, Integer>,
    /// What inspectors have found.
    pub found: Vec<(Parameter, Integer)>,
    /// In the guard's loops nothing is, since the ends of their ranges have been.
    is_checked: bool,
}

impl<'a> Numbers<'a> {
    pub fn new(
        builder: &'a Builder,
        parameters: &'a Parameters,
        memory: &'a Memory,
        fallback: Block,
        instruments: bool,
    ) -> Numbers<'a> {
        let (invariants, numbered, formulas, faults, iterators, found) = Default::default();
        Numbers {
            builder,
            parameters,
            memory,
            fallback,
            instruments,
            invariants,
            numbered,
            formulas,
            faults,
            iterators,
            found,
            is_checked: true,
        }
    }

    pub fn constant(&self, number: i64) -> Integer {
        probes::word(self.builder, number)
    }

    /// For code that does not always run. What it computes is forgotten behind it.
    pub fn aside<T>(&mut self, write: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        let known =
            (self.invariants.clone(), self.numbered.clone(), self.formulas.clone(), self.iterators.clone());
        let (faults, is_checked) =
            (std::mem::take(&mut self.faults), std::mem::replace(&mut self.is_checked, false));
        let written = write(self);
        (self.invariants, self.numbered, self.formulas, self.iterators) = known;
        (self.faults, self.is_checked) = (faults, is_checked);
        written
    }

    /// Computes the parameters of a formula, so that code [`aside`](Self::aside) can count on their being modest.
    pub fn prepare(&mut self, formula: &Formula) -> Built {
        (0..self.parameters.all.len())
            .filter(|&it| formula.uses_parameter(it))
            .try_for_each(|it| self.parameter(it).map(drop))
    }

    pub fn require(&mut self, assumption: Assumption, test: &Formula) -> Built {
        self.formula(test).and_then(|holds| self.require_value(assumption, holds))
    }

    pub fn require_value(&mut self, assumption: Assumption, holds: Integer) -> Built {
        let builder = self.builder;
        let fails = builder.build_not(holds, "")?;
        let fails = self.faults.drain(..).try_fold(fails, |any, fault| builder.build_or(any, fault, ""))?;
        let next = self.fallback.function().append_block();
        let otherwise =
            if self.instruments { self.fallback.function().append_block() } else { self.fallback };
        builder.build_conditional_branch(fails, otherwise, next)?;
        if self.instruments {
            builder.position_at_end(otherwise);
            probes::call(builder, NOTE_FAILURE, &[self.constant(assumption.code())], false)?;
            builder.build_unconditional_branch(self.fallback)?;
        }
        builder.position_at_end(next);
        Ok(())
    }

    /// Frozen, since the source may never have looked at a value that it has not set.
    pub fn invariant(&mut self, invariant: Value) -> Built<Basic> {
        for step in self.parameters.recipe(invariant) {
            if !self.invariants.contains_key(&step) {
                let operands =
                    self.parameters.operands(step).iter().map(|it| *self.invariants.get(it).unwrap_or(it));
                let repeated = self.repeat(step, &operands.collect_vec())?;
                self.invariants.insert(step, repeated);
            }
        }
        let value = self.invariants.get(&invariant).copied().unwrap_or(invariant);
        Ok(if value.ty().is_pointer() { value.basic() } else { self.builder.freeze(value.basic()) })
    }

    fn repeat(&mut self, step: Value, operands: &[Value]) -> Built<Value> {
        if !sets_errno(step) {
            return Ok(self.builder.repeat(step, operands));
        }
        let (result, has_failed) = calls::attempt_quietly(self.builder, step, operands)?;
        self.faults.push(has_failed);
        Ok(result)
    }

    /// So many bytes after an invariant pointer.
    pub fn address(&mut self, base: Value, offset: &Formula) -> Built<Pointer> {
        self.builder.advance(self.invariant(base)?.into_pointer_value(), self.formula(offset)?)
    }

    pub fn parameter(&mut self, number: usize) -> Built<Integer> {
        if let Some(&known) = self.numbered.get(&number) {
            return Ok(known);
        }
        let (builder, word) = (self.builder, self.builder.context().i64_type());
        let value = match &self.parameters.all[number] {
            Parameter::Value(value) => {
                let widened = match self.invariant(*value)? {
                    Basic::PointerValue(pointer) => builder.build_ptr_to_int(pointer, word, "")?,
                    integer => builder.build_int_cast_sign_flag(integer.into_int_value(), word, true, "")?,
                };
                builder.freeze(widened).into_int_value()
            }
            Parameter::Derived(polynomial) => self.formula(&Formula::from(polynomial))?,
            Parameter::Origin(formula) | Parameter::Computed(formula) => self.formula(formula)?,
            Parameter::Width(rows) => self.width(*rows)?,
            own @ (Parameter::Least(_) | Parameter::Greatest(_)) => {
                self.found.iter().find(|it| it.0 == *own).expect("its inspector has run").1
            }
            Parameter::Probe(_) | Parameter::Row(_) => unreachable!("the guard has refused it"),
        };
        if !self.parameters.is_pointer(number) {
            let shifted = builder.build_int_add(value, self.constant(Expr::MAX_MAGNITUDE), "")?;
            let most = self.constant(2 * Expr::MAX_MAGNITUDE);
            self.faults.push(builder.build_int_compare(IntPredicate::UGT, shifted, most, "")?);
        }
        Ok(*self.numbered.entry(number).or_insert(value))
    }

    /// A polynomial without iterators, as an integer or a pointer.
    pub fn value(&mut self, polynomial: &Polynomial, ty: Type) -> Built<Basic> {
        if let Some((base, offset)) = self.parameters.base(polynomial).filter(|_| ty.is_pointer()) {
            return Ok(self.address(base, &Formula::from(&offset))?.into());
        }
        let word = self.formula(&Formula::from(polynomial))?;
        Ok(self.builder.build_int_cast_sign_flag(word, ty.into_int_type(), true, "")?.into())
    }

    pub fn formula(&mut self, formula: &Formula) -> Built<Integer> {
        if let Some(&known) = self.formulas.get(formula) {
            return Ok(known);
        }
        let value = match formula {
            Formula::Affine(expr) => self.expr(expr)?,
            Formula::Apply(operator, operands) => {
                let values: Vec<_> = operands.iter().map(|operand| self.formula(operand)).try_collect()?;
                match values.split_first() {
                    Some((&test, &[then, otherwise])) if *operator == Operator::Select => {
                        self.builder.build_select(test, then, otherwise, "")?.into_int_value()
                    }
                    Some((&only, [])) if *operator == Operator::Negate => {
                        self.apply(Operator::Subtract, self.constant(0), only)?
                    }
                    Some((&first, rest)) => {
                        rest.iter().try_fold(first, |all, &it| self.apply(*operator, all, it))?
                    }
                    None => self
                        .builder
                        .context()
                        .bool_type()
                        .const_int((*operator == Operator::And).into(), false),
                }
            }
            Formula::Counter(_) => unreachable!("only a kernel has counters"),
        };
        Ok(*self.formulas.entry(formula.clone()).or_insert(value))
    }

    fn expr(&mut self, expr: &Expr) -> Built<Integer> {
        let mut sum = self.constant(expr.constant_term());
        for (atom, factor) in expr.terms() {
            let value = match atom {
                Atom::Parameter(number) => self.parameter(*number)?,
                Atom::Floor(inner, divisor) => {
                    let inner = self.expr(inner)?;
                    self.apply(Operator::Divide, inner, self.constant(*divisor))?
                }
                Atom::Iterator(number) => self.iterators[number],
            };
            let term = self.apply(Operator::Multiply, value, self.constant(*factor))?;
            sum = self.apply(Operator::Add, term, sum)?;
        }
        Ok(sum)
    }

    pub fn apply(&mut self, operator: Operator, left: Integer, right: Integer) -> Built<Integer> {
        let (builder, is_checked) = (self.builder, self.is_checked);
        let intrinsic = |name: &str| builder.intrinsic(name, &[left.into(), right.into()]);
        let mut checked = |name: &str| {
            let both = intrinsic(name)?.into_struct_value();
            self.faults.push(builder.build_extract_value(both, 1, "")?.into_int_value());
            Ok(builder.build_extract_value(both, 0, "")?.into_int_value())
        };
        match (operator, right.get_sign_extended_constant()) {
            (Operator::Add | Operator::Subtract, Some(0)) | (Operator::Multiply, Some(1)) => Ok(left),
            (Operator::Add, _) if !is_checked => builder.build_int_add(left, right, ""),
            (Operator::Subtract, _) if !is_checked => builder.build_int_sub(left, right, ""),
            (Operator::Multiply, _) if !is_checked => builder.build_int_mul(left, right, ""),
            (Operator::Divide, _) => {
                let sign = builder.build_right_shift(left, probes::word(builder, 63), true, "")?;
                let quotient =
                    builder.build_int_unsigned_div(builder.build_xor(left, sign, "")?, right, "")?;
                builder.build_xor(quotient, sign, "")
            }
            (Operator::Modulo, _) => {
                let multiple =
                    builder.build_int_mul(self.apply(Operator::Divide, left, right)?, right, "")?;
                builder.build_int_sub(left, multiple, "")
            }
            (Operator::Add, _) => checked("llvm.sadd.with.overflow"),
            (Operator::Subtract, _) => checked("llvm.ssub.with.overflow"),
            (Operator::Multiply, _) => checked("llvm.smul.with.overflow"),
            (Operator::Min, _) => intrinsic("llvm.smin").map(Basic::into_int_value),
            (Operator::Max, _) => intrinsic("llvm.smax").map(Basic::into_int_value),
            (Operator::And, _) => builder.build_and(left, right, ""),
            (Operator::Or, _) => builder.build_or(left, right, ""),
            (Operator::Equal, _) => builder.build_int_compare(IntPredicate::EQ, left, right, ""),
            (Operator::LessOrEqual, _) => builder.build_int_compare(IntPredicate::SLE, left, right, ""),
            (Operator::GreaterOrEqual, _) => builder.build_int_compare(IntPredicate::SGE, left, right, ""),
            (Operator::Less, _) => builder.build_int_compare(IntPredicate::SLT, left, right, ""),
            (Operator::Greater, _) => builder.build_int_compare(IntPredicate::SGT, left, right, ""),
            (Operator::Negate | Operator::Select, _) => unreachable!("it does not take two operands"),
        }
    }
}
