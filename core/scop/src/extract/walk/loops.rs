//! Loops. A value that one carries becomes a scalar.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_nest::{Action, Carried, Loop, Map, Type, limits};

use super::{Result, Walker};
use crate::ArrayId;
use crate::extract::trace::{self, TermKind};

/// From the greatest lower bound up to, but not including, the least upper bound.
struct Range {
    lower: Vec<Expr>,
    upper: Vec<Expr>,
    step: i64,
}

impl Walker<'_> {
    pub(super) fn repeat(&mut self, it: &Loop) -> Result {
        let is_affine = [&it.lower, &it.upper].into_iter().all(|it| self.affine_results(it).is_some());
        if !is_affine && it.lower.takes_data {
            return self.keep_whole();
        }
        let range = Range { lower: self.bounds(&it.lower)?, upper: self.bounds(&it.upper)?, step: it.step };
        let earlier = self.trace.stores.len();
        let scalar = |carried: &Carried| {
            self.handed_down(carried)
                .unwrap_or_else(|| self.keep(carried.initial, carried.current, self.location()))
        };
        let scalars = it.carried.iter().map(scalar).collect_vec();
        self.trace.stores[earlier..]
            .iter_mut()
            .flat_map(|it| &mut it.label)
            .for_each(|it| it.push_str("_start"));

        let depth = self.scope.loops.len();
        if depth == limits::DEPTH {
            return self.refuse(format!("its loops are more than {} deep", limits::DEPTH));
        } else if !(1..=1 << 30).contains(&it.step) {
            return self.refuse(format!("the step {} is out of range", it.step));
        }
        let (value, inside) = range.points(Expr::iterator(depth));
        let (mut scope, iterator) = (self.narrowed(&inside)?, self.name(it));
        self.trace.names.push((self.at_hand(), iterator.clone()));
        scope.loops.push(trace::Loop { time: self.place().time, iterator });
        let outside = std::mem::take(&mut self.contents);
        self.within(scope, |walker| {
            let term = walker.add(&Type::Index, TermKind::Index(value));
            walker.bind(it.counter, term)?;
            walker.bind_carried(it.carried.iter().map(|it| it.current), &scalars)?;
            walker.block(&it.body)?;
            walker.assign(&scalars, &it.body.yields, &it.body.end);
            Ok(())
        })?;
        self.contents = outside;
        self.bind_carried(it.carried.iter().map(|it| it.last), &scalars)
    }

    /// A loop that has no name of its own goes by its depth: `i0`, `i1`. So a script that was written for the
    /// source's `i` and `j` is refused where those names are lost, and not applied to other loops.
    fn name(&self, it: &Loop) -> String {
        let outer = &self.scope.loops;
        let mut candidates = it.names.iter().cloned().chain((outer.len()..).map(|depth| format!("i{depth}")));
        candidates.find(|name| outer.iter().all(|outer| outer.iterator != *name)).expect("they never end")
    }

    /// The scalar of the loop around this one, if that only passes it in and takes it back: a sum over
    /// several loops is then one statement, also where a condition stands between them.
    fn handed_down(&self, &Carried { initial, last, .. }: &Carried) -> Option<ArrayId> {
        let &[.., parent, own] = &self.path[..] else { return None };
        let is_only_passed = match &self.nest[parent].action {
            Action::Loop(outer) => {
                let comes_back = outer
                    .carried
                    .iter()
                    .map(|it| it.current)
                    .zip(&outer.body.yields)
                    .contains(&(initial, &last));
                comes_back && self.uses[&initial] == 1 && self.uses[&last] == 1
            }
            _ => self.nest[own].action.operands().into_iter().filter(|&it| it == initial).count() == 1,
        };
        self.holder(initial).filter(|_| is_only_passed)
    }

    fn bounds(&mut self, map: &Map) -> Result<Vec<Expr>> {
        self.affine_results(map).map_or_else(|| self.refuse("a bound is not affine, or is too large"), Ok)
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
