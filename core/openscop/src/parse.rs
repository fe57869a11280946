//! From text to blocks, statements, relations and extensions, none of them interpreted yet.

use std::num::IntErrorKind;

use itertools::Itertools;
use kiln_math::Expr;

use crate::relation::{Kind, Part, Relation};
use crate::{Error, Result, limits, require};

#[derive(Debug)]
pub struct Block {
    pub line: usize,
    pub language: String,
    pub context: Relation,
    pub parameter_names: Option<Extension>,
    pub statements: Vec<Entry>,
    pub extensions: Vec<Extension>,
}

/// A statement as the file has it.
#[derive(Debug)]
pub struct Entry {
    pub line: usize,
    pub domain: Relation,
    pub scattering: Relation,
    pub accesses: Vec<Relation>,
    pub extensions: Vec<Extension>,
}

/// Whatever stands between `<name>` and `</name>`.
#[derive(Clone, Debug)]
pub struct Extension {
    pub line: usize,
    pub name: String,
    pub text: String,
}

impl Extension {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { rest: &self.text, line: self.line, whole: format!("<{}>", self.name) }
    }
}

pub fn find<'a>(extensions: &'a [Extension], name: &str) -> Option<&'a Extension> {
    extensions.iter().find(|extension| extension.name == name)
}

/// The number of iterators in a statement's body, and what follows that.
pub fn body(extensions: &[Extension]) -> Result<Option<(usize, Cursor<'_>)>> {
    let Some(body) = find(extensions, "body").or_else(|| find(extensions, "extbody")) else {
        return Ok(None);
    };
    let mut cursor = body.cursor();
    if body.name == "extbody" {
        for _ in 0..2 * cursor.count("the number of accesses", limits::ROWS)? {
            cursor.number("the start or length of an access")?;
        }
    }
    Ok(Some((cursor.count("the number of iterators", limits::COLUMNS)?, cursor)))
}

pub fn blocks(text: &str) -> Result<Vec<Block>> {
    let mut cursor = Cursor { rest: text.trim_end(), line: 1, whole: "the file".into() };
    let mut blocks = Vec::new();
    while cursor.enter_block()? {
        let limit = limits::SCOPS;
        require!(blocks.len() < limit, cursor.line, "the file has more than the limit of {limit} SCoPs");
        blocks.push(cursor.block()?);
    }
    let is_scoplib = text.lines().any(|line| line.trim() == "SCoP");
    let hint = if is_scoplib { "; it is in the older ScopLib format" } else { "" };
    require!(!blocks.is_empty(), 1, "the file has no <OpenScop>{hint}");
    Ok(blocks)
}

