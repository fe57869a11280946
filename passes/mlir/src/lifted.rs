//! A region, and the operations and values in MLIR that its nest stands for.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use kiln_nest::{InstructionId, ValueId};
use kiln_scop::{Memory, Region};

use crate::ir::prelude::*;

#[derive(Clone, Default)]
pub struct Ties<'c> {
    /// The region's operations, consecutive in one block. The first and the last are loops.
    pub operations: Vec<OperationRef<'c>>,
    /// Those of `operations` that free memory. They move behind the generated code.
    pub sunk: Vec<OperationRef<'c>>,
    /// An instruction or a value that the IR does not spell out has no entry.
    pub instructions: HashMap<InstructionId, OperationRef<'c>>,
    pub values: HashMap<ValueId, Value<'c>>,
    /// Where those of the region's attribute stand, if that is known.
    pub directives: Vec<Location<'c>>,
}

#[derive(Clone)]
pub struct Lifted<'c> {
    pub region: Arc<Region>,
    pub ties: Ties<'c>,
}

impl Deref for Lifted<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl<'c> Lifted<'c> {
    pub fn first(&self) -> OperationRef<'c> {
        self.ties.operations[0]
    }

    pub fn last(&self) -> OperationRef<'c> {
        self.ties.operations[self.ties.operations.len() - 1]
    }

    pub fn function(&self) -> OperationRef<'c> {
        self.first().ancestors().find(|it| it.is_isolated()).expect("loops are in a function")
    }

    pub fn value(&self, value: ValueId) -> Value<'c> {
        self.ties.values[&value]
    }

    /// The memref of each of the model's arrays, if the program has one.
    pub fn memrefs(&self) -> impl Iterator<Item = Option<Value<'c>>> {
        self.storage
            .iter()
            .map(|it| if let Memory::Given(array) = it.memory { Some(self.value(array)) } else { None })
    }

    /// A foreign type is that of some value of the nest's, or of some array's elements.
    pub fn ty(&self, ty: &kiln_nest::Type) -> Type<'c> {
        crate::operations::plain_type(self.first().borrow_context(), ty).unwrap_or_else(|| {
            let mut elements = self.nest.arrays.iter().filter(|it| it.1.element == *ty);
            let of_array = elements.next().map(|(&array, _)| self.value(array).ty().element());
            let of_value =
                || self.ties.values.iter().find(|it| self.nest[*it.0].ty == *ty).map(|it| it.1.ty());
            of_array.or_else(of_value).expect("the type comes from the IR")
        })
    }

    /// Puts what is hoisted in front of the loops, and `sunk` behind them. Gives the operations that are left.
    pub fn move_out_invariants(&self) -> Vec<OperationRef<'c>> {
        let hoisted: Vec<OperationRef> =
            self.hoisted.iter().filter_map(|it| self.ties.instructions.get(it)).copied().collect();
        hoisted.iter().for_each(|operation| operation.edit().move_before(self.first()));
        self.ties.sunk.iter().rev().for_each(|operation| operation.edit().move_after(self.last()));
        let has_moved = |it: &OperationRef<'c>| hoisted.contains(it) || self.ties.sunk.contains(it);
        self.ties.operations.iter().copied().filter(|it| !has_moved(it)).collect()
    }

    pub(crate) fn is_raised(&self) -> bool {
        raised_from(self.function()).is_some()
    }
}

/// On a raised loop, the names of the values that it carries, with commas between. Their locations are not printed.
pub const CARRIED: &str = "kiln.carried";

/// On a raised function whose nest has [`kiln_nest::Reach::Irregular`].
pub const IRREGULAR: &str = "kiln.irregular";

/// The C or C++ function that the clang plugin has taken this one's loops from.
pub fn raised_from(function: OperationRef) -> Option<String> {
    function.attribute("kiln.raised_from").ok()?.as_string()
}

/// What a copy of a module has in the place of each operation and value.
pub struct Twins<'c> {
    operations: HashMap<Key<OperationRef<'c>>, OperationRef<'c>>,
    values: HashMap<Key<Value<'c>>, Value<'c>>,
}

impl<'c> Twins<'c> {
    pub fn of(original: OperationRef<'c>, copy: OperationRef<'c>) -> Twins<'c> {
        let operations: HashMap<_, _> =
            original.descendants().into_iter().map(Key).zip(copy.descendants()).collect();
        let defined = |it: OperationRef<'c>| {
            it.blocks().into_iter().flat_map(|block| block.arguments()).chain(it.all_results())
        };
        let values =
            operations.iter().flat_map(|(&Key(old), &new)| defined(old).map(Key).zip(defined(new))).collect();
        Twins { operations, values }
    }

    pub fn of_operation(&self, original: OperationRef<'c>) -> OperationRef<'c> {
        self.operations[&Key(original)]
    }

    /// The same region in the copy.
    pub fn of_region(&self, Lifted { region, ties }: &Lifted<'c>) -> Lifted<'c> {
        let each = |operations: &[OperationRef<'c>]| {
            operations.iter().map(|it| self.operations[&Key(*it)]).collect()
        };
        let ties = Ties {
            operations: each(&ties.operations),
            sunk: each(&ties.sunk),
            directives: ties.directives.clone(),
            instructions: ties
                .instructions
                .iter()
                .map(|(&instruction, it)| (instruction, self.operations[&Key(*it)]))
                .collect(),
            values: ties.values.iter().map(|(&value, it)| (value, self.values[&Key(*it)])).collect(),
        };
        Lifted { region: region.clone(), ties }
    }
}
