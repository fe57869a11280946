//! Names for iterators, statements, arrays and parameters.
//!
//! MLIR forgets `%name` when it parses, so it is looked up in the source file. Where a script is attached,
//! the names that it may use go into `clay.name` and `clay.arrays` attributes, which survive printing.

use std::collections::{HashMap, HashSet};

use kiln_dialect::{ARRAYS, NAME};

use super::trace::Loop;
use crate::ir::{Location, Operation, Value};

/// A longer file is not searched for names.
const SOURCE_BYTES: u64 = 1 << 30;

fn identifier(text: &str) -> Option<String> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && text.len() <= 64;
    (is_plain && !matches!(text, "true" | "false")).then(|| text.to_owned())
}

fn given(location: Location) -> Option<String> {
    identifier(&location.name()?)
}

/// A loop over several variables has a name for each, with commas between.
fn attached(operation: Operation, number: usize) -> Option<String> {
    identifier(operation.attribute(NAME)?.as_string()?.split(',').nth(number)?.trim())
}

/// The names that a script beside them knows, unless the region now has another number of arrays.
pub fn arrays(first_loop: Operation, count: usize) -> Option<Vec<String>> {
    let list = first_loop.attribute(ARRAYS)?.as_string()?;
    let names: Vec<String> = list.split(',').map(|name| identifier(name.trim())).collect::<Option<_>>()?;
    (names.len() == count).then_some(names)
}

pub fn statement(store: Operation) -> Option<String> {
    attached(store, 0).or_else(|| given(store.location()))
}

/// The source files that locations have pointed to, by line.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

fn lines(contents: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(contents).trim_start_matches('\u{feff}').lines().map(String::from).collect()
}

impl Sources {
    /// Spares reading a file, which a pipe allows only once.
    pub fn add(&mut self, file: &str, contents: &[u8]) {
        self.0.insert(file.to_owned(), lines(contents));
    }

    /// A loop that has no name of its own goes by its depth: `i0`, `i1`. So a script that was written for the
    /// source's `i` and `j` is refused where those names are lost, and not applied to other loops.
    pub(super) fn iterator(&mut self, operation: Operation, variable: Value, outer: &[Loop]) -> String {
        // A conversion gives one location to all that it makes of an operation; that names no loop.
        let is_own = |location: &Location| {
            let inner = &operation.walk()[1..];
            inner.iter().all(|inner| inner.location() != *location || inner.name() == "affine.yield")
        };
        let named = [variable.location(), operation.location()].into_iter().filter(|it| it.name().is_some());
        let is_printers =
            |name: &String| name.strip_prefix("arg").is_some_and(|rest| rest.parse::<u32>().is_ok());
        let mut candidates = attached(operation, variable.number())
            .into_iter()
            .chain(named.filter(is_own).filter_map(given))
            .chain(self.spelling(variable).filter(|name| !is_printers(name)))
            .chain((outer.len()..).map(|depth| format!("i{depth}")));
        candidates.find(|name| outer.iter().all(|outer| outer.iterator != *name)).expect("they never end")
    }

    /// What the program calls `value`.
    pub fn name(&mut self, value: Value) -> Option<String> {
        let definition = value.defining_operation();
        let symbol = || identifier(&definition?.attribute("name")?.as_symbol()?);
        let argument = || {
            let owner = value.block()?.parent_operation()?;
            (definition.is_none() && owner.name() == "func.func").then(|| format!("arg{}", value.number()))
        };
        given(value.location()).or_else(symbol).or_else(|| self.spelling(value)).or_else(argument)
    }

    /// An argument's location is at its name; an operation's is just after `%name =`.
    fn spelling(&mut self, value: Value) -> Option<String> {
        let position = value.location().position()?;
        let lines = self.0.entry(position.file).or_insert_with_key(|file| {
            let is_source = std::fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= SOURCE_BYTES);
            lines(&is_source.then(|| std::fs::read(file).ok()).flatten().unwrap_or_default())
        });
        let line = lines.get(position.line.checked_sub(1)?)?;
        let (before, after) = line.split_at_checked(position.column.checked_sub(1)?)?;
        match value.defining_operation() {
            None => identifier(after.strip_prefix('%')?.split([':', ' ', '\t', '=', ',', ')']).next()?),
            Some(operation) if after.starts_with(operation.name()) && operation.results().len() == 1 => {
                identifier(before.trim_end().strip_suffix('=')?.trim_end().rsplit_once('%')?.1)
            }
            Some(_) => None,
        }
    }
}

/// Hands out each name once.
#[derive(Default)]
pub struct Namespace(HashSet<String>);

impl Namespace {
    pub fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// `wanted` or a variant of it; without a wish, `stem` and a number.
    pub fn claim(&mut self, wanted: Option<String>, stem: &str) -> String {
        let variants = wanted.iter().flat_map(|name| {
            std::iter::once(name.clone()).chain((2..).map(move |number| format!("{name}_{number}")))
        });
        let numbered = (0..).map(|number| format!("{stem}{number}"));
        variants.chain(numbered).find(|name| self.reserve(name)).expect("the candidates never end")
    }
}
