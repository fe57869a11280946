//! The names in a module, kept so that no look-up has to go through all of its functions.

use std::collections::HashMap;

use crate::ir::Operation;
use crate::ir::prelude::*;

/// Those of the module around the function at hand. Functions are added to that module only through here.
#[derive(Default)]
pub struct Symbols<'c> {
    module: Option<BlockRef<'c>>,
    /// Each with its type, if it is a function.
    types: HashMap<String, Option<Attribute<'c>>>,
    added: Vec<OperationRef<'c>>,
}

impl<'c> Symbols<'c> {
    /// Turns to the module around `place`, and keeps what has been added so far.
    pub fn enter(&mut self, place: OperationRef<'c>) {
        let module = place.ancestors().find(|it| ["builtin.module", "gpu.module"].contains(&it.name_str()));
        let module = module.expect("passes run on modules").blocks()[0];
        if self.module.replace(module) != Some(module) {
            self.types = module.operations().into_iter().filter_map(entry).collect();
        }
        self.added.clear();
    }

    /// The functions added since [`Symbols::enter`].
    pub fn added(&self) -> &[OperationRef<'c>] {
        &self.added
    }

    pub fn contains(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    pub(super) fn type_of(&self, function: &str) -> Option<Attribute<'c>> {
        *self.types.get(function)?
    }

    pub fn add(&mut self, function: Operation<'c>) -> OperationRef<'c> {
        let function = self.module.expect("a module has been entered").append_operation(function);
        self.types.extend(entry(function));
        self.added.push(function);
        function
    }
}

fn entry(symbol: OperationRef) -> Option<(String, Option<Attribute>)> {
    Some((symbol.symbol()?, symbol.attribute("function_type").ok()))
}
