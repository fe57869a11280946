//! The functions of the language, and the checks on a call that need no region.

use itertools::Itertools;

use super::lexer::{is_identifier, is_name};
use super::{Directive, Script, Value};
use crate::{Diagnostic, limits};

/// Every form of every function. Forms of one function differ in their number of parameters, and a parameter's
/// name tells what it takes.
const FORMS: &[(&str, &[&str])] = &[
    ("reorder", &["loop", "order"]),
    ("split", &["target", "depth"]),
    ("fuse", &["loop"]),
    ("shift", &["target", "depth", "parameters", "amount"]),
    ("shift", &["target", "depth", "amount"]),
    ("shift", &["loop", "amount"]),
    ("skew", &["target", "depth", "other_depth", "factor"]),
    ("skew", &["loop", "other_depth", "factor"]),
    ("reshape", &["target", "depth", "iterator", "factor"]),
    ("reshape", &["loop", "iterator", "factor"]),
    ("reverse", &["target", "depth"]),
    ("reverse", &["loop"]),
    ("interchange", &["target", "depth", "other_depth", "pretty"]),
    ("interchange", &["target", "depth", "other_depth"]),
    ("interchange", &["loop", "other_depth"]),
    ("grain", &["target", "depth", "factor"]),
    ("grain", &["loop", "factor"]),
    ("densify", &["target", "depth"]),
    ("densify", &["loop"]),
    ("stripmine", &["loop", "depth", "size", "pretty"]),
    ("stripmine", &["loop", "depth", "size"]),
    ("stripmine", &["loop", "size"]),
    ("linearize", &["loop", "depth"]),
    ("linearize", &["loop"]),
    ("tile", &["target", "loops", "sizes"]),
    ("tile", &["loop", "depth", "other_depth", "size"]),
    ("tile", &["loop", "depth", "other_depth", "size", "pretty"]),
    ("iss", &["loop", "constraint"]),
    ("interior", &["loop"]),
    ("collapse", &["loop"]),
    ("peel", &["loop", "constraint"]),
    ("embed", &["statement"]),
    ("unembed", &["statement"]),
    ("parallelize", &["loop"]),
    ("parallelize", &["target", "depth"]),
    ("parallelize", &["target", "loops"]),
    ("unroll", &["loop", "factor"]),
    ("unroll_noepilog", &["loop", "factor"]),
    ("unroll_jam", &["loop", "factor"]),
    ("vectorize", &["loop", "lanes"]),
    ("pack", &["loop", "array"]),
    ("pack", &["loop", "array", "read"]),
    ("when", &["condition"]),
    ("otherwise", &[]),
    ("auto", &["target"]),
    ("auto", &[]),
    ("context", &["row"]),
    ("block", &["statement", "other_statement"]),
    ("dimreorder", &["target", "array", "subscripts"]),
    ("dimprivatize", &["target", "array", "iterator"]),
    ("dimcontract", &["target", "array", "subscript"]),
    ("replace_array", &["array", "other_array"]),
    ("datacopy", &["array", "other_array", "target", "before", "other_statement"]),
    ("add_array", &["name"]),
    ("get_array_id", &["name"]),
    ("get_beta_loop", &["number"]),
    ("get_beta_stmt", &["number"]),
    ("get_beta_loop_by_name", &["name"]),
    ("spelling", &["name"]),
    ("let", &["value"]),
    ("print", &["value"]),
    ("break", &[]),
];

const ALIASES: &[(&str, &str)] =
    &[("fission", "split"), ("distribute", "split"), ("merge", "fuse"), ("fuse_next", "fuse")];

const WITH_RESULT: &[&str] =
    &["let", "add_array", "get_array_id", "get_beta_loop", "get_beta_stmt", "get_beta_loop_by_name"];

pub(crate) fn canonical(name: &str) -> &str {
    ALIASES.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1)
}

fn forms(name: &str) -> impl Iterator<Item = &'static [&'static str]> {
    FORMS.iter().filter(move |form| form.0 == canonical(name)).map(|form| form.1)
}

pub(super) fn exists(name: &str) -> bool {
    forms(name).next().is_some()
}

/// The names of the parameters that the directive's arguments stand for.
pub(crate) fn form_of(directive: &Directive) -> Result<&'static [&'static str], Diagnostic> {
    let Directive { name, span, .. } = directive;
    if !exists(name) {
        let known = FORMS.iter().map(|form| form.0).chain(ALIASES.iter().map(|alias| alias.0));
        return Err(Diagnostic::error(*span, format!("there is no directive `{name}`")).or_meant(name, known));
    }
    let given = directive.arguments.len();
    let mismatches =
        |form: &&[&str]| form.iter().zip(&directive.arguments).filter_map(|it| mismatch(it.0, it.1)).count();
    forms(name).filter(|form| form.len() == given).min_by_key(mismatches).ok_or_else(|| {
        let counts = forms(name).map(<[_]>::len).sorted().dedup().join(" or ");
        let noun = if counts == "1" { "argument" } else { "arguments" };
        let usage = forms(name).map(|form| format!("{name}({})", form.join(", "))).join(" or ");
        Diagnostic::error(*span, format!("`{name}` takes {counts} {noun}, not {given}"))
            .with_help(format!("write {usage}"))
    })
}

