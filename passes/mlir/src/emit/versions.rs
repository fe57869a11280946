//! Which of a region's programs runs.

use kiln_codegen::Program;
use kiln_math::Formula;
use melior::dialect::memref;

use super::buffers::Heap;
use super::functions::Role;
use super::{Writer, arrays};
use crate::ir::prelude::*;

/// The tests of more arrays get a function of their own.
const FEW_ARRAYS: usize = 4;

pub struct Version<'a, 'c> {
    program: &'a Program,
    /// At most one version is chosen. It runs if its tests pass too.
    pub is_chosen: Value<'c>,
    pub runs: Value<'c>,
    heap: Option<Heap<'c>>,
}

impl<'a, 'c> Writer<'a, 'c> {
    /// Tests the program, and takes its memory if it is to run. An instrumented run may not have `wanted` new loops.
    pub(super) fn guard(&mut self, program: &'a Program, wanted: Option<Value<'c>>) -> Version<'a, 'c> {
        let is_chosen = self.with_threads(&program.is_chosen);
        self.switch_to(program, None);
        let is_due = self.builder.all(wanted.into_iter().chain([is_chosen]));
        let mut tests = Vec::new();
        let mut test = |writer: &mut Self| {
            let holds = writer.formula(&program.precondition());
            tests = writer.tests();
            writer.builder.all([holds].into_iter().chain(tests.iter().map(|it| it.1)))
        };
        let holds = match wanted.is_none()
            && self.lifted.scop.arrays.iter().filter(|it| !it.is_local()).count() > FEW_ARRAYS
        {
            false => test(self),
            true => {
                let all = self.outline(Role::Test, 0, |writer, _| vec![test(writer)]);
                let side = |writer: &mut Self, is_due| {
                    if is_due { writer.call(&all, &[]) } else { vec![writer.builder.truth(false)] }
                };
                self.branch(is_due, &[is_due.ty()], side)[0]
            }
        };
        let passes = self.builder.all([is_due, holds]);
        let runs = self.reserve(passes);
        wanted.inspect(|_| self.report_failure(is_due, runs, &tests));
        Version { program, is_chosen, runs, heap: self.heap }
    }

    /// The loops of the one that runs, and the values that they leave.
    pub(super) fn versions(&mut self, versions: &[Version<'a, 'c>]) -> Vec<Value<'c>> {
        let [first, _, ..] = versions else {
            self.switch_to(versions[0].program, versions[0].heap);
            return self.region();
        };
        let types: Vec<_> = self.lifted.results.iter().map(|it| self.lifted.value(it.0).ty()).collect();
        self.branch(first.runs, &types, |writer, runs| {
            writer.versions(if runs { &versions[..1] } else { &versions[1..] })
        })
    }

    fn switch_to(&mut self, program: &'a Program, heap: Option<Heap<'c>>) {
        (self.program, self.heap, self.elements) = (program, heap, arrays::elements(self.lifted, program));
        self.parameters.truncate(self.lifted.parameters.len());
        for &(array, dimension) in &program.extents {
            let (memref, dimension) = (self.scope.memrefs[&array], self.builder.index(dimension as i64));
            self.parameters.push(self.builder.binary(memref::dim, memref, dimension));
        }
    }

    /// For a formula whose last parameter is the number of threads.
    fn with_threads(&mut self, formula: &Formula) -> Value<'c> {
        self.parameters.truncate(self.lifted.parameters.len());
        if formula.uses_parameter(self.parameters.len()) {
            let threads = self.threads.unwrap_or_else(|| self.team_size());
            self.parameters.push(*self.threads.insert(threads));
        }
        self.formula(formula)
    }
}
