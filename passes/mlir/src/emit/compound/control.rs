//! The loops and the branches of a compound statement.

use itertools::{Itertools, izip};
use kiln_codegen::Finish;
use kiln_nest::{Branch, Carried, Loop, Operator, Test, ValueId, While};
use melior::dialect::{arith, scf};

use super::Run;
use crate::emit::Writer;
use crate::emit::builder::{Predicate, lanes_of};
use crate::emit::idle::Mask;
use crate::ir::prelude::*;

impl<'c> Writer<'_, 'c> {
    pub(super) fn either_way(
        &mut self,
        run: &mut Run<'_, 'c>,
        branch: &Branch,
        mask: &Mask<'c>,
    ) -> Vec<Value<'c>> {
        let condition = match &branch.test {
            Test::Value(value) => self.operand(run, *value),
            Test::Affine(map, equalities) => {
                let each = izip!(&map.results, equalities).map(|(expr, &is_equality)| {
                    let sides = vec![self.affine(run, expr, map), self.builder.index(0)];
                    self.compare_in(run, if is_equality { Predicate::Eq } else { Predicate::Sge }, sides)
                });
                let each = each.collect_vec();
                self.builder.all(each)
            }
        };
        let types = branch.results.iter().map(|&it| self.type_in(run, it)).collect_vec();
        let outer = run.wary.clone();
        let mut side = |writer: &mut Self, taken: bool, mask: &Mask<'c>, wary: Option<Mask<'c>>| {
            let outer = std::mem::replace(&mut run.wary, wary);
            let yielded = writer.steps(run, &branch.sides[usize::from(!taken)], mask);
            run.wary = outer;
            writer.fitted(run, &branch.results, &yielded)
        };
        if !condition.ty().is_vector() {
            let test = if outer.is_some() { self.builder.disguise(condition) } else { condition };
            let inner = [false, true]
                .map(|taken| outer.as_ref().map(|it| it.narrowed(&mut self.builder, condition, taken)));
            return self.branch(test, &types, |writer, taken| {
                side(writer, taken, mask, inner[usize::from(taken)].clone())
            });
        }
        let [then, otherwise] = [true, false].map(|taken| {
            let own = mask.narrowed(&mut self.builder, condition, taken);
            if branch.sides[usize::from(!taken)].instructions.is_empty() {
                return side(self, taken, &own, outer.clone());
            }
            let lanes = own.value(&mut self.builder).expect("it has been narrowed");
            let is_needed = self.builder.in_any_lane(lanes);
            self.branch(is_needed, &types, |writer, is_needed| match is_needed {
                true => side(writer, taken, &own, outer.clone()),
                false => types.iter().map(|&ty| writer.builder.zero(ty)).collect(),
            })
        });
        izip!(then, otherwise)
            .map(|(then, otherwise)| self.builder.select(condition, then, otherwise))
            .collect()
    }

    pub(super) fn counted_loop(
        &mut self,
        run: &mut Run<'_, 'c>,
        own: &Loop,
        mask: &Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (first, end) =
            (self.extreme(run, &own.lower, Operator::MaxS), self.extreme(run, &own.upper, Operator::MinS));
        let ((current, initial), step) = (self.starts(run, &own.carried), self.builder.index(own.step));
        let iterate =
            |writer: &mut Self, run: &mut Run<'_, 'c>, counter, values: &[Value<'c>], mask: &Mask<'c>| {
                run.values.extend(izip!(current.clone(), values.to_vec()).chain([(own.counter, counter)]));
                let yielded = writer.steps(run, &own.body, mask);
                writer.fitted(run, &current, &yielded)
            };
        if !first.ty().is_vector() && !end.ty().is_vector() {
            return self.counted(
                [first, end, step],
                &initial,
                Finish::Anything,
                |writer, counter, values| iterate(writer, run, counter, values, mask),
            );
        }
        let runs = self.compare_in(run, Predicate::Slt, vec![first, end]);
        let (lanes, mask) = (run.lanes, mask.narrowed(&mut self.builder, runs, true));
        let skipped = initial.iter().map(|&it| self.builder.spread(it, lanes.count)).collect_vec();
        let busy = mask.value(&mut self.builder).expect("it has been narrowed");
        let is_needed = self.builder.in_any_lane(busy);
        self.branch(is_needed, &types_of(&skipped), |writer, is_needed| {
            if !is_needed {
                return skipped.clone();
            }
            writer.until_all_end(
                &[&[first], &initial[..]].concat(),
                &skipped,
                busy,
                |writer, values, mask| {
                    let next = iterate(writer, run, values[0], &values[1..], mask);
                    let counter = writer.on_indices(run, arith::addi, values[0], step);
                    (
                        writer.compare_in(run, Predicate::Slt, vec![counter, end]),
                        [&[counter], &next[..]].concat(),
                        next,
                    )
                },
            )
        })
    }

    pub(super) fn while_loop(
        &mut self,
        run: &mut Run<'_, 'c>,
        own: &While,
        mask: &Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (current, initial) = self.starts(run, &own.carried);
        let results = own.carried.iter().map(|it| it.last).chain(own.results.clone()).collect_vec();
        let (types, diverges) = (
            results.iter().map(|&it| self.type_in(run, it)).collect_vec(),
            run.varying.contains(&own.body.yields[0]),
        );
        let everywhere = self.builder.truth(true);
        let busy = mask.value(&mut self.builder).unwrap_or(everywhere);
        let busy = self.builder.spread(busy, if diverges { run.lanes.count } else { 1 });
        let mut iterate = |writer: &mut Self, values: &[Value<'c>], mask: &Mask<'c>| {
            run.values.extend(izip!(current.clone(), values.to_vec()));
            let yielded = writer.steps(run, &own.body, mask);
            (
                yielded[0],
                writer.fitted(run, &current, &yielded[1..]),
                writer.fitted(run, &results, &yielded[1..]),
            )
        };
        if diverges {
            let nothing = types.iter().map(|&ty| self.builder.zero(ty)).collect_vec();
            return self.until_all_end(&initial, &nothing, busy, iterate);
        }
        self.do_while(&initial, &types, |writer, values| {
            let (again, next, results) = iterate(writer, values, mask);
            (again, [next, results].concat())
        })
        .split_off(initial.len())
    }

    /// Runs a loop until the last of the `busy` lanes has left it. `iterate` gives whether each goes on, the next
    /// values, and its results if it does not. Lanes that are never busy have the results `idle`.
    fn until_all_end(
        &mut self,
        initial: &[Value<'c>],
        idle: &[Value<'c>],
        busy: Value<'c>,
        mut iterate: impl FnMut(&mut Self, &[Value<'c>], &Mask<'c>) -> (Value<'c>, Vec<Value<'c>>, Vec<Value<'c>>),
    ) -> Vec<Value<'c>> {
        let finals = self.do_while(&[&[busy], idle, initial].concat(), &[], |writer, values| {
            let (busy, (so_far, values)) = (values[0], values[1..].split_at(idle.len()));
            let (again, next, results) = iterate(writer, values, &Mask::on_data(busy));
            let builder = &mut writer.builder;
            let kept = izip!(results, so_far).map(|(new, &old)| {
                let new = builder.spread(new, lanes_of(old));
                builder.select(busy, new, old)
            });
            let (kept, busy) = (kept.collect_vec(), builder.narrow(Some(busy), again, true));
            (builder.in_any_lane(busy), [vec![busy], kept, next].concat())
        });
        finals[1..=idle.len()].to_vec()
    }

    /// `body` gives whether to go on, and then the next values and results of these types. Those of its last run are given.
    fn do_while(
        &mut self,
        initial: &[Value<'c>],
        results: &[Type<'c>],
        body: impl FnOnce(&mut Self, &[Value<'c>]) -> (Value<'c>, Vec<Value<'c>>),
    ) -> Vec<Value<'c>> {
        let all = [&types_of(initial)[..], results].concat();
        let before = self.block(
            &all[..initial.len()],
            |it, at| scf::condition(it[0], &it[1..], at),
            |writer, values| {
                let (again, next) = body(writer, values);
                [vec![again], next].concat()
            },
        );
        let after = self.block(&all, scf::r#yield, |_, values| values[..initial.len()].to_vec());
        self.builder.append(|_, at| scf::r#while(initial, &all, before, after, at)).all_results()
    }

    /// What a loop's body calls its carried values, and what they start as.
    fn starts(&mut self, run: &Run<'_, 'c>, carried: &[Carried]) -> (Vec<ValueId>, Vec<Value<'c>>) {
        let (current, initial): (Vec<_>, Vec<_>) =
            carried.iter().map(|it| (it.current, self.operand(run, it.initial))).unzip();
        let initial = self.fitted(run, &current, &initial);
        (current, initial)
    }

    fn compare_in(&mut self, run: &Run<'_, 'c>, predicate: Predicate, sides: Vec<Value<'c>>) -> Value<'c> {
        let sides = self.align(sides, run.lanes);
        self.builder.compare(predicate, sides[0], sides[1])
    }
}
