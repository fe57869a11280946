//! Scripts as they are written in MLIR, which has no semicolons and drops comments. So a directive ends with its last
//! argument, and notes and reasons are strings.

use std::fmt::{self, Display, Formatter};

use super::lexer::{Kind, Syntax};
use super::parser::{Parsed, Parser};
use super::{Directive, Script, Value, signature};
use crate::Diagnostic;

/// What follows `#clay.`. `Display` prints text that parses back to an equal attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// It has no header.
    Script(Script),
    Directive(Directive),
    Name(String),
    Constraint(Vec<Vec<i64>>),
}

impl Attribute {
    /// The error is the first mistake, since MLIR stops there.
    pub fn parse(text: &str) -> Result<Attribute, Diagnostic> {
        let mut parser = Parser::new(text, Syntax::Attribute);
        let Kind::Name(mnemonic) = parser.ahead(0).kind.clone() else {
            return Err(parser.unexpected("`script`"));
        };
        let read: fn(&mut Parser) -> Parsed<Attribute> = match mnemonic.as_str() {
            "script" => |parser| parser.script().map(Attribute::Script),
            "directive" => |parser| parser.checked_directive().map(Attribute::Directive),
            "name" => |parser| match parser.checked_value()? {
                Value::Name(name) => Ok(Attribute::Name(name)),
                _ => Err(parser.is_not("a name")),
            },
            "constraint" => |parser| match parser.checked_value()? {
                Value::List(groups) => Ok(Attribute::Constraint(groups)),
                _ => Err(parser.is_not("a constraint")),
            },
            _ => {
                let message = format!("unknown attribute `{mnemonic}` in dialect `clay`");
                return Err(Diagnostic::error(parser.ahead(0).span, message));
            }
        };
        parser.next += 1;
        parser.expect('<', "`<`")?;
        let attribute = read(&mut parser)?;
        parser.expect('>', "`>`").map(|()| attribute)
    }
}

impl Parser<'_> {
    fn script(&mut self) -> Parsed<Script> {
        let mut script = Script::default();
        while !self.at('>') {
            match (&self.ahead(0).kind, &self.ahead(1).kind) {
                (Kind::Name(word), Kind::Text(text)) if word == "note" => script.notes.push(text.clone()),
                (Kind::Name(word), Kind::Text(text)) if word == "fingerprint" => {
                    script.fingerprint = Some(text.clone()).filter(|it| !it.is_empty());
                }
                _ => {
                    script.directives.push(self.checked_directive()?);
                    continue;
                }
            }
            self.next += 2;
        }
        Ok(script)
    }

    fn checked_directive(&mut self) -> Parsed<Directive> {
        if !self.at_directive() {
            let Kind::Name(name) = self.ahead(0).kind.clone() else {
                return Err(self.unexpected("a directive"));
            };
            self.next += 1;
            return Err(self.unexpected(&format!("`(` after `{name}`")));
        }
        let mut directive = self.call()?;
        if let Kind::Text(reason) = &self.ahead(0).kind {
            directive.reason = Some(reason.clone()).filter(|it| !it.is_empty());
            self.next += 1;
        }
        check(&directive).map(|()| directive)
    }

    /// A value on its own must be one that a directive could hold.
    fn checked_value(&mut self) -> Parsed<Value> {
        let (value, span) = self.argument()?;
        check(&Directive { span, ..Directive::new("let", vec![value.clone()]) }).map(|()| value)
    }

    fn is_not(&self, expected: &str) -> Diagnostic {
        // The value follows the mnemonic and `<`.
        let span = self.tokens[2].span.to(self.previous().span);
        Diagnostic::error(span, format!("`{}` is not {expected}", &self.text[span.start..span.end]))
    }
}

fn check(directive: &Directive) -> Parsed<()> {
    let first = signature::mistakes(directive).into_iter().next();
    first.map_or(Ok(()), |mistake| Err(Diagnostic { span: directive.span, ..mistake }))
}

/// A script has a line for each item. MLIR's printer indents them.
impl Display for Attribute {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let quoted = |text: &String| format!("{:#}", Value::Text(text.clone()));
        let line = |directive: &Directive| match directive.reason.as_ref().filter(|it| !it.is_empty()) {
            Some(reason) => format!("{directive:#}  {}", quoted(reason)),
            None => format!("{directive:#}"),
        };
        match self {
            Attribute::Name(name) => write!(out, "name<{name}>"),
            Attribute::Constraint(groups) => write!(out, "constraint<{:#}>", Value::List(groups.clone())),
            Attribute::Directive(directive) => write!(out, "directive<{}>", line(directive)),
            Attribute::Script(script) => {
                let notes = script.notes.iter().map(|note| format!("note {}", quoted(note)));
                let fingerprint = script.fingerprint.iter().filter(|it| !it.is_empty());
                let fingerprint = fingerprint.map(|it| format!("fingerprint {}", quoted(it)));
                let lines = notes.chain(fingerprint).chain(script.directives.iter().map(line));
                write!(out, "script<{}\n>", lines.map(|line| "\n".to_owned() + &line).collect::<String>())
            }
        }
    }
}
