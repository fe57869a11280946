//! The `affine` dialect, as plain loops and integer arithmetic.

use itertools::{Itertools, izip};
use kiln_ir::prelude::*;
use kiln_ir::{AffineExpr, AffineOperator};

use super::arithmetic::combiner;
use super::{Decoder, integers};
use crate::code::{Instruction, Loop, Register};
use crate::scalar::Number;
use crate::scalar::Operator::{self, *};

impl<'c> Decoder<'_, 'c> {
    pub(super) fn affine(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (operands, results) = (operation.all_operands(), operation.all_results());
        match operation.name_str() {
            name @ ("affine.apply" | "affine.min" | "affine.max") => {
                let (values, _) = self.map(operation, "map", &operands)?;
                let value = self.fold(if name == "affine.min" { Min } else { Max }, &values)?;
                self.bind(results[0], [value])
            }
            "affine.load" | "affine.vector_load" => {
                let (subscripts, _) = self.map(operation, "map", &operands[1..])?;
                self.load(results[0], operands[0], &subscripts, None)
            }
            "affine.store" | "affine.vector_store" => {
                let (subscripts, _) = self.map(operation, "map", &operands[2..])?;
                self.store(operands[0], operands[1], &subscripts, None)
            }
            "affine.prefetch" => Some(()),
            "affine.for" => {
                let (lower, rest) = self.map(operation, "lowerBoundMap", &operands)?;
                let (upper, initial) = self.map(operation, "upperBoundMap", rest)?;
                let step = self.constant(operation.attribute("step").ok()?.as_integer()?);
                let range = [self.fold(Max, &lower)?, self.fold(Min, &upper)?, step];
                self.counted(operation, range, initial, false)
            }
            "affine.if" => {
                let (zero, mut holds) = (self.constant(0), self.constant(-1));
                for (expr, is_equality) in
                    operation.attribute("condition").ok()?.as_integer_set()?.constraints
                {
                    let value = self.expr(&expr, &operands);
                    let test = self.index(if is_equality { Equal } else { LessOrEqual }, zero, value);
                    holds = self.index(And, holds, test);
                }
                self.branch(operation, holds)
            }
            "affine.parallel" => self.parallel(operation),
            _ => None,
        }
    }

    /// The results of a map on the first operands, and the operands that are left.
    fn map<'v>(
        &mut self,
        owner: OperationRef<'c>,
        name: &str,
        operands: &'v [Value<'c>],
    ) -> Option<(Vec<Register>, &'v [Value<'c>])> {
        let map = owner.attribute(name).ok()?.as_affine_map()?;
        Some((map.results.iter().map(|expr| self.expr(expr, operands)).collect(), &operands[map.operands..]))
    }

    fn expr(&mut self, expr: &AffineExpr, operands: &[Value<'c>]) -> Register {
        match expr {
            AffineExpr::Operand(index) => self.one(operands[*index]),
            AffineExpr::Constant(number) => self.constant(*number),
            AffineExpr::Binary(operator, left, right) => {
                let operator = match operator {
                    AffineOperator::Add => Add,
                    AffineOperator::Mul => Multiply,
                    AffineOperator::Mod => Modulo,
                    AffineOperator::FloorDiv => FloorDivide,
                    AffineOperator::CeilDiv => CeilDivide,
                };
                let (left, right) = (self.expr(left, operands), self.expr(right, operands));
                self.index(operator, left, right)
            }
        }
    }

    fn fold(&mut self, operator: Operator, values: &[Register]) -> Option<Register> {
        values.iter().copied().reduce(|left, right| self.index(operator, left, right))
    }

    /// A nest of loops in order, as upstream lowers it without threads.
    fn parallel(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let operands = operation.all_operands();
        let (lower, rest) = self.map(operation, "lowerBoundsMap", &operands)?;
        let (upper, _) = self.map(operation, "upperBoundsMap", rest)?;
        let (mut lower, mut upper, mut ranges) = (&lower[..], &upper[..], Vec::new());
        let [lows, highs, steps] =
            ["lowerBoundsGroups", "upperBoundsGroups", "steps"].map(|it| integers(operation, it));
        for (lows, highs, step) in izip!(lows?, highs?, steps?) {
            let (lows, highs) = (lower.split_off(..lows as usize)?, upper.split_off(..highs as usize)?);
            ranges.push([self.fold(Max, lows)?, self.fold(Min, highs)?, self.constant(step)]);
        }
        let combiners: Vec<String> = operation
            .attribute("reductions")
            .ok()?
            .as_array()?
            .into_iter()
            .map(combiner)
            .collect::<Option<_>>()?;
        let results = operation.all_results();
        let neutral = izip!(&combiners, &results).map(|(name, result)| self.neutral(name, result.ty()));
        let neutral = neutral.collect::<Option<_>>()?;
        let counters = self.define_all(&operation.blocks()[0].arguments());
        let finals = self.nest(operation, &izip!(counters, ranges).collect_vec(), &combiners, neutral);
        izip!(results, finals).try_for_each(|(result, register)| self.bind(result, [register]))
    }

    pub(super) fn nest(
        &mut self,
        operation: OperationRef<'c>,
        loops: &[(Register, [Register; 3])],
        combiners: &[String],
        initial: Vec<Register>,
    ) -> Vec<Register> {
        let Some((&(counter, range), inner)) = loops.split_first() else {
            let terms = self.operations(operation.blocks()[0]);
            // The terminator of an `scf.parallel` has a block for each reduction.
            let blocks = operation.blocks()[0].terminator().map(|it| it.blocks()).unwrap_or_default();
            if combiners.is_empty() {
                let step = |(block, so_far, term): (BlockRef<'c>, _, _)| {
                    izip!(block.arguments(), [so_far, term])
                        .for_each(|(argument, it)| _ = self.bind(argument, [it]));
                    self.operations(block)[0]
                };
                return izip!(blocks, initial, terms).map(step).collect();
            }
            let step = |(name, result, so_far, term): (&String, Value<'c>, _, _)| {
                self.combine(name, result.ty(), operation, [so_far, term])
            };
            return izip!(combiners, operation.all_results(), initial, terms).map(step).collect();
        };
        let [carried, results] = [(); 2].map(|()| initial.iter().map(|_| self.fresh()).collect_vec());
        let body = self.nested([&[counter], &carried[..]].concat(), |decoder| {
            decoder.nest(operation, inner, combiners, carried)
        });
        self.emit(Instruction::For(Box::new(Loop {
            range,
            is_shared: false,
            initial,
            body,
            results: results.clone(),
        })));
        results
    }

    fn neutral(&mut self, combiner: &str, ty: Type<'c>) -> Option<Register> {
        let (number, name) = (Number::of(ty), combiner.strip_prefix("arith.").filter(|_| ty.is_scalar())?);
        let float = match name {
            "addf" => 0.0,
            "mulf" => 1.0,
            "maximumf" => f64::NEG_INFINITY,
            "minimumf" => f64::INFINITY,
            "maxnumf" => -f64::NAN,
            "minnumf" => f64::NAN,
            _ => {
                let integer = match name {
                    "addi" | "ori" | "xori" | "maxui" => 0,
                    "muli" => 1,
                    "andi" | "minui" => -1,
                    "maxsi" => number.least(),
                    "minsi" => !number.least(),
                    _ => return None,
                };
                return number.is_exact.then(|| self.constant(number.fit(integer)));
            }
        };
        ty.is_float().then(|| self.number(float_attribute(ty, float), ty))
    }
}
