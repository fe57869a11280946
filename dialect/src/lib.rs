//! The clay dialect: scripts as MLIR attributes. `definition/Clay.td` defines them.

mod raw;

use kiln_clay::{Directive, Script, Value};
use kiln_ir::{Attribute, Context, Type};
use raw::Kind;
pub use raw::register;

/// On the first loop of a region: the script to carry out.
pub const SCRIPT: &str = "clay.script";
/// On a loop or a store: what scripts call it.
pub const NAME: &str = "clay.name";
/// Beside a script: what it calls the region's arrays, in order of first use, with commas between.
pub const ARRAYS: &str = "clay.arrays";
/// On the operation that has replaced a region: the script that was carried out.
pub const APPLIED: &str = "clay.applied";

/// The attribute for a script that has no mistakes. The header is left out: an attribute's place says as much.
pub fn to_attribute(context: Context, script: &Script) -> Attribute {
    let text = |text: Option<&String>| Attribute::string(context, text.map_or("", String::as_str));
    let directive = |it: &Directive| {
        let arguments = array(context, &it.arguments, |argument| value_attribute(context, argument));
        let parts = [text(it.variable.as_ref()), text(Some(&it.name)), arguments, text(it.reason.as_ref())];
        raw::join(Kind::Directive, &parts)
    };
    let notes = array(context, &script.notes, |note| text(Some(note)));
    let directives = array(context, &script.directives, directive);
    raw::join(Kind::Script, &[notes, text(script.fingerprint.as_ref()), directives])
}

/// The script in a `#clay.script<...>`.
pub fn from_attribute(attribute: Attribute) -> Option<Script> {
    let [notes, fingerprint, directives] = raw::split(Kind::Script, attribute)?;
    Some(Script {
        header: None,
        fingerprint: unless_empty(fingerprint),
        notes: each(notes, Attribute::as_string)?,
        directives: each(directives, |it| directive(raw::split(Kind::Directive, it)?))?,
    })
}

fn array<T>(context: Context, items: &[T], convert: impl Fn(&T) -> Attribute) -> Attribute {
    Attribute::array(context, &items.iter().map(convert).collect::<Vec<_>>())
}

fn value_attribute(context: Context, value: &Value) -> Attribute {
    let integer = |number: &i64| Attribute::integer(Type::integer(context, 64), *number);
    match value {
        Value::Integer(number) => integer(number),
        Value::Name(name) => raw::join(Kind::Name, &[Attribute::string(context, name)]),
        Value::Text(text) => Attribute::string(context, text),
        Value::Array(items) => array(context, items, |item| value_attribute(context, item)),
        Value::List(groups) => {
            raw::join(Kind::Constraint, &[array(context, groups, |group| array(context, group, integer))])
        }
    }
}

fn each<T>(array: Attribute, convert: impl Fn(Attribute) -> Option<T>) -> Option<Vec<T>> {
    array.as_array()?.into_iter().map(convert).collect()
}

fn unless_empty(text: Attribute) -> Option<String> {
    text.as_string().filter(|text| !text.is_empty())
}

fn directive([variable, callee, arguments, reason]: [Attribute; 4]) -> Option<Directive> {
    let mut directive = Directive::new(callee.as_string()?, each(arguments, value)?);
    (directive.variable, directive.reason) = (unless_empty(variable), unless_empty(reason));
    Some(directive)
}

fn value(attribute: Attribute) -> Option<Value> {
    if let Some([name]) = raw::split(Kind::Name, attribute) {
        name.as_string().map(Value::Name)
    } else if let Some([groups]) = raw::split(Kind::Constraint, attribute) {
        each(groups, Attribute::as_integers).map(Value::List)
    } else {
        let scalar = attribute.as_integer().map(Value::Integer).or(attribute.as_string().map(Value::Text));
        scalar.or_else(|| each(attribute, value).map(Value::Array))
    }
}

/// What the verifier has against a directive with these parts.
fn mistake(parts: [Attribute; 4]) -> Option<String> {
    let Some(directive) = directive(parts) else { return Some("an argument is of no known kind".into()) };
    Script { directives: vec![directive], ..Script::default() }.verify().first().map(ToString::to_string)
}
