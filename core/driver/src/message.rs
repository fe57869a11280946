//! What the user is told.

use std::fmt;

use kiln_clay::Diagnostic;
use kiln_nest::SourceLocation;

/// A place in the user's program.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub location: Option<SourceLocation>,
    /// An index into the host's own table of places, which may know more.
    pub host: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

pub enum Message {
    InProgram { severity: Severity, site: Site, text: String },
    InScriptFile(Diagnostic),
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["error", "warning", "remark"][*self as usize])
    }
}

impl Site {
    pub fn message(&self, severity: Severity, text: impl Into<String>) -> Message {
        Message::InProgram { severity, site: self.clone(), text: text.into() }
    }
}

impl Message {
    pub fn severity(&self) -> Severity {
        match self {
            Message::InProgram { severity, .. } => *severity,
            Message::InScriptFile(diagnostic) if diagnostic.is_warning => Severity::Warning,
            Message::InScriptFile(_) => Severity::Error,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// Without its place, or a script's notes.
    pub fn text(&self) -> &str {
        match self {
            Message::InProgram { text, .. } | Message::InScriptFile(Diagnostic { message: text, .. }) => text,
        }
    }
}
