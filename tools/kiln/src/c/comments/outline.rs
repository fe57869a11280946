//! The statements between two pragmas, at the positions that a reader of the source would give them.

use std::ops::RangeInclusive;

use super::tokens::{Place, Token};

/// Blocks, loops and conditions around one statement.
const NESTING: usize = 200;

pub struct Statement {
    pub position: Vec<usize>,
    pub extent: RangeInclusive<Place>,
}

/// Fails with what is in the way.
pub fn statements(code: &[&Token]) -> Result<Vec<Statement>, String> {
    let mut reader = Reader { rest: code, position: vec![0], statements: Vec::new() };
    while !reader.rest.is_empty() {
        reader.statement(0)?;
    }
    Ok(reader.statements)
}

struct Reader<'a> {
    rest: &'a [&'a Token<'a>],
    /// That of the next statement or loop.
    position: Vec<usize>,
    statements: Vec<Statement>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, text: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.text == text);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// Up to the first `last` that is outside all brackets.
    fn through(&mut self, last: &str) -> Result<&'a [&'a Token<'a>], String> {
        let mut depth = 0;
        let end = self.rest.iter().position(|token| {
            depth += i64::from(matches!(token.text, "(" | "[" | "{"));
            depth -= i64::from(matches!(token.text, ")" | "]" | "}"));
            depth == 0 && token.text == last
        });
        let (taken, rest) = self.rest.split_at(end.ok_or("the pragmas are not around whole statements")? + 1);
        self.rest = rest;
        Ok(taken)
    }

    fn statement(&mut self, nesting: usize) -> Result<(), String> {
        if nesting > NESTING {
            return Err(format!("its statements are nested beyond the limit of {NESTING}"));
        }
        if self.take("{") {
            while !self.take("}") {
                self.statement(nesting + 1)?;
            }
        } else if self.take("for") || self.take("while") {
            self.through(")")?;
            self.position.push(0);
            self.statement(nesting + 1)?;
            if self.position.pop() != Some(0) {
                self.advance();
            }
        } else if self.take("if") {
            self.through(")")?;
            self.statement(nesting + 1)?;
            if self.take("else") {
                self.statement(nesting + 1)?;
            }
        } else {
            let tokens = self.through(";")?;
            // A declaration without a value does nothing.
            if tokens.iter().any(|token| matches!(token.text, "=" | "(" | "+" | "-")) {
                let extent = tokens[0].place..=tokens[tokens.len() - 1].place;
                self.statements.push(Statement { position: self.position.clone(), extent });
                self.advance();
            }
        }
        Ok(())
    }

    fn advance(&mut self) {
        *self.position.last_mut().expect("the root is never left") += 1;
    }
}