pub struct Cursor<'a> {
    rest: &'a str,
    pub line: usize,
    /// What is being read, for messages.
    whole: String,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count());
        taken
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    /// Passes over white space and comments, and gives all that is left.
    pub fn skip_blanks(&mut self) -> &'a str {
        loop {
            self.take_until(|letter| !letter.is_whitespace());
            if !self.rest.starts_with('#') {
                return self.rest;
            }
            self.skip_line();
        }
    }

    fn require_more(&mut self, what: &str) -> Result<()> {
        require!(!self.skip_blanks().is_empty(), self.line, "{} ends where {what} should be", self.whole);
        Ok(())
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.require_more(what)?;
        Ok(self.take_until(|letter| letter.is_whitespace() || letter == '#'))
    }

    pub fn rest_of_line(&mut self, what: &str) -> Result<&'a str> {
        self.require_more(what)?;
        Ok(self.take_until(|letter| letter == '\n' || letter == '#').trim_end())
    }

    pub fn skip_line(&mut self) {
        self.take_until(|letter| letter == '\n');
    }

    fn unexpected(&self, what: &str, found: &str) -> Error {
        let found: String = found.chars().take(40).collect();
        Error::at(self.line, format!("expected {what}, but found `{}`", found.escape_debug()))
    }

    fn parse_number(&self, word: &str, what: &str) -> Result<i64> {
        match word.parse::<i64>().map_err(|error| *error.kind()) {
            Ok(number) if number.unsigned_abs() <= Expr::MAX_MAGNITUDE as u64 => Ok(number),
            Ok(_) | Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
                Err(Error::at(self.line, format!("the number {word:.40} overflows the limit of 2^40")))
            }
            Err(_) => Err(self.unexpected(what, word)),
        }
    }

    pub fn number(&mut self, what: &str) -> Result<i64> {
        let word = self.word(what)?;
        self.parse_number(word, what)
    }

    fn within(&self, number: i64, what: &str, limit: usize) -> Result<usize> {
        require!(number >= 0, self.line, "{what} is {number}, but cannot be negative");
        require!(number as u64 <= limit as u64, self.line, "{what} is {number}, beyond the limit of {limit}");
        Ok(number as usize)
    }

    pub fn count(&mut self, what: &str, limit: usize) -> Result<usize> {
        let number = self.number(what)?;
        self.within(number, what, limit)
    }

    fn numbers(&mut self, what: &str) -> Result<Vec<i64>> {
        let line = self.rest_of_line(what)?;
        line.split_whitespace().map(|word| self.parse_number(word, what)).collect()
    }

    fn accept(&mut self, tag: &str) -> bool {
        self.skip_blanks().starts_with(tag) && !self.take(tag.len()).is_empty()
    }

    /// Passes the next `<OpenScop>`, if there is one. Tools leave their logs and comments around the blocks.
    fn enter_block(&mut self) -> Result<bool> {
        while !self.skip_blanks().is_empty() {
            if self.accept("<OpenScop>") {
                return Ok(true);
            }
            // Else a block whose tag is misspelt would be lost in silence.
            require!(!self.accept("</OpenScop>"), self.line, "</OpenScop> has no <OpenScop> before it");
            let line = self.take_until(|letter| letter == '\n');
            if line.trim_end().ends_with("<OpenScop>") && !line.starts_with("//") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn block(&mut self) -> Result<Block> {
        let (line, language) = (self.line, self.rest_of_line("the language")?.to_owned());
        let context = self.relation()?;
        require!(context.kind == Kind::Context, context.line, "the first relation must be the CONTEXT");
        let is_named = self.count("the flag for parameter names", 1)? == 1;
        let parameter_names = is_named.then(|| self.extension("<strings>")).transpose()?;
        let count = self.count("the number of statements", limits::STATEMENTS)?;
        let statements = (0..count).map(|_| self.statement(context.parts[0].parameters)).try_collect()?;
        let mut extensions = Vec::new();
        while !self.accept("</OpenScop>") {
            extensions.push(self.extension(&format!("an extension or </OpenScop> after statement {count}"))?);
        }
        Ok(Block { line, language, context, parameter_names, statements, extensions })
    }

    fn statement(&mut self, parameters: usize) -> Result<Entry> {
        let count = self.count("a statement's number of relations", limits::ROWS)?;
        let line = self.line;
        let mut accesses: Vec<_> = (0..count).map(|_| self.relation()).try_collect()?;
        let mut only = |kind: Kind| {
            let found = accesses.extract_if(.., |relation| relation.kind == kind).at_most_one();
            found.map_err(|_| Error::at(line, format!("a statement has more than one {}", kind.keyword())))
        };
        let (domain, scattering) = (only(Kind::Domain)?, only(Kind::Scattering)?);
        for access in &accesses {
            require!(access.kind != Kind::Context, access.line, "a statement has no CONTEXT of its own");
        }
        let count = self.count("a statement's number of extensions", limits::ROWS)?;
        let extensions: Vec<_> =
            (0..count).map(|_| self.extension("a statement's extension")).try_collect()?;

        // A relation that is left out has no rows: every point runs, and all at the same time.
        let inputs = scattering.iter().chain(&accesses).map(|it| it.parts[0].inputs).max();
        let depth = match domain.as_ref().map(|it| it.parts[0].outputs).or(inputs) {
            Some(depth) => depth,
            None => body(&extensions)?.map_or(0, |it| it.0),
        };
        let free = |kind: Kind, outputs: usize, inputs: usize| Relation {
            line,
            kind,
            parts: vec![Part { line, outputs, inputs, parameters, ..Part::default() }],
        };
        let domain = domain.unwrap_or_else(|| free(Kind::Domain, depth, 0));
        let scattering = scattering.unwrap_or_else(|| free(Kind::Scattering, 0, depth));
        Ok(Entry { line, domain, scattering, accesses, extensions })
    }

    fn relation(&mut self) -> Result<Relation> {
        let what = "a relation such as DOMAIN or READ";
        let (keyword, line) = (self.word(what)?, self.line);
        let kind = Kind::ALL.into_iter().find(|kind| kind.keyword() == keyword);
        let kind = kind.ok_or_else(|| self.unexpected(what, keyword))?;
        let what = "the sizes of a relation";
        let parts = match self.numbers(what)?[..] {
            [count] => (0..self.within(count, "the number of parts", limits::PARTS)?)
                .map(|_| self.numbers(what).and_then(|sizes| self.part(&sizes)))
                .try_collect()?,
            ref sizes => vec![self.part(sizes)?],
        };
        require!(!parts.is_empty(), self.line, "a union needs at least one part");
        Ok(Relation { line, kind, parts })
    }

    fn part(&mut self, sizes: &[i64]) -> Result<Part> {
        let line = self.line;
        let &[rows, columns, outputs, inputs, locals, parameters] = sizes else {
            let sizes = "rows, columns, outputs, inputs, local variables and parameters";
            return Err(Error::at(line, format!("expected six numbers: {sizes}")));
        };
        let size = |number, what| self.within(number, &format!("the number of {what}"), limits::COLUMNS);
        let mut part = Part {
            line,
            outputs: size(outputs, "outputs")?,
            inputs: size(inputs, "inputs")?,
            locals: size(locals, "local variables")?,
            parameters: size(parameters, "parameters")?,
            rows: Vec::new(),
        };
        let (columns, needed) = (size(columns, "columns")?, part.columns());
        require!(
            columns == needed,
            line,
            "{columns} columns are declared, but these dimensions need {needed}"
        );
        for index in 1..=self.within(rows, "the number of rows", limits::ROWS)? {
            let row = self.numbers(&format!("row {index} of {rows}"))?;
            let found = row.len();
            require!(
                found == columns,
                self.line,
                "row {index} of {rows} needs {columns} numbers, but has {found}"
            );
            require!(matches!(row[0], 0 | 1), self.line, "a row starts with 0 (equality) or 1 (inequality)");
            part.rows.push(row);
        }
        Ok(part.without_unused_locals())
    }

    fn extension(&mut self, what: &str) -> Result<Extension> {
        self.require_more(what)?;
        let tag = self.rest.strip_prefix('<').and_then(|rest| rest.split_once('>')).map(|tag| tag.0);
        let is_name = |name: &&str| {
            !matches!(*name, "" | "OpenScop")
                && !name.contains(|letter: char| letter.is_whitespace() || letter == '/')
        };
        let Some(name) = tag.filter(is_name) else {
            let found = self.word(what)?;
            return Err(self.unexpected(what, found));
        };
        self.take(name.len() + 2);
        let (line, end) = (self.line, format!("</{name}>"));
        let length = self.rest.find(&end).filter(|&length| {
            !self.rest[..length]
                .lines()
                .any(|line| [&format!("<{name}>"), "</OpenScop>"].contains(&line.trim()))
        });
        let text =
            self.take(length.ok_or_else(|| Error::at(line, format!("<{name}> has no {end}")))?).to_owned();
        self.take(end.len());
        Ok(Extension { line, name: name.to_owned(), text })
    }
}
