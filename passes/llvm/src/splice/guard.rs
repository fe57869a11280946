//! The guard's tests, from the cheapest to those that look at data.

use itertools::Itertools;
use kiln_math::{Atom, Expr, Formula};
use kiln_nest::{Footprint, ValueId};
use kiln_protocol::profile::NOTE_SIZE;
use kiln_scop::{ArrayId, Assumption, Memory, Region};
use kiln_target::thresholds::LEAST_STORES;

use super::numbers::Numbers;
use super::overlap::Span;
use super::patience::Patience;
use super::{Integer, calls, probes};
use crate::ir::*;
use crate::raise::Raised;
use crate::raise::memory::Array;
use crate::raise::symbolic::Parameter;

impl Raised {
    /// All but that of the rows. It gives what those have to be apart from.
    pub(super) fn test(
        &self,
        numbers: &mut Numbers,
        region: &Region,
        is_wanted: &Formula,
        instruments: bool,
    ) -> Built<(Vec<Span>, Option<Patience>)> {
        let least = if self.thresholds { LEAST_STORES } else { i64::MIN / 4 };
        let is_large = Formula::constant(least).at_most(self.guard.stores.clone());
        let is_at_hand = |it: &Parameter| match it {
            Parameter::Value(value) => self.parameters.is_harmless(*value),
            other => !matches!(other, Parameter::Width(_)),
        };
        // Small runs should pay for as few tests as possible.
        let is_early = self.thresholds && self.parameters.all.iter().all(is_at_hand);
        if is_early {
            instruments.then(|| self.note_sizes(numbers, region)).transpose()?;
            numbers.require(Assumption::EnoughWork, &is_large)?;
        }
        self.guard.tests.iter().try_for_each(|(assumption, test)| numbers.require(*assumption, test))?;
        if self.thresholds {
            (instruments && !is_early).then(|| self.note_sizes(numbers, region)).transpose()?;
            numbers.require(Assumption::EnoughWork, &is_large)?;
        }
        self.guard.calls.iter().try_for_each(|&call| numbers.invariant(call).map(drop))?;
        let fits = self.clock.end().at_most(Formula::constant(1 << (63 - calls::CODE_BITS)));
        numbers.require(Assumption::PlainErrno, &fits)?;

        // The nest's first values are the arrays.
        let id = |number| region.storage.iter().position(|it| it.memory == Memory::Given(ValueId(number)));
        let ids = (0..self.memory.arrays.len())
            .map(|it| ArrayId(id(it).unwrap_or(region.storage.len())))
            .collect_vec();
        let arrays = ids.iter().copied().zip(&self.memory.arrays);
        let (early, late): (Vec<_>, Vec<_>) = arrays.partition(|it| it.1.inspected.is_empty());
        self.test_subscripts(numbers, &early, instruments)?;
        for ((id, array), &load) in
            early.iter().filter(|it| it.1.is_written).cartesian_product(&self.guard.doubtful)
        {
            let is_apart = self.is_apart(numbers, array, load)?;
            numbers.require_value(Assumption::SizesStay(*id), is_apart)?;
        }
        if !self.is_irregular() {
            return Ok((Vec::new(), None));
        }
        let known = self.interface.parameters.iter().filter(|&&it| self.parameters.needs_no_inspector(it));
        known.copied().try_for_each(|it| numbers.parameter(it).map(drop))?;
        let looks_at_data =
            !self.inspection.inspectors.is_empty() || self.memory.arrays.iter().any(|it| it.table.is_some());
        looks_at_data.then(|| self.test_version(numbers, region, is_wanted)).transpose()?;
        // A profile is to say why each call has failed.
        let patience = (looks_at_data && self.thresholds && !instruments)
            .then(|| Patience::test(numbers))
            .transpose()?;
        let spans = self.inspect(numbers, &ids)?;
        self.test_subscripts(numbers, &late, instruments).map(|()| (spans, patience))
    }

    /// No subscript may be negative where the kernel counts on an array's extents.
    fn test_subscripts(
        &self,
        numbers: &mut Numbers,
        arrays: &[(ArrayId, &Array)],
        instruments: bool,
    ) -> Built {
        let arrays = arrays
            .iter()
            .filter(|it| it.1.footprint == Footprint::Known || it.1.is_written || it.1.table.is_some());
        // One test for all is quicker, but would not tell which array is at fault.
        for group in arrays.collect_vec().chunk_by(|_, _| !instruments) {
            let least = group.iter().flat_map(|it| &it.1.dimensions).map(|it| it.least.clone());
            let test = Formula::all(least.map(|it| Formula::constant(0).at_most(it)));
            numbers.require(Assumption::RunsForward(group[0].0), &test)?;
        }
        Ok(())
    }

    /// The guard's number for each of the model's parameters. `None` for one that has to wait for an inspector.
    fn sizes(&self, region: &Region) -> Vec<Option<usize>> {
        let number = |&value: &ValueId| {
            let argument = region.nest[value].argument.expect("a raised nest's parameters are arguments");
            Some(self.interface.parameters[argument - self.memory.arrays.len()])
                .filter(|&it| self.parameters.needs_no_inspector(it))
        };
        region.parameters.iter().map(number).collect()
    }

    /// The kernel does so too, but by then the data would have been looked at in vain.
    fn test_version(&self, numbers: &mut Numbers, region: &Region, is_wanted: &Formula) -> Built {
        let sizes = self.sizes(region);
        if sizes.iter().positions(Option::is_none).any(|it| is_wanted.uses_parameter(it)) {
            return Ok(());
        }
        let threads = if is_wanted.uses_parameter(sizes.len()) {
            calls::team_size(numbers.builder)?
        } else {
            numbers.constant(1)
        };
        let own = is_wanted.map_exprs(&|expr| {
            expr.substitute(&|atom| match atom {
                Atom::Parameter(number) => {
                    Some(sizes.get(*number).copied().flatten().map_or(Expr::iterator(0), Expr::parameter))
                }
                _ => None,
            })
        });
        let holds = numbers.aside(|numbers| {
            numbers.iterators.insert(0, threads);
            numbers.formula(&own)
        })?;
        numbers.require_value(Assumption::HasVersion, holds)
    }

    /// The kernel does so too, but small calls do not get that far.
    fn note_sizes(&self, numbers: &mut Numbers, region: &Region) -> Built {
        for (place, number) in (0..).zip(self.sizes(region)) {
            let size = number.map_or(Ok(numbers.constant(0)), |it| numbers.parameter(it))?;
            probes::call(numbers.builder, NOTE_SIZE, &[numbers.constant(place), size], false)?;
        }
        Ok(())
    }

    fn is_apart(&self, numbers: &mut Numbers, array: &Array, load: Value) -> Built<Integer> {
        let module = self.exit.function().module();
        let bytes = array.stretch(&module);
        let low = numbers.address(array.base, &bytes.least.plus(-module.bytes(load.ty())))?;
        let high = numbers.address(array.base, &bytes.greatest.plus(1))?;
        let address = numbers.invariant(self.parameters.operands(load)[0])?.into_pointer_value();
        calls::is_outside(numbers.builder, [address, low, high])
    }
}
