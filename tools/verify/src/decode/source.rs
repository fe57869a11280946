//! What the two versions of a function must agree on before either is decoded.

use itertools::Itertools;
use kiln_ir::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The symbols of each module that has been asked about.
#[derive(Default)]
pub struct Symbols<'c>(FxHashMap<Key<OperationRef<'c>>, FxHashMap<String, OperationRef<'c>>>);

impl<'c> Symbols<'c> {
    /// The function with a body that a `func.call` calls.
    pub fn callee(&mut self, call: OperationRef<'c>) -> Option<OperationRef<'c>> {
        let name = call.attribute("callee").ok().filter(|_| call.name_str() == "func.call")?.as_symbol()?;
        let module = call.ancestors().find(|it| it.name_str() == "builtin.module")?;
        let table = self.0.entry(Key(module)).or_insert_with(|| {
            let named = |it: OperationRef<'c>| Some((it.symbol()?, it));
            module.blocks()[0].operations().into_iter().filter_map(named).collect()
        });
        table.get(&name).copied().filter(|function| !function.blocks().is_empty())
    }

    /// The operations of a function, and of all that it calls.
    fn reachable(&mut self, function: OperationRef<'c>) -> Vec<OperationRef<'c>> {
        let (mut operations, mut seen, mut next) =
            (function.descendants(), FxHashSet::from_iter([Key(function)]), 0);
        while let Some(&operation) = operations.get(next) {
            let callee = self.callee(operation).filter(|&callee| seen.insert(Key(callee)));
            operations.extend(callee.into_iter().flat_map(OperationRef::descendants));
            next += 1;
        }
        operations
    }
}

pub struct Source<'a, 'c> {
    pub text: &'a str,
    pub globals: Vec<(String, Type<'c>)>,
    /// The operations that the original has.
    pub(super) names: FxHashSet<String>,
}

impl<'a, 'c> Source<'a, 'c> {
    pub fn of(original: OperationRef<'c>, symbols: &mut Symbols<'c>, text: &'a str) -> Source<'a, 'c> {
        let operations = symbols.reachable(original);
        let global =
            |it: &OperationRef<'c>| Some((it.attribute("name").ok()?.as_symbol()?, it.result_at(0).ty()));
        let globals = operations.iter().filter(|it| it.name_str() == "memref.get_global").filter_map(global);
        let names = operations.iter().map(|it| it.name_str().to_owned()).collect();
        Source { text, globals: globals.unique().collect(), names }
    }
}
