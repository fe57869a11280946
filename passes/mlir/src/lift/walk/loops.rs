//! `affine.for` and `affine.parallel`. A value that a loop carries becomes a scalar.

use itertools::izip;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::ArrayId;

use super::{Result, Walker, reduction, refuse, require_storable};
use crate::ir::{Attribute, Operation, Value};
use crate::lift::limits;
use crate::lift::trace::{Loop, Reference, TermKind};

/// From the greatest lower bound up to, but not including, the least upper bound.
struct Range {
    variable: Value,
    lower: Vec<Expr>,
    upper: Vec<Expr>,
    step: i64,
}

fn integers(operation: Operation, name: &str) -> Vec<i64> {
    operation.attribute(name).and_then(Attribute::as_integers).expect("the verifier requires it")
}

impl Walker<'_> {
    pub(super) fn sequential_loop(&mut self, operation: Operation) -> Result {
        let body = operation.blocks()[0];
        let (operands, arguments) = (operation.operands(), body.arguments());
        let (lower, rest) = self.bounds(operation, "lowerBoundMap", &operands)?;
        let (upper, initial) = self.bounds(operation, "upperBoundMap", rest)?;
        let step = operation.attribute("step").and_then(Attribute::as_integer).unwrap_or(1);

        let mut scalars = Vec::new();
        for (&initial, &argument, result) in izip!(initial, &arguments[1..], operation.results()) {
            require_storable(operation, result.ty())?;
            scalars.push(self.handed_down(operation, initial, result).unwrap_or_else(|| {
                let (scalar, term) = (self.new_scalar(argument), self.term(initial));
                self.write(Reference::scalar(scalar), term, operation.location());
                scalar
            }));
        }
        self.iterate(operation, &[Range { variable: arguments[0], lower, upper, step }], &mut |walker| {
            walker.bind_carried(operation, &arguments[1..], &scalars)?;
            let location = body.terminator().unwrap_or(operation).location();
            let next = walker.block(body)?;
            walker.assign(&scalars, &next, location);
            Ok(())
        })?;
        self.bind_carried(operation, &operation.results(), &scalars)
    }

    /// Reductions keep the order in which MLIR's own lowering runs them.
    pub(super) fn parallel_loop(&mut self, operation: Operation) -> Result {
        let (body, operands, location) = (operation.blocks()[0], operation.operands(), operation.location());
        let (lower, rest) = self.bounds(operation, "lowerBoundsMap", &operands)?;
        let (upper, _) = self.bounds(operation, "upperBoundsMap", rest)?;
        let grouped = |bounds: Vec<Expr>, groups: &str| {
            let mut bounds = bounds.into_iter();
            let sizes = integers(operation, groups).into_iter();
            sizes.map(move |size| bounds.by_ref().take(size as usize).collect())
        };
        let (lower, upper) = (grouped(lower, "lowerBoundsGroups"), grouped(upper, "upperBoundsGroups"));
        let ranges: Vec<Range> = izip!(body.arguments(), lower, upper, integers(operation, "steps"))
            .map(|(variable, lower, upper, step)| Range { variable, lower, upper, step })
            .collect();

        let (mut scalars, mut combiners) = (Vec::new(), Vec::new());
        for (result, kind) in operation.results().into_iter().zip(integers(operation, "reductions")) {
            let ty = result.ty();
            let Some((combiner, neutral)) = reduction::combiner_and_neutral(kind, ty) else {
                return refuse(
                    operation,
                    format!("its reduction of `{ty}` is of a kind that Kiln does not know"),
                );
            };
            let constant =
                self.trace.templates.add("arith.constant", location, &[], ty, &[("value", neutral)]);
            let neutral =
                self.add(ty, TermKind::Apply { operation: constant, result: 0, operands: Vec::new() });
            let scalar = self.new_scalar(result);
            self.write(Reference::scalar(scalar), neutral, location);
            scalars.push(scalar);
            combiners.push(combiner);
        }
        self.iterate(operation, &ranges, &mut |walker| {
            for (value, &scalar, combiner) in izip!(walker.block(body)?, &scalars, &combiners) {
                let operands = [walker.read_scalar(scalar), walker.term(value)];
                let combined = walker.apply(combiner, location, value.ty(), &operands);
                walker.write(Reference::scalar(scalar), combined, location);
            }
            Ok(())
        })?;
        self.bind_carried(operation, &operation.results(), &scalars)
    }

    pub(super) fn bind_carried(&mut self, owner: Operation, values: &[Value], scalars: &[ArrayId]) -> Result {
        for (&value, &scalar) in values.iter().zip(scalars) {
            let term = self.read_scalar(scalar);
            self.bind(owner, value, term)?;
            self.carriers.insert(value, scalar);
            self.contents.insert(scalar, value);
        }
        Ok(())
    }

    /// The scalar of the loop around `operation`, if that loop only passes it in and takes it back: a sum over
    /// several loops is then one statement, also where a condition stands between them.
    fn handed_down(&self, operation: Operation, initial: Value, result: Value) -> Option<ArrayId> {
        let block = operation.block()?;
        let is_carried = initial.defining_operation().is_none() && initial.block() == Some(block);
        let comes_back =
            || result.uses() == [(block.terminator().unwrap_or(operation), initial.number() - 1)];
        let is_in_branch = || {
            let is_branch = block.parent_operation().is_some_and(|owner| owner.name().ends_with(".if"));
            is_branch && operation.operands().iter().filter(|&&operand| operand == initial).count() == 1
        };
        self.holder(initial)
            .filter(|_| is_carried && initial.uses().len() == 1 && comes_back() || is_in_branch())
    }

    /// The results of one of a loop's maps, and the operands that are left.
    fn bounds<'v>(
        &mut self,
        operation: Operation,
        name: &str,
        operands: &'v [Value],
    ) -> Result<(Vec<Expr>, &'v [Value])> {
        let map = operation.attribute(name).and_then(Attribute::as_affine_map).expect("a loop has bounds");
        let (operands, rest) = operands.split_at(map.operands);
        match map.results.iter().map(|bound| self.affine_result(bound, operands)).collect() {
            Some(bounds) => Ok((bounds, rest)),
            None => refuse(operation, "a bound is not affine, or is too large"),
        }
    }

    fn iterate(
        &mut self,
        operation: Operation,
        ranges: &[Range],
        body: &mut dyn FnMut(&mut Self) -> Result,
    ) -> Result {
        let Some((range, inner)) = ranges.split_first() else { return body(self) };
        let depth = self.scope.loops.len();
        if depth == limits::DEPTH {
            return refuse(operation, format!("its loops are more than {} deep", limits::DEPTH));
        } else if !(1..=1 << 30).contains(&range.step) {
            return refuse(operation, format!("the step {} is out of range", range.step));
        }
        let (value, inside) = range.points(Expr::iterator(depth));
        let mut scope = self.narrowed(operation, &inside)?;
        let iterator = self.sources.iterator(operation, range.variable, &scope.loops);
        match self.trace.names.last_mut() {
            Some((last, names)) if *last == operation => *names = format!("{names}, {iterator}"),
            _ => self.trace.names.push((operation, iterator.clone())),
        }
        scope.loops.push(Loop { time: self.place().time, iterator });
        let outside = std::mem::take(&mut self.contents);
        self.within(scope, |walker| {
            let term = walker.add(range.variable.ty(), TermKind::Index(value));
            walker.bind(operation, range.variable, term)?;
            walker.iterate(operation, inner, body)
        })?;
        self.contents = outside;
        Ok(())
    }
}

