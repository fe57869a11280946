//! Parallel loops, as OpenMP.

use itertools::Itertools;
use kiln_codegen::{Finish, Range, Threads};
use melior::dialect::arith;

use super::Writer;
use super::builder::Predicate;
use super::functions::{Outlined, Role};
use crate::ir::ods::omp;
use crate::ir::prelude::*;

const TASKS_PER_THREAD: i64 = 8;

/// How threads get their tasks.
#[derive(Clone, Copy)]
enum Sharing {
    /// In equal runs of neighbours. To ask for each would cost a short loop more than uneven tasks do.
    Dealt,
    /// Tasks that pack their operands are few and long, and end more evenly if they start in order, the small edges last.
    InOrder,
    /// libomp gives each thread a run of neighbours, and lets an idle one steal.
    Stolen,
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn threads(&mut self, threads: &Threads) {
        let counted = threads.ranges.iter().map(|range| self.first_and_trips(range)).collect_vec();
        let one = self.builder.index(1);
        let total = counted.iter().fold(one, |total, &(_, trips)| self.builder.multiply(total, trips));
        let grain = self.formula(&threads.grain);
        let shares_cells = !threads.reductions.is_empty() || !threads.histograms.is_empty();
        let task = self.outline(Role::Task { shares_cells }, 3, |writer, arguments| {
            writer.place_private(&threads.private, arguments[2]);
            let run = |writer: &mut Self, _: &[Value<'c>]| {
                writer.run_task(threads, [arguments[0], arguments[1], one], &counted);
                Vec::new()
            };
            // LLVM cannot tell that buffers in one block are apart, unless they are arguments.
            if shares_cells || writer.on_heap(&threads.private, true).len() < 2 {
                return run(writer, &[]);
            }
            let body = writer.outline(Role::TaskBody, 0, run);
            writer.call(&body, &[])
        });
        // Even a team of one costs a microsecond.
        let heap = self.heap_for(&threads.private);
        let alone = self.formula(&threads.alone);
        let has_several_tasks = self.builder.compare(Predicate::Sgt, total, alone);
        let size = self.branch(has_several_tasks, &[one.ty()], |writer, has_several_tasks| {
            vec![if has_several_tasks {
                heap.map_or_else(|| writer.team_size(), |it| it.threads)
            } else {
                one
            }]
        })[0];
        let (zero, needs_team) = (self.builder.index(0), self.builder.compare(Predicate::Sgt, size, one));
        self.branch(needs_team, &[], |writer, needs_team| {
            match needs_team {
                true => {
                    let grain = writer.lengthen(grain, threads, total, size);
                    writer.team(threads, size, total, grain, &task);
                }
                false => _ = writer.call(&task, &[zero, total, zero]),
            }
            Vec::new()
        });
    }

    fn run_task(&mut self, threads: &Threads, bounds: [Value<'c>; 3], counted: &[(Value<'c>, Value<'c>)]) {
        threads.reductions.iter().for_each(|&statement| self.open(statement));
        self.count_apart(&threads.histograms, &|writer| {
            _ = writer.counted(bounds, &[], Finish::Anything, |writer, iteration, _| {
                writer.place(iteration, &threads.ranges, counted);
                writer.code(&threads.body);
                Vec::new()
            })
        });
        threads.reductions.iter().for_each(|&statement| self.hand_in(statement));
    }

    /// How many threads to ask for: one inside the program's own team. It is only a wish, as another OpenMP runtime
    /// may be the one to answer.
    pub(super) fn team_size(&mut self) -> Value<'c> {
        let [level, most] = ["omp_get_level", "omp_get_max_threads"].map(|it| self.ask_runtime(it));
        let [zero, one] = [0, 1].map(|it| self.builder.index(it));
        let is_alone = self.builder.compare(Predicate::Eq, level, zero);
        let size = self.builder.binary(arith::maxsi, most, one);
        self.builder.select(is_alone, size, one)
    }

