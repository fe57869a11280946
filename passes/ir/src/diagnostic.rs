//! Diagnostics as plain data. melior's live only while their handler runs.

pub use melior::diagnostic::DiagnosticSeverity as Severity;

use crate::Location;
use crate::sys::*;
use crate::text::string_ref;

#[derive(Clone, Debug)]
pub struct Diagnostic<'c> {
    pub severity: Severity,
    pub location: Location<'c>,
    pub message: String,
}

impl<'c> Diagnostic<'c> {
    pub fn new(severity: Severity, location: Location<'c>, message: impl Into<String>) -> Self {
        Diagnostic { severity, location, message: message.into() }
    }

    pub fn is_error(&self) -> bool {
        matches!(self.severity, Severity::Error)
    }

    pub fn emit(&self) {
        let severity = match self.severity {
            Severity::Error => MlirDiagnosticSeverity_MlirDiagnosticError,
            Severity::Warning => MlirDiagnosticSeverity_MlirDiagnosticWarning,
            Severity::Remark | Severity::Note => MlirDiagnosticSeverity_MlirDiagnosticRemark,
        };
        unsafe { kilnEmit(self.location.to_raw(), severity, string_ref(&self.message)) }
    }
}
