//! The text of a script: one directive to a line, with the reasons in a column.

use std::fmt::{Display, Formatter, Result, Write};

use itertools::Itertools;

use super::lexer::{is_in_function, plain};
use super::{Directive, Header, Script, Value};

pub(super) const FINGERPRINT: &str = "fingerprint:";
pub(super) const SOURCE: &str = "source file:";
/// A longer line does not push the reasons of the others to the right.
const WIDEST_COLUMN: usize = 56;

impl Display for Script {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let indent = if self.header.is_some() { "  " } else { "" };
        let mut lines = Vec::new();
        lines.extend(self.header.iter().map(|header| (format!("{header} {{"), header.comment.as_deref())));
        let fingerprint = self.fingerprint.iter().map(|fingerprint| format!("{FINGERPRINT} {fingerprint}"));
        let source = self.header.iter().flat_map(|it| &it.source).map(|path| format!("{SOURCE} {path}"));
        for note in self.notes.iter().cloned().chain(fingerprint).chain(source) {
            lines.push((format!("{indent}{}", comment(&note)), None));
        }
        lines.extend(self.directives.iter().map(|it| (format!("{indent}{it};"), it.reason.as_deref())));
        lines.extend(self.header.iter().map(|_| ("}".to_owned(), None)));

        let commented = lines.iter().filter(|line| line.1.is_some()).map(|line| line.0.len());
        let column = commented.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0);
        lines.iter().try_for_each(|(code, reason)| match reason {
            Some(reason) => writeln!(out, "{code:column$}  {}", comment(reason)),
            None => writeln!(out, "{code}"),
        })
    }
}

fn comment(text: &str) -> String {
    format!("# {}", plain(text)).trim_end().to_owned()
}

impl Display for Header {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match !self.function.is_empty() && self.function.chars().all(is_in_function) {
            true => write!(out, "scop @{} {}", self.function, self.index),
            false => write!(out, "scop @{} {}", Value::Text(self.function.clone()), self.index),
        }
    }
}

/// Without the semicolon and the reason. `{:#}` prints it as an attribute has it.
impl Display for Directive {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let spell = |value| if out.alternate() { format!("{value:#}") } else { format!("{value}") };
        let all = self.arguments.iter().map(spell).join(", ");
        match (&self.variable, self.name.as_str(), self.arguments.len()) {
            (Some(variable), "let", 1) => write!(out, "{variable} = {all}"),
            (Some(variable), name, _) => write!(out, "{variable} = {name}({all})"),
            (None, name, _) => write!(out, "{name}({all})"),
        }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Value::Integer(number) => write!(out, "{number}"),
            Value::Name(name) => out.write_str(name),
            Value::Array(items) => write!(out, "[{}]", items.iter().format(", ")),
            Value::List(groups) => {
                let comma = if out.alternate() { ", " } else { "," };
                write!(out, "{{{}}}", groups.iter().map(|group| group.iter().join(comma)).format("|"))
            }
            Value::Text(text) if out.alternate() => {
                let escaped = text.bytes().format_with("", |byte, write| match byte {
                    b'\\' => write(&"\\\\"),
                    b' '..=b'~' if byte != b'"' => write(&char::from(byte)),
                    _ => write(&format_args!("\\{byte:02X}")),
                });
                write!(out, "\"{escaped}\"")
            }
            Value::Text(text) => {
                out.write_char('"')?;
                text.chars().try_for_each(|letter| match letter {
                    '"' | '\\' => write!(out, "\\{letter}"),
                    _ if letter.is_ascii_control() => write!(out, "\\{:02X}", letter as u8),
                    _ => out.write_char(letter),
                })?;
                out.write_char('"')
            }
        }
    }
}
