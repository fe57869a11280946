//! Builds scripts from tokens. After a mistake it resumes at the next directive, so one run finds them all.

use itertools::Itertools;

use super::lexer::{Kind, Syntax, Token, is_identifier, tokens};
use super::print::{FINGERPRINT, SOURCE};
use super::{Directive, Header, Script, Span, Value, signature};
use crate::{Diagnostic, limits};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Gives one script for each `scop` header or, if the text has none, a single script without a header.
pub fn parse(text: &str) -> Result<Vec<Script>, Vec<Diagnostic>> {
    if text.len() > limits::BYTES {
        let message = format!("the script is longer than the limit of {} bytes", limits::BYTES);
        return Err(vec![Diagnostic::error(Span { line: 1, column: 1, ..Span::default() }, message)]);
    }
    let mut parser = Parser::new(text, Syntax::File);
    let scripts = parser.file();
    let mut errors = parser.errors;
    errors.sort_by_key(|error| error.span.start);
    if errors.len() > limits::ERRORS {
        errors.truncate(limits::ERRORS);
        errors[limits::ERRORS - 1].notes.push("there are more errors, which are not shown".into());
    }
    if errors.is_empty() { Ok(scripts) } else { Err(errors) }
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    syntax: Syntax,
    pub tokens: Vec<Token>,
    pub next: usize,
    errors: Vec<Diagnostic>,
}

