//! Loops and branches.

use itertools::Itertools;
use kiln_loops::{Code, Range, Register, Variable};

use super::Writer;
use crate::ir::Region;

impl Writer<'_> {
    pub(super) fn code(&mut self, code: &Code) {
        match code {
            Code::Block(children) => children.iter().for_each(|child| self.code(child)),
            Code::For { range, carried, body } => self.repeat(range, carried, body),
            Code::Threads(threads) => self.threads(threads),
            Code::If { condition, then, otherwise } => {
                let condition = self.formula(condition);
                self.branch(condition, &[], |writer, taken| {
                    writer.code(if taken { then } else { otherwise });
                    Vec::new()
                });
            }
            Code::At { dates, body } => {
                let dates = dates.iter().map(|date| self.formula(date)).collect_vec();
                self.scope.variables.extend((0..).map(Variable::Date).zip(dates));
                self.code(body);
            }
            Code::Load { register, cell, mask } => {
                let value = self.load(cell, mask);
                self.scope.registers.insert(*register, value);
            }
            Code::Store { register, cell, mask } => self.store(self.scope.registers[register], cell, mask),
            Code::Compute { instance, lanes, registers, mask } => {
                self.compute(instance, *lanes, registers, mask)
            }
            Code::Run { instance, accesses } => self.run(instance, accesses),
        }
    }

    fn repeat(&mut self, range: &Range, carried: &[Register], body: &Code) {
        let (first, last) = (self.formula(&range.first), self.formula(&range.last));
        let bounds = [first, self.builder.offset(last, 1), self.builder.index(range.step)];
        let values =
            |writer: &Self| carried.iter().map(|register| writer.scope.registers[register]).collect_vec();
        let initial = values(self);
        let types = [first].iter().chain(&initial).map(|value| value.ty()).collect_vec();
        let block = self.block(&types, "scf.yield", |writer, arguments| {
            writer.scope.variables.insert(range.variable, arguments[0]);
            writer.scope.registers.extend(carried.iter().copied().zip(arguments[1..].iter().copied()));
            writer.code(body);
            values(writer)
        });
        let operands = [&bounds[..], &initial].concat();
        let finals = self.builder.create("scf.for", &operands, &types[1..], &[], &[Region::new(&[block])]);
        self.scope.registers.extend(carried.iter().copied().zip(finals.results()));
    }
}
