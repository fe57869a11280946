//! The guard's reports to `kiln profile`.

use kiln_protocol::profile::{IS_ORIGINAL, NOTE_FAILURE, NOTE_SIZE};
use kiln_scop::Assumption;

use super::builder::{Builder, Predicate};
use super::versions::Version;
use super::{Symbols, Test, Writer};
use crate::ir::prelude::*;

impl<'c> Builder<'c> {
    /// Calls a function of the runtime, which takes indices and gives so many.
    pub fn probe(
        &mut self,
        symbols: &mut Symbols<'c>,
        name: &str,
        words: &[Value<'c>],
        results: usize,
    ) -> Vec<Value<'c>> {
        let results = vec![Type::index(self.context); results];
        if !symbols.contains(name) {
            symbols.add(self.declaration(name, [&types_of(words), &results]));
        }
        self.call(name, words, &results)
    }
}

impl<'c> Writer<'_, 'c> {
    /// Notes the sizes. Gives whether this run is to take the new loops where it can.
    pub(super) fn report_sizes(&mut self) -> Value<'c> {
        for (place, &size) in (0..).zip(&self.parameters[..self.lifted.parameters.len()]) {
            let words = [self.builder.index(place), size];
            self.builder.probe(self.symbols, NOTE_SIZE, &words, 0);
        }
        let (is_original, zero) =
            (self.builder.probe(self.symbols, IS_ORIGINAL, &[], 1)[0], self.builder.index(0));
        self.builder.compare(Predicate::Eq, is_original, zero)
    }

    pub(super) fn report_no_version(&mut self, wanted: Value<'c>, versions: &[Version<'_, 'c>]) {
        let has_version = self.builder.any(versions.iter().map(|it| it.is_chosen));
        let has_none = self.builder.narrow(Some(wanted), has_version, false);
        self.only_if(Some(has_none), |writer| {
            let code = writer.builder.index(Assumption::HasVersion.code());
            writer.builder.probe(writer.symbols, NOTE_FAILURE, &[code], 0);
        });
    }

    /// Where the new loops were `wanted` but `guard` fails, notes the first assumption that does.
    pub(super) fn report_failure(&mut self, wanted: Value<'c>, guard: Value<'c>, tests: &[Test<'c>]) {
        let has_failed = self.builder.narrow(Some(wanted), guard, false);
        self.only_if(Some(has_failed), |writer| {
            let own: Vec<Test> =
                writer.program.assumptions.iter().map(|it| (it.0, writer.formula(&it.1))).collect();
            let mut code = writer.builder.index(Assumption::Memory.code());
            for &(assumption, holds) in own.iter().chain(tests).rev() {
                let own = writer.builder.index(assumption.code());
                code = writer.builder.select(holds, code, own);
            }
            writer.builder.probe(writer.symbols, NOTE_FAILURE, &[code], 0);
        });
    }
}