impl Parser<'_> {
    pub fn new(text: &str, syntax: Syntax) -> Parser<'_> {
        Parser { text, syntax, tokens: tokens(text, syntax), next: 0, errors: Vec::new() }
    }

    pub fn ahead(&self, distance: usize) -> &Token {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    pub fn previous(&self) -> &Token {
        &self.tokens[self.next.saturating_sub(1)]
    }

    pub fn at(&self, symbol: char) -> bool {
        self.ahead(0).kind == Kind::Symbol(symbol)
    }

    fn at_end(&self) -> bool {
        self.ahead(0).kind == Kind::End || self.errors.len() > limits::ERRORS
    }

    fn at_header(&self) -> bool {
        matches!(&self.ahead(0).kind, Kind::Name(name) if name == "scop") && !self.at_directive()
    }

    pub fn at_directive(&self) -> bool {
        matches!((&self.ahead(0).kind, &self.ahead(1).kind), (Kind::Name(_), Kind::Symbol('(' | '=')))
    }

    fn at_line_start(&self) -> bool {
        self.ahead(0).span.line > self.previous().span.line
    }

    fn take(&mut self, symbol: char) -> bool {
        let found = self.at(symbol);
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, symbol: char, expected: &str) -> Parsed<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    pub fn unexpected(&self, expected: &str) -> Diagnostic {
        let token = self.ahead(0);
        let found = match &token.kind {
            Kind::Mistake(message) => return Diagnostic::error(token.span, message),
            Kind::Name(name) => format!("`{name}`"),
            Kind::Integer(number) => format!("`{number}`"),
            Kind::Symbol(symbol) => format!("`{symbol}`"),
            Kind::Text(_) => "a string".into(),
            Kind::Function(_) => "a function's name".into(),
            Kind::End => "the end of the script".into(),
        };
        // What is missing belongs to the line that stops short.
        let stops_short = token.kind == Kind::End || (self.at_line_start() && self.at_directive());
        let span = if stops_short { self.previous().span } else { token.span };
        Diagnostic::error(span, format!("expected {expected}, but found {found}"))
    }

    fn file(&mut self) -> Vec<Script> {
        let (mut sections, mut plain) = (Vec::new(), Vec::new());
        while !self.at_end() {
            if self.at_header() { sections.push(self.section()) } else { plain.push(self.body(false)) }
        }
        if sections.is_empty() {
            return vec![plain.pop().unwrap_or_else(|| self.body(false))];
        }
        for stray in plain.iter().filter_map(|script| script.directives.first()) {
            let message = "this directive is outside every `scop` block, in a file that has them";
            self.errors.push(Diagnostic::error(stray.span, message));
        }
        // Blocks of one header must each say which loops they are for.
        let blocks = sections.iter().filter_map(|it| Some((it.header.as_ref()?, it.fingerprint.is_some())));
        for namesakes in blocks.into_group_map_by(|it| (&it.0.function, it.0.index)).into_values() {
            let is_vague = namesakes.iter().any(|(header, has_print)| !has_print && header.source.is_none());
            if let Some((header, _)) = namesakes.get(1).filter(|_| is_vague) {
                self.errors.push(Diagnostic::second_script(header, header.span));
            }
        }
        sections
    }

    fn section(&mut self) -> Script {
        let first = self.ahead(0).span;
        self.next += 1;
        let mut header = self.header(first).map_err(|error| self.errors.push(error)).ok();
        while header.is_none() && !(self.at_end() || self.at_directive() || self.take('{')) {
            self.next += 1;
        }
        let mut script = self.body(true);
        if let Some(header) = &mut header {
            let line = script.notes.extract_if(.., |note| note.starts_with(SOURCE)).last();
            header.source = line.map(|line| line[SOURCE.len()..].trim().to_owned());
        }
        if !self.take('}') {
            self.errors.push(Diagnostic::error(first, "this block has no closing `}`"));
        }
        Script { header, ..script }
    }

    fn header(&mut self, first: Span) -> Parsed<Header> {
        let Kind::Function(function) = self.ahead(0).kind.clone() else {
            return Err(self.unexpected("a function, as in `scop @main 0 {`"));
        };
        self.next += 1;
        let Kind::Integer(index @ 0..) = self.ahead(0).kind else {
            return Err(self.unexpected("the region's number, as in `scop @main 0 {`"));
        };
        self.next += 1;
        let span = first.to(self.previous().span);
        self.expect('{', "`{`")?;
        let comment = self.previous().comment_after.clone();
        Ok(Header { comment, span, ..Header::new(function, index as usize) })
    }

    fn body(&mut self, in_section: bool) -> Script {
        let mut script = Script::default();
        for comment in &self.ahead(0).comments_above {
            match comment.strip_prefix(FINGERPRINT) {
                Some(fingerprint) => script.fingerprint = Some(fingerprint.trim().into()),
                None => script.notes.push(comment.clone()),
            }
        }
        while !(self.at_end() || self.at_header() || (in_section && self.at('}'))) {
            let first = self.next;
            match self.directive() {
                Ok(directive) => {
                    self.errors.extend(signature::mistakes(&directive));
                    if directive.name == "break" {
                        self.skip_rest(in_section);
                    }
                    script.directives.push(directive);
                }
                Err(error) => {
                    self.errors.push(error);
                    self.recover(first);
                }
            }
        }
        self.errors.extend(signature::excess(&script));
        script
    }

    /// What follows `break()` need not be Clay.
    fn skip_rest(&mut self, in_section: bool) {
        let mut open_lists = 0;
        while !(self.at_end() || (in_section && open_lists == 0 && self.at('}'))) {
            open_lists += i32::from(self.at('{')) - i32::from(self.at('}'));
            self.next += 1;
        }
    }

    /// Skips the rest of the faulty directive that starts at token `first`.
    fn recover(&mut self, first: usize) {
        self.next = self.next.max(first + 1);
        while !(self.at_end() || self.previous().kind == Kind::Symbol(';')) {
            let starts_something = self.at_directive() || self.at_header() || self.at('}');
            if self.at_line_start() && starts_something {
                return;
            }
            self.next += 1;
        }
    }

    fn directive(&mut self) -> Parsed<Directive> {
        let mut directive = self.call()?;
        let is_call = self.previous().kind == Kind::Symbol(')');
        if !self.take(';') && !is_call {
            return Err(self.unexpected("`;`"));
        }
        directive.reason = self.previous().comment_after.clone();
        Ok(directive)
    }

    /// A directive up to its last argument, and the parenthesis after that.
    pub fn call(&mut self) -> Parsed<Directive> {
        let first = self.ahead(0).span;
        let mut directive = Directive::new("let", Vec::new());
        match (self.ahead(0).kind.clone(), &self.ahead(1).kind) {
            (Kind::Name(variable), Kind::Symbol('=')) if is_identifier(&variable) => {
                directive.variable = Some(variable);
                self.next += 2;
            }
            (Kind::Name(_), Kind::Symbol('(')) | (Kind::Integer(_), _) => {}
            (Kind::Name(name), after) if signature::exists(&name) || *after != Kind::Symbol(';') => {
                self.next += 1;
                return Err(self.unexpected(&format!("`(` after `{name}`")));
            }
            (Kind::Name(_) | Kind::Text(_) | Kind::Symbol('[' | '{'), _) => {}
            _ => return Err(self.unexpected("a directive")),
        }
        let is_call = self.ahead(1).kind == Kind::Symbol('(');
        let arguments = match self.ahead(0).kind.clone() {
            Kind::Name(name) if is_call => {
                directive.name = name;
                self.next += 2;
                self.items(&[')'], "`,` or `)`", Parser::argument).inspect(|_| self.next += 1)?
            }
            _ => vec![self.argument()?],
        };
        (directive.arguments, directive.argument_spans) = arguments.into_iter().unzip();
        directive.span = first.to(self.previous().span);
        Ok(directive)
    }

    /// Items with commas between them, up to one of `closers`, which is left unread.
    fn items<T>(
        &mut self,
        closers: &[char],
        expected: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !closers.iter().any(|&closer| self.at(closer)) {
            // Clay ignores a comma before the first item.
            if !self.take(',') && !items.is_empty() {
                return Err(self.unexpected(expected));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn argument(&mut self) -> Parsed<(Value, Span)> {
        let first = self.ahead(0).span;
        let value = if self.take('[') {
            Value::Array(self.items(&[']'], "`,` or `]`", Parser::element).inspect(|_| self.next += 1)?)
        } else if self.take('{') {
            let mut groups = Vec::new();
            while groups.is_empty() || self.take('|') {
                groups.push(self.items(&['|', '}'], "`,`, `|` or `}`", Parser::integer)?);
            }
            self.next += 1;
            Value::List(groups)
        } else if let Kind::Text(text) = self.ahead(0).kind.clone() {
            self.next += 1;
            Value::Text(text)
        } else {
            self.element()?
        };
        Ok((value, first.to(self.previous().span)))
    }

    fn element(&mut self) -> Parsed<Value> {
        let value = match &self.ahead(0).kind {
            Kind::Name(_)
                if self.at_directive()
                    && !self.at_line_start()
                    && self.ahead(1).kind != Kind::Symbol('=') =>
            {
                let error = Diagnostic::error(self.ahead(0).span, "calls cannot nest");
                return Err(error.with_help("put the result in a variable first"));
            }
            Kind::Name(name) if !self.at_directive() => Value::Name(name.clone()),
            Kind::Integer(number) => Value::Integer(*number),
            _ if self.syntax == Syntax::Attribute => return Err(self.unexpected("integer value or name")),
            _ => return Err(self.unexpected("a value")),
        };
        self.next += 1;
        Ok(value)
    }

    fn integer(&mut self) -> Parsed<i64> {
        let Kind::Integer(number) = self.ahead(0).kind else { return Err(self.unexpected("an integer")) };
        self.next += 1;
        Ok(number)
    }
}
