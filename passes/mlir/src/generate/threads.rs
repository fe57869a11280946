//! Parallel loops, as OpenMP.

use itertools::Itertools;
use kiln_loops::{Range, Threads};

use super::Writer;
use super::builder::Comparison;
use crate::ir::{Attribute, Operation, Region, Type, Value};

impl Writer<'_> {
    pub(super) fn threads(&mut self, threads: &Threads) {
        let counted = threads.ranges.iter().map(|range| self.first_and_trips(range)).collect_vec();
        let one = self.builder.index(1);
        let total = counted.iter().fold(one, |total, &(_, trips)| self.builder.multiply(total, trips));
        let grain = self.formula(&threads.grain);
        let has_several_tasks = self.builder.compare(Comparison::Greater, total, grain);
        let team = self.block(&[], "omp.terminator", |writer, _| {
            writer.place_private(&threads.private);
            threads.reductions.iter().for_each(|&statement| writer.open(statement));
            writer.share_out(total, grain, |writer, iteration| {
                writer.place(iteration, &threads.ranges, &counted);
                writer.code(&threads.body);
            });
            threads.reductions.iter().for_each(|&statement| writer.hand_in(statement));
            Vec::new()
        });
        let segments = self.builder.segments(&[0, 0, 1, 0, 0, 0]);
        self.builder.create("omp.parallel", &[has_several_tasks], &[], &[segments], &[Region::new(&[team])]);
    }

    pub(super) fn most_threads(&mut self) -> Value {
        self.ask_runtime("omp_get_max_threads")
    }

    pub(super) fn thread_number(&mut self) -> Value {
        self.ask_runtime("omp_get_thread_num")
    }

    fn ask_runtime(&mut self, function: &str) -> Value {
        let (context, int) = (self.builder.context(), Type::integer(self.builder.context(), 32));
        let module =
            self.place.ancestors().find(|it| it.name() == "builtin.module").expect("passes run on modules");
        let (name, ty) = (Attribute::string(context, function), self.builder.attribute("() -> i32"));
        match module.blocks()[0].operations().into_iter().find(|it| it.attribute("sym_name") == Some(name)) {
            Some(declared) => {
                assert!(declared.attribute("function_type") == Some(ty), "`{function}` has another type")
            }
            None => {
                let attributes = [
                    ("sym_name", name),
                    ("function_type", ty),
                    ("sym_visibility", Attribute::string(context, "private")),
                ];
                let regions = [Region::new(&[])];
                module.blocks()[0].append(Operation::create(
                    "func.func",
                    module.location(),
                    &[],
                    &[],
                    &attributes,
                    &regions,
                ));
            }
        }
        let callee = [("callee", self.builder.attribute(&format!("@{function}")))];
        let answer = self.builder.create("func.call", &[], &[int], &callee, &[]).result(0);
        self.builder.pure("arith.index_cast", &[answer], Type::index(context), &[])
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

    /// With a nonmonotonic schedule, libomp gives each thread a run of neighbours, and lets an idle one steal.
    fn share_out(&mut self, total: Value, grain: Value, iteration: impl FnOnce(&mut Self, Value)) {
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
            ("schedule_mod", self.builder.attribute("#omp<sched_mod nonmonotonic>")),
            self.builder.segments(&[0, 0, 0, 0, 0, 0, 1]),
        ];
        self.builder.create("omp.wsloop", &[grain], &[], &attributes, &[Region::new(&[wrapped])]);
    }
}
