//! Names for iterators, statements, arrays and parameters.
//!
//! Scripts address statements and loops, so those names come from the IR alone: `loc("name")`, or else the
//! position. Other values also go by what the source file calls them, which MLIR forgets when it parses.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::trace::Loop;
use crate::ir::{Location, Operation, Value};

const ITERATORS: &str = "ijklmnpqrsuvwxyz";

fn identifier(text: &str) -> Option<String> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && text.len() <= 64;
    (is_plain && !matches!(text, "true" | "false")).then(|| text.to_owned())
}

pub fn given(location: Location) -> Option<String> {
    identifier(&location.name()?)
}

pub fn iterator(operation: Operation, variable: Value, outer: &[Loop]) -> String {
    // A conversion gives one location to all that it makes of an operation; that names no loop.
    let is_own = |location: &Location| {
        operation.walk()[1..]
            .iter()
            .all(|inner| inner.location() != *location || inner.name() == "affine.yield")
    };
    let named =
        [variable.location(), operation.location()].into_iter().filter(|location| location.name().is_some());
    let by_depth = ITERATORS.chars().cycle().skip(outer.len()).map(String::from);
    let is_free = |name: &String| outer.iter().all(|outer| outer.iterator != *name);
    named
        .filter(is_own)
        .filter_map(given)
        .chain(by_depth)
        .find(is_free)
        .expect("the letters outnumber the loops")
}

/// The source files that locations have pointed to, by line.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

impl Sources {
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
            let is_source = file.ends_with(".mlir") && Path::new(file).is_file();
            let text = is_source.then(|| std::fs::read_to_string(file).ok()).flatten();
            text.unwrap_or_default().lines().map(String::from).collect()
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
