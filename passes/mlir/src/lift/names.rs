//! Names for iterators, statements, arrays and parameters.
//!
//! MLIR forgets `%name` when it parses, so it is looked up in the source file. Where a script is attached,
//! the names that it may use go into `clay.name` and `clay.arrays` attributes, which survive printing.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use kiln_dialect::{ARRAYS, NAME, SCRIPT, SOURCE};
use kiln_nest::identifier;

use crate::ir::prelude::*;

/// A longer file is not searched for names.
const SOURCE_BYTES: u64 = 1 << 30;
const LABEL_LENGTH: usize = 48;

fn given(location: Location) -> Option<String> {
    identifier(&location.as_name()?)
}

/// A loop over several variables has a name for each, with commas between.
fn attached(operation: OperationRef, number: usize) -> Option<String> {
    identifier(operation.attribute(NAME).ok()?.as_string()?.split(',').nth(number)?.trim())
}

/// The names that a script beside them knows.
pub fn arrays(first_loop: OperationRef) -> Option<Vec<String>> {
    first_loop.attribute(ARRAYS).ok()?.as_string()?.split(',').map(|name| identifier(name.trim())).collect()
}

pub fn statement(store: OperationRef) -> Option<String> {
    attached(store, 0).or_else(|| given(store.location()))
}

/// What a front end calls the operation that something comes from, as a name for scripts: `layer1_0_add` for
/// `loc("layer1.0.add")`, and `model_42` for a line of `model.py`.
pub fn label(location: Location) -> Option<String> {
    let line = || {
        let at = location.in_source()?;
        let file = Path::new(&*at.file);
        file.extension().filter(|it| !it.as_encoded_bytes().starts_with(b"mlir"))?;
        Some(format!("{}_{}", file.file_stem()?.display(), at.line))
    };
    let text = location.first_name().or_else(line)?;
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).join("_");
    // The end of a long path tells the most.
    identifier(
        words[words.len().saturating_sub(LABEL_LENGTH)..]
            .trim_start_matches(|it: char| !it.is_ascii_alphabetic()),
    )
}

/// That of the statements that a store makes, or the values that a loop carries.
pub fn source(operation: OperationRef) -> Option<String> {
    let own = || operation.blocks().first().map_or(Some(operation), |it| it.terminator());
    operation
        .attribute(SOURCE)
        .ok()
        .and_then(|it| identifier(&it.as_string()?))
        .or_else(|| label(own()?.location()))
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

    /// The names that a loop's variable has, best first.
    pub(super) fn iterator<'c>(&mut self, operation: OperationRef<'c>, variable: Value<'c>) -> Vec<String> {
        // A conversion gives one location to all that it makes of an operation; that names no loop.
        let is_own = |location: &Location| {
            let inner = &operation.descendants()[1..];
            inner.iter().all(|inner| inner.location() != *location || inner.name_str() == "affine.yield")
        };
        let named = [variable.location(), operation.location()].into_iter().filter(|it| it.is_name());
        let is_printers =
            |name: &String| name.strip_prefix("arg").is_some_and(|rest| rest.parse::<u32>().is_ok());
        attached(operation, variable.number())
            .into_iter()
            .chain(named.filter(is_own).filter_map(given))
            .chain(self.spelling(variable).filter(|name| !is_printers(name)))
            .collect()
    }

    /// What the program calls `value`.
    pub fn name(&mut self, value: Value) -> Option<String> {
        let definition = value.defining_operation();
        let symbol = || identifier(&definition?.attribute("name").ok()?.as_symbol()?);
        let argument = || {
            let owner = value.block()?.parent_operation()?;
            (definition.is_none() && owner.name_str() == "func.func")
                .then(|| format!("arg{}", value.number()))
        };
        given(value.location()).or_else(symbol).or_else(|| self.spelling(value)).or_else(argument)
    }

    /// Where the directives in the attribute of a region's first loop stand. That follows the loop's body.
    pub(super) fn directives<'c>(&mut self, first: OperationRef<'c>) -> Vec<Location<'c>> {
        const START: &str = "#clay.script<";
        let mut find = || {
            let (script, at) =
                (kiln_dialect::from_attribute(first.attribute(SCRIPT).ok()?)?, first.location().in_source()?);
            let lines = self.lines(&at.file).iter().zip(1..).skip(at.line.saturating_sub(1));
            let mut lines = lines.skip_while(|it| !it.0.contains(START)).peekable();
            let &(opening, number) = lines.peek()?;
            let skipped = opening.find(START)? + "#clay.".len();
            let own = lines
                .map(|it| it.0)
                .take_while_inclusive(|it| !it.contains(">}") && !it.contains(">,"))
                .join("\n");
            let Ok(kiln_clay::Attribute::Script(written)) = kiln_clay::Attribute::parse(&own[skipped..])
            else {
                return None;
            };
            let place = |span: kiln_clay::Span| {
                let column = span.column + if span.line == 1 { skipped } else { 0 };
                Location::new(first.borrow_context(), &at.file, number + span.line - 1, column)
            };
            (written.words() == script.words())
                .then(|| written.directives.iter().map(|it| place(it.span)).collect())
        };
        find().unwrap_or_default()
    }

    fn lines(&mut self, file: &str) -> &[String] {
        self.0.entry(file.to_owned()).or_insert_with_key(|file| {
            let is_source = std::fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= SOURCE_BYTES);
            lines(&is_source.then(|| std::fs::read(file).ok()).flatten().unwrap_or_default())
        })
    }

    /// An argument's location is at its name; an operation's is just after `%name =`.
    fn spelling(&mut self, value: Value) -> Option<String> {
        let position = value.location().in_source()?;
        let line = self.lines(&position.file).get(position.line.checked_sub(1)?)?;
        let (before, after) = line.split_at_checked(position.column.checked_sub(1)?)?;
        match value.defining_operation() {
            None => identifier(after.strip_prefix('%')?.split([':', ' ', '\t', '=', ',', ')']).next()?),
            Some(operation) if after.starts_with(operation.name_str()) && operation.result_count() == 1 => {
                identifier(before.trim_end().strip_suffix('=')?.trim_end().rsplit_once('%')?.1)
            }
            Some(_) => None,
        }
    }
}
