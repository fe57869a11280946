//! Parallel loops, as OpenMP.

use itertools::Itertools;
use kiln_codegen::{Finish, Range, Threads};

use super::Writer;
use super::builder::Comparison;
use super::functions::Outlined;
use crate::ir::{Attribute, Region, Type, Value};

const TASKS_PER_THREAD: i64 = 8;

impl Writer<'_> {
    pub(super) fn threads(&mut self, threads: &Threads) {
        let counted = threads.ranges.iter().map(|range| self.first_and_trips(range)).collect_vec();
        let one = self.builder.index(1);
        let total = counted.iter().fold(one, |total, &(_, trips)| self.builder.multiply(total, trips));
        let grain = self.formula(&threads.grain);
        let task = self.outline("task", 3, |writer, arguments| {
            writer.place_private(&threads.private, arguments[2]);
            threads.reductions.iter().for_each(|&statement| writer.open(statement));
            writer.counted(
                [arguments[0], arguments[1], one],
                &[],
                Finish::Anything,
                |writer, iteration, _| {
                    writer.place(iteration, &threads.ranges, &counted);
                    writer.code(&threads.body);
                    Vec::new()
                },
            );
            threads.reductions.iter().for_each(|&statement| writer.hand_in(statement));
            Vec::new()
        });
        // Even a team of one costs a microsecond.
        let heap = self.heap_for(&threads.private);
        let has_several_tasks = self.builder.compare(Comparison::Greater, total, grain);
        let size = self.branch(has_several_tasks, &[one.ty()], |writer, has_several_tasks| {
            vec![if has_several_tasks {
                heap.map_or_else(|| writer.team_size(), |it| it.threads)
            } else {
                one
            }]
        })[0];
        let (zero, needs_team) =
            (self.builder.index(0), self.builder.compare(Comparison::Greater, size, one));
        self.branch(needs_team, &[], |writer, needs_team| {
            match needs_team {
                true => {
                    let grain = writer.lengthen(grain, threads, total, size);
                    writer.team(threads, total, grain, &task);
                }
                false => _ = writer.call(&task, &[zero, total, zero]),
            }
            Vec::new()
        });
    }

    /// How many threads to ask for: one inside the program's own team. It is only a wish, as another OpenMP runtime
    /// may be the one to answer.
    pub(super) fn team_size(&mut self) -> Value {
        let [level, most] = ["omp_get_level", "omp_get_max_threads"].map(|it| self.ask_runtime(it));
        let [zero, one] = [0, 1].map(|it| self.builder.index(it));
        let is_alone = self.builder.compare(Comparison::Equal, level, zero);
        let size = self.builder.binary("arith.maxsi", most, one);
        self.builder.select(is_alone, size, one)
    }

    /// Makes tasks as long as is useful, as far as there are enough of them left to even out the threads.
    fn lengthen(&mut self, grain: Value, threads: &Threads, total: Value, team: Value) -> Value {
        if threads.long_grain == threads.grain {
            return grain;
        }
        let long = self.formula(&threads.long_grain);
        let tasks = self.builder.scale(team, TASKS_PER_THREAD);
        let even = self.builder.divide(total, tasks);
        let wanted = self.builder.binary("arith.minsi", long, even);
        self.builder.binary("arith.maxsi", grain, wanted)
    }

    fn team(&mut self, threads: &Threads, total: Value, grain: Value, task: &Outlined) {
        let in_order = threads.private.iter().any(|&array| self.is_packed_copy(array));
        let heap = self.heap_for(&threads.private);
        let counter = heap.map(|heap| self.start_counting(heap));
        let last = self.builder.offset(total, -1);
        let tasks = self.builder.divide(last, grain);
        let tasks = self.builder.offset(tasks, 1);
        let team = self.block(&[], "omp.terminator", |writer, _| {
            let thread = match counter {
                Some(counter) => writer.take_a_number(counter),
                None => writer.builder.index(0),
            };
            writer.share_out(tasks, in_order, |writer, number| {
                let first = writer.builder.multiply(number, grain);
                let end = writer.builder.add(first, grain);
                let end = writer.builder.binary("arith.minsi", end, total);
                writer.call(task, &[first, end, thread]);
            });
            Vec::new()
        });
        // No runtime starts more threads than this clause says.
        let int = Type::integer(self.builder.context(), 32);
        let most =
            Vec::from_iter(heap.map(|it| self.builder.pure("arith.index_cast", &[it.threads], int, &[])));
        let segments = self.builder.segments(&[0, 0, 0, most.len() as i32, 0, 0]);
        self.builder.create("omp.parallel", &most, &[], &[segments], &[Region::new(&[team])]);
    }

    fn first_and_trips(&mut self, range: &Range) -> (Value, Value) {
        let (first, last) = (self.formula(&range.first), self.formula(&range.last));
        let builder = &mut self.builder;
        let (span, step, none) = (builder.subtract(last, first), builder.index(range.step), builder.index(0));
        let steps = builder.divide(span, step);
        let trips = builder.offset(steps, 1);
        (first, builder.binary("arith.maxsi", trips, none))
    }

    /// Sets the variables of `ranges` to their values in the iteration of this number.
    fn place(&mut self, mut iteration: Value, ranges: &[Range], counted: &[(Value, Value)]) {
        for (index, (range, &(first, trips))) in ranges.iter().zip(counted).enumerate().rev() {
            let mut own = iteration;
            if index > 0 {
                own = self.builder.binary("arith.remui", iteration, trips);
                iteration = self.builder.binary("arith.divui", iteration, trips);
            }
            let distance = self.builder.scale(own, range.step);
            self.scope.variables.insert(range.variable, self.builder.add(first, distance));
        }
    }

    /// With a nonmonotonic schedule, libomp gives each thread a run of neighbours, and lets an idle one steal. Tasks
    /// that pack their operands are few and long, and end more evenly if they start in order, the small edges last.
    fn share_out(&mut self, total: Value, in_order: bool, iteration: impl FnOnce(&mut Self, Value)) {
        let bounds = [self.builder.index(0), total, self.builder.index(1)];
        let body = self.block(&[total.ty()], "omp.yield", |writer, arguments| {
            iteration(writer, arguments[0]);
            Vec::new()
        });
        let wrapped = self.builder.enter(&[]);
        self.builder.create("omp.loop_nest", &bounds, &[], &[], &[Region::new(&[body])]);
        self.builder.leave();
        let attributes = [
            // The end of the team is a barrier already.
            ("nowait", Attribute::unit(self.builder.context())),
            ("schedule_kind", self.builder.attribute("#omp<schedulekind dynamic>")),
            (
                "schedule_mod",
                self.builder
                    .attribute(&format!("#omp<sched_mod {}monotonic>", if in_order { "" } else { "non" })),
            ),
            self.builder.segments(&[0; 7]),
        ];
        self.builder.create("omp.wsloop", &[], &[], &attributes, &[Region::new(&[wrapped])]);
    }
}