impl Range {
    /// The loop's variable in terms of the iterator, and where the body runs. With a step, the iterator counts
    /// trips, so that the domain has no holes; that needs a single place to start from.
    fn points(&self, iterator: Expr) -> (Expr, Condition) {
        let below = |value: &Expr| -> Vec<Constraint> {
            self.upper.iter().map(|bound| Constraint::less(value.clone(), bound.clone())).collect()
        };
        if let ([start], 2..) = (&self.lower[..], self.step) {
            let value = start.clone() + iterator.clone() * self.step;
            let constraints = [vec![Constraint::non_negative(iterator)], below(&value)].concat();
            return (value, Condition::all(constraints));
        }
        let above = self.lower.iter().map(|bound| Constraint::at_least(iterator.clone(), bound.clone()));
        let between = Condition::all(above.chain(below(&iterator)).collect());
        if self.step == 1 {
            return (iterator, between);
        }
        let starts_at = |(index, start): (usize, &Expr)| {
            let (earlier, later) = (&self.lower[..index], &self.lower[index + 1..]);
            let earlier = earlier.iter().map(|other| Constraint::less(other.clone(), start.clone()));
            let later = later.iter().map(|other| Constraint::at_least(start.clone(), other.clone()));
            let on_step = Constraint::zero((iterator.clone() - start.clone()).modulo(self.step));
            earlier.chain(later).chain([on_step]).collect()
        };
        let on_step = Condition { cases: self.lower.iter().enumerate().map(starts_at).collect() };
        (iterator, between.and(&on_step))
    }
}
