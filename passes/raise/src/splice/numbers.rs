//! The guard's arithmetic. Whatever overflows sends the program to the original loops.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_llvm::Opcode::*;
use kiln_llvm::Predicate::*;
use kiln_llvm::{Block, Builder, Type, Value};
use kiln_math::{Atom, Expr, Formula, Operator, Polynomial};

use super::calls;
use crate::symbolic::{Parameter, Parameters};
use crate::{errno, ranges};

pub struct Numbers<'a> {
    pub builder: &'a Builder,
    parameters: &'a Parameters,
    fallback: Block,
    word: Type,
    invariants: HashMap<Value, Value>,
    numbered: HashMap<usize, Value>,
    formulas: HashMap<Formula, Value>,
    /// Truth values that must fail, and that no branch has looked at yet.
    faults: Vec<Value>,
}

impl<'a> Numbers<'a> {
    pub fn new(builder: &'a Builder, parameters: &'a Parameters, fallback: Block) -> Numbers<'a> {
        let (invariants, numbered, formulas, faults) = Default::default();
        Numbers {
            builder,
            parameters,
            fallback,
            word: builder.module.integer(64),
            invariants,
            numbered,
            formulas,
            faults,
        }
    }

    pub fn require(&mut self, test: &Formula) {
        let holds = self.formula(test);
        self.require_value(holds);
    }

    pub fn require_value(&mut self, holds: Value) {
        let builder = self.builder;
        let fails = builder.binary(LLVMXor, holds, holds.ty().constant(1));
        let fails = self.faults.drain(..).fold(fails, |any, fault| builder.binary(LLVMOr, any, fault));
        let next = self.fallback.function().append_block();
        builder.branch(fails, self.fallback, next);
        builder.move_to(next);
    }

    /// Frozen, since the source may never have looked at a value that it has not set.
    pub fn invariant(&mut self, invariant: Value) -> Value {
        let recipe = self.parameters.recipe(invariant);
        for &step in &recipe {
            if !self.invariants.contains_key(&step) {
                let operands =
                    self.parameters.operands(step).iter().map(|it| *self.invariants.get(it).unwrap_or(it));
                let repeated = self.repeat(step, &operands.collect_vec());
                self.invariants.insert(step, repeated);
            }
        }
        let value = self.invariants.get(&invariant).copied().unwrap_or(invariant);
        if value.ty().is_pointer() { value } else { self.builder.freeze(value) }
    }

    fn repeat(&mut self, step: Value, operands: &[Value]) -> Value {
        if !errno::is_set_by(step) {
            return self.builder.repeat(step, operands);
        }
        let (result, has_failed) = calls::attempt_quietly(self.builder, step, operands);
        self.faults.push(has_failed);
        result
    }

    pub fn parameter(&mut self, number: usize) -> Value {
        if let Some(&known) = self.numbered.get(&number) {
            return known;
        }
        let value = match &self.parameters.all[number] {
            Parameter::Value(value) => {
                self.builder.freeze(self.builder.to_integer(self.invariant(*value), self.word))
            }
            Parameter::Derived(polynomial) => self.formula(&ranges::formula(polynomial)),
            Parameter::Origin(formula) => self.formula(formula),
            Parameter::Probe(_) => unreachable!("a probe is in no result"),
        };
        if !self.parameters.is_pointer(number) {
            let shifted = self.builder.binary(LLVMAdd, value, self.word.constant(Expr::MAX_MAGNITUDE));
            self.faults.push(self.builder.compare(
                LLVMIntUGT,
                shifted,
                self.word.constant(2 * Expr::MAX_MAGNITUDE),
            ));
        }
        *self.numbered.entry(number).or_insert(value)
    }

    /// A polynomial without iterators, as an integer or a pointer.
    pub fn value(&mut self, polynomial: &Polynomial, ty: Type) -> Value {
        match self.parameters.base(polynomial).filter(|_| ty.is_pointer()) {
            Some((base, offset)) => {
                self.builder.advance(self.invariant(base), self.formula(&ranges::formula(&offset)))
            }
            None => self.builder.to_integer(self.formula(&ranges::formula(polynomial)), ty),
        }
    }

    pub fn formula(&mut self, formula: &Formula) -> Value {
        if let Some(&known) = self.formulas.get(formula) {
            return known;
        }
        let value = match formula {
            Formula::Affine(expr) => self.expr(expr),
            Formula::Apply(operator, operands) => {
                let values = operands.iter().map(|operand| self.formula(operand)).collect_vec();
                let neutral = self.builder.module.integer(1).constant((*operator == Operator::And).into());
                values.into_iter().reduce(|left, right| self.apply(*operator, left, right)).unwrap_or(neutral)
            }
            Formula::Counter(_) => unreachable!("a guard has no loops"),
        };
        *self.formulas.entry(formula.clone()).or_insert(value)
    }

    fn expr(&mut self, expr: &Expr) -> Value {
        let mut sum = self.word.constant(expr.constant_term());
        for (atom, factor) in expr.terms() {
            let value = match atom {
                Atom::Parameter(number) => self.parameter(*number),
                Atom::Floor(inner, divisor) => {
                    let (builder, inner) = (self.builder, self.expr(inner));
                    let sign = builder.binary(LLVMAShr, inner, self.word.constant(63));
                    let quotient = builder.binary(
                        LLVMUDiv,
                        builder.binary(LLVMXor, inner, sign),
                        self.word.constant(*divisor),
                    );
                    builder.binary(LLVMXor, quotient, sign)
                }
                Atom::Iterator(_) => unreachable!("a guard has no loops"),
            };
            let term = self.apply(Operator::Multiply, value, self.word.constant(*factor));
            sum = self.apply(Operator::Add, term, sum);
        }
        sum
    }

    fn apply(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let builder = self.builder;
        let mut checked = |name: &str| {
            let both = builder.intrinsic(name, &[left, right]);
            self.faults.push(builder.field(both, 1));
            builder.field(both, 0)
        };
        match (operator, right.as_integer()) {
            (Operator::Add | Operator::Subtract, Some(0)) | (Operator::Multiply, Some(1)) => left,
            (Operator::Add, _) => checked("llvm.sadd.with.overflow"),
            (Operator::Subtract, _) => checked("llvm.ssub.with.overflow"),
            (Operator::Multiply, _) => checked("llvm.smul.with.overflow"),
            (Operator::Min, _) => builder.intrinsic("llvm.smin", &[left, right]),
            (Operator::Max, _) => builder.intrinsic("llvm.smax", &[left, right]),
            (Operator::And, _) => builder.binary(LLVMAnd, left, right),
            (Operator::Or, _) => builder.binary(LLVMOr, left, right),
            (Operator::Equal, _) => builder.compare(LLVMIntEQ, left, right),
            (Operator::LessOrEqual, _) => builder.compare(LLVMIntSLE, left, right),
            (Operator::GreaterOrEqual, _) => builder.compare(LLVMIntSGE, left, right),
            _ => unreachable!("a guard has no {operator:?}"),
        }
    }
}
