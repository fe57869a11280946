//! A region, and the operations and values in MLIR that its nest stands for.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use kiln_nest::{StepId, ValueId};
use kiln_scop::{Memory, Region};

use crate::ir::{Operation, Type, Value};

#[derive(Clone, Default)]
pub struct Ties {
    /// The region's operations, consecutive in one block. The first and the last are loops.
    pub operations: Vec<Operation>,
    /// Those of `operations` that free memory. They move behind the generated code.
    pub sunk: Vec<Operation>,
    /// A step or a value that the IR does not spell out has no entry.
    pub steps: HashMap<StepId, Operation>,
    pub values: HashMap<ValueId, Value>,
}

#[derive(Clone)]
pub struct Lifted {
    pub region: Arc<Region>,
    pub ties: Ties,
}

impl Deref for Lifted {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl Lifted {
    pub fn first(&self) -> Operation {
        self.ties.operations[0]
    }

    pub fn last(&self) -> Operation {
        self.ties.operations[self.ties.operations.len() - 1]
    }

    pub fn function(&self) -> Operation {
        self.first().ancestors().find(|it| it.is_isolated()).expect("loops are in a function")
    }

    pub fn value(&self, value: ValueId) -> Value {
        self.ties.values[&value]
    }

    /// The memref of each of the model's arrays, if the program has one.
    pub fn memrefs(&self) -> impl Iterator<Item = Option<Value>> {
        self.storage
            .iter()
            .map(|it| if let Memory::Given(array) = it.memory { Some(self.value(array)) } else { None })
    }

    /// A foreign type is that of some value of the nest's, or of some array's elements.
    pub fn ty(&self, ty: &kiln_nest::Type) -> Type {
        crate::operations::plain_type(self.first().context(), ty).unwrap_or_else(|| {
            let mut elements = self.nest.arrays.iter().filter(|it| it.1.element == *ty);
            let of_array = elements.next().map(|(&array, _)| self.value(array).ty().element());
            let of_value =
                || self.ties.values.iter().find(|it| self.nest[*it.0].ty == *ty).map(|it| it.1.ty());
            of_array.or_else(of_value).expect("the type comes from the IR")
        })
    }

    /// Puts what is hoisted in front of the loops, and `sunk` behind them. Gives the operations that are left.
    pub fn move_out_invariants(&self) -> Vec<Operation> {
        let hoisted: Vec<Operation> =
            self.hoisted.iter().filter_map(|it| self.ties.steps.get(it)).copied().collect();
        hoisted.iter().for_each(|operation| operation.move_before(self.first()));
        self.ties.sunk.iter().rev().for_each(|operation| operation.move_after(self.last()));
        let has_moved = |it: &Operation| hoisted.contains(it) || self.ties.sunk.contains(it);
        self.ties.operations.iter().copied().filter(|it| !has_moved(it)).collect()
    }

    pub(crate) fn is_raised(&self) -> bool {
        crate::lift::raised_from(self.function()).is_some()
    }
}

/// What a copy of a module has in the place of each operation and value.
pub struct Twins {
    operations: HashMap<Operation, Operation>,
    values: HashMap<Value, Value>,
}

impl Twins {
    pub fn of(original: Operation, copy: Operation) -> Twins {
        let operations: HashMap<_, _> = original.walk().into_iter().zip(copy.walk()).collect();
        let defined =
            |it: Operation| it.blocks().into_iter().flat_map(|block| block.arguments()).chain(it.results());
        let values = operations.iter().flat_map(|(&old, &new)| defined(old).zip(defined(new))).collect();
        Twins { operations, values }
    }

    /// The same region in the copy.
    pub fn of_region(&self, Lifted { region, ties }: &Lifted) -> Lifted {
        let each = |operations: &[Operation]| operations.iter().map(|it| self.operations[it]).collect();
        let ties = Ties {
            operations: each(&ties.operations),
            sunk: each(&ties.sunk),
            steps: ties.steps.iter().map(|(&step, it)| (step, self.operations[it])).collect(),
            values: ties.values.iter().map(|(&value, it)| (value, self.values[it])).collect(),
        };
        Lifted { region: region.clone(), ties }
    }
}
