//! Loops and branches.

use itertools::Itertools;
use kiln_codegen::{Cell, Code, Finish, Lanes, Range, Register, Variable};
use kiln_math::Condition;
use melior::dialect::scf;

use super::Writer;
use super::builder::{lanes_of, widen};
use crate::independence::INDEPENDENT;
use crate::ir::ods;
use crate::ir::prelude::*;

impl<'c> Writer<'_, 'c> {
    pub(super) fn code(&mut self, code: &Code) {
        let outer = self.builder.location;
        match code {
            Code::Load { cell, .. } => self.take_line_of_user(cell.array, false),
            Code::Store { cell, .. } => self.take_line_of_user(cell.array, true),
            Code::Compute { instance, .. } | Code::Run { instance, .. } | Code::Total { instance, .. } => {
                self.take_line_of(instance.statement)
            }
            _ => {}
        }
        self.write_code(code);
        self.builder.location = outer;
    }

    fn write_code(&mut self, code: &Code) {
        match code {
            Code::Block(children) => children.iter().for_each(|child| self.code(child)),
            Code::For { range, carried, finish, is_independent, body } => {
                self.repeat(range, carried, *finish, body);
                if *is_independent && *finish != Finish::Edge {
                    let own = *self.builder.block().operations().last().expect("the loop has been appended");
                    own.edit().set_attribute(INDEPENDENT, Attribute::unit(self.builder.context));
                }
            }
            Code::Threads(threads) => self.threads(threads),
            Code::If { condition, then, otherwise } => {
                let condition = self.formula(condition);
                self.branch(condition, &[], |writer, taken| {
                    writer.scope.is_under_test = true;
                    writer.code(if taken { then } else { otherwise });
                    Vec::new()
                });
            }
            Code::At { dimensions, body } => {
                let dimensions = dimensions.iter().map(|it| self.formula(it)).collect_vec();
                self.scope.variables.extend((0..).map(Variable::Dimension).zip(dimensions));
                self.code(body);
            }
            Code::Load { register, cell, mask } => {
                let busy = self.lanes_where(mask, cell.lanes);
                let (row_runs, mask) = self.row_test(cell, mask);
                let value = match row_runs {
                    None => self.load(cell, mask),
                    Some(runs) => {
                        let ty = widen(self.scope.memrefs[&cell.array].ty().element(), cell.lanes.count);
                        let side = |writer: &mut Self, taken| {
                            vec![if taken { writer.load(cell, mask) } else { writer.filler(ty) }]
                        };
                        self.branch(runs, &[ty], side)[0]
                    }
                };
                let value = self.filled(value, &busy);
                self.scope.registers.insert(*register, value);
            }
            Code::Store { register, cell, mask } => {
                let (row_runs, mask) = self.row_test(cell, mask);
                self.only_if(row_runs, |writer| writer.store(writer.scope.registers[register], cell, mask));
            }
            Code::Compute { instance, lanes, registers, accesses, mask, merges } => {
                self.compute(instance, *lanes, registers, accesses, mask, *merges)
            }
            Code::Run { instance, lanes, accesses, mask } => self.run(instance, *lanes, accesses, mask),
            Code::Total { instance, lanes, accesses, mask } => self.total(instance, *lanes, accesses, mask),
            Code::Prefetch { cell } => self.prefetch(cell),
            Code::Slide { register, earlier, later, by } => {
                let both = [earlier, later].map(|it| self.scope.registers[it]);
                let count = lanes_of(both[0]);
                let value = self.builder.shuffle(both, count - by..2 * count - by);
                self.scope.registers.insert(*register, value);
            }
            Code::Shuffle { register, sources, lanes } => {
                let value =
                    self.builder.shuffle(sources.map(|it| self.scope.registers[&it]), lanes.iter().copied());
                self.scope.registers.insert(*register, value);
            }
            Code::Start { register, statement, lanes } => {
                let neutral = self.neutral(*statement);
                self.scope.registers.insert(*register, self.builder.spread(neutral, lanes.count));
            }
            Code::Combine { register, statement, cell, mask } => {
                let mask = self.mask(mask, cell.lanes);
                self.combine(*statement, self.scope.registers[register], cell, mask);
            }
        }
    }

    /// The part of a mask that is a branch, and the rest. A buffer's unused rows may have no pages yet, and a masked
    /// access to such a page takes hundreds of cycles.
    fn row_test(&mut self, cell: &Cell, mask: &Condition) -> (Option<Value<'c>>, Option<Value<'c>>) {
        let ([case], true) = (&mask.cases[..], cell.lanes.count > 1 && self.buffer(cell.array).is_some())
        else {
            return (None, self.mask(mask, cell.lanes));
        };
        let (varying, uniform) =
            case.iter().cloned().partition(|it| it.expr.uses_iterator(cell.lanes.variable));
        (self.mask(&Condition::all(uniform), Lanes::NONE), self.mask(&Condition::all(varying), cell.lanes))
    }

    fn repeat(&mut self, range: &Range, carried: &[Register], finish: Finish, body: &Code) {
        let (first, last) = (self.formula(&range.first), self.formula(&range.last));
        let bounds = [first, self.builder.offset(last, 1), self.builder.index(range.step)];
        let values =
            |writer: &Self| carried.iter().map(|register| writer.scope.registers[register]).collect_vec();
        let finals = self.counted(bounds, &values(self), finish, |writer, counter, current| {
            writer.scope.variables.insert(range.variable, counter);
            writer.scope.has_copies = finish != Finish::Anything;
            writer.scope.is_under_test = false;
            writer.scope.registers.extend(carried.iter().copied().zip(current.iter().copied()));
            writer.code(body);
            values(writer)
        });
        self.scope.registers.extend(carried.iter().copied().zip(finals));
    }

    /// An `scf.for` with these bounds and this step. `body` gets the counter and the carried values.
    pub(super) fn counted(
        &mut self,
        bounds: [Value<'c>; 3],
        initial: &[Value<'c>],
        finish: Finish,
        body: impl FnOnce(&mut Self, Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let types = bounds[..1].iter().chain(initial).map(|value| value.ty()).collect_vec();
        let region =
            self.block(&types, scf::r#yield, |writer, arguments| body(writer, arguments[0], &arguments[1..]));
        let hints = match finish {
            Finish::Anything => None,
            Finish::Blocked => Some("unroll = <runtimeDisable = true>"),
            Finish::Edge => Some("vectorize = <disable = true>, unroll = <disable = true>"),
        };
        let ([first, end, step], context) = (bounds, self.builder.context);
        let hints = hints
            .map(|it| ("loop_annotation", parse_attribute(context, &format!("#llvm.loop_annotation<{it}>"))));
        let make = |context, at| ods::scf::r#for(context, &types[1..], first, end, step, initial, region, at);
        self.builder.append(|context, at| with_attributes(make(context, at), hints)).all_results()
    }
}