    /// Makes tasks as long as is useful, as far as there are enough of them left to even out the threads.
    fn lengthen(
        &mut self,
        grain: Value<'c>,
        threads: &Threads,
        total: Value<'c>,
        team: Value<'c>,
    ) -> Value<'c> {
        if threads.long_grain == threads.grain {
            return grain;
        }
        let long = self.formula(&threads.long_grain);
        let tasks = self.builder.scale(team, TASKS_PER_THREAD);
        let even = self.builder.divide(total, tasks);
        let wanted = self.builder.binary(arith::minsi, long, even);
        self.builder.binary(arith::maxsi, grain, wanted)
    }

    fn team(
        &mut self,
        threads: &Threads,
        size: Value<'c>,
        total: Value<'c>,
        grain: Value<'c>,
        task: &Outlined<'c>,
    ) {
        let in_order = threads.private.iter().any(|&array| self.is_packed_copy(array));
        let long = if in_order { Sharing::InOrder } else { Sharing::Stolen };
        let limit = self.formula(&threads.dealt);
        let is_short = self.builder.compare(Predicate::Slt, total, limit);
        let heap = self.heap_for(&threads.private);
        let counter = heap.map(|heap| self.start_counting(heap));
        let last = self.builder.offset(total, -1);
        let tasks = self.builder.divide(last, grain);
        let tasks = self.builder.offset(tasks, 1);
        let context = self.builder.context;
        let team = self.block(
            &[],
            |_, at| omp::terminator(context, at).into(),
            |writer, _| {
                let thread = match counter {
                    Some(counter) => writer.take_a_number(counter),
                    None => writer.builder.index(0),
                };
                writer.branch(is_short, &[], |writer, is_short| {
                    writer.share_out(
                        tasks,
                        if is_short { Sharing::Dealt } else { long },
                        |writer, number| {
                            let first = writer.builder.multiply(number, grain);
                            let end = writer.builder.add(first, grain);
                            let end = writer.builder.binary(arith::minsi, end, total);
                            writer.call(task, &[first, end, thread]);
                        },
                    );
                    Vec::new()
                })
            },
        );
        // No runtime starts more threads than this clause says.
        let int = integer_type(context, 32);
        let most = self.builder.cast(arith::index_cast, size, int);
        self.builder.append(|context, at| {
            let team = omp::ParallelOperation::builder(context, at).region(team);
            let team = team.allocate_vars(&[]).allocator_vars(&[]).private_vars(&[]).reduction_vars(&[]);
            with_attributes(
                team.num_threads(most).build(),
                segments(context, [&[], &[], &[], &[most], &[], &[]]),
            )
        });
    }

    fn first_and_trips(&mut self, range: &Range) -> (Value<'c>, Value<'c>) {
        let (first, last) = (self.formula(&range.first), self.formula(&range.last));
        let builder = &mut self.builder;
        let (span, step, none) = (builder.subtract(last, first), builder.index(range.step), builder.index(0));
        let steps = builder.divide(span, step);
        let trips = builder.offset(steps, 1);
        (first, builder.binary(arith::maxsi, trips, none))
    }

    /// Sets the variables of `ranges` to their values in the iteration of this number.
    fn place(&mut self, mut iteration: Value<'c>, ranges: &[Range], counted: &[(Value<'c>, Value<'c>)]) {
        for (index, (range, &(first, trips))) in ranges.iter().zip(counted).enumerate().rev() {
            let mut own = iteration;
            if index > 0 {
                own = self.builder.binary(arith::remui, iteration, trips);
                iteration = self.builder.binary(arith::divui, iteration, trips);
            }
            let distance = self.builder.scale(own, range.step);
            self.scope.variables.insert(range.variable, self.builder.add(first, distance));
        }
    }

    fn share_out(
        &mut self,
        total: Value<'c>,
        sharing: Sharing,
        iteration: impl FnOnce(&mut Self, Value<'c>),
    ) {
        let (context, first, step) = (self.builder.context, self.builder.index(0), self.builder.index(1));
        let body = self.block(
            &[total.ty()],
            |_, at| omp::r#yield(context, &[], at).into(),
            |writer, arguments| {
                iteration(writer, arguments[0]);
                Vec::new()
            },
        );
        self.builder.enter(&[]);
        self.builder.append(|context, at| omp::loop_nest(context, &[first], &[total], &[step], body, at));
        let nest = self.builder.leave();
        let (kind, order) = match sharing {
            Sharing::Dealt => ("static", "none"),
            Sharing::InOrder => ("dynamic", "monotonic"),
            Sharing::Stolen => ("dynamic", "nonmonotonic"),
        };
        let attributes = [
            // The end of the team is a barrier already.
            ("nowait", Attribute::unit(context)),
            ("schedule_kind", parse_attribute(context, &format!("#omp<schedulekind {kind}>"))),
            ("schedule_mod", parse_attribute(context, &format!("#omp<sched_mod {order}>"))),
        ];
        self.builder.append(|_, at| {
            with_attributes(omp::wsloop(context, &[], &[], &[], &[], &[], &[], nest, at), attributes)
        });
    }
}
