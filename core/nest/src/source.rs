//! Places and names in the user's source, and why some loops there cannot be modelled.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLocation {
    pub file: Arc<str>,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub culprit: Option<SourceLocation>,
    /// In the source's terms.
    pub reason: String,
}

impl Obstacle {
    /// For a remark at `place`, with the culprit's line if that is another.
    pub fn seen_from(self, place: Option<&SourceLocation>) -> String {
        let line = self.culprit.map(|it| it.line).filter(|&it| it > 0 && Some(it) != place.map(|it| it.line));
        self.reason + &line.map_or(String::new(), |line| format!(" (line {line})"))
    }
}

/// `text`, if a script can use it as a name.
pub fn identifier(text: &str) -> Option<String> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && text.len() <= 64;
    (is_plain && !matches!(text, "true" | "false")).then(|| text.to_owned())
}
