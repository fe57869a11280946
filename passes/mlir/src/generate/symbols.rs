//! The names in a module, kept so that no look-up has to go through all of its functions.

use std::collections::HashMap;

use crate::ir::{Attribute, Block, Operation};

/// Those of the module around the function at hand. Functions are added to that module only through here.
#[derive(Default)]
pub struct Symbols {
    module: Option<Block>,
    /// Each with its type, if it is a function.
    types: HashMap<String, Option<Attribute>>,
    added: Vec<Operation>,
}

impl Symbols {
    /// Turns to the module around `place`, and keeps what has been added so far.
    pub fn enter(&mut self, place: Operation) {
        let module = place.ancestors().find(|it| ["builtin.module", "gpu.module"].contains(&it.name()));
        let module = module.expect("passes run on modules").blocks()[0];
        if self.module.replace(module) != Some(module) {
            self.types = module.operations().into_iter().filter_map(entry).collect();
        }
        self.added.clear();
    }

    /// The functions added since [`Symbols::enter`].
    pub fn added(&self) -> &[Operation] {
        &self.added
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    pub(super) fn type_of(&self, function: &str) -> Option<Attribute> {
        *self.types.get(function)?
    }

    pub(super) fn add(&mut self, function: Operation) -> Operation {
        self.types.extend(entry(function));
        self.added.push(function);
        self.module.expect("a module has been entered").append(function)
    }
}

fn entry(symbol: Operation) -> Option<(String, Option<Attribute>)> {
    Some((symbol.symbol()?, symbol.attribute("function_type")))
}
