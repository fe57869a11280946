//! What is wrong with a script, and where.

use std::fmt::{self, Display, Formatter};

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;
use itertools::Itertools;

/// A range of bytes in a script's text. The default, with line 0, is for what was not read from text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// Where the range starts, counted from 1.
    pub line: usize,
    pub column: usize,
}

impl Span {
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// `Display` gives the message and then the notes, without the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub is_warning: bool,
    pub message: String,
    pub span: Span,
    /// The index of the directive at fault, for a script that has no text to point into.
    pub directive: Option<usize>,
    /// Further lines. Advice starts with `help: `.
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { is_warning: false, message: message.into(), span, directive: None, notes: Vec::new() }
    }

    pub(crate) fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { is_warning: true, ..Diagnostic::error(span, message) }
    }

    pub(crate) fn second_script(header: &impl Display, span: Span) -> Diagnostic {
        Diagnostic::error(span, format!("`{header}` already has a script"))
            .with_help("keep one, or start each with a line `# source file: PATH`")
    }

    pub fn not_applied(span: Span, why: impl Display) -> Diagnostic {
        Diagnostic::warning(span, format!("this script is not applied: {why}"))
    }

    pub(crate) fn in_directive(self, index: usize) -> Diagnostic {
        Diagnostic { directive: Some(index), ..self }
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn with_help(self, help: impl Display) -> Diagnostic {
        self.with_note(format!("help: {help}"))
    }

    pub(crate) fn or_meant<T: AsRef<str>>(
        self,
        written: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Diagnostic {
        match closest(written, known) {
            Some(best) => self.with_help(format!("did you mean `{}`?", best.as_ref())),
            None => self,
        }
    }

    /// The report for a terminal, quoting `text`, from which the script was parsed.
    pub fn render(&self, file_name: &str, text: &str) -> String {
        let report = if self.is_warning { Report::warning() } else { Report::error() };
        let label = (self.span.line > 0).then(|| Label::primary((), self.span.start..self.span.end));
        let report =
            report.with_message(&self.message).with_labels_iter(label).with_notes(self.notes.clone());
        let config = term::Config { chars: term::Chars::ascii(), ..term::Config::default() };
        term::emit_into_string(&config, &SimpleFile::new(file_name, with_line_feeds(text)), &report)
            .unwrap_or_else(|_| format!("{file_name}:{}: {self}\n", self.span.line))
    }
}

/// The candidate that is closest to what was written, if any is close.
pub fn closest<T: AsRef<str>>(written: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let (lowercase, allowed) = (written.to_lowercase(), written.len() / 3 + 1);
    let comparable = known.into_iter().filter(|it| it.as_ref().len().abs_diff(written.len()) <= allowed);
    let distances = comparable.map(|it| (strsim::osa_distance(&lowercase, &it.as_ref().to_lowercase()), it));
    let (distance, best) = distances.min_by_key(|pair| pair.0)?;
    (distance <= allowed && distance < written.len()).then_some(best)
}

/// A lone carriage return ends a line too. Every byte keeps its offset.
pub fn with_line_feeds(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).join("\r\n")
}

impl Display for Diagnostic {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.message)?;
        self.notes.iter().try_for_each(|note| write!(out, "\n  {note}"))
    }
}

impl std::error::Error for Diagnostic {}
