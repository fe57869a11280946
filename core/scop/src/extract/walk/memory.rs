//! Loads, stores and allocations.

use kiln_nest::{Element, Footprint, ValueId};

use super::{Result, Walker};
use crate::extract::trace::{Reference, TermKind, TracedArray};
use crate::{ArrayId, Inspection, Lifetime, Memory, Storage};

impl Walker<'_> {
    pub(super) fn load(&mut self, element: &Element, result: ValueId) -> Result {
        let reference = self.reference(element)?;
        let term = self.add(&self.nest[result].ty, TermKind::Load(reference));
        self.bind(result, term)
    }

    pub(super) fn store(&mut self, element: &Element, value: ValueId, name: &Option<String>) -> Result {
        let (target, value) = (self.reference(element)?, self.term(value));
        self.write(target, value, self.location());
        self.trace.names.extend(name.clone().map(|name| (self.at_hand(), name)));
        self.trace.stores.last_mut().expect("just written").name = name.clone();
        Ok(())
    }

    pub(super) fn allocate(&mut self, sizes: &[ValueId], array: ValueId) -> Result {
        if !sizes.is_empty() {
            return self.refuse("it allocates a buffer whose size is known only at run time");
        }
        self.add_array(array, Lifetime::Local { depth: self.scope.loops.len() }, Memory::None);
        self.local_arrays.insert(array);
        Ok(())
    }

    fn reference(&mut self, &Element { array, ref subscripts }: &Element) -> Result<Reference> {
        Ok(Reference { array: self.array(array), subscripts: self.map_results(subscripts)? })
    }

    pub(super) fn array(&mut self, array: ValueId) -> ArrayId {
        let lifetime =
            if self.nest.arrays[&array].is_scratch { Lifetime::Scratch } else { Lifetime::Outside };
        let known = self.arrays.get(&array).copied();
        known.unwrap_or_else(|| self.add_array(array, lifetime, Memory::Given(array)))
    }

    fn add_array(&mut self, value: ValueId, lifetime: Lifetime, memory: Memory) -> ArrayId {
        let array = &self.nest.arrays[&value];
        let id = self.trace.add_array(TracedArray {
            storage: Storage { element: array.element.clone(), memory },
            extents: array.extents.clone(),
            contiguous: array.strides.last().is_none_or(|stride| *stride == Some(1)),
            may_alias: !array.is_identified,
            lower_bounds: array.lower_bounds.clone(),
            fresh_loops: array.fresh_loops,
            inspection: match (array.table, array.footprint) {
                (Some(table), _) => Inspection::Rows(table.rank),
                (_, Footprint::Inspected) => Inspection::Subscripts,
                _ => Inspection::None,
            },
            lifetime,
            name: self.nest[value].name.clone(),
        });
        self.arrays.insert(value, id);
        id
    }
}
