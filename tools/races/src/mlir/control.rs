//! Loops, branches and calls.

use crate::{Formula, Frame, Origin, Share, Team};
use itertools::{Itertools, izip};
use kiln_ir::prelude::*;
use kiln_math::Expr;

use super::Walker;

/// Past these, a call is not followed.
const MAX_CALL_DEPTH: usize = 32;
const MAX_STEPS: usize = 1_000_000;

/// The lower bounds, the upper bounds and the step of a loop's variable.
type Range = (Vec<Expr>, Vec<Expr>, Expr);

impl<'c> Walker<'_, 'c> {
    pub fn enter(&mut self, function: OperationRef<'c>) {
        for argument in function.blocks().first().map(|entry| entry.arguments()).unwrap_or_default() {
            let name = self.name(argument);
            if argument.ty().is_mem_ref() {
                let object = self.trace.add_object(&name, Origin::Given);
                self.bind(argument, object, &mut |walker, at| {
                    walker.trace.terms.input(&format!("dim({name}, {at})"), Some(0), None)
                });
            } else if argument.ty().is_index() || argument.ty().is_integer() {
                let half =
                    argument.ty().bits().filter(|bits| (1..40).contains(bits)).map(|bits| 1 << (bits - 1));
                self.integers.insert(
                    Key(argument),
                    self.trace.terms.input(&name, half.map(|it| -it), half.map(|it| it - 1)),
                );
            }
        }
        self.body(function);
    }

    fn body(&mut self, function: OperationRef<'c>) {
        self.calls.push(function);
        let blocks = function.blocks();
        blocks.first().iter().for_each(|&&entry| self.block(entry));
        blocks.iter().skip(1).for_each(|&block| self.perhaps(function, block));
        self.calls.pop();
    }

    fn block(&mut self, block: BlockRef<'c>) {
        for operation in block.operations() {
            self.steps += 1;
            let results = operation.all_results();
            // A function may be run several times.
            results.iter().for_each(|result| drop(self.views.remove(&Key(*result))));
            let value = self.compute(operation);
            if value.is_none() && !self.memory(operation) && Some(operation) != block.terminator() {
                self.control(operation);
            }
            for result in results {
                let value = value.clone().unwrap_or_else(|| {
                    let what = format!("the result of {}", self.describe(operation));
                    self.trace.terms.opaque(&what)
                });
                self.integers.insert(Key(result), value);
                if result.ty().is_mem_ref() {
                    self.view(result);
                }
            }
        }
    }

    /// Runs a block whose arguments are not known.
    fn under(&mut self, condition: Formula, block: BlockRef<'c>, known: usize) {
        for argument in block.arguments().into_iter().skip(known) {
            self.integers.remove(&Key(argument));
            self.views.remove(&Key(argument));
            let value = self.integer(argument);
            self.integers.insert(Key(argument), value);
            if argument.ty().is_mem_ref() {
                self.view(argument);
            }
        }
        let depth = self.path.len();
        self.path.push(condition);
        self.block(block);
        self.path.truncate(depth);
    }

    fn perhaps(&mut self, owner: OperationRef<'c>, block: BlockRef<'c>) {
        let condition = self.trace.terms.perhaps(&format!("the control flow of {}", self.describe(owner)));
        self.under(condition, block, 0);
    }

    fn control(&mut self, operation: OperationRef<'c>) {
        let (operands, blocks) = (operation.all_operands(), operation.blocks());
        let numbers =
            |name| operation.attribute(name).ok().and_then(|it| it.as_integers()).unwrap_or_default();
        match operation.name_str() {
            "affine.for" => {
                let (lower, rest) = self.apply(operation, "lowerBoundMap", &operands);
                let (upper, _) = self.apply(operation, "upperBoundMap", rest);
                let step = operation.attribute("step").ok().and_then(|it| it.as_integer()).unwrap_or(1);
                self.iterate(operation, vec![(lower, upper, Expr::constant(step))]);
            }
            "affine.parallel" => {
                let (lower, rest) = self.apply(operation, "lowerBoundsMap", &operands);
                let (upper, _) = self.apply(operation, "upperBoundsMap", rest);
                let [lower, upper] =
                    [(lower, "lowerBoundsGroups"), (upper, "upperBoundsGroups")].map(|(bounds, name)| {
                        let mut bounds = bounds.into_iter();
                        numbers(name)
                            .into_iter()
                            .map(move |size| bounds.by_ref().take(size as usize).collect())
                    });
                self.iterate(
                    operation,
                    izip!(lower, upper, numbers("steps").into_iter().map(Expr::constant)).collect(),
                );
            }
            "scf.for" | "scf.parallel" if !operation.has_attribute("unsignedCmp") => {
                let depth = if operation.name_str() == "scf.for" { 1 } else { blocks[0].arguments().len() };
                let values = self.all_integers(&operands[..3 * depth]);
                let range = |at: usize| {
                    (
                        vec![values[at].clone()],
                        vec![values[depth + at].clone()],
                        values[2 * depth + at].clone(),
                    )
                };
                self.iterate(operation, (0..depth).map(range).collect());
            }
            "affine.if" | "scf.if" => {
                let condition = self.condition(operation, &operands);
                izip!([condition.clone(), !condition], blocks)
                    .for_each(|(holds, block)| self.under(holds, block, 0));
            }
            "cf.assert" => {
                let holds = self.truth(operands[0]);
                self.path.push(holds);
            }
            "memref.alloca_scope" | "scf.execute_region" if blocks.len() == 1 => self.block(blocks[0]),
            "func.call" if let Some(callee) = self.callee(operation) => self.call(callee, &operands),
            // Each isolated operation is a start of its own.
            _ if operation.is_isolated() && self.frames.is_empty() => {}
            name => {
                if !operation.is_effect_free() && !name.starts_with("scf.") {
                    let what = self.describe(operation);
                    let anywhere =
                        self.trace.add_object(name, Origin::Unknown(format!("{what} may touch any memory")));
                    self.trace.accesses.push(self.write(operation, anywhere));
                }
                blocks.into_iter().for_each(|block| self.perhaps(operation, block));
            }
        }
    }

    fn condition(&mut self, operation: OperationRef<'c>, operands: &[Value<'c>]) -> Formula {
        let Some(set) = operation.attribute("condition").ok().and_then(|it| it.as_integer_set()) else {
            return self.truth(operands[0]);
        };
        let operands = self.all_integers(operands);
        Formula::all(set.constraints.iter().map(|(expr, is_equality)| {
            let expr = self.affine(expr, &operands);
            if *is_equality { Formula::zero(expr) } else { Formula::non_negative(expr) }
        }))
    }

    fn iterate(&mut self, operation: OperationRef<'c>, ranges: Vec<Range>) {
        let (body, depth, start) = (operation.blocks()[0], self.frames.len(), self.trace.terms.tick());
        let counters = ranges.iter().map(|_| self.trace.terms.chosen()).collect_vec();
        if let Some(&site) = self.sites.get(&Key(operation)) {
            self.findings.visit(site);
            let (thread, phase) = (self.trace.terms.chosen(), Expr::default());
            self.frames.push(Frame::Team(Team { site: Some(site), start, thread, phase, is_league: false }));
            self.frames.push(Frame::Share(Share {
                start,
                portion: counters.clone(),
                placement: None,
                turn: None,
            }));
        }
        let (mut bounds, count) = (Vec::new(), ranges.len());
        for (variable, counter, (lower, upper, step)) in izip!(body.arguments(), counters, ranges) {
            let terms = &mut self.trace.terms;
            let first = lower.into_iter().reduce(|one, other| terms.maximum(one, other)).unwrap_or_default();
            let value = first + terms.product(step.clone(), counter.clone());
            bounds.extend([counter, step - 1].map(Formula::non_negative));
            bounds.extend(upper.iter().map(|bound| Formula::less(&value, bound)));
            let name = self.name(variable);
            self.frames.push(Frame::Named(name, value.clone()));
            self.integers.insert(Key(variable), value);
        }
        self.under(Formula::all(bounds), body, count);
        self.frames.truncate(depth);
    }

    fn callee(&self, call: OperationRef<'c>) -> Option<OperationRef<'c>> {
        let callee = *self.functions.get(&call.attribute("callee").ok()?.as_symbol()?)?;
        let is_affordable = self.calls.len() < MAX_CALL_DEPTH && self.steps < MAX_STEPS;
        (is_affordable && !self.calls.contains(&callee) && !callee.blocks().is_empty()).then_some(callee)
    }

    fn call(&mut self, callee: OperationRef<'c>, operands: &[Value<'c>]) {
        self.entered.insert(Key(callee));
        for (parameter, &operand) in izip!(callee.blocks()[0].arguments(), operands) {
            let value = self.integer(operand);
            self.integers.insert(Key(parameter), value);
            if operand.ty().is_mem_ref() {
                let view = self.view(operand);
                self.views.insert(Key(parameter), view);
            }
        }
        self.body(callee);
    }
}
