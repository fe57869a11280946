//! What the two versions of a function must agree on before either is decoded.

use itertools::Itertools;
use kiln_ir::{Operation, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The symbols of each module that has been asked about.
#[derive(Default)]
pub struct Symbols(FxHashMap<Operation, FxHashMap<String, Operation>>);

impl Symbols {
    /// The function with a body that a `func.call` calls.
    pub fn callee(&mut self, call: Operation) -> Option<Operation> {
        let name = call.attribute("callee").filter(|_| call.name() == "func.call")?.as_symbol()?;
        let module = call.ancestors().find(|it| it.name() == "builtin.module")?;
        let table = self.0.entry(module).or_insert_with(|| {
            let named = |it: Operation| Some((it.symbol()?, it));
            module.blocks()[0].operations().into_iter().filter_map(named).collect()
        });
        table.get(&name).copied().filter(|function| !function.blocks().is_empty())
    }

    /// The operations of a function, and of all that it calls.
    fn reachable(&mut self, function: Operation) -> Vec<Operation> {
        let (mut operations, mut seen, mut next) = (function.walk(), FxHashSet::from_iter([function]), 0);
        while let Some(&operation) = operations.get(next) {
            let callee = self.callee(operation).filter(|&callee| seen.insert(callee));
            operations.extend(callee.into_iter().flat_map(Operation::walk));
            next += 1;
        }
        operations
    }
}

pub struct Source<'a> {
    pub text: &'a str,
    pub globals: Vec<(String, Type)>,
    /// The operations that the original has.
    pub(super) names: FxHashSet<String>,
}

impl<'a> Source<'a> {
    pub fn of(original: Operation, symbols: &mut Symbols, text: &'a str) -> Source<'a> {
        let operations = symbols.reachable(original);
        let global = |it: &Operation| Some((it.attribute("name")?.as_symbol()?, it.result(0).ty()));
        let globals = operations.iter().filter(|it| it.name() == "memref.get_global").filter_map(global);
        let names = operations.iter().map(|it| it.name().to_owned()).collect();
        Source { text, globals: globals.unique().collect(), names }
    }
}