/// What the parameter takes, if `value` is not that. A name passes here, since it may be a variable.
pub(crate) fn mismatch(parameter: &str, value: &Value) -> Option<&'static str> {
    let fits = match (parameter, value) {
        (_, Value::Name(_)) | ("value", _) => true,
        (_, Value::Array(_)) => expected(parameter).contains('['),
        ("constraint", Value::List(_)) => true,
        ("name" | "condition" | "array" | "other_array", Value::Text(_)) => true,
        ("name" | "condition" | "constraint", _) | (_, Value::List(_) | Value::Text(_)) => false,
        (_, Value::Integer(_)) => !expected(parameter).contains('['),
    };
    (!fits).then(|| expected(parameter))
}

pub(crate) fn expected(parameter: &str) -> &'static str {
    match parameter {
        "target" | "loop" | "statement" | "other_statement" => {
            "a position such as [0, 1] or a name such as S1.k"
        }
        "depth" | "other_depth" | "iterator" => "a number or a loop's name",
        "order" => "an array such as [1, 0] or [S1, S0]",
        "loops" => "an array such as [1, 2] or [i, j]",
        "parameters" | "sizes" | "row" | "subscripts" => "an array of integers such as [1, 0]",
        "constraint" => "a list such as {1|||-3}",
        "array" | "other_array" => "an array's name or number",
        "name" => "a name in double quotes",
        "condition" => "a condition in double quotes, such as \"S0.i >= 64\"",
        _ => "an integer",
    }
}

/// Whether the value can be written down. Only one that was built by hand can fail.
fn is_well_formed(value: &Value) -> bool {
    let is_small = |number: &i64| number.unsigned_abs() <= limits::NUMBER as u64;
    match value {
        Value::Integer(number) => is_small(number),
        Value::Name(name) => is_name(name),
        Value::Text(_) => true,
        Value::Array(items) => items
            .iter()
            .all(|item| matches!(item, Value::Integer(_) | Value::Name(_)) && is_well_formed(item)),
        Value::List(groups) => !groups.is_empty() && groups.iter().flatten().all(is_small),
    }
}

pub(crate) fn mistakes(directive: &Directive) -> Vec<Diagnostic> {
    let form = match form_of(directive) {
        Ok(form) => form,
        Err(error) => return vec![error],
    };
    let name = &directive.name;
    let mut errors = Vec::new();
    for (index, (parameter, value)) in form.iter().zip(&directive.arguments).enumerate() {
        let message = match (mismatch(parameter, value), value) {
            _ if !is_well_formed(value) => format!("`{value}` is malformed, or beyond the limit of 2^40"),
            (Some(expected), _) => format!("`{parameter}` of `{name}` must be {expected}"),
            (_, Value::List(groups)) if groups.len() > 4 => {
                format!("a constraint has at most four groups, and this one has {}", groups.len())
            }
            _ => continue,
        };
        errors.push(Diagnostic::error(directive.argument_span(index), message));
    }
    match &directive.variable {
        Some(variable) if !is_identifier(variable) => {
            errors.push(Diagnostic::error(directive.span, format!("`{variable}` cannot name a variable")));
        }
        Some(_) if !WITH_RESULT.contains(&name.as_str()) => {
            errors.push(Diagnostic::error(directive.span, format!("`{name}` gives no value to assign")));
        }
        _ => {}
    }
    errors
}

pub(super) fn excess(script: &Script) -> Option<Diagnostic> {
    let message = || format!("the script goes beyond the limit of {} directives", limits::DIRECTIVES);
    script.directives.get(limits::DIRECTIVES).map(|first| Diagnostic::error(first.span, message()))
}

impl Script {
    /// The mistakes that [`parse`](crate::parse) would report, for a script that was built some other way.
    pub fn verify(&self) -> Vec<Diagnostic> {
        let numbered = self.directives.iter().enumerate().flat_map(|(index, directive)| {
            mistakes(directive).into_iter().map(move |error| error.in_directive(index))
        });
        excess(self).into_iter().chain(numbered).take(limits::ERRORS).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_form_and_has_an_example_of_every_function() {
        let manual = include_str!("../../../../docs/language.md");
        for (name, form) in FORMS.iter().filter(|form| form.0 != "let") {
            let usage = format!("`{name}({})`", form.join(", "));
            assert!(manual.contains(&usage), "{usage} is not listed");
            let shows = |line: &str| line.starts_with("> ") && line.contains(&format!(" {name}("));
            assert!(manual.lines().any(shows), "{name} has no example");
        }
    }
}
